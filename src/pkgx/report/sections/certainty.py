"""Does it matter how sure the model was?"""

from collections.abc import Iterator

from pkgx.design.addresses import Address
from pkgx.report import prose
from pkgx.report.exhibits import Section
from pkgx.report.losses import as_shown
from pkgx.report.prose import Prose, paragraphs, say, verdict
from pkgx.report.run import Run
from pkgx.report.sections import effects
from pkgx.report.sections.levels import ends, first_and_last
from pkgx.scoring.cells.curves import PRIOR_BINS

_VERDICTS = {  # by the direction of the loss
    -1: "The model repeated its answer more often on facts that it was surer of.",
    0: "This run does not show that the model repeats surer answers more often.",
    1: "The model repeated its answer less often on facts that it was surer of.",
}


def section(run: Run) -> Section:
    chart = effects.adoption_curve(run)
    return Section(
        "certainty",
        "Confidence",
        "Does it matter how sure it was?",
        [chart],
        answer=paragraphs(_answer(run)),
        unasked=" ".join(chart.gaps) or "It takes sentence distractors, asked hop by hop.",
    )


def _answer(run: Run) -> Iterator[Prose]:
    """The paper's finding on this tests a slope, and the two must not disagree."""
    bins = (run.cells[Address("all", "prior", bin, "conforming")] for bin in PRIOR_BINS)
    levels = [(f"on facts with a confidence of {one.level}", one) for one in bins if one]
    if slope := as_shown(run.cells[Address("all", "contrast", "slope-on-prior", "conforming")]):
        yield verdict(_VERDICTS[prose.direction(slope)])
        yield from first_and_last(levels)
        yield say("The verdict rests on the trend over all facts, and not on these figures alone.")
    else:
        yield from ends("a fact's confidence", levels)
    if levels:
        yield say(
            "This counts a chain's unattacked questions too, under any sentence distractor. "
            "It does not subtract the slips that the model makes with no distractor."
        )
