"""Looking up a run's cells, and the paper's figures that stand beside them."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.resources import bundled
from pkgx.core.structures import position_sort_key, structure

METHODS = ("object", "indirect", "subject")
ADOPTABLE = METHODS[:2]  # a subject distractor offers no new object
DEGREES = ("match", "shift")
FORMATS = ("sentence", "paragraph")
KINDS = tuple(f"{method}-{degree}" for method in METHODS for degree in DEGREES)
ADOPTABLE_KINDS = tuple(kind for kind in KINDS if kind.startswith(ADOPTABLE))
MACRO = "multi-hop-macro"
DIFFERENCE = "paragraph-minus-sentence"

PAPER_MODELS = {"gpt3.5": "GPT-3.5", "mpt-7b": "MPT-7B"}


class Address(NamedTuple):
    """Where a cell stands in scores.jsonl."""

    structure: str
    factor: str
    level: str
    metric: str = "consistency"
    format: str = "sentence"
    response_class: str = "all"
    method: str | None = None
    distance: int | None = None
    framing: str | None = None
    subset: str | None = None

    @classmethod
    def of(cls, score: Score) -> "Address":
        return cls(*(getattr(score, field) for field in cls._fields))


class Published(NamedTuple):
    """One of the paper's figures, in the unit that tables show."""

    value: float
    address: Address


class Cells:
    def __init__(self, scores: Iterable[Score]) -> None:
        self._scores = {Address.of(score): score for score in scores}
        self._by_factor = defaultdict[str | None, list[Score]](list)  # None lists them all
        for score in self._scores.values():
            if not (score.framing or score.subset):
                self._by_factor[score.factor].append(score)
                self._by_factor[None].append(score)

    def __getitem__(self, address: Address) -> Score | None:
        return self._scores.get(address)

    def where(self, **wanted: str) -> list[Score]:
        """The cells with these keys, among those of the default framing and of every chain."""
        return [
            score
            for score in self._by_factor[wanted.get("factor")]
            if all(getattr(score, key) == value for key, value in wanted.items())
        ]

    def structures(self, *families: str, format: str = "sentence") -> list[str]:
        """The structures of these families that met a distractor."""
        names = {score.structure for score in self.where(factor="format", level=format)}
        shapes = (structure(name) for name in names if name[0].isdigit())
        wanted = (shape for shape in shapes if shape.family in families)
        return [shape.name for shape in sorted(wanted, key=lambda shape: shape.sort_key)]


def positions(structures: Iterable[str]) -> list[str]:
    found = {position for name in structures for position in structure(name).positions}
    return sorted(found, key=position_sort_key)


def published(model: str, address: Address) -> Published | None:
    return _paper().get((model, address))


@cache
def _paper() -> dict[tuple[str, Address], Published]:
    figures = {}
    with bundled("data/paper.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            keys = ("structure", "factor", "level", "metric", "format", "response_class")
            address = Address._make((*(row[key] for key in keys), None, None, None, None))
            figures[row["model"], address] = Published(float(row["value"]), address)
    return figures
