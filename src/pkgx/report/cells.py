"""Looking up a run's cells."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import structure
from pkgx.design.addresses import Address
from pkgx.design.factors import Factor
from pkgx.design.metrics import Metric


class Published(NamedTuple):
    """A figure from a publication, in the unit that tables show."""

    value: float
    address: Address
    footnotes: Sequence[str]  # its credit, and its caveats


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

    def of_metric(self, address: Address, metric: Metric) -> Score | None:
        """Where a metric never pools methods and the address names none, that of its first."""
        address = address._replace(metric=metric.name)
        return self[address] or self[address._replace(method=next(iter(metric.methods), None))]

    def levels(self, factor: Factor) -> list[str]:
        return factor.in_order(score.level for score in self.where(factor=factor.name))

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
