"""How far a point lies above a curve, where both are estimated from the same chains.

Higher is better on both axes. The distance is how much the point could lose on both at once and
still not fall below the curve. Unlike a vertical gap, that stays finite where the curve is steep.

The curve is known only at its points. The value takes it to be straight between them, but a real
one bulges, and a point on it would then seem to lie above. So the interval assumes only that the
curve stays inside the box between two neighbours, and assumes nothing past its ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pkgx.scoring.stats.estimates import Estimate

Place = tuple[float, float]


class Point(NamedTuple):
    x: Estimate
    y: Estimate

    @property
    def place(self) -> Place:
        return self.x.value, self.y.value

    @property
    def low(self) -> "Point":
        """With every unsure round counted against it."""
        return Point(self.x.extremes.low, self.y.extremes.low)

    @property
    def high(self) -> "Point":
        return Point(self.x.extremes.high, self.y.extremes.high)


class Distance(NamedTuple):
    """The three differ only in their values."""

    straight: Estimate
    least: Estimate  # to the outer corners of the boxes
    most: Estimate  # to the curve's points alone


def distances(point: Point, curve: Sequence[Point]) -> list[Distance]:
    """As the rounds were read, and then at any extremes. The `curve` runs from left to right."""
    found = [_distance(point, curve)]
    if any(axis.unsure for own in (point, *curve) for axis in own):
        found.append(_distance(point.low, [own.high for own in curve]))
        found.append(_distance(point.high, [own.low for own in curve]))
    return found


def _distance(point: Point, curve: Sequence[Point]) -> Distance:
    straight = min(_candidates(point, curve), key=lambda gap: gap.value)
    places = [own.place for own in curve]
    padded = [(0.0, 1.0), *places, (1.0, 0.0)]
    corners = [(max(a[0], b[0]), max(a[1], b[1])) for a, b in pairwise(padded)]
    x, y = point.place
    least, most = (min(max(x - a, y - b) for a, b in bounds) for bounds in (corners, places))
    return Distance(straight, replace(straight, value=least), replace(straight, value=most))


def _candidates(point: Point, curve: Sequence[Point]) -> Iterator[Estimate]:
    """The gap to each of the curve's points, and to each line that the point's diagonal meets."""
    x, y = point.place
    for own in curve:
        yield _gap(point, [(1, own)], weight=float(x - own.x.value >= y - own.y.value))
    for first, second in pairwise(curve):
        across, down = second.x.value - first.x.value, first.y.value - second.y.value
        if across * down > 0:
            along = ((x - first.x.value) - (y - first.y.value)) / (across + down)
            if 0 < along < 1:
                yield _gap(point, [(1 - along, first), (along, second)], down / (across + down))


def _gap(point: Point, blend: Sequence[tuple[float, Point]], weight: float) -> Estimate:
    """From a blend of the curve's points. `weight` is that of x, and y has the rest."""
    terms = []
    for share, own in [(-1.0, point), *blend]:
        terms += [(-share * weight, own.x), (-share * (1 - weight), own.y)]
    return Estimate.combine([(by, replace(axis, unsure=None)) for by, axis in terms if by])
