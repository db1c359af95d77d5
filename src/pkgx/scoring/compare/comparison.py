"""Runs side by side, with differences from the first, paired on the chains that they share.

A model that never knew a fact cannot lose it, and so looks immune. A comparison therefore leads
with the *common* chains: those that every run was asked, and got right in a separate draw.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product
from math import comb
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Score
from pkgx.design.addresses import AS_GIVEN, Address
from pkgx.design.factors import CONTROL, WORDING, compared_factors, headline_factors
from pkgx.design.metrics import DIFFERENCE_SUFFIX, LOW_CONTROL, METRICS, Metric, headline_metrics
from pkgx.scoring.cells.differences import as_differences, each_level, paired
from pkgx.scoring.cells.grid import Estimates, as_score, by_level, headline, scores_of
from pkgx.scoring.cells.items import COMPARED
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.cells.targets import leading_cell, shown_at
from pkgx.scoring.compare.sides import ComparedRun, Side
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Kept
from pkgx.scoring.stats.variance import MIN_CHAINS
from pkgx.scoring.verdicts import Verdict, verdict_of

COMMON = "common"  # the `subset` of the cells that are of the common chains
_EFFECT = METRICS["effect"]


class Loss(NamedTuple):
    """What a side lost in some rounds, and what it had to lose: its control's consistency."""

    side: Side
    lost: float
    control: float

    @classmethod
    def of(cls, side: Side, rounds: Selection, metric: Metric) -> "Loss | None":
        lost, kept = rounds.sums(Series(metric.name)), rounds.sums()
        mean = rounds.mean(lost)
        control = rounds.mean(Sums(lost.total + lost.number * kept.means, lost.number))
        return cls(side, mean.value, round(control.value, 10)) if mean and control else None

    @property
    def too_little(self) -> str | None:
        """Why its loss says nothing of how well it resists, if so."""
        if self.control > LOW_CONTROL:
            return None
        return (
            f"{self.side.label} has too little to lose: it gets only {self.control:.1%} right in "
            f"the control, and it takes over {LOW_CONTROL:.0%}."
        )

    def hidden_beside(self, other: "Loss") -> float:
        """How much more it would lose at the same rate, with a control as high as `other`'s."""
        return max(0, self.lost) * max(0, other.control / self.control - 1)

    def lower_than(self, other: "Loss") -> str:
        return (
            f"{self.side.label} has less to lose: it gets {self.control:.1%} right in the control, "
            f"and {other.side.label} gets {other.control:.1%}."
        )


def paired_losses(rounds: Mapping[Side, Selection], metric: Metric) -> list[Loss]:
    """Those of two sides, in the rounds that both have. There must be some."""
    (side, own), (other, theirs) = rounds.items()
    chains = Kept.of(paired(own, theirs).sums(Series(metric.name)).number > 0)
    found = (
        Loss.of(whose, replace(first, rows=paired(first, second).rows, chains=chains), metric)
        for whose, first, second in ((side, own, theirs), (other, theirs, own))
    )
    return [loss for loss in found if loss]


class Gap(NamedTuple):
    difference: Score  # its `p_holm` allows for every pair of sides that could have been picked
    doubt: str | None  # why the controls alone could account for it


