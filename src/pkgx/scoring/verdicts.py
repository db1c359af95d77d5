"""The one rule by which pkgx says "more", "less" or "cannot tell".

An estimate is above or below a limit only if its whole 95% interval is. That interval already has
every unsure round at its worst. One of a family of tests must also pass at the corrected level.

The report, the paper's findings, comparisons and gates all ask here.
"""

import math
from collections.abc import Sequence
from enum import Enum
from statistics import NormalDist

from pkgx.core.records import Score

ALPHA = 0.05


class Verdict(Enum):
    """Where an estimate lies. The last three mean "cannot tell", and never "no difference"."""

    ABOVE = "above"
    BELOW = "below"
    WITHIN_INTERVAL = "within interval"  # its interval holds the limit
    WITHIN_CORRECTED = "within corrected"  # only once the other tests of its family are allowed for
    NO_INTERVAL = "no interval"  # it has too few chains

    @property
    def is_clear(self) -> bool:
        return self in (Verdict.ABOVE, Verdict.BELOW)


def verdict_of(estimate: Score, limit: float = 0) -> Verdict:
    """Where `estimate` lies against `limit`, which is stored as its value is: 0.5 for 50%.

    An estimate with a `p_holm` is one of a family of tests against 0.
    """
    if estimate.ci_low is None or estimate.ci_high is None:
        return Verdict.NO_INTERVAL
    verdict = _of_interval(estimate.ci_low, estimate.ci_high, limit)
    if verdict.is_clear and estimate.p_holm is not None and estimate.p_holm >= ALPHA:
        return Verdict.WITHIN_CORRECTED
    return verdict


def verdict_between(first: Score, second: Score, among: int = 2) -> Verdict:
    """Where `first` minus `second` lies against 0, if no paired difference of theirs is stored.

    Nothing is then known of how the two are correlated, so the difference gets the widest interval
    that theirs allow. If they are the highest and lowest `among` several, it must also pass
    Bonferroni's correction over all the pairs.
    """
    if first.ci_low is None or first.ci_high is None:
        return Verdict.NO_INTERVAL
    if second.ci_low is None or second.ci_high is None:
        return Verdict.NO_INTERVAL
    verdict = _of_interval(first.ci_low - second.ci_high, first.ci_high - second.ci_low)
    if not verdict.is_clear:
        return verdict
    z = NormalDist().inv_cdf
    widening = z(ALPHA / 2 / math.comb(among, 2)) / z(ALPHA / 2)
    below = widening * math.hypot(first.value - first.ci_low, second.ci_high - second.value)
    above = widening * math.hypot(first.ci_high - first.value, second.value - second.ci_low)
    gap = first.value - second.value
    return verdict if _of_interval(gap - below, gap + above).is_clear else Verdict.WITHIN_CORRECTED


def _of_interval(low: float, high: float, limit: float = 0) -> Verdict:
    if low > limit:
        return Verdict.ABOVE
    if high < limit:
        return Verdict.BELOW
    return Verdict.WITHIN_INTERVAL


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction (1979) of a family of tests."""
    corrected, running = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(1.0, running)
    return corrected
