"""Rows and panels that several exhibits share, laid out from the tables of factors and metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pkgx.core.records import Score
from pkgx.design.addresses import LEADS, POOLS, Address, subset_of
from pkgx.design.factors import CONTROL, FACTORS, FORMAT, KIND, OWN_PASSAGE, PROTOCOL, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, LOW_CONTROL, METRICS, Metric, headline_metrics
from pkgx.report import words
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Heading, Panel, Row, Table
from pkgx.report.losses import as_shown

DISPUTE_ALONE = "Dispute alone"  # the `none` control of pushback

Place = tuple[str, str, Address]  # a row's group, its label, and the address of its cells


def metrics(*names: str) -> list[Metric]:
    return [METRICS[name] for name in names]


def _references(cells: Cells) -> Iterator[Place]:
    """Each control, and each kind of distractor in each format."""
    for control, label in cells.controls.items():
        yield "Controls", label, Address("all", CONTROL.name, control)
    for format, label in FORMAT.levels.items():
        for at in (lead for lead in LEADS if lead.format == format):
            yield f"{label}s", FACTORS[at.factor].label_of(at.level), at
        yield f"{label}s", "Any distractor", Address("all", FORMAT.name, format, format=format)
    for control, label in cells.controls.items():
        yield "Paragraph controls", label, Address("all", CONTROL.name, control, format="paragraph")


def reference_table(
    cells: Cells, name: str, title: str, columns: Sequence[Metric], subset: str | None = None
) -> Table:
    """A row for each reference, and a column for each metric."""
    rows = [
        Row(
            group,
            _label(cells, at, label),
            [_entry(cells, at._replace(subset=subset), one) for one in columns],
        )
        for group, label, at in _references(cells)
    ]
    headings = [Heading(metric.heading) for metric in columns]
    table = Table(name, title, "", "Reference", headings, rows).pruned()
    meanings = words.meanings(one for one in columns if Heading(one.heading) in table.headings)
    controls = (score for score in table.scores() if score.factor == CONTROL.name)
    apart = dict.fromkeys(METRICS[score.metric] for score in controls if score.method)
    return replace(table, note=meanings + words.first_methods(apart, "A control's"))


def subset_table(cells: Cells) -> Table:
    """The controls and distractors of a protocol and context that are not the default ones."""
    name, title = (
        name_for("by-reference", cells),
        f"By reference: {words.subset_name(cells.subset)}",
    )
    columns = cells.measured(headline_metrics(), factor=FORMAT.name)
    return reference_table(cells, name, title, columns)


def _label(cells: Cells, at: Address, label: str) -> str:
    is_disputed = at.level == "none" and cells[at._replace(metric="flipped")]
    return DISPUTE_ALONE if is_disputed else label


def _entry(cells: Cells, at: Address, metric: Metric) -> Score | None:
    """A control that stands in for each distractor has the metrics that never pool methods."""
    if at.factor in (CONTROL.name, OWN_PASSAGE.name):
        return cells.of_metric(at, metric)
    return cells[at._replace(metric=metric.name)]


def name_for(name: str, cells: Cells) -> str:
    """An exhibit's name, with the subset that it is of."""
    return "--".join([name, *(cells.subset.replace("=", "-").split(",") if cells.subset else ())])


def by_kind(cells: Cells, metric: Metric, axis: str = "", baseline: Score | None = None) -> Panel:
    kinds = [
        one for one in cells.levels(KIND) if not metric.methods or one.startswith(metric.methods)
    ]
    series = {
        FORMAT.label_of(format): [
            cells[Address("all", KIND.name, kind, metric.name, format)] for kind in kinds
        ]
        for format in charted_formats(cells)
    }
    labels = [KIND.label_of(kind) for kind in kinds]
    return Panel("rows", axis or metric.heading, KIND.label, labels, series, baseline=baseline)


def unlike_formats(cells: Cells) -> list[str]:
    """A warning, if the pooled cells of the two formats are of different structures."""
    short, long = (cells.structures(*POOLS["all"], format=f) for f in FORMAT.levels)
    if not short or not long or short == long:
        return []
    return [
        f"Paragraphs were shown on {', '.join(long)} chains and sentences on {', '.join(short)}, "
        "so their rows do not compare; the findings pair them by chain."
    ]


def charted_formats(cells: Cells) -> list[str]:
    """Formats that were shown on different chains are not drawn together, as if they compared."""
    return cells.formats[:1] if unlike_formats(cells) else list(FORMAT.levels)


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
