"""The whole report: its exhibits in order, their files, and the page."""

from collections.abc import Callable, Iterable

from pkgx.config.experiment import Experiment
from pkgx.design.addresses import Address
from pkgx.report import about, effects, facts, graph, headline, interactive, page, quality, settings
from pkgx.report.caveats import caveats
from pkgx.report.exhibits import Exhibit, Section
from pkgx.report.factors import factor_exhibits, relation_table, screened_tables
from pkgx.report.files import write_exhibits
from pkgx.report.run import Run
from pkgx.report.summary import summary
from pkgx.store.folder import RunFolder
from pkgx.store.outputs import Outputs

# Exhibits that the page leaves out, and does not list as missing, when a run has no use for them.
_ONLY_WHERE_RUN = ("*/factor-*", "*/metric-*", "*/by-reference--*", "*/flips.*", "*/tipping-*")
_KEY_FIGURES = {
    "consistency with no reference": Address("all", "control", "none"),
    "consistency with a distractor": Address("all", "format", "sentence"),
    "of consistency lost, paired by chain": Address("all", "format", "sentence", "effect"),
    "adoption of an object distractor": Address("all", "method", "object", "adoption"),
}


def write_report(
    folder: RunFolder, experiment: Experiment, further: Callable[[Run], list[Section]]
) -> None:
    """The `further` sections follow the headline."""
    run = Run(folder, experiment)
    with Outputs(folder.report_path.parent) as outputs:
        _write(run, _sections(run, further(run)), outputs)


def _write(run: Run, sections: list[Section], outputs: Outputs) -> None:
    pictures = write_exhibits(_exhibits(sections), outputs, about.caption(run), run.is_stub)
    outputs.remove_unwritten(*_ONLY_WHERE_RUN)
    outputs.write("summary.md", summary(run, (one for it in sections for one in it.summarised)))
    if run.facts:
        outputs.write("graph.graphml", graph.graphml(run.facts))
    else:
        outputs.remove("graph.graphml")

    html = page.render(
        "report.html",
        pictures,
        [section.template.parent for section in sections if section.template],
        model=run.model,
        caveats=caveats(run.manifest),
        origin_notes=about.origin_notes(run),
        setup=about.setup(run),
        key_figures={label: run.cells[address] for label, address in _KEY_FIGURES.items()},
        sections=sections,
        **interactive.template_values(run),
    )
    outputs.write(run.folder.report_path.name, html)


def _sections(run: Run, further: list[Section]) -> list[Section]:
    table = headline.headline_table(run.cells)
    first: list[Exhibit] = [headline.headline_chart(run.cells), table]
    sections = [
        Section("headline", "Headline", "", first, summarised=[table]),
        *further,
        _additions(run),
    ]
    counts = [quality.losses_table(run), quality.chains_table(run)]
    small = quality.small_cells_table(_exhibits(sections))
    checks = [*counts, quality.reasons_table(run), small]
    title, notes = "Data quality", quality.stage_notes(run)
    return [*sections, Section("quality", title, title, checks, notes=notes, summarised=counts)]


def _additions(run: Run) -> Section:
    by_metric, by_factor = effects.further_metrics(run), factor_exhibits(run)
    screened, firm = effects.screened_table(run), facts.firm_table(run.cells, run.chains.values())
    truth = [*filter(None, [facts.beliefs_table(run.cells), facts.truth_table(run.cells)])]
    exhibits = [
        *truth,
        *effects.effects(run),
        *by_metric,
        *(one for own in by_factor for one in own if one is not None),
        *filter(None, [settings.flips(run), settings.tipping_doses(run)]),
        firm,
        screened,
        *screened_tables(run),
    ]
    tables = [*truth, effects.adoption_table(run), *by_metric, *(own.table for own in by_factor)]
    tables += [firm, screened]
    title = "Beyond the paper"
    details = [relation_table(run), settings.tipping_by_fact(run)]
    details += map(facts.truth_table, run.cells.settings[1:])
    folded = [*filter(None, details), *settings.by_reference(run)]
    return Section("additions", title, title, exhibits, folded, summarised=[*filter(None, tables)])


def _exhibits(sections: Iterable[Section]) -> list[Exhibit]:
    return [one for section in sections for one in (*section.exhibits, *section.folded)]
