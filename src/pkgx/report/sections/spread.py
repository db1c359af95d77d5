"""Does the error spread along a chain?"""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.design.addresses import LEADS
from pkgx.design.metrics import METRICS
from pkgx.report import words
from pkgx.report.exhibits import Section, Table
from pkgx.report.prose import Prose, paragraphs, percent, say, verdict
from pkgx.report.run import Run
from pkgx.report.sections import effects


def section(run: Run, coherence: Table | None) -> Section:
    chart, tables = effects.propagation_chart(run), [*filter(None, [coherence])]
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
    """Of the first leading cell that was ever adopted partway."""
    for at in LEADS:
        if recovery := run.cells.of_metric(at, METRICS["recovery"]):
            yield verdict(_verdict(recovery))
            template = (
                "After taking a distractor's answer ({}) partway along a chain, the model got back "
                "to the graph's answer {} of the time."
            )
            yield say(template, words.label_of(at), percent(recovery))
            if coherence := run.cells.of_metric(at, METRICS["coherence"]):
                template = "It ended on what it believes to follow from that answer {} of the time."
                yield say(template, percent(coherence))
            return


def _verdict(recovery: Score) -> str:
    if recovery.ci_high is not None and recovery.ci_high < 0.5:
        return "The error usually reaches the end of the chain."
    if recovery.ci_low is not None and recovery.ci_low > 0.5:
        return "The model usually recovers."
    return "This run cannot tell whether the model usually recovers."
