"""The one rule by which pkgx says "more", "less" or "cannot tell".

An estimate is above or below a limit only if its whole 95% interval is. That interval already has
every unsure round at its worst. One of a family of tests must also pass at the corrected level.

The report, the paper's findings, comparisons and gates all ask here.
"""

from collections.abc import Iterator, Sequence
from enum import Enum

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
    if estimate.ci_low <= limit <= estimate.ci_high:
        return Verdict.WITHIN_INTERVAL
    if estimate.p_holm is not None and estimate.p_holm >= ALPHA:
        return Verdict.WITHIN_CORRECTED
    return Verdict.ABOVE if estimate.ci_low > limit else Verdict.BELOW


def with_holm(scores: Sequence[Score]) -> Iterator[Score]:
    """One family of tests. Those that have a `p` get their `p_holm`."""
    corrected = iter(holm([score.p for score in scores if score.p is not None]))
    for score in scores:
        p_holm = None if score.p is None else round(next(corrected), 10)
        yield score.model_copy(update={"p_holm": p_holm})


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction (1979) of a family of tests."""
    corrected, running = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(1.0, running)
    return corrected
