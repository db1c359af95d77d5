"""A grid's columns by name."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.inputs.cells import text_of
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import Grid, column_name, column_names

TableLine = tuple[int, dict[str, str]]

_IGNORED_SHOWN = 20


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> list[TableLine]:
    """Each row's line number and values, from a small table in which a bad row is an error.

    Columns are asked for in lower case with underscores, and found however they are spelled.
    A row lacks the optional columns that it leaves blank.
    """
    grid, known = read_grid(path, [set(required).issubset]), [*required, *optional]
    if grid.bad and (grid.header or not grid.rows):
        raise InputError(f"{path}, {grid.unit} {grid.bad[0].line}: {grid.bad[0].cause}")
    names = column_names(grid.header or (grid.rows[0][1] if grid.rows else ()))
    needs = f"the columns {', '.join(required)}"
    if missing := [column for column in required if column not in names]:
        raise InputError(f"{path}: found no column {missing[0]!r}; a header row must name {needs}")
    places = {column: place_of(column, names, path) for column in known if column in names}
    rows = []
    for line, cells in cells_by_column(grid, places, path):
        values = {}
        for column, cell in cells.items():
            try:
                if value := text_of(cell):
                    values[column] = value
                elif column in required:
                    raise ValueError("has no value")
            except ValueError as error:
                raise InputError(f"{path}, {grid.unit} {line}: {column!r} {error}") from None
        rows.append((line, values))
    if not rows:
        raise InputError(f"{path} has no rows of data; it needs {needs}")
    for warning in filter(None, [*grid.warnings, about_ignored(grid, places, known)]):
        log.warning("%s: %s", path, warning)
    return rows


def place_of(column: str, names: list[str], path: Path) -> int:
    if names.count(column) > 1:
        raise InputError(f"{path}: there are two columns for {column!r}")
    return names.index(column)


def cells_by_column(
    grid: Grid, places: Mapping[str, int], path: Path
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's cells in the columns at `places`. Joined files repeat their header."""
    header = column_names(grid.header or ())
    telling = {header[place] for place in list(places.values())[:3] if place < len(header)}
    word = max((name.partition("_")[0] for name in telling), key=len, default="")
    for line, cells in grid.rows:
        may_be_header = word and word in str(cells).lower()  # far quicker than the full test
        if may_be_header and telling.issubset(names := column_names(cells)):
            if names == header:
                continue
            raise InputError(f"{path}, {grid.unit} {line}: a second header, with other columns")
        width = len(cells)
        yield line, {column: cells[at] if at < width else None for column, at in places.items()}


def about_ignored(grid: Grid, places: Mapping[str, int], known: Sequence[str]) -> str | None:
    """A sentence on the columns that are not read, with a hint for those that look mistyped."""
    unused = [column for column in known if column not in places]
    headings = [
        heading.strip()
        for place, heading in enumerate(grid.header or ())
        if heading.strip() and place not in places.values()
    ]
    shown = []
    for heading in headings[:_IGNORED_SHOWN]:
        near = difflib.get_close_matches(column_name(heading), unused, n=1, cutoff=0.85)
        shown.append(f"{heading!r} (did you mean {near[0]!r}?)" if near else repr(heading))
    more = ", ..." if len(headings) > _IGNORED_SHOWN else "."
    return f"These columns are ignored: {', '.join(shown)}{more}" if shown else None
