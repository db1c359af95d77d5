"""A table's file as a header and rows of cells, whatever its format.

Each format has a module here that gives a `Grid`, and a branch in `read_grid`.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.inputs.grids.delimited import CODE_FENCE, delimited_grid
from pkgx.inputs.grids.grid import Grid, HeaderTest
from pkgx.inputs.grids.json_rows import json_grid
from pkgx.inputs.grids.workbook import workbook_grid
from pkgx.inputs.packed import read_unpacked
from pkgx.inputs.text import MEGABYTE, RESAVE, as_text, composed

MAX_BYTES = 64 * MEGABYTE

_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_UNREAD = (".xls", ".ods", ".numbers", ".arrow", ".pkl", ".tar", ".zip")


def read_grid(
    path: Path,
    tests: Sequence[HeaderTest],
    encoding: str | None = None,
    sheet: str | None = None,
    remedy: str = RESAVE,
    max_bytes: int = MAX_BYTES,
    composes_accents: bool = True,
) -> Grid:
    """`tests` tell the header from a title above it. `remedy` is for a doubtful encoding."""
    suffix, data = read_unpacked(path, max_bytes)
    if suffix in _UNREAD:
        formats = "CSV, TSV, JSON, Parquet or .xlsx"
        raise InputError(f"{path}: {suffix} files are not read; give {formats}")
    if suffix in (".xlsx", ".xlsm"):
        return workbook_grid(data, path, tests, sheet)
    text = as_text(data, path, encoding, remedy)
    text = composed(text) if composes_accents else text
    unfenced = CODE_FENCE.sub("", text)
    if suffix in (".jsonl", ".ndjson", ".json") or _STARTS_AS_JSON.match(unfenced):
        return json_grid(unfenced, path, tests)
    return delimited_grid(text, path, tests)
