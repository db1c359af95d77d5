"""Runs side by side: for the terminal, and as a page with its files."""

from collections.abc import Sequence
from pathlib import Path

from pkgx.core.records import Score
from pkgx.report import page, plain, words
from pkgx.report.cells import DEGREES, FORMATS, METHODS, Address, Cells
from pkgx.report.exhibits import Chart, Exhibit, Heading, Panel, Row, Table
from pkgx.report.files import file_names, write_exhibits
from pkgx.scoring.comparison import Column
from pkgx.store.outputs import Outputs, refuse_linked_folders

_METRICS = {
    "consistency": "Consistency (%)",
    "effect": "Effect (points)",
    "adoption": "Adoption (%)",
    "belief_shift": "Belief shift (nats)",
}
_LEVELS = {
    "control": ("none", "supporting"),
    "format": FORMATS,
    "method": METHODS,
    "degree": DEGREES,
}
_REFERENCES = {
    words.name(level): Address("all", factor, level, format=format)
    for factor, levels in _LEVELS.items()
    for level in levels
    for format in [level if factor == "format" else "sentence"]
}
_NOTE = (
    "Methods and degrees are of sentences. Sentences and paragraphs may have been shown on "
    "different chains. A difference is taken on the shared chains alone, so it need not equal the "
    "gap between two columns."
)


def comparison_text(columns: Sequence[Column]) -> str:
    table = _table(columns)
    body = [plain.terminal(table), "", _NOTE, *table.footnotes] if table else table.gaps
    return "\n".join([*_descriptions(columns), "", *body])


def write_comparison(columns: Sequence[Column], out: Path) -> Path:
    """Write comparison.html, comparison.md, and the table and figure; return the page's path."""
    table, descriptions = _table(columns), _descriptions(columns)
    exhibits: list[Exhibit] = [_chart(columns), table]
    has_stub = any(column.model == "stub" for column in columns)
    listed = "\n".join(f"- {plain.markdown_text(line)}" for line in descriptions)
    for name in (name for exhibit in exhibits for name in file_names(exhibit).values()):
        refuse_linked_folders(out, name)
    with Outputs(out) as outputs:
        pictures = write_exhibits(exhibits, outputs, " ".join(descriptions), has_stub)
        outputs.write(
            "comparison.md", f"# pkgx comparison\n\n{listed}\n\n{plain.markdown(table)}\n"
        )
        html = page.render("comparison.html", pictures, runs=descriptions, exhibits=exhibits)
        outputs.write("comparison.html", html)  # in a report's folder, index.html is the report
    return out / "comparison.html"


def _descriptions(columns: Sequence[Column]) -> list[str]:
    lines = [f"{one.name} is {words.model_name(one.model)}. {one.note}" for one in columns]
    return lines + [words.STUB] * any(column.model == "stub" for column in columns)


def _cells(scores: Sequence[Score], metric: str) -> list[Score | None]:
    cells = Cells(scores)
    return [cells[address._replace(metric=metric)] for address in _REFERENCES.values()]


def _table(columns: Sequence[Column]) -> Table:
    paired = [column for column in columns if column.differences]
    headings = [Heading(column.name) for column in columns]
    headings += [Heading(f"{column.name} – {columns[0].name}") for column in paired]
    rows = []
    for metric, group in _METRICS.items():
        found = [_cells(column.cells, metric) for column in columns]
        found += [_cells(column.differences, f"{metric}_difference") for column in paired]
        rows += [Row(group, label, row) for label, *row in zip(_REFERENCES, *found, strict=True)]
    gaps = [] if any(column.cells for column in columns) else ["No run has a scored round."]
    title = "The runs side by side"
    return Table("comparison", title, _NOTE, "Reference", headings, rows, gaps, True).pruned()


def _chart(columns: Sequence[Column]) -> Chart:
    panels = [
        Panel(
            "rows",
            _METRICS[metric],
            "Reference",
            list(_REFERENCES),
            {column.name: _cells(column.cells, metric) for column in columns},
        )
        for metric in ("consistency", "effect")
    ]
    return Chart("comparison", "Consistency and effect", "Each run on its own chains.", panels)
