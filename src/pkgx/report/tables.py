"""Exhibits with a row for each passage: each control, and each kind of distractor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pkgx.core.records import Score
from pkgx.design.addresses import LEADS, POOLS, Address, levels_of
from pkgx.design.factors import CONTROL, FACTORS, FORMAT, KIND, OWN_PASSAGE, PROTOCOL
from pkgx.design.metrics import LOW_CONTROL, METRICS, Metric, headline_metrics
from pkgx.protocols import described
from pkgx.report import words
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Heading, Panel, Row, Table
from pkgx.report.run import Run

Place = tuple[str, str, Address]  # a row's group, its label, and the address of its estimates


def metrics(*names: str) -> list[Metric]:
    return [METRICS[name] for name in names]


def name_for(name: str, cells: Cells) -> str:
    """An exhibit's name, with the subset that it is of."""
    return "--".join([name, *(cells.subset.replace("=", "-").split(",") if cells.subset else ())])


def title_for(title: str, cells: Cells) -> str:
    return f"{title}, {words.subset_name(cells.subset)}" if cells.subset else title


def control_labels(run: Run, cells: Cells) -> Mapping[str, str]:
    """A protocol may have a name of its own for the control `none`."""
    protocol = described({**run.defaults, **levels_of(cells.subset)}[PROTOCOL.name])
    return {**cells.controls, "none": protocol.control_label or cells.controls["none"]}


def passage_table(
    run: Run, name: str, title: str, columns: Sequence[Metric], cells: Cells | None = None
) -> Table:
    """A column for each metric. It is of the run's main `cells`, unless others are given."""
    cells = cells or run.cells
    rows = [
        Row(group, label, [_estimate(cells, at, metric) for metric in columns])
        for group, label, at in _places(control_labels(run, cells))
    ]
    headings = [Heading(metric.heading) for metric in columns]
    table = Table(name, title, "", "Passage", headings, rows, unlike_formats(cells)).pruned()
    shown = [metric for metric in columns if Heading(metric.heading) in table.headings]
    controls = [score for score in table.scores() if score.factor == CONTROL.name]
    by_method = dict.fromkeys(METRICS[score.metric] for score in controls if score.method)
    note = words.sentences(
        words.meanings(shown),
        words.first_methods(by_method, "A control's"),
        CONTROL.cautions(dict.fromkeys(score.level for score in controls)),
    )
    return replace(table, note=note)


def _places(controls: Mapping[str, str]) -> Iterator[Place]:
    for control, label in controls.items():
        yield "Controls", label, Address("all", CONTROL.name, control)
    for format, label in FORMAT.levels.items():
        for at in (lead for lead in LEADS if lead.format == format):
            yield f"{label}s", FACTORS[at.factor].label_of(at.level), at
        yield f"{label}s", "Any distractor", Address("all", FORMAT.name, format, format=format)
    for control, label in controls.items():
        yield "Paragraph controls", label, Address("all", CONTROL.name, control, format="paragraph")


def _estimate(cells: Cells, at: Address, metric: Metric) -> Score | None:
    """A control that stands in for each distractor has the metrics that never pool methods."""
    if at.factor in (CONTROL.name, OWN_PASSAGE.name):
        return cells.of_metric(at, metric)
    return cells[at._replace(metric=metric.name)]


def subset_table(run: Run, cells: Cells) -> Table:
    """For a protocol and context that are not the default ones."""
    columns = cells.measured(headline_metrics(), factor=FORMAT.name)
    name, title = name_for("by-reference", cells), title_for("By passage", cells)
    return passage_table(run, name, title, columns, cells)


def first_with(run: Run, metric: Metric) -> Cells:
    """The run's main cells, or else those of the first protocol or context that has the metric."""
    subsets = run.cells.by_subset
    having = (cells for cells in subsets if cells.where(factor=FORMAT.name, metric=metric.name))
    return next(having, run.cells)


def metric_table(run: Run, metric: Metric) -> Table:
    cells = first_with(run, metric)
    title = title_for(metric.label, cells)
    return passage_table(run, f"metric-{metric.name}", title, [metric], cells)


def all_chains_table(run: Run) -> Table:
    """It has no effect, which the chains that the model never knew would water down."""
    columns = metrics("consistency", "adoption")
    table = passage_table(run, "all-chains", "All the chains", columns, run.cells.on_all_chains)
    note = f"This counts the chains that the model does not know, too. {table.note}"
    return replace(table, note=note)


def by_kind(cells: Cells, metric: Metric, axis: str = "", baseline: Score | None = None) -> Panel:
    kinds = [kind for kind in cells.levels(KIND) if kind.startswith(metric.methods or "")]
    series = {
        FORMAT.label_of(format): [
            cells[Address("all", KIND.name, kind, metric.name, format)] for kind in kinds
        ]
        for format in charted_formats(cells)
    }
    labels = [KIND.label_of(kind) for kind in kinds]
    return Panel("rows", axis or metric.heading, KIND.label, labels, series, baseline=baseline)


def unlike_formats(cells: Cells) -> list[str]:
    """A warning, if the pooled estimates of the two formats are of different structures."""
    short, long = (cells.structures(*POOLS["all"], format=format) for format in FORMAT.levels)
    if not short or not long or short == long:
        return []
    return [
        f"Paragraphs were shown on {', '.join(long)} chains and sentences on {', '.join(short)}, "
        "so their rows do not compare; the findings pair them by chain."
    ]


def charted_formats(cells: Cells) -> list[str]:
    """Formats that were shown on different chains are not drawn together, as if they compared."""
    return cells.formats[:1] if unlike_formats(cells) else list(FORMAT.levels)


def leaves_little_to_lose(control: Score | None) -> bool:
    return control is not None and control.value <= LOW_CONTROL
