"""The same rounds asked twice, of two models or under two framings, and their differences."""

from dataclasses import dataclass

import numpy as np

from pkgx.scoring.metrics import CONSISTENCY, Metric
from pkgx.scoring.statistics import Sums
from pkgx.scoring.tally import Condition, Selection


def paired(rounds: Selection, baseline: Selection) -> Selection:
    """A selection whose every figure is that of `rounds` minus that of `baseline`.

    Each is of one framing, and both number their chains alike.
    """
    partners = {_unframed(baseline, row): row for row in baseline.rows}
    rows = {
        row: partners[key] for row in rounds.rows if (key := _unframed(rounds, row)) in partners
    }
    return _Paired(rounds.tally, tuple(rows), baseline=baseline, partners=rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Paired(Selection):
    baseline: Selection
    partners: dict[int, int]  # for each row, the baseline's

    def sums(self, metric: Metric = CONSISTENCY) -> Sums:
        """Only where both sides have the metric for the same chain and attack.

        Adoption needs the attack to land. Each side's mean for a chain would compare different
        attacks, since two models stray at different hops.
        """
        own = self.tally.sums_apart(metric, list(self.rows))
        other = self.baseline.tally.sums_apart(metric, [self.partners[row] for row in self.rows])
        number = np.minimum(own.number, other.number)
        return Sums(((own.means - other.means) * number).sum(axis=1), number.sum(axis=1))


def _unframed(selection: Selection, row: int) -> Condition:
    return selection.tally.conditions[row]._replace(framing="")
