"""A grid's columns by name, and their cells as text. No value is turned into a number or a null."""

import ast
import difflib
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import Grid, column_name, column_names
from pkgx.inputs.text import tidy

MAX_VALUE_LENGTH = 2_000
MAX_PASSAGE_LENGTH = 1_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# An item of a printed list: text, a number, a truth value or a blank, perhaps as in np.int64(7).
_ITEM = re.compile(
    rf"(?:(?:np|numpy)\.\w+\()?"
    rf"(?:({_QUOTED})|([-+]?\d[-+.\de]*|True|False)|None|nan|NaN|<NA>)\)?"
)
_PRINTED_LISTS = (
    re.compile(r"\[(.*)\]", re.DOTALL),
    re.compile(r"array\(\[(.*)\](?:,\s*dtype=[^()]+)?\)", re.DOTALL),
    re.compile(r"""\((['"].*,.*)\)""", re.DOTALL),  # a tuple
    re.compile(r"""\{(['"].*)\}""", re.DOTALL),  # a set
    re.compile(r"c\((.*)\)", re.DOTALL),  # R's
)
_BARE_NUMBERS = re.compile(r"\s*\[[-+.\d]+(?:,\s*[-+.\d]+)+\]\s*")
_STARTS_AS_LIST = re.compile(r"""\s*(?:array\()?\[\s*(?:[\[{]\s*)*(?:['"].*['"]|np\.).*\]\)?\s*""")


def text_of(cell: object, limit: int = MAX_VALUE_LENGTH) -> str:
    """The tidied text, or a `ValueError` whose message follows the column's name."""
    return tidy(_checked(cell, limit))


def passage_of(cell: object) -> str:
    """As `text_of`, but its line breaks stay, and so does the indentation after them."""
    lines = _checked(cell, MAX_PASSAGE_LENGTH).replace("\r\n", "\n").split("\n")
    indents = (line[: len(line) - len(line.lstrip(" \t"))] for line in lines)
    kept = ((indent + tidy(line)).rstrip() for indent, line in zip(indents, lines, strict=True))
    return "\n".join(kept).strip()


def _checked(cell: object, limit: int) -> str:
    if not isinstance(cell, str | bool | None):
        raise ValueError(f"must be text, not {json.dumps(cell):.60}")
    if len(text := "" if cell is None else str(cell)) > limit:
        raise ValueError(f"is over the limit of {limit:,} characters")
    return text


def list_in(cell: object) -> list[object] | None:
    """JSON's own list, or one that JSON, Python, NumPy or R printed into the cell."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "(", "{", "c(", "array(")):
        return None
    with suppress(ValueError, RecursionError):
        items = json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        if isinstance(items, list):
            return items
    for pattern in _PRINTED_LISTS:
        found = pattern.fullmatch(cell.strip())
        if found and not _ITEM.sub("", found[1]).strip(", \n"):
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                pairs = _ITEM.findall(found[1])
                return [ast.literal_eval(quoted) if quoted else bare for quoted, bare in pairs]
    return None


def may_be_interval(cell: object) -> bool:
    """True for `[0, 1]`, which may be one name or a list of two."""
    return isinstance(cell, str) and bool(_BARE_NUMBERS.fullmatch(cell))


def is_broken_list(cell: object) -> bool:
    return isinstance(cell, str) and bool(_STARTS_AS_LIST.fullmatch(cell)) and list_in(cell) is None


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
        shown.append(repr(heading) + "".join(f" (did you mean {one!r}?)" for one in near))
    more = ", ..." if len(headings) > _IGNORED_SHOWN else "."
    return f"These columns are ignored: {', '.join(shown)}{more}" if shown else None
