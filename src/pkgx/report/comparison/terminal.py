"""A comparison as the terminal shows it, within a width that a CI log keeps."""

import textwrap
from collections.abc import Iterator, Sequence

from pkgx.core.terminal import counted
from pkgx.report import words
from pkgx.report.comparison.caveats import about_runs, warnings
from pkgx.report.comparison.conclusion import conclusion, method
from pkgx.report.comparison.tables import main_tables
from pkgx.report.exhibits import Table
from pkgx.report.render import text as plain
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Check

WIDTH = 120
_FEW = 6
_DOUBTS = {
    True: " The limit is within the interval, so this may be noise.",
    False: " The limit is within the interval, so more chains could show a failure.",
}


def comparison_text(comparison: Comparison) -> str:
    tables = [table for table in main_tables(comparison) if table]
    if len(comparison.sides) > _FEW:
        del tables[1:]  # or the conclusion would scroll far away; the page has them
    notes = (f"{one}." for it in tables for one in it.note.rstrip(".").split(". "))
    footnotes = (one for table in tables for one in table.footnotes)
    verdict, *grounds = conclusion(comparison)
    parts = [
        _filled(verdict),
        _filled(" ".join(grounds)),
        "\n".join(_filled(f"Warning: {one}") for one in warnings(comparison)),
        *(f"{table.title}:\n" + "\n\n".join(_in_parts(table)) for table in tables),
        _filled(" ".join([method(comparison), *dict.fromkeys([*notes, *footnotes])])),
        "\n".join(_filled(f"- {line}", "  ") for line in about_runs(comparison)),
    ]
    return "\n\n".join(filter(None, parts))


def checks_text(checks: Sequence[Check]) -> str:
    return "\n".join(_filled(_check_line(one), "  ") for one in checks)


def _check_line(check: Check) -> str:
    gate, score = check.gate, check.score
    what = gate.metric.label.lower() + (" is" if gate.is_own else " minus the first run's is")
    amount = f"{words.value(score)} {words.interval(score)} {words.quantity(score).unit}"
    where = ", ".join(f"{factor}={level}" for factor, level in check.where.items())
    chains = counted(score.chains, "common chain" if score.subset else "chain")
    verdict = "FAILED" if check.has_failed else "passed"
    line = f"{verdict} '{gate.text}': {check.side.name}: its {what} {amount} ({where}; {chains})."
    if score.unsure_width:
        width = words.number(score.unsure_width * gate.metric.scale, gate.metric).removeprefix("+")
        line += f" Unsure rounds add {width} to the interval's width."
    return line + _DOUBTS[check.has_failed] * check.is_in_doubt


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        plain.one_line(text), WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def _in_parts(table: Table) -> Iterator[str]:
    """Columns that do not fit go on below."""
    start, count = 0, len(table.headings)
    while start < count:
        end = next((n for n in range(count, start + 1, -1) if _fits(table, start, n)), start + 1)
        yield plain.terminal(table.columns(start, end))
        start = end


def _fits(table: Table, start: int, end: int) -> bool:
    return max(map(len, plain.terminal(table.columns(start, end)).splitlines())) <= WIDTH
