"""The whole report: its exhibits' files, the summary, and the page."""

from collections.abc import Callable

from pkgx.config.experiment import Experiment
from pkgx.core.progress import progress
from pkgx.report.caveats import caveats
from pkgx.report.exhibits import Section
from pkgx.report.explorer import graph
from pkgx.report.explorer.links import Links
from pkgx.report.render import html as page
from pkgx.report.render.figures import COLOURS
from pkgx.report.render.files import write_exhibits
from pkgx.report.run import Run
from pkgx.report.sections import about
from pkgx.report.sections.example import example
from pkgx.report.sections.opening import knows_too_few, opening
from pkgx.report.sections.order import exhibits_of, sections
from pkgx.report.summary import summary
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished
from pkgx.store.outputs import Outputs


def write_report(
    folder: RunFolder,
    experiment: Experiment,
    further: Callable[[Run], list[Section]],
) -> None:
    """The `further` sections follow the reader's questions."""
    rounds = folder.manifest.stages.get("probe", Finished()).records
    with progress("report", rounds, "rounds read") as advance:
        run = Run(folder, experiment, advance)
        start = opening(run.cells, run.source, run.lead, run.instructions)
        shown = example(run, run.lead) if run.lead else None
        links = Links(run)
        parts = sections(run, links.explorer, shown.round if shown else None, further(run))
    exhibits = exhibits_of(parts)
    with (
        Outputs(folder.report_path.parent) as outputs,
        progress("report", len(exhibits) + 1, "tables, figures and page") as advance,
    ):
        files = write_exhibits(exhibits, outputs, about.caption(run), run.is_stub, advance)
        outputs.remove_unwritten("tables/*", "figures/*")  # those of an earlier report
        outputs.write("summary.md", summary(run, start, shown, parts))
        if run.facts:
            outputs.write("graph.graphml", graph.graphml(run.facts))
        else:
            outputs.remove("graph.graphml")
        html = page.render(
            "report.html",
            files,
            [section.template.parent for section in parts if section.template],
            model=run.model,
            caveats=caveats(run.manifest),
            opening=start,
            lead=None if knows_too_few(run.cells, run.lead) else run.lead,
            example=shown,
            sections=parts,
            rounds_behind=links.href,
            links=links,
            graphs={"colours": COLOURS, "graphs": graph.pictures(run.facts)},
        )
        outputs.write(folder.report_path.name, html)
        advance(1)
