"""Keep the numbers and tables in Markdown pages up to date with the records.

A page marks a figure, and ``tstlib results --refresh`` writes what stands between the marks::

    Its ACC is <!-- result: yelp/prototype acc -->83.4<!-- /result --> on Yelp.

``book/manual/records.md`` lists what can be asked for.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from tstlib._files import atomic_write
from tstlib.corpora.benchmarks import ALL_BENCHMARKS
from tstlib.errors import InputError
from tstlib.experiments import paper
from tstlib.experiments.claims import CLAIMS
from tstlib.experiments.record import Record
from tstlib.experiments.report import KINDS, draw
from tstlib.experiments.results import Results, Row, gather
from tstlib.experiments.scoring import BASELINES, TIER_JUDGES
from tstlib.experiments.tables import IN_PAPER, PAPER_FIGURES, SUCCESS_FIGURES, score_table
from tstlib.metrics.summary import ALL_LABELS

NOT_RECORDED = "not recorded"

_PIECES = re.compile(
    r"(?P<code>^(?P<fence>```+).*?^(?P=fence)|`[^`\n]*`)"  # a mark inside code is only an example
    r"|<!--\s*result:(?P<query>[^>]*?)-->(?:(?P<shown>(?:(?!<!--).)*)<!--\s*/result\s*-->)?",
    re.DOTALL | re.MULTILINE,
)
_OPTIONS = ("tier", "judge", "seed", "digits", "only", "intervals", "columns")
_DIAGNOSTICS = ("content_probe", "style_probe", "mask_rate", "unmasked")
_ANSWERS = {"hold": "holds", "fail": "does not hold", "inconclusive": "inconclusive", "untested": "untested"}
_OF_A_ROW = (*ALL_LABELS, *_DIAGNOSTICS, "seeds", "minutes", "cpu_minutes")


def refresh(paths: Sequence[Path], records: Sequence[Record], write: bool = True) -> list[str]:
    """Bring the marked figures of these pages and folders up to date, and return a line for each that was not."""
    figures, stale, pages = Figures(records), [], {}
    for path in (page for given in paths for page in _pages(given)):
        before = path.read_bytes().decode()
        changes: list[str] = []
        try:
            if path.suffix == ".ipynb":
                notebook = json.loads(before)
                for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
                    text, changed = figures.fill("".join(cell["source"]))
                    cell["source"], changes = text.splitlines(keepends=True), changes + changed
                after = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
            else:
                after, changes = figures.fill(before)
        except (InputError, json.JSONDecodeError) as error:
            raise InputError(f"{path}: {error}") from None
        stale += [f"{path}: {change}" for change in changes]
        if changes:
            pages[path] = after
    for path, text in pages.items() if write else ():  # only now, so that one bad mark changes no page
        with atomic_write(path) as scratch:
            scratch.write_bytes(text.encode())
    return stale


class Figures:
    """Answers a page's queries from a set of records."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._tables: dict[tuple[str, str | None, int | None], list[Results]] = {}

    def fill(self, text: str) -> tuple[str, list[str]]:
        """The text with every marked figure up to date, and a line for each one that changed."""
        changes = []

        def filled(match: re.Match[str]) -> str:
            if match["code"]:
                return match[0]
            query, shown = match["query"].strip(), match["shown"]
            if shown is None:
                raise InputError(f"the mark `{query}` is not closed; end it with <!-- /result -->")
            answer = self.answer(query)
            starts_line = re.fullmatch(r"[\s>*+\-\d.]*", text[: match.start()].rpartition("\n")[2])
            if is_table := query.partition(" ")[0] in KINDS:
                answer = f"\n\n{answer}\n\n"
            elif starts_line:  # Markdown would take the whole line for HTML
                raise InputError(f"the mark `{query}` starts a line; put a word before it")
            if answer != shown.replace("\r\n", "\n"):
                changes.append(
                    f"`{query}` " + ("is out of date" if is_table else f"is {answer}, not {shown or 'empty'}")
                )
            return f"<!-- result: {query} -->{answer}<!-- /result -->"

        return _PIECES.sub(filled, text), changes

    def answer(self, query: str) -> str:
        """The Markdown for one query, such as ``yelp/prototype acc seed=0`` or ``scores yelp``."""
        words = [word for word in query.split() if "=" not in word]
        options = dict(word.split("=", 1) for word in query.split() if "=" in word)
        if (
            not words
            or options.get("tier", "cpu") not in TIER_JUDGES
            or set(options) - set(_OPTIONS)
            or not all(options.get(k, "0").isdecimal() for k in ("seed", "digits"))
        ):
            raise InputError(f"`{query}` is no query; its options may be {', '.join(_OPTIONS)}")
        key = options.get("tier", "cpu"), options.get("judge"), int(options["seed"]) if "seed" in options else None
        if key not in self._tables:
            self._tables[key] = gather(self._records, *key)
        if words[0] in KINDS:
            return _sheets(words[0], _of(self._tables[key], words[1:]), options)
        value = _value(words, self._tables[key])
        if isinstance(value, float):
            return f"{value:.{options.get('digits', 2 if 'gm' in words else 1)}f}"
        return NOT_RECORDED if value is None else str(value)


