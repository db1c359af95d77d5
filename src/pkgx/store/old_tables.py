"""The `table` settings under which a run's table is read as pkgx 0.1 read it.

That version read a table headed `subject`, `relation` and `object` by other rules than the rest.
"""

import re
from pathlib import Path
from typing import Any, get_args

from pkgx.config.table import Column, TableSettings
from pkgx.core.errors import InputError
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import column_name, column_names
from pkgx.inputs.headings import usual_names

_TRIPLE = {"subject", "relation", "object"}


def as_first_read(path: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """`stored`, with only those further settings that make a difference to this table."""
    try:
        settings = TableSettings.model_validate(stored)
        tests = [_TRIPLE.issubset, lambda names: any(usual_names("subject", names))]
        grid = read_grid(path, tests, settings.encoding, settings.sheet)
    except (InputError, ValueError):  # whatever needs the table will say what is wrong
        return stored
    header = column_names(grid.header or ())
    taken = {column_name(str(place)) for place in settings.columns.values()}
    free = [name for name in header if name not in taken]

    def cells(column: str) -> list[str]:
        places = [header.index(name) for name in usual_names(column, free)][:1]
        return [str(row[at] or "") for at in places for _, row in grid.rows if at < len(row)]

    columns: dict[str, str | None] = {}
    further: dict[str, Any] = {}
    if _TRIPLE.issubset(header):
        found = (column for column in get_args(Column) if any(usual_names(column, free)))
        columns = {column: None for column in found if column not in free or column == "answers"}
        if "passage" in free and not re.search(r"\[[A-Z]+\]|<mask>|\{", "".join(cells("passage"))):
            columns["passage"] = None
    else:
        if "question" in free and any(text[-1:] not in "?" for text in cells("question")):
            columns["question"] = "question"
        names = {*cells("subject"), *cells("object")}
        spaced = sum(" " in name for name in names)
        if settings.plain_names is None and sum("_" in name for name in names) > spaced:
            further["plain_names"] = True
    if any(factor.bins for factor in settings.factors.values()):
        further["decimal"] = "point"
    return stored | further | {"columns": columns | settings.columns}
