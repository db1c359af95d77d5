"""The headline: consistency with no reference and under each kind of distractor."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pkgx.config.load import load_experiment
from pkgx.design.factors import Factor, compared_factors
from pkgx.design.metrics import METRICS
from pkgx.report import words
from pkgx.report.caveats import caveats
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Chart, Table
from pkgx.report.lead import Lead, find_lead, instructions_of, read_cells, source_of
from pkgx.report.render import text
from pkgx.report.sections import facts
from pkgx.report.sections.opening import NO_HEADLINE, knows_too_few, opening
from pkgx.report.tables import by_kind, levels_table, metrics, reference_table, unlike_formats
from pkgx.store.folder import RunFolder
from pkgx.store.saving import read_settings

NO_CONTROL = "No chain was asked without a reference, so the distractors' effect is unknown."


def headline_text(folder: RunFolder) -> str:
    experiment = load_experiment(read_settings(folder.config_path))
    source = source_of(folder)
    cells = read_cells(folder, source)
    lead = find_lead(folder, cells, source)
    told = opening(cells, source, lead, instructions_of(folder, experiment, lead))
    lines = [f"Model: {folder.manifest.subject}", *caveats(folder.manifest)]
    for paragraph in filter(None, told):
        lines += ["", *map(str, paragraph)]
    if knows_too_few(cells, lead):
        table = all_chains_table(cells)
        return "\n".join([*lines, *_paragraph(table, table.note), *table.footnotes])
    if table := headline_table(cells, lead):
        notes = (one for one in table.footnotes if one not in lines)
        lines += [*_paragraph(table, table.note), *notes, *table.gaps]
    if lead and (firm := [*map(str, facts.firm_sentence(lead))]):
        lines += ["", *firm]
    for own in filter(None, [facts.beliefs_table(cells), facts.truth_table(cells)]):
        lines += _paragraph(own, " ".join([own.note, *own.gaps]))
    factors = [*compared_factors(), *facts.column_factors(cells)]
    return "\n".join([*lines, *_by_factor(cells, factors)])


def _paragraph(table: Table, note: str) -> list[str]:
    return ["", text.terminal(table), "", *note.strip().replace(". ", ".\n").split("\n")]


def _by_factor(cells: Cells, factors: Iterable[Factor]) -> Iterator[str]:
    """Each protocol, context, dose and table's column in brief."""
    for factor in (one for one in factors if one.charted and cells.levels(one)):
        columns = cells.measured(metrics(*factor.charted), factor=factor.name)[:3]
        table = levels_table(cells, factor, [(one.heading, one) for one in columns])
        meanings = words.meanings(columns) + words.first_methods(columns)
        note = " ".join([factor.cautions(cells.levels(factor)), meanings, *table.gaps])
        yield from _paragraph(table, note)


def headline_table(cells: Cells, lead: Lead | None) -> Table:
    second = "adoption" if lead and lead.why_no_loss else "effect"
    columns = metrics("consistency", second, "abstention", "confidence")
    table = reference_table(cells, "headline", "Consistency by reference", columns)
    known = f"This is of the {cells.known} that the model knows. " if cells.known else ""
    return replace(table, note=known + table.note, gaps=list(_gaps(cells)))


def all_chains_table(cells: Cells) -> Table:
    """It has no effect, which the chains that the model never knew would water down."""
    columns = metrics("consistency", "adoption")
    table = reference_table(cells.on_all_chains, "all-chains", "All the chains", columns)
    note = f"This counts the chains that the model does not know, too. {table.note}"
    return replace(table, note=note, gaps=unlike_formats(cells.on_all_chains))


def none_known(cells: Cells) -> list[str]:
    """If so, that is why the report lacks whatever it lacks."""
    if cells.known and not cells.known.passed:
        return ["The model got no chain right in the separate draw."]
    return []


def headline_chart(cells: Cells) -> Chart:
    panel = by_kind(cells, METRICS["consistency"], baseline=cells[UNAIDED])
    note = "The share of rounds that end in the graph's answer."
    if panel.baseline and panel.baseline.ci_low is not None:
        note += " The grey band is the control's interval."
    return Chart("consistency", "Consistency under each distractor", note, [panel])


def _gaps(cells: Cells) -> Iterator[str]:
    if not cells.where(structure="all", metric="consistency"):
        yield from none_known(cells) or [NO_HEADLINE]
        return
    if not cells.where(structure="all", factor=UNAIDED.factor, level=UNAIDED.level):
        yield NO_CONTROL
    if not cells.where(metric="confidence"):
        yield "No answer has a confidence; the report's table of reasons says why."
    yield from unlike_formats(cells)
