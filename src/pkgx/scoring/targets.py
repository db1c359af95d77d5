"""The difference that a plan is for: a metric against 0, or between two conditions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.design.factors import (
    FACTORS,
    FORMAT,
    METHOD,
    RANK,
    compared_factors,
    default_levels,
)
from pkgx.design.metrics import METRICS, Metric
from pkgx.scoring.cells import is_of_shares
from pkgx.scoring.narrowing import check_names, rounds_at, with_basis
from pkgx.scoring.pairing import paired
from pkgx.scoring.power import Noise
from pkgx.scoring.tally import Selection, Series, Tally


@dataclass(frozen=True)
class Target:
    metric: str = "effect"
    where: Mapping[str, str] = field(default_factory=dict)  # a level, by factor
    between: tuple[str, str, str] | None = None  # a factor, and its first level minus its second

    def __post_init__(self) -> None:
        check_names(self.metric, [*self.where, *(self.between or ())[:1]])
        if self.between and self.between[0] in self.where:
            raise InputError(f"--where and --between both name {self.between[0]}; drop one")
        if self.between and self.between[1] == self.between[2]:
            raise InputError(f"--between needs two different levels of {self.between[0]}")
        if not self.between and METRICS[self.metric].bounds[0] >= 0:
            raise InputError(
                f"{self.metric} is never negative, so there is no test of it against 0. Name two "
                "conditions, as in --between degree=match,shift"
            )

    @property
    def quantity(self) -> Metric:
        metric = METRICS[self.metric]
        return metric.difference if self.between else metric


class Pilot:
    """A run's rounds, as far as they bear on one target."""

    def __init__(
        self,
        target: Target,
        chains: Iterable[Chain],
        rounds: Iterable[Round],
        wanted: Mapping[str, str],
    ) -> None:
        """`wanted` has the default level of each crossed factor that the config lists."""
        self._target, metric = target, METRICS[target.metric]
        self._all = Tally(rounds, {one.id: one for one in chains}, with_basis(metric)).everything()
        self._defaults = default_levels(wanted, self._all.levels)
        self.where = dict(target.where)
        named = {*target.where, *(target.between or ())[:1]}
        if FORMAT.name not in named:
            formats = FORMAT.in_order(self._all.where(control=None).levels(FORMAT.name))
            self.where[FORMAT.name] = next(iter(formats), "sentence")
        if metric.methods and not named & {METHOD.name, "kind"}:  # they are never pooled
            self.where[METHOD.name] = metric.methods[0]

    def noise(self) -> Noise:
        series = Series(self._target.metric)
        if self._target.between:
            factor, *levels = self._target.between
            first, second = (self._rounds({**self.where, factor: level}) for level in levels)
            if FACTORS.get(factor) in compared_factors():
                estimate = paired(first, second).estimate(series)
            else:
                estimate = first.minus(second, series)
            why = "under both conditions"
        else:
            estimate, why = self._rounds(self.where).estimate(series), "in these rounds"
            if against := METRICS[series.metric].against:
                why += f"; it needs {against.control} in probe.controls"
        if estimate is None:
            raise InputError(f"no chain of the pilot has {series.metric} {why}")
        return Noise.of(estimate, self._all.tally.chains, is_of_shares(series.metric))

    def comparable(self) -> dict[str, list[str]]:
        """The factors that have several levels within a chain."""
        shown = self._all.where(control=None)
        found = {
            name: factor.in_order(shown.levels(name))
            for name, factor in FACTORS.items()
            if factor is not RANK and not factor.parts and not factor.level_of
        }
        return {name: levels for name, levels in found.items() if len(levels) > 1}

    def _rounds(self, levels: Mapping[str, str]) -> Selection:
        return rounds_at(self._all, self._defaults, levels, "the pilot")