class Comparison:
    def __init__(
        self,
        runs: Mapping[str, Sequence[ComparedRun]],
        further: Sequence[Metric] = (),
        allowed: Sequence[str] = (),
    ) -> None:
        """`runs` has those of each side, by its name. `further` metrics are for gates.

        `allowed` names the settings in which the user lets the runs differ.
        """
        self._allowed = tuple(f"{name}." for name in allowed)
        self._chains: dict[str, Chain | None] = {}
        for run in (run for own in runs.values() for run in own):
            self._chains |= {chain.id: self._chains.get(chain.id, chain) for chain in run.chains}
        self.sides = [Side(name, own, self._chains, further) for name, own in runs.items()]
        met = [chain_id for side in self.sides for chain_id in side.tally.chain_ids]
        if set(met) - self._chains.keys():  # an imported round's chain may never have been released
            self._chains |= {chain_id: self._chains.get(chain_id) for chain_id in met}
            self.sides = [Side(name, own, self._chains, further) for name, own in runs.items()]
        if len({side.label for side in self.sides}) < len(self.sides):
            for side in self.sides:
                side.label = side.name
        self.baseline = first = self.sides[0]
        self.is_of_items = all(side.items for side in self.sides)
        if not self.is_of_items and any(side.items for side in self.sides):
            raise InputError("a run of items can be compared only with other runs of items")
        # A side that answered other questions altogether takes no part in what is common.
        self.comparable = [side for side in self.sides if self.shared_with_baseline(side).any()]
        self.shared = np.all([side.was_asked for side in (first, *self.comparable)], axis=0)
        self.shared &= len(self.comparable) > 1
        self.screened = [side for side in self.comparable if side.passed is not None]
        passed = (side.passed for side in (first, *self.comparable) if side.passed is not None)
        self._common = reduce(and_, passed, Kept.of(self.shared))
        self.common = np.asarray(self._common.as_read, dtype=bool)
        self._scores: dict[tuple[Side, Side], list[Score]] = {}

    @property
    def unit(self) -> str:
        """What a reader is told that the runs were asked."""
        return "item" if self.is_of_items else "chain"

    @cached_property
    def runs(self) -> list[Side]:
        """Each run on its own, though its side may pool it with others."""
        return [
            side if len(side.runs) == 1 else Side(run.name, [run], self._chains)
            for side in self.sides
            for run in side.runs
        ]

    @cached_property
    def lead(self) -> Address:
        if self.is_of_items:
            return AS_GIVEN
        return leading_cell(*(side.everything.where(**side.defaults) for side in self.sides))

    @property
    def detailed(self) -> str | None:
        """The subset for further detail: all chains, where too few are common for an interval."""
        return COMMON if self.common.sum() >= MIN_CHAINS else None

    def shared_with_baseline(self, side: Side) -> NDArray[np.bool_]:
        shared: NDArray[np.bool_] = side.was_asked & self.baseline.was_asked
        return shared

    def why_unlike(self, side: Side, other: Side) -> str | None:
        """Why a difference between the two would not be what their names say, if so."""
        differences = side.differences(other)
        unswept = (name for name, is_swept in differences.items() if not is_swept)
        if names := [name for name in unswept if not f"{name}.".startswith(self._allowed)]:
            return (
                f"{side.label} and {other.label} were not asked or judged alike, since they differ "
                f"in {', '.join(names)}. If you mean them to, add "
                f"--allow {shlex.quote(','.join(names))}."
            )
        runs = [*side.runs, *other.runs]
        is_ignored = side.model == other.model and all("temperature" in run.unsent for run in runs)
        if is_ignored and [*differences] == ["probe.temperature"]:
            return (
                f"{side.label} was asked just as {other.label} was: the model takes no temperature."
            )
        return None

    @cached_property
    def unranked(self) -> dict[Side, str]:
        """Why a side stays out of the ranking, although it has an effect on the common chains."""
        found: dict[Side, str] = {}
        ranked: list[Side] = []
        for side in self.comparable:
            if self.is_of_items:  # they lose nothing, so only how they were asked can matter
                if why := self.why_unlike(side, self.baseline) if side is not self.baseline else "":
                    found[side] = why
            elif loss := Loss.of(side, self._leading(side), _EFFECT):
                unlike = (self.why_unlike(side, other) for other in ranked)
                if why := next(filter(None, [*unlike, loss.too_little]), None):
                    found[side] = why
                else:
                    ranked.append(side)
        return found

    def scores(self, side: Side, baseline: Side) -> list[Score]:
        """Its headline metrics and their differences, on the common chains and on all."""
        if (side, baseline) not in self._scores:
            found: list[Score] = []
            for subset in (COMMON, None) if side.was_asked[self.common].any() else (None,):
                estimates = self._estimates(side, baseline, subset)
                found += scores_of(side.everything, estimates, subset=subset)
            self._scores[side, baseline] = found
        return self._scores[side, baseline]

    def gap(self, side: Side, other: Side) -> Gap | None:
        """One ranked side's effect minus another's."""
        rounds = {whose: self._leading(whose) for whose in (side, other)}
        if not (estimate := paired(*rounds.values()).estimate(Series(_EFFECT.name))):
            return None
        at = self.lead._replace(metric=_EFFECT.difference.name, subset=COMMON)
        difference = as_score(side.tally.clusters, at, estimate)
        greater, lesser = paired_losses(rounds, _EFFECT)
        doubt = lesser.too_little
        if not doubt and verdict_of(difference) is Verdict.ABOVE:
            with_equal_controls = verdict_of(difference, lesser.hidden_beside(greater))
            doubt = None if with_equal_controls is Verdict.ABOVE else lesser.lower_than(greater)
        if (p := side.tally.clusters.p_value(estimate, of_shares=True)) is not None:
            # The widest gap is the first step of Holm's correction, which is Bonferroni's.
            corrected = min(1.0, p * comb(len(self.comparable), 2))
            difference = difference.model_copy(update={"p": p, "p_holm": corrected})
        return Gap(difference, doubt)

    def gaps_by_wording(self, side: Side, other: Side) -> list[Score]:
        """The same under each wording on its own, if both sides crossed their wordings."""
        if not (side.tally.crosses_wordings and other.tally.crosses_wordings):
            return []
        found: Estimates = {}
        for name in side.tally.wordings:
            rounds = (self._leading(whose).under(name) for whose in (side, other))
            at = Address("all", WORDING.name, name, _EFFECT.difference.name, self.lead.format)
            if estimate := paired(*rounds).estimate(Series(_EFFECT.name)):
                found[at] = estimate
        return list(scores_of(side.everything, found, subset=COMMON))

    def _leading(self, side: Side) -> Selection:
        """Its rounds under the leading distractor, on the common chains."""
        common = replace(side.everything, chains=self._common)
        return shown_at(common.where(**side.defaults), self.lead)

    def _estimates(self, side: Side, baseline: Side, subset: str | None) -> Estimates:
        chains = self._common if subset else EVERY_CHAIN
        if self.is_of_items:
            return _of_items(side, baseline, chains)
        own = self._selections(replace(side.everything, chains=chains), side)
        found = _measured(own)
        if side is not baseline:
            theirs = self._selections(baseline.everything, baseline)
            pairs = {at: paired(rounds, theirs[at]) for at, rounds in own.items() if at in theirs}
            found |= as_differences(_measured(pairs))
        return found

    def _selections(self, everything: Selection, side: Side) -> dict[Address | None, Selection]:
        """The rounds at the default levels, under None, and at each level of a crossed factor."""
        rounds = everything.pooled()
        found: dict[Address | None, Selection] = {None: rounds.where(**side.defaults)}
        for factor in compared_factors():
            for level, own in each_level(rounds, factor, side.defaults).items():
                for format in ("sentence", self.lead.format):
                    found[Address("all", factor.name, level, format=format)] = own
        for name in side.tally.wordings if side.tally.crosses_wordings else ():
            at = Address("all", WORDING.name, name, format=self.lead.format)
            found[at] = shown_at(found[None], self.lead).under(name)
        return found


def _of_items(side: Side, baseline: Side, chains: Kept) -> Estimates:
    """As given, and in each control."""
    own = replace(side.everything, chains=chains).where(**side.defaults)
    theirs, found = baseline.everything.where(**baseline.defaults), Estimates()
    for control in (None, *own.levels(CONTROL.name)):
        at = AS_GIVEN._replace(factor=CONTROL.name, level=control) if control else AS_GIVEN
        selections = {"": own.where(control=control)}
        if side is not baseline:
            selections[DIFFERENCE_SUFFIX] = paired(selections[""], theirs.where(control=control))
        for (suffix, rounds), metric in product(selections.items(), COMPARED):
            if estimate := rounds.estimate(Series(metric)):
                found[at._replace(metric=metric + suffix)] = estimate
    return found


def _measured(selections: Mapping[Address | None, Selection]) -> Estimates:
    factors = headline_factors()
    found: Estimates = {}
    for at, rounds in selections.items():
        found |= headline(rounds, at) if at else by_level(rounds, factors, headline_metrics())
    return found
