"""Sections as plain text, for the terminal and in Markdown.

The first section's title is the title of the whole. Of a section's tables, plain text has those
that are `summarised`.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from pkgx.core.records import Score
from pkgx.core.terminal import columns, one_line
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Entry, Section, Table, Turn
from pkgx.report.prose import Prose

WIDTH = 120  # what a CI log shows without scrolling
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&$~#]")


def terminal(sections: Iterable[Section]) -> str:
    return "\n\n".join(filter(None, _blocks(sections, _Terminal())))


def markdown(sections: Iterable[Section]) -> str:
    return "\n\n".join(filter(None, _blocks(sections, _Markdown()))) + "\n"


def _blocks(sections: Iterable[Section], style: "_Terminal | _Markdown") -> Iterator[str]:
    for index, section in enumerate(sections):
        has_text = section.warnings or section.answer or section.notes or section.summarised
        if index and not (section.is_asked and has_text):
            continue  # figures and templates are left to the page
        level = 2 if index else 1
        yield style.heading(section.title, level)
        yield from map(style.warning, section.warnings)
        yield style.paragraph(section.setup)
        yield from map(style.paragraph, section.answer)
        yield style.paragraph(section.introduction)
        if section.example:
            yield style.heading("An example", 2)
            for transcript in section.example.transcripts:
                yield style.paragraph(f"{transcript.title}:")
                yield style.items(map(_turn, transcript.turns))
            yield style.paragraph(section.example.rule)
        yield style.items(f"{term}: {meaning}" for term, meaning in section.terms)
        yield style.items(section.notes)
        for table in filter(None, section.summarised):
            yield from style.table(table, level + 1)


def _turn(turn: Turn | None) -> str:
    """A passage is in quotes."""
    if turn is None:
        return "…"
    read = " ".join(f"“{line.text}”" if line.truth else line.text for line in turn.read)
    return f"{read} → {turn.reply.text}" + (f" ({turn.remark})" if turn.remark else "")


def text(entry: Entry) -> str:
    if isinstance(entry, Score):
        return f"{words.value(entry)} {words.interval(entry)}".rstrip()
    if isinstance(entry, Published):
        return words.value(entry)
    if isinstance(entry, int):
        return f"{entry:,}"
    return "-" if entry is None else str(entry)


class _Terminal:
    def __init__(self) -> None:
        self._printed_notes: set[str] = set()

    def heading(self, title: str, level: int) -> str:
        return wrapped(title)

    def warning(self, warning: str) -> str:
        return wrapped(f"Warning: {warning}")

    def paragraph(self, paragraph: str | Prose) -> str:
        return wrapped(str(paragraph))

    def items(self, items: Iterable[str]) -> str:
        return "\n".join(wrapped(f"- {item}", "  ") for item in items)

    def table(self, table: Table, level: int) -> Iterator[str]:
        """A note that several tables share is printed only below the first."""
        grids = (columns(_plain_rows(part)) for part in parts(table, WIDTH))
        yield wrapped(f"{table.title}:") + "\n" + "\n\n".join(grids)
        notes = [note for note in (table.note, *table.footnotes) if note not in self._printed_notes]
        self._printed_notes.update(notes)
        yield "\n".join(wrapped(note) for note in (*notes, *table.gaps) if note)


def wrapped(paragraph: str, indent: str = "") -> str:
    """`indent` goes before each line but the first."""
    return textwrap.fill(
        one_line(paragraph), WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def parts(table: Table, width: int) -> Iterator[Table]:
    """Cut a table into parts of at most `width` characters, to be set one below the other."""
    start, count = 0, len(table.headings)
    for end in range(1, count + 1):
        if end == count or _width(table.columns(start, end + 1)) > width:
            yield table.columns(start, end)
            start = end


def _width(table: Table) -> int:
    widths = [max(map(cell_len, column)) for column in zip(*_plain_rows(table), strict=True)]
    return sum(widths) + 2 * (len(widths) - 1)


def _plain_rows(table: Table) -> list[list[str]]:
    table = table.with_n()
    lines = [[table.label, *(heading.title for heading in table.headings)]]
    for group, rows in table.groups:
        if group:
            lines.append([group, *[""] * len(table.headings)])
        indent = "  " if group else ""
        lines += [[indent + row.label, *map(text, row.entries)] for row in rows]
    return [[one_line(cell) for cell in line] for line in lines]


class _Markdown:
    def heading(self, title: str, level: int) -> str:
        return f"{'#' * level} {markdown_text(title)}" if title else ""

    def warning(self, warning: str) -> str:
        return f"> {markdown_text(warning)}"

    def paragraph(self, paragraph: str | Prose) -> str:
        """An interval's brackets need no escape."""
        pieces = paragraph.parts if isinstance(paragraph, Prose) else [paragraph]
        return "".join(
            markdown_text(piece) if isinstance(piece, str) else str(piece) for piece in pieces
        )

    def items(self, items: Iterable[str]) -> str:
        return "\n".join(f"- {markdown_text(item)}" for item in items)

    def table(self, table: Table, level: int) -> Iterator[str]:
        yield self.heading(table.title, level)
        yield "\n".join(f"| {' | '.join(line)} |" for line in _markdown_rows(table.with_n()))
        yield markdown_text(" ".join([table.note, *table.footnotes]).strip())
        yield from map(markdown_text, table.gaps)


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text))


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
