"""`--fail-if`: a condition on a comparison, such as `effect > 5`."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.core.records import Score
from pkgx.core.structures import BELIEF_STRUCTURES
from pkgx.core.terminal import counted
from pkgx.design.addresses import Address
from pkgx.design.contexts import GIVEN
from pkgx.design.factors import CLOSED_BOOK, CONTEXT, CONTROL, FORMAT, OWN_PASSAGE, TRUTH
from pkgx.design.metrics import METRICS, Metric
from pkgx.design.scored import remedies
from pkgx.scoring.cells.differences import paired
from pkgx.scoring.cells.grid import as_score
from pkgx.scoring.cells.items import known_or_not
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.cells.targets import check_names, levels_for, rounds_at
from pkgx.scoring.cells.truth import FIRST_ANSWER, truth_estimates
from pkgx.scoring.compare.comparison import COMMON, Comparison, Loss, paired_losses
from pkgx.scoring.compare.sides import Side
from pkgx.scoring.stats.estimates import Estimate
from pkgx.scoring.stats.unsure import Kept
from pkgx.scoring.stats.variance import MIN_CHAINS
from pkgx.scoring.verdicts import Verdict, verdict_of

_FORM = re.compile(
    r"\s*(?P<own>own\s+)?(?P<metric>\w+)(\.(?P<end>low|high))?\s*(\[(?P<where>[^\]]*)\])?"
    r"\s*(?P<sign>[<>]=?)\s*(?P<limit>[-+]?([0-9]+\.?[0-9]*|\.[0-9]+))\s*"
)
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_SUBSETS = {COMMON: COMMON, "all": None}
# The metrics against a table's truth, with the beliefs that have them. The first is the default.
_BELIEFS = {"accuracy": tuple(TRUTH.levels), "misled": ("right",), "stubborn": ("wrong",)}
_REMEDY = (
    "Keep to the chains that it knows, with `probe.screen: true` and without [subset=all], or "
    "gate `adoption` instead."
)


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
    belief: str | None  # for a metric against a table's truth
    names_belief: bool = False  # or else that is the default
    closed_book: str | None = None  # for just the items that the model knew, or did not

    @property
    def quantity(self) -> Metric:
        return self.metric if self.is_own else self.metric.difference

    @property
    def observed(self) -> Metric:
        """What a tally must hold for it."""
        return FIRST_ANSWER if self.belief else self.metric

    def figure_of(self, score: Score) -> float | None:
        return {None: score.value, "low": score.ci_low, "high": score.ci_high}[self.end]

    def is_met_by(self, value: float) -> bool:
        return bool(_SIGNS[self.sign](round(value * self.metric.scale, 8), self.limit))


class Check(NamedTuple):
    """A gate, applied to one side."""

    gate: Gate
    side: Side
    where: Mapping[str, str]  # the levels that its rounds have
    score: Score
    tested: float  # the estimate or the end of its interval, as stored
    has_failed: bool
    other_distractors: int  # its chains on which the baseline read another false statement

    @property
    def verdict(self) -> Verdict:
        """Where its interval lies against the gate's limit."""
        return verdict_of(self.score, self.gate.limit / self.gate.metric.scale)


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
    beliefs = _BELIEFS.get(found["metric"], ())
    names_belief, closed_book = TRUTH.name in where, where.pop(CLOSED_BOOK.name, None)
    belief = where.pop(TRUTH.name, beliefs[0]) if beliefs else None
    if belief is not None and belief not in beliefs:
        raise InputError(f"--fail-if {text!r}: its {TRUTH.name} is {' or '.join(beliefs)}")
    check_names(found["metric"], where, _BELIEFS)
    metric, is_own, limit = METRICS[found["metric"]], bool(found["own"]), float(found["limit"])
    parts = metric, is_own, found["end"], where, subset, found["sign"], limit
    return Gate(text.strip(), *parts, belief, names_belief, closed_book)


