"""Train and evaluate `yelp-pretrained`, and write data/results/studies/pretrained_distilled.json.

    python studies/pretrained_distil.py train FOLDER                  the adapter, and those with fewer pairs
    python studies/pretrained_distil.py dev FOLDER SHEET              a blind sheet of its candidates for dev sentences
    python studies/pretrained_distil.py dev-labels FOLDER LABELS      the verdicts on that sheet
    python studies/pretrained_distil.py fit FOLDER                    fit the reranker, and write the shipped model
    python studies/pretrained_distil.py test FOLDER SHEET --before CHECKOUT      the held-out test
    python studies/pretrained_distil.py test-labels FOLDER LABELS

FOLDER keeps the trained models between steps, and CHECKOUT is the earlier version of this project to compare with.
It needs `tstlib data fetch yelp reviews`.
"""

import csv
import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import held_out_test
import numpy as np
from pretrained_pairs import HEADER, STYLES, harder_rows, lines_of, training_rows
from review_sentences import held_out_facts, review_sentences
from sklearn.linear_model import LogisticRegression

import tstlib
from tstlib import bundled
from tstlib.corpora.corpus import Split
from tstlib.methods.pretrained.classifier import NEUTRAL
from tstlib.methods.pretrained.prompted import Prompted
from tstlib.methods.pretrained.ranking import Candidate
from tstlib.text.prose import as_prose, changes_from_prose
from tstlib.text.transfer import apply_changes, find_changes
from tstlib.training.model import Model
from tstlib.training.model_file import as_stored

STUDY = bundled("data", "results", "studies", "pretrained_distilled.json")
ENCODER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english@714eb0fa89d2f80546fda750413ed43d93601a13"
BART = "facebook/bart-base@aadd2ab0ae0c8268c7c9693540e9904811f36177"
SETTINGS = {
    "language_model": BART,
    "rank": 16,
    "batch_size": 32,
    "text_encoder": ENCODER,
    "beam_width": 6,
    "min_steps": 60,
    "validations": 0,
}
MODELS = ("all", "harder", "1000", "100", "0")
FEATURES = ("log_probability", "lag", "whole", "by_odds", "against", "removed", "added", "length")
NEUTRAL_FEATURES = ("source_neutral", "copy_lead")
FOLDS = 10
MIN_CONFIDENCE = 0.25
FACTS_STOPPED = 0.96  # the share of the dev facts that the rule for neutral sentences must stop
SURELY_NEUTRAL = 0.99  # above this probability, a sentence is not even searched
PROBED = 1500  # people's sentences that the classifier is fitted on

Labelled = list[tuple[Candidate, bool]]  # one sentence's candidates, and whether each succeeds


def train(folder: Path, name: str) -> None:
    """A model that learns from so many of the first table's pairs, or `harder`, which continues from `all`.

    With no pairs, it back-translates with the editor as its teacher.
    """
    if (out := folder / f"{name}.safetensors").exists():
        return
    method, changes = "back-translation", {"teacher": str(bundled("data", "models", "yelp.safetensors"))}
    if name != "0":
        rows = harder_rows() if name == "harder" else training_rows()
        rows = [row for row in rows if row[0] != row[1]][: int(name)] if name.isdigit() else rows
        with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([HEADER, *rows])
        method, changes = "fine-tuned", {"examples": str(folder / "pairs.csv")}
    if name == "harder":
        changes["start_from"] = str(folder / "all.safetensors")
    corpus = tstlib.load_corpus("yelp", training_set="sample")
    tstlib.train(method, corpus, out, device="cpu", settings=SETTINGS | changes)


def dev_candidates(model: Model, rows: list[dict[str, Any]]) -> None:
    """Note each dev sentence's candidates as edits, as if each place in the ranking were a system."""
    for style in STYLES:
        own = [row for row in rows if row["to"] == style]
        texts = [review_sentences()[row["id"]].text for row in own]
        for row, text, found in zip(own, texts, model.candidates(texts, style, 99, always=True), strict=True):
            outputs = [each.output for each in found if each.output != text]
            row["edits"] = {str(place): find_changes(text, output) for place, output in enumerate(outputs)}


