"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator

from pkgx.core.terminal import counted
from pkgx.design.scored import remedies
from pkgx.report import words
from pkgx.report.cells import UNAIDED
from pkgx.report.comparison.tables import CONSISTENCY, SideScores, listed, named
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side

_MUCH = 10  # points between two runs' consistency with no passage
_WHEN_CONTROLS_DIFFER = {
    COMMON: "Even on the common chains, {}. The run that starts lower has less to lose.",
    None: "On all their chains, {}. A model cannot lose what it never knew, so do not rank the "
    "runs by their effect on all chains.",
}


def warnings(comparison: Comparison) -> Iterator[str]:
    """Those that go wherever the numbers go."""
    sides = comparison.sides
    runs = [run for side in sides for run in side.runs]
    if any(side.model == "stub" for side in sides):
        yield words.STUB
    for subset, warning in _WHEN_CONTROLS_DIFFER.items():
        if spread := _spread_of_controls(SideScores(comparison, sides, subset)):
            yield warning.format(spread)
    differences = [pair for side in sides[1:] for pair in side.differences(sides[0]).items()]
    if names := dict.fromkeys(name for name, is_swept in differences if not is_swept):
        yield (
            f"The runs were not all asked or judged alike ({', '.join(names)}). That is part of "
            "each difference."
        )
    varied = {*dict(differences), *(key for run in runs for key in run.settings)}
    for name in dict.fromkeys(name for run in runs for name in run.unsent):
        if f"probe.{name}" in varied:
            who = listed([side for side in sides if any(name in run.unsent for run in side.runs)])
            yield f"probe.{name} changed nothing for {who}: the model was not given it."


def about_side(side: Side, comparison: Comparison) -> str:
    return " ".join([*_introduction(side, comparison), *caveats(side, comparison)])


def caveats(side: Side, comparison: Comparison) -> Iterator[str]:
    first = comparison.baseline
    if side is not first and side not in comparison.comparable:
        yield f"It answered different questions from {named(first)}, so nothing is paired."
    elif unlike := int(side.other_distractors(first).sum()):
        yield (
            f"On {counted(unlike, comparison.unit)}, its distractors are not all those of "
            f"{named(first)}. That is part of each difference."
        )
    if unlike := int(side.other_wordings(first).sum()):
        yield (
            f"It was asked {counted(unlike, f'shared {comparison.unit}')} in another wording than "
            f"{named(first)}, which adds noise to each difference."
        )
    if side in comparison.unranked:
        yield f"It is not ranked: {comparison.unranked[side]}"
    if side.passed is None and comparison.screened and side in comparison.comparable:
        yield "It had no separate draw, so it is taken to know its chains; `probe.screen` adds one."
    if unsure := side.tally.unsure_rounds:
        yield f"Its intervals allow for unsure rounds. {remedies(unsure)}"
    yield from dict.fromkeys(remark for run in side.runs for remark in run.remarks)
    if side is not first and (otherwise := side.differences(first)):
        yield f"It was asked or judged otherwise: {', '.join(otherwise)}."


def _introduction(side: Side, comparison: Comparison) -> Iterator[str]:
    yield f"{named(side)} is {words.model_name(side.model)}."
    if len(side.runs) > 1:
        yield f"It pools {len(side.runs)} runs that differ only by seed."
    if side is comparison.baseline:
        yield "The baseline."
    elif shared := int(comparison.shared_with_baseline(side).sum()):
        asked = int(side.was_asked.sum())
        first = named(comparison.baseline)
        both = counted(shared, f"shared {comparison.unit}")
        yield f"It is paired with {first} on {both}, of its {asked:,}."
    if side.screened_chains is not None:
        yield f"It gets {side.screened_chains:,} right in a separate draw."


def _spread_of_controls(scores: SideScores) -> str | None:
    found = {side: own for side in scores.cells if (own := scores.of(side, UNAIDED, CONSISTENCY))}
    ranked = sorted(found, key=lambda side: found[side].value)
    if not ranked or 100 * (found[ranked[-1]].value - found[ranked[0]].value) <= _MUCH:
        return None
    low, high = (f"{words.value(found[side])}% ({side.label})" for side in (ranked[0], ranked[-1]))
    return f"consistency with no passage ranges from {low} to {high}"