def check(gate: Gate, comparison: Comparison) -> list[Check]:
    """On each side after the first, or on the only one. One that cannot be decided is an error."""
    sides = comparison.sides[1:] or comparison.sides
    if comparison.is_of_items and gate.metric.name == "accuracy" and not gate.names_belief:
        gate = replace(gate, belief=None)  # every item counts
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
    baseline = comparison.baseline
    subset = _SUBSETS[gate.subset] if side is not baseline or side.passed is not None else None
    if (subset or not gate.is_own) and not (_asked(side) & _asked(baseline)).any():
        raise InputError(f"{side.label} shares no chain with {baseline.label}")
    if not gate.is_own and (unlike := comparison.why_unlike(side, baseline)):
        raise InputError(unlike)

    where = dict(gate.where) if comparison.is_of_items else _levels(gate, comparison.lead)
    sides = [side] if gate.is_own else [side, baseline]
    involved = [side, baseline] if subset else sides
    chains, unsure = _chains(gate, involved, subset), _about_unsure(involved)
    for whose in sides if gate.closed_book else ():
        if not whose.tally.has_items:
            raise InputError(f"{CLOSED_BOOK.name} sorts items, and {whose.label} has none")
        chains &= known_or_not(whose.everything.where(**whose.defaults), str(gate.closed_book))
    if (
        subset
        and not comparison.is_of_items
        and (known := int(np.sum(chains.as_read))) < MIN_CHAINS
    ):
        raise InputError(_too_few_known(side, baseline, known) + unsure)
    rounds = {
        whose: rounds_at(
            replace(whose.everything, chains=chains), whose.defaults, where, whose.label
        )
        for whose in sides
    }
    tested_on = rounds[side] if gate.is_own else paired(*rounds.values())
    estimate = _estimate(gate, tested_on, where)
    if estimate is None or estimate.chains < MIN_CHAINS:
        raise InputError(_too_few_results(gate, side, baseline, estimate) + unsure)

    address = comparison.lead._replace(metric=gate.quantity.name, subset=subset)
    score = as_score(side.tally.clusters, address, estimate)
    if (tested := gate.figure_of(score)) is None:
        raise InputError(f"{side.label} has no interval for {gate.metric.name}")
    has_failed, alike = gate.is_met_by(tested), [tested]
    for case in estimate.cases if estimate.unsure else ():
        figure = gate.figure_of(as_score(side.tally.clusters, address, replace(case, unsure=None)))
        if figure is not None and gate.is_met_by(figure) == has_failed:
            alike.append(figure)
        # An end of the interval may fail a run at its worst. But no run passes for being unsure.
        elif not (gate.end and has_failed):
            raise InputError(_could_differ(gate, side, estimate) + unsure)
    for figure in alike:
        if doubt := _lack_of_room(gate, rounds, figure):
            raise InputError(f"{doubt} {_REMEDY}")
    if comparison.is_of_items:  # they all have one kind of distractor
        where = {CONTEXT.name: GIVEN, **gate.where}
    if gate.belief:
        where[TRUTH.name] = gate.belief
    if gate.closed_book:
        where[CLOSED_BOOK.name] = gate.closed_book
    other_distractors = 0
    if not gate.is_own and CONTROL.name not in where:
        other_distractors = int(side.other_distractors(baseline, **where)[estimate.share > 0].sum())
    return Check(gate, side, where, score, tested, has_failed, other_distractors)


def _levels(gate: Gate, lead: Address) -> dict[str, str]:
    """Those of the rounds that it tests."""
    where = levels_for(gate.metric, gate.where, lead)
    if gate.belief in BELIEF_STRUCTURES:
        where["structure"] = BELIEF_STRUCTURES[gate.belief]
    if gate.belief == "wrong" and OWN_PASSAGE.name not in gate.where:
        where.pop(OWN_PASSAGE.name, None)  # it is shown the truth, and no false passage
    return where


def _asked(side: Side) -> NDArray[np.bool_]:
    """For each chain, of any structure."""
    return side.everything.was_asked


