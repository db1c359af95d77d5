"""Does the error spread along a chain?"""

from collections.abc import Iterator

from pkgx.report import effects, words
from pkgx.report.exhibits import Section, Table
from pkgx.report.prose import TOO_FEW, Prose, paragraphs, percent, say
from pkgx.report.run import Run

_SENTENCES = {
    "recovery": "After taking the distractor's answer partway along a chain, the model still "
    "ended on the graph's answer {} of the time.",
    "coherence": "It ended on what it believes to follow from the distractor's answer {} of the "
    "time.",
}


def section(run: Run, coherence: Table | None) -> Section:
    chart, tables = effects.propagation_chart(run), [*filter(None, [coherence])]
    return Section(
        "spread",
        "Spread",
        "Does the error spread?",
        [chart, *tables],
        summarised=tables,
        answer=paragraphs(_answer(run)),
        unasked=" ".join(chart.gaps) or "No distractor was adopted before a chain's last hop.",
    )


def _answer(run: Run) -> Iterator[Prose]:
    lead = run.lead
    found = [one for metric in _SENTENCES if lead and (one := lead.cell(metric))]
    for score in found:
        yield say(_SENTENCES[score.metric], percent(score))
    if any(map(words.is_too_small, found)):
        yield TOO_FEW
    if not found:
        yield say("Only other kinds of distractor than the headline's were adopted partway.")
