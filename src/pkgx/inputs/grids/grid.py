"""What every format of table is read into: a header, and rows of cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

MAX_ROWS_ABOVE_HEADER = 50

Line = tuple[int, list[Any]]
HeaderTest = Callable[[list[str]], bool]  # it is given a row's cells, each as a `column_name`


class Problem(NamedTuple):
    line: int
    cause: str


@dataclass
class Grid:
    header: list[str] | None  # None if no row passed for one
    rows: list[Line]
    unit: str = "line"  # what the rows' numbers count
    delimiter: str | None = None  # None for JSON and workbooks, whose numbers have a decimal point
    bad: list[Problem] = field(default_factory=list)  # rows that could not be split into cells
    warnings: list[str] = field(default_factory=list)


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """`Subject Type`, `subject-type` and `subjectType` are all `subject_type`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def column_names(cells: Iterable[object]) -> list[str]:
    """Blank for a cell that is no text, or too long for a heading."""
    return [
        column_name(cell) if isinstance(cell, str) and len(cell) < 200 else "" for cell in cells
    ]


def first_header(candidates: Sequence[Line], tests: Sequence[HeaderTest]) -> int | None:
    """The index of the first row that passes the first test, or else the second, and so on."""
    names = [column_names(cells) for _, cells in candidates]
    return next((index for test in tests for index, row in enumerate(names) if test(row)), None)


def under_header(rows: list[Line], tests: Sequence[HeaderTest], unit: str) -> Grid:
    """Rows that are already split, without their title and header."""
    index = first_header(rows[: MAX_ROWS_ABOVE_HEADER + 1], tests)
    if index is None:
        return Grid(None, rows, unit)
    header = [cell if isinstance(cell, str) else "" for cell in rows[index][1]]
    return Grid(header, rows[index + 1 :], unit)


def some_numbers(numbers: Sequence[int], most: int = 10) -> str:
    return ", ".join(map(str, numbers[:most])) + (", ..." if len(numbers) > most else "")
