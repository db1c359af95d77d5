"""The whole report: its exhibits in order, their files, and the page."""

from functools import partial

from pkgx.config.experiment import Experiment
from pkgx.report import about, findings, graph, headline, page, paper_tables, quality
from pkgx.report.additions import additions
from pkgx.report.caveats import caveats
from pkgx.report.cells import Address
from pkgx.report.drawing import COLOURS
from pkgx.report.exhibits import Exhibit
from pkgx.report.explorer import explorer_data, rounds_behind
from pkgx.report.files import write_exhibits
from pkgx.report.paper_figures import paper_figures
from pkgx.report.run import Run
from pkgx.report.summary import summary
from pkgx.store.folder import RunFolder
from pkgx.store.outputs import Outputs

_KEY_FIGURES = {
    "consistency with no reference": Address("all", "control", "none"),
    "consistency with a distractor": Address("all", "format", "sentence"),
    "of consistency lost, paired by chain": Address("all", "format", "sentence", "effect"),
    "adoption of an object distractor": Address("all", "method", "object", "adoption"),
}


def write_report(folder: RunFolder, experiment: Experiment) -> None:
    with Outputs(folder.report_path.parent) as outputs:
        _write(Run(folder, experiment), outputs)


def _write(run: Run, outputs: Outputs) -> None:
    found = findings.findings(run)
    findings_table = findings.findings_table(found)
    sections = _sections(run, findings_table)
    exhibits = (exhibit for section in sections.values() for exhibit in section)
    pictures = write_exhibits(exhibits, outputs, about.caption(run), run.is_stub)
    outputs.write("summary.md", summary(run, findings_table))
    if run.facts:
        outputs.write("graph.graphml", graph.graphml(run.facts))
    else:
        outputs.remove("graph.graphml")

    html = page.render(
        "report.html",
        pictures,
        partial(rounds_behind, default_framing=run.default_framing),
        model=run.model,
        caveats=caveats(run.manifest),
        origin_notes=about.origin_notes(run),
        setup=about.setup(run),
        key_figures={label: run.cells[address] for label, address in _KEY_FIGURES.items()},
        findings=found,
        sections=sections,
        stage_notes=quality.stage_notes(run),
        graphs={"colours": COLOURS, "graphs": graph.pictures(run.facts)},
        explorer=explorer_data(run),
    )
    outputs.write(run.folder.report_path.name, html)


def _sections(run: Run, findings_table: Exhibit) -> dict[str, list[Exhibit]]:
    sections: dict[str, list[Exhibit]] = {
        "headline": [headline.headline_chart(run.cells), headline.headline_table(run.cells)],
        "findings": [findings_table],
        "tables": [*paper_tables.main_tables(run)],
        "details": [*paper_tables.detail_tables(run)],
        "figures": [*paper_figures(run)],
        "additions": additions(run),
    }
    small = quality.small_cells_table(one for section in sections.values() for one in section)
    counts = [quality.losses_table(run), quality.chains_table(run), quality.reasons_table(run)]
    return sections | {"quality": [*counts, small]}
