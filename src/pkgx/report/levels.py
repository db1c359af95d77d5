"""A factor's levels as the rows of a table, for the report and the terminal."""

from collections.abc import Sequence

from pkgx.core.records import Score
from pkgx.design.addresses import Address, subset_of
from pkgx.design.factors import FORMAT, PROTOCOL, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, LOW_CONTROL, Metric
from pkgx.report import words
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.losses import as_shown


def by_level(
    cells: Cells, factor: Factor, format: str, default: str | None = None
) -> list[tuple[str, Address]]:
    """Each with its label. Framings and the like are ranked, the most consistent first."""
    found = cells.where(structure="all", factor=factor.name, metric="consistency", format=format)
    if factor.sort_key:
        order = cells.levels(factor)
        found.sort(key=lambda score: order.index(score.level))
    elif factor.is_crossed and not factor.has_subsets:
        found.sort(key=lambda score: -score.value)
    return [
        (factor.label_of(one.level) + " (default)" * (one.level == default), Address.of(one))
        for one in found
    ]


def levels_table(
    cells: Cells, factor: Factor, columns: Sequence[tuple[str, Metric]], default: str | None = None
) -> Table:
    """A row for each of a factor's levels. It has no name, title or note yet."""
    headings, rows = [Heading(title) for title, _ in columns], []
    # Each protocol asks its own questions, and a model that fails them anyway looks immune.
    has_controls = factor is PROTOCOL and not cells.subset
    has_controls &= not all(one.name.endswith(DIFFERENCE_SUFFIX) for _, one in columns)
    low = {}
    for format, group in FORMAT.levels.items():
        for label, address in by_level(cells, factor, format, default):
            control = control_of(cells, address) if has_controls else None
            entries = [as_shown(entry(cells, address, metric)) for _, metric in columns]
            rows.append(Row(f"{group}s", label, [*entries, control]))
            if control and leaves_little_to_lose(control):
                low[address.level] = words.value(control)
    gaps = [
        f"Under {level}, only {share}% of the control's rounds end in the graph's answer. That "
        "leaves little to lose, so a small effect does not show that the model resists."
        for level, share in low.items()
    ]
    headings.append(Heading("Control's consistency (%)"))
    return Table("", "", "", factor.label, headings, rows, gaps).pruned()


def leaves_little_to_lose(control: Score | None) -> bool:
    return control is not None and control.value <= LOW_CONTROL


def entry(cells: Cells, level: Address, metric: Metric) -> Score | None:
    """Two protocols' losses do not compare if the model has little to lose under either."""
    if level.factor == PROTOCOL.name and metric.name == "effect" + DIFFERENCE_SUFFIX:
        controls = (
            control_of(cells, level),
            control_of(cells, UNAIDED._replace(format=level.format)),
        )
        if any(map(leaves_little_to_lose, controls)):
            return None
    return cells.of_metric(level, metric)


def control_of(cells: Cells, level: Address) -> Score | None:
    """A level's `none` control. One that serves both formats is listed under sentences."""
    subset = subset_of({level.factor: level.level})
    own = next((one for one in cells.others if one.subset == subset), cells)  # or the default
    return own[UNAIDED._replace(format=level.format)] or own[UNAIDED]
