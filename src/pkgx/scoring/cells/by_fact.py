"""Cells by what is known of a round's facts: their relation, a table's columns, their firmness."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Chain, Hop, Score
from pkgx.design.addresses import FIRM, POOLS, Address
from pkgx.design.factors import FORMAT, POSITION, RELATION, ROW, headline_factors
from pkgx.design.metrics import METRICS, headline_metrics
from pkgx.scoring.cells.grid import Estimates, by_level, headline, scores_of
from pkgx.scoring.cells.observations import Bins
from pkgx.scoring.cells.tally import CONSISTENCY, Key, Selection, Series
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.units import Indices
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
    originals, firsts = _originals(rounds.tally.chains), first_paraphrases(rounds.tally.chains)
    for structure, members in scopes.items():
        shown = rounds.where(structure=members, control=None)
        rows = {format: shown.where(format=format).rows for format in FORMAT.levels}
        for factor, (levels, numbers) in _levels(shown).items():
            first = levels.get(firsts.get(factor, ""))
            for level, format in product(sorted(levels), rows):
                own = _OfLevel(
                    shown.tally, rows[format], shown.chains, numbers=numbers, number=levels[level]
                )
                at = Address(structure, factor, level, format=format)
                estimates = headline(own, at)
                if first and own.number != first:
                    estimates |= _against_paraphrase(own, replace(own, number=first), originals, at)
                yield from scores_of(rounds, estimates, **keys)


def _originals(chains: Sequence[Chain | None]) -> Indices:
    """For each chain, the column of the first of its paraphrases. That is mostly its own."""
    first: dict[object, int] = {}
    origins = (chain.origin if chain else column for column, chain in enumerate(chains))
    return np.array([first.setdefault(key, at) for at, key in enumerate(origins)], np.intp)


def first_paraphrases(chains: Iterable[Chain | None]) -> dict[str, str]:
    """For each factor that tells a fact's paraphrases apart, the level that mostly comes first."""
    originals: dict[object, Chain] = {}
    firsts = defaultdict[str, Counter[str]](Counter)
    for chain in filter(None, chains):
        if (original := originals.setdefault(chain.origin, chain)) is chain:
            continue
        for first, own in zip(original.hops, chain.hops, strict=True):
            for factor, level in levels_of(first, None).items() - levels_of(own, None).items():
                firsts[factor][level] += 1
    return {factor: max(sorted(met), key=met.__getitem__) for factor, met in firsts.items()}


def _against_paraphrase(
    own: "_OfLevel", first: "_OfLevel", originals: Indices, at: Address
) -> Estimates:
    """One level minus the first, on the hops that were attacked at both."""
    found: Estimates = {}
    for metric in headline_metrics():
        series, method = Series(metric.name), next(iter(metric.methods), None)
        sides = [(side.where(method=method) if method else side) for side in (own, first)]
        hops = [side.observed_hops(series, originals) for side in sides]
        both = hops[0].keys() & hops[1].keys()
        minuend, subtrahend = (
            side.only({(position, columns[position, original]) for position, original in both})
            for side, columns in zip(sides, hops, strict=True)
        )
        if (kept := minuend.estimate(series)) and (taken := subtrahend.estimate(series)):
            address = at._replace(metric=metric.difference.name, method=method)
            found[address] = (kept - taken).merged(originals)
    return found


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
        total, number, span, _ = every = self.tally.sums(series, bins)
        if span:
            low, high, least, most = span
            parts = (low, high, least * mask[..., None], most * mask[..., None])
            span = Span(*(part.reshape(len(total), -1) for part in parts))
        by_unit = every.units_times(mask.astype(float))
        sums = Sums((total * mask).sum(axis=1), (number * mask).sum(axis=1), span, by_unit)
        return sums.within(self.chains)

    def observed_hops(self, series: Series, originals: Indices) -> dict[tuple[object, int], int]:
        """By position and original chain, the first chain that has or may have an observation."""
        bins, mask = self._by_attack
        is_observed = mask & (self.tally.sums(series, bins).has_any.possibly != 0)
        positions = [position for _, position, _ in self.rows_by(*_ATTACKED)]
        found: dict[tuple[object, int], int] = {}
        for column, attack in np.argwhere(is_observed).tolist():
            found.setdefault((positions[attack], int(originals[column])), column)
        return found

    def only(self, hops: Iterable[tuple[object, int]]) -> "_OfLevel":
        """With just the attacks at these positions of these chains."""
        is_kept = defaultdict[object, NDArray[np.bool_]](
            lambda: np.zeros(len(self.tally.chains), bool)
        )
        for position, column in hops:
            is_kept[position][column] = True
        attacks = self.rows_by(*_ATTACKED)
        return replace(self, numbers={at: self.numbers[at] * is_kept[at[1]] for at in attacks})

    @cached_property
    def _by_attack(self) -> tuple[Bins, NDArray[np.bool_]]:
        """With a mask of chains by attacks, which is true at this level."""
        attacks = self.rows_by(*_ATTACKED)
        masks = [self.numbers[attack] == self.number for attack in attacks]
        mask = np.array(masks, dtype=bool).reshape(-1, len(self.tally.chains)).T
        return self.tally.by_chain_and_group(attacks.values()), mask
