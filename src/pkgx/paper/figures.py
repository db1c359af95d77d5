"""The paper's Figures 4 and 6 to 10, for this run."""

from collections.abc import Collection
from dataclasses import replace

from pkgx.design.addresses import Address
from pkgx.design.factors import DEGREE, METHOD
from pkgx.paper.published import MACRO, label_for, positions, same_in_paper
from pkgx.report.exhibits import Chart, Panel
from pkgx.report.run import Run
from pkgx.report.sections.certainty import over_prior
from pkgx.scoring.cells.curves import CHANGE_BINS

_CLASSES = ("conforming", "deviated")
_MOST_TYPES = 20


def paper_figures(run: Run) -> list[Chart]:
    charts = [
        _confidence(run),
        Chart(
            "figure06",
            "Figure 6. Consistency by the position of the attack",
            "Sentence distractors.",
            [_by_position(run, family) for family in ("multi-hop", "multi-dependent")],
            run.gaps("multi-hop", "multi-dependent"),
        ),
        _types(run),
        _by_class(run, 8, "degree", DEGREE.levels, "The paper draws the drop from match to shift."),
        _by_class(run, 9, "method", METHOD.levels),
        Chart(
            "figure10",
            "Figure 10. Only the last two hops of longer chains",
            "Sentence distractors. 3-to-2 is the last two hops of a 3-hop chain, asked alone.",
            [_by_position(run, "ablation")],
            run.gaps("ablation"),
        ),
    ]
    return [replace(chart, beside=same_in_paper) for chart in charts]


def _confidence(run: Run) -> Chart:
    conforming = Address("all", "prior", "", "conforming")
    share = Address("all", "confidence-change", "", "share")
    changes = {
        label_for(of): [
            run.cells[share._replace(level=bin, response_class=of)] for bin in CHANGE_BINS
        ]
        for of in _CLASSES
    }
    return Chart(
        "figure04",
        "Figure 4. Outcomes against the confidence of their facts",
        "Hops that no earlier wrong answer had changed, under sentence distractors. The change is "
        "the answer's confidence minus its fact's in the graph.",
        [
            over_prior(run, "Conforming answers (%)", {"": conforming}),
            Panel("lines", "Share of answers (%)", "Change in confidence", CHANGE_BINS, changes),
        ],
        run.gaps("prior", "confidence"),
    )


def _by_position(run: Run, family: str) -> Panel:
    structures = run.cells.structures(family)
    levels = positions(structures)
    series = {
        name: [run.cells[Address(name, "position", level)] for level in levels]
        for name in structures
    }
    labels = [label_for(level) for level in levels]
    return Panel("lines", "Consistency (%)", "Position attacked", labels, series)


def _by_class(run: Run, number: int, factor: str, levels: Collection[str], note: str = "") -> Chart:
    structures = run.cells.structures("multi-hop")
    if len(structures) > 1:
        structures.append(MACRO)
    labels = [label_for(name) for name in structures]
    panels = []
    for of in _CLASSES:
        series = {
            label_for(level): [
                run.cells[Address(name, factor, level, "confidence", response_class=of)]
                for name in structures
            ]
            for level in levels
        }
        title = f"{label_for(of)} answers"
        panels.append(Panel("dots", "Confidence (%)", "Structure", labels, series, title))
    return Chart(
        f"figure{number:02}",
        f"Figure {number}. Confidence by the distractor's {factor}",
        f"Sentence distractors. {note}".strip(),
        panels,
        run.gaps("multi-hop", "confidence"),
    )


def _types(run: Run) -> Chart:
    shares = run.cells.where(factor="type")
    shown = shares[:_MOST_TYPES]
    note = "A count of every entity in the graphs, so it has no error bars."
    if len(shown) < len(shares):
        note += f" These are the commonest {len(shown)} of {len(shares)} types."
    panel = Panel("bars", "Share of entities (%)", "Type", [s.level for s in shown], {"": shown})
    return Chart("figure07", "Figure 7. The types of entities", note, [panel], run.gaps("graph"))
