"""The shipped yelp-pretrained behaves as the manual says, and the manual's figures are the recorded ones."""

import json
from collections import Counter

import pytest

import tstlib
from tstlib._files import bundled
from tstlib.errors import InputError
from tstlib.training.model_file import read_model_file

PAGE = bundled("book", "manual", "pretrained.md").read_text(encoding="utf-8")


def study(name):
    return json.loads(bundled("data", "results", "studies", f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("peft")
    pytest.importorskip("ctranslate2")
    model = tstlib.load("yelp-pretrained")
    try:
        model.transfer(["Bad."], "positive", always=True)
    except InputError as error:  # its base models cannot be downloaded
        pytest.skip(str(error))
    return model


def test_it_flips_an_opinion_and_keeps_the_fact_and_the_number_beside_it(model):
    (transfer,) = model.explain(["The museum opens on Monday. All three guides were rude."], "positive")
    start, _, word = transfer.output.rpartition(" ")
    assert start == "The museum opens on Monday. All three guides were" and transfer.confidence > 0.5
    assert word in ("friendly.", "polite.", "kind.", "courteous.", "nice.")


def test_it_leaves_facts_and_other_languages_alone(model):
    texts = ["The ferry leaves from the north pier on Sundays.", "Вчера автобус опоздал.", "Il treno era in ritardo."]
    for transfer in model.explain(texts, "positive"):
        assert transfer.output == transfer.source and "neutral" in transfer.reason


def test_the_shipped_file_holds_the_recorded_fit():
    state = read_model_file(bundled("data", "models", "yelp-pretrained.safetensors"))[0]["state"]
    fit = study("pretrained_distilled")["fit"]
    assert (state["reranker"], state["neutrality"]) == (fit["reranker"], fit["neutrality"])


def test_the_manuals_successes_are_the_judges_verdicts():
    test = study("pretrained_distilled")["test"]
    for system in test["systems"]:
        count = sum(row.get("verdicts", {}).get(system) == "success" for row in test["reviews"])
        left = f"{sum(system not in row for row in test['facts'])} " if system in test["given_the_facts"] else ""
        assert f"| {count} ({count / 2:g}%) | {left}|" in PAGE
    verdicts = study("pretrained")["shakespeare"]["verdicts"]
    for system in set(verdicts[0]) - {"task", "to"}:
        counts = Counter(row[system] for row in verdicts)
        cells = " | ".join(str(counts[verdict]) for verdict in ("success", "style", "content", "fluency"))
        assert f"| `{system}` | {cells} |" in PAGE
    verdicts = study("pretrained")["retrained"]["verdicts"]
    new, old = (sum(row[system] == "success" for row in verdicts) for system in ("retrained", "recorded"))
    assert f"{new} of the new model's outputs and {old} of the recorded ones" in PAGE


def test_the_manuals_speeds_are_the_benchmarks():
    for found in map(study("pretrained_speed").get, ("now", "before")):
        assert f"| {found['seconds']:.2f} | {found['start_seconds']} | {found['peak_mb'] / 1000:.1f} GB |" in PAGE
