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
    assert row.share_of_paper == pytest.approx(100 * (80 * 60 * 60 / (83.4 * 65.06 * 27.69)) ** (1 / 3))
    assert gather(records, seed=2)[0]["prototype"]["acc"] == 82


@pytest.mark.parametrize(
    ("acc", "bleu", "standing"),
    [
        (79, 70, "level"),
        (99, 90, "level"),
        (78, 70, "short"),
        (78, 80, "trades"),
        (89, 60, "trades"),
        (50, 10, "short"),
    ],
)
def test_a_cells_standing_beside_the_papers_83_4_and_65_06(made_up, acc, bleu, standing):
    (yelp,) = gather([made_up("prototype", acc, bleu), made_up("reference", seed=None)])
    assert (yelp["prototype"].standing, yelp["reference"].standing) == (standing, None)
    (row,) = draw("standings", [yelp])[0].data
    assert row["standing"] == standing
    assert row["minus_paper"] == pytest.approx({"acc": acc - 83.4, "bleu_s": bleu - 65.06})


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
    assert r"rs & 1 & 70.0 $\pm$ 1.0 (69.4) &" in results(capsys, tmp_path, "--format", "latex")[1]
    assert "not recorded" in results(capsys, tmp_path, "--table", "shares")[1]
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
        (["--from", "nowhere"], "not a folder"),
    ],
)
def test_bad_input_gets_one_line(half_right, tmp_path, capsys, arguments, message):
    half_right.save(tmp_path)
    status, out, err = results(capsys, tmp_path, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_name_stays_text_in_every_format():
    name = "=a|b <i>&_$5%"
    sheet = Sheet(name, ["name"], [[name]], [{"name": name}])
    assert r"| =a\|b \<i\>\&\_\$5% |" in sheet.markdown()
    assert r"=a\textbar{}b \textless{}i\textgreater{}\&\_\$5\% \\" in sheet.latex()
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
    assert any(note.startswith("lime: judged by a later fitting") and "0.4 points" in note for note in sheet.notes)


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
