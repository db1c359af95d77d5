"""Runs side by side, with differences from the first, paired on the chains that they share.

A model that never knew a fact cannot lose it, and so looks immune. A comparison therefore leads
with the *common* chains: those that every run was asked, and got right in a separate draw.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Chain, Score
from pkgx.design.addresses import Address
from pkgx.design.factors import compared_factors, headline_factors
from pkgx.design.metrics import DIFFERENCE_SUFFIX, Metric, headline_metrics
from pkgx.scoring.cells import Estimates, by_level, cell, is_of_shares
from pkgx.scoring.crossed import as_differences, each_level, headline
from pkgx.scoring.pairing import paired
from pkgx.scoring.sides import Entrant, Side
from pkgx.scoring.statistics import MIN_CHAINS
from pkgx.scoring.tally import Selection, Series
from pkgx.scoring.targets import leading_cell, shown_at

COMMON = "common"  # the `subset` of the cells that are of the common chains


class Gap(NamedTuple):
    difference: Score
    p: float | None  # two-sided, times the number of pairs of sides that could have been picked


class Comparison:
    def __init__(
        self, pools: Mapping[str, Sequence[Entrant]], further: Sequence[Metric] = ()
    ) -> None:
        """`pools` has the runs of each side, by its name. `further` metrics are for gates."""
        self._chains = _all_chains(run for runs in pools.values() for run in runs)
        self.sides = [Side(name, runs, self._chains, further) for name, runs in pools.items()]
        self.baseline = first = self.sides[0]
        # A side that answered other questions altogether takes no part in what is common.
        self.comparable = [side for side in self.sides if self.shared_with_baseline(side).any()]
        self.shared = np.all([first.was_asked, *(one.was_asked for one in self.comparable)], axis=0)
        self.shared &= len(self.comparable) > 1
        self.screened = [side for side in self.comparable if side.passed is not None]
        self.common = self.shared & common_to(first, *self.comparable)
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

    def has_other_distractors(self, side: Side) -> bool:
        """Whether it and the baseline met different ones on a chain that they share."""
        shared = np.array(list(self._chains))[self.shared_with_baseline(side)]
        return any(side.distractors[one] != self.baseline.distractors[one] for one in shared)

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

    def gap(self, side: Side, other: Side, metric: Metric) -> Gap | None:
        """One side minus another, under the leading distractor on the common chains."""
        pair = paired(*(self._shown(one, self.lead) for one in (side, other)))
        estimate = replace(pair, chains=self.common.astype(float)).estimate(Series(metric.name))
        if estimate is None:
            return None
        at = self.lead._replace(metric=metric.name + DIFFERENCE_SUFFIX, subset=COMMON)
        clusters = pair.tally.clusters
        p = clusters.p_value(estimate, is_of_shares(metric.name))
        pairs = comb(len(self.comparable), 2)
        return Gap(cell(clusters, at, estimate), None if p is None else min(1.0, p * pairs))

    def _shown(self, side: Side, at: Address) -> Selection:
        return shown_at(side.everything.where(**side.defaults), at)

    def _estimates(self, side: Side, baseline: Side, subset: str | None) -> Estimates:
        chains = self.common.astype(float) if subset else 1.0
        own = _selections(replace(side.everything, chains=chains), side)
        found = _measured(own)
        if side is not baseline:
            theirs = _selections(baseline.everything, baseline)
            pairs = {at: paired(rounds, theirs[at]) for at, rounds in own.items() if at in theirs}
            found |= as_differences(_measured(pairs))
        return found


def common_to(*sides: Side) -> NDArray[np.bool_]:
    """For each chain, whether they all were asked it, and passed any separate draw."""
    passed = (side.passed for side in sides if side.passed is not None)
    common: NDArray[np.bool_] = np.all([*(side.was_asked for side in sides), *passed], axis=0)
    return common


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
