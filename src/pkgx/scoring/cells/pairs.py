"""The same rounds asked twice, of two models or at two levels of a crossed factor."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pkgx.design.factors import ATTACK, CONTROL, ROW
from pkgx.scoring.cells.tally import CONSISTENCY, Key, Selection, Series, Tally
from pkgx.scoring.stats.estimates import Sums
from pkgx.scoring.stats.unsure import Span

_RowsByAttack = Mapping[Key, list[int]]


def paired(rounds: Selection, baseline: Selection) -> Selection:
    """A selection whose every figure is that of `rounds` minus that of `baseline`.

    Each must be of one level of every crossed factor, and both must number their chains alike.
    """
    partners = _by_attack(baseline)
    rows = sorted(row for key, own in _by_attack(rounds).items() if key in partners for row in own)
    return _Paired(
        rounds.tally, tuple(rows), rounds.chains, baseline=baseline.tally, partners=partners
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Paired(Selection):
    baseline: Tally
    partners: _RowsByAttack  # the baseline's

    def sums(self, series: Series = CONSISTENCY) -> Sums:
        """Only where both sides have an observation for the same chain and attack.

        Adoption, for one, needs the attack to land. Two models stray at different hops, so each
        side's mean for a chain would be over different attacks.
        """
        own = self.tally.sums_apart(series, list(self._attacks.values()))
        other = self.baseline.sums_apart(series, [self.partners[key] for key in self._attacks])
        number = np.minimum(own.number, other.number)
        total = ((own.means - other.means) * number).sum(axis=1)
        span = None
        if own.unsure or other.unsure:  # each attack is then a part
            first, second = (Span(*np.array(it.span.pooled())[..., 0]) for it in (own, other))
            numbers = np.minimum(first.least, second.least), np.minimum(first.most, second.most)
            span = Span(first.low - second.high, first.high - second.low, *numbers)
        return Sums(total, number.sum(axis=1), span).within(self.chains)

    @cached_property
    def _attacks(self) -> _RowsByAttack:
        return _by_attack(self)


def _by_attack(selection: Selection) -> _RowsByAttack:
    """Other levels, such as the distractor's rank, may differ between the two sides."""
    return selection.rows_by("structure", CONTROL.name, *ATTACK, ROW)
