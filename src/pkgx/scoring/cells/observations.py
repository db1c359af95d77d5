"""The observations of one series, summed by chain, and set against their controls."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pkgx.core.errors import InputError
from pkgx.design.factors import ATTACK, CONTROL, ROW, crossed_factors
from pkgx.design.metrics import Against, Metric
from pkgx.scoring.stats.counted import Seen
from pkgx.scoring.stats.unsure import Bounds, Span, Vector


@dataclass(frozen=True, eq=False)
class Matrices:
    """The totals and numbers of a series' observations, chains by rows of a tally."""

    totals: sparse.csr_array
    numbers: sparse.csr_array

    def summed(self, groups: Sequence[Sequence[int]]) -> Iterator[Vector]:
        """The totals, then the numbers, with a column for each group of rows.

        This is a product of sparse matrices, but scipy takes ten times as long to set one up.
        """
        rows = np.concatenate(groups).astype(int)
        group = np.repeat(np.arange(len(groups)), [*map(len, groups)])
        for matrix in self._by_row:
            starts, sizes = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
            entries = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
            sums = np.zeros((matrix.shape[0], len(groups)))
            np.add.at(sums, (matrix.indices[entries], group.repeat(sizes)), matrix.data[entries])
            yield sums

    @cached_property
    def _by_row(self) -> tuple[sparse.csc_array, sparse.csc_array]:
        return self.totals.tocsc(), self.numbers.tocsc()


@dataclass(frozen=True, eq=False)
class Unsure:
    """What a series' matrices could be. A `Span.of` has the same parts."""

    low: Matrices  # of the observations that are sure to be made
    high: Matrices
    extra: Matrices  # of those that may be made, at a value of 1 each
    bounds: Bounds

    def span(self, summed: Callable[[Matrices], Iterable[Vector]]) -> Span | None:
        """None if the rows that are summed have nothing unsure."""
        (low, number), (high, _), (extra, _) = map(summed, (self.low, self.high, self.extra))
        is_unsure = extra.any() or (low != high).any()
        return Span.of(low, high, number, extra, self.bounds) if is_unsure else None

    def fullest(self) -> Iterator[Matrices]:
        """With every extra observation made: at the lowest, and then at the highest."""
        for own, bound in zip((self.low, self.high), self.bounds, strict=True):
            yield Matrices(own.totals + bound * self.extra.totals, own.numbers + self.extra.numbers)


class Observed:
    def __init__(self) -> None:
        self.rows, self.columns, self.values = array("i"), array("i"), array("d")
        self.rounds, self.positions = array("i"), list[str | None]()
        self.doubts: list[tuple[int, int, float, int, int, int]] = []

    def add(self, row: int, column: int, value: float, round: int, position: str | None) -> None:
        self.rows.append(row)
        self.columns.append(column)
        self.values.append(value)
        self.rounds.append(round)
        self.positions.append(position)

    def doubt(self, row: int, column: int, read: list[float], least: int, most: int) -> None:
        """In place of the values `read`, a round could make so many observations of any value."""
        self.doubts.append((row, column, sum(read), len(read), least, most - least))

    def unsure(self, own: Matrices, bounds: Bounds) -> Unsure:
        rows, columns, *amounts = map(np.array, zip(*self.doubts, strict=True))
        total, number, least, extra = (
            sparse.csr_array((amount.astype(float), (columns, rows)), shape=own.totals.shape)
            for amount in amounts
        )
        numbers = own.numbers - number + least
        low, high = (Matrices(own.totals - total + bound * least, numbers) for bound in bounds)
        return Unsure(low, high, Matrices(extra, extra), bounds)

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

    def matrices(self, shape: tuple[int, int]) -> Matrices:
        where, values = (np.array(self.columns), np.array(self.rows)), np.array(self.values)
        return Matrices(
            sparse.csr_array((values, where), shape=shape[::-1]),
            sparse.csr_array((np.ones_like(values), where), shape=shape[::-1]),
        )

    def within(self, rows: Sequence[int], columns: Sequence[int], kept: Matrices) -> list[Seen]:
        """Those that `kept` counts. An effect, for one, leaves out a round that has no control."""
        own_rows, own_columns = np.asarray(self.rows), np.asarray(self.columns)
        found = np.flatnonzero(np.isin(own_rows, rows))
        found = found[np.isin(own_columns[found], columns)]
        if found.size:
            found = found[kept.numbers[own_columns[found], own_rows[found]] > 0]
        return [Seen(self.rounds[index], self.positions[index]) for index in found.tolist()]


Levels = Mapping[str, str | None]


def against_control(own: Matrices, rows: Sequence[Levels], against: Against) -> Matrices:
    """Each observation less its control's mean, or the reverse. One with no control is left out."""
    return _against(own, own, _partners(rows, against), against)


def unsure_against_control(own: Unsure, rows: Sequence[Levels], against: Against) -> Unsure:
    """The same, with a round at one extreme and its control at the other."""
    partners, (lowest, highest) = _partners(rows, against), own.fullest()
    least, most = (_against(it, it, partners, against).numbers for it in (own.low, lowest))
    ends = [
        Matrices(_against(it, controls, partners, against).totals.multiply(least.sign()), least)
        for it, controls in ((own.low, highest), (own.high, lowest))
    ]
    low, high = reversed(ends) if against.is_drop else ends
    widest = own.bounds[1] - own.bounds[0]
    return Unsure(low, high, Matrices(most - least, most - least), (-widest, widest))


def _against(
    own: Matrices, controls: Matrices, partners: sparse.csr_array, against: Against
) -> Matrices:
    totals, numbers = controls.totals @ partners, controls.numbers @ partners
    has_control = numbers.sign()
    expected = own.numbers.multiply(totals.multiply(numbers.power(-1)))
    gain = own.totals.multiply(has_control) - expected
    kept = own.numbers.multiply(has_control)
    return Matrices(sparse.csr_array(-gain if against.is_drop else gain), sparse.csr_array(kept))


def _partners(rows: Sequence[Levels], against: Against) -> sparse.csr_array:
    """A 1 at [control, row]. A control serves one distractor, or else all of its chain."""
    setting = ("structure", *(factor.name for factor in crossed_factors()))
    attack = (*setting, *ATTACK, ROW)
    controls = defaultdict[tuple[str | None, ...], list[int]](list)
    for index, row in enumerate(rows):
        if row[CONTROL.name] == against.control:
            names = attack if row["method"] else setting
            controls[tuple(row[name] for name in names)].append(index)
    pairs = []
    for index, row in enumerate(rows):
        control = row[CONTROL.name]
        if control is None or (against.of_controls and control != against.control):
            exact, shared = (tuple(row[name] for name in it) for it in (attack, setting))
            pairs += [(partner, index) for partner in controls.get(exact) or controls[shared]]
    where = np.array(pairs, dtype=int).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(pairs)), tuple(where)), shape=(len(rows), len(rows)))
