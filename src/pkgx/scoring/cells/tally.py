"""Rounds, read once and summed by levels and chain. Every estimate is of a selection from these."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.core.structures import PAIR, structure
from pkgx.design.addresses import POOLS
from pkgx.design.factors import FACTORS, PROTOCOL, ROW, WORDING
from pkgx.design.metrics import METRICS, Metric, Observation
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.scoring.cells.observations import Amounts, Bins, Controls, Observed
from pkgx.scoring.cells.unsure_rounds import Made, alternatives, doubt_between
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.units import Indices, Units, UnitSums
from pkgx.scoring.stats.unsure import EVERY_CHAIN, Bounds, Kept, Vector
from pkgx.scoring.stats.variance import Clusters

Key = tuple[str | None, ...]  # a level of each of some factors
Wanted = str | Collection[str | None] | None


class Series(NamedTuple):
    """A metric's observations, or those of them that share a response class, bin or the like."""

    metric: str
    response_class: str = "all"
    distance: int | None = None
    bin: str | None = None
    turn: int | None = None


CONSISTENCY, _ALL_CONFORM = Series("consistency"), Series("strict_consistency")


def ingredient(
    name: str, observe: Callable[[ScoredRound], Iterable[float | Observation]]
) -> Metric:
    """Observations from 0 to 1 that an analysis needs, but that get no cells of their own."""
    return Metric(name, name, "", unit="", bounds=(0, 1), observe=observe)