def _value(words: list[str], tables: list[Results]) -> float | int | str | None:
    match words:
        case ["cells", *datasets]:
            return sum(row.method in paper.SYSTEMS for results in _of(tables, datasets) for row in results)
        case ["claims", *answer] if answer == [] or (len(answer) == 1 and answer[0] in _ANSWERS):
            return sum(not answer or verdict == _ANSWERS[answer[0]] for verdict in _verdicts(tables).values())
        case ["verdict", claim] if claim in (verdicts := _verdicts(tables)):
            return verdicts[claim]
        case ["verdict", key] if any(claim.key == key and claim.comparisons for claim in CLAIMS):
            from tstlib.experiments.verdicts import outcome  # scipy.stats is slow to import

            return outcome(_of(tables, []), key)
        case ["paper", system, figure] if figure in (reported := paper.table1(*system.partition("/")[::2]) or {}):
            return reported[figure]
        case [dataset, "judge" | "judge_dev_accuracy" as figure]:
            return next((getattr(results, figure) for results in _of(tables, [dataset])), None)
        case [system, figure] if "/" in system and figure in _OF_A_ROW:
            from tstlib.methods.table import METHODS  # here, as it brings torch, which tables do not need

            dataset, method = system.split("/", 1)
            if not (method in (paper.GUARDED, *BASELINES, *METHODS) or re.search(r"\d{4}_", method)):
                raise InputError(f"there is no system {method!r}; check its spelling")
            return next((_of_row(each[method], figure) for each in _of(tables, [dataset]) if method in each), None)
    raise InputError(f"`{' '.join(words)}` is no query; the manual's page on results lists them")


def _of_row(row: Row, figure: str) -> float | int | None:
    if figure in _DIAGNOSTICS:
        if not row.has(figure):
            raise InputError(f"{row.method} has no {figure}; ask it of a system of the other family")
        return fmean(row.by_seed(figure))
    if figure.endswith("minutes"):
        seconds = row.mean_time(figure.replace("minutes", "seconds"))
        return None if seconds is None else seconds / 60
    return {"seeds": len(row.seeds), **row.figures}.get(figure)


def _sheets(kind: str, tables: list[Results], options: dict[str, str]) -> str:
    if "only" in options:
        cut = (results.only(*(m for m in options["only"].split(",") if m in results)) for results in tables)
        tables = [results for results in cut if results.rows]
    usual = {"scores": PAPER_FIGURES, "success": SUCCESS_FIGURES, "differences": IN_PAPER}.get(kind, ())
    columns = options["columns"].split(",") if "columns" in options else usual
    known = IN_PAPER if kind == "differences" else ALL_LABELS
    if unknown := [name for name in columns if name not in known]:
        raise InputError(f"there is no column {unknown[0]!r}; choose from: {', '.join(known)}")
    if kind == "differences":
        from tstlib.experiments.beside_paper import difference_table  # scipy.stats is slow to import

        sheets = [difference_table(results, columns) for results in tables]
    elif kind == "summary" and not tables:  # the claims are worth listing even while all are untested
        from tstlib.experiments.verdicts import claim_table

        sheets = [claim_table([])]
    elif usual:
        sheets = [score_table(results, options.get("intervals") != "no", columns) for results in tables]
    else:
        sheets = draw(kind, tables)
    # Notes that the next sheet repeats are said once, under the last.
    for k in range(len(sheets) - 1):
        sheets[k] = replace(sheets[k], notes=[note for note in sheets[k].notes if note not in sheets[-1].notes])
    return "\n\n".join(sheet.markdown() for sheet in sheets) or "*No run has been recorded for this table yet.*"


def _of(tables: list[Results], datasets: Sequence[str]) -> list[Results]:
    """The tables of these benchmarks, or of the paper's if none is named."""
    if unknown := [name for name in datasets if name not in ALL_BENCHMARKS]:
        raise InputError(f"there is no benchmark {unknown[0]!r}; choose one of: {', '.join(ALL_BENCHMARKS)}")
    return [results for results in tables if results.dataset in (datasets or paper.DATASETS)]


def _verdicts(tables: list[Results]) -> dict[str, str]:
    from tstlib.experiments.verdicts import verdicts  # scipy.stats is slow to import

    return {f"{each.claim.dataset}/{each.claim.key}": each.answer for each in verdicts(_of(tables, []))}


def _pages(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for page in sorted(path.rglob("*")):
        if page.suffix in (".md", ".ipynb") and not any(part[0] in "._" for part in page.relative_to(path).parts):
            yield page
