"""The methods on a pretrained language model, nearly all on a tiny one with random weights that is made here."""

import json
import random
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch

import tstlib
from tstlib.cli.main import main
from tstlib.corpora.corpus import Corpus, Split
from tstlib.errors import InputError
from tstlib.methods.pretrained.classifier import StyleClassifier
from tstlib.methods.pretrained.fine_tuned import reconstruction_loss
from tstlib.methods.pretrained.pairs import Pair, Prompt, in_batches, read_pairs
from tstlib.methods.pretrained.prompted import Prompted
from tstlib.methods.pretrained.ranking import Candidate, best_first
from tstlib.methods.pretrained.search import Search
from tstlib.methods.rewriter import Draft, Ranking, Rewriter
from tstlib.methods.table import METHODS
from tstlib.nn.hub import open_pretrained
from tstlib.nn.prefix_tree import PrefixTree, TreeReader
from tstlib.training.model_file import read_model_file
from tstlib.training.run import TrainingRun

transformers = pytest.importorskip("transformers")
pytest.importorskip("peft")
pytest.importorskip("ctranslate2")

from tstlib.nn.language_model import LanguageModel  # noqa: E402

RELEASED = Path(__file__).parents[1] / "fixtures" / "pretrained_v2"
STYLES = ("negative", "positive")
THINGS = ("soup", "room", "bread", "tea", "staff", "view")
WORDS = (("awful", "rude"), ("great", "kind"))
TEXTS = [[f"The {a} by the {b} was {word}." for a in THINGS for b in THINGS for word in own] for own in WORDS]
CORPUS = Corpus("tiny", STYLES, Split.from_styles(TEXTS), Split.from_styles([own[:2] for own in TEXTS]))
PARALLEL = replace(CORPUS, pairs=tuple((row[1 - k], row[k], k) for row in zip(*TEXTS, strict=True) for k in (0, 1)))

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.2}
LLAMA = SIZES | {"intermediate_size": 64, "num_key_value_heads": 2}
HALVES = {f"{half}_{key}": size for half in ("encoder", "decoder") for key, size in [("layers", 1), ("ffn_dim", 64)]}
CAUSAL = {  # the others scale or cap their logits, or have a sliding window or recurrent layers
    "llama": LLAMA,
    "gpt2": SIZES,
    "granite": LLAMA | {"logits_scaling": 4.0},
    "cohere": LLAMA | {"logit_scale": 0.5},
    "gemma2": LLAMA | {"head_dim": 8, "sliding_window": 4, "final_logit_softcapping": 2.0},
    "lfm2": LLAMA | {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": LLAMA
    | {"head_dim": 32, "layer_types": ["linear_attention", "full_attention"], "linear_num_value_heads": 2}
    | {"linear_num_key_heads": 2, "linear_key_head_dim": 8, "linear_value_head_dim": 8},
}
ENCODER_DECODER = {
    "bart": HALVES | {"d_model": 64, "init_std": 0.1, "decoder_start_token_id": 0, "normalize_before": False},
    "t5": {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4, "decoder_start_token_id": 1},
}


class Swap(Rewriter):
    """A teacher that knows the answer."""

    def rewrite(self, sentences, request):
        swaps = dict(zip(WORDS[1 - request.target], WORDS[request.target], strict=True))
        lasts = [(each.text.rindex(" ") + 1, len(each.text) - 1, each.text) for each in sentences]
        return [Ranking([Draft([(a, b, swaps[text[a:b]])])]) for a, b, text in lasts]


@pytest.fixture(autouse=True)
def _teacher(monkeypatch):
    monkeypatch.setitem(METHODS, "swap", Swap)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    """The folder of a tiny network of some family, with random weights."""
    from tokenizers import ByteLevelBPETokenizer
    from tokenizers.processors import TemplateProcessing

    pieces, root = ByteLevelBPETokenizer(), tmp_path_factory.mktemp("networks")
    lines = [Prompt(STYLES, k).opening([Pair(text, text, k) for text in TEXTS[k]]) for k in (0, 1)]
    pieces.train_from_iterator(lines, vocab_size=330, special_tokens=["<end>", "<pad>"], show_progress=False)
    pieces.post_processor = TemplateProcessing("$A <end>", special_tokens=[("<end>", 0)])
    marks = dict.fromkeys(("eos_token", "bos_token", "unk_token"), "<end>") | {"pad_token": "<pad>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **marks)

    def folder_of(family):
        if not (root / family).exists():
            sizes = (CAUSAL | ENCODER_DECODER | {"bert": SIZES | {"intermediate_size": 32}})[family]
            ids = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 1, "vocab_size": len(tokenizer)}
            kind = "ForCausalLM" if family in CAUSAL else "ForSeq2SeqLM" if family in ENCODER_DECODER else ""
            torch.manual_seed(0)
            config = transformers.AutoConfig.for_model(family, **sizes, **ids)
            getattr(transformers, f"AutoModel{kind}").from_config(config).save_pretrained(root / family)
            tokenizer.save_pretrained(root / family)
        return root / family

    return folder_of


@pytest.fixture
def train(folder_of):
    def train(method, out=None, family="llama", **changes):
        brief = {"language_model": str(folder_of(family)), "text_encoder": str(folder_of("bert")), "teacher": "swap"}
        brief |= {"critic_sentences": 20, "validations": 0, "min_steps": 0, "int8": False, "keep_negation": False}
        brief |= {"pairs": 24, "batch_size": 24 if method == "fine-tuned" else 2, "shots": 2}
        return tstlib.train(method, PARALLEL, out, tier="smoke", device="cpu", settings=brief | changes, progress=False)

    return train


@pytest.fixture
def stop_at_each_checkpoint(monkeypatch):
    keep = TrainingRun.keep

    def keep_and_stop(self, **values):
        keep(self, **values)
        raise KeyboardInterrupt

    return lambda: monkeypatch.setattr(TrainingRun, "keep", keep_and_stop)


@torch.no_grad()
def plain_log_probability(network, asked, answer):
    """By one forward pass over one sequence."""
    if network.config.is_encoder_decoder:
        so_far = torch.tensor([[network.config.decoder_start_token_id, *answer[:-1]]])
        logits = network(torch.tensor([asked]), decoder_input_ids=so_far, use_cache=False).logits[0]
    else:
        logits = network(torch.tensor([asked + answer]), use_cache=False).logits[0, len(asked) - 1 : -1]
    return float(logits.log_softmax(1)[range(len(answer)), answer].sum())


def test_a_tree_holds_a_shared_beginning_once():
    tree = PrefixTree()
    assert (tree.add([7, 8, 9]), tree.add([7, 5]), tree.add([8], after=3)) == ([0, 1, 2], [0, 3], [4])
    assert tree.paths[2:] == [(0, 1, 2), (0, 3), (0, 3, 4)]


@pytest.mark.parametrize("family", [*CAUSAL, *ENCODER_DECODER])
def test_the_loss_of_a_batch_is_that_of_each_pair_by_itself(family, folder_of):
    lm, total, tokens = LanguageModel(folder_of(family), family), 0.0, 0
    lm.adapt(2, {})  # which starts at zero
    pairs = [Pair(TEXTS[0][0], TEXTS[1][0], 1), Pair("Bad.", "Good.", 1), Pair(TEXTS[1][9], TEXTS[0][9], 0)]
    for pair in pairs:
        prompt = Prompt(STYLES, pair.target)
        asked = [0, *lm.encode(prompt.opening([]) + prompt.question(pair.source))]
        answer = lm.encode(f" {pair.output}\n")
        if family in ENCODER_DECODER:
            asked, answer = [*lm.encode(f"{STYLES[pair.target]}: {pair.source}"), 0], [*answer[:-1], 0]
        total, tokens = total + plain_log_probability(lm.network, asked, answer), tokens + len(answer)
    assert reconstruction_loss(lm, STYLES, pairs).item() == pytest.approx(-total / tokens, rel=1e-4)


@pytest.mark.parametrize("family", CAUSAL)
def test_a_random_tree_and_a_padded_batch_are_read_as_each_sequence_alone(family, folder_of):
    lm, tree, memory, rng = LanguageModel(folder_of(family), family), PrefixTree(), {}, random.Random(0)
    read, nodes = TreeReader(lm.network), [tree.add([5, 6, 7, *range(k, 2 * k)])[-1] for k in (3, 8)]
    assert read.is_shared == (family in ("llama", "gpt2", "granite", "cohere"))
    for step in range(4):
        for node, row in zip(nodes, read(tree, nodes, memory), strict=True):
            asked = [tree.tokens[each] for each in tree.paths[node]]
            assert row[step].item() == pytest.approx(plain_log_probability(lm.network, asked, [step]), abs=1e-3)
        nodes = [tree.add([token], rng.choice(nodes))[0] for token in rng.sample(range(300), 3)]
    short, long = lm.encode("The tea."), lm.encode(TEXTS[0][0])
    together, alone = lm.middle_states([short, long])[0, : len(short)], lm.middle_states([short])[0]
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", ["gpt2", "lfm2"])
def test_the_search_gives_each_line_its_true_probability_whatever_shares_its_batch(family, folder_of):
    lm = LanguageModel(folder_of(family), family)
    questions = [" The soup by the tea was awful.\nPositive:", " The view.\nPositive:"]
    guidance = torch.full((lm.vocabulary_size,), -100.0)  # it may write only these
    guidance[lm.encode(" great kind soup")], guidance[lm.encode("\n")] = 20.0, 0.0
    for question, found in zip(questions, Search(lm, "Negative:", guidance, 4, 60.0)(questions), strict=True):
        assert found and all(found)
        for text, log_probability in found.items():
            asked, answer = [0, *lm.encode(f"Negative:{question}")], lm.encode(f" {text}\n" if text else "\n")
            assert log_probability == pytest.approx(plain_log_probability(lm.network, asked, answer), abs=1e-3)


@pytest.mark.parametrize("family", ENCODER_DECODER)
def test_an_encoder_decoder_learns_and_ctranslate2_gives_its_true_probabilities(family, train):
    model = train("fine-tuned", family=family, min_steps=40, learning_rate=2e-2)
    assert model.curve[-1]["reconstruction"] < model.curve[0]["reconstruction"] - 0.3
    lm, (best, *_) = model.rewriter.lm, model.rewriter.propose([TEXTS[0][0], "Bad."], 1)[0]
    asked, answer = lm.encode(f"positive: {TEXTS[0][0]}", whole=True), lm.encode(f" {best.text}", whole=True)
    assert best.log_probability == pytest.approx(plain_log_probability(lm.network, asked, answer), abs=1e-2)


def test_batches_hold_every_pair_once_and_pairs_of_one_length():
    pairs = [Pair("a" * (k % 3), str(k % 10), k) for k in range(36)]
    ordered = in_batches(pairs, 4, random.Random(0), list)
    assert sorted(ordered) == sorted(pairs) and ordered != pairs
    assert all(len({len(pair.source) > 1 for pair in ordered[k : k + 4]}) == 1 for k in range(0, 36, 4))


def test_guidance_earns_nothing_past_its_limit(folder_of):
    lm, question = LanguageModel(folder_of("llama"), ""), " The soup by the tea was awful.\nPositive:"
    guidance = torch.full((lm.vocabulary_size,), -100.0)
    guidance[lm.encode("\n")], guidance[lm.encode(" great")] = 0.0, 30.0  # more than any token costs
    assert Search(lm, "Negative:", guidance, 3)([question]) == [{}]  # it repeats the word, and never ends the line
    (found,) = Search(lm, "Negative:", guidance, 3, limit=60.0)([question])
    assert next(iter(found)) == "great great"


def test_where_edits_cost_more_than_any_token_the_sources_own_tokens_are_written(folder_of):
    lm, source = LanguageModel(folder_of("llama"), ""), " The soup was awful."
    search = Search(lm, "Negative:", torch.zeros(lm.vocabulary_size), 8, edit_cost=100.0)
    (found,) = search([f"{source}\nPositive:"])
    letters = sorted(source.replace(" ", ""))  # a random network puts the tokens in any order
    assert found and all(sorted(text.replace(" ", "")) == letters for text in found)


def test_the_odds_of_a_text_are_those_of_its_words_in_the_corpus(train):
    classifier = train("prompted", shots=0).rewriter.classifier
    neutral, kind, both = (float(classifier.odds(text, 1).sum()) for text in ("soup", "kind", "kind rude"))
    assert neutral == pytest.approx(0, abs=0.2) and both == pytest.approx(0, abs=0.8) and kind > 1.5


def test_an_adapter_changes_what_is_written_but_not_what_the_classifier_reads(folder_of):
    plain, adapted = LanguageModel(folder_of("llama"), ""), LanguageModel(folder_of("llama"), "")
    ids = plain.encode(TEXTS[0][0])
    for weight in adapted.adapt(2, {}).values():
        torch.nn.init.normal_(weight)
    before = adapted.loss([[0]], [ids]).item()
    adapted.merge()
    assert torch.equal(adapted.middle_states([ids]), plain.middle_states([ids]))
    assert adapted.loss([[0]], [ids]) == pytest.approx(before, abs=1e-3) != plain.loss([[0]], [ids])


def test_the_prompt_shows_real_sentences_after_the_teachers_rewrites(train):
    model = train("prompted")
    shown = model.rewriter.state()["shown"]
    assert [pair.target for pair in shown] == [0, 0, 1, 1]
    assert all(pair.output in TEXTS[pair.target] and pair.source in TEXTS[1 - pair.target] for pair in shown)
    guesses = model.rewriter.classifier.log_probabilities(CORPUS.train.texts).argmax(1)  # it saw 40 of the 144
    assert (guesses == torch.tensor(CORPUS.train.labels)).float().mean() > 0.8


def test_examples_are_read_in_both_directions_from_a_table_as_people_save_it(train, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text('My pairs\n\nPositive;Note;NEGATIVE\n"So good; yes";x;so bad .\n\nOnly one side;;\n', "utf-8")
    assert read_pairs(str(path), STYLES) == [Pair("So bad.", "So good; yes", 1), Pair("So good; yes", "So bad.", 0)]
    model = train("prompted", examples=str(path), teacher="never asked")
    assert len(model.rewriter.state()["shown"]) == 2 and "parallel examples" in model.rewriter.caveats[0]
    path.write_text("negative,positive\nbad,\n,good\n", "utf-8")
    assert model.rewriter.stored_sentences() == 2
    with pytest.raises(InputError, match="fill in both cells"):
        read_pairs(str(path), STYLES)


def test_a_row_with_a_target_style_is_read_in_that_direction_alone(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("negative,positive,target_style\nA.,B.,negative\nC.,D.,\n", "utf-8")
    assert read_pairs(str(path), STYLES) == [Pair("B.", "A.", 0), Pair("C.", "D.", 1), Pair("D.", "C.", 0)]
    path.write_text("negative,positive,target_style\nA.,B.,happy\n", "utf-8")
    with pytest.raises(InputError, match="'happy'; leave it empty or write negative or positive"):
        read_pairs(str(path), STYLES)


@pytest.mark.parametrize(
    ("method", "family"), [("prompted", "llama"), ("back-translation", "llama"), ("fine-tuned", "bart")]
)
def test_a_model_writes_the_same_from_its_file_in_any_folder(method, family, train, folder_of, tmp_path, monkeypatch):
    (home := tmp_path / "alice").mkdir()
    (home / "pairs.csv").write_text("negative,positive\nBad tea.,Good tea.\nIt is noon.,It is noon.\n", "utf-8")
    shutil.copytree(folder_of(family), home / "base")
    monkeypatch.chdir(home)
    changes = {"language_model": "./base", "examples": str(home / "pairs.csv"), "int8": True, "dev_sentences": 2}
    model = train(method, tmp_path / "model.safetensors", validations=1, **changes)
    monkeypatch.chdir(tmp_path)
    loaded, header = tstlib.load("model.safetensors"), json.dumps(read_model_file(Path("model.safetensors"))[0])
    assert loaded.rewriter.propose(TEXTS[0][:2], 1) == model.rewriter.propose(TEXTS[0][:2], 1)
    assert torch.equal(*(each.rewriter.classifier.log_probabilities(TEXTS[0][:3]) for each in (loaded, model)))
    assert "dev_gm" in loaded.curve[-1] and loaded.settings.examples == "pairs.csv"
    assert "alice" not in header + str(loaded.rewriter.caveats) and "networks" not in header
    assert any("lora" in name for name in loaded.rewriter.weights()) == (method != "prompted")
    assert "neutral" in loaded.explain(["It is noon."], "positive")[0].reason


def test_a_table_of_pairs_trains_from_the_command_line(folder_of, tmp_path):
    rows = "".join(f"{old},{new}\n" for old, new in zip(*TEXTS, strict=True))
    (table := tmp_path / "pairs.csv").write_text(f"negative,positive\n{rows}", "utf-8")
    changes = {"language_model": folder_of("bart"), "text_encoder": folder_of("bert"), "min_steps": 0, "validations": 0}
    out, options = tmp_path / "model.safetensors", [f"--set={name}={value}" for name, value in changes.items()]
    assert main(["train", "fine-tuned", "--data", str(table), "--out", str(out), *options]) == 0
    assert tstlib.load(out).rewriter.stored_sentences() == 0
    with pytest.raises(InputError, match="has none; give a table"):
        tstlib.train("fine-tuned", CORPUS, settings={name: str(value) for name, value in changes.items()})


def test_a_released_adapter_writes_as_it_did_and_a_released_checkpoint_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))
    expected, model = json.loads(Path("expected.json").read_text("utf-8")), tstlib.load("model.safetensors")
    found = {
        c.text: [c.log_probability, c.whole, c.by_odds] for c in model.rewriter.propose([expected["source"]], 1)[0]
    }
    assert found and found == {text: pytest.approx(own, abs=1e-2) for text, own in expected["candidates"].items()}
    Path("checkpoint.pt").rename("stopped.safetensors.checkpoint")
    options = {"tier": "smoke", "device": "cpu", "settings": expected["settings"], "progress": False}
    resumed = tstlib.train("back-translation", CORPUS, "stopped.safetensors", **options)
    torch.testing.assert_close(dict(resumed.rewriter.weights()), dict(model.rewriter.weights()), rtol=0, atol=2e-2)


@pytest.mark.parametrize("changed", ["example pairs", "teacher", "base model"])
def test_a_resumed_run_notices_a_changed_input(changed, train, folder_of, tmp_path, stop_at_each_checkpoint):
    base = shutil.copytree(folder_of("llama"), tmp_path / "base")
    files = {"example pairs": tmp_path / "a.csv", "teacher": tmp_path / "b.safetensors", "base model": base / "c.txt"}
    for file in files.values():
        file.write_text("negative,positive\nBad.,Good.\n", "utf-8")
    changes = {"examples": str(files["example pairs"]), "teacher": str(files["teacher"]), "language_model": str(base)}
    stop_at_each_checkpoint()
    with pytest.raises(KeyboardInterrupt):
        train("back-translation", tmp_path / "model.safetensors", **changes)
    files[changed].write_text("negative,positive\nBad.,Great.\n", "utf-8")
    with pytest.raises(InputError, match=f"the {changed} .*changed"):
        train("back-translation", tmp_path / "model.safetensors", **changes)


def test_a_run_stopped_at_every_checkpoint_ends_as_one_that_was_never_stopped(train, tmp_path, stop_at_each_checkpoint):
    examples = tmp_path / "pairs.tsv"
    examples.write_text("negative\tpositive\nThe tea was rude.\tThe tea was kind.\n", "utf-8")
    changes = {"rounds": 2, "pairs": 10, "batch_size": 1, "examples": str(examples), "beam_width": 1}
    whole, resumed, stops = train("back-translation", **changes), None, 0
    stop_at_each_checkpoint()
    while resumed is None and stops < 20:
        try:
            resumed = train("back-translation", tmp_path / "model.safetensors", **changes)
        except KeyboardInterrupt:
            stops += 1
    assert stops == 8  # the classifier; then each round's pairs, its blocks of ten steps (two, and one) and its end
    assert resumed.curve == whole.curve and {point["stage"] for point in whole.curve} == {"round 1", "round 2"}
    torch.testing.assert_close(dict(resumed.rewriter.weights()), dict(whole.rewriter.weights()), rtol=0, atol=0)


def test_training_continues_from_an_earlier_adapter_of_the_same_model_and_rank(train, tmp_path):
    path = tmp_path / "earlier.safetensors"
    earlier = train("fine-tuned", path, learning_rate=1e-2, min_steps=20)
    later = train("fine-tuned", start_from=str(path), learning_rate=0.0)
    torch.testing.assert_close(later.rewriter._adapter(), earlier.rewriter._adapter(), rtol=0, atol=0)
    assert later.curve[0]["reconstruction"] < earlier.curve[0]["reconstruction"]
    assert later.rewriter.settings.start_from == path.name
    for change in {"rank": 2}, {"family": "gpt2"}:
        with pytest.raises(InputError, match="has no adapter of rank"):
            train("fine-tuned", start_from=str(path), **change)


def test_back_translation_lowers_its_loss(train):
    first, *_, last = train("back-translation", pairs=80, learning_rate=1e-2).curve
    assert last["reconstruction"] < first["reconstruction"] - 0.5


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Paid $30 for awful tea.", ["Paid for great tea.", "Paid $3 for great tea."], "Paid $30 for great tea."),
        ("Awful: example.com/a", ["Great: example.com/b", "Great: example.com/a"], "Great: example.com/a"),
        ("It was <b>awful</b>.", ["It was great.", "It was <b>great</b>."], "It was <b>great</b>."),
        ("It was awful.", ["It was great, 10 of 10.", "It was great."], "It was great."),
        ("it was n't worth $ _num_ .", ["It's well worth $3."], "it 's well worth $ _num_ ."),
        ("We  came.  It’s awful!", ["We came. It's great!"], "We  came.  It’s great!"),
        ("Table 4 was awful.", ["The table was great."], "Table 4 was awful."),
        ("It was awful.", [], "It was awful."),
    ],
)
def test_what_is_no_style_survives_whatever_the_model_writes(source, written, expected, train, monkeypatch):
    candidates = [Candidate(text, -place, 0.0, 0.0, 0) for place, text in enumerate(written)]
    monkeypatch.setattr(Prompted, "propose", lambda *_, **__: [candidates])
    (transfer,) = train("prompted", shots=0).explain([source], "positive", always=True)
    assert transfer.output == expected and bool(transfer.reason) == (expected == source)


