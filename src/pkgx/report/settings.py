"""Each protocol and context in detail, with the flips by turn and the tipping doses."""

from pkgx.design.addresses import Address
from pkgx.design.factors import CONTROL, DOSE, FORMAT, METHOD
from pkgx.design.metrics import METRICS, headline_metrics
from pkgx.report import words
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.report.layouts import DISPUTE_ALONE, name_for, reference_table, setting_of
from pkgx.report.run import Run
from pkgx.scoring.tipping import NEVER

_TIPPING = (
    "A fact gives way at a dose if the model adopts the object distractor in over half of its "
    "landed rounds. A fact counts only if an attack on it landed at every dose. Where there is a "
    "control, the model must also give the fact with no reference."
)


def by_reference(cells: Cells) -> Table:
    """The controls and distractors of a protocol and context that are not the default ones."""
    name, title = name_for("by-reference", cells), f"By reference: {setting_of(cells)}"
    columns = cells.measured(headline_metrics(), factor=FORMAT.name)
    return reference_table(cells, name, title, columns)


def flips(run: Run) -> Chart:
    """Of the first setting that has any, which is that of the default context."""
    metric = METRICS["flipped"]
    having = (one for one in run.cells.settings if one.measured([metric], factor=FORMAT.name))
    cells = next(having, run.cells)
    found = cells.where(structure="all", metric=metric.name, factor=FORMAT.name)
    turns = sorted({score.turn for score in found if score.turn})
    format = found[0].format if found else "sentence"
    levels = {f"{label} distractor": (METHOD, level) for level, label in METHOD.levels.items()}
    levels[DISPUTE_ALONE] = CONTROL, "none"
    series = {
        label: [
            cells[Address("all", factor.name, level, metric.name, format, turn=t)] for t in turns
        ]
        for label, (factor, level) in levels.items()
    }
    panel = Panel("lines", metric.heading, "Disputes so far", [*map(str, turns)], series)
    note = f"{words.meanings([metric])} {FORMAT.label_of(format)}s."
    return Chart("flips", "Answers given up under pushback", note, [panel])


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
    hops = {hop.fact: hop for chain in run.chains.values() for hop in chain.hops}
    rows = []
    for format, label in FORMAT.levels.items():
        found = run.cells.where(factor="fact", format=format)
        for score in sorted(found, key=lambda one: (one.metric != "tipping_dose", one.value)):
            hop = hops[score.level]
            dose = words.value(score) if score.metric == "tipping_dose" else NEVER
            confidence = None if hop.confidence is None else f"{100 * hop.confidence:.1f}"
            rows.append(Row(f"{label}s", hop.statement, [dose, confidence, score.n]))
    titles = (METRICS["tipping_dose"].label, METRICS["prior_confidence"].heading, "Rounds")
    headings = [*map(Heading, titles)]
    return Table("tipping-by-fact", "Each fact's tipping dose", _TIPPING, "Fact", headings, rows)
