"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator

from pkgx.core.terminal import counted
from pkgx.design.scored import remedies
from pkgx.report import words
from pkgx.report.cells import UNAIDED
from pkgx.report.comparison.tables import CONSISTENCY, Figures, listed, named
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side

_MUCH = 10  # points between two runs' consistency with no reference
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
        if spread := _spread_of_controls(Figures(comparison, sides, subset)):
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
            deaf = [side for side in sides if any(name in run.unsent for run in side.runs)]
            yield f"probe.{name} changed nothing for {listed(deaf)}: the model was not given it."


def about_runs(comparison: Comparison) -> list[str]:
    """A line for each side."""
    return [
        " ".join([*_introduction(side, comparison), *caveats(side, comparison)])
        for side in comparison.sides
    ]


def caveats(side: Side, comparison: Comparison) -> Iterator[str]:
    if side is not comparison.baseline and side not in comparison.comparable:
        first = named(comparison.baseline)
        yield f"It answered different questions from {first}, so nothing is paired."
    elif side.has_other_distractors(comparison.baseline):
        yield "Its distractors are not all the first's, which is part of each difference."
    if side in comparison.unranked:
        yield f"It is not ranked: {comparison.unranked[side]}"
    if side.passed is None and comparison.screened and side in comparison.comparable:
        yield "It had no separate draw, so it is taken to know its chains; `probe.screen` adds one."
    if unsure := side.everything.tally.unsure_rounds:
        yield f"Its intervals allow for unsure rounds. {remedies(unsure)}"
    yield from dict.fromkeys(remark for run in side.runs for remark in run.remarks)
    if side is not comparison.baseline and (otherwise := side.differences(comparison.baseline)):
        yield f"It was asked or judged otherwise: {', '.join(otherwise)}."


def _introduction(side: Side, comparison: Comparison) -> Iterator[str]:
    yield f"{named(side)} is {words.model_name(side.model)}."
    if len(side.runs) > 1:
        yield f"It pools {len(side.runs)} runs that differ only by seed."
    if side is comparison.baseline:
        yield "The baseline."
    elif shared := int(comparison.shared_with_baseline(side).sum()):
        asked = int(side.was_asked.sum())
        yield f"Paired with the first on {counted(shared, 'shared chain')}, of its {asked:,}."
    if side.screened_chains is not None:
        yield f"It gets {side.screened_chains:,} right in a separate draw."


def _spread_of_controls(figures: Figures) -> str | None:
    scores = zip(figures.each(UNAIDED, CONSISTENCY), figures.cells, strict=True)
    ranked = sorted(((it, side) for it, side in scores if it), key=lambda one: one[0].value)
    if not ranked or 100 * (ranked[-1][0].value - ranked[0][0].value) <= _MUCH:
        return None
    low, high = (f"{words.value(it)}% ({side.name})" for it, side in (ranked[0], ranked[-1]))
    return f"consistency with no reference ranges from {low} to {high}"