def test_strength_trades_likelihood_for_style_and_a_sentence_in_the_style_is_left(train, monkeypatch):
    candidates = [Candidate("The tea was awful.", -1.0, -5.0, -5.0, 0), Candidate("The tea was great.", -3.0, 0, 0, 1)]
    monkeypatch.setattr(Prompted, "propose", lambda _, sources, *__, **___: [candidates for _ in sources])
    model = train("prompted", shots=0, leave_alone=0.5)
    outputs = [
        model.transfer(["The tea was awful."], "positive", always=True, strength=strength)[0] for strength in (0, 1)
    ]
    assert outputs == ["The tea was awful.", "The tea was great."]
    assert "positive already" in model.explain([TEXTS[1][0]], "positive")[0].reason


def test_a_reranker_orders_the_candidates_and_withholds_an_unsure_one(train, monkeypatch):
    texts = ("The tea was awful.", "The tea was rude.", "The tea was great.")
    model, whole = train("prompted", shots=0, leave_alone=1), dict(zip(texts, (0.0, -3.0, -1.0), strict=True))
    monkeypatch.setattr(Prompted, "_search", lambda *_: lambda batch: [dict.fromkeys(texts, 0.0) for _ in batch])
    monkeypatch.setattr(
        StyleClassifier, "log_probabilities", lambda _, read: torch.tensor([[0.0, whole[text], -9.0] for text in read])
    )
    model.rewriter.reranker, model.rewriter.min_confidence = {"bias": 1.0, "whole": 1.0}, 0.6
    (withheld,), (given,) = (model.explain(texts[:1], "positive", always=always) for always in (False, True))
    assert (withheld.output, given.output, given.confidence) == (texts[0], texts[2], 0.5)