def refit_classifier(rewriter: Prompted) -> None:
    """Fit the classifier again, with everyday facts as its only neutral sentences.

    The neutral sentences of reviews are so like opinions that with them it takes many opinions for facts.
    """
    opinions = [row for row in training_rows() if row[0] != row[1]]
    sources = [(row[k], k) for row in opinions for k in (0, 1) if row[2] == STYLES[1 - k]][:PROBED]
    own = [(row[k], k) for row in opinions for k in (0, 1) if not row[2]]
    facts = [(text, NEUTRAL) for text in lines_of("neutral.txt") + lines_of("classifier_facts.txt")]
    texts, labels = zip(*sources, *own, *facts, strict=True)
    counted = Split.from_styles([[row[k] for row in opinions] for k in (0, 1)])
    fitted = rewriter.classifier.fit(Split(tuple(map(as_prose, texts)), labels), counted, progress=False)
    rewriter.restore(rewriter.state(), as_stored({**rewriter.weights(), **fitted}))


def labelled_candidates(rewriter: Prompted, rows: list[dict[str, Any]]) -> list[Labelled]:
    """The candidates that have a verdict, with their features."""
    found = []
    for target, style in enumerate(STYLES):
        own = [row for row in rows if row["to"] == style]
        texts = [review_sentences()[row["id"]].text for row in own]
        for row, text, candidates in zip(own, texts, rewriter.propose(list(map(as_prose, texts)), target), strict=True):
            verdicts = {apply_changes(text, edits): row["verdicts"][place] for place, edits in row["edits"].items()}
            outputs = [(each, apply_changes(text, changes_from_prose(text, each.text))) for each in candidates]
            found.append([(each, verdicts[output] == "success") for each, output in outputs if output in verdicts])
    return found


