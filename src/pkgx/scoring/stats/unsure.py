"""How far unsure rounds could move a mean. Nothing is assumed of them, so each counts at its worst.

`cells/unsure_rounds.py` finds which observations are open.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Bounds = tuple[float, float]


class Kept(NamedTuple):
    """A 1 for each chain that counts. An unsure screening round leaves its chain in doubt."""

    as_read: Vector | float
    surely: Vector | float
    possibly: Vector | float

    @staticmethod
    def of(*masks: NDArray[np.bool_]) -> "Kept":
        """From the three masks, or from one that is not in doubt."""
        if len(masks) == 1:
            return Kept(*[masks[0].astype(float)] * 3)
        return Kept(*(mask.astype(float) for mask in masks))

    @property
    def is_in_doubt(self) -> bool:
        return self.surely is not self.possibly and not np.array_equal(self.surely, self.possibly)

    def __and__(self, other: "Kept") -> "Kept":
        return Kept(*(own * theirs for own, theirs in zip(self, other, strict=True)))


EVERY_CHAIN = Kept(1.0, 1.0, 1.0)


class Span(NamedTuple):
    """What each chain's observations could be. The last axis splits them into parts.

    A part has from `least` to `most` observations, whose mean is from `low` to `high`.
    """

    low: Vector
    high: Vector
    least: Vector
    most: Vector

    @staticmethod
    def of(low: Vector, high: Vector, number: Vector, extra: Vector, bounds: Bounds) -> "Span":
        """A `number` of observations with such totals, and up to `extra` more within `bounds`."""
        span, divisor = np.zeros((4, *number.shape, 2)), np.maximum(number, 1)
        span[0, ..., 0], span[1, ..., 0] = low / divisor, high / divisor
        span[0, ..., 1], span[1, ..., 1] = bounds
        span[2:, ..., 0], span[3, ..., 1] = number, extra
        return Span(span[0], span[1], span[2], span[3])

    def numbers(self) -> tuple[Vector, Vector]:
        """Each part's number of observations, for the lowest mean and for the highest."""
        low, high, least, most = self
        if (least == most).all():
            return most, most
        return _lightest(low, least, most), _lightest(-high, least, most)

    def pooled(self) -> "Span":
        """With the last axis merged into one part."""
        for_low, for_high = self.numbers()
        return Span(
            _mean(self.low, for_low),
            _mean(self.high, for_high),
            self.least.sum(axis=-1, keepdims=True),
            self.most.sum(axis=-1, keepdims=True),
        )


def _lightest(values: Vector, least: Vector, most: Vector) -> Vector:
    """The weights that give the lowest mean. Dropping what lies above it can only lower it."""
    weights = most
    while True:
        fewer = np.where(values > _mean(values, weights) + 1e-12, least, weights)
        if (fewer == weights).all():
            return weights
        weights = fewer


def _mean(values: Vector, weights: Vector) -> Vector:
    size = weights.sum(axis=-1, keepdims=True)
    mean: Vector = (values * weights).sum(axis=-1, keepdims=True) / np.where(size > 0, size, 1)
    return mean
