"""Estimates, each with the part that every chain plays in its error.

Every estimate is a smooth function of sums over chains, so its error is, to first order, a sum of
one term per chain: its influence. Means, macro averages, differences and slopes all carry that
vector along, and the formula in `variance.py` serves them all.

Where rounds are unsure, an estimate also carries its two extremes. Each is an estimate too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from operator import add
from typing import NamedTuple

import numpy as np

from pkgx.scoring.stats.units import Indices, Split, UnitSums, split_of_mean, split_of_sum
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Kept, Span, Vector


class Sums(NamedTuple):
    """For each chain, the total and the number of its observations."""

    total: Vector
    number: Vector
    unsure: Span | None = None  # where unsure rounds could change them
    by_unit: tuple[UnitSums, ...] = ()  # the same sums by chain and wording, if there are several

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
        if not self.unsure:
            return Kept.of(self.number > 0)
        _, _, least, most = self.unsure
        return Kept.of(self.number > 0, least.sum(axis=-1) > 0, most.sum(axis=-1) > 0)

    def within(self, chains: Kept) -> "Sums":
        if chains is EVERY_CHAIN:
            return self
        span = None
        if self.unsure or chains.is_in_doubt:
            low, high, least, most = self.span
            span = Span(low, high, (least.T * chains.surely).T, (most.T * chains.possibly).T)
        kept = chains.as_read
        return Sums(self.total * kept, self.number * kept, span, self.units_times(kept))

    def units_times(self, by_chain: Vector | float) -> tuple[UnitSums, ...]:
        return tuple(side.times(by_chain) for side in self.by_unit)

    def units_scaled_to(self, number: Vector) -> tuple[UnitSums, ...]:
        """As if each chain had so many observations, with the same means."""
        return self.units_times(number / np.maximum(self.number, 1))

    def minus(self, other: "Sums") -> "Sums":
        """Paired by chain: each observation, less that chain's mean in `other`."""
        span = None
        if self.unsure or other.unsure:
            own, theirs = self.span, other.span.pooled()
            span = own._replace(low=own.low - theirs.high, high=own.high - theirs.low)
        by_unit = (*self.by_unit, *map(UnitSums.negated, other.units_scaled_to(self.number)))
        total = self.total - self.number * other.means
        return Sums(total, self.number, span, by_unit).within(other.has_any)

    def once_each(self) -> "Sums":
        """Each chain's mean, as its one observation."""
        span = None
        if self.unsure:
            low, high, least, most = self.unsure.pooled()
            span = Span(low, high, np.sign(least), np.sign(most))
        number = np.sign(self.number)
        return Sums(self.means, number, span, self.units_scaled_to(number))

    def extremes(self, weights: Vector | float = 1.0) -> Iterator["Sums"]:
        """Those that give the lowest weighted mean, and then the highest.

        The wordings are taken to differ in them as they do in the rounds as read.
        """
        low, high, least, most = self.span
        weighted_least, weighted_most = (least.T * weights).T, (most.T * weights).T
        flat = Span(low.ravel(), high.ravel(), weighted_least.ravel(), weighted_most.ravel())
        for values, chosen in zip((low, high), flat.numbers(), strict=True):
            number = np.where(chosen.reshape(most.shape) == weighted_most, most, least)
            yield Sums((values * number).sum(axis=1), number.sum(axis=1), None, self.by_unit)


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
    unsure: Extremes | None = None
    split: Split = field(default_factory=dict)  # its influences by chain and wording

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
        sums: Sums, weights: Vector | float = 1.0, full_weights: Vector | float = 1.0
    ) -> "Estimate | None":
        """`full_weights` are those that the chains would have if no round had failed."""
        unsure = None
        if sums.unsure:
            low, high = (Estimate.mean(case, full_weights) for case in sums.extremes(full_weights))
            unsure = Extremes(low, high, not sums.unsure.least.any()) if low and high else None
        chains = int(np.count_nonzero(sums.number))
        if not chains:
            return unsure and Estimate(0, sums.total, sums.number, 0, 0, unsure)
        total, number = sums.total * weights, sums.number * weights
        size = float(number.sum())
        value, n = float(total.sum()) / size, int(sums.number.sum())
        influence, split = (total - value * number) / size, split_of_mean(sums.units_times(weights))
        return Estimate(value, influence, number / size, n, chains, unsure, split)

    @staticmethod
    def combine(terms: Sequence[tuple[float, "Estimate"]]) -> "Estimate":
        """A weighted sum."""
        unsure = None
        if any(term.unsure for _, term in terms):
            ends = [(weight, term.extremes) for weight, term in terms]
            unsure = Extremes(
                Estimate.combine([(by, end.low if by > 0 else end.high) for by, end in ends]),
                Estimate.combine([(by, end.high if by > 0 else end.low) for by, end in ends]),
                any(end.may_vanish for _, end in ends),
            )
        return Estimate(
            sum(weight * term.value for weight, term in terms),
            reduce(add, [weight * term.influence for weight, term in terms]),
            reduce(add, [term.share for _, term in terms]) / len(terms),
            sum(term.n for _, term in terms),
            min(term.fewest_chains for _, term in terms),
            unsure,
            split_of_sum([(weight, term.split) for weight, term in terms]),
        )

    @staticmethod
    def average(terms: Sequence["Estimate"]) -> "Estimate":
        """Of those that have a value. Unsure rounds may decide which those are."""
        valued = [term for term in terms if term] or terms
        average = Estimate.combine([(1 / len(valued), term) for term in valued])
        if all(term and not term.extremes.may_vanish for term in terms):
            return average
        lows, highs, may_vanish = zip(*(term.extremes for term in terms), strict=True)
        low, high = (np.array([case.value for case in cases]) for cases in (lows, highs))
        span = Span(low, high, 1.0 - np.array(may_vanish), np.ones(len(terms)))
        for_low, for_high = span.numbers()
        lowest = Estimate.average(list(compress(lows, for_low)))
        highest = Estimate.average(list(compress(highs, for_high)))
        return replace(average, unsure=Extremes(lowest, highest))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate.combine([(1, self), (-1, other)])

    def merged(self, into: Indices) -> "Estimate":
        """With each chain counted as part of the one that `into` names, so that they are paired."""
        influence, share = (
            np.bincount(into, own, len(into)).astype(float) for own in (self.influence, self.share)
        )
        if unsure := self.unsure:
            unsure = unsure._replace(low=unsure.low.merged(into), high=unsure.high.merged(into))
        return replace(self, influence=influence, share=share, unsure=unsure)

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
    linear = Estimate.combine([(by / spread, term) for by, term in derivatives])
    fitted = replace(linear, value=value, n=x.n, unsure=None)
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


def worst_p(p_values: Sequence[float | None], values: Sequence[float]) -> float | None:
    """Of an estimate's cases. If they lie on both sides of 0, then some other case is at 0."""
    if p_values[0] is None:
        return None
    if min(values) < 0 < max(values):
        return 1.0
    return max(1.0 if p is None else p for p in p_values)
