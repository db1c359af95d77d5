"""A researcher's own facts, one (subject, relation, object) to a row.

`load_facts` lists the steps from the file to the facts, and each step has a module here.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pkgx.config.settings import Config
from pkgx.core.concurrency import seldom_collecting
from pkgx.core.files import file_digest
from pkgx.core.ids import canonical_json
from pkgx.core.records import Fact, Given
from pkgx.core.terminal import log
from pkgx.importers.table.columns import Table, open_table
from pkgx.importers.table.entities import make_names_plain
from pkgx.importers.table.factors import add_levels, refuse_levels_asked_alike
from pkgx.importers.table.facts import merge
from pkgx.importers.table.quizzes import put_choices_for_keys
from pkgx.importers.table.rows import read_rows, take_objects_from_answers
from pkgx.importers.table.triples import read_triples


@dataclass(frozen=True)
class FactsTable:
    facts: list[Fact]
    notes: list[str]  # sentences for the user and the report
    warnings: int = 0  # how many of the notes are warnings; they come first
    skipped: list[str] = field(default_factory=list)  # every bad row, with its line and cause

    def tell(self) -> None:
        for index, note in enumerate(self.notes):
            (log.warning if index < self.warnings else log.info)("%s", note)


@seldom_collecting()
def load_facts(config: Config) -> FactsTable:
    """The table that `graph.facts` names. It prints nothing; `tell` prints its notes."""
    assert config.graph.facts is not None
    table, grid = open_table(config.graph.facts, config.table)
    rows = read_rows(grid, table)
    del grid  # a large table is not kept in two forms
    rows = put_choices_for_keys(rows, table)
    take_objects_from_answers(rows, table)
    make_names_plain(rows, table)
    triples = read_triples(rows, table)
    del rows
    add_levels(triples, table)
    facts = merge(triples, config, table.notes)
    for name in config.table.factors:
        refuse_levels_asked_alike(facts, name, config.graph.facts)

    notes, warnings = table.notes, list(table.notes.all_warnings())
    remarks = [*notes.remarks, *_about_facts(facts, table)]
    return FactsTable(facts, warnings + remarks, len(warnings), notes.skipped_rows())


def _about_facts(facts: list[Fact], table: Table) -> Iterator[str]:
    if not table.has_subjects:
        yield (
            "The table has no subjects, so each question serves as one. Its question word, such as "
            "'who', is its relation, unless the table gives one."
        )
    if further := sum(fact.paraphrase_of is not None for fact in facts):
        yield f"Paraphrases are asked too: {further:,} of the {len(facts):,} questions."
    if several := sum(len(fact.objects) > 1 for fact in facts):
        yield f"Facts with several objects enter no chain: {several:,} of the {len(facts):,}."


class Summary(NamedTuple):
    digest: str  # of the facts, however their file is saved
    facts: int
    most_given: tuple[Given, ...]  # the rows of the fact that has the most
    most_questions: int  # of one fact, with its paraphrases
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
        questions = Counter(fact.original for fact in table.facts)
        sizes = len(table.facts), most, max(questions.values(), default=1)
        _summaries[key] = Summary(_digest(table.facts), *sizes, table.skipped)
    return _summaries[key]


def _digest(facts: list[Fact]) -> str:
    """`ids.digest` of the list of facts, taken one fact at a time to save memory."""
    hashed = hashlib.sha256(b"[[")
    for index, fact in enumerate(facts):
        hashed.update(b"," if index else b"")
        hashed.update(canonical_json(fact.model_dump(mode="json")).encode())
    hashed.update(b"]]")
    return hashed.hexdigest()[:16]
