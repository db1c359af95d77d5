"""Sections as plain text, for the terminal and in Markdown; and a table as CSV.

The first section's title is the title of the whole. Of a section's tables, plain text has those
that are `summarised`.
"""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from pkgx.core.records import Score
from pkgx.core.terminal import columns
from pkgx.core.terminal import one_line as one_line
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Count, Entry, Example, Section, Table, Turn
from pkgx.report.prose import Prose

WIDTH = 120  # what a CI log shows without scrolling
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&$~#]")


def text(entry: Entry) -> str:
    if isinstance(entry, Score):
        return f"{words.value(entry)} {words.interval(entry)}".rstrip()
    if isinstance(entry, Published):
        return words.value(entry)
    if isinstance(entry, int):
        return f"{entry:,}"
    return "-" if entry is None else str(entry)


def _with_text(sections: Iterable[Section]) -> Iterator[Section]:
    """A section that has only figures, or only a template, is left to the page."""
    for index, section in enumerate(sections):
        has_text = _warnings(section) or section.answer or section.notes or section.summarised
        if index == 0 or (section.is_asked and has_text):
            yield section


def _warnings(section: Section) -> Iterable[str]:
    return getattr(section, "warnings", ())


def terminal(sections: Iterable[Section] | Table) -> str:
    """A note that several tables share is printed only below the first."""
    if isinstance(sections, Table):
        return columns(_terminal_rows(sections))
    blocks: list[str] = []
    printed_notes: set[str] = set()
    for section in _with_text(sections):
        blocks += [
            wrapped(section.title),
            "\n".join(wrapped(f"Warning: {warning}") for warning in _warnings(section)),
            wrapped(section.setup),
            *(wrapped(str(paragraph)) for paragraph in section.answer),
            wrapped(section.introduction),
            *(_terminal_example(section.example) if section.example else ()),
            "\n".join(wrapped(f"- {term}: {meaning}", "  ") for term, meaning in section.terms),
            "\n".join(wrapped(f"- {note}", "  ") for note in section.notes),
        ]
        for table in filter(None, section.summarised):
            notes = [note for note in (table.note, *table.footnotes) if note not in printed_notes]
            printed_notes.update(notes)
            blocks.append(wrapped(f"{table.title}:") + "\n" + "\n\n".join(_terminal_parts(table)))
            blocks.append("\n".join(wrapped(note) for note in (*notes, *table.gaps) if note))
    return "\n\n".join(filter(None, blocks))


def wrapped(paragraph: str, indent: str = "") -> str:
    """`indent` goes before each line but the first."""
    return textwrap.fill(
        one_line(paragraph), WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def _terminal_example(example: Example) -> Iterator[str]:
    for transcript in example.transcripts:
        lines = (wrapped(f"- {_turn(turn)}", "  ") for turn in transcript.turns)
        yield "\n".join([f"{transcript.title}:", *lines])
    yield wrapped(example.rule)


def _turn(turn: Turn | None) -> str:
    """A passage is in quotes."""
    if turn is None:
        return "…"
    read = " ".join(f"“{line.text}”" if line.truth else line.text for line in turn.read)
    return f"{read} → {turn.reply.text}" + (f" ({turn.remark})" if turn.remark else "")


def _terminal_parts(table: Table) -> Iterator[str]:
    return (columns(_terminal_rows(part)) for part in parts(table, WIDTH))


def parts(table: Table, width: int) -> Iterator[Table]:
    """Cut a table into parts of at most `width` characters, to be set one below the other."""
    start, count = 0, len(table.headings)
    for end in range(1, count + 1):
        if end == count or _width(table.columns(start, end + 1)) > width:
            yield table.columns(start, end)
            start = end


def _width(table: Table) -> int:
    widths = [max(map(cell_len, column)) for column in zip(*_terminal_rows(table), strict=True)]
    return sum(widths) + 2 * (len(widths) - 1)


def _terminal_rows(table: Table) -> list[list[str]]:
    table = table.with_n()
    lines = [[table.label, *(heading.title for heading in table.headings)]]
    for group, rows in table.groups:
        if group:
            lines.append([group, *[""] * len(table.headings)])
        indent = "  " if group else ""
        lines += [[indent + row.label, *map(text, row.entries)] for row in rows]
    return [[one_line(cell) for cell in line] for line in lines]


def markdown(sections: Iterable[Section] | Table, level: int = 2) -> str:
    if isinstance(sections, Table):
        return "\n\n".join(filter(None, _markdown_table(sections, level)))
    blocks: list[str] = []
    for index, section in enumerate(_with_text(sections)):
        level = 1 if index == 0 else 2
        blocks += [
            _markdown_heading(section.title, level),
            *(f"> {markdown_text(warning)}" for warning in _warnings(section)),
            markdown_text(section.setup),
            *map(_markdown_paragraph, section.answer),
            markdown_text(section.introduction),
            *(_markdown_example(section.example) if section.example else ()),
            _markdown_list(f"{term}: {meaning}" for term, meaning in section.terms),
            _markdown_list(section.notes),
        ]
        for table in filter(None, section.summarised):
            blocks += _markdown_table(table, level + 1)
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text))


def _markdown_heading(title: str, level: int) -> str:
    return f"{'#' * level} {markdown_text(title)}" if title else ""


def _markdown_paragraph(paragraph: Prose) -> str:
    """An interval's brackets need no escape."""
    parts = paragraph.parts
    return "".join(markdown_text(part) if isinstance(part, str) else str(part) for part in parts)


def _markdown_example(example: Example) -> Iterator[str]:
    yield "## An example"
    for transcript in example.transcripts:
        yield f"{transcript.title}:"
        yield _markdown_list(map(_turn, transcript.turns))
    yield markdown_text(example.rule)


def _markdown_list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def _markdown_table(table: Table, level: int) -> Iterator[str]:
    yield _markdown_heading(table.title, level)
    yield "\n".join(f"| {' | '.join(line)} |" for line in _markdown_rows(table.with_n()))
    yield markdown_text(" ".join([table.note, *table.footnotes]).strip())
    yield from map(markdown_text, table.gaps)


def _markdown_rows(table: Table) -> Iterator[list[str]]:
    width = len(table.headings)
    yield [markdown_text(table.label), *(markdown_text(heading.full) for heading in table.headings)]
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
