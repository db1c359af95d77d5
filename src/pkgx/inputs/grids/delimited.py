"""CSV, TSV and their like."""

import csv
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.inputs.grids.grid import (
    MAX_ROWS_ABOVE_HEADER,
    Grid,
    HeaderTest,
    Line,
    Problem,
    first_header,
    some_numbers,
)

CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around a table that was pasted from a chat

_DELIMITERS = ",;\t|"
_WITHOUT_HEADER = "\t|;, "  # the least likely to occur in a name goes first
_PROSE_COMMA = re.compile(r'[^"]*\w[,;] \w')  # one that no quote precedes
_BLANK_OR_RULE = re.compile(r"[-:\s]*")  # Markdown draws one under the header


def delimited_grid(text: str, path: Path, tests: Sequence[HeaderTest]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = text.split("\n")
    top = list(enumerate(lines[: MAX_ROWS_ABOVE_HEADER + 1], start=1))
    candidates = [
        (number, next(_reader([line], mark), [])) for number, line in top for mark in _DELIMITERS
    ]
    if (index := first_header(candidates, tests)) is None:
        header, start, delimiter = None, 0, _usual_delimiter(lines)
    else:
        (start, header), delimiter = candidates[index], _DELIMITERS[index % len(_DELIMITERS)]
    rows = _split(lines, start, delimiter, path)
    grid = Grid(header, rows, delimiter=delimiter)
    return _of_one_width(grid, delimiter, lines) if rows else grid


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _usual_delimiter(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    for delimiter in _WITHOUT_HEADER:
        rows = list(islice(_reader(filled, delimiter), MAX_ROWS_ABOVE_HEADER))
        if 2 * sum(len(cells) > 1 for cells in rows) > len(rows):
            return delimiter
    return ","


def _split(lines: list[str], start: int, delimiter: str, path: Path) -> list[Line]:
    """The rows that hold something, each with the line on which it starts."""
    below = (f"{line}\n" for line in lines[start:])
    reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, done = [], start
    try:
        for cells in reader:
            end = start + reader.line_num
            if end > done + 1 and _are_rows(lines[done:end], cells, delimiter):
                raise csv.Error(f"it takes in the rows down to line {end}")
            if not (_BLANK_OR_RULE.fullmatch("".join(cells)) or CODE_FENCE.match(lines[done])):
                rows.append((done + 1, cells))
            done = end
    except csv.Error as error:
        if delimiter == "\t":  # most programs write TSV with no quoting at all
            numbered = enumerate(lines[start:], start=start + 1)
            filled = (row for row in numbered if CODE_FENCE.sub("", row[1]).strip())
            return [(number, line.split("\t")) for number, line in filled]
        raise InputError(
            f"{path}, line {done + 1}: a double quote is unclosed or stray ({error}); "
            'quote the whole value, and write "" for a quote inside it'
        ) from None
    return rows


def _are_rows(lines: list[str], cells: list[str], delimiter: str) -> bool:
    """Whether two stray quotes joined these lines. In prose, a space follows each comma."""
    bare = re.compile("\t" if delimiter == "\t" else f"{re.escape(delimiter)}(?! )")
    counts = [len(bare.findall(line)) for line in lines if line.strip()]
    return min(counts) >= max(len(cells) - 1, 1)


def _of_one_width(grid: Grid, delimiter: str, lines: list[str]) -> Grid:
    """A row with too many values is bad. One with too few may have left its last columns out."""
    usual = statistics.mode(len(cells) for _, cells in grid.rows)
    named = len(grid.header) if grid.header else usual
    # Some programs end every row with spare separators. In just a few rows, they are a fault.
    width = max(named, min(len(cells) for _, cells in grid.rows))
    in_prose = {line for line, _ in grid.rows if _PROSE_COMMA.match(lines[line - 1])}
    # If few rows have ", ", and one of them has a value more than most, a name was cut in two.
    cut = in_prose if delimiter in ",;" and 2 * len(in_prose) < len(grid.rows) else set()
    rows = []
    for line, cells in grid.rows:
        limit = usual if line in cut else width
        if len(cells) > limit or "".join(cells[named:]).strip():
            cause = (
                f"{len(cells)} values under {min(named, limit)} columns; "
                f"put double quotes around a value that holds {delimiter!r}"
            )
            grid.bad.append(Problem(line, cause))
        else:
            rows.append((line, cells))
    grid.rows = rows
    if odd := [line for line, cells in rows if len(cells) != usual]:
        grid.warnings.append(
            f"Check the table: most rows have {usual} values, but not line {some_numbers(odd)}."
        )
    return grid
