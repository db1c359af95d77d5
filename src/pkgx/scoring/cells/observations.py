"""The observations of one series: gathered, summed by chain, and set against their controls.

An *entry* is one chain under one wording, in one row of a tally. It holds those rounds.
"""

import math
from array import array
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.design.factors import ATTACK, CONTROL, METHOD, ROW, crossed_factors
from pkgx.design.metrics import Against, Metric
from pkgx.scoring.cells.unsure_rounds import Doubt
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.units import Indices, Units, UnitSums
from pkgx.scoring.stats.unsure import Bounds, Span, Vector

Levels = Mapping[str, str | None]  # of a row, by factor


class Bins(NamedTuple):
    """Some entries, each with the place in an array of this shape to which it is added."""

    entries: Indices
    places: Indices
    shape: tuple[int, ...]
    by_unit: "tuple[Units, Bins] | None" = None  # the same, with units in place of chains

    def sum(self, by_entry: Vector) -> Vector:
        sums = np.bincount(self.places, by_entry[self.entries], math.prod(self.shape))
        return sums.astype(float, copy=False).reshape(self.shape)


class Range(NamedTuple):
    """What unsure rounds could make of each entry. `Span.of` takes the same parts."""

    low: Vector  # the total of the observations that are sure to be made
    high: Vector
    number: Vector
    extra: Vector  # how many more may be made
    bounds: Bounds

    def span(self, bins: Bins) -> Span | None:
        """None if these entries have nothing unsure."""
        low, high, extra = bins.sum(self.low), bins.sum(self.high), bins.sum(self.extra)
        if not extra.any() and (low == high).all():
            return None
        return Span.of(low, high, bins.sum(self.number), extra, self.bounds)


class Amounts(NamedTuple):
    """For each entry, the total and the number of its observations."""

    total: Vector
    number: Vector
    unsure: Range | None = None

    def sums(self, bins: Bins) -> Sums:
        span = self.unsure.span(bins) if self.unsure else None
        sums = Sums(bins.sum(self.total), bins.sum(self.number), span)
        if bins.by_unit is None:
            return sums
        units, own = bins.by_unit
        return sums._replace(by_unit=(UnitSums(units, own.sum(self.total), own.sum(self.number)),))


class Observed:
    """A series while the rounds are read."""

    def __init__(self) -> None:
        self.entries, self.values = array("i"), array("d")
        self.doubts: list[tuple[int, Doubt]] = []  # each with its entry

    def check(self, metric: Metric) -> None:
        values, (low, high) = np.array(self.values), metric.bounds
        if (wrong := values[~(np.isfinite(values) & (values >= low) & (values <= high))]).size:
            raise InputError(
                f"the metric {metric.name} observed {wrong[0]:g}, which is no number within its "
                f"bounds, {low:g} to {high:g}"
            )
        if metric.is_share and (wrong := values[(values != 0) & (values != 1)]).size:
            raise InputError(
                f"the metric {metric.name} observed {wrong[0]:g}, but with `is_share` each "
                "observation must be 0 or 1"
            )

    def amounts(self, rows: Indices, units: Indices, bounds: Bounds) -> Amounts:
        """`rows` and `units` are those of each entry in the tally."""
        from scipy import sparse  # it is slow to load

        entries, values, size = np.array(self.entries), np.array(self.values), len(rows)
        number = np.bincount(entries, minlength=size).astype(float)
        total = np.bincount(entries, values, size).astype(float)
        if number.max() > 2 and (values % 1).any():
            # The order of a sum can change a score's last digit, and stored scores have scipy's.
            places, shape = (units[entries], rows[entries]), (units.max() + 1, rows.max() + 1)
            total = sparse.csr_array((values, places), shape=shape)[units, rows]
        if not self.doubts:
            return Amounts(total, number)
        doubted = np.zeros((4, size))
        for entry, (read, least, most) in self.doubts:
            doubted[:, entry] += sum(read), len(read), least, most - least
        read_total, read_number, open_number, extra = doubted
        low, high = (total - read_total + bound * open_number for bound in bounds)
        unsure = Range(low, high, number - read_number + open_number, extra.copy(), bounds)
        return Amounts(total, number, unsure)


class Controls:
    """Each entry's control, for a metric such as `effect`. An entry with none is left out."""

    def __init__(
        self, against: Against, rows: Sequence[Levels], entries: Collection[tuple[int, int]]
    ) -> None:
        """`entries` has the row and the unit of each. So a control serves its own wording."""
        self._is_drop = against.is_drop
        serves, needs = _roles(rows, against)
        # A control and the entries that it serves get one number. Those with no role share 0.
        numbers: dict[object, int] = {None: 0}
        self._serves, self._needs = (
            np.array(
                [
                    numbers.setdefault((role[row], unit), len(numbers)) if row in role else 0
                    for row, unit in entries
                ],
                dtype=np.intp,
            )
            for role in (serves, needs)
        )
        self._size = len(numbers)

    def compared(self, own: Amounts) -> Amounts:
        """Each observation less its control's mean, or the reverse for a drop."""
        total = self._difference(own.total, own.number, own.total, own.number)
        number = own.number * self._has_any(own.number)
        return Amounts(total, number, self._range(own.unsure) if own.unsure else None)

    def _range(self, own: Range) -> Range:
        """With a round at one extreme, and its control at the other."""
        (lowest, highest), fullest = own.bounds, own.number + own.extra
        least, most = own.number * self._has_any(own.number), fullest * self._has_any(fullest)
        low = self._difference(own.low, own.number, own.high + highest * own.extra, fullest)
        high = self._difference(own.high, own.number, own.low + lowest * own.extra, fullest)
        if self._is_drop:
            low, high = high, low
        is_made, widest = least > 0, highest - lowest
        return Range(low * is_made, high * is_made, least, most - least, (-widest, widest))

    def _difference(
        self, total: Vector, number: Vector, control_total: Vector, control_number: Vector
    ) -> Vector:
        size = self._of_control(control_number)
        mean = self._of_control(control_total) * (1 / np.maximum(size, 1))
        gain = np.where(size > 0, total - number * mean, 0)
        return -gain if self._is_drop else gain

    def _has_any(self, number: Vector) -> NDArray[np.bool_]:
        return self._of_control(number) > 0

    def _of_control(self, by_entry: Vector) -> Vector:
        sums = np.bincount(self._serves, by_entry, self._size).astype(float)
        sums[0] = 0
        return sums[self._needs]


def _roles(rows: Sequence[Levels], against: Against) -> tuple[dict[int, object], dict[int, object]]:
    """By row: the levels that it is the control for, and the levels of the control that it needs.

    A control serves one distractor, or else all of its chain.
    """
    setting = ("structure", *(factor.name for factor in crossed_factors()))
    attack = (*setting, *ATTACK, ROW)
    serves: dict[int, object] = {}
    needs: dict[int, object] = {}
    for index, row in enumerate(rows):
        if row[CONTROL.name] == against.control:
            serves[index] = tuple(row[name] for name in (attack if row[METHOD.name] else setting))
    served = set(serves.values())
    for index, row in enumerate(rows):
        if index not in serves and (row[CONTROL.name] is None or against.of_controls):
            exact = tuple(row[name] for name in attack)
            needs[index] = exact if exact in served else exact[: len(setting)]
    return serves, needs
