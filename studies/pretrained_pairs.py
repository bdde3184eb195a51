"""The pairs that ``yelp-pretrained`` learns from, as a table that ``tstlib train fine-tuned`` reads.

    python studies/pretrained_pairs.py pairs.csv

``data/reviews`` holds model-written rewrites of people's sentences, as ids and edits. This script
applies the edits to the sentences in the data folder, and adds the project's own pairs and neutral sentences.
"""

import csv
import random
import sys
from functools import cache
from pathlib import Path

from review_sentences import review_sentences

from tstlib import bundled
from tstlib.corpora.benchmarks import data_folder
from tstlib.text.prose import as_prose
from tstlib.text.transfer import apply_changes

STYLES = ("negative", "positive")
HEADER = (*STYLES, "target_style")
_REPEATED_PAIRS, _REPEATED_NEUTRAL = 600, 500

Row = tuple[str, str, str]  # the cells under HEADER; a neutral sentence fills the first two


def source_text(identifier: str) -> str:
    """The sentence that an id such as ``cad:122:0`` or ``yelp:STYLE:LINE`` names."""
    kind, style, line = identifier.split(":")
    return as_prose(_yelp_lines(style)[int(line)]) if kind == "yelp" else review_sentences()[identifier].text


def with_edits(text: str, edits: list[str]) -> str:
    """A text after edits of the form ``start:end:new text``."""
    return apply_changes(text, [(int(start), int(end), new) for start, end, new in (e.split(":", 2) for e in edits)])


def training_rows() -> list[Row]:
    """The table of the first stage of training, in an order that is random but fixed."""
    rows = _rewrites("rewrites.tsv") + _own_pairs("pairs.tsv") + _neutral_rows()
    random.Random(0).shuffle(rows)
    return rows


def harder_rows() -> list[Row]:
    """The table of the second stage, which has harder sentences. Some rows of the first are repeated in it."""
    first = training_rows()
    repeated = [row for row in first if row[0] != row[1]][:_REPEATED_PAIRS]
    repeated += [row for row in first if row[0] == row[1] and row[2]][:_REPEATED_NEUTRAL]
    return _rewrites("harder_rewrites.tsv") + _own_pairs("harder_pairs.tsv") + _neutral_rows() + repeated


def _own_pairs(name: str) -> list[Row]:
    """Rows in which both sentences are the project's own, so that they serve in both directions."""
    return [(negative, positive, "") for negative, positive in (line.split("\t") for line in lines_of(name)[1:])]


def _rewrites(name: str) -> list[Row]:
    """A person's sentence is only ever the source, as it will be when the model is used."""
    rows = []
    for number, line in enumerate(lines_of(name)):
        identifier, style, *edits = line.split("\t")
        source = source_text(identifier)
        rewrite = with_edits(source, edits)
        to = {"+": "negative", "-": "positive", "=": STYLES[number % 2]}[style]
        rows.append((rewrite, source, to) if to == "negative" else (source, rewrite, to))
    return rows


def _neutral_rows() -> list[Row]:
    return [(line, line, "") for line in lines_of("neutral.txt")]


@cache
def _yelp_lines(style: str) -> list[str]:
    return (data_folder() / "yelp" / f"train_sample.{style}").read_text(encoding="utf-8").split("\n")


def lines_of(name: str) -> list[str]:
    """The lines of a file in data/reviews."""
    return bundled("data", "reviews", name).read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    with Path(sys.argv[1]).open("x", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *dict.fromkeys(training_rows() + harder_rows())])
