import csv
import json
import math
from io import StringIO

import matplotlib.pyplot as plt
import pytest

from tstlib.cli.main import main
from tstlib.errors import InputError
from tstlib.experiments import paper, plots
from tstlib.experiments.report import draw, render
from tstlib.experiments.results import gather
from tstlib.experiments.sheet import Sheet


@pytest.fixture
def records(made_up):
    seeds = [made_up("prototype", acc, 60, seed) for seed, acc in enumerate([78, 80, 82])]
    return [made_up("copy", 4, 100, None), *seeds, made_up("rs", 70, 10), made_up("lime", dataset="amazon")]


def results(capsys, folder, *arguments):
    status = main(["results", "--from", str(folder), *arguments])
    return status, *capsys.readouterr()


def test_a_row_is_the_mean_over_seeds_with_a_binomial_interval(records):
    yelp, amazon = gather(records)
    assert ([row.method for row in yelp], amazon.dataset) == (["rs", "prototype", "copy"], "amazon")
    row = yelp["prototype"]
    assert (row.seeds, row["acc"], row.spread("acc")) == ([0, 1, 2], 80, 2)
    low, high = row.interval("acc")
    assert (high - low) / 2 == pytest.approx(196 * math.sqrt(0.8 * 0.2 / 200), rel=0.12)
    assert gather(records, seed=2)[0]["prototype"]["acc"] == 82


@pytest.mark.parametrize(("acc", "shown"), [(90, "+6.6±"), (50, "−33.4±")])
def test_a_difference_from_the_papers_83_4_is_signed_and_has_a_binomial_interval(made_up, acc, shown):
    (sheet,) = draw("differences", gather([made_up("prototype", acc), made_up("editor")]))
    ((_, _, cell, *_),), (row,) = sheet.cells, sheet.data
    gap = row["minus_paper"]["acc"]
    assert cell.startswith(shown) and gap["value"] == pytest.approx(acc - 83.4)
    assert gap["high"] - gap["value"] == pytest.approx(1.96 * math.sqrt(acc * (100 - acc) / 200), rel=0.12)


def test_the_overview_counts_cells_and_ranks_only_five_systems_or_more(made_up):
    by_papers_acc = ["rs", "embedding", "frequency", "gradient", "lime"]
    swapped = [made_up(name, acc) for name, acc in zip(by_papers_acc, [20, 10, 30, 40, 50], strict=True)]
    swapped[0].scores["distilbert"]["bleu_s"] = 1.0  # a constant column has no ranks
    extra = [made_up("rs", seed=1, dataset="amazon", run={"converged": True}), made_up("editor", dataset="amazon")]
    (sheet,) = draw("overview", gather(swapped + extra))
    yelp, amazon = sheet.data
    assert sheet.caption.startswith("6 of 39 cells")
    assert yelp["rank_correlation"]["acc"] == pytest.approx(1 - 6 * 2 / (5 * 24))
    assert (amazon["rank_correlation"]["acc"], amazon["systems"], amazon["converged"]) == (None, 1, 1)


@pytest.mark.parametrize("kind", ["scores", "differences", "overview", "summary", "verdicts"])
def test_only_the_cpu_tier_is_said_to_be_tuned_towards_the_paper(made_up, kind):
    cpu, paper = (draw(kind, gather([made_up("prototype", tier=tier)]))[0].markdown() for tier in ("cpu", "paper"))
    assert "tuned towards" in cpu and "tuned towards" not in paper


def test_the_paired_tests_tell_a_clear_gap_from_a_tie(made_up, tmp_path, capsys):
    for method, acc in [("prototype", 80), ("lime", 80), ("rs", 60)]:
        made_up(method, acc).save(tmp_path)
    rs, lime = json.loads(results(capsys, tmp_path, "--table", "tests", "--format", "json")[1])
    assert (rs["acc"]["value"], rs["acc"]["p"] < 0.01, lime["acc"]["p"]) == (-20, True, 1)
    assert "+20.0 (0.002)" in results(capsys, tmp_path, "--table", "tests", "--against", "rs")[1]
    assert results(capsys, tmp_path, "--table", "tests", "--against", "sr")[0] == 2


