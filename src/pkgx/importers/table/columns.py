"""Which of a file's columns is which."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pkgx.config.table import Column, TableSettings
from pkgx.core.errors import InputError
from pkgx.importers.table.notes import Notes
from pkgx.inputs.grids import read_grid
from pkgx.inputs.grids.grid import (
    MAX_ROWS_ABOVE_HEADER,
    Grid,
    HeaderTest,
    column_name,
    column_names,
)
from pkgx.inputs.headings import choice_names, looks_like_id, usual_names
from pkgx.inputs.tables import about_ignored, place_of
from pkgx.inputs.validation import suggestion

COLUMNS: tuple[str, ...] = get_args(Column)
FACTOR = "factor "  # before a factor's name, where it stands among the columns
CHOICE = "choice "  # before the heading of each column that holds one choice of a quiz

_TRIPLE = ("subject", "relation", "object")
_FOR_ALL_ROWS = ("relation", "question", "statement")  # a setting may stand for each of these
_WORDED_BY = {"relation", "question", "question_template"}
_REMEDY = "give --encoding (table.encoding), or save the file as UTF-8"


@dataclass(frozen=True)
class Table:
    """What each step of an import needs besides the rows."""

    settings: TableSettings
    notes: Notes
    places: dict[str, int]  # of each column that is read, counted from 0
    # The column of questions is headed just `question`, so an unfinished one is no cloze prompt.
    has_plain_questions: bool
    unread: list[str]  # the headings of the other columns
    delimiter: str | None

    @property
    def has_subjects(self) -> bool:
        """If not, each question stands in for its subject."""
        return "subject" in self.places

    @property
    def answer_column(self) -> str:
        return "object" if "object" in self.places else "answers"


def open_table(path: Path, settings: TableSettings) -> tuple[Table, Grid]:
    grid = read_grid(path, _header_tests(settings), settings.encoding, settings.sheet, _REMEDY)
    notes = Notes(path, grid.unit, skipped=list(grid.bad), warnings=list(grid.warnings))
    if not grid.rows:
        notes.rows = len(grid.bad)
        if grid.bad:
            notes.refuse_if_many_skipped(settings.max_skipped)
        raise InputError(f"{path} has no rows of data")
    names = column_names(grid.header or ())
    places = _chosen_places(settings, grid, path)
    first_row = dict(zip(names, grid.rows[0][1], strict=False))
    ids = {name for name, cell in first_row.items() if looks_like_id(str(cell).strip())}
    guessed = _guessed(names, settings, ids)
    places |= {column: place_of(name, names, path) for column, name in guessed.items()}
    if "choices" not in {*places, *settings.columns}:
        free = [name for place, name in enumerate(names) if place not in places.values()]
        places |= {CHOICE + name: place_of(name, names, path) for name in choice_names(free)}
    if grid.header is None and not settings.columns and (triple := _first_triple(grid)):
        places |= dict(zip(_TRIPLE, range(3), strict=True))
        first = ", ".join(map(repr, triple))
        notes.remarks.append(
            f"The table has no header, so it is read as subject, relation, object: {first}."
        )
    if lack := _lack(set(places), settings):
        shown = ", ".join(f"{cell!r:.40}" for cell in _top_row(grid)[:30])
        raise InputError(f"{path}: {lack}. Its first row has {shown}.")
    _note_guesses(grid, places, guessed, notes)

    in_order = {column: places[column] for column in COLUMNS if column in places} | places
    has_plain_questions = (
        guessed.get("question", "question") == "question"
        and settings.columns.get("question") is None
    )
    unread = [name for place, name in enumerate(names) if name and place not in places.values()]
    return Table(settings, notes, in_order, has_plain_questions, unread, grid.delimiter), grid


def _note_guesses(
    grid: Grid, places: dict[str, int], guessed: dict[str, str], notes: Notes
) -> None:
    if grid.header and (renamed := [column for column, name in guessed.items() if name != column]):
        pairs = ", ".join(f"{column}={grid.header[places[column]]}" for column in renamed)
        notes.remarks.append(f"The columns are read as {pairs}.")
        notes.guesses = f"{notes.remarks[-1]} `--columns NAME=` leaves one out."
    if ignored := about_ignored(grid, places, COLUMNS):
        (notes.warnings if "did you mean" in ignored else notes.remarks).append(ignored)


def _top_row(grid: Grid) -> list[Any]:
    """The header, or else the first row that is no title."""
    top = (cells for _, cells in grid.rows[:MAX_ROWS_ABOVE_HEADER])
    return grid.header or max(top, key=lambda cells: min(sum(map(bool, cells)), 2))


def _chosen_places(settings: TableSettings, grid: Grid, path: Path) -> dict[str, int]:
    factors = [(FACTOR + name, factor.column) for name, factor in settings.factors.items()]
    chosen = [*settings.columns.items(), *factors]
    return {column: _place(wanted, grid, path) for column, wanted in chosen if wanted is not None}


def _header_tests(settings: TableSettings) -> list[HeaderTest]:
    """The strictest first. The last two accept a faulty header, so that an error can quote it."""
    wanted = settings.columns.values()
    named = {column_name(place) for place in wanted if isinstance(place, str)}
    numbers = [place for place in wanted if isinstance(place, int)]
    chosen = {column for column, place in settings.columns.items() if place is not None}

    def names_a_fact(names: list[str]) -> bool:
        guessed = _guessed(names, settings)
        return bool(named or guessed) and named <= set(names) and not _lack({*guessed, *chosen})

    def names_the_numbered(names: list[str]) -> bool:
        usual = {name for column in COLUMNS for name in usual_names(column, names)}
        return all(number <= len(names) and names[number - 1] in usual for number in numbers)

    if numbers and not named:
        return [names_the_numbered]
    return [
        lambda names: {*_TRIPLE, *named} <= set(names),
        names_a_fact,
        lambda names: not named.isdisjoint(names),
        lambda names: "question" in names,
    ]


def _guessed(
    names: list[str], settings: TableSettings, ids: Collection[str] = ()
) -> dict[str, str]:
    """The heading of each column that the settings say nothing about.

    `ids` are the headings over ids such as Q42. Any other heading for that column wins over them.
    """
    taken = {
        column_name(place) if isinstance(place, str) else "".join(names[place - 1 : place])
        for place in settings.columns.values()
        if place is not None
    }
    given = {column for column, place in settings.columns.items() if place is not None}
    settled = {*given, *(column for column in _FOR_ALL_ROWS if getattr(settings, column))}
    settled |= {*settings.columns, *(f"{column}_template" for column in settled)}
    found: dict[str, str] = {}

    def has_relation() -> bool:
        return "relation" in settled or not found.get("relation", "_id").endswith("_id")

    for column in COLUMNS:
        for name in sorted(usual_names(column, names), key=lambda name: name in ids):
            # LAMA's sentences are evidence from Wikipedia, and often do not spell the subject.
            is_evidence = name.startswith("masked") and has_relation()
            if column not in settled and name not in taken and not is_evidence:
                found[column] = name
                taken.add(name)
                break
    return found


def _place(wanted: int | str, grid: Grid, path: Path) -> int:
    if isinstance(wanted, int):
        if wanted > (width := max(len(cells) for _, cells in grid.rows)):
            raise InputError(f"{path} has no column {wanted}, only {width}")
        return wanted - 1
    if grid.header and grid.header.count(wanted) == 1:
        return grid.header.index(wanted)
    names = column_names(_top_row(grid))
    if not grid.header or column_name(wanted) not in names:
        hint = suggestion(column_name(wanted), names) if column_name(wanted) not in names else ""
        raise InputError(
            f"{path} has no header with a column {wanted!r}{hint or '.'} "
            f"Its first row has {', '.join(names[:30])}."
        )
    return place_of(column_name(wanted), names, path)


def _lack(columns: set[str], settings: TableSettings | None = None) -> str | None:
    """What a table with these columns is missing. Without settings, only its entities count."""
    how = "name it as in --columns subject=NAME,relation=NAME,object=NAME, or by number from 1"
    if not columns & {"subject", "question"}:
        return f"found no column 'subject', nor one of questions; {how}"
    if not columns & {"object", "answers"}:
        return f"found no column 'object', nor one of answers; {how}"
    if settings and not (columns & _WORDED_BY or settings.relation or settings.question):
        return (
            "found no column 'relation'; name it with --columns relation=NAME, or give one for "
            "all rows, as in --relation capital or --question 'What is the capital of {subject}?'"
        )
    return None


def _first_triple(grid: Grid) -> list[str] | None:
    """The first row, if it is a fact with its relation second, rather than an unknown header."""
    filled = ([str(cell) for cell in cells if cell] for _, cells in grid.rows)
    rows = [row for row in filled if len(row) == 3]
    if 2 * len(rows) <= len(grid.rows):
        return None
    subjects, relations, objects = ({row[place] for row in rows} for place in range(3))
    subject, relation, _ = rows[0]
    recurs = any(row[1] == relation for row in rows[1:])
    # A header's names are all in one case.
    is_unlike_header = subject.lstrip("<")[:1].isupper() and relation.lstrip("<")[:1].islower()
    is_fewest = len(relations) <= max(min(len(subjects), len(objects)), 3)
    return rows[0] if is_fewest and (recurs or is_unlike_header) else None
