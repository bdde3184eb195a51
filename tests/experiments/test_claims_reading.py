"""The blind reading of Table 1's systems is of the outputs that are recorded, and the manual quotes it rightly."""

import json

import pytest
from scipy.stats import spearmanr

from tstlib._files import bundled
from tstlib.experiments.paper import DATASETS, SYSTEMS
from tstlib.experiments.record import load_record

STUDY = json.loads(bundled("data", "results", "studies", "claims_reading.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("key", [*DATASETS, "captions/paper"])
def test_no_record_is_newer_than_its_reading(key):
    name, _, tier = key.partition("/")
    commits = {system: load_record(name, system, tier=tier or "cpu").run["commit"] for system in SYSTEMS}
    assert STUDY[key]["commits"] == commits


@pytest.mark.parametrize("name", DATASETS)
def test_the_manual_gives_how_well_success_follows_it(name):
    read = [sum(row[system] == "success" for row in STUDY[name]["verdicts"]) for system in SYSTEMS]
    scored = [load_record(name, system).scores["distilbert"]["success"] for system in SYSTEMS]
    said = f"{spearmanr(read, scored).statistic:.2f} on {name.capitalize()}".replace("-", "\N{MINUS SIGN}")
    assert said in bundled("book", "manual", "scores.md").read_text(encoding="utf-8")
