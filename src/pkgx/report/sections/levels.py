"""Sentences that compare the levels of a factor, whichever it is."""

from collections.abc import Iterator, Sequence

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import PROTOCOL, Factor
from pkgx.design.metrics import METRICS
from pkgx.report import prose
from pkgx.report.cells import Cells
from pkgx.report.losses import as_shown
from pkgx.report.prose import Prose, percent, say, verdict
from pkgx.report.sections.factors import FactorExhibits, loss_against_default
from pkgx.report.tables import by_level, control_of, entry, leaves_little_to_lose

_DID = {
    "adoption": "took the false answer",
    "consistency": "kept its answer",
    "conforming": "kept its answer",
}

Labelled = tuple[str, Score]


def shares(cells: Cells, factor: Factor) -> dict[str, Score]:
    """By level, adoption or else consistency, in the first format that has it."""
    for metric in ("adoption", "consistency"):
        for format in cells.formats:
            places = by_level(cells, factor, format)
            found = ((at.level, cells.of_metric(at, METRICS[metric])) for _, at in places)
            if own := {level: score for level, score in found if score}:
                return own
    return {}


def whether(subject: str, first: Score, second: Score, among: int = 2) -> Prose:
    """Intervals that overlap do not show that two levels are alike, so it never says no."""
    why = ": the intervals overlap" * (among == 2)
    verdicts = {
        True: f"{subject.capitalize()} matters.",
        False: f"This run does not show that {subject} matters{why}.",
        None: f"There are too few chains to tell whether {subject} matters.",
    }
    return verdict(verdicts[prose.are_apart(first, second, among)])


def ends(subject: str, levels: Sequence[Labelled], among: int = 2) -> Iterator[Prose]:
    if len(levels) > 1:
        yield whether(subject, levels[0][1], levels[-1][1], among)
    elif levels:
        yield verdict(f"This run cannot tell whether {subject} matters: it tried only one.")
    yield from first_and_last(levels)


def first_and_last(levels: Sequence[Labelled]) -> Iterator[Prose]:
    """A label follows its figure, as in "35.0% of the time at a dose of 2"."""
    if levels:
        (here, first), (there, last) = levels[0], levels[-1]
        said = say("The model {} {} of the time {}", _DID[first.metric], percent(first), here)
        yield say("{}, and {} {}.", said, percent(last), there) if levels[1:] else say("{}.", said)


def extremes(subject: str, levels: Sequence[Labelled]) -> Iterator[Prose]:
    yield from ends(subject, sorted(levels, key=lambda one: -one[1].value), len(levels))
    if len(levels) > 2:
        yield say(
            "These are the highest and lowest of {}, which the verdict allows for.",
            str(len(levels)),
        )


def by_factor(own: FactorExhibits, default: str | None) -> Iterator[Prose]:
    """Against the default where the levels are paired with it, and otherwise their extremes."""
    factor, noun = own.factor, own.factor.label.lower()
    if differences := _differences(own):
        metric = loss_against_default(factor)
        if losses := [loss for loss in differences if entry(own.cells, Address.of(loss), metric)]:
            yield from _against_default(factor, str(default), losses)
        else:
            yield verdict(f"This run cannot tell whether the {noun} matters.")
    else:
        found = shares(own.cells, factor).items()
        yield from extremes(f"the {noun}", [(f"for {_name(factor, it)}", one) for it, one in found])
    if factor is PROTOCOL:
        yield from _failing_anyway(own.cells)


def _differences(own: FactorExhibits) -> list[Score]:
    metric = loss_against_default(own.factor)
    wanted = {"structure": "all", "factor": own.factor.name, "metric": metric.name}
    by_format = (own.cells.where(**wanted, format=format) for format in own.cells.formats)
    return [as_shown(score) for score in next(filter(None, by_format), [])]


def _against_default(factor: Factor, default: str, losses: Sequence[Score]) -> Iterator[Prose]:
    noun = factor.label.lower()
    clear = [one for one in losses if prose.direction(one)]
    if clear:
        yield verdict(f"The {noun} matters.")
    elif all(one.ci_low is None for one in losses):
        yield verdict(f"There are too few chains to tell whether the {noun} matters.")
    else:
        yield verdict(f"This run does not show that the {noun} matters.")
    told = clear or [max(losses, key=lambda one: abs(one.value))]
    changes = (_change(factor, one) for one in sorted(told, key=lambda one: -one.value))
    yield say("Compared with {}, the model lost {}.", _name(factor, default), prose.listed(changes))
    rest = [_name(factor, one.level) for one in losses if one not in told]
    if not clear:
        yield from prose.doubt(told[0])
    if rest:
        yield say("For {}, any difference may be chance.", prose.listed(rest))
    if clear and len(losses) > 1:
        yield say("The intervals are not corrected for the {} comparisons.", str(len(losses)))


def _change(factor: Factor, loss: Score) -> Prose:
    how = "more" if loss.value > 0 else "less" if loss.value < 0 else "as much"
    return say("{} under {} ({})", how, _name(factor, loss.level), prose.points(loss, signed=True))


def _failing_anyway(cells: Cells) -> Iterator[Prose]:
    places = next(filter(None, (by_level(cells, PROTOCOL, one) for one in cells.formats)), [])
    controls = ((at.level, control_of(cells, at)) for _, at in places)
    low = [_name(PROTOCOL, level) for level, it in controls if leaves_little_to_lose(it)]
    if low:
        template = (
            "Under {} it fails at least half of the time with no distractor, so its loss there is "
            "not compared."
        )
        yield say(template, prose.listed(low))


def _name(factor: Factor, level: str) -> str:
    return f"“{factor.label_of(level)}”"
