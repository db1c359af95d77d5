"""Estimates and their standard errors.

Every figure is a smooth function of sums over chains, so its error is, to first order, a sum of
one term per chain: its influence. Means, macro averages, differences and slopes all carry that
vector along, and one variance formula serves them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pkgx.core.records import Chain
from pkgx.scoring import intervals
from pkgx.scoring.counted import Counted
from pkgx.scoring.intervals import NO_ERROR, Interval, Uncertainty

Vector = NDArray[np.float64]

MIN_CHAINS = 5  # fewer give no interval


class Sums(NamedTuple):
    """For each chain, the total and the number of its observations."""

    total: Vector
    number: Vector

    @property
    def means(self) -> Vector:
        means: Vector = self.total / np.maximum(self.number, 1)
        return means

    def minus(self, other: "Sums") -> "Sums":
        """Paired by chain: each observation, less that chain's mean in `other`."""
        both = other.number > 0
        return Sums((self.total - self.number * other.means) * both, self.number * both)


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Vector
    share: Vector  # each chain's weight in it; they sum to 1
    n: int
    fewest_chains: int  # behind any one of its terms
    counted: tuple[Counted, ...] = ()  # its n observations; empty if they are not known

    @staticmethod
    def mean(
        sums: Sums, weights: Vector | float = 1.0, counted: tuple[Counted, ...] = ()
    ) -> "Estimate | None":
        total, number = sums.total * weights, sums.number * weights
        if (size := number.sum()) == 0:
            return None
        value = float(total.sum() / size)
        influence, chains = (total - value * number) / size, int(np.count_nonzero(number))
        return Estimate(value, influence, number / size, int(sums.number.sum()), chains, counted)

    @staticmethod
    def combine(
        terms: Sequence[tuple[float, "Estimate"]], value: float | None = None
    ) -> "Estimate":
        """A weighted sum; or, given its `value`, any function with these derivatives."""
        apart = [term for _, term in terms] if value is None else [terms[0][1]]  # n is of these
        is_known = all(term.counted for term in apart)
        return Estimate(
            sum(weight * term.value for weight, term in terms) if value is None else value,
            np.sum([weight * term.influence for weight, term in terms], axis=0),
            np.mean([term.share for _, term in terms], axis=0),
            sum(term.n for term in apart),
            min(term.fewest_chains for _, term in terms),
            tuple(part for term in apart for part in term.counted) if is_known else (),
        )

    @staticmethod
    def average(terms: Sequence["Estimate"]) -> "Estimate":
        return Estimate.combine([(1 / len(terms), term) for term in terms])

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate.combine([(1, self), (-1, other)])

    @property
    def chains(self) -> int:
        return int(np.count_nonzero(self.share))


def slope(x: Estimate, y: Estimate, xx: Estimate, xy: Estimate) -> Estimate | None:
    """The least-squares slope of y on x, from the means of x, y and their products."""
    spread = xx.value - x.value**2
    if spread < 1e-9:
        return None
    value = (xy.value - x.value * y.value) / spread
    derivatives = ((2 * value * x.value - y.value, x), (-x.value, y), (-value, xx), (1, xy))
    return Estimate.combine([(by / spread, term) for by, term in derivatives], value)


class Clusters:
    """Which chains are correlated: those that share a fact.

    The variance sums the product of influences over every such pair, as dyadic-robust estimators
    do. Squaring the sum over each fact's chains would count a pair once for each shared fact.
    Shared facts form runs, and a run has one link fewer than facts, so subtracting the same square
    for each link counts a pair once for each run, in time linear in the chains.
    """

    def __init__(self, chains: Sequence[Chain | None]) -> None:
        groups: dict[object, int] = {}
        rows, columns, signs = [], [], []
        for column, chain in enumerate(chains):
            members: dict[object, int] = {column: 1}  # an unknown chain stands alone
            if chain:
                facts = [hop.fact for hop in chain.hops]
                members = dict.fromkeys(facts, 1)
                for hop in chain.hops:
                    members |= {(facts[parent], hop.fact): -1 for parent in hop.needs.values()}
            for member, sign in members.items():
                if member not in groups:
                    groups[member] = len(groups)
                    signs.append(sign)
                rows.append(groups[member])
                columns.append(column)
        shape = (len(groups), len(chains))
        self._members = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
        self._signs = np.array(signs, dtype=float)

    def independent(self, share: Vector) -> float:
        """How many independent chains these are worth, if all that share a fact behave as one."""
        return _count(self._over_pairs(share))

    def uncertainty(self, estimate: Estimate) -> Uncertainty | None:
        """Never less than by chain alone. None for too few chains."""
        if estimate.fewest_chains < MIN_CHAINS:
            return None
        influence, share = estimate.influence, estimate.share
        chains, independent = _count(float(share @ share)), self.independent(share)
        squares = influence * influence
        by_chain = float(squares.sum())
        error, freedom = _error(by_chain, chains), chains - 1
        if (by_fact := _error(self._over_pairs(influence), independent)) >= error - NO_ERROR:
            error, freedom = by_fact, independent - 1
        dissenters = skew = 0.0
        if error > NO_ERROR:
            dissenters = by_chain**2 / float(squares @ squares)
            # Chains that move together lengthen the tail as much as they raise the variance.
            skew = float(squares @ influence) / by_chain * error**2 / by_chain
        return Uncertainty(error, freedom, chains, independent, dissenters, skew)

    def interval(
        self,
        estimate: Estimate,
        is_share: bool = False,
        outlier: float | None = 1,
        of_shares: bool = False,
    ) -> Interval | None:
        """95%. `of_shares` is for a difference between shares, and `outlier` for any other mean."""
        if (found := self.uncertainty(estimate)) is None:
            return None
        if is_share:
            return intervals.of_share(estimate.value, found, estimate.n)
        if of_shares:
            return intervals.of_difference(estimate.value, found)
        return intervals.of_mean(estimate.value, found, outlier)

    def p_value(self, estimate: Estimate, of_shares: bool = False) -> float | None:
        """Two-sided, against 0."""
        found = self.uncertainty(estimate)
        return None if found is None else intervals.p_value(estimate.value, found, of_shares)

    def _over_pairs(self, vector: Vector) -> float:
        return float(self._signs @ (self._members @ vector) ** 2)


def _count(overlap: float) -> float:
    """`overlap` is 1/G for G independent clusters of equal weight."""
    return 1 / min(max(overlap, 1e-12), 0.5)


def _error(variance: float, clusters: float) -> float:
    return math.sqrt(max(variance, 0) * clusters / (clusters - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment (1979)."""
    adjusted, running = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        running = max(running, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, running)
    return adjusted
