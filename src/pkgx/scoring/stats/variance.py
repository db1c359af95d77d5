"""The one variance formula: an estimate's standard error, from its influences."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from pkgx.core.records import Chain
from pkgx.core.structures import PAIR
from pkgx.scoring.stats import intervals
from pkgx.scoring.stats.estimates import Estimate, worst_p
from pkgx.scoring.stats.intervals import NO_ERROR, Interval, Uncertainty, t_quantile
from pkgx.scoring.stats.units import Indices, Units
from pkgx.scoring.stats.unsure import Vector

MIN_CHAINS = 5  # fewer give no interval


class _Pairs(NamedTuple):
    """Who is in which cluster. A member is a chain, or else a unit."""

    clusters: Indices
    members: Indices  # one for each of `clusters`
    signs: Vector  # of each cluster's square

    def sum(self, by_member: Vector) -> float:
        """Of the product of two members' values, over every pair that shares a cluster."""
        by_cluster = np.bincount(self.clusters, by_member[self.members], len(self.signs))
        return float(self.signs.dot(by_cluster * by_cluster))

    def within(self, chains: Indices, wordings: Indices) -> "_Pairs":
        """Of units with these chains and wordings. Two must then share their wording too."""
        first, end = (self.members.searchsorted(chains, side) for side in ("left", "right"))
        sizes, count = end - first, wordings.max() + 1
        units = np.arange(len(chains)).repeat(sizes)
        places = np.arange(len(units)) + (first - sizes.cumsum() + sizes)[units]
        keys = self.clusters[places] * count + wordings[units]
        distinct, clusters = np.unique(keys, return_inverse=True)
        return _Pairs(clusters, units, self.signs[distinct // count])


class ByWording(NamedTuple):
    """An estimate's variance in two parts: `between` plus `across`.

    If the wordings' true values have the variance s², `between` is about `noise + leverage * s²`.
    For W wordings and n units that share no fact, `leverage` is 1/W - 1/n.
    """

    wordings: float  # their number, or fewer if their weights are unequal
    between: float  # from the pairs of units that share a wording
    across: float  # from those that share a fact, but not their wording
    noise: float
    leverage: float
    of_one_unit: float  # the variance of one chain's result under one wording

    @property
    def spread(self) -> tuple[float, Interval]:
        """That s, with its chi-square interval."""
        from scipy import special

        freedom = self.wordings - 1
        value, low, high = (
            math.sqrt(max(self.between * freedom / quantile - self.noise, 0) / self.leverage)
            for quantile in (freedom, *special.chdtri(freedom, [0.025, 0.975]))
        )
        return value, (low, high)


class Clusters:
    """Which chains are correlated: those that share a fact, and those that share a wording.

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
        clusters, columns = np.array(members, np.intp).reshape(-1, 2).T.copy()
        self._facts = _Pairs(clusters, columns, np.array(list(signs.values()), dtype=float))
        self._worded: dict[tuple[Units, ...], tuple[Indices, _Pairs]] = {}

    def independent(self, share: Vector) -> float:
        """How many independent chains these are worth, if all that share a fact behave as one."""
        return _count(self._facts.sum(share))

    def uncertainty(self, estimate: Estimate) -> Uncertainty | None:
        """Never less than by chain alone, or by fact alone. None for too few chains."""
        if estimate.fewest_chains < MIN_CHAINS or math.isinf(estimate.value):
            return None
        found = self._by_fact(estimate)
        worded = self._by_wording(estimate, found)
        return _widened(found, worded) if worded else found

    def by_wording(self, estimate: Estimate) -> ByWording | None:
        """None unless some wording has several chains, which tells its effect from theirs."""
        found = self._by_wording(estimate, self._by_fact(estimate))
        return found if found and found.leverage > NO_ERROR else None

    def _by_fact(self, estimate: Estimate) -> Uncertainty:
        """For just the wordings that were asked."""
        influence, share = estimate.influence, estimate.share
        chains, independent = _count(float(share.dot(share))), self.independent(share)
        squares = influence * influence
        by_chain = float(squares.sum())
        error, freedom = _error(by_chain, chains), chains - 1
        if (by_fact := _error(self._facts.sum(influence), independent)) >= error - NO_ERROR:
            error, freedom = by_fact, independent - 1
        dissenters = skew = 0.0
        if error > NO_ERROR:
            dissenters = by_chain**2 / float(squares.dot(squares))
            # Chains that move together lengthen the tail as much as they raise the variance.
            skew = float(squares.dot(influence)) / by_chain * error**2 / by_chain
        return Uncertainty(error, freedom, chains, independent, dissenters, skew)

    def _by_wording(self, estimate: Estimate, by_fact: Uncertainty) -> ByWording | None:
        """Two-way clustering (Cameron, Gelbach and Miller, 2011). None for a single wording."""
        if not estimate.split:
            return None
        error, freedom = by_fact.error, by_fact.freedom
        wordings, both = self._pairs_of(tuple(estimate.split))
        influence, weight = map(np.concatenate, zip(*estimate.split.values(), strict=True))
        share = weight / weight.sum()
        shares, sums = np.bincount(wordings, share), np.bincount(wordings, influence)
        if np.count_nonzero(shares) < 2:
            return None
        # The chances that two units, drawn by weight, share their wording; and a fact as well.
        same_wording, same_both = float(shares.dot(shares)), both.sum(share)
        count = _count(same_wording)
        correction = count / (count - 1)
        # The part of `error` that comes from pairs of one wording, which `between` has too.
        within = both.sum(influence) * (freedom + 1) / freedom
        across = (error**2 - within) * correction
        return ByWording(
            count,
            between=float(sums.dot(sums)) * correction,
            across=across,
            noise=error**2 - across,
            leverage=same_wording - same_both,
            of_one_unit=within / same_both,
        )

    def _pairs_of(self, units: tuple[Units, ...]) -> tuple[Indices, _Pairs]:
        """Each unit's wording as a number, and the units that share both that and a fact."""
        if units not in self._worded:
            names = [str(name) for own in units for name in own.wordings]
            wordings = np.unique(names, return_inverse=True)[1]
            chains = np.concatenate([own.chains for own in units])
            self._worded[units] = wordings, self._facts.within(chains, wordings)
        return self._worded[units]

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


def _widened(found: Uncertainty, worded: ByWording) -> Uncertainty:
    """With the wordings counted, if they widen the interval.

    Each part of the variance gets Student's t for its own degrees of freedom (Banerjee, 1961). So
    with two wordings, their part is multiplied by 12.7, however many chains there are.
    """
    by_fact, by_wording = t_quantile(found.freedom), t_quantile(worded.wordings - 1)
    margin = math.sqrt(max(by_wording**2 * worded.between + by_fact**2 * worded.across, 0))
    if margin <= by_fact * found.error + NO_ERROR:
        return found
    # `across` can be negative, and the two parts may then even sum to nothing.
    least = max(found.error, margin / max(by_fact, by_wording))
    error = math.sqrt(max(worded.between + worded.across, least**2))
    return found._replace(error=error, freedom=intervals.freedom_for(margin / error))


def _clusters_of(chain: Chain) -> dict[Hashable, int]:
    """Each with the sign of its square: 1 for a fact, and -1 for a link between two facts."""
    clusters: dict[Hashable, int] = {hop.fact: 1 for hop in chain.hops}
    for hop in chain.hops:
        for parent in hop.needs.values():
            clusters[chain.hops[parent].fact, hop.fact] = -1
    if chain.structure == PAIR and len(clusters) == 2:  # its two facts are linked, either way round
        clusters[frozenset(clusters)] = -1
    return clusters


def _count(overlap: float) -> float:
    """`overlap` is 1/G for G independent clusters of equal weight."""
    return 1 / min(max(overlap, 1e-12), 0.5)


def _error(variance: float, clusters: float) -> float:
    return math.sqrt(max(variance, 0) * clusters / (clusters - 1))
