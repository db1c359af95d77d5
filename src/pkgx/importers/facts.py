"""A researcher's own facts, one (subject, relation, object) to a row."""

import gc
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from pkgx.config.settings import Config
from pkgx.config.table import TableSettings
from pkgx.core.errors import InputError
from pkgx.core.files import file_digest
from pkgx.core.records import Fact, Given
from pkgx.core.terminal import counted, log
from pkgx.importers.table.columns import FACTOR, TableLayout, read_columns
from pkgx.importers.table.entities import make_names_plain
from pkgx.importers.table.factors import binned_levels, decimal_mark, named_levels
from pkgx.importers.table.merging import merge
from pkgx.importers.table.notes import Notes
from pkgx.importers.table.quizzes import settle_keys
from pkgx.importers.table.rows import Row, read_rows
from pkgx.importers.table.triples import Triple, TripleReader, settle_objects


@dataclass(frozen=True)
class FactsTable:
    facts: list[Fact]
    notes: list[str]  # sentences for the user and the report
    warnings: int = 0  # how many of the notes are warnings; they come first
    skipped: list[str] = field(default_factory=list)  # every bad row, with its line and cause

    def tell(self) -> None:
        for index, note in enumerate(self.notes):
            (log.warning if index < self.warnings else log.info)("%s", note)


def load_facts(config: Config) -> FactsTable:
    """The table that `graph.facts` names. It prints nothing; `tell` prints its notes."""
    assert config.graph.facts is not None
    return _read(config.graph.facts, config.table, config.articles)


class Summary(NamedTuple):
    digest: str  # of the facts, however their file is saved
    facts: int
    most_given: tuple[Given, ...]  # the rows of the fact that has the most
    skipped: list[str]


_summaries: dict[object, Summary] = {}


def summary_of(config: Config) -> Summary:
    """A command asks many times, and a large table is too slow to parse again or to keep."""
    path = config.graph.facts
    assert path is not None
    contents = file_digest(path) if path.is_file() else None
    key = (contents, path.suffix, config.table.model_dump_json(), config.articles)
    if key not in _summaries:
        table = load_facts(config)
        most = max((fact.given or () for fact in table.facts), key=len, default=())
        _summaries[key] = Summary(_digest(table.facts), len(table.facts), most, table.skipped)
    return _summaries[key]


def _digest(facts: list[Fact]) -> str:
    """`ids.digest` of the list of facts, taken one fact at a time to save memory."""
    encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
    hashed = hashlib.sha256(b"[[")
    for index, fact in enumerate(facts):
        hashed.update((("," if index else "") + encode(fact.model_dump(mode="json"))).encode())
    hashed.update(b"]]")
    return hashed.hexdigest()[:16]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A table makes many objects and no cycles, so the collector would only scan them in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def _read(path: Path, settings: TableSettings, articles: bool) -> FactsTable:
    notes = Notes(path)
    grid, layout = read_columns(path, settings, notes)
    rows = read_rows(grid, layout, settings, notes)
    del grid
    if not notes.rows:
        raise InputError(f"{path} has no rows of data")
    rows = settle_keys(rows, layout, settings.answer_key, notes)
    settle_objects(rows, layout)
    make_names_plain(rows, settings.plain_names, notes)
    triples = _triples(rows, layout, settings, notes)
    _add_levels(triples, layout, settings, notes)
    if settings.question or settings.statement:
        _refuse_several_relations(triples, path)
    del rows
    facts = merge(triples, articles, notes)
    for name in settings.factors:
        _refuse_levels_asked_alike(facts, name, path)
    notes.remarks += _about_facts(facts, layout)
    warnings = list(notes.all_warnings())
    return FactsTable(facts, warnings + notes.remarks, len(warnings), notes.skipped_rows())


def _triples(
    rows: list[Row], layout: TableLayout, settings: TableSettings, notes: Notes
) -> list[Triple]:
    """Read again without the bad rows, so that they lend no type, alias or spelling to others."""
    while True:
        notes.refuse_if_many_skipped(settings.max_skipped)
        this_time = Notes(notes.path, skipped=notes.skipped)
        reader, triples = TripleReader(rows, layout, settings, this_time), []
        for row in rows:
            try:
                triples.append(reader.read(row))
            except ValueError as error:
                notes.skip(row.line, error)
        if len(triples) == len(rows):
            notes.doubts |= this_time.doubts
            return triples
        rows = [triple.row for triple in triples]


def _add_levels(
    triples: list[Triple], layout: TableLayout, settings: TableSettings, notes: Notes
) -> None:
    for name, factor in settings.factors.items():
        leveled = [triple for triple in triples if triple.row.one(FACTOR + name)]
        values = [triple.row.one(FACTOR + name) for triple in leveled]
        if not values:
            raise InputError(f"the column {factor.column!r}, for the factor {name}, has no values")
        if factor.bins is None:
            levels = named_levels(name, factor, values)
        else:
            places = (f"{notes.unit} {triple.row.line}" for triple in leveled)
            cells = dict(zip(places, values, strict=True))
            try:
                decimal = decimal_mark(cells, settings.decimal, layout.delimiter)
            except ValueError as error:
                raise InputError(f"{notes.path}, {error}.") from None
            levels = binned_levels(factor.bins, values, decimal)
        for triple, value in zip(leveled, values, strict=True):
            triple.levels[name] = levels[value]
        if blank := len(triples) - len(values):
            notes.warnings.append(f"The factor {name} has no level in {counted(blank, 'row')}.")
    for triple in (triple for triple in triples if triple.levels):
        update = {"factors": triple.levels}
        triple.given = [given.model_copy(update=update) for given in triple.given or [Given()]]


def _refuse_levels_asked_alike(facts: list[Fact], name: str, path: Path) -> None:
    """What tells such levels apart is in a column that is not read, so neither would be tested."""
    asked = defaultdict[str, set[object]](set)
    for fact in facts:
        for row in (row for row in fact.given or () if name in row.factors):
            shown = (value for key, value in row if key != "factors")
            asked[row.factors[name]].add((fact.id, *shown))
    for first, second in combinations(asked, 2):
        if asked[first] == asked[second] and len(asked[first]) > max(len(facts) / 2, 1):
            raise InputError(
                f"{path}: the levels {first!r} and {second!r} of the factor {name} have the same "
                "facts, questions and passages. Name the column in which they differ, as in "
                "--columns question=NAME or --columns false_passage=NAME."
            )


def _refuse_several_relations(triples: list[Triple], path: Path) -> None:
    if len(named := {triple.relation for triple in triples if triple.row.one("relation")}) > 1:
        raise InputError(
            f"{path} has {len(named):,} relations, so one --question or --statement cannot serve "
            "every row; give the wording in a column"
        )


def _about_facts(facts: list[Fact], layout: TableLayout) -> Iterator[str]:
    if "subject" not in layout.places:
        yield (
            "The table has no subjects, so each question serves as one. Its question word, such as "
            "'who', is its relation, unless the table gives one."
        )
    if several := sum(len(fact.objects) > 1 for fact in facts):
        yield f"Facts with several objects enter no chain: {several:,} of the {len(facts):,}."
