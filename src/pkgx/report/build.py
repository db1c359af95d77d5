"""The whole report: its exhibits' files, the summary, and the page."""

from collections.abc import Callable
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.progress import progress
from pkgx.report import terminal
from pkgx.report.exhibits import Section, exhibits_of
from pkgx.report.explorer import graph, ripples
from pkgx.report.explorer.links import Links
from pkgx.report.render import html, text
from pkgx.report.render.figures import COLOURS
from pkgx.report.render.files import write_exhibits
from pkgx.report.run import Run
from pkgx.report.sections import sections
from pkgx.report.sections.setup import caption
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished
from pkgx.store.outputs import Outputs

_ASSETS = Path(__file__).with_name("assets")
_GRAPH = Section("graph", "Graph", "The knowledge graph", [], template=_ASSETS / "graph.html")
_TRANSCRIPTS = Section(
    "explorer", "Transcripts", "Transcripts", [], template=_ASSETS / "explorer.html"
)


def write_report(
    folder: RunFolder, experiment: Experiment, appendix: Callable[[Run], list[Section]]
) -> None:
    """The sections of the `appendix` follow the reader's questions."""
    rounds = folder.manifest.stages.get("probe", Finished()).records
    with progress("report", rounds, "rounds read") as advance:
        run = Run(folder, experiment, advance)
        if run.items:
            shown = [*sections(run), _TRANSCRIPTS]
        else:
            shown = [*sections(run, appendix(run)), _GRAPH, _TRANSCRIPTS]
        links = Links(run)
    exhibits = exhibits_of(shown)
    with (
        Outputs(folder.report_path.parent) as outputs,
        progress("report", len(exhibits) + 1, "tables, figures and page") as advance,
    ):
        files = write_exhibits(exhibits, outputs, caption(run), run.is_stub, advance)
        outputs.remove_unwritten("tables/*", "figures/*")  # those of an earlier report
        outputs.write("summary.md", text.markdown(shown))
        outputs.write(terminal.SAVED, terminal.in_brief(run, shown) + "\n")
        if run.facts:
            outputs.write("graph.graphml", graph.graphml(run.facts))
        else:
            outputs.remove("graph.graphml")
        page = html.render(
            "report.html",
            files,
            [section.template.parent for section in shown if section.template],
            sections=shown,
            run=run,
            rounds_behind=links.href,
            links=links,
            graphs={"colours": COLOURS, "graphs": graph.pictures(run.facts)},
            ripples=ripples.maps(run, links.explorer.chains),
        )
        outputs.write(folder.report_path.name, page)
        advance(1)
