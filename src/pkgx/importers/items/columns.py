"""A row's cells, by the names that a recipe gives to its columns."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pkgx.config.table import TableSettings
from pkgx.core.errors import InputError
from pkgx.importers.items.recipe import Form, ItemColumn
from pkgx.inputs.cells import MAX_PASSAGE_LENGTH, is_broken_list, list_in, text_of
from pkgx.inputs.grids.grid import Grid, column_name, column_names
from pkgx.inputs.tables import place_of

Places = dict[ItemColumn, list[int]]

# Where retrievers and their libraries keep a document's text.
_TEXT_KEYS = ("text", "page_content", "content", "contents", "passage_text")
_HEADINGS_SHOWN = 40


def headings_for(form: Form, column: ItemColumn) -> list[list[str]]:
    """For each of the file's columns that make it up, the names that it may go by."""
    wanted = form.columns.get(column) or ()
    return [
        [column_name(heading) for heading in alternatives.split("|")]
        for alternatives in ([wanted] if isinstance(wanted, str) else wanted)
    ]


def find_places(form: Form, grid: Grid, path: Path) -> Places:
    names, places = column_names(grid.header or ()), Places()
    for column in sorted(form.columns, key=lambda column: column != form.asked):
        for alternatives in headings_for(form, column):
            found = (_places_of(name, names, path) for name in alternatives)
            if own := next(filter(None, found), None):
                places.setdefault(column, []).extend(own)
            elif column not in form.optional:
                raise _lacking(column, alternatives[0], grid, path)
    return places


def _places_of(name: str, names: list[str], path: Path) -> list[int]:
    """With no column `passage`, those headed `passage_1`, `passage_2` and so on."""
    if name in names:
        return [place_of(name, names, path)]
    numbered = (re.fullmatch(rf"{re.escape(name)}_?(\d+)", other) for other in names)
    return [at for _, at in sorted((int(n[1]), at) for at, n in enumerate(numbered) if n)]


def _lacking(column: str, heading: str, grid: Grid, path: Path) -> InputError:
    top = grid.header or grid.rows[0][1]
    shown = ", ".join(f"{cell!r:.40}" for cell in top[:_HEADINGS_SHOWN])
    return InputError(
        f"{path}: found no column {heading!r}. Its first row has {shown}. If one of those is "
        f"meant, name it, as in --columns {column}=NAME."
    )


def refuse_numbered_answers(grid: Grid, places: Places, path: Path) -> None:
    """With the options 0, 12 and 1, the answer 1 may mean any of them."""
    if "options" in places and "answers" in places and "answer_index" not in places:
        at = places["answers"][0]
        if all(re.fullmatch(r"\d(\.0)?", str(row[at])) for _, row in grid.rows if at < len(row)):
            raise InputError(
                f"{path}: every answer is a digit, which may be an option's number. If so, add "
                "--set table.answer_key=from-0, or from-1. If not, add --set table.answer_key=text."
            )


class Cells:
    """A `ValueError` says what is wrong with one.

    A benchmark's texts are `exact`, since a leading space may be part of an answer's token.
    """

    def __init__(self, row: list[Any], places: Places, is_exact: bool, table: TableSettings):
        self._cells: Mapping[str, list[Any]] = {
            column: [row[at] if at < len(row) else None for at in own]
            for column, own in places.items()
        }
        self.is_exact = is_exact
        self.answer_key, self._separator = table.answer_key, table.separator

    def text(self, column: ItemColumn) -> str:
        """Empty if it is blank."""
        return self._text(column, next(iter(self._cells.get(column, ())), None))

    def texts(self, column: ItemColumn) -> list[str]:
        """Each entry of a list, or else the cell's one text. A blank entry keeps its place."""
        return [self._text(column, entry) for entry in self._entries(column)]

    def groups(self, column: ItemColumn) -> list[tuple[str, ...]]:
        """Each answer in a list, which may itself be a list of names."""
        entries = self._entries(column)
        lists = (entry if isinstance(entry, list) else [entry] for entry in entries)
        found = (tuple(filter(None, (self._text(column, name) for name in own))) for own in lists)
        return [names for names in found if names]

    def _entries(self, column: ItemColumn) -> list[Any]:
        entries = []
        for cell in self._cells.get(column, ()):
            if is_broken_list(cell):
                raise ValueError(f"{column!r} is no plain list; write it as JSON: {cell:.60}")
            if (listed := list_in(cell)) is not None:
                entries += listed
            elif self._separator and isinstance(cell, str):
                entries += cell.split(self._separator)
            elif cell is not None and cell != "":
                entries.append(cell)
        return entries

    def _text(self, column: ItemColumn, cell: Any) -> str:
        if isinstance(cell, dict):
            cell = next((cell[key] for key in _TEXT_KEYS if key in cell), cell)
        if isinstance(cell, dict | list):
            raise ValueError(f"{column!r} must be text, not {json.dumps(cell):.60}")
        text = "" if cell is None else str(cell)
        if re.search("[\ud800-\udfff]", text):
            raise ValueError(f"{column!r} holds half of a character; remove it")
        if self.is_exact or column.endswith("documents"):
            return (text if self.is_exact else text.strip()) if text.strip() else ""
        try:
            return text_of(text, MAX_PASSAGE_LENGTH)
        except ValueError as error:
            raise ValueError(f"{column!r} {error}") from None
