"""Rounds, read once and summed by condition and chain. Every cell is a selection from these."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pkgx.core.records import Chain, Round
from pkgx.core.structures import structure
from pkgx.scoring.metrics import CONSISTENCY, Metric, observe
from pkgx.scoring.statistics import Clusters, Estimate, Sums, Vector

Wanted = str | Collection[str] | None


class Condition(NamedTuple):
    structure: str
    framing: str
    format: str
    control: str | None
    method: str | None
    degree: str | None
    position: str | None


class Tally:
    def __init__(
        self, rounds: Iterable[Round], chains: Mapping[str, Chain], order: Sequence[str] = ()
    ) -> None:
        """`order` numbers chain ids up front, so that two runs' tallies can be paired."""
        numbers = {chain_id: index for index, chain_id in enumerate(order)}
        conditions: dict[Condition, int] = {}
        observed = defaultdict[Metric, _Observed](_Observed)
        for round in rounds:
            if round.error:
                continue
            condition = Condition(*(getattr(round, field) for field in Condition._fields))
            row = conditions.setdefault(condition, len(conditions))
            column = numbers.setdefault(round.chain, len(numbers))
            for metric, value in observe(round, chains.get(round.chain)):
                observed[metric].add(row, column, value)
        self.conditions = list(conditions)
        self.chain_ids = list(numbers)
        self.clusters = Clusters([chains.get(chain_id) for chain_id in numbers])
        shape = (len(conditions), len(numbers))
        self._matrices = {metric: seen.matrices(shape) for metric, seen in observed.items()}

    @cached_property
    def metrics(self) -> list[Metric]:
        return sorted(self._matrices, key=lambda metric: tuple(map(str, metric)))

    def everything(self) -> "Selection":
        return Selection(self, tuple(range(len(self.conditions))))

    def sums(self, metric: Metric, rows: Vector) -> Sums:
        if metric not in self._matrices:
            return Sums(np.zeros(len(self.chain_ids)), np.zeros(len(self.chain_ids)))
        totals, numbers = self._matrices[metric]
        return Sums(totals @ rows, numbers @ rows)

    def sums_apart(self, metric: Metric, rows: list[int]) -> Sums:
        """A column for each of these conditions."""
        if metric not in self._matrices:
            return Sums(*np.zeros((2, len(self.chain_ids), len(rows))))
        return Sums(*(matrix[:, rows].toarray() for matrix in self._matrices[metric]))


class _Observed:
    def __init__(self) -> None:
        self.rows, self.columns, self.values = array("i"), array("i"), array("d")

    def add(self, row: int, column: int, value: float) -> None:
        self.rows.append(row)
        self.columns.append(column)
        self.values.append(value)

    def matrices(self, shape: tuple[int, int]) -> "tuple[sparse.csr_array, sparse.csr_array]":
        """Totals and numbers of observations, chains by conditions."""
        where, values = (np.array(self.columns), np.array(self.rows)), np.array(self.values)
        return (
            sparse.csr_array((values, where), shape=shape[::-1]),
            sparse.csr_array((np.ones_like(values), where), shape=shape[::-1]),
        )


@dataclass(frozen=True, eq=False)
class Selection:
    """Some conditions of a tally, and optionally just some of its chains."""

    tally: Tally
    rows: tuple[int, ...]
    chains: Vector | float = 1.0  # 1 for each chain that counts

    def __bool__(self) -> bool:
        return bool(self.rows)

    def where(self, **wanted: Wanted) -> "Selection":
        """Each value is one level of a factor, or several."""
        rows = self.rows
        for factor, levels in wanted.items():
            allowed = (levels,) if levels is None or isinstance(levels, str) else levels
            rows = tuple(r for r in rows if getattr(self.tally.conditions[r], factor) in allowed)
        return replace(self, rows=rows)

    def levels(self, factor: str) -> list[str]:
        found = (getattr(self.tally.conditions[row], factor) for row in self.rows)
        return [level for level in dict.fromkeys(found) if level is not None]

    def structures(self, *families: str) -> list[str]:
        shapes = sorted(map(structure, self.levels("structure")), key=lambda shape: shape.sort_key)
        return [shape.name for shape in shapes if not families or shape.family in families]

    def pooled(self) -> "Selection":
        """The structure `all`. An ablation repeats other chains' hops, so it stays out."""
        return self.where(structure=self.structures("multi-hop", "multi-dependent"))

    def sums(self, metric: Metric = CONSISTENCY) -> Sums:
        total, number = self.tally.sums(metric, self._indicator)
        return Sums(total * self.chains, number * self.chains)

    def mean(self, sums: Sums) -> Estimate | None:
        """Rounds count equally within a structure; across structures, chains do.

        A longer chain has more attacked rounds but one control, so pooling rounds would put the
        two on different footings.
        """
        return Estimate.mean(sums, self._weights)

    def estimate(self, metric: Metric = CONSISTENCY) -> Estimate | None:
        return self.mean(self.sums(metric))

    def minus(self, other: "Selection", metric: Metric = CONSISTENCY) -> Estimate | None:
        """The difference, paired by chain, over the chains that both have."""
        return self.mean(self.sums(metric).minus(other.sums(metric)))

    def effect(self, control: "Selection") -> Sums:
        """Consistency with no reference, minus consistency here."""
        total, number = self.sums().minus(control.sums())
        return Sums(-total, number)

    @cached_property
    def _indicator(self) -> Vector:
        indicator = np.zeros(len(self.tally.conditions))
        indicator[list(self.rows)] = 1
        return indicator

    @cached_property
    def _weights(self) -> Vector | float:
        return 1 / np.maximum(self.sums().number, 1) if len(self.levels("structure")) > 1 else 1.0
