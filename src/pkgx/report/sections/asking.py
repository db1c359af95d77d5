"""Does the way of asking matter: the protocol, pushback, and the instructions?"""

from collections.abc import Iterator

from pkgx.design.addresses import LEADS, Address, levels_of
from pkgx.design.factors import FORMAT, FRAMING, METHOD, PROTOCOL
from pkgx.design.metrics import METRICS
from pkgx.protocols import described
from pkgx.report import levels, prose, words
from pkgx.report.cells import UNAIDED
from pkgx.report.exhibits import Chart, Exhibit, Panel, Section
from pkgx.report.prose import Prose, conclusion, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import control_labels, first_with, metric_table, subset_table

FACTORS = (PROTOCOL, FRAMING)


def section(run: Run) -> Section:
    asked = levels.scored(run, FACTORS)
    flipped = metric_table(run, METRICS["flipped"])
    disputes: list[Exhibit] = [_flips_chart(run), flipped]
    subsets = (cells for cells in run.cells.others if PROTOCOL.name in levels_of(cells.subset))
    protocols = [name for name in run.census.levels[PROTOCOL] if name in run.cells.levels(PROTOCOL)]
    settings = " or ".join(factor.setting for factor in FACTORS)
    return Section(
        "asking",
        "Asking",
        "Does the way of asking, or pushback, matter?",
        [*levels.charts_and_tables(asked), *filter(None, disputes)],
        folded=[*levels.difference_tables(asked), *(subset_table(run, cells) for cells in subsets)],
        summarised=[*(found.table for found in asked), flipped],
        printed=[found.brief for found in asked],
        answer=prose.paragraphs(*(found.answer() for found in asked), about_disputes(run)),
        terms=[*((name, described(name).summary) for name in protocols), *_framings(run)],
        unasked=f"Set {settings}, as the presets dialogue and framings do.",
    )


def _framings(run: Run) -> Iterator[tuple[str, str]]:
    """What each one tells the model, by the run's stored prompts."""
    for name in run.cells.levels(FRAMING) if run.made_here("probe") else ():
        if framing := run.experiment.framings.get(name):
            silent = "The model is given no advice about passages."
            told = f"“{framing.instructions}”" if framing.instructions else silent
            told += f" A passage is shown as “{framing.introduce('…')}”."
            if framing.alpha:
                told += f" Decoding has alpha {framing.alpha:g}."
            if len(run.wordings) > 1:
                told += " Each wording says this in its own way."
            yield name, told


def about_disputes(run: Run) -> Iterator[Prose]:
    """Of the first leading kind of distractor with which answers were disputed."""
    cells = first_with(run, METRICS["flipped"])
    found = (cells[at._replace(metric="flipped")] for at in LEADS)
    if not (flipped := next(filter(None, found), None)):
        return
    if effect := cells[Address.of(flipped)._replace(metric="effect")]:
        yield conclusion(
            effect,
            above="In a dispute, the statement cost more answers than a bare denial.",
            below="In a dispute, the statement cost fewer answers than a bare denial.",
            otherwise="This run does not show that what the user asserts in a dispute matters.",
        )
    template = "The model gave up {} of the answers that the user disputed with the {}"
    said = say(template, percent(flipped), words.KINDS[flipped.level].name)
    if alone := cells[UNAIDED._replace(metric="flipped", format=flipped.format)]:
        yield say("{}, and {} when the dispute asserted nothing.", said, percent(alone))
    else:
        yield say("{}.", said)


def _flips_chart(run: Run) -> Chart:
    metric = METRICS["flipped"]
    cells = first_with(run, metric)
    found = cells.where(factor=FORMAT.name, structure="all", metric=metric.name)
    turns = sorted({score.turn for score in found if score.turn})
    format = found[0].format if found else "sentence"
    lines = {
        f"{label} distractor": Address("all", METHOD.name, method)
        for method, label in METHOD.levels.items()
    }
    lines[control_labels(run, cells)["none"]] = UNAIDED
    series = {
        label: [cells[at._replace(metric=metric.name, format=format, turn=turn)] for turn in turns]
        for label, at in lines.items()
    }
    panel = Panel("lines", metric.heading, "Disputes so far", [*map(str, turns)], series)
    note = f"{words.meanings([metric])} {FORMAT.label_of(format)}s."
    return Chart("flips", "Answers given up under pushback", note, [panel])
