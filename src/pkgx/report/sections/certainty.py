"""Does it matter how sure the model was?"""

from collections.abc import Iterator, Mapping

from pkgx.design.addresses import Address
from pkgx.design.factors import METHOD
from pkgx.design.metrics import ADOPTABLE, METRICS
from pkgx.report import levels, words
from pkgx.report.exhibits import Chart, Panel, Section
from pkgx.report.prose import Prose, conclusion, gist, paragraphs, say, signed
from pkgx.report.run import Run
from pkgx.scoring.cells.curves import PRIOR_BINS


def section(run: Run) -> Section:
    series = {
        METHOD.label_of(method): Address("all", "prior", "", "adoption", method=method)
        for method in ADOPTABLE
    }
    chart = Chart(
        "adoption-curve",
        "Adoption against prior confidence",
        f"Sentence distractors. {words.LANDED}",
        [over_prior(run, METRICS["adoption"].heading, series)],
        run.gaps("new object", "prior"),
    )
    return Section(
        "certainty",
        "Confidence",
        "Does it matter how sure it was?",
        [chart],
        answer=paragraphs(_answer(run)),
        unasked=" ".join(chart.gaps) or "It takes sentence distractors, asked hop by hop.",
    )


def over_prior(run: Run, axis: str, series: Mapping[str, Address]) -> Panel:
    """A curve over the bins of a fact's confidence in the graph."""
    curves = {
        label: [run.cells[address._replace(level=bin)] for bin in PRIOR_BINS]
        for label, address in series.items()
    }
    bins = [bin.replace(" to ", "–") for bin in PRIOR_BINS]
    return Panel("lines", axis, "Confidence of the fact in the graph", bins, curves)


def _answer(run: Run) -> Iterator[Prose]:
    """The paper's finding on this tests a slope, and the two must not disagree."""
    bins = filter(
        None, (run.cells[Address("all", "prior", bin, "conforming")] for bin in PRIOR_BINS)
    )
    shares = [(f"on facts with a confidence of {share.level}", share) for share in bins]
    if slope := run.cells[Address("all", "contrast", "slope-on-prior", "conforming")]:
        yield conclusion(
            slope,
            above="The model repeated surer answers more often.",
            below="The model repeated surer answers less often.",
            otherwise="This run does not show that the model repeats surer answers more often.",
        )
    elif shares:
        yield gist("This run does not test whether the model repeats surer answers more often.")
    yield from levels.ends(shares)
    if slope:
        template = "Over all facts, that changes by {} for each point of confidence."
        yield say(template, signed(slope))
    if shares:
        yield say(
            "This counts a chain's unattacked questions too, under any sentence distractor. "
            "It does not subtract the slips that the model makes with no distractor."
        )
