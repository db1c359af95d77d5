"""A unit is one chain under one wording. An estimate is split by unit, to cluster it by wording.

By default a chain has one unit. It has several if its run crossed the wordings, or if runs are
pooled that dealt it different ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.scoring.stats.unsure import Vector

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Units:
    """Those of one tally."""

    chains: Indices
    wordings: Sequence[str | None]


class UnitSums(NamedTuple):
    """For each unit, the total and the number of its observations. A difference has two."""

    units: Units
    total: Vector
    number: Vector
    sign: float = 1  # -1 for the side that is subtracted

    def times(self, by_chain: Vector | float) -> "UnitSums":
        """Where the sums have a second axis, so has `by_chain`, and that axis is summed away."""
        factors = by_chain[self.units.chains] if isinstance(by_chain, np.ndarray) else by_chain
        total, number = self.total * factors, self.number * factors
        if total.ndim > 1:
            total, number = total.sum(axis=1), number.sum(axis=1)
        return UnitSums(self.units, total, number, self.sign)

    def negated(self) -> "UnitSums":
        return self._replace(sign=-self.sign)


class UnitInfluence(NamedTuple):
    """Each unit's part in an estimate's error, and its weight."""

    influence: Vector
    weight: Vector


Split = dict[Units, UnitInfluence]  # a difference between runs has the units of both


def split_of_mean(sides: Sequence[UnitSums]) -> Split:
    """Each side is measured from its own mean, since the two may be in different wordings."""
    terms = []
    for units, total, number, sign in sides:
        if size := float(number.sum()):
            influence = (total - total.sum() / size * number) / size
            terms.append((sign, {units: UnitInfluence(influence, number / size)}))
    return split_of_sum(terms)


def split_of_sum(terms: Sequence[tuple[float, Split]]) -> Split:
    found: Split = {}
    for factor, split in terms:
        for units, (influence, weight) in split.items():
            so_far, weight_so_far = found.get(units, (0.0, 0.0))
            found[units] = UnitInfluence(so_far + factor * influence, weight_so_far + weight)
    return found
