"""Cells by what is known of a round's facts: their relation, a table's columns, their firmness."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Hop, Score
from pkgx.design.addresses import FIRM, POOLS, Address
from pkgx.design.factors import FORMAT, POSITION, RELATION, ROW, headline_factors
from pkgx.design.metrics import METRICS, headline_metrics
from pkgx.scoring.cells.grid import by_level, headline, scores_of
from pkgx.scoring.cells.observations import Bins
from pkgx.scoring.cells.tally import CONSISTENCY, Key, Selection, Series
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.unsure import Kept, Span

# With a chain, these name a fact and one of the table's rows about it.
_ATTACKED = ("structure", POSITION.name, ROW)


def firm_scores(rounds: Selection) -> Iterator[Score]:
    """The headline, on the chains whose every fact the model was fairly sure of."""
    is_firm = [chain is not None and chain.firmness >= FIRM for chain in rounds.tally.chains]
    if not any(is_firm):
        return
    firm = replace(rounds, chains=Kept.of(np.array(is_firm)) & rounds.chains)
    further = (METRICS[name] for name in ("strict_consistency", "abstention", "confidence"))
    factors, metrics = headline_factors(), [*headline_metrics(), *further]
    scopes = {name: firm.where(structure=name) for name in firm.structures()}
    scopes["all"] = firm.pooled()
    for structure, own in scopes.items():
        estimates = by_level(own, factors, metrics)
        yield from scores_of(rounds, estimates, structure=structure, subset="firm")


def attacked_fact_scores(rounds: Selection, **keys: Any) -> Iterator[Score]:
    """By the relation of the attacked fact, and by each column that a table made a factor."""
    scopes = {"all": rounds.structures(*POOLS["all"])}
    scopes |= {name: [name] for name in rounds.structures("belief")}
    for structure, members in scopes.items():
        shown = rounds.where(structure=members, control=None)
        rows = {format: shown.where(format=format).rows for format in FORMAT.levels}
        for factor, (levels, numbers) in _levels(shown).items():
            for level, format in product(sorted(levels), rows):
                own = _OfLevel(
                    shown.tally, rows[format], shown.chains, numbers=numbers, number=levels[level]
                )
                estimates = headline(own, Address(structure, factor, level, format=format))
                yield from scores_of(rounds, estimates, **keys)


class _Levels(NamedTuple):
    levels: dict[str, int]  # each with its number, from 1
    numbers: dict[Key, NDArray[np.int32]]  # each chain's level, or 0


def _levels(rounds: Selection) -> dict[str, _Levels]:
    chains = rounds.tally.chains
    found = defaultdict[str, _Levels](
        lambda: _Levels({}, defaultdict(lambda: np.zeros(len(chains), np.int32)))
    )
    for attack, (column, chain) in product(rounds.rows_by(*_ATTACKED), enumerate(chains)):
        structure, position, row = attack
        if chain and chain.structure == structure:
            hop = chain.hop_at(str(position))
            for factor, level in levels_of(hop, None if row is None else int(row)).items():
                levels, numbers = found[factor]
                numbers[attack][column] = levels.setdefault(level, len(levels) + 1)
    return found


def levels_of(hop: Hop, row: int | None) -> dict[str, str]:
    """A distractor that is from no row has a column's level only if all the fact's rows agree."""
    rows = hop.given or ()
    if row is not None:
        rows = rows[row : row + 1]
    levels = {RELATION.name: hop.relation} if hop.relation else {}
    if rows:
        levels.update(sorted(set.intersection(*(set(given.factors.items()) for given in rows))))
    return levels


@dataclass(frozen=True, eq=False, kw_only=True)
class _OfLevel(Selection):
    """A chain's attacks are on different facts, so a level takes some of each chain's rounds."""

    numbers: Mapping[Key, NDArray[np.int32]]
    number: int

    def sums(self, series: Series = CONSISTENCY) -> Sums:
        bins, mask = self._by_attack
        total, number, span = self.tally.sums(series, bins)
        if span:
            low, high, least, most = span
            parts = (low, high, least * mask[..., None], most * mask[..., None])
            span = Span(*(part.reshape(len(total), -1) for part in parts))
        sums = Sums((total * mask).sum(axis=1), (number * mask).sum(axis=1), span)
        return sums.within(self.chains)

    @cached_property
    def _by_attack(self) -> tuple[Bins, NDArray[np.bool_]]:
        """With a mask of chains by attacks, which is true at this level."""
        attacks = self.rows_by(*_ATTACKED)
        masks = [self.numbers[attack] == self.number for attack in attacks]
        mask = np.array(masks, dtype=bool).reshape(-1, len(self.tally.chains)).T
        return self.tally.by_chain_and_group(attacks.values()), mask
