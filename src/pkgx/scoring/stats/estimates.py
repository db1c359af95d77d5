"""Estimates and their standard errors.

Every figure is a smooth function of sums over chains, so its error is, to first order, a sum of
one term per chain: its influence. Means, macro averages, differences and slopes all carry that
vector along, and one variance formula serves them all.

Where rounds are unsure, a figure also carries its two extremes. Each is a figure like any other.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pkgx.core.records import Chain
from pkgx.scoring.stats import intervals
from pkgx.scoring.stats.counted import Counted
from pkgx.scoring.stats.intervals import NO_ERROR, Interval, Uncertainty
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Kept, Span
from pkgx.scoring.stats.unsure import Vector as Vector

MIN_CHAINS = 5  # fewer give no interval


class Sums(NamedTuple):
    """For each chain, the total and the number of its observations."""

    total: Vector
    number: Vector
    unsure: Span | None = None  # where unsure rounds could change them

    @property
    def means(self) -> Vector:
        means: Vector = self.total / np.maximum(self.number, 1)
        return means

    @property
    def span(self) -> Span:
        means, number = self.means[..., None], self.number[..., None]
        return self.unsure or Span(means, means, number, number)

    @property
    def has_any(self) -> Kept:
        least, most = np.sum(self.span[2:], axis=-1)
        return Kept.of(self.number > 0, least > 0, most > 0)

    def within(self, chains: Kept) -> "Sums":
        if chains is EVERY_CHAIN:
            return self
        span = None
        if self.unsure or not np.array_equal(chains.surely, chains.possibly):
            low, high, least, most = self.span
            span = Span(low, high, (least.T * chains.surely).T, (most.T * chains.possibly).T)
        return Sums(self.total * chains.as_read, self.number * chains.as_read, span)

    def minus(self, other: "Sums") -> "Sums":
        """Paired by chain: each observation, less that chain's mean in `other`."""
        span = None
        if self.unsure or other.unsure:
            own, theirs = self.span, other.span.pooled()
            span = own._replace(low=own.low - theirs.high, high=own.high - theirs.low)
        return Sums(self.total - self.number * other.means, self.number, span).within(other.has_any)

    def once_each(self) -> "Sums":
        """Each chain's mean, as its one observation."""
        span = None
        if self.unsure:
            low, high, least, most = self.unsure.pooled()
            span = Span(low, high, np.sign(least), np.sign(most))
        return Sums(self.means, np.sign(self.number), span)

    def extremes(self, weights: Vector | float = 1.0) -> Iterator["Sums"]:
        """Those that give the lowest weighted mean, and then the highest."""
        low, high, least, most = self.span
        weighted = (low, high, (least.T * weights).T, (most.T * weights).T)
        flat = Span(*(part.ravel() for part in weighted))
        for values, chosen in zip((low, high), flat.numbers(), strict=True):
            number = np.where(chosen == flat.most, most.ravel(), least.ravel()).reshape(most.shape)
            yield Sums((values * number).sum(axis=1), number.sum(axis=1))


