"""Setting each round against its control: the same chain, with something else in its prompt."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from pkgx.design.factors import ATTACK, CONTROL, ROW, crossed_factors
from pkgx.design.metrics import Against
from pkgx.scoring.observed import Matrices, Unsure

Levels = Mapping[str, str | None]


def against_control(own: Matrices, rows: Sequence[Levels], against: Against) -> Matrices:
    """Each observation less its control's mean, or the reverse. One with no control is left out."""
    return _against(own, own, _partners(rows, against), against)


def unsure_against_control(own: Unsure, rows: Sequence[Levels], against: Against) -> Unsure:
    """The same, with a round at one extreme and its control at the other."""
    partners, (lowest, highest) = _partners(rows, against), own.fullest()
    least, most = (_against(it, it, partners, against).numbers for it in (own.low, lowest))
    ends = [
        Matrices(_against(it, controls, partners, against).totals.multiply(least.sign()), least)
        for it, controls in ((own.low, highest), (own.high, lowest))
    ]
    low, high = reversed(ends) if against.is_drop else ends
    widest = own.bounds[1] - own.bounds[0]
    return Unsure(low, high, Matrices(most - least, most - least), (-widest, widest))


def _against(
    own: Matrices, controls: Matrices, partners: sparse.csr_array, against: Against
) -> Matrices:
    totals, numbers = controls.totals @ partners, controls.numbers @ partners
    has_control = numbers.sign()
    expected = own.numbers.multiply(totals.multiply(numbers.power(-1)))
    gain = own.totals.multiply(has_control) - expected
    kept = own.numbers.multiply(has_control)
    return Matrices(sparse.csr_array(-gain if against.is_drop else gain), sparse.csr_array(kept))


def _partners(rows: Sequence[Levels], against: Against) -> sparse.csr_array:
    """A 1 at [control, row]. A control serves one distractor, or else all of its chain."""
    setting = ("structure", *(factor.name for factor in crossed_factors()))
    attack = (*setting, *ATTACK, ROW)
    controls = defaultdict[tuple[str | None, ...], list[int]](list)
    for index, row in enumerate(rows):
        if row[CONTROL.name] == against.control:
            names = attack if row["method"] else setting
            controls[tuple(row[name] for name in names)].append(index)
    pairs = []
    for index, row in enumerate(rows):
        control = row[CONTROL.name]
        if control is None or (against.of_controls and control != against.control):
            exact, shared = (tuple(row[name] for name in it) for it in (attack, setting))
            pairs += [(partner, index) for partner in controls.get(exact) or controls[shared]]
    where = np.array(pairs, dtype=int).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(pairs)), tuple(where)), shape=(len(rows), len(rows)))
