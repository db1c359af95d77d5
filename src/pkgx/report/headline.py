"""The headline: consistency with no reference and under each kind of distractor."""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.report import plain, words
from pkgx.report.caveats import caveats
from pkgx.report.cells import FORMATS, KINDS, Address, Cells
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.store.folder import RunFolder

NO_CONTROL = "No chain was asked without a reference, so the distractors' effect is unknown."

_CONTROL = Address("all", "control", "none")
_METRICS = {
    "consistency": "Consistency (%)",
    "effect": "Effect (points)",
    "abstention": "Abstention (%)",
    "confidence": "Confidence (%)",
}
_NOTE = (
    "Consistency: rounds that end in the graph's answer. Effect: its drop from no reference, "
    "paired by chain. Abstention: inconsistent rounds that end with no answer."
)


def headline_text(folder: RunFolder) -> str:
    table = headline_table(Cells(folder.read(Score)))
    lines = [f"Model: {folder.manifest.subject}", *caveats(folder.manifest), ""]
    if table:
        lines += [plain.terminal(table), "", *table.note.replace(". ", ".\n").split("\n")]
    return "\n".join([*lines, *table.footnotes, *table.gaps])


def headline_table(cells: Cells) -> Table:
    rows = [
        Row(group, label, [cells[address._replace(metric=metric)] for metric in _METRICS])
        for group, label, address in conditions()
    ]
    headings = [Heading(title) for title in _METRICS.values()]
    title = "Consistency by reference"
    gaps = list(_gaps(cells))
    return Table("headline", title, _NOTE, "Reference", headings, rows, gaps).pruned()


def headline_chart(cells: Cells) -> Chart:
    panel = by_kind(cells, "consistency", "Consistency (%)", baseline=cells[_CONTROL])
    note = "The share of rounds that end in the graph's answer."
    if panel.baseline and panel.baseline.ci_low is not None:
        note += " The grey band is the control's interval."
    return Chart("consistency", "Consistency under each distractor", note, [panel])


def by_kind(
    cells: Cells,
    metric: str,
    axis: str,
    kinds: tuple[str, ...] = KINDS,
    baseline: Score | None = None,
) -> Panel:
    series = {
        words.name(format): [cells[Address("all", "kind", kind, metric, format)] for kind in kinds]
        for format in charted_formats(cells)
    }
    labels = [words.name(kind) for kind in kinds]
    return Panel("rows", axis, "Distractor", labels, series, baseline=baseline)


def conditions() -> Iterator[tuple[str, str, Address]]:
    """Each control and each kind of distractor: its group, label and consistency."""
    for control in ("none", "supporting"):
        yield "Controls", words.name(control), _CONTROL._replace(level=control)
    for format in FORMATS:
        group = f"{words.name(format)}s"
        for kind in KINDS:
            yield group, words.name(kind), Address("all", "kind", kind, format=format)
        yield group, "Any distractor", Address("all", "format", format, format=format)


def _gaps(cells: Cells) -> Iterator[str]:
    if not cells.where(structure="all", metric="consistency"):
        yield "No round of an N-hop or A-B-C chain was scored, so there is no headline."
        return
    if not cells[_CONTROL]:
        yield NO_CONTROL
    if not cells.where(metric="confidence"):
        yield "No answer has a confidence; the report's data quality section says why."
    yield from unlike_formats(cells)


def unlike_formats(cells: Cells) -> list[str]:
    """A warning, if the pooled cells of the two formats are of different structures."""
    short, long = (cells.structures("multi-hop", "multi-dependent", format=f) for f in FORMATS)
    if not short or not long or short == long:
        return []
    return [
        f"Paragraphs were shown on {', '.join(long)} chains and sentences on {', '.join(short)}, "
        "so their rows do not compare; the findings pair them by chain."
    ]


def charted_formats(cells: Cells) -> tuple[str, ...]:
    """Side by side in a picture, unlike formats would be compared whatever its caption said."""
    return FORMATS[:1] if unlike_formats(cells) else FORMATS
