"""`--fail-if`: a condition on a comparison, such as `effect > 5`."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from pkgx.core.errors import InputError
from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric
from pkgx.scoring.cells import cell
from pkgx.scoring.comparison import COMMON, Comparison, common_to
from pkgx.scoring.narrowing import check_names, rounds_at
from pkgx.scoring.pairing import paired
from pkgx.scoring.sides import Side
from pkgx.scoring.statistics import MIN_CHAINS
from pkgx.scoring.tally import Series
from pkgx.scoring.targets import levels_for

_FORM = re.compile(
    r"\s*(?P<own>own\s+)?(?P<metric>\w+)(\.(?P<end>low|high))?\s*(\[(?P<where>[^\]]*)\])?"
    r"\s*(?P<sign>[<>]=?)\s*(?P<limit>[-+]?([0-9]+\.?[0-9]*|\.[0-9]+))\s*"
)
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_SUBSETS = {COMMON: COMMON, "all": None}


@dataclass(frozen=True)
class Gate:
    text: str
    metric: Metric
    is_own: bool  # it is on the run's own value, not on its difference from the baseline
    end: str | None  # of the interval: `low` or `high`. None is the estimate.
    where: Mapping[str, str]
    subset: str
    sign: str
    limit: float  # in the unit that tables show


class Check(NamedTuple):
    """A gate, applied to one side."""

    gate: Gate
    side: Side
    where: Mapping[str, str]  # the levels that its rounds have
    score: Score
    tested: float  # the estimate or the end of its interval, as stored
    has_failed: bool

    @property
    def is_in_doubt(self) -> bool:
        low, high, limit = self.score.ci_low, self.score.ci_high, self.gate.limit
        return low is not None and high is not None and low < limit / self.gate.metric.scale < high


def parse(text: str) -> Gate:
    if not (found := _FORM.fullmatch(text)):
        raise InputError(
            f"--fail-if {text!r} is not understood. Write it as in 'effect > 5', 'effect.low > 5', "
            "'own consistency < 60' or 'effect[method=subject] > 5', with the quotes."
        )
    where: dict[str, str] = {}
    for part in filter(str.strip, (found["where"] or "").split(",")):
        factor, _, level = map(str.strip, part.partition("="))
        if not level or factor in where:
            raise InputError(f"--fail-if {text!r}: write [FACTOR=LEVEL, ...], once for a factor")
        where[factor] = level
    if (subset := where.pop("subset", COMMON)) not in _SUBSETS:
        raise InputError(f"--fail-if {text!r}: the subset is {' or '.join(_SUBSETS)}")
    check_names(found["metric"], where)
    metric, is_own, limit = METRICS[found["metric"]], bool(found["own"]), float(found["limit"])
    return Gate(text.strip(), metric, is_own, found["end"], where, subset, found["sign"], limit)


def check(gate: Gate, comparison: Comparison) -> list[Check]:
    """On each side after the first, or on the only one. One that cannot be decided is an error."""
    sides = comparison.sides[1:] or comparison.sides
    if len(comparison.sides) == 1 and not gate.is_own:
        raise InputError(
            f"--fail-if {gate.text!r} is on a difference, which takes two runs. For this run's "
            f"own value, write 'own {gate.text}'."
        )
    try:
        return [_check(gate, side, comparison) for side in sides]
    except InputError as reason:
        raise InputError(f"--fail-if {gate.text!r} cannot be decided: {reason}") from None


def _check(gate: Gate, side: Side, comparison: Comparison) -> Check:
    """On the chains common to this side and the baseline, so that no third run can hide a fault."""
    baseline, where = comparison.baseline, levels_for(gate.metric, gate.where, comparison.lead)
    subset = _SUBSETS[gate.subset] if side is not baseline or side.passed is not None else None
    for run in (one for it in (side, baseline) for one in it.runs if one.has_too_many_errors):
        raise InputError(f"{run.name} has more errors than its max_error_rate allows")
    if side not in comparison.comparable and (subset or not gate.is_own):
        raise InputError(f"{side.name} shares no chain with {baseline.name}")
    chains = common_to(side, baseline)
    if subset and side is baseline and chains.sum() < MIN_CHAINS:
        raise InputError(
            f"{side.name} knows {chains.sum()} of its {counted(int(side.was_asked.sum()), 'chain')}"
            f", and it takes {MIN_CHAINS}. [subset=all] takes every chain."
        )
    if subset and chains.sum() < MIN_CHAINS:
        raise InputError(
            f"{side.name} and {baseline.name} have {counted(int(chains.sum()), 'chain')} in common "
            f"that both get right, and it takes {MIN_CHAINS}. [subset=all] takes every chain."
        )
    everything = replace(side.everything, chains=chains.astype(float) if subset else 1.0)
    rounds = rounds_at(everything, side.defaults, where, side.name)
    if not gate.is_own:
        theirs = rounds_at(baseline.everything, baseline.defaults, where, baseline.name)
        rounds = paired(rounds, theirs)
    if (estimate := rounds.estimate(Series(gate.metric.name))) is None:
        raise InputError(f"{side.name} has no {gate.metric.name} in these rounds")
    name = gate.metric.name + DIFFERENCE_SUFFIX * (not gate.is_own)
    address = comparison.lead._replace(metric=name, subset=subset)
    score = cell(rounds.tally.clusters, address, estimate)
    tested = {None: score.value, "low": score.ci_low, "high": score.ci_high}[gate.end]
    if tested is None or score.chains < MIN_CHAINS:
        raise InputError(f"{side.name} has too few chains with {gate.metric.name} for an interval")
    has_failed = _SIGNS[gate.sign](round(tested * gate.metric.scale, 8), gate.limit)
    return Check(gate, side, where, score, tested, has_failed)
