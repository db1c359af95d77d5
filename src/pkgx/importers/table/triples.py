"""What each row says: a subject, a relation and objects, with its own wording."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pkgx.config.table import TableSettings
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.records import Entity, Given
from pkgx.importers.table import passages
from pkgx.importers.table.columns import Table
from pkgx.importers.table.entities import Entities, name_key, uncapitalised, with_names
from pkgx.importers.table.rows import Row
from pkgx.importers.table.wording import (
    is_prompt,
    kind_of_question,
    own_wording,
    relation_of,
    stating,
)
from pkgx.inputs.headings import looks_like_id

# If a row has both `question` and `question_template`, the template wins. A column named just
# `phrase` is not read, since a table may have one for another purpose.
_WORDING_COLUMNS = {
    "question": "question",
    "question_template": "question",
    "statement": "statement",
    "statement_template": "statement",
    "phrase_template": "phrase",
}


@dataclass(slots=True)
class Triple:
    row: Row
    subject: Entity
    relation: str
    is_named: bool  # the relation is words to make a sentence from, rather than an id or a prompt
    objects: list[Entity]
    wording: dict[str, str]  # the row's own templates, by kind
    given: list[Given] | None
    paraphrases: list[str]  # further templates for its question
    levels: dict[str, str] = field(default_factory=dict)  # of the table's factors


def read_triples(rows: list[Row], table: Table) -> list[Triple]:
    triples = _good_triples(rows, table)
    if table.settings.question or table.settings.statement:
        _refuse_several_relations(triples, table.notes.path)
    return triples


def _good_triples(rows: list[Row], table: Table) -> list[Triple]:
    """Read again without the bad rows, so that they lend no type, alias or spelling to others."""
    notes, doubts = table.notes, table.notes.doubts
    while True:
        notes.refuse_if_many_skipped(table.settings.max_skipped)
        notes.doubts = dict(doubts)  # without those of the last reading
        reader, triples = _Reader(rows, table), []
        for row in rows:
            try:
                triples.append(reader.read(row))
            except ValueError as error:
                notes.skip(row.line, error)
        if len(triples) == len(rows):
            return triples
        rows = [triple.row for triple in triples]


def _refuse_several_relations(triples: list[Triple], path: Path) -> None:
    if len(named := {triple.relation for triple in triples if triple.row.first("relation")}) > 1:
        raise InputError(
            f"{path} has {len(named):,} relations, so one --question or --statement cannot serve "
            "every row; give the wording in a column"
        )


class _Reader:
    def __init__(self, rows: list[Row], table: Table) -> None:
        self._table, self._settings = table, table.settings
        self._entities = Entities(rows)
        self._shared = _shared_wording(table.settings, table.has_subjects)
        self._spellings: dict[str, str] = {}
        self._relations: dict[str, str] = {}
        names = Counter(row.first("relation") for row in rows)
        uses = Counter[str]()
        for name, count in names.items():
            uses[uncapitalised(name)] += count
        for name in sorted(names, key=lambda name: -uses[uncapitalised(name)]):
            self._spelled(name)
        self._questions: dict[object, tuple[str, list[Entity]]] = {}

    def read(self, row: Row) -> Triple:
        """A `ValueError` says what is wrong with the row."""
        objects = self._entities.of(row, "object")
        if len(objects) == 1:  # other answers are right for this question alone
            objects = [with_names(objects[0], row.every("answers"))]
        relation = self._settings.relation or row.first("relation")
        is_named = not looks_like_id(relation)
        if self._table.has_subjects:
            [subject] = self._entities.of(row, "subject")
            wording = self._wording(row, subject, objects[0])
            if "question" in wording and (not relation or is_prompt(relation)):
                relation, is_named = relation_of(wording["question"]), False
        else:
            subject = Entity(name=row.first("question"))
            stated = row.first("statement_template") or row.first("statement")
            wording = {"question": "{subject}", "statement": stating(stated, objects[0])}
            relation = relation or kind_of_question(subject.name)
        if not relation:
            raise ValueError("it has neither a relation nor a question")
        relation = self._spelled(relation)
        self._check_question(subject, relation, objects, wording)
        own = None
        if not passages.COLUMNS.isdisjoint(row.values):
            own = passages.given_by(row, subject, objects[0], self._entities, self._table.notes)
        for name in filter(looks_like_id, (subject.name, objects[0].name)):
            sentence = "names such as {} look like ids. A model knows entities by their labels."
            self._table.notes.doubt(sentence, row.line, name)
        paraphrases = list(self._paraphrases(row, subject)) if self._settings.paraphrases else []
        return Triple(row, subject, relation, is_named, objects, wording, own, paraphrases)

    def _paraphrases(self, row: Row, subject: Entity) -> Iterator[str]:
        for text in (*row.every("question")[1:], *row.every("paraphrases")):
            if not self._table.has_subjects:
                yield templates.escape(text)
                continue
            is_plain = self._table.has_plain_questions and "question" in row.values
            try:
                yield own_wording({"question": text}, {"subject": subject}, is_plain)["question"]
            except ValueError:
                sentence = "a paraphrase such as {} does not name its subject, and is not asked."
                self._table.notes.doubt(sentence, row.line, text)

    def _wording(self, row: Row, subject: Entity, object: Entity) -> dict[str, str]:
        texts = {}
        for column, kind in _WORDING_COLUMNS.items():
            if column in row.values:
                texts[kind] = row.first(column)
        if is_prompt(row.first("relation")):
            texts = {"question": row.first("relation")} | texts
        if not texts:
            return self._shared
        entities = {"subject": subject, "object": object}
        own = own_wording(texts, entities, self._table.has_plain_questions)
        return own | self._shared if self._settings.statement else self._shared | own

    def _spelled(self, name: str) -> str:
        """The first spelling of a relation to come here stands for the others."""
        if name not in self._spellings:
            spaced = name.replace("_", " ").strip() or name
            self._spellings[name] = self._relations.setdefault(name_key(spaced).casefold(), spaced)
        return self._spellings[name]

    def _check_question(
        self, subject: Entity, relation: str, objects: list[Entity], wording: dict[str, str]
    ) -> None:
        if (question := wording.get("question")) is None:
            return
        first, its_objects = self._questions.setdefault(
            (*subject.node, relation), (question, objects)
        )
        if question != first and [new.node for new in objects] != [old.node for old in its_objects]:
            raise ValueError(
                "an earlier row has this subject and relation but another question; make the "
                "questions the same, or the relations different"
            )


def _shared_wording(settings: TableSettings, has_subjects: bool) -> dict[str, str]:
    """The templates that the settings give for every row."""
    texts = {"question": settings.question, "statement": settings.statement}
    chosen = {kind: text for kind, text in texts.items() if text}
    if chosen and not has_subjects:
        raise InputError(f"--{min(chosen)} needs a column of subjects, and the table has none")
    try:
        return own_wording(chosen, {})
    except ValueError as error:
        raise InputError(f"--question or --statement: {error}") from None
