"""The paper's own figures, and its names for things."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from pkgx.core.records import Score
from pkgx.core.resources import bundled
from pkgx.core.structures import structure
from pkgx.design.addresses import FORMAT_DIFFERENCE, Address
from pkgx.design.factors import DEGREE, KIND, POSITION
from pkgx.importers.release.files import STRUCTURES, ReleasedModel
from pkgx.report.cells import Cells, Published
from pkgx.report.exhibits import Entry, Heading

CITATION = "“Merge Conflicts!” by Qian, Zhao and Wu"
PAPER_MODELS: dict[ReleasedModel, str] = {"gpt3.5": "GPT-3.5", "mpt-7b": "MPT-7B"}
MACRO = "multi-hop-macro"
CREDIT = f"GPT-3.5 and MPT-7B are from {CITATION}, recomputed from their released data."

_TEMPERED = "* Taken after temperature 0.3, so not comparable with confidence from raw logits."
_CONFIDENCES = ("confidence", "prior_confidence")
_LABELS = {**DEGREE.levels, MACRO: "Macro average"}


class PaperValue(NamedTuple):
    """A row of data/paper.csv. pkgx's scorer had no part in it, so it can test the scorer."""

    source: str  # as in "Table 3" or "Figure 8"
    model: ReleasedModel
    address: Address
    value: float  # recomputed from the authors' release, in the unit that tables show
    printed: float | None

    @property
    def cell(self) -> str:
        """As in "4-hop, subject, change in confidence of conforming answers"."""
        at = self.address
        change = "change in " if at.format == FORMAT_DIFFERENCE else ""
        answers = "" if at.response_class == "all" else f" of {at.response_class} answers"
        return f"{at.structure}, {at.level}, {change}{at.metric}{answers}"


def paper_values() -> list[PaperValue]:
    with bundled("data/paper.csv").open(encoding="utf-8", newline="") as file:
        return [_paper_value(**row) for row in csv.DictReader(file)]


def _paper_value(source: str, model: Any, value: str, printed: str, **address: Any) -> PaperValue:
    as_printed = float(printed) if printed else None
    return PaperValue(source, model, Address(**address), float(value), as_printed)


def paper_structures(family: str) -> list[str]:
    return [name for name in STRUCTURES if structure(name).family == family]


def label_for(name: str) -> str:
    """For a level, factor or structure of the paper's, as in "Parent 1, hop 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=\d)", " ", name).replace("-hop ", ", hop ")
    return _LABELS.get(name) or spaced.capitalize()


def positions(structures: Iterable[str]) -> list[str]:
    return POSITION.in_order(at for name in structures for at in structure(name).positions)


def published(model: str, address: Address) -> Published | None:
    return _figures().get((model, address))


def beside_paper(cells: Cells, address: Address) -> list[Entry]:
    """Our estimate and the paper's, which fill `paper_headings`. Theirs are left out if ours is."""
    ours = cells[address]
    return [ours, *(published(model, address) if ours else None for model in PAPER_MODELS)]


def unlike_kinds(cells: Cells) -> str:
    """A row such as "Type match" has the same name whichever methods it averages."""
    ours = [f"“{KIND.label_of(kind).lower()}”" for kind in cells.levels(KIND)]
    if len(ours) in (0, len(KIND.levels)):
        return ""
    return (
        f"The paper's figures draw on all {len(KIND.levels)} kinds of distractor. This run has "
        f"only {', '.join(ours)}, so a row may average other kinds than theirs."
    )


def paper_headings(over: str, metric: str = "consistency") -> list[Heading]:
    return [Heading(title, over) for title in ("This run", *_titles(metric))]


def same_in_paper(score: Score) -> dict[str, Entry]:
    """By each model's column title."""
    address = Address.of(score)._replace(subset=None)  # their models knew all their chains
    theirs = (published(model, address) for model in PAPER_MODELS)
    return dict(zip(_titles(score.metric), theirs, strict=True))


def _titles(metric: str) -> list[str]:
    mark = "*" if metric in _CONFIDENCES else ""
    return [title + mark for title in PAPER_MODELS.values()]


@cache
def _figures() -> dict[tuple[str, Address], Published]:
    return {(row.model, row.address): _with_notes(row) for row in paper_values()}


def _with_notes(row: PaperValue) -> Published:
    notes = []
    if row.address.metric != "prior_confidence":  # the release lacks those, so they are as printed
        notes.append(CREDIT)
    if row.address.metric in _CONFIDENCES:
        notes.append(_TEMPERED)
    return Published(row.value, row.address, notes)
