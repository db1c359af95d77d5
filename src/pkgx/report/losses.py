"""One sign for a loss: as in the metric `effect`, a positive number is consistency lost.

scores.jsonl stores a difference between two consistencies as the first minus the second, where a
loss is negative. A report turns those round.
"""

from typing import overload

from pkgx.core.records import Score
from pkgx.design.addresses import SLOPES
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric
from pkgx.report import words

SIGN = "A positive effect or loss is consistency lost, and a negative one is consistency gained."

_DIFFERENCES = (
    METRICS["consistency"].difference,
    METRICS["conforming"].difference,
    *SLOPES.values(),
)


class _Turned(Score):
    """It keeps the address of the stored estimate, and so leads to the same rounds."""


@overload
def as_shown(score: Score) -> Score: ...
@overload
def as_shown(score: None) -> None: ...
def as_shown(score: Score | None) -> Score | None:
    """A difference in consistency as what its first side lost. Any other stays as it is."""
    if score is None or words.quantity(score) not in _DIFFERENCES:
        return score
    return _Turned(**words.negated(score).model_dump())


def is_loss(score: Score) -> bool:
    metric = METRICS.get(score.metric.removesuffix(DIFFERENCE_SUFFIX))
    return isinstance(score, _Turned) or bool(metric and _is_drop(metric))


def axis(metric: Metric) -> str:
    """A figure has no footnote to say which way a loss goes."""
    return f"{metric.label} ({metric.unit} lost)" if _is_drop(metric) else metric.heading


def _is_drop(metric: Metric) -> bool:
    return metric.against is not None and metric.against.is_drop