def logistic_regression(labelled: Labelled, features: tuple[str, ...]) -> dict[str, float]:
    """The bias, and a weight for each of the candidates' features."""
    table = np.array([[getattr(each, name) for name in features] for each, _ in labelled])
    mean, scale = table.mean(0), table.std(0)
    fitted = LogisticRegression(C=0.3).fit((table - mean) / scale, [label for _, label in labelled])
    slopes = fitted.coef_[0] / scale
    weights = {"bias": fitted.intercept_[0] - slopes @ mean, **dict(zip(features, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def fit_reranker(sentences: list[Labelled]) -> dict[str, float]:
    """The weights that predict a candidate's verdict."""
    return logistic_regression([pair for own in sentences for pair in own], FEATURES)


def fit_neutrality(rewriter: Prompted, sentences: list[Labelled]) -> dict[str, float]:
    """The weights that tell the dev facts from the dev reviews, with a bias that stops the wanted share of facts."""
    texts = lines_of("dev_facts.txt")
    facts = [own[0] for target in (0, 1) for own in rewriter.propose(texts[target::2], target) if own]
    labelled = [(each, True) for each in facts] + [(own[0][0], False) for own in sentences if own]
    weights = logistic_regression(labelled, NEUTRAL_FEATURES)
    lowest = float(np.quantile([each.logit(weights) for each in facts], 1 - FACTS_STOPPED))
    return weights | {"bias": round(weights["bias"] - lowest, 4)}


def cross_validate(sentences: list[Labelled]) -> dict[str, Any]:
    """How many sentences each way of choosing gets right, and how often a rewrite of each confidence succeeds."""
    chosen = []
    for fold in range(FOLDS):
        reranker = fit_reranker([own for k, own in enumerate(sentences) if k % FOLDS != fold])
        for own in filter(None, sentences[fold::FOLDS]):
            best, right = max(own, key=lambda pair: pair[0].confidence(reranker) or 0)
            chosen.append((best.confidence(reranker), right))
    confidence, is_right = np.array(chosen).T
    bins = [(confidence >= low) & (confidence < high) for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.8), (0.8, 1))]
    return {
        "sentences": len(sentences),
        "candidates": sum(map(len, sentences)),
        "likeliest": sum(max(own, key=lambda pair: pair[0].log_probability)[1] for own in sentences if own),
        "reranked": int(is_right.sum()),
        "oracle": sum(any(right for _, right in own) for own in sentences),
        "reliability": [
            {
                "rewrites": int(own.sum()),
                "confidence": round(float(confidence[own].mean()), 2),
                "right": int(is_right[own].sum()),
            }
            for own in bins
        ],
    }


def fit(folder: Path, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Write the shipped model, with its reranker and its rule for leaving a sentence alone."""
    model = tstlib.load(folder / "harder.safetensors")
    rewriter = cast(Prompted, model.rewriter)
    refit_classifier(rewriter)
    model.network.settings = replace(rewriter.settings, leave_neutral=SURELY_NEUTRAL, clause_weight=0.0)
    sentences = labelled_candidates(rewriter, rows)
    rewriter.reranker, rewriter.min_confidence = fit_reranker(sentences), MIN_CONFIDENCE
    rewriter.neutrality = fit_neutrality(rewriter, sentences)
    model.save(bundled("data", "models", "yelp-pretrained.safetensors"))
    stopped = sum(own[0][0].logit(rewriter.neutrality) > 0 for own in sentences if own)
    fitted = {"reranker": rewriter.reranker, "neutrality": rewriter.neutrality, "taken_for_neutral": stopped}
    return cross_validate(sentences) | fitted


def earlier_model(checkout: Path, texts: list[str], to: str) -> list[str]:
    """The outputs of `yelp-pretrained` in another checkout of this project."""
    script = "print(json.dumps(tstlib.load('yelp-pretrained').transfer(*json.load(sys.stdin))))"
    command = [sys.executable, "-c", f"import json, sys, tstlib; {script}"]
    options: dict[str, Any] = {"cwd": checkout, "env": os.environ | {"PYTHONPATH": str(checkout.resolve())}}
    return cast(
        list[str], json.loads(subprocess.check_output(command, input=json.dumps([texts, to]).encode(), **options))
    )


def reviews_only(model: str, texts: list[str], to: str) -> list[str]:
    """A model's rewrite of every review, however unsure. It is not asked about the facts."""
    facts = {text for text, _ in held_out_facts()}
    reviews = [text for text in texts if text not in facts]
    outputs = dict(zip(reviews, tstlib.load(model).transfer(reviews, to, always=True), strict=True))
    return [outputs.get(text, text) for text in texts]


def test(folder: Path, before: Path) -> held_out_test.Record:
    """The shipped model and its predecessor as users get them, and the other systems with every sentence rewritten."""
    systems: dict[str, held_out_test.System] = {"before": partial(earlier_model, before)}
    systems["shipped"] = tstlib.load("yelp-pretrained").transfer
    others = {"always": "yelp-pretrained", "embedding": "yelp-embedding", "prototype": "yelp-prototype"}
    for name, path in (others | {name: str(folder / f"{name}.safetensors") for name in MODELS}).items():
        systems[name] = partial(reviews_only, path)
    return held_out_test.run(systems) | {"given_the_facts": ["before", "shipped"]}


def main() -> None:
    """Do one step, and keep the rest of the record."""
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("step", choices=("train", "dev", "dev-labels", "fit", "test", "test-labels"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--before", type=Path)
    parser.add_argument("--judge", default="an LLM judge")
    arguments, study = parser.parse_args(), json.loads(STUDY.read_text(encoding="utf-8"))
    step, folder = arguments.step, arguments.folder
    if (step not in ("train", "fit") and not arguments.file) or (step == "test" and not arguments.before):
        parser.error(f"{step} lacks an argument")
    if step == "train":
        folder.mkdir(parents=True, exist_ok=True)
        for name in MODELS:
            train(folder, name)
        return
    if step == "dev":
        dev_candidates(tstlib.load(folder / "harder.safetensors"), study["dev"]["reviews"])
    elif step == "fit":
        study["fit"] = fit(folder, study["dev"]["reviews"])
        print(study["fit"])
    elif step == "test":
        study["test"] = test(folder, arguments.before)
    else:
        labels = arguments.file.read_text(encoding="utf-8")
        held_out_test.add_verdicts(study[step.removesuffix("-labels")], labels, arguments.judge)
    if step in ("dev", "test"):
        arguments.file.write_text(held_out_test.sheet(study[step]), encoding="utf-8")
    STUDY.write_text(json.dumps(study, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
