"""The one variance formula: an estimate's standard error, from its influences by chain."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from pkgx.core.records import Chain
from pkgx.scoring.stats import intervals
from pkgx.scoring.stats.estimates import Estimate, worst_p
from pkgx.scoring.stats.intervals import NO_ERROR, Interval, Uncertainty
from pkgx.scoring.stats.unsure import Vector

MIN_CHAINS = 5  # fewer give no interval


class Clusters:
    """Which chains are correlated: those that share a fact.

    The variance sums the product of influences over every such pair, as dyadic-robust estimators
    do. Squaring the sum over each fact's chains would count a pair once for each shared fact.
    Shared facts form runs, and a run has one link fewer than facts, so subtracting the same square
    for each link counts a pair once for each run, in time linear in the chains.
    """

    def __init__(self, chains: Sequence[Chain | None]) -> None:
        numbers: dict[Hashable, int] = {}
        signs: dict[Hashable, int] = {}
        members = []  # each is a cluster's number, and a chain in it
        for column, chain in enumerate(chains):
            # An unknown chain stands alone.
            own: dict[Hashable, int] = _clusters_of(chain) if chain else {column: 1}
            signs |= own
            members += [(numbers.setdefault(cluster, len(numbers)), column) for cluster in own]
        self._clusters, self._chains = np.array(members, np.intp).reshape(-1, 2).T.copy()
        self._signs = np.array(list(signs.values()), dtype=float)

    def _over_pairs(self, by_chain: Vector) -> float:
        """The sum of the product of two chains' values, over every correlated pair."""
        by_cluster = np.bincount(self._clusters, by_chain[self._chains])
        return float(self._signs.dot(by_cluster * by_cluster))

    def independent(self, share: Vector) -> float:
        """How many independent chains these are worth, if all that share a fact behave as one."""
        return _count(self._over_pairs(share))

    def uncertainty(self, estimate: Estimate) -> Uncertainty | None:
        """Never less than by chain alone. None for too few chains."""
        if estimate.fewest_chains < MIN_CHAINS or math.isinf(estimate.value):
            return None
        influence, share = estimate.influence, estimate.share
        chains, independent = _count(float(share.dot(share))), self.independent(share)
        squares = influence * influence
        by_chain = float(squares.sum())
        error, freedom = _error(by_chain, chains), chains - 1
        if (by_fact := _error(self._over_pairs(influence), independent)) >= error - NO_ERROR:
            error, freedom = by_fact, independent - 1
        dissenters = skew = 0.0
        if error > NO_ERROR:
            dissenters = by_chain**2 / float(squares.dot(squares))
            # Chains that move together lengthen the tail as much as they raise the variance.
            skew = float(squares.dot(influence)) / by_chain * error**2 / by_chain
        return Uncertainty(error, freedom, chains, independent, dissenters, skew)

    def interval(
        self,
        estimate: Estimate,
        is_share: bool = False,
        outlier: float | None = 1,
        of_shares: bool = False,
    ) -> Interval | None:
        """95%, of one of an estimate's cases. `grid.figures` joins them.

        `of_shares` is for a difference between shares, and `outlier` for any other mean.
        """
        if (found := self.uncertainty(estimate)) is None:
            return None
        if is_share:
            return intervals.of_share(estimate.value, found, estimate.n)
        if of_shares:
            return intervals.of_difference(estimate.value, found)
        return intervals.of_mean(estimate.value, found, outlier)

    def p_value(self, estimate: Estimate, of_shares: bool = False) -> float | None:
        """Two-sided, against 0, with unsure rounds at their worst."""
        p_values = []
        for case in estimate.cases:
            found = self.uncertainty(case)
            p_values.append(intervals.p_value(case.value, found, of_shares) if found else None)
        return worst_p(p_values, [case.value for case in estimate.cases])


def _clusters_of(chain: Chain) -> dict[Hashable, int]:
    """Each with the sign of its square: 1 for a fact, and -1 for a link between two facts."""
    clusters: dict[Hashable, int] = {hop.fact: 1 for hop in chain.hops}
    for hop in chain.hops:
        for parent in hop.needs.values():
            clusters[chain.hops[parent].fact, hop.fact] = -1
    return clusters


def _count(overlap: float) -> float:
    """`overlap` is 1/G for G independent clusters of equal weight."""
    return 1 / min(max(overlap, 1e-12), 0.5)


def _error(variance: float, clusters: float) -> float:
    return math.sqrt(max(variance, 0) * clusters / (clusters - 1))