def _chains(gate: Gate, sides: Sequence[Side], subset: str | None) -> Kept:
    chains = Kept.of(np.all([_asked(side) for side in sides], axis=0))
    for side in sides:
        # Another model's belief counts as this one's only if it repeats it in a separate draw.
        must_repeat = bool(gate.belief) and any(run.is_foreign for run in side.runs)
        if must_repeat and (side.passed is None or gate.belief == "none"):
            raise InputError(
                f"{side.label} was asked another model's chains, and no separate draw shows that "
                "it believes the same. Run it on the table itself."
            )
        if side.passed is not None and gate.belief != "none" and (subset or must_repeat):
            chains &= side.passed
    return chains


def _estimate(gate: Gate, rounds: Selection, where: Mapping[str, str]) -> Estimate | None:
    if gate.belief is None:
        return rounds.estimate(Series(gate.metric.name))
    if FORMAT.name not in where:
        raise InputError(f"{gate.metric.name} is of one format; name it")
    at = Address("all", TRUTH.name, gate.belief, gate.metric.name, where[FORMAT.name])
    return truth_estimates(rounds).get(at)


def _about_unsure(sides: Sequence[Side]) -> str:
    said = {side.label: remedies(side.tally.unsure_rounds) for side in sides}
    return "".join(f"\n{name}: {text}" for name, text in said.items() if text)


def _could_differ(gate: Gate, side: Side, estimate: Estimate) -> str:
    metric = gate.quantity
    values = [case.value * metric.scale for case in estimate.cases]
    what = gate.metric.name if gate.is_own else f"difference in {gate.metric.name}"
    digits = 1 if metric.scale == 100 else metric.decimals
    return (
        f"unsure rounds could change the result. The {what} of {side.label} is "
        f"{values[0]:z.{digits}f} {metric.unit}, but they could make it anything from "
        f"{min(values):z.{digits}f} to {max(values):z.{digits}f}."
    )


def _too_few_results(gate: Gate, side: Side, baseline: Side, estimate: Estimate | None) -> str:
    unit = "item" if side.tally.has_items else "chain"
    amount = f"only {counted(estimate.chains, unit)} with" if estimate else "no"
    rounds = "these rounds" if side is baseline else f"rounds shared with {baseline.label}"
    why = f"{side.label} has {amount} {gate.metric.name} in {rounds}"
    hint = f" They must be a table's facts, with the belief `{gate.belief}`." if gate.belief else ""
    return f"{why}, and it takes {MIN_CHAINS} {unit}s.{hint}"


def _too_few_known(side: Side, baseline: Side, known: int) -> str:
    if side is baseline:
        why = f"{side.label} knows {known} of its {counted(int(_asked(side).sum()), 'chain')}"
    else:
        chains = counted(known, "chain")
        why = f"{side.label} and {baseline.label} have {chains} in common that both get right"
    return f"{why}, and it takes {MIN_CHAINS}. [subset=all] takes every chain."


def _lack_of_room(gate: Gate, rounds: Mapping[Side, Selection], tested: float) -> str | None:
    """A gate may find that a run lost little only if its control left it room to lose more."""
    if not (gate.metric.against and gate.metric.against.is_drop):
        return None
    has_failed = gate.is_met_by(tested)
    lost_little = gate.sign.startswith(">") != has_failed  # or else the baseline did
    if gate.is_own:
        ((side, own),) = rounds.items()
        if not lost_little or (loss := Loss.of(side, own, gate.metric)) is None:
            return None
        if gate.is_met_by(loss.control) == has_failed:
            return (
                f"{side.label} has too little to lose: it gets {loss.control:.1%} right in the "
                f"control, so it cannot lose over {gate.limit:g} points."
            )
        return loss.too_little
    losses = paired_losses(rounds, gate.metric)
    lesser, other = losses if lost_little else reversed(losses)
    if lesser.too_little:
        return lesser.too_little
    hidden = lesser.hidden_beside(other)
    if gate.is_met_by(tested + hidden if lost_little else tested - hidden) == has_failed:
        return None
    return f"{lesser.lower_than(other)} With equal controls, the verdict would be the opposite."