class Tally:
    """A row for each combination of structure and levels, and a column for each chain.

    The wording is no part of a row, since most estimates pool it. It splits a column into units.
    """

    def __init__(
        self,
        rounds: Iterable[Round],
        chains: Mapping[str, Chain],
        metrics: Iterable[Metric],
        order: Sequence[str] = (),
    ) -> None:
        """`order` numbers chain ids up front, so that two runs' tallies can be paired."""
        self._metrics = {metric.name: metric for metric in metrics}
        # Screening rests on the first of these, and a metric such as `effect` on another.
        bases = [metric.against.metric for metric in self._metrics.values() if metric.against]
        self._metrics |= {name: METRICS[name] for name in (_ALL_CONFORM.metric, *bases)}
        self._observers = [metric for metric in self._metrics.values() if metric.observe]
        self._factors = [factor for factor in FACTORS.values() if factor is not WORDING]
        # Each of these four numbers its keys in the order in which they are met.
        self._rows: dict[Key, int] = {}
        self._columns = {chain_id: column for column, chain_id in enumerate(order)}
        self._units: dict[tuple[int, str | None], int] = {}  # by column and wording
        self._entries: dict[tuple[int, int], int] = {}  # by row and unit
        self._pairs: dict[str, Chain] = {}  # their rounds carry them
        self._observed = defaultdict[tuple[Any, ...], Observed](Observed)  # by series
        self.unsure_rounds = Counter[str]()  # by `why_unsure`
        self.scored_rows = set[int]()  # the others hold only what unsure rounds could have been
        self._read(rounds, chains)

        names = ("structure", ROW, *(factor.name for factor in self._factors))
        self.rows = [dict(zip(names, levels, strict=True)) for levels in self._rows]
        self.chain_ids = list(self._columns)
        self.chains = [self._pairs.get(id) or chains.get(id) for id in self._columns]
        self.has_items = any(chain and chain.item for chain in self.chains)
        self.clusters = Clusters(self.chains)
        self.series = defaultdict[str, list[Series]](list)  # those with observations, by metric
        self._amounts: dict[Series, Amounts] = {}
        self._unobserved = Amounts(*np.zeros((2, len(self._entries))))
        self._row_of, self._unit_of = np.array(list(self._entries), np.intp).reshape(-1, 2).T
        columns = np.array([column for column, _ in self._units], np.intp)
        self.units = Units(columns, [wording for _, wording in self._units])
        self.wordings = [name for name in dict.fromkeys(self.units.wordings) if name]
        self._column_of = columns[self._unit_of]
        by_row = np.argsort(self._row_of, kind="stable")
        self._entries_of = np.split(by_row, np.bincount(self._row_of).cumsum())
        self._sum_up()

    def everything(self) -> "Selection":
        """All but the `pairs`, which ask other facts than those that their passages are about."""
        rows = (row for row, levels in enumerate(self.rows) if levels["structure"] != PAIR)
        return Selection(self, tuple(rows))

    def pairs(self) -> "Selection":
        return Selection(self, tuple(range(len(self.rows)))).where(structure=PAIR)

    @property
    def crosses_wordings(self) -> bool:
        """Whether every chain was asked under each of several wordings."""
        asked = len(np.unique(self.units.chains))
        return len(self.wordings) > 1 and len(self._units) == asked * len(self.wordings)

    def by_chain(self, rows: Sequence[int], wording: str | None = None) -> Bins:
        """How to sum these rows, under one wording or under all."""
        entries = self._entries_in(rows)
        return self._bins(entries, np.zeros_like(entries), (), wording)

    def by_chain_and_group(
        self, groups: Collection[Sequence[int]], wording: str | None = None
    ) -> Bins:
        """The same, with a second axis for the groups of rows."""
        entries = self._entries_in(row for rows in groups for row in rows)
        sizes = [sum(len(self._entries_of[row]) for row in rows) for rows in groups]
        return self._bins(entries, np.arange(len(groups)).repeat(sizes), (len(groups),), wording)

    def sums(self, series: Series, bins: Bins) -> Sums:
        return self._amounts.get(series, self._unobserved).sums(bins)

    def shared_out(self, sums: Sums) -> Sums:
        """For sums that are known only by chain: each of a chain's wordings gets an equal part."""
        if len(self.wordings) < 2:
            return sums
        chains = self.units.chains
        whole = UnitSums(self.units, sums.total[chains], sums.number[chains])
        return sums._replace(by_unit=(whole.times(1 / np.bincount(chains).clip(min=1)),))

    def _entries_in(self, rows: Iterable[int]) -> Indices:
        return np.concatenate([np.zeros(0, np.intp), *(self._entries_of[row] for row in rows)])

    def _bins(
        self, entries: Indices, groups: Indices, axis: tuple[int, ...], wording: str | None
    ) -> Bins:
        if wording:
            is_kept = self._unit_wordings[self._unit_of[entries]] == wording
            entries, groups = entries[is_kept], groups[is_kept]

        def bins(place_of: Indices, count: int) -> Bins:
            return Bins(entries, place_of[entries] * math.prod(axis) + groups, (count, *axis))

        by_chain = bins(self._column_of, len(self.chains))
        if wording or len(self.wordings) < 2:
            return by_chain
        return by_chain._replace(by_unit=(self.units, bins(self._unit_of, len(self._units))))

    @cached_property
    def _unit_wordings(self) -> NDArray[np.str_]:
        return np.array(self.units.wordings, dtype=str)

    def _read(self, rounds: Iterable[Round], chains: Mapping[str, Chain]) -> None:
        known_factors, failed = set(FACTORS), list[Round]()
        turns: dict[str | None, int | None] = {}  # by protocol
        for round in rounds:
            if unknown := round.factors.keys() - known_factors:  # its levels would be pooled unseen
                raise InputError(
                    f"the round {round.id} has the factor {min(unknown)!r}, which pkgx does not "
                    "know; install the plug-in that provides it"
                )
            if round.pair:
                self._pairs[round.chain] = round.pair
            if why := why_unsure(round):
                self.unsure_rounds[why] += 1
            if round.error:
                failed.append(round)
                continue
            scored = ScoredRound(round, chains.get(round.chain))
            row, entry = self._place(scored)
            self.scored_rows.add(row)
            turns[round.level(PROTOCOL.name)] = round.turns
            for metric in self._observers:
                for value, response_class, distance, bin, turn, _ in metric.observations(scored):
                    observed = self._observed[metric.name, response_class, distance, bin, turn]
                    observed.entries.append(entry)
                    observed.values.append(value)
            if why:
                self._add_doubts(round, scored.chain, round.turns)
        for round in failed:  # last, since only the others record their protocol's turns
            self._add_doubts(round, chains.get(round.chain), turns.get(round.level(PROTOCOL.name)))

    def _place(self, scored: ScoredRound) -> tuple[int, int]:
        """A round's row, and its entry in that row."""
        round = scored.round
        row_of_table = None if round.row is None else str(round.row)
        levels = [factor.level_in(scored) for factor in self._factors]
        row = self._rows.setdefault((round.structure, row_of_table, *levels), len(self._rows))
        column = self._columns.setdefault(round.chain, len(self._columns))
        unit = self._units.setdefault((column, round.level(WORDING.name)), len(self._units))
        return row, self._entries.setdefault((row, unit), len(self._entries))

    def _add_doubts(self, round: Round, chain: Chain | None, turns: int | None) -> None:
        versions = list(alternatives(round, turns))
        if not round.error:
            versions.append(round)
        # By entry and series, what each version observes.
        made = defaultdict[tuple[int, tuple[Any, ...]], list[Made]](lambda: [[] for _ in versions])
        for index, version in enumerate(versions):
            scored = ScoredRound(version, chain)
            _, entry = self._place(scored)
            for metric in self._observers:
                for value, *part, hop in metric.observations(scored):
                    made[entry, (metric.name, *part)][index].append((value, hop))
        if round.error:
            for possible in self._of_certain_words(chain):
                if (entry, possible) not in made:
                    made[entry, possible][0].append((0, None))
        for (entry, series), by_version in made.items():
            if doubt := doubt_between(by_version, bool(round.error)):
                self._observed[series].doubts.append((entry, doubt))

    def _of_certain_words(self, chain: Chain | None) -> list[Series]:
        """A plug-in or a benchmark may count only replies that say what no made-up one does."""
        found = [Series(name) for name in self._metrics.keys() & METRICS.plugins]
        if chain and chain.item and "published" in self._metrics:
            found += (Series("published", metric.name) for metric in chain.item.metrics)
        return found

    def _sum_up(self) -> None:
        every = sorted(map(Series._make, self._observed), key=lambda keys: tuple(map(str, keys)))
        for series in every:
            self._observed[series].check(self._metrics[series.metric])
            if self._observed[series].values:
                self.series[series.metric].append(series)
        for series in every:
            bounds = self._bounds(self._metrics[series.metric])
            observed = self._observed[series]
            self._amounts[series] = observed.amounts(self._row_of, self._unit_of, bounds)
        for name, metric in self._metrics.items():
            if (against := metric.against) and self.series[against.metric]:
                controls = Controls(against, self.rows, self._entries)
                basis = self._amounts[Series(against.metric)]
                self._amounts[Series(name)] = controls.compared(basis)
                self.series[name].append(Series(name))

    def _bounds(self, metric: Metric) -> Bounds:
        """A metric with no bound has no worst case. The run's most extreme value stands in."""
        low, high = metric.bounds
        seen = [self._observed[series].values for series in self.series[metric.name]]
        return (
            low if math.isfinite(low) else min(map(min, seen), default=0),
            high if math.isfinite(high) else max(map(max, seen), default=0),
        )


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of a tally, and optionally just some of its chains, or one wording."""

    tally: Tally
    rows: tuple[int, ...]
    chains: Kept = EVERY_CHAIN
    wording: str | None = None

    def __bool__(self) -> bool:
        return bool(self.rows)

    def where(self, **wanted: Wanted) -> Self:
        """Each value is one level of a factor, or several."""
        rows, levels_of = list(self.rows), self.tally.rows
        for factor, levels in wanted.items():
            allowed = (levels,) if levels is None or isinstance(levels, str) else levels
            rows = [row for row in rows if levels_of[row][factor] in allowed]
        if len(rows) == len(self.rows):
            return self  # it keeps what it has worked out
        return replace(self, rows=tuple(rows))

    def under(self, wording: str | None) -> "Selection":
        """None is all of them."""
        return self if wording == self.wording else replace(self, wording=wording)

    def pooled(self) -> "Selection":
        """The structure `all`."""
        return self.where(structure=self.structures(*POOLS["all"]))

    def on_known_chains(self) -> "Selection":
        """A model cannot lose what it never knew, so a screened run leads with these."""
        return replace(self, chains=self.passes_screening() or EVERY_CHAIN)

    def passes_screening(self) -> Kept | None:
        """The chains for which every hop of the separate draw conforms. None if there was none."""
        if not (screening := self.where(control="screening")):
            return None
        sums = screening.sums(_ALL_CONFORM)
        span = sums.span.pooled()
        return Kept.of(sums.means == 1, span.low[:, 0] == 1, span.high[:, 0] == 1)

    @property
    def was_asked(self) -> NDArray[np.bool_]:
        """For each chain, whether it has a round here, even one that failed."""
        return np.bincount(self._bins.places, minlength=len(self.tally.chains)) > 0

    def levels(self, factor: str) -> list[str]:
        if factor == WORDING.name:
            return self.tally.wordings
        found = [self.tally.rows[row][factor] for row in self.rows]
        return [level for level in dict.fromkeys(found) if level is not None]

    def structures(self, *families: str) -> list[str]:
        shapes = sorted(map(structure, self.levels("structure")), key=lambda shape: shape.sort_key)
        return [shape.name for shape in shapes if not families or shape.family in families]

    def rows_by(self, *factors: str) -> dict[Key, list[int]]:
        """Its rows, grouped by their levels of these factors."""
        found = defaultdict(list)
        for row in self.rows:
            levels = self.tally.rows[row]
            found[tuple([levels[factor] for factor in factors])].append(row)
        return dict(found)

    def sums(self, series: Series = CONSISTENCY) -> Sums:
        return self.tally.sums(series, self._bins).within(self.chains)

    def estimate(self, series: Series = CONSISTENCY) -> Estimate | None:
        return self.mean(self.sums(series))

    def minus(self, other: "Selection", series: Series = CONSISTENCY) -> Estimate | None:
        """The difference, paired by chain, over the chains that both have."""
        return self.mean(self.sums(series).minus(other.sums(series)))

    def mean(self, sums: Sums) -> Estimate | None:
        """Rounds count equally within a structure; across structures, chains do.

        A longer chain has more attacked rounds, but still one control. If rounds counted equally,
        long chains would weigh more under distractors than under the control. The same holds for
        a fact for which a table gives several distractors.
        """
        if not (sums.unsure or self.tally.unsure_rounds):
            return Estimate.mean(sums, self._weights)
        if not sums.unsure and ((self._weights != self._full_weights) & (sums.number > 0)).any():
            sums = sums._replace(unsure=sums.span)  # a failed round would have changed the weights
        return Estimate.mean(sums, self._weights, self._full_weights)

    @cached_property
    def _bins(self) -> Bins:
        return self.tally.by_chain(self.rows, self.wording)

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
