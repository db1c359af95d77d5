"""JSON Lines and JSON lists. A nested key is a column such as `answer.text`.

So is a key of the objects in a list: `documents.type` is a list, with an entry for each document.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pkgx.core.errors import InputError
from pkgx.inputs.grids.grid import (
    Grid,
    HeaderTest,
    Problem,
    column_name,
    column_names,
    under_header,
)
from pkgx.inputs.text import parse_json

_MAX_COLUMNS = 1_000
_MAX_NESTING = 3
_ONE_DOCUMENT = re.compile(r"\s*(\[\s*[\[{]|\[\s*\]\s*$|\{[^\n]*[\[{,]\s*\n\s+[\"{]|\{\s*\n)")


def json_grid(text: str, path: Path, tests: Sequence[HeaderTest]) -> Grid:
    if not _ONE_DOCUMENT.match(text) and "\n" in text.strip():
        bad: list[Problem] = []
        return _grid(_lines(text, path, bad), path, tests, "line", bad)
    if not text.strip():
        return Grid(None, [])
    document = parse_json(text.rstrip(), path)
    if (items := _items(document, tests)) is None:
        return _grid([(1, document)], path, tests, "line", [])
    return _grid(enumerate(items, start=1), path, tests, "item", [])


def _lines(text: str, path: Path, bad: list[Problem]) -> Iterator[tuple[int, Any]]:
    for line, content in enumerate(text.split("\n"), start=1):
        try:
            if content.strip():
                yield line, parse_json(content, path, line)
        except InputError as error:
            bad.append(Problem(line, str(error).removeprefix(f"{path}, line {line}: ")))


def _items(document: Any, tests: Sequence[HeaderTest]) -> Iterable[Any] | None:
    """The rows of `[...]`, of `{"data": [...]}`, or of `{"id1": {...}, "id2": {...}}`."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return None
    if any(test(column_names(key for key, _ in _flat(document))) for test in tests):
        return None
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and all(isinstance(item, dict | list) for item in lists[0]):
        return lists[0]
    return values if all(isinstance(value, dict) for value in values) else None


def _grid(
    items: Iterable[tuple[int, Any]],
    path: Path,
    tests: Sequence[HeaderTest],
    unit: str,
    bad: list[Problem],
) -> Grid:
    header: list[str] = []
    places: dict[str, int] = {}
    objects, lists = [], []
    for number, item in ((number, row) for number, entry in items for row in _rows_in(entry)):
        if isinstance(item, dict):
            cells: dict[int, Any] = {}
            for key, value in _flat(item):
                name = column_name(key)
                while places.get(name) in cells:  # a second spelling in one row is a second column
                    name += " "
                if name not in places:
                    places[name] = len(header)
                    header.append(key)
                cells[places[name]] = value
            if len(header) > _MAX_COLUMNS:
                raise InputError(f"{path}, {unit} {number}: over {_MAX_COLUMNS:,} different keys")
            objects.append((number, [cells.get(place) for place in range(len(header))]))
        elif isinstance(item, list):
            lists.append((number, item))
        else:
            bad.append(Problem(number, "expected a JSON object"))
    grid = Grid(header, objects, unit) if objects else under_header(lists, tests, unit)
    grid.bad = bad + [Problem(number, "expected a JSON object") for number, _ in lists if objects]
    return grid


def _rows_in(entry: Any) -> Iterator[Any]:
    """SQuAD has articles, which hold paragraphs, which hold questions. Each of those is a row."""
    for key in ("paragraphs", "qas") if isinstance(entry, dict) else ():
        if _are_objects(inner := entry.get(key)) and (key == "qas" or "qas" in inner[0]):
            outer = {name: value for name, value in entry.items() if name != key}
            for part in inner:
                yield from _rows_in(outer | part)
            return
    yield entry


def _are_objects(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(part, dict) for part in value)


def _flat(item: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and depth < _MAX_NESTING and len(value) <= 20:
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
        elif _are_objects(value) and depth < _MAX_NESTING:
            parts = [dict(_flat(part, depth=depth + 1)) for part in value]
            names = dict.fromkeys(name for part in parts for name in part)
            columns = {name: [part.get(name) for part in parts] for name in names}
            yield prefix + key, columns.get("text", value)
            yield from ((f"{prefix}{key}.{name}", cells) for name, cells in columns.items())
        else:
            yield prefix + key, value
