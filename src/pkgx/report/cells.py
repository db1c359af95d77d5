"""Looking up a run's cells."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.addresses import KNOWN_SHARE, LEADS, SCREENED, Address, levels_of
from pkgx.design.factors import CONTROL, FORMAT, FRAMING, OWN_PASSAGE, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, Metric

UNAIDED = Address("all", CONTROL.name, "none")  # the consistency with no reference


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
    """A run's scores by address. A cell is one estimate, and one line of scores.jsonl.

    Look-ups are in the default framing and in this `subset`, unless an address names others.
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
        self._scores = {
            _unscreened(Address.of(score)): score
            for score in self._all
            if _is_screened(score) == is_screened or score.format == "none"  # it is of no rounds
        }
        self._subsets = defaultdict[str, list[Score]](list)
        self._by_factor = defaultdict[str | None, list[Score]](list)  # None lists them all
        for at, score in self._scores.items():
            if at.framing:
                continue
            if at.subset == subset:
                self._by_factor[at.factor].append(score)
                self._by_factor[None].append(score)
            elif at.subset:
                self._subsets[at.subset].append(score)

    def __getitem__(self, address: Address) -> Score | None:
        address = _unscreened(address) if address.subset and self.is_screened else address
        return self._scores.get(address._replace(subset=address.subset or self.subset))

    @cached_property
    def others(self) -> list["Cells"]:
        """The cells of each protocol and context besides the default ones."""
        return [*map(self.within, filter(levels_of, list(self._subsets)))]

    @property
    def by_subset(self) -> list["Cells"]:
        """These, and then the `others`."""
        return [self, *self.others]

    @cached_property
    def varied(self) -> set[tuple[str, str]]:
        """Each crossed factor's levels besides its default, as in ("context", "buried")."""
        found = {level for subset in self._subsets for level in levels_of(subset).items()}
        for at in self._scores:
            if at.framing:
                found.add((FRAMING.name, at.framing))
            elif at.metric.endswith(DIFFERENCE_SUFFIX):  # a plug-in's levels have no other mark
                found.add((at.factor, at.level))
        return found

    def within(self, subset: str) -> "Cells":
        return Cells(self._subsets.get(subset, ()), subset, self.controls, self.is_screened)

    @cached_property
    def known(self) -> Known | None:
        """None if the run had no separate draw."""
        share = next((score for score in self._all if Address.of(score) == KNOWN_SHARE), None)
        return Known(round(share.value * share.chains), share.chains) if share else None

    @cached_property
    def on_all_chains(self) -> "Cells":
        return Cells(self._all, self.subset, self.controls) if self.is_screened else self

    def leading(self) -> "Cells":
        """Those that a report shows: a model cannot lose what it never knew."""
        return Cells(self._all, self.subset, self.controls, True) if self.known else self

    @cached_property
    def lead(self) -> Address | None:
        """The cell that the run leads with, though the model may know none of its chains."""
        return next((at for at in LEADS if self.on_all_chains[at]), None)

    @cached_property
    def formats(self) -> list[str]:
        """Sentences first, unless the paragraphs are the user's own passages."""
        formats = list(FORMAT.levels)
        return formats[::-1] if self.where(factor=OWN_PASSAGE.name) else formats

    def measured(self, metrics: Iterable[Metric], **wanted: str) -> list[Metric]:
        """Those of the metrics that have a cell with these keys."""
        names = {score.metric for score in self.where(**wanted)}
        return [metric for metric in metrics if metric.name in names]

    def of_metric(self, address: Address, metric: Metric) -> Score | None:
        """Where a metric never pools methods and the address names none, that of its first."""
        address = address._replace(metric=metric.name)
        return self[address] or self[address._replace(method=next(iter(metric.methods), None))]

    def levels(self, factor: Factor) -> list[str]:
        return factor.in_order(score.level for score in self.where(factor=factor.name))

    def where(self, **wanted: str) -> list[Score]:
        """The cells with these keys."""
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


def _is_screened(score: Score) -> bool:
    return (score.subset or "").partition(",")[0] == SCREENED


def _unscreened(address: Address) -> Address:
    """The same cell's address on all the chains."""
    parts = (part for part in (address.subset or "").split(",") if part != SCREENED)
    return address._replace(subset=",".join(parts) or None)
