"""A table's rows as clean text, without those that are bad on their face."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pkgx.core.errors import InputError
from pkgx.importers.table.columns import CHOICE, FACTOR, Table
from pkgx.importers.table.notes import Notes
from pkgx.importers.table.numbers import level_text
from pkgx.inputs.cells import (
    MAX_PASSAGE_LENGTH,
    MAX_VALUE_LENGTH,
    is_broken_list,
    list_in,
    may_be_interval,
    passage_of,
    text_of,
)
from pkgx.inputs.grids.grid import Grid
from pkgx.inputs.tables import cells_by_column

_Reader = Callable[[object], list[str]]  # from a cell to its texts

_SPREADSHEET_ERRORS = {"#N/A", "#NV", "#DIV/0!", "#NAME?"} | {
    f"#{word}!" for word in ("REF", "VALUE", "NULL", "NUM", "SPILL", "CALC", "ERROR", "WERT")
}
_HTML_ENTITY = re.compile(r"&#?\w+;")
_SEVERAL = ("object", "answers", "false_object")


@dataclass(slots=True)
class Row:
    line: int
    # Each column that is not blank. Most hold one text; names and passages may hold several.
    values: dict[str, tuple[str, ...]]

    def first(self, column: str) -> str:
        return self.values.get(column, ("",))[0]

    def every(self, column: str) -> tuple[str, ...]:
        return self.values.get(column, ())


def read_rows(grid: Grid, table: Table) -> list[Row]:
    places, notes = table.places, table.notes
    required = {"subject" if table.has_subjects else "question", "relation", table.answer_column}
    readers = {column: _reader(column, table) for column in places}
    lines = list(cells_by_column(grid, places, notes.path))
    for column in places.keys() & _SEVERAL:
        _settle_intervals([cells for _, cells in lines], column)
    rows = []
    for line, cells in lines:
        try:
            rows.append(Row(line, _values(cells, readers, required)))
        except ValueError as error:
            notes.skip(line, error)
    if not table.settings.separator:
        for column in places:
            _check_lists(rows, column, notes)
    notes.rows = len(rows) + len(notes.skipped)
    if not notes.rows:
        raise InputError(f"{notes.path} has no rows of data")
    return rows


def take_objects_from_answers(rows: list[Row], table: Table) -> None:
    """Where there are answers and no object, the first answer is the object."""
    for row in rows:
        if not (table.has_subjects and "object" in row.values):
            names = (*row.every("object"), *row.every("answers"))
            row.values |= {"object": names[:1], "answers": names[1:]}


def _settle_intervals(rows: list[dict[str, Any]], column: str) -> None:
    """`[0, 1]` is one name, unless its column is one of lists."""
    doubtful = [cells for cells in rows if may_be_interval(cells[column])]
    others = (cells[column] for cells in rows if not may_be_interval(cells[column]))
    is_every_answer = column == "answers" and len(doubtful) == len(rows)
    if doubtful and not (is_every_answer or any(map(list_in, others))):
        for cells in doubtful:
            cells[column] = [cells[column]]


def _values(
    cells: dict[str, Any], readers: dict[str, _Reader], required: set[str]
) -> dict[str, tuple[str, ...]]:
    values = {}
    for column, cell in cells.items():
        try:
            texts = readers[column](cell)
        except ValueError as error:
            raise ValueError(f"{column.removeprefix(FACTOR)!r} {error}") from None
        if column == "choices":  # a blank one keeps its place, since a key counts them
            values[column] = tuple(texts)
        elif kept := [text for text in texts if text and text not in _SPREADSHEET_ERRORS]:
            values[column] = tuple(kept)
        elif column in required:
            found = f"holds the spreadsheet error {texts[0]}" if any(texts) else "has no value"
            raise ValueError(f"{column!r} {found}")
    return values


def _reader(column: str, table: Table) -> _Reader:
    separator = table.settings.separator
    if column == "subject" or column.startswith(CHOICE):
        return lambda cell: [_name(cell)]
    if column.startswith(FACTOR):
        factor = table.settings.factors[column.removeprefix(FACTOR)]
        return lambda cell: [level_text(cell, factor)]
    if column.endswith("passage"):
        return lambda cell: [passage_of(item) for item in _listed(cell, list_in(cell))]
    if column.endswith("aliases"):
        return lambda cell: _aliases(cell, separator)
    if column in _SEVERAL:
        return lambda cell: _names(cell, separator)
    if column == "choices":
        return lambda cell: _choices(cell, separator)
    if column == "question":  # in a list, the others say the same in other words
        return lambda cell: [*map(text_of, cell if isinstance(cell, list) else [cell])]
    if column == "paraphrases":
        return lambda cell: [*map(text_of, _listed(cell, list_in(cell)))]
    return lambda cell: [text_of(cell)]


def _names(cell: object, separator: str | None) -> list[str]:
    items = _plain_list_in(cell)
    if items and len(items) == 1 and isinstance(items[0], list):  # one answer, with its aliases
        items = items[0]
    is_text = isinstance(cell, str) and cell.strip() not in _SPREADSHEET_ERRORS
    if items is None and separator and is_text:
        items = list(_unescaped(str(cell)).split(separator))
    return [_name(item) for item in _listed(cell, items)]


def _aliases(cell: object, separator: str | None) -> list[str]:
    items = _plain_list_in(cell)
    if items is None and isinstance(cell, str):
        items = list(cell.split("\n"))
    marks = re.escape(separator) if separator else "[;|]"
    texts = (_name(item, MAX_PASSAGE_LENGTH) for item in _listed(cell, items))
    return [part.strip() for text in texts for part in re.split(marks, text)]


def _plain_list_in(cell: object) -> list[object] | None:
    if is_broken_list(cell):
        raise ValueError(f"holds {cell!r:.60}, which is no plain list; write it as ['a', 'b']")
    return list_in(cell)


def _choices(cell: object, separator: str | None) -> list[str]:
    items = list_in(cell)
    if items is None and isinstance(cell, str):
        marks = [separator] if separator else [mark for mark in "\n|;," if mark in cell]
        items = [*cell.strip().split(marks[0])] if marks else None
    return [_name(item.get("text") if isinstance(item, dict) else item) for item in items or ()]


def _listed(cell: object, items: list[object] | None) -> list[object]:
    return [cell] if items is None else items


def _name(cell: object, limit: int = MAX_VALUE_LENGTH) -> str:
    return text_of(_unescaped(cell) if isinstance(cell, str) else cell, limit)


def _unescaped(text: str) -> str:
    return _HTML_ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def _check_lists(rows: list[Row], column: str, notes: Notes) -> None:
    """A rare mark is part of a name, as in `Steins;Gate`. A common one more likely makes a list."""
    if column.endswith("aliases"):
        marks, most = ",", 0.5
    elif column in _SEVERAL:
        marks, most = "[;|]", 0.1
    else:
        return
    filled = [row for row in rows if row.every(column)]
    single = [row for row in filled if len(row.every(column)) == 1]
    marked = [row for row in single if re.search(marks, row.first(column))]
    if len(marked) > max(most * len(filled), 1):
        raise notes.refusal(
            marked[0].line,
            f"is {marked[0].first(column)!r} one name or several? {len(marked):,} values of "
            f"{column!r} are like it. If they are lists, give their mark, as in --separator ';'. "
            "If not, give a mark that no cell has, as in --separator '#'.",
        )
    if column == "answers":
        marked = [row for row in single if re.search("[;|/]", row.first(column))]
    sentence = "a value such as {} is one name. If it is a list, give --separator."
    if column.endswith("aliases"):
        sentence = "{} is one alias; put | between several."
    for row in marked:
        notes.doubt(sentence, row.line, row.first(column))
