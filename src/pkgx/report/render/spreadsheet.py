"""A table as CSV, which a spreadsheet can open without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from pkgx.core.records import Score
from pkgx.core.terminal import one_line
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Count, Entry, Table
from pkgx.report.prose import Prose


def csv_text(table: Table) -> str:
    """In the table's units, to four decimals. Beside an estimate stand its interval and counts."""
    keys = [_further_keys(table.scores(column)) for column in range(len(table.headings))]
    header = ["Group", table.label]
    for heading, further in zip(table.headings, keys, strict=True):
        header += [heading.full, *(f"{heading.full} {key}" for key in further)]
    lines: list[list[object]] = [list(header)]
    for row in table.rows:
        lines.append([row.group, row.label])
        for entry, further in zip(row.entries, keys, strict=True):
            fields = _fields(entry)
            lines[-1] += [fields.get(key) for key in ("value", *further)]
    first = 0 if any(row.group for row in table.rows) else 1
    return as_csv(line[first:] for line in lines)


def _further_keys(scores: Sequence[Score]) -> list[str]:
    keys = []
    if any(score.chains for score in scores):
        keys += ["ci_low", "ci_high", "n", "chains"]
    if any(score.value_low is not None for score in scores):
        keys += ["value_low", "value_high", "unsure_width"]
    return keys


def as_csv(lines: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return file.getvalue()


def _fields(entry: Entry) -> dict[str, object]:
    if isinstance(entry, Score):
        metric = words.quantity(entry)
        scaled = {
            key: round(value * metric.scale, max(4, metric.decimals + 2))
            for key in ("value", "ci_low", "ci_high", "value_low", "value_high", "unsure_width")
            if (value := getattr(entry, key)) is not None
        }
        return {**scaled, "n": entry.n, "chains": entry.chains}
    if isinstance(entry, Count):
        return {"value": len(entry.rounds)}
    if isinstance(entry, Published):
        return {"value": entry.value}
    return {"value": str(entry) if isinstance(entry, Prose) else entry}


def _inert(field: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(field, str):
        return field
    field = one_line(field)
    is_number = re.fullmatch(r"[-+]?[0-9.]+", field)
    return f"'{field}" if field.lstrip().startswith(tuple("=+-@")) and not is_number else field
