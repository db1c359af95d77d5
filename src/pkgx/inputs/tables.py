"""Tables of text, from CSV, TSV or JSONL. No value is ever turned into a number or a null."""

import ast
import csv
import io
import json
import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.inputs.text import MEGABYTE, read_text
from pkgx.inputs.validation import suggestion
from pkgx.inputs.values import parse_json, tidy

MAX_BYTES = 64 * MEGABYTE
MAX_VALUE_LENGTH = 2_000
MAX_ROWS_ABOVE_HEADER = 50

TableLine = tuple[int, dict[str, str]]

_DELIMITERS = ",;\t|"
_BLANK_OR_RULE = re.compile(r"[-:\s]*")  # Markdown draws one under the header
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around a table that was pasted from a chat


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> list[TableLine]:
    """Each row's line number and values. A row lacks the optional columns that it leaves blank.

    Columns are asked for in lower case with underscores, and found however they are spelled.
    A list is allowed under a name that ends in `aliases`, and comes joined by `|`.
    """
    text = _CODE_FENCE.sub("", read_text(path, MAX_BYTES))
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', text)
    known = [*required, *optional]
    ignored: dict[str, None] = {}
    rows = []
    for line, cells in _json_rows(text, path) if is_json else _csv_rows(text, path, required):
        place = f"{path}, line {line}"
        values: dict[str, str] = {}
        for heading, cell in cells:
            if (column := _column(heading)) not in known:
                ignored[heading.strip()] = None
            elif column in values:
                raise InputError(f"{place}: there are two columns for {column!r}")
            else:
                values[column] = _value(cell, column, place)
        for column in required:
            if not values.get(column):
                raise InputError(f"{place}: {column!r} has no value")
        rows.append((line, {column: value for column, value in values.items() if value}))
    if not rows:
        raise InputError(f"{path} has no rows of data; it needs {_listed(required)}")
    for heading in islice(filter(None, ignored), 10):
        log.warning("%s: ignoring the column %r%s", path, heading, suggestion(heading, known))
    return rows


def _column(heading: str) -> str:
    """`Subject Type`, `subject-type` and `subjectType` are all `subject_type`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _listed(columns: Sequence[str]) -> str:
    return f"the columns {', '.join(columns)}"


def _value(cell: object, column: str, place: str) -> str:
    if column.endswith("aliases") and (items := _as_list(cell)) is not None:
        return "|".join(_value(item, column, place) for item in items)
    if not isinstance(cell, str | None):
        raise InputError(f"{place}: {column!r} must be text, not {json.dumps(cell):.60}")
    if cell and len(cell) > MAX_VALUE_LENGTH:
        raise InputError(f"{place}: {column!r} is over the limit of {MAX_VALUE_LENGTH} characters")
    try:
        return tidy(cell or "")
    except ValueError as error:
        raise InputError(f"{place}: {column!r} {error}") from None


def _as_list(cell: object) -> list[object] | None:
    """JSON's own, one that pandas printed, or the lines of a spreadsheet's cell."""
    if isinstance(cell, str) and len(cell) <= MAX_VALUE_LENGTH and cell.strip().startswith("["):
        with suppress(ValueError, SyntaxError, TypeError):
            return [str(item) for item in ast.literal_eval(cell.strip())]
    if isinstance(cell, str) and "\n" in cell:
        return list(cell.split("\n"))
    return cell if isinstance(cell, list) else None


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, list[tuple[str, object]]]]:
    for line, content in enumerate(text.split("\n"), start=1):
        if not content.strip():
            continue
        if not content.lstrip().startswith("{") or content.strip() == "{":
            raise InputError(f"{path}, line {line}: expected one whole JSON object on each line")
        yield line, list(parse_json(content, path, line).items())


def _csv_rows(
    text: str, path: Path, required: Sequence[str]
) -> Iterator[tuple[int, list[tuple[str, object]]]]:
    delimiter, header_line, header = _find_header(text, path, required)
    below = "\n".join(text.split("\n")[header_line:])
    rows = _split(below, delimiter, path, header_line + 1)
    # Separators at the end of every row are an export's habit. In one row, they shift its values.
    width = max(len(header), min((len(cells) for _, cells in rows), default=0))
    for line, cells in rows:
        if len(cells) > width or "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{path}, line {line}: {len(cells)} values under {len(header)} column names; "
                f"put double quotes around a value that holds {delimiter!r}"
            )
        if not set(required) <= set(map(_column, cells)):
            yield line, list(zip(header, cells, strict=False))
        elif list(map(_column, cells)) != list(map(_column, header)):  # joined files repeat it
            raise InputError(f"{path}, line {line}: a second header, with other columns")
    _warn_of_odd_widths(rows, path)


def _warn_of_odd_widths(rows: Sequence[tuple[int, list[str]]], path: Path) -> None:
    """A row may leave its last columns out, but a lost or stray separator looks the same."""
    usual = statistics.mode(len(cells) for _, cells in rows) if rows else 0
    if odd := [str(line) for line, cells in rows if len(cells) != usual]:
        lines = ", ".join(odd[:10]) + ", ..." * (len(odd) > 10)
        log.warning(
            "%s: most rows have %d values, but not line %s; check those", path, usual, lines
        )


def _find_header(text: str, path: Path, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and cells of the first line that names every required column."""
    nearest: list[str] = []
    for line, content in enumerate(islice(io.StringIO(text), MAX_ROWS_ABOVE_HEADER + 1), start=1):
        for delimiter in _DELIMITERS:
            head = [content[: csv.field_size_limit()]]
            cells = next(csv.reader(head, delimiter=delimiter, skipinitialspace=True), [])
            columns = list(map(_column, cells))
            if set(required) <= set(columns):
                return delimiter, line, cells
            nearest = max(nearest, columns, key=lambda names: len(set(required) & set(names)))
    missing = next(column for column in required if column not in nearest)
    raise InputError(
        f"{path}: found no column {missing!r}; a header row must name {_listed(required)}"
    )


def _split(text: str, delimiter: str, path: Path, first: int) -> list[tuple[int, list[str]]]:
    """The rows that hold something, each with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], first
    try:
        for cells in reader:
            if not _BLANK_OR_RULE.fullmatch("".join(cells)):
                rows.append((line, cells))
            line = first + reader.line_num
    except csv.Error as error:
        if delimiter == "\t":  # most programs write TSV with no quoting at all
            lines = enumerate(text.split("\n"), start=first)
            return [(number, row.split("\t")) for number, row in lines if row.strip()]
        raise InputError(
            f"{path}, line {line}: a double quote is unclosed or stray ({error}); "
            'quote the whole value, and write "" for a quote inside it'
        ) from None
    return rows