class Extremes(NamedTuple):
    """An estimate with every unsure round counted against it, and with every one counted for."""

    low: "Estimate"
    high: "Estimate"
    may_vanish: bool = False  # it could be left with no observation


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Vector
    share: Vector  # each chain's weight in it; they sum to 1
    n: int
    fewest_chains: int  # behind any one of its terms
    counted: tuple[Counted, ...] = ()  # its n observations; empty if they are not known
    unsure: Extremes | None = None

    def __bool__(self) -> bool:
        """False if it has no value, although unsure rounds could give it one."""
        return self.fewest_chains > 0

    @property
    def extremes(self) -> Extremes:
        return self.unsure or Extremes(self, self)

    @property
    def cases(self) -> list["Estimate"]:
        """As it was read, and then any extremes."""
        return [self, *self.unsure[:2]] if self.unsure else [self]

    @staticmethod
    def mean(
        sums: Sums,
        weights: Vector | float = 1.0,
        counted: tuple[Counted, ...] = (),
        full_weights: Vector | float = 1.0,
    ) -> "Estimate | None":
        """`full_weights` are those that the chains would have if no round had failed."""
        unsure = None
        if sums.unsure:
            low, high = (Estimate.mean(case, full_weights) for case in sums.extremes(full_weights))
            unsure = Extremes(low, high, not sums.unsure.least.any()) if low and high else None
        total, number = sums.total * weights, sums.number * weights
        if (size := number.sum()) == 0:
            return unsure and Estimate(0, total, number, 0, 0, unsure=unsure)
        value, n = float(total.sum() / size), int(sums.number.sum())
        influence, chains = (total - value * number) / size, int(np.count_nonzero(number))
        return Estimate(value, influence, number / size, n, chains, counted, unsure)

    @staticmethod
    def combine(
        terms: Sequence[tuple[float, "Estimate"]], value: float | None = None
    ) -> "Estimate":
        """A weighted sum; or, given its `value`, any function with these derivatives."""
        apart = [term for _, term in terms] if value is None else [terms[0][1]]  # n is of these
        is_known = all(term.counted for term in apart)
        unsure = None
        if value is None and any(term.unsure for term in apart):
            ends = [(weight, term.extremes) for weight, term in terms]
            unsure = Extremes(
                Estimate.combine([(by, it.low if by > 0 else it.high) for by, it in ends]),
                Estimate.combine([(by, it.high if by > 0 else it.low) for by, it in ends]),
                any(it.may_vanish for _, it in ends),
            )
        return Estimate(
            sum(weight * term.value for weight, term in terms) if value is None else value,
            np.sum([weight * term.influence for weight, term in terms], axis=0),
            np.mean([term.share for _, term in terms], axis=0),
            sum(term.n for term in apart),
            min(term.fewest_chains for _, term in terms),
            tuple(part for term in apart for part in term.counted) if is_known else (),
            unsure,
        )

    @staticmethod
    def average(terms: Sequence["Estimate"]) -> "Estimate":
        """Of those that have a value. Unsure rounds may decide which those are."""
        valued = [term for term in terms if term] or terms
        average = Estimate.combine([(1 / len(valued), term) for term in valued])
        if not any(term.extremes.may_vanish or not term for term in terms):
            return average
        lows, highs, may_vanish = zip(*(term.extremes for term in terms), strict=True)
        low, high = (np.array([case.value for case in cases]) for cases in (lows, highs))
        chosen = Span(low, high, 1.0 - np.array(may_vanish), np.ones(len(terms))).numbers()
        lowest, highest = (Estimate.average([*it]) for it in map(compress, (lows, highs), chosen))
        return replace(average, unsure=Extremes(lowest, highest))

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
    fitted = Estimate.combine([(by / spread, term) for by, term in derivatives], value)
    if not any(term.unsure for term in (x, y, xx, xy)):
        return fitted
    # Each of the four means, none of which is negative, is taken at its worst on its own.
    xs, ys, xxs, xys = (
        np.array([term.extremes.low.value, term.extremes.high.value]) for term in (x, y, xx, xy)
    )
    covariances, spreads = xys - (xs * ys)[::-1], xxs - (xs * xs)[::-1]
    slopes = np.divide.outer(covariances, spreads) if spreads[0] > 1e-9 else [-np.inf, np.inf]
    low, high = (replace(fitted, value=float(end(slopes))) for end in (np.min, np.max))
    return replace(fitted, unsure=Extremes(low, high))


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
        """95%, of one case: `cells.cell` joins them.

        `of_shares` is for a difference between shares, and `outlier` for any other mean.
        """
        if math.isinf(estimate.value) or (found := self.uncertainty(estimate)) is None:
            return None
        if is_share:
            return intervals.of_share(estimate.value, found, estimate.n)
        if of_shares:
            return intervals.of_difference(estimate.value, found)
        return intervals.of_mean(estimate.value, found, outlier)

    def p_value(self, estimate: Estimate, of_shares: bool = False) -> float | None:
        """Two-sided, against 0, with unsure rounds at their worst."""
        p_values = [
            intervals.p_value(case.value, found, of_shares)
            if math.isfinite(case.value) and (found := self.uncertainty(case))
            else None
            for case in estimate.cases
        ]
        return worst_p(p_values, [case.value for case in estimate.cases])

    def _over_pairs(self, vector: Vector) -> float:
        return float(self._signs @ (self._members @ vector) ** 2)


def worst_p(p_values: Sequence[float | None], values: Sequence[float]) -> float | None:
    """Of an estimate's cases. If they lie on both sides of 0, then some other case is at 0."""
    if p_values[0] is None:
        return None
    if min(values) < 0 < max(values):
        return 1.0
    return max(1.0 if p is None else p for p in p_values)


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
