"""What the page's graph, transcripts and links need from a run."""

from collections.abc import Sequence

from pkgx.report import graph
from pkgx.report.drawing import COLOURS
from pkgx.report.links import Links
from pkgx.report.run import Run
from pkgx.scoring.scores import Analysis


def template_values(run: Run, analyses: Sequence[Analysis]) -> dict[str, object]:
    """The cells of `analyses` get links too."""
    links = Links(run, analyses)
    return {
        "rounds_behind": links.href,
        "links": links,
        "graphs": {"colours": COLOURS, "graphs": graph.pictures(run.facts)},
    }
