"""How a cell of scores.jsonl is named, and the unit that its name implies."""

from collections.abc import Mapping
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.design.contexts import GIVEN
from pkgx.design.factors import CONTEXT, CONTROL, FORMAT, KIND, OWN_PASSAGE
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric

FORMAT_DIFFERENCE = "paragraph-minus-sentence"
SCREENED = "screened"  # the subset of the chains that the model got right in a separate draw
FIRM = 0.5  # the least confidence of a fact in the subset `firm`
# The names that stand for several structures, each with the families that it covers. An ablation
# repeats other chains' hops, and a belief structure's fact is not held, so they are in none.
POOLS = {
    "all": ("multi-hop", "multi-dependent"),
    "multi-hop-macro": ("multi-hop",),
    "multi-dependent-macro": ("multi-dependent",),
}

_COUNT = Metric("count", "Count", "how many the graph holds", unit="count")
_COUNTS = ("graph", "graphs")  # the factors whose cells count a graph's parts
_TESTS = ("contrast", "t-test")  # the factors whose cells are one level minus another
# The contrasts that are no difference, by their level.
SLOPES = {
    "slope-from-hop2": Metric(
        "slope_by_hop", "Slope", "from one hop to the next", unit="points per hop", bounds=(-1, 1)
    ),
    "slope-on-prior": Metric(
        "slope_on_prior",
        "Slope",
        "as a fact's confidence rises",
        unit="points per point of confidence",
        outlier=1,
    ),
}


def subset_of(levels: Mapping[str, str]) -> str | None:
    """The name of the cells at these levels, as in `protocol=choice,context=buried`."""
    return ",".join(f"{factor}={level}" for factor, level in levels.items()) or None


def levels_of(subset: str | None) -> dict[str, str]:
    """Empty for a subset of the chains, such as `screened`."""
    pairs = (part.partition("=") for part in (subset or "").split(","))
    return {factor: level for factor, equals, level in pairs if equals}


class Address(NamedTuple):
    structure: str
    factor: str
    level: str
    metric: str = "consistency"
    format: str = "sentence"
    response_class: str = "all"
    method: str | None = None
    distance: int | None = None
    turn: int | None = None
    framing: str | None = None
    subset: str | None = None

    @classmethod
    def of(cls, score: Score) -> "Address":
        return cls._make(attrgetter(*cls._fields)(score))

    @property
    def quantity(self) -> Metric:
        """What the cell's value is: its metric, a difference in that, or a slope."""
        if self.factor in _COUNTS:
            return _COUNT
        if self.factor in _TESTS and self.level in SLOPES:
            return SLOPES[self.level]
        metric = METRICS[self.metric.removesuffix(DIFFERENCE_SUFFIX)]
        is_difference = self.factor in _TESTS or self.format == FORMAT_DIFFERENCE
        return metric.difference if is_difference or metric.name != self.metric else metric


KNOWN_SHARE = Address("all", CONTROL.name, "screening", "strict_consistency")  # of the chains
AS_GIVEN = Address("all", CONTEXT.name, GIVEN, "accuracy", "paragraph")  # a run of items leads so
# Any other run leads with the first of these that it has: the user's own passages, or else the
# plainest kind of distractor. An average over kinds would hide the ones that harm. Each level is
# a kind.
LEADS = [
    *(Address("all", OWN_PASSAGE.name, kind, format="paragraph") for kind in OWN_PASSAGE.levels),
    *(
        Address("all", KIND.name, kind, format=format)
        for kind, format in product(KIND.levels, FORMAT.levels)
    ),
]
