"""Looking up a run's estimates by their address."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.addresses import KNOWN_SHARE, LEADS, SCREENED, Address, levels_of, subset_of
from pkgx.design.factors import CONTROL, FORMAT, OWN_PASSAGE, RELATION, Factor, is_free
from pkgx.design.metrics import Metric

UNAIDED = Address("all", CONTROL.name, "none")  # the consistency with no passage
_FIRST_NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


class Published(NamedTuple):
    """A figure from a publication, in the unit that tables show."""

    value: float
    address: Address
    footnotes: Sequence[str]  # its credit, and its caveats


class Known(NamedTuple):
    """How many chains the model got right in a separate draw."""

    passed: int
    asked: int

    def __str__(self) -> str:
        return f"{self.passed:,} of the {counted(self.asked, 'chain')}"


class Cells:
    """A run's estimates by address. Each is one line of scores.jsonl.

    Look-ups are at the run's default levels and in this `subset`, unless an address names others.
    They are of all the chains, or with `is_screened`, of those that the model knows.
    """

    def __init__(
        self,
        scores: Iterable[Score],
        subset: str | None = None,
        controls: Mapping[str, str] = CONTROL.levels,
        is_screened: bool = False,
    ) -> None:
        """`controls` has their labels."""
        self.subset, self.controls, self.is_screened = subset, controls, is_screened
        self._all = list(scores)
        self._scores: dict[Address, Score] = {}
        self._subsets = defaultdict[str, list[Score]](list)
        self._by_factor = defaultdict[str | None, list[Score]](list)  # None lists them all
        for score in self._all:
            if _is_screened(score) == is_screened or score.format == "none":  # it is of no rounds
                self._add(score)

    def _add(self, score: Score) -> None:
        at = _unscreened(Address.of(score))
        self._scores[at] = score
        if at.framing:
            return
        if at.subset == self.subset:
            self._by_factor[at.factor].append(score)
            self._by_factor[None].append(score)
        elif at.subset:
            self._subsets[at.subset].append(score)

    @classmethod
    def to_report(cls, scores: Iterable[Score], controls: Mapping[str, str]) -> "Cells":
        """Of the chains that the model knows, if the run asked. It cannot lose any others."""
        scores = list(scores)
        return cls(scores, None, controls, is_screened=_known(scores) is not None)

    def __getitem__(self, address: Address) -> Score | None:
        if self.is_screened:
            address = _unscreened(address)
        if self.subset and not address.subset:
            address = address._replace(subset=self.subset)
        return self._scores.get(address)

    def of_metric(self, address: Address, metric: Metric) -> Score | None:
        """Where a metric never pools methods and the address names none, that of its first."""
        address = address._replace(metric=metric.name)
        return self[address] or self[address._replace(method=next(iter(metric.methods), None))]

    def control_of(self, level: Address) -> Score | None:
        """A level's `none` control. One that serves both formats is listed under sentences."""
        cells = self.at_level(level.factor, level.level)
        return cells[UNAIDED._replace(format=level.format)] or cells[UNAIDED]

    def where(self, **wanted: str) -> list[Score]:
        """The estimates with these keys."""
        scores = self._by_factor[wanted.pop("factor", None)]
        for key, value in wanted.items():
            scores = [score for score in scores if getattr(score, key) == value]
        return list(scores)

    def measured(self, metrics: Iterable[Metric], **wanted: str) -> list[Metric]:
        """Those of the metrics that have an estimate with these keys."""
        names = {score.metric for score in self.where(**wanted)}
        return [metric for metric in metrics if metric.name in names]

    def levels(self, factor: Factor) -> list[str]:
        return factor.in_order(score.level for score in self._by_factor[factor.name])

    def structures(self, *families: str, format: str = "sentence") -> list[str]:
        """The structures of these families that met a distractor."""
        names = {score.structure for score in self.where(factor=FORMAT.name, level=format)}
        shapes = (structure(name) for name in names if name[0].isdigit())
        wanted = (shape for shape in shapes if shape.family in families)
        return [shape.name for shape in sorted(wanted, key=lambda shape: shape.sort_key)]

    def within(self, subset: str) -> "Cells":
        return Cells(self._subsets.get(subset, ()), subset, self.controls, self.is_screened)

    def at_level(self, factor: str, level: str) -> "Cells":
        """The subset of one protocol or context. These same cells, for a level that has none."""
        subset = subset_of({factor: level})
        return next((cells for cells in self.others if cells.subset == subset), self)

    @cached_property
    def others(self) -> list["Cells"]:
        """The cells of each protocol and context besides the default ones."""
        return [self.within(subset) for subset in self._subsets if levels_of(subset)]

    @property
    def by_subset(self) -> list["Cells"]:
        """These, and then the `others`."""
        return [self, *self.others]

    @cached_property
    def on_all_chains(self) -> "Cells":
        return Cells(self._all, self.subset, self.controls) if self.is_screened else self

    @cached_property
    def known(self) -> Known | None:
        """None if the run had no separate draw."""
        return _known(self._all)

    @cached_property
    def lead(self) -> Address | None:
        """The cell that the run leads with, though the model may know none of its chains."""
        return next((at for at in LEADS if self.on_all_chains[at]), None)

    @cached_property
    def formats(self) -> list[str]:
        """Sentences first, unless the paragraphs are the user's own passages."""
        formats = list(FORMAT.levels)
        return formats[::-1] if self._by_factor[OWN_PASSAGE.name] else formats

    @cached_property
    def column_factors(self) -> list[Factor]:
        """A table's columns that were made factors. Bins are in the order of their numbers."""
        names = {score.factor for score in self.where(structure="all", metric="consistency")}
        factors = []
        for name in sorted(filter(is_free, names)):
            levels = {score.level for score in self.where(structure="all", factor=name)}
            order = _by_number if all(map(_FIRST_NUMBER.search, levels)) else None
            label = name.replace("_", " ").capitalize()
            factors.append(Factor(name, label, charted=RELATION.charted, sort_key=order))
        return factors


def _known(scores: Iterable[Score]) -> Known | None:
    for score in scores:
        if score.level == KNOWN_SHARE.level and Address.of(score) == KNOWN_SHARE:
            return Known(round(score.value * score.chains), score.chains)
    return None


def _is_screened(score: Score) -> bool:
    return (score.subset or "").partition(",")[0] == SCREENED


def _unscreened(address: Address) -> Address:
    """The same cell's address on all the chains."""
    first, _, rest = (address.subset or "").partition(",")
    return address._replace(subset=rest or None) if first == SCREENED else address


def _by_number(level: str) -> tuple[float, str]:
    found = _FIRST_NUMBER.search(level)
    return float(found[0].replace(",", "")) if found else 0, level
