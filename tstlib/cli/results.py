"""Print the recorded results: ours with intervals, beside the paper's. It needs no data, no model and no judge.

tstlib results --data yelp                       Table 1 for Yelp
tstlib results --tier paper                      the runs of the protocol
tstlib results --tier paper --table verdicts     each claim of the paper, and whether it holds
tstlib results --table tests --against editor    paired bootstrap tests of each system against one
tstlib results --from runs/cpu --format latex    your own runs
tstlib results --outputs yelp/prototype          a system's outputs, for `tstlib evaluate`; this needs the data
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tstlib.cli.options import add_corpus_options, corpus_options
from tstlib.corpora.benchmarks import ALL_BENCHMARKS
from tstlib.corpora.loading import load_corpus
from tstlib.errors import InputError
from tstlib.experiments.figures import refresh
from tstlib.experiments.record import Record, read_records
from tstlib.experiments.report import FORMATS, KINDS, draw, render
from tstlib.experiments.results import gather
from tstlib.experiments.scoring import TIER_JUDGES
from tstlib.experiments.tables import paired_table
from tstlib.tables.writing import write_table


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add = parser.add_argument
    add("--from", dest="folder", type=Path, metavar="DIR", help="a folder of records (default: the project's own)")
    add("--format", default="markdown", type=str.lower, choices=FORMATS, help="(default: markdown)")
    add("--table", default="scores", type=str.lower, choices=KINDS, help="(default: scores)")
    add("--against", metavar="METHOD", help="with --table tests, the system to compare with (default: prototype)")
    add("--data", nargs="+", action="extend", help="only these data sets; with --outputs, the path of your own corpus")
    add("--tier", type=str.lower, choices=TIER_JUDGES, help="only this tier")
    add("--seed", type=int, help="only this seed, not the mean over seeds")
    add("--judge", help="distilbert, bert or linear (default: the tier's)")
    add_corpus_options(parser)  # for --outputs
    task = parser.add_mutually_exclusive_group().add_argument
    task("--outputs", metavar="DATASET/METHOD", help="print a system's outputs; by default those of its first seed")
    task("--refresh", nargs="+", type=Path, metavar="PATH", help="rewrite the marked figures in Markdown and notebooks")
    task("--check", nargs="+", type=Path, metavar="PATH", help="only name those that disagree with the records")


def run(arguments: Namespace) -> int:
    """Print tables or outputs, or bring documents up to date. ``--check`` exits with 1 if any is stale."""
    records = read_records(arguments.folder)
    if paths := arguments.refresh or arguments.check:
        stale = refresh(paths, records, write=bool(arguments.refresh))
        print("\n".join(stale) or "Every marked figure agrees with the records.")
        return int(bool(stale and arguments.check))
    if not records and arguments.folder and (sweep := min(arguments.folder.glob("sweep_*"), default=None)):
        raise InputError(f"a sweep keeps its records in a folder of its own; try --from {sweep}")
    if not records:
        raise InputError(f"there are no records in {arguments.folder or 'the package'}; `tstlib reproduce` makes them")
    if arguments.outputs:
        _print_outputs(records, arguments)
        return 0

    wanted = [name for data in arguments.data or () for name in data.split(",") if name]
    chosen = [record for name in wanted for record in _of_dataset(records, Path(name).stem)] if wanted else records
    judge = arguments.judge and (
        arguments.judge.lower() if arguments.judge.lower() in TIER_JUDGES.values() else Path(arguments.judge).name
    )
    tables = gather(list({record.name: record for record in chosen}.values()), arguments.tier, judge, arguments.seed)
    if not tables:
        runs = sorted({f"{record.tier} seed {record.seed}" for record in chosen if record.seed is not None})
        raise InputError(
            f"nothing is recorded with that tier and seed; there are: {', '.join(runs) or 'no trained systems'}"
        )
    if arguments.against and arguments.table != "tests":
        raise InputError("--against chooses the baseline of the paired tests; add --table tests")
    if arguments.against:  # where no table has that system, the first names those that it has
        having = [results for results in tables if arguments.against in results] or tables[:1]
        sheets = [paired_table(results, arguments.against) for results in having]
    elif not (sheets := draw(arguments.table, tables)):
        raise InputError(f"these records give the {arguments.table} table no rows; try --table scores")
    if (arguments.tier, arguments.table, arguments.format) == ("paper", "scores", "markdown"):
        sheets = [*draw("overview", tables), *sheets]
    sys.stdout.write(render(sheets, arguments.format))
    return 0


def _of_dataset(records: list[Record], name: str) -> list[Record]:
    found = [record for record in records if record.dataset.casefold() == name.casefold()]
    if not found:
        known = ", ".join(dict.fromkeys(record.dataset for record in records))
        raise InputError(f"there are no records of {name!r}; choose one of: {known}")
    return found


def _print_outputs(records: list[Record], arguments: Namespace) -> None:
    dataset, _, method = arguments.outputs.rpartition("/")
    if not dataset:
        raise InputError(f"--outputs takes DATASET/METHOD, such as yelp/prototype; not {arguments.outputs!r}")
    records = _of_dataset(records, dataset)
    runs = [record for record in records if record.method.casefold() == method.casefold()]
    if not runs:
        known = ", ".join(dict.fromkeys(record.method for record in records))
        raise InputError(f"{dataset} has no record of {method!r}; choose one of: {known}")
    tier, seed = arguments.tier, arguments.seed
    fitting = [run for run in runs if tier in (None, run.tier) and (seed is None or run.seed in (None, seed))]
    if not fitting:
        known = ", ".join(run.name for run in runs)
        raise InputError(f"{arguments.outputs} has no record with that tier and seed; there are: {known}")
    record = min(fitting, key=lambda run: (run.tier != "cpu", run.tier == "smoke", run.seed or 0))

    if not arguments.data and record.dataset not in ("toy", *ALL_BENCHMARKS):
        raise InputError(f"a record holds edits, not sentences; give the path of {record.dataset} with --data")
    corpus = load_corpus(arguments.data[0] if arguments.data else record.dataset, **corpus_options(arguments))
    rows = [(t.source, t.target, output) for t, output in zip(corpus.tasks, record.outputs(corpus), strict=True)]
    if len(runs) > 1 and record.seed is not None and seed is None:
        print(
            f"These are {record.name}'s; its row is `results --tier {record.tier} --seed {record.seed}`",
            file=sys.stderr,
        )
    write_table(sys.stdout, ["source", "target_style", "output"], rows, separator="\t")
