"""The paper's own figures, and its names for things."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from pkgx.core.records import Score
from pkgx.core.resources import bundled
from pkgx.core.structures import structure
from pkgx.design.addresses import Address
from pkgx.design.factors import DEGREE, KIND, POSITION
from pkgx.report.cells import Cells, Published
from pkgx.report.exhibits import Entry, Heading

CITATION = "“Merge Conflicts!” by Qian, Zhao and Wu"
PAPER_MODELS = {"gpt3.5": "GPT-3.5", "mpt-7b": "MPT-7B"}
MACRO = "multi-hop-macro"

_CREDIT = f"GPT-3.5 and MPT-7B are from {CITATION}, recomputed from their released data."
_TEMPERED = "* Taken after temperature 0.3, so not comparable with confidence from raw logits."
_CONFIDENCES = ("confidence", "prior_confidence")
_LABELS = {**DEGREE.levels, MACRO: "Macro average"}


def label_for(name: str) -> str:
    """For a level, factor or structure of the paper's, as in "Parent 1, hop 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=\d)", " ", name).replace("-hop ", ", hop ")
    return _LABELS.get(name) or spaced.capitalize()


def positions(structures: Iterable[str]) -> list[str]:
    return POSITION.in_order(one for name in structures for one in structure(name).positions)


def published(model: str, address: Address) -> Published | None:
    return _figures().get((model, address))


def beside_paper(cells: Cells, address: Address) -> list[Entry]:
    """Our cell and the paper's, which fill `paper_headings`. Theirs are left out if ours is."""
    ours = cells[address]
    return [ours, *(published(model, address) if ours else None for model in PAPER_MODELS)]


def unlike_kinds(cells: Cells) -> str:
    """A row such as "Type match" has the same name whichever methods it averages."""
    ours = [f"“{KIND.label_of(kind).lower()}”" for kind in cells.levels(KIND)]
    return (
        f"The paper's figures draw on all {len(KIND.levels)} kinds of distractor. This run has "
        f"only {', '.join(ours)}, so a row may average other kinds than theirs."
    ) * (0 < len(ours) < len(KIND.levels))


def paper_headings(over: str, metric: str = "consistency") -> list[Heading]:
    return [Heading(title, over) for title in ("This run", *_titles(metric))]


def same_in_paper(score: Score) -> dict[str, Entry]:
    """By each model's column title."""
    theirs = (published(model, Address.of(score)) for model in PAPER_MODELS)
    return dict(zip(_titles(score.metric), theirs, strict=True))


def _titles(metric: str) -> list[str]:
    return [title + "*" * (metric in _CONFIDENCES) for title in PAPER_MODELS.values()]


@cache
def _figures() -> dict[tuple[str, Address], Published]:
    figures = {}
    with bundled("data/paper.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            keys = ("structure", "factor", "level", "metric", "format", "response_class")
            named: dict[str, Any] = {key: row[key] for key in keys}
            address = Address(**named)
            # The release lacks the graphs' confidences, so those are as printed.
            notes = [_CREDIT] * (address.metric != "prior_confidence")
            notes += [_TEMPERED] * (address.metric in _CONFIDENCES)
            figures[row["model"], address] = Published(float(row["value"]), address, notes)
    return figures
