"""Sentences that compare the levels of a factor, whichever it is."""

from collections.abc import Iterator, Sequence

from pkgx.core.records import Score
from pkgx.design.factors import FORMAT, PROTOCOL, Factor
from pkgx.design.metrics import METRICS
from pkgx.report import prose
from pkgx.report.cells import Cells
from pkgx.report.factors import FactorExhibits
from pkgx.report.levels import LOW_CONTROL, by_level, control_of
from pkgx.report.losses import as_shown
from pkgx.report.prose import Prose, percent, say

UNCORRECTED = "The intervals here are not corrected for the number of levels compared."

_DID = {"adoption": "took the false answer", "consistency": "kept its answer"}

Labelled = tuple[str, Score]


def shares(cells: Cells, factor: Factor) -> dict[str, Score]:
    """By level, adoption or else consistency, under sentences or else paragraphs."""
    for metric in _DID:
        for format in FORMAT.levels:
            places = by_level(cells, factor, format)
            found = ((at.level, cells.of_metric(at, METRICS[metric])) for _, at in places)
            if own := {level: score for level, score in found if score}:
                return own
    return {}


def ends(first: Labelled, last: Labelled) -> Iterator[Prose]:
    """Each label follows its figure, as in "35.0% of the time at a dose of 2"."""
    (here, one), (there, other) = first, last
    template = "The model {} {} of the time {}, and {} {}."
    yield say(template, _DID[one.metric], percent(one), here, percent(other), there)
    yield from prose.doubt_between(one, other)


def extremes(levels: Sequence[Labelled]) -> Iterator[Prose]:
    ranked = sorted(levels, key=lambda one: -one[1].value)
    if len(ranked) == 1:
        ((label, only),) = ranked
        yield say("The model {} {} of the time {}.", _DID[only.metric], percent(only), label)
    elif ranked:
        (most, high), (least, low) = ranked[0], ranked[-1]
        if len(ranked) > 2:
            least += f" (the highest and lowest of {len(ranked)})"
        yield from ends((most, high), (least, low))


def by_factor(own: FactorExhibits, default: str | None) -> Iterator[Prose]:
    """Against the default where the levels are paired with it, and otherwise their extremes."""
    factor, noun = own.factor, own.factor.label.lower()
    if differences := _differences(own):
        yield from _against_default(factor, str(default), differences)
    else:
        found = shares(own.cells, factor).items()
        yield from extremes([(f"for the {noun} {_name(factor, it)}", one) for it, one in found])
    if factor is PROTOCOL:
        yield from _failing_anyway(own.cells)


def _differences(own: FactorExhibits) -> list[Score]:
    """Protocols ask different questions, so only their effects compare."""
    metric = METRICS["effect" if own.factor is PROTOCOL else "consistency"].difference
    wanted = {"structure": "all", "factor": own.factor.name, "metric": metric.name}
    by_format = (own.cells.where(**wanted, format=format) for format in FORMAT.levels)
    return [as_shown(score) for score in next(filter(None, by_format), [])]


def _against_default(factor: Factor, default: str, losses: Sequence[Score]) -> Iterator[Prose]:
    noun, default = factor.label.lower(), _name(factor, default)
    clear = sorted(filter(prose.direction, losses), key=lambda one: -one.value)
    if clear:
        changes = (say("{} under {}", prose.lost(it), _name(factor, it.level)) for it in clear)
        template = "The {} matters: compared with {}, the model {}."
        yield say(template, noun, default, prose.listed(changes))
    if unclear := [one for one in losses if not prose.direction(one)]:
        names = prose.listed(_name(factor, one.level) for one in unclear)
        if all(one.ci_low is None for one in unclear):
            yield say(
                "There are too few chains to compare the {} {} with {}.", noun, default, names
            )
        else:
            template = "For {}, this run shows no clear difference from the {} {}."
            yield say(template, names, noun, default)


def _failing_anyway(cells: Cells) -> Iterator[Prose]:
    places = next(filter(None, (by_level(cells, PROTOCOL, one) for one in FORMAT.levels)), [])
    controls = ((at.level, control_of(cells, at)) for _, at in places)
    low = [_name(PROTOCOL, level) for level, it in controls if it and it.value <= LOW_CONTROL]
    if low:
        template = (
            "Under {} it fails at least half of the time with no distractor, so a small loss there "
            "does not show that it resists."
        )
        yield say(template, prose.listed(low))


def _name(factor: Factor, level: str) -> str:
    return f"“{factor.label_of(level)}”"
