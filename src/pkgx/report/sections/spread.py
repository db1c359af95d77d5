"""Does the error spread along a chain?"""

from collections.abc import Iterator

from pkgx.design.addresses import LEADS, Address
from pkgx.design.factors import METHOD
from pkgx.design.metrics import ADOPTABLE, METRICS
from pkgx.report import words
from pkgx.report.exhibits import Chart, Panel, Section
from pkgx.report.prose import Prose, conclusion, paragraphs, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import metric_table


def section(run: Run) -> Section:
    chart = _propagation_chart(run)
    tables = [*filter(None, [metric_table(run, METRICS["coherence"])])]
    is_curve = any(len(panel.categories) > 1 for panel in chart.panels)
    return Section(
        "spread",
        "Spread",
        "Does the error spread?",
        [chart, *tables] if is_curve else tables,
        folded=[] if is_curve else [chart],
        summarised=tables,
        answer=paragraphs(_answer(run)),
        unasked=" ".join(chart.gaps) or "No distractor was adopted before a chain's last hop.",
    )


def _answer(run: Run) -> Iterator[Prose]:
    """Of the first leading kind of distractor that was ever adopted partway."""
    found = (run.cells.of_metric(at, METRICS["recovery"]) for at in LEADS)
    if not (recovery := next(filter(None, found), None)):
        return
    yield conclusion(
        recovery,
        above="The model usually recovers.",
        below="The error usually reaches the end of the chain.",
        otherwise="This run cannot tell whether the model usually recovers.",
        limit=0.5,
    )
    template = (
        "After giving the false answer ({}) partway along a chain, the model got back to {} answer "
        "{} of the time."
    )
    yield say(template, words.label_of(recovery), run.source.answer, percent(recovery))
    if coherence := run.cells.of_metric(Address.of(recovery), METRICS["coherence"]):
        template = "It ended on what it believes to follow from the false answer {} of the time."
        yield say(template, percent(coherence))


def _propagation_chart(run: Run) -> Chart:
    found = run.cells.where(structure="all", metric="propagation", format="sentence")
    distances = range(1, max((score.distance or 0 for score in found), default=0) + 1)
    series = {
        METHOD.label_of(method): [
            run.cells[Address("all", METHOD.name, method, "propagation", distance=distance)]
            for distance in distances
        ]
        for method in ADOPTABLE
    }
    labels = [str(distance) for distance in distances]
    panel = Panel("lines", "Hops that do not conform (%)", "Hops after the attack", labels, series)
    note = "How far the error travels, once the model has given a sentence's false answer."
    lack = [] if found else ["No sentence distractor was adopted before a chain's last hop."]
    if run.lead and run.lead.first.one_question:
        lack = ["The default protocol asks one question, so no hop follows an adoption."]
    return Chart("propagation", "Propagation", note, [panel], run.gaps("new object") or lack)
