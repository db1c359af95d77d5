"""A table as plain text: for the terminal, Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from pkgx.core.records import Score
from pkgx.core.terminal import columns, printable
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Count, Entry, Table
from pkgx.report.prose import Prose

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&$~#]")


def text(entry: Entry) -> str:
    if isinstance(entry, Score):
        return f"{words.value(entry)} {words.interval(entry)}".rstrip()
    if isinstance(entry, Published):
        return words.value(entry)
    if isinstance(entry, int):
        return f"{entry:,}"
    return "-" if entry is None else str(entry)


def one_line(text: str) -> str:
    return printable(" ".join(text.replace("\t", " ").split("\n")))


def terminal(table: Table) -> str:
    table = table.with_n()
    lines = [[table.label, *(heading.title for heading in table.headings)]]
    for group, rows in table.groups:
        if group:
            lines.append([group, *[""] * len(table.headings)])
        lines += [["  " * bool(group) + row.label, *map(text, row.entries)] for row in rows]
    return columns(lines)


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text))


def markdown(table: Table, level: int = 2) -> str:
    """A section: the title, the table if it has rows, and its notes."""
    parts = [f"{'#' * level} {markdown_text(table.title)}"]
    if table:
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in _markdown(table.with_n())))
        parts.append(markdown_text(" ".join([table.note, *table.footnotes]).strip()))
    return "\n\n".join(filter(None, [*parts, *map(markdown_text, table.gaps)]))


def _markdown(table: Table) -> Iterator[list[str]]:
    width = len(table.headings)
    yield [markdown_text(title) for title in (table.label, *(one.full for one in table.headings))]
    yield [":--", *["--:"] * width]
    for group, rows in table.groups:
        if group:
            yield [f"**{markdown_text(group)}**", *[""] * width]
        for row in rows:
            entries = (
                text(entry) if isinstance(entry, Score) else markdown_text(text(entry))
                for entry in row.entries
            )
            yield [markdown_text(row.label), *entries]


def csv_text(table: Table) -> str:
    """In the table's units, to four decimals. An estimate takes five columns."""
    estimates = [any(s.chains for s in table.scores(i)) for i in range(len(table.headings))]
    header = ["Group", table.label]
    for heading, is_estimate in zip(table.headings, estimates, strict=True):
        parts = ("ci_low", "ci_high", "n", "chains") if is_estimate else ()
        header += [heading.full, *(f"{heading.full} {part}" for part in parts)]
    lines: list[list[str | float | None]] = [list(header)]
    for row in table.rows:
        lines.append([row.group, row.label])
        for entry, is_estimate in zip(row.entries, estimates, strict=True):
            lines[-1] += _fields(entry)[: 5 if is_estimate else 1]
    first = 0 if any(row.group for row in table.rows) else 1
    return as_csv(line[first:] for line in lines)


def as_csv(lines: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return file.getvalue()


def _fields(entry: Entry) -> list[str | float | None]:
    if isinstance(entry, Score):
        value, ends = words.scaled(entry)
        return [value, *(ends or (None, None)), entry.n, entry.chains]
    if isinstance(entry, Prose):
        entry = str(entry)
    elif isinstance(entry, Count):
        entry = len(entry.rounds)
    return [entry.value if isinstance(entry, Published) else entry, None, None, None, None]


def _inert(field: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(field, str):
        return field
    field = one_line(field)
    is_number = re.fullmatch(r"[-+]?[0-9.]+", field)
    return f"'{field}" if field.lstrip().startswith(tuple("=+-@")) and not is_number else field
