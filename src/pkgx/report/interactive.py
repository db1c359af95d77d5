"""What the page's graph, transcripts and links need from a run."""

from collections.abc import Sequence
from functools import partial

from pkgx.report import graph
from pkgx.report.drawing import COLOURS
from pkgx.report.explorer import explorer_data, rounds_behind
from pkgx.report.run import Run
from pkgx.scoring.scores import Analysis


def template_values(run: Run, analyses: Sequence[Analysis]) -> dict[str, object]:
    return {
        "rounds_behind": partial(rounds_behind, defaults=run.defaults),
        "graphs": {"colours": COLOURS, "graphs": graph.pictures(run.facts)},
        "explorer": explorer_data(run),
    }
