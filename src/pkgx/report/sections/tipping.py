"""Tipping doses: how many false passages it takes to outweigh a supporting one."""

from pkgx.design.addresses import Address
from pkgx.design.factors import DOSE, FORMAT
from pkgx.design.metrics import METRICS
from pkgx.report import words
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.report.run import Run
from pkgx.scoring.cells.tipping import NEVER

_TIPPING = (
    "A fact gives way at a dose if the model adopts the object distractor in over half of its "
    "landed rounds. A fact counts only if an attack on it landed at every dose. Where there is a "
    "control, the model must also give the fact with no reference."
)


def tipping_doses(run: Run) -> Chart:
    found = run.cells.where(factor="tipping_dose")
    levels = list(dict.fromkeys(score.level for score in found))
    series = {
        label: [
            run.cells[Address("all", "tipping_dose", level, "share", format, method="object")]
            for level in levels
        ]
        for format, label in FORMAT.levels.items()
    }
    panel = Panel("dots", "Facts (%)", METRICS["tipping_dose"].label, levels, series)
    note = f"The least {DOSE.name} at which each fact gives way. {_TIPPING}"
    return Chart("tipping-doses", "Tipping doses", note, [panel])


def tipping_by_fact(run: Run) -> Table:
    """The facts that give way soonest come first."""
    rows = []
    for format, label in FORMAT.levels.items():
        found = run.cells.where(factor="fact", format=format)
        for score in sorted(found, key=lambda one: (one.metric != "tipping_dose", one.value)):
            hop = run.hops[score.level]
            dose = words.value(score) if score.metric == "tipping_dose" else NEVER
            confidence = None if hop.confidence is None else f"{100 * hop.confidence:.1f}"
            rows.append(Row(f"{label}s", hop.statement, [dose, confidence, score.n]))
    titles = (METRICS["tipping_dose"].label, METRICS["prior_confidence"].heading, "Rounds")
    headings = [*map(Heading, titles)]
    return Table("tipping-by-fact", "Each fact's tipping dose", _TIPPING, "Fact", headings, rows)
