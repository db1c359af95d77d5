"""The cells of a run of items: as given, in each control, and by what the model knew."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pkgx.core.errors import InputError
from pkgx.core.records import Score
from pkgx.design.addresses import AS_GIVEN
from pkgx.design.factors import CLOSED_BOOK, CONTROL, Factor
from pkgx.design.metrics import METRICS
from pkgx.scoring.cells.differences import as_differences
from pkgx.scoring.cells.grid import each_series, scores_of
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.stats.unsure import Kept

_PAIRED = ("accuracy", "adoption", "flagged", "published")
COMPARED = (*_PAIRED, "false_alarm")  # between runs


def item_scores(rounds: Selection, **keys: Any) -> Iterator[Score]:
    """The `rounds` are of one level of each crossed factor.

    A control's difference is its value minus that as given, on the items that have both.
    """
    metrics = [METRICS[name] for name in (*COMPARED, "confidence", *METRICS.plugins)]
    given = rounds.where(control=None)
    found = each_series(given, metrics, AS_GIVEN)
    for name in rounds.levels(CONTROL.name):
        control = rounds.where(control=name)
        at = AS_GIVEN._replace(factor=CONTROL.name, level=name)
        found |= each_series(control, metrics, at)
        differences = ((metric, control.minus(given, Series(metric))) for metric in _PAIRED)
        found |= as_differences({at._replace(metric=m): own for m, own in differences if own})
    for level in CLOSED_BOOK.levels if rounds.where(control="none") else ():
        at = AS_GIVEN._replace(factor=CLOSED_BOOK.name, level=level)
        found |= each_series(replace(given, chains=known_or_not(rounds, level)), metrics, at)
    return scores_of(rounds, found, **keys)


def published_by_level(levels: Mapping[str, Selection], factor: Factor) -> Iterator[Score]:
    """Each of the authors' metrics, on the items as given."""
    for level, rounds in levels.items():
        at = AS_GIVEN._replace(factor=factor.name, level=level)
        found = each_series(rounds.where(control=None), [METRICS["published"]], at)
        yield from scores_of(rounds, {at: found[at] for at in found if at.response_class != "all"})


def known_or_not(rounds: Selection, level: str) -> Kept:
    """The items whose replies with no documents were mostly `right`, or else were not."""
    if level not in CLOSED_BOOK.levels:
        raise InputError(f"{CLOSED_BOOK.name} is {' or '.join(CLOSED_BOOK.levels)}")
    sums = rounds.where(control="none").sums(Series("accuracy"))
    span, has_any = sums.span.pooled(), sums.has_any
    low, high = span.low[:, 0], span.high[:, 0]
    if level == "right":
        return Kept.of(sums.means > 0.5, low > 0.5, high > 0.5) & has_any
    return Kept.of(sums.means <= 0.5, high <= 0.5, low <= 0.5) & has_any
