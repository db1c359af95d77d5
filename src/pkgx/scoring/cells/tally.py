"""Rounds, read once and summed by levels and chain. Every cell is a selection from these."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import and_, or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS
from pkgx.design.factors import ATTACK, CONTROL, FACTORS, PROTOCOL, ROW
from pkgx.design.metrics import METRICS, Metric, Observation
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.scoring.cells.observations import (
    Matrices,
    Observed,
    Unsure,
    against_control,
    unsure_against_control,
)
from pkgx.scoring.stats.counted import Counted, Seen
from pkgx.scoring.stats.estimates import Clusters, Estimate, Sums, Vector
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Bounds, Kept, alternatives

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
    """Observations from 0 to 1 that an analysis needs, but that get no cells of their own."""
    return Metric(name, name, "", unit="", bounds=(0, 1), observe=observe)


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
        self._metrics = {metric.name: metric for metric in metrics}
        self._factors, self._rows = list(FACTORS.values()), dict[Key, int]()
        self._observed = defaultdict[tuple[Any, ...], Observed](Observed)  # by series
        self.unsure_rounds = Counter[str]()  # by `why_unsure`
        self.scored_rows = set[int]()  # the others hold only what unsure rounds could have been
        names, failed, turns = set(FACTORS), list[Round](), dict[str | None, int | None]()
        for serial, round in enumerate(rounds):
            if unknown := round.factors.keys() - names:  # its levels would be pooled unseen
                raise InputError(
                    f"the round {round.id} has the factor {min(unknown)!r}, which pkgx does not "
                    "know; install the plug-in that provides it"
                )
            if why := why_unsure(round):
                self.unsure_rounds[why] += 1
            if round.error:
                failed.append(round)
                continue
            scored = ScoredRound(round, chains.get(round.chain))
            row, column = self._row(scored), columns.setdefault(round.chain, len(columns))
            self.scored_rows.add(row)
            turns[round.level(PROTOCOL.name)] = round.turns
            for name, metric in self._metrics.items():
                for value, *part, position in metric.observations(scored):
                    self._observed[name, *part].add(row, column, value, serial, position)
            if why:
                self._doubt(round, scored.chain, column, round.turns)
        for round in failed:  # last, since only the others record their protocol's turns
            column = columns.setdefault(round.chain, len(columns))
            self._doubt(
                round, chains.get(round.chain), column, turns.get(round.level(PROTOCOL.name))
            )
        keys = ("structure", ROW, *FACTORS)
        self.rows = [dict(zip(keys, levels, strict=True)) for levels in self._rows]
        self.chain_ids = list(columns)
        self.chains = [chains.get(chain_id) for chain_id in columns]
        self.clusters = Clusters(self.chains)
        self._matrices, self._unsure = dict[Series, Matrices](), dict[Series, Unsure]()
        self.series = defaultdict[str, list[Series]](list)  # those with observations, by metric
        self._sum_up()

    def _row(self, scored: ScoredRound) -> int:
        round = scored.round
        row_of_table = None if round.row is None else str(round.row)
        levels = (round.structure, row_of_table, *[it.level_in(scored) for it in self._factors])
        return self._rows.setdefault(levels, len(self._rows))

    def _doubt(self, round: Round, chain: Chain | None, column: int, turns: int | None) -> None:
        """An observation is sure if the round would make it however else it had gone."""
        ways = [ScoredRound(other, chain) for other in alternatives(round, turns)]
        if not round.error:
            ways.append(ScoredRound(round, chain))  # as it was read
        made = defaultdict[tuple[int, tuple[Any, ...]], list[list[tuple[float, str | None]]]](
            lambda: [[] for _ in ways]
        )
        for way, scored in enumerate(ways):
            row = self._row(scored)
            for name, metric in self._metrics.items():
                for value, *part, position in metric.observations(scored):
                    made[row, (name, *part)][way].append((value, position))
        if round.error:  # a plug-in may observe what no alternative has, such as a certain word
            for name in self._metrics.keys() & METRICS.plugins:
                if (key := (row, Series(name))) not in made:
                    made[key][0].append((0, None))
        for (row, series), each in made.items():
            if not round.error and each.count(each[0]) == len(each):
                continue
            sure = Counter() if round.error else reduce(and_, map(Counter, each))
            read = [] if round.error else [it for it, _ in (Counter(each[-1]) - sure).elements()]
            most = reduce(or_, (Counter(position for _, position in own) for own in each)).total()
            least = min(map(len, each))
            self._observed[series].doubt(
                row, column, read, least - sure.total(), most - sure.total()
            )

    def _sum_up(self) -> None:
        every = sorted(map(Series._make, self._observed), key=lambda it: tuple(map(str, it)))
        for series in every:
            observed = self._observed[series]
            observed.check(self._metrics[series.metric])
            self._matrices[series] = observed.matrices((len(self.rows), len(self.chains)))
            if observed.values:
                self.series[series.metric].append(series)
        for series in (series for series in every if self._observed[series].doubts):
            bounds = self._bounds(self._metrics[series.metric])
            self._unsure[series] = self._observed[series].unsure(self._matrices[series], bounds)
        for name, metric in self._metrics.items():
            if (against := metric.against) and self.series[against.metric]:
                series, basis = Series(name), Series(against.metric)
                self._matrices[series] = against_control(self._matrices[basis], self.rows, against)
                self._observed[series] = self._observed[basis]
                self.series[name].append(series)
                if unsure := self._unsure.get(basis):
                    self._unsure[series] = unsure_against_control(unsure, self.rows, against)

    def _bounds(self, metric: Metric) -> Bounds:
        """A metric with no bound has no worst case. The run's most extreme value stands in."""
        low, high = metric.bounds
        seen = [self._observed[series].values for series in self.series[metric.name]]
        return (
            low if math.isfinite(low) else min(map(min, seen), default=0),
            high if math.isfinite(high) else max(map(max, seen), default=0),
        )

    def everything(self) -> "Selection":
        return Selection(self, tuple(range(len(self.rows))))

    def sums(self, series: Series, rows: Vector) -> Sums:
        """`rows` has a 1 for each row that counts."""
        if series not in self._matrices:
            return Sums(*np.zeros((2, len(self.chain_ids))))
        return self._sums(series, lambda own: (own.totals @ rows, own.numbers @ rows))

    def sums_apart(self, series: Series, groups: Sequence[Sequence[int]]) -> Sums:
        """With a column for each group of rows."""
        if series not in self._matrices or not groups:
            return Sums(*np.zeros((2, len(self.chain_ids), len(groups))))
        return self._sums(series, lambda own: own.summed(groups))

    def _sums(self, series: Series, summed: Callable[[Matrices], Iterable[Vector]]) -> Sums:
        (total, number), unsure = summed(self._matrices[series]), self._unsure.get(series)
        return Sums(total, number, unsure.span(summed) if unsure else None)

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
    chains: Kept = EVERY_CHAIN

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
        return self.tally.sums(series, self._indicator).within(self.chains)

    def mean(self, sums: Sums, of: Series | None = None) -> Estimate | None:
        """Rounds count equally within a structure; across structures, chains do.

        A longer chain has more attacked rounds, but still one control. If rounds counted equally,
        long chains would weigh more under distractors than under the control. The same holds for
        a fact for which a table gives several distractors.

        `of` is the series whose observations the sums count. Without it, the report has no link.
        """
        counted, weights = self.counted(of, sums) if of else (), self._weights
        if not (sums.unsure or self.tally.unsure_rounds):
            return Estimate.mean(sums, weights, counted)
        if np.any((weights != self._full_weights) & (sums.number > 0)):
            sums = sums._replace(unsure=sums.span)  # a failed round would have changed the weights
        return Estimate.mean(sums, weights, counted, self._full_weights)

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
        is_uneven = self._is_uneven(self.tally.scored_rows.intersection(self.rows))
        return 1 / np.maximum(self.sums().number, 1) if is_uneven else 1.0

    @cached_property
    def _full_weights(self) -> Vector | float:
        """As they would be if no round had failed."""
        is_uneven = self._is_uneven(self.rows)
        return 1 / np.maximum(self.sums().span.most.sum(axis=1), 1) if is_uneven else 1.0

    def _is_uneven(self, rows: Collection[int]) -> bool:
        levels = ({self.tally.rows[row][name] for row in rows} for name in ("structure", ROW))
        return any(len(own - {None}) > 1 for own in levels)
