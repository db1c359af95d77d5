"""A table's rows as clean text, without those that are bad on their face."""

import html
import re
from dataclasses import dataclass
from typing import Any

from pkgx.config.table import TableSettings
from pkgx.core.errors import InputError
from pkgx.importers.table.columns import CHOICE, FACTOR, TableLayout
from pkgx.importers.table.factors import level_text
from pkgx.importers.table.notes import Notes
from pkgx.inputs.grids.grid import Grid
from pkgx.inputs.tables import (
    MAX_PASSAGE_LENGTH,
    MAX_VALUE_LENGTH,
    cells_by_column,
    is_broken_list,
    list_in,
    may_be_interval,
    passage_of,
    text_of,
)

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

    def one(self, column: str) -> str:
        return self.values.get(column, ("",))[0]

    def every(self, column: str) -> tuple[str, ...]:
        return self.values.get(column, ())


def read_rows(grid: Grid, layout: TableLayout, settings: TableSettings, notes: Notes) -> list[Row]:
    places = layout.places
    required = ["subject" if "subject" in places else "question"]
    required.append("object" if "object" in places else "answers")
    if "relation" in places:
        required.append("relation")
    lines = list(cells_by_column(grid, places, notes.path))
    for column in places.keys() & _SEVERAL:
        _settle_intervals([cells for _, cells in lines], column)
    rows = []
    for line, cells in lines:
        try:
            rows.append(Row(line, _values(cells, required, settings)))
        except ValueError as error:
            notes.skip(line, error)
    if not settings.separator:
        for column in places:
            _check_lists(rows, column, notes)
    notes.rows = len(rows) + len(notes.skipped)
    return rows


def _settle_intervals(rows: list[dict[str, Any]], column: str) -> None:
    """`[0, 1]` is one name, unless its column is one of lists."""
    doubtful = [cells for cells in rows if may_be_interval(cells[column])]
    others = (cells[column] for cells in rows if not may_be_interval(cells[column]))
    is_every_answer = column == "answers" and len(doubtful) == len(rows)
    if doubtful and not (is_every_answer or any(map(list_in, others))):
        for cells in doubtful:
            cells[column] = [cells[column]]


def _values(
    cells: dict[str, Any], required: list[str], settings: TableSettings
) -> dict[str, tuple[str, ...]]:
    values = {}
    for column, cell in cells.items():
        try:
            texts = _texts(column, cell, settings)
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


def _texts(column: str, cell: object, settings: TableSettings) -> list[str]:
    if column == "subject" or column.startswith(CHOICE):
        return [_name(cell)]
    if column.startswith(FACTOR):
        return [level_text(cell, settings.factors[column.removeprefix(FACTOR)])]
    if column.endswith("passage"):
        return [passage_of(item) for item in _listed(cell, list_in(cell))]
    if (column in _SEVERAL or column.endswith("aliases")) and is_broken_list(cell):
        raise ValueError(f"holds {cell!r:.60}, which is no plain list; write it as ['a', 'b']")
    if column == "choices":
        return _choices(cell, settings.separator)
    if column.endswith("aliases"):
        items = list_in(cell)
        if items is None and isinstance(cell, str):
            items = list(cell.split("\n"))
        marks = re.escape(settings.separator) if settings.separator else "[;|]"
        texts = (_name(item, MAX_PASSAGE_LENGTH) for item in _listed(cell, items))
        return [part.strip() for text in texts for part in re.split(marks, text)]
    if column in _SEVERAL:
        items = list_in(cell)
        if items is None and settings.separator and isinstance(cell, str):
            is_error = cell.strip() in _SPREADSHEET_ERRORS
            items = [cell] if is_error else list(_unescaped(cell).split(settings.separator))
        return [_name(item) for item in _listed(cell, items)]
    if column == "question" and isinstance(cell, list) and cell:
        cell = cell[0]  # the others say the same in other words
    return [text_of(cell)]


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
    marked = [row for row in single if re.search(marks, row.one(column))]
    if len(marked) > max(most * len(filled), 1):
        raise InputError(
            f"{notes.path}, {notes.unit} {marked[0].line}: is {marked[0].one(column)!r} one name "
            f"or several? {len(marked):,} values of {column!r} are like it. If they are lists, "
            "give their mark, as in --separator ';'. If not, give a mark that no cell has, as in "
            "--separator '#'."
        )
    if column == "answers":
        marked = [row for row in single if re.search("[;|/]", row.one(column))]
    sentence = "a value such as {} is one name. If it is a list, give --separator."
    if column.endswith("aliases"):
        sentence = "{} is one alias; put | between several."
    for row in marked:
        notes.doubt(sentence, row.line, row.one(column))