def test_the_dev_curves_follow_each_run_through_its_validations(made_up):
    curve = [{"step": 50}, *({"dev_gm": 1, "dev_acc": 90 - k, "dev_bleu_s": k} for k in (5, 10))]
    figure = plots.dev_curves(gather([made_up("embedding", 70, 20, curve=curve), made_up("copy", seed=None)])[0])
    (axes,) = figure.axes
    plt.close(figure)
    dev, test, papers = (line.get_xydata().tolist() for line in axes.lines)
    assert (dev, test, papers) == ([[5, 85], [10, 80]], [[pytest.approx(20), 70]], [[25.9, 72.7]])


def test_a_table_never_mixes_judges_tiers_or_training_sets(records, made_up):
    with pytest.raises(InputError, match=r"different distilbert judges.*--rescore"):
        gather([*records, made_up("lime", judge="distilbert-bbbb")])
    with pytest.raises(InputError, match="no score by the judge"):
        gather([*records, made_up("lime", judge="linear-bbbb")])
    apart = [made_up("lime", tier="paper", judge="bert-cccc"), made_up("lime", training_set="full", training_hash="x")]
    titles = [table.title for table in gather(records + apart) if table.dataset == "yelp"]
    assert [title.partition(" (")[0] for title in titles] == [
        "Yelp, cpu tier, on a sample of the training set, judged by distilbert",
        "Yelp, cpu tier, on the full training set, judged by distilbert",
        "Yelp, paper tier, on a sample of the training set, judged by bert",
    ]


def test_a_run_with_its_own_settings_is_flagged(made_up):
    record = made_up("rs", run={"overrides": {"steps": 5}})
    assert "rs: trained with steps=5, unlike the tier." in render(draw("scores", gather([record])), "markdown")


def test_the_four_formats_give_the_same_figures(records, tmp_path, capsys):
    for record in records:
        record.save(tmp_path)
    rows = json.loads(results(capsys, tmp_path, "--format", "json", "--data", "Yelp")[1])
    row = next(row for row in rows if row["method"] == "prototype")
    keys = {"dataset", "method", "tier", "seeds", "acc", "bleu_s", "bleu_r", "ppl", "gm", "joint", "copy_rate"}
    assert keys | {"signature"} <= set(row)
    assert (len(rows), row["seeds"], row["acc"], row["paper"]["suc"]) == (3, [0, 1, 2], 80, 55)
    flat = list(csv.DictReader(StringIO(results(capsys, tmp_path, "--format", "csv")[1])))
    assert (flat[1]["acc"], flat[1]["paper_acc"], flat[2]["paper_acc"]) == ("80", "83.4", "")
    assert "70.0 ± 1.0 (69.4)" in results(capsys, tmp_path)[1]
    assert r"rs&1&70.0$\pm$1.0(69.4)&" in results(capsys, tmp_path, "--format", "latex")[1].replace(" ", "")
    assert "untested" in results(capsys, tmp_path, "--table", "summary")[1]
    assert "|rs|2.0|1.0|abacus" in results(capsys, tmp_path, "--table", "costs")[1].replace(" ", "")


