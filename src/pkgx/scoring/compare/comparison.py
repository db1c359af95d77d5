"""Runs side by side, with differences from the first, paired on the chains that they share.

A model that never knew a fact cannot lose it, and so looks immune. A comparison therefore leads
with the *common* chains: those that every run was asked, and got right in a separate draw.
"""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from math import comb
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Chain, Score
from pkgx.design.addresses import Address
from pkgx.design.factors import compared_factors, headline_factors
from pkgx.design.metrics import LOW_CONTROL, METRICS, Metric, headline_metrics
from pkgx.scoring.cells.crossed import as_differences, each_level, headline
from pkgx.scoring.cells.grid import Estimates, by_level, cell, is_of_shares
from pkgx.scoring.cells.pairs import paired
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.compare.sides import Entrant, Side
from pkgx.scoring.compare.targets import leading_cell, shown_at
from pkgx.scoring.stats.estimates import MIN_CHAINS, Sums
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Kept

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
            f"{self.side.name} has too little to lose: it gets only {self.control:.1%} right in "
            f"the control, and it takes over {LOW_CONTROL:.0%}."
        )

    def hidden_beside(self, other: "Loss") -> float:
        """How much more it would lose at the same rate, with a control as high as `other`'s."""
        return max(0, self.lost) * max(0, other.control / self.control - 1)

    def lower_than(self, other: "Loss") -> str:
        return (
            f"{self.side.name} has less to lose: it gets {self.control:.1%} right in the control, "
            f"and {other.side.name} gets {other.control:.1%}."
        )


def paired_losses(rounds: Mapping[Side, Selection], metric: Metric) -> list[Loss]:
    """Those of two sides, in the rounds that both have. There must be some."""
    (side, own), (other, theirs) = rounds.items()
    chains = Kept.of(paired(own, theirs).sums(Series(metric.name)).number > 0)
    found = (
        Loss.of(whose, Selection(first.tally, paired(first, second).rows, chains), metric)
        for whose, first, second in ((side, own, theirs), (other, theirs, own))
    )
    return [loss for loss in found if loss]


class Gap(NamedTuple):
    difference: Score
    p: float | None  # two-sided, times the number of pairs of sides that could have been picked
    doubt: str | None  # why the controls alone could account for it


class Comparison:
    def __init__(
        self,
        pools: Mapping[str, Sequence[Entrant]],
        further: Sequence[Metric] = (),
        allowed: Sequence[str] = (),
    ) -> None:
        """`pools` has the runs of each side, by its name. `further` metrics are for gates.

        `allowed` names the settings in which the user lets the runs differ.
        """
        self._allowed = tuple(f"{name}." for name in allowed)
        self._chains = _all_chains(run for runs in pools.values() for run in runs)
        self.sides = [Side(name, runs, self._chains, further) for name, runs in pools.items()]
        self.baseline = first = self.sides[0]
        # A side that answered other questions altogether takes no part in what is common.
        self.comparable = [side for side in self.sides if self.shared_with_baseline(side).any()]
        self.shared = np.all([first.was_asked, *(one.was_asked for one in self.comparable)], axis=0)
        self.shared &= len(self.comparable) > 1
        self.screened = [side for side in self.comparable if side.passed is not None]
        passed = (side.passed for side in (first, *self.comparable) if side.passed is not None)
        self._common = reduce(and_, passed, Kept.of(self.shared))
        self.common = np.asarray(self._common.as_read, dtype=bool)
        self._cells: dict[tuple[Side, Side], list[Score]] = {}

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
                f"{side.name} and {other.name} were not asked or judged alike, since they differ "
                f"in {', '.join(names)}. If you mean them to, add "
                f"--allow {shlex.quote(','.join(names))}."
            )
        runs = [*side.runs, *other.runs]
        is_ignored = side.model == other.model and all("temperature" in run.unsent for run in runs)
        if is_ignored and [*differences] == ["probe.temperature"]:
            return (
                f"{side.name} was asked just as {other.name} was: the model takes no temperature."
            )
        return None

    @cached_property
    def unranked(self) -> dict[Side, str]:
        """Why a side stays out of the ranking, although it has an effect on the common chains."""
        found: dict[Side, str] = {}
        ranked: list[Side] = []
        for side in self.comparable:
            if loss := Loss.of(side, self._leading(side), _EFFECT):
                unlike = (self.why_unlike(side, other) for other in ranked)
                if why := next(filter(None, [*unlike, loss.too_little]), None):
                    found[side] = why
                else:
                    ranked.append(side)
        return found

    def cells(self, side: Side, baseline: Side) -> list[Score]:
        """Its headline metrics and their differences, on the common chains and on all."""
        if (side, baseline) not in self._cells:
            has_common = side.was_asked[self.common].any()
            self._cells[side, baseline] = [
                cell(side.everything.tally.clusters, at._replace(subset=subset), estimate)
                for subset in ((COMMON, None) if has_common else (None,))
                for at, estimate in self._estimates(side, baseline, subset).items()
            ]
        return self._cells[side, baseline]

    def gap(self, side: Side, other: Side) -> Gap | None:
        """One ranked side's effect minus another's."""
        rounds = {whose: self._leading(whose) for whose in (side, other)}
        pair = paired(*rounds.values())
        if not (estimate := pair.estimate(Series(_EFFECT.name))):
            return None
        at = self.lead._replace(metric=_EFFECT.difference.name, subset=COMMON)
        clusters = pair.tally.clusters
        difference = cell(clusters, at, estimate)
        p = clusters.p_value(estimate, is_of_shares(_EFFECT.name))
        pairs = comb(len(self.comparable), 2)
        greater, lesser = paired_losses(rounds, _EFFECT)
        doubt = lesser.too_little
        if not doubt and 0 < (difference.ci_low or 0) <= lesser.hidden_beside(greater):
            doubt = lesser.lower_than(greater)
        return Gap(difference, None if p is None else min(1.0, p * pairs), doubt)

    def _leading(self, side: Side) -> Selection:
        """Its rounds under the leading distractor, on the common chains."""
        common = replace(side.everything, chains=self._common)
        return shown_at(common.where(**side.defaults), self.lead)

    def _estimates(self, side: Side, baseline: Side, subset: str | None) -> Estimates:
        chains = self._common if subset else EVERY_CHAIN
        own = _selections(replace(side.everything, chains=chains), side)
        found = _measured(own)
        if side is not baseline:
            theirs = _selections(baseline.everything, baseline)
            pairs = {at: paired(rounds, theirs[at]) for at, rounds in own.items() if at in theirs}
            found |= as_differences(_measured(pairs))
        return found


def _all_chains(runs: Iterable[Entrant]) -> dict[str, Chain | None]:
    """An imported round may name a chain that was never released."""
    found: dict[str, Chain | None] = {}
    for run in runs:
        known = {chain.id: chain for chain in run.chains}
        for round in run.rounds():
            found[round.chain] = found.get(round.chain) or known.get(round.chain)
    return found


def _selections(everything: Selection, side: Side) -> dict[Address | None, Selection]:
    """The rounds at the default levels, under None, and at each level of each crossed factor."""
    rounds = everything.pooled()
    found: dict[Address | None, Selection] = {None: rounds.where(**side.defaults)}
    for factor in compared_factors():
        for level, own in each_level(rounds, factor, side.defaults).items():
            found[Address("all", factor.name, level)] = own
    return found


def _measured(selections: Mapping[Address | None, Selection]) -> Estimates:
    factors = headline_factors()
    found: Estimates = {}
    for at, rounds in selections.items():
        found |= headline(rounds, at) if at else by_level(rounds, factors, headline_metrics())
    return found
