"""The records of the paper tier follow book/manual/protocol.md."""

import subprocess
from itertools import product

import pytest

from tstlib._files import bundled
from tstlib.corpora.benchmarks import load_benchmark
from tstlib.experiments.paper import DATASETS, GUARDED, SYSTEMS, own_sentences
from tstlib.experiments.record import read_records
from tstlib.experiments.results import gather
from tstlib.training.tiers import tier_settings

RECORDS = [record for record in read_records() if record.tier == "paper"]
RUNS = [pytest.param(record, id=record.name) for record in RECORDS if record.seed is not None]


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=bundled(), capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("record", RUNS)
def test_a_run_has_the_protocols_settings_glove_and_samples(record):
    method, ablation = ("prototype", {"guard_content": True}) if record.method == GUARDED else (record.method, {})
    fixed = tier_settings(method, record.dataset, "paper", ablation, record.training_set)
    assert fixed.from_mapping(record.settings) == fixed
    assert record.run["glove"] and len(record.diagnostics["samples"]) == 30


@pytest.mark.parametrize("record", RUNS)
def test_a_run_comes_from_a_clean_commit_that_has_the_protocol(record):
    if not bundled(".git").exists():
        pytest.skip("needs a clone of the repository")
    git("merge-base", "--is-ancestor", record.run["commit"], "HEAD")  # fails on a commit that is marked dirty
    assert git("ls-tree", record.run["commit"], "book/manual/protocol.md")


@pytest.mark.parametrize("dataset", sorted({record.dataset for record in RECORDS}))
def test_one_bert_classifier_has_scored_all_of_a_data_sets_records(dataset):
    own = [record for record in RECORDS if record.dataset == dataset]
    assert len({record.scores["bert"]["judge"] for record in own}) == len(gather(own)) == 1


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("method", SYSTEMS)
def test_no_aid_of_the_laptop_tier_reaches_the_protocol(method, dataset):
    settings = vars(tier_settings(method, dataset, "paper", training_set="sample"))
    aids = "count_vectors guard_content add_words hidden_words least_added_words attribution_margin same_start"
    aids += " dropout word_dropout input_dropout alignment_warmup forget_bias weight_decay collapse_repeats"
    assert not [name for name in aids.split() if settings.get(name)]
    assert settings["own_words"] and settings["keep_negation"] == "false" and settings.get("alignment_weight", 1) == 1
    assert (
        method != "frequency" or settings["frequency_threshold"] == {"yelp": 15, "amazon": 5.5, "captions": 5}[dataset]
    )


def test_every_cell_is_recorded_with_three_seeds_of_both_forms():
    runs = [(record.dataset, record.method, record.seed) for record in RECORDS if record.method in SYSTEMS]
    assert sorted(runs) == sorted(
        [*product(DATASETS, SYSTEMS, [0]), *product(DATASETS, ["embedding", "prototype"], [1, 2])]
    )


@pytest.mark.benchmarks
@pytest.mark.parametrize("dataset", DATASETS)
def test_none_of_the_protocols_own_sentences_is_in_the_benchmark(dataset):
    corpus = load_benchmark(dataset)
    ours = [source for source, _ in own_sentences(dataset)]
    ours += bundled("data", "protocol", "captions_dev.txt").read_text(encoding="utf-8").splitlines()
    theirs = {
        text.replace(" ", "").rstrip(".")
        for text in (*corpus.train.texts, *corpus.dev.texts, *(t.source for t in corpus.tasks))
    }
    assert [text for text in ours if text.replace(" ", "").rstrip(".") in theirs] == []
