"""The same rounds asked twice, of two models or at two levels of a crossed factor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pkgx.core.records import Score
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import ATTACK, CONTROL, FACTORS, FORMAT, ROW, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX
from pkgx.scoring.cells.grid import Estimates, headline, scores_of
from pkgx.scoring.cells.observations import Bins
from pkgx.scoring.cells.tally import CONSISTENCY, Key, Selection, Series
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.units import UnitSums
from pkgx.scoring.stats.unsure import Span

_RowsByAttack = Mapping[Key, list[int]]


def crossed_scores(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str], **keys: Any
) -> Iterator[Score]:
    """Each level's headline metrics, and their differences from the default level's.

    The other crossed factors stay at their `defaults`.
    """
    levels, default = each_level(rounds, factor, defaults), defaults.get(factor.name)
    scopes = {name: [name] for name in rounds.structures()}
    scopes["all"] = rounds.structures(*POOLS["all"])
    for structure, format, level in product(scopes, FORMAT.levels, levels):
        at = Address(structure, factor.name, level, format=format)
        own = levels[level].where(structure=scopes[structure], control=None, format=format)
        found = headline(own, at)
        if own and level != default and default in levels:
            found |= as_differences(headline(paired(own, levels[default]), at))
        yield from scores_of(rounds, found, **keys)


def each_level(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str]
) -> dict[str, Selection]:
    """The rounds of each level, the default first. Empty if there is nothing to compare."""
    own = (factor.name, factor.part_of)
    others = {name: level for name, level in defaults.items() if name not in own}
    parts = {part.name: None for part in FACTORS.values() if part.part_of == factor.name}
    scope = rounds.where(**others, **parts)  # a dose is listed as that, and not also as a context
    levels = sorted(scope.levels(factor.name), key=lambda level: level != defaults.get(factor.name))
    is_telling = (factor.has_subsets or factor.part_of) and levels != [factor.baseline]
    if len(levels) < 2 and not is_telling:
        return {}
    return {level: scope.where(**{factor.name: level}) for level in levels}


def as_differences(estimates: Estimates) -> Estimates:
    """Rename the estimates of a `paired` selection for what they are."""
    return {
        at._replace(metric=at.metric + DIFFERENCE_SUFFIX): estimate
        for at, estimate in estimates.items()
    }


def paired(rounds: Selection, baseline: Selection) -> Selection:
    """A selection whose every estimate is that of `rounds` minus that of `baseline`.

    Each must be of one level of every crossed factor, and both must number their chains alike.
    """
    attacks, partners = _rows_by_attack(rounds), _rows_by_attack(baseline)
    rows = sorted(row for attack in attacks.keys() & partners.keys() for row in attacks[attack])
    own = rounds.tally, tuple(rows), rounds.chains, rounds.wording
    return _Paired(*own, baseline=baseline, partners=partners)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Paired(Selection):
    baseline: Selection
    partners: _RowsByAttack  # the baseline's

    def sums(self, series: Series = CONSISTENCY) -> Sums:
        """Only where both sides have an observation for the same chain and attack.

        Adoption, for one, needs the attack to land. Two models stray at different hops, so each
        side's mean for a chain would be over different attacks.
        """
        own_bins, other_bins = self._by_attack
        own, other = self.tally.sums(series, own_bins), self.baseline.tally.sums(series, other_bins)
        number = np.minimum(own.number, other.number)
        total = ((own.means - other.means) * number).sum(axis=1)
        span = None
        if own.unsure or other.unsure:  # each attack is then a part
            first, second = (Span(*np.array(sums.span.pooled())[..., 0]) for sums in (own, other))
            numbers = np.minimum(first.least, second.least), np.minimum(first.most, second.most)
            span = Span(first.low - second.high, first.high - second.low, *numbers)
        subtracted = map(UnitSums.negated, other.units_scaled_to(number))
        by_unit = (*own.units_scaled_to(number), *subtracted)
        return Sums(total, number.sum(axis=1), span, by_unit).within(self.chains)

    @cached_property
    def _by_attack(self) -> tuple[Bins, Bins]:
        attacks = _rows_by_attack(self)
        partners = [self.partners[attack] for attack in attacks]
        return (
            self.tally.by_chain_and_group(attacks.values(), self.wording),
            self.baseline.tally.by_chain_and_group(partners, self.baseline.wording),
        )


def _rows_by_attack(selection: Selection) -> _RowsByAttack:
    """Other levels, such as the distractor's rank, may differ between the two sides."""
    return selection.rows_by("structure", CONTROL.name, *ATTACK, ROW)
