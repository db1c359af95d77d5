"""Excel's .xlsx."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from pkgx.core.errors import InputError
from pkgx.inputs.grids.grid import Grid, HeaderTest, Line, under_header
from pkgx.inputs.text import MEGABYTE

_MAX_UNPACKED = 512 * MEGABYTE
_NUMBERED_COLUMNS = 100  # these keep their places even if empty, since --columns may count them
# In a number format: quoted text, an escaped character, or a currency such as [$€-407].
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥% ])|.')
_DIGITS = re.compile(
    r'((?:"[^"]*"|[\\_*].|\[[^\]]*\]|[^"\\\[#0;])*)([#0][#0,.]*)([^;#?@]*)(?:;.*)?'
)


def workbook_grid(data: bytes, path: Path, tests: Sequence[HeaderTest], sheet: str | None) -> Grid:
    """The sheet that is named, or else the first that has a header."""
    try:
        sheets = _sheets(data)
    except Exception as error:  # a damaged archive or its XML can raise nearly anything
        raise InputError(f"{path} cannot be read as an .xlsx workbook: {error}") from None
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{path} has no sheet {sheet!r}, only {', '.join(map(repr, sheets))}")
    grids = {name: under_header(rows, tests, "row") for name, rows in sheets.items() if rows}
    name = sheet or min(grids, key=lambda name: grids[name].header is None, default="")
    grid = grids.get(name, Grid(None, []))
    if sheet is None and len(grids) > 1:
        grid.warnings.append(f"Only the sheet {name!r} is read; --sheet chooses another.")
    return grid


def _sheets(data: bytes) -> dict[str, list[Line]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
            raise ValueError(f"it unpacks to over {_MAX_UNPACKED // MEGABYTE} MB")
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and other things that it drops
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
    ):
        return {sheet.title: _rows(sheet) for sheet in book.worksheets}


def _rows(sheet: Any) -> list[Line]:
    """openpyxl's own `iter_rows` hides merged cells, and pads each row to its last styled cell."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book, rows = sheet.parent, dict[int, dict[int, str]]()
    with sheet._get_source() as source:
        dates = book.epoch, book._date_formats, book._timedelta_formats
        parser = WorkSheetParser(source, sheet._shared_strings, True, *dates)
        for number, stored in parser.parse():
            cells = (ReadOnlyCell(sheet, **cell) for cell in stored if cell["value"] is not None)
            texts = {cell.column: _text(cell.value, cell.number_format) for cell in cells}
            if "".join(texts.values()).strip():
                rows[number] = texts
    last = max(rows, default=0)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        text = rows.get(merged.min_row, {}).get(merged.min_col, "")
        for number in rows.keys() & range(merged.min_row, min(merged.max_row, last) + 1):
            rows[number][merged.min_col] = text
    used = {column for texts in rows.values() for column in texts}
    columns = sorted(used.union(range(1, min(max(used, default=0), _NUMBERED_COLUMNS))))
    return [(number, [texts.get(at, "") for at in columns]) for number, texts in rows.items()]


def _text(value: object, format: str) -> str:
    if isinstance(value, datetime) and value.time() == time():
        shown = set(re.sub(r'"[^"]*"|\[[^\]]*\]', "", format.lower()))
        if "d" in shown or "y" not in shown:
            return value.date().isoformat()
        return value.strftime("%B %Y" if "m" in shown else "%Y")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, format)
    return str(value)


def _number(value: float, format: str) -> str:
    """With the percent sign, currency, unit or leading zeros that its cell shows."""
    text = str(value) if isinstance(value, int) else f"{value:.15g}"  # Excel's own precision
    if not (found := _DIGITS.fullmatch(format)) or found[2].endswith(","):  # shown in thousands
        return text
    before, after = ("".join(map("".join, _LITERAL.findall(part))) for part in found.group(1, 3))
    if "%" in re.sub(r'"[^"]*"|\\.', "", found[1] + found[3]):
        step = Decimal(10) ** -len(found[2].partition(".")[2])
        text = f"{(Decimal(text) * 100).quantize(step, ROUND_HALF_UP):f}"
    elif set(found[2]) == {"0"}:
        text = text.zfill(len(found[2]))
    return f"{before}{text}{after}".strip()
