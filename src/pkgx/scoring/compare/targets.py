"""The cell that leads a run, and what a gate or a plan takes from it unless told otherwise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.design.addresses import LEADS, Address
from pkgx.design.factors import (
    CONTROL,
    FACTORS,
    FORMAT,
    KIND,
    METHOD,
    OWN_PASSAGE,
    RANK,
    compared_factors,
    default_levels,
)
from pkgx.design.metrics import METRICS, Metric
from pkgx.scoring.cells.grid import is_of_shares
from pkgx.scoring.cells.pairs import paired
from pkgx.scoring.cells.screening import on_known_chains, passes_screening
from pkgx.scoring.cells.tally import Selection, Series, Tally
from pkgx.scoring.power import Noise

_STRUCTURE = "structure"


def check_names(metric: str, factors: Iterable[str], further: Iterable[str] = ()) -> None:
    """`further` names metrics that the caller can compute, although no round observes them."""
    known = [*(name for name, one in METRICS.items() if one.observe or one.against), *further]
    if metric not in known:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}")
    known = [_STRUCTURE, *FACTORS]
    for factor in factors:
        if factor not in known:
            raise InputError(f"unknown factor {factor!r}; choose from {', '.join(known)}")


def with_basis(metric: Metric) -> list[Metric]:
    """What a tally needs for this metric: `effect`, for one, is made from `consistency`."""
    return [metric, *([METRICS[metric.against.metric]] if metric.against else [])]


def rounds_at(
    everything: Selection, defaults: Mapping[str, str], levels: Mapping[str, str], whose: str
) -> Selection:
    """Whatever is not named is as in the headline. `whose` names the run in an error."""
    for factor, level in levels.items():
        if level not in (known := everything.levels(factor)):
            has = ", ".join(known) or "none"
            raise InputError(f"{whose} has no {factor} {level!r}; it has {has}")
    wholes = {FACTORS[name].part_of for name in levels if name in FACTORS}
    others = {name: level for name, level in defaults.items() if name not in wholes}
    rounds = everything if _STRUCTURE in levels else everything.pooled()
    return rounds.where(**{CONTROL.name: None, **others, **levels})


_ANY = "any"  # in place of a level, it pools them all


def shown_at(rounds: Selection, lead: Address) -> Selection:
    """The distractor rounds behind one of `LEADS`."""
    return rounds.pooled().where(control=None, format=lead.format, **{lead.factor: lead.level})


def leading_cell(*runs: Selection) -> Address:
    """The first of `LEADS` that the first run has, and that as many as possible of the others do.

    Each run is at its default levels.
    """
    own = [lead for lead in LEADS if shown_at(runs[0], lead)] or [
        lead for lead in LEADS if lead.factor == KIND.name
    ]
    return max(own, key=lambda lead: sum(bool(shown_at(run, lead)) for run in runs))


def levels_for(metric: Metric, named: Mapping[str, str], lead: Address) -> dict[str, str]:
    """The `named` levels, and the leading cell's for whatever they leave open."""
    usual = dict(zip(KIND.parts, lead.level.split("-"), strict=True)) | {FORMAT.name: lead.format}
    if CONTROL.name in named:
        usual = {FORMAT.name: "sentence"}
    elif KIND.name in named or OWN_PASSAGE.name in named:
        kind = named.get(KIND.name) or named[OWN_PASSAGE.name]
        usual = usual if kind == _ANY else {FORMAT.name: lead.format}
    levels = usual | dict(named)
    is_leading = usual.items() <= levels.items() and levels.get(KIND.name, lead.level) == lead.level
    if lead.factor == OWN_PASSAGE.name and is_leading and CONTROL.name not in named:
        levels.setdefault(lead.factor, lead.level)
    pooled = (*KIND.parts, FORMAT.name, OWN_PASSAGE.name)
    levels = {name: level for name, level in levels.items() if level != _ANY or name not in pooled}
    if metric.methods and not levels.keys() & {METHOD.name, KIND.name}:
        levels[METHOD.name] = metric.methods[0]  # it never pools methods
    return levels


@dataclass(frozen=True)
class Target:
    """The difference that a plan is for: a metric against 0, or between two conditions."""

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
        metrics = [*with_basis(metric), METRICS["strict_consistency"]]
        tally = Tally(rounds, {chain.id: chain for chain in chains}, metrics)
        self.unsure_rounds = tally.unsure_rounds
        self._all = on_known_chains(tally.everything())
        self._defaults = default_levels(wanted, self._all.levels)
        lead, named = leading_cell(self._all.where(**self._defaults)), [dict(target.where)]
        if target.between:
            factor, *levels = target.between
            named = [{**target.where, factor: level} for level in levels]
        self._sides = [levels_for(metric, levels, lead) for levels in named]
        first, last = self._sides[0], self._sides[-1]
        self.where = {name: level for name, level in first.items() if last.get(name) == level}
        passed, self.known = passes_screening(self._all), None
        if passed is not None:
            self.known = [*filter(None, compress(tally.chains, np.asarray(passed.as_read)))]

    def noise(self) -> Noise:
        series = Series(self._target.metric)
        if self._target.between:
            first, second = map(self._rounds, self._sides)
            if FACTORS.get(self._target.between[0]) in compared_factors():
                estimate = paired(first, second).estimate(series)
            else:
                estimate = first.minus(second, series)
            why = "under both conditions"
        else:
            estimate, why = self._rounds(self.where).estimate(series), "in these rounds"
            if against := METRICS[series.metric].against:
                why += f"; it needs {against.control} in probe.controls"
        if not estimate:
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
