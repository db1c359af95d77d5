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
from pkgx.inputs.text import MEGABYTE, RESAVE, read_bytes, read_text

MAX_BYTES = 64 * MEGABYTE

_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_UNREAD = (".xls", ".ods", ".numbers", ".parquet", ".arrow", ".pkl", ".gz", ".zip")


def read_grid(
    path: Path,
    tests: Sequence[HeaderTest],
    encoding: str | None = None,
    sheet: str | None = None,
    remedy: str = RESAVE,
) -> Grid:
    """`tests` tell the header from a title above it. `remedy` is for a doubtful encoding."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read; give CSV, TSV, JSON or .xlsx")
    if suffix in (".xlsx", ".xlsm"):
        return workbook_grid(read_bytes(path, MAX_BYTES), path, tests, sheet)
    text = read_text(path, MAX_BYTES, encoding, remedy)
    unfenced = CODE_FENCE.sub("", text)
    if suffix in (".jsonl", ".ndjson", ".json") or _STARTS_AS_JSON.match(unfenced):
        return json_grid(unfenced, path, tests)
    return delimited_grid(text, path, tests)
