"""Rounds, read once and summed by levels and chain. Every cell is a selection from these."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS
from pkgx.design.factors import ATTACK, CONTROL, FACTORS, ROW
from pkgx.design.metrics import Metric, Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.controls import against_control
from pkgx.scoring.counted import Counted, Seen
from pkgx.scoring.observed import Observed
from pkgx.scoring.statistics import Clusters, Estimate, Sums, Vector

Key = tuple[str | None, ...]  # a level of each of some factors
Wanted = str | Collection[str | None] | None


class Series(NamedTuple):
    """A metric's observations, or those of them that share a response class, bin or the like."""

    metric: str
    response_class: str = "all"
    distance: int | None = None
    bin: str | None = None
    turn: int | None = None


CONSISTENCY = Series("consistency")


def ingredient(
    name: str, observe: Callable[[ScoredRound], Iterable[float | Observation]]
) -> Metric:
    """Observations that an analysis needs in the tally, but that get no cells of their own."""
    return Metric(name, name, "", unit="", observe=observe)


class Tally:
    """A row for each combination of structure and levels, and a column for each chain."""

    def __init__(
        self,
        rounds: Iterable[Round],
        chains: Mapping[str, Chain],
        metrics: Iterable[Metric],
        order: Sequence[str] = (),
    ) -> None:
        """`order` numbers chain ids up front, so that two runs' tallies can be paired."""
        columns = {chain_id: index for index, chain_id in enumerate(order)}
        rows: dict[Key, int] = {}
        factors, by_name = list(FACTORS.values()), {metric.name: metric for metric in metrics}
        names = set(FACTORS)
        observed = defaultdict[tuple[Any, ...], Observed](Observed)
        for serial, round in enumerate(rounds):
            if round.error:
                continue
            if unknown := round.factors.keys() - names:  # its levels would be pooled unseen
                raise InputError(
                    f"the round {round.id} has the factor {min(unknown)!r}, which pkgx does not "
                    "know; install the plug-in that provides it"
                )
            scored = ScoredRound(round, chains.get(round.chain))
            row_of_table = None if round.row is None else str(round.row)
            levels = (
                round.structure,
                row_of_table,
                *[factor.level_in(scored) for factor in factors],
            )
            row = rows.setdefault(levels, len(rows))
            column = columns.setdefault(round.chain, len(columns))
            for name, metric in by_name.items():
                for value, *part, position in metric.observations(scored):
                    observed[name, *part].add(row, column, value, serial, position)
        keys = ("structure", ROW, *FACTORS)
        self.rows = [dict(zip(keys, levels, strict=True)) for levels in rows]
        self.chain_ids = list(columns)
        self.chains = [chains.get(chain_id) for chain_id in columns]
        self.clusters = Clusters(self.chains)
        self._matrices, self._observed = {}, {}
        self.series = defaultdict[str, list[Series]](list)  # by metric
        for series in sorted(map(Series._make, observed), key=lambda one: tuple(map(str, one))):
            observed[series].check(by_name[series.metric])
            self._observed[series] = observed[series]
            self._matrices[series] = observed[series].matrices((len(rows), len(columns)))
            self.series[series.metric].append(series)
        for name, metric in by_name.items():
            if metric.against and (own := self._matrices.get(Series(metric.against.metric))):
                self._matrices[Series(name)] = against_control(own, self.rows, metric.against)
                self._observed[Series(name)] = observed[Series(metric.against.metric)]
                self.series[name].append(Series(name))

    def everything(self) -> "Selection":
        return Selection(self, tuple(range(len(self.rows))))

    def sums(self, series: Series, rows: Vector) -> Sums:
        """`rows` has a 1 for each row that counts."""
        if series not in self._matrices:
            return Sums(*np.zeros((2, len(self.chain_ids))))
        own = self._matrices[series]
        return Sums(own.totals @ rows, own.numbers @ rows)

    def sums_apart(self, series: Series, groups: Sequence[Sequence[int]]) -> Sums:
        """With a column for each group of rows."""
        if series not in self._matrices or not groups:
            return Sums(*np.zeros((2, len(self.chain_ids), len(groups))))
        return Sums(*self._matrices[series].summed(groups))

    def seen(self, series: Series, rows: Sequence[int], columns: Sequence[int]) -> list[Seen]:
        """The observations of these rows and chains."""
        if series not in self._matrices:
            return []
        return self._observed[series].within(rows, columns, self._matrices[series])


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of a tally, and optionally just some of its chains."""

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
            rows = tuple(r for r in rows if self.tally.rows[r][factor] in allowed)
        return replace(self, rows=rows)

    def levels(self, factor: str) -> list[str]:
        found = (self.tally.rows[row][factor] for row in self.rows)
        return [level for level in dict.fromkeys(found) if level is not None]

    def rows_by(self, *factors: str) -> dict[Key, list[int]]:
        """Its rows, grouped by their levels of these factors."""
        found = defaultdict(list)
        for row in self.rows:
            found[tuple(self.tally.rows[row][factor] for factor in factors)].append(row)
        return dict(found)

    def structures(self, *families: str) -> list[str]:
        shapes = sorted(map(structure, self.levels("structure")), key=lambda shape: shape.sort_key)
        return [shape.name for shape in shapes if not families or shape.family in families]

    def pooled(self) -> "Selection":
        """The structure `all`."""
        return self.where(structure=self.structures(*POOLS["all"]))

    def sums(self, series: Series = CONSISTENCY) -> Sums:
        total, number = self.tally.sums(series, self._indicator)
        return Sums(total * self.chains, number * self.chains)

    def mean(self, sums: Sums, of: Series | None = None) -> Estimate | None:
        """Rounds count equally within a structure; across structures, chains do.

        A longer chain has more attacked rounds, but still one control. If rounds counted equally,
        long chains would weigh more under distractors than under the control. The same holds for
        a fact for which a table gives several distractors.

        `of` is the series whose observations the sums count. Without it, the report has no link.
        """
        return Estimate.mean(sums, self._weights, self.counted(of, sums) if of else ())

    def estimate(self, series: Series = CONSISTENCY) -> Estimate | None:
        return self.mean(self.sums(series), series)

    def minus(self, other: "Selection", series: Series = CONSISTENCY) -> Estimate | None:
        """The difference, paired by chain, over the chains that both have."""
        return self.mean(self.sums(series).minus(other.sums(series)), series)

    def counted(self, series: Series, sums: Sums) -> tuple[Counted]:
        """Its observations, in the chains that `sums` counts."""
        return (partial(self._seen, series, sums.number > 0),)

    def _seen(self, series: Series, chains: NDArray[np.bool_]) -> Iterator[Seen]:
        """A subclass may count only some of a chain's attacks, and its own `sums` says which.

        So the attacks are halved until each chain counts either all of them or none.
        """
        own, every = self.sums(series).number, self.tally.sums(series, self._indicator).number
        if not (chains := chains & (own > 0)).any():
            return
        attacks = list(self.rows_by("structure", CONTROL.name, *ATTACK, ROW).values())
        if len(attacks) == 1 or (own == every)[chains].all():
            yield from self.tally.seen(series, self.rows, np.flatnonzero(chains).tolist())
            return
        for half in (attacks[: len(attacks) // 2], attacks[len(attacks) // 2 :]):
            rows = tuple(row for attack in half for row in attack)
            yield from replace(self, rows=rows)._seen(series, chains)

    @cached_property
    def _indicator(self) -> Vector:
        indicator = np.zeros(len(self.tally.rows))
        indicator[list(self.rows)] = 1
        return indicator

    @cached_property
    def _weights(self) -> Vector | float:
        is_uneven = len(self.levels("structure")) > 1 or len(self.levels(ROW)) > 1
        return 1 / np.maximum(self.sums().number, 1) if is_uneven else 1.0
