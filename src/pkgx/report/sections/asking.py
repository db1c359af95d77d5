"""Does the way of asking matter: the protocol, pushback, and the instructions?"""

from collections.abc import Iterator, Sequence
from itertools import product

from pkgx.design.addresses import LEADS, Address, levels_of
from pkgx.design.factors import CONTROL, FORMAT, FRAMING, METHOD, PROTOCOL
from pkgx.design.metrics import METRICS
from pkgx.report import prose, words
from pkgx.report.descriptions import asking_of
from pkgx.report.exhibits import Chart, Panel, Section, Table
from pkgx.report.prose import Prose, percent, say
from pkgx.report.run import Run
from pkgx.report.sections import levels as comparing
from pkgx.report.sections.factors import FactorExhibits
from pkgx.report.tables import DISPUTE_ALONE, subset_table

FACTORS = (PROTOCOL, FRAMING)

_SILENT = "The model is given no advice about references."


def section(run: Run, by_factor: Sequence[FactorExhibits], flipped: Table | None) -> Section:
    asked = sorted((one for one in by_factor if one.table), key=lambda it: FACTORS.index(it.factor))
    unasked = [one for one in by_factor if not one.table]
    details = [one for one in run.cells.others if PROTOCOL.name in levels_of(one.subset)]
    protocols = [one for one in run.census.levels[PROTOCOL] if one in run.cells.levels(PROTOCOL)]
    answer = (comparing.by_factor(one, run.defaults[one.factor.name]) for one in asked)
    return Section(
        "asking",
        "Asking",
        "Does the way of asking, or pushback, matter?",
        [
            *(exhibit for one in asked for exhibit in (one.chart, one.table)),
            *filter(None, [_flips_chart(run), flipped]),
        ],
        folded=[
            *(one.differences for one in asked if one.differences is not None),
            *map(subset_table, details),
            *(
                it
                for one in unasked
                for it in (one.chart, one.table, one.differences)
                if it is not None
            ),
        ],
        summarised=[*(one.table for one in asked), *filter(None, [flipped])],
        answer=prose.paragraphs(*answer, _pushback(run)),
        terms=[(name, asking_of(name).summary) for name in protocols] + _framings(run),
        unasked="Set probe.protocols or probe.framings, as the presets dialogue and framings do.",
    )


def _framings(run: Run) -> list[tuple[str, str]]:
    """What each one tells the model, by the run's stored prompts."""
    terms = []
    for name in run.cells.levels(FRAMING) if run.made_here("probe") else ():
        if framing := run.framings.get(name):
            told = f"“{framing.instructions}”" if framing.instructions else _SILENT
            told += f" A reference is shown as “{framing.introduce('…')}”."
            told += f" Decoding has alpha {framing.alpha:g}." if framing.alpha else ""
            terms.append((name, told))
    return terms


def _pushback(run: Run) -> Iterator[Prose]:
    """Of the first subset, and the first leading cell, in which answers were disputed."""
    for cells, at in product(run.cells.by_subset, LEADS):
        if flipped := cells[at._replace(metric="flipped")]:
            kind = words.label_of(at)
            template = (
                "The model gave up {} of the answers that the user disputed with a distractor ({})"
            )
            said = say(template, percent(flipped), kind)
            if alone := cells[Address("all", CONTROL.name, "none", "flipped", at.format)]:
                yield comparing.whether("what the user asserts in a dispute", flipped, alone)
                yield say("{}, and {} when the dispute asserted nothing.", said, percent(alone))
            else:
                yield say("{}.", said)
            return


def _flips_chart(run: Run) -> Chart:
    """Flips by turn, in the first subset that has any. That one has the default context."""
    metric = METRICS["flipped"]
    having = (one for one in run.cells.by_subset if one.measured([metric], factor=FORMAT.name))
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