def test_outputs_piped_into_evaluate_give_the_row(half_right, tmp_path, capsys):
    half_right.save(tmp_path)
    (tmp_path / "outputs.tsv").write_text(results(capsys, tmp_path, "--outputs", "toy/embedding")[1])
    assert main(["evaluate", str(tmp_path / "outputs.tsv"), "--data", "toy", "--judge", "linear", "--json"]) == 0
    score = json.loads(capsys.readouterr().out)
    (row,) = json.loads(results(capsys, tmp_path, "--format", "json")[1])
    for key in ("acc", "bleu_s", "bleu_r", "ppl", "gm", "joint", "copy_rate", "signature"):
        assert row[key] == score[key]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--outputs", "embedding"], "DATASET/METHOD"),
        (["--outputs", "toy/lime"], "choose one of: embedding"),
        (["--outputs", "toy/embedding", "--seed", "3"], "toy_embedding_smoke_seed0"),
        (["--data", "yelp"], "choose one of: toy"),
        (["--tier", "paper"], "smoke seed 0"),
        (["--judge", "bert"], "--rescore"),
        (["--table", "masks"], "no rows"),
        (["--table", "success"], "no rows"),
        (["--from", "nowhere"], "not a folder"),
    ],
)
def test_bad_input_gets_one_line(half_right, tmp_path, capsys, arguments, message):
    half_right.save(tmp_path)
    status, out, err = results(capsys, tmp_path, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_folder_that_holds_only_a_sweep_points_to_it(half_right, tmp_path, capsys):
    half_right.save(tmp_path / "sweep_alpha")
    assert f"--from {tmp_path / 'sweep_alpha'}" in results(capsys, tmp_path)[2]


def test_asking_for_a_missing_seed_names_the_runs_that_are_recorded(made_up, monkeypatch, capsys):
    monkeypatch.setattr("tstlib.cli.results.read_records", lambda folder: [made_up("rs"), made_up("rs", tier="paper")])
    assert main(["results", "--tier", "paper", "--seed", "2"]) == 2
    assert "there are: cpu seed 0, paper seed 0" in capsys.readouterr().err


def test_a_name_stays_text_in_every_format():
    name = "=a|b <i>&_$5%"
    sheet = Sheet(name, ["name"], [[name]], [{"name": name}])
    assert r"| =a\|b \<i\>\&\_\$5% |" in sheet.markdown()
    assert r"=a\textbar{}b \ensuremath{<}i\ensuremath{>}\&\_\$5\% \\" in sheet.latex()
    assert "<i>" not in sheet._repr_html_()
    assert render([sheet], "csv").splitlines()[1].startswith("'=a")


def test_every_system_is_named_on_the_plot_and_no_name_covers_another(made_up):
    (table,) = gather([made_up(method, 70 + k % 3, 30 + 10 * (k % 2)) for k, method in enumerate(paper.SYSTEMS)])
    figure = plots.trade_off(table)
    names = {text.get_text(): text.get_window_extent() for text in figure.axes[0].texts if text.get_text()}
    plt.close(figure)
    assert set(names) == set(paper.SYSTEMS)
    assert all(box.count_overlaps(list(names.values())) == 1 for box in names.values())


def test_a_later_fitting_of_the_judge_joins_a_table_only_with_a_note(records, made_up):
    later = made_up("lime", judge="distilbert-bbbb")
    later.scores["distilbert"]["refit"] = {"of": "distilbert-aaaa", "acc_gap": 0.4, "rows": ["copy", "editor"]}
    (sheet,) = draw("scores", gather([*records, later])[:1])
    assert any(note.startswith("lime: scored by a retrained") and "0.4 points" in note for note in sheet.notes)


def test_a_tables_judge_has_the_dev_accuracy_of_its_own_fitting(made_up):
    later, own = made_up("rs", judge="distilbert-bbbb"), made_up("lime")
    refit = {"of": "distilbert-aaaa", "acc_gap": 0.4, "rows": ["copy"]}
    later.scores["distilbert"] |= {"refit": refit, "judge_dev_accuracy": 70.0}
    own.scores["distilbert"]["judge_dev_accuracy"] = 80.0
    assert gather([later, own])[0].judge_dev_accuracy == 80


def test_a_row_without_the_pretrained_scores_has_a_dash_and_two_kinds_of_them_are_refused(made_up):
    old, new, other = (made_up(method) for method in ("rs", "lime", "gradient"))
    new.scores["distilbert"] |= {"success": 40.0, "pretrained_signature": "one"}
    new.scores["distilbert"]["intervals"]["success"] = [38, 42]
    (sheet,) = draw("success", gather([old, new]))
    assert [row[sheet.header.index("Success")] for row in sheet.cells] == ["–", "40.0 ± 2.0"]
    assert [row["success"] for row in sheet.data] == [None, 40]
    other.scores["distilbert"]["pretrained_signature"] = "another"
    with pytest.raises(InputError, match="different pretrained signatures"):
        gather([new, other])


def test_a_published_system_stands_only_in_the_tables_of_its_own_judges(made_up):
    ours, by_linear = made_up("lime"), made_up("lime", judge="linear-bbbb")
    ours.scores.update(by_linear.scores)
    records = [ours, made_up("smith2020_rules", seed=None, judge="linear-bbbb")]
    (table,) = gather(records)
    assert (table.judge, [row.method for row in table]) == ("distilbert", ["lime"])
    assert "has not scored smith2020_rules" in draw("scores", [table])[0].notes[-1]
    assert "smith2020_rules" in gather(records, judge="linear")[0]