@pytest.mark.parametrize("seed", range(20))
def test_best_first_gives_the_order_of_a_full_sort_and_classifies_only_what_could_win(seed):
    rng, classified = random.Random(seed), []
    true = {str(k): Candidate(str(k), -rng.randrange(6), -rng.randrange(3), 0.0, 0) for k in range(6)}

    def score(each):
        return each.log_probability + each.whole

    def classify(each):
        classified.append(each)
        return true[each.text]

    ranked = best_first([replace(each, whole=0.0) for each in true.values()], score, classify)
    best = next(ranked)
    assert all(each.log_probability >= score(best) for each in classified)
    assert [best, *ranked] == sorted(true.values(), key=score, reverse=True)


def test_a_sentence_that_the_model_would_rather_copy_is_left_alone_unless_always_is_set(train, monkeypatch):
    leads = {"The tea was awful.": -2.0, "The tea was served.": 2.0}
    found = {text: [Candidate("The tea was great.", 0, 0, 0, 1, copy_lead=lead)] for text, lead in leads.items()}
    monkeypatch.setattr(Prompted, "propose", lambda _, sources, *__, **___: [found[text] for text in sources])
    model = train("prompted", shots=0, leave_alone=1)
    model.rewriter.neutrality = {"bias": -1.0, "copy_lead": 1.0}
    opinion, fact = model.explain(list(leads), "positive")
    assert (opinion.output, fact.output) == ("The tea was great.", "The tea was served.") and "neutral" in fact.reason
    assert model.transfer(["The tea was served."], "positive", always=True) == ["The tea was great."]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """An empty cache, and in Hugging Face's place a server whose models are named for how they fail."""

    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            status = self.path.partition("some/")[2][:3]
            file = {"rfilename": "config.json", "path": "config.json", "type": "file", "size": 100, "oid": "b" * 40}
            listing = [file] if "/tree/" in self.path else {"id": "some/cut", "sha": "a" * 40, "siblings": [file]}
            content = json.dumps(listing).encode() if "/api/" in self.path else b""
            self.send_response(int(status) if status.isdigit() else 200)
            for name, value in {
                "Content-Length": len(content) or 100,
                "ETag": "b" * 40,
                "X-Repo-Commit": "a" * 40,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
        yield
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("some/offline", "go online once"),
        ("some/404", "no folder or Hugging Face model"),
        ("./a/b/c", "no folder"),
        ("some/429", "limited the rate"),
        ("some/503", r"error 503\); try again later"),
        ("some/cut", "cut off; run the command again"),
    ],
)
def test_a_model_that_cannot_be_had_gets_one_true_line(name, message, hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", name.endswith("offline"))
    with pytest.raises(InputError, match=message) as raised:
        open_pretrained(name, "", lambda folder: LanguageModel(folder, name))
    assert "\n" not in str(raised.value)


def test_other_bad_input_is_named(train, folder_of, tmp_path):
    for folder in tmp_path, folder_of("bert"):
        with pytest.raises(InputError, match="not a complete causal or encoder-decoder model"):
            train("prompted", language_model=str(folder))
    with pytest.raises(InputError, match="needs a causal model"):
        train("prompted", family="bart")
    with pytest.raises(InputError, match="no model file"):
        train("prompted", teacher=str(tmp_path / "absent.safetensors"))
    with pytest.raises(InputError, match="cannot teach itself"):
        train("prompted", teacher="prompted")
    with pytest.raises(InputError, match="no pair to learn from"):
        train("back-translation", pairs=0)
    with pytest.raises(InputError, match="does not fit this language model"):
        LanguageModel(folder_of("gpt2"), "").adapt(2, LanguageModel(folder_of("llama"), "").adapt(2, {}))


def test_a_real_model_flips_a_review(train):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        transformers.pipeline("text-generation", name)  # which leaves it in the cache
    except OSError as error:
        pytest.skip(str(error))
    model = train("prompted", language_model=name, critic_sentences=8, shots=3)
    (output,) = model.transfer(["The pizza at gate 12 was awful."], "positive", always=True)
    assert output in {f"The pizza at gate 12 was {word}." for word in (*WORDS[1], "good", "nice", "fine", "delicious")}
    assert len(model.rewriter.state()["revision"]) == 40
