"""From what the rows say to facts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count

from pkgx.config.settings import Config
from pkgx.core import templates
from pkgx.core.ids import digest, fact_id
from pkgx.core.records import Entity, Fact, Given
from pkgx.core.templates import in_sentence
from pkgx.core.terminal import counted
from pkgx.importers.table.entities import with_names
from pkgx.importers.table.notes import Notes
from pkgx.importers.table.triples import Triple
from pkgx.importers.table.wording import answering, default_wording

GRAPH = "facts"
PARAPHRASE = "paraphrase"  # the factor that numbers a fact's questions, where no column names them

_DEFAULTED = ("question", "statement")
_RELATIONS_SHOWN = 10


def merge(triples: list[Triple], config: Config, notes: Notes) -> list[Fact]:
    """Rows with one subject and relation make one fact, which is multi-child if they differ.

    `triples` is emptied, so that a large table is never in memory both as rows and as facts.
    """
    usual = _usual_wording(triples, config.articles, notes)
    groups: dict[tuple[str, str | None, str], list[Triple]] = defaultdict(list)
    for triple in triples:
        groups[*triple.subject.node, triple.relation].append(triple)
    triples.clear()
    facts = []
    for key in list(groups):
        facts += _facts(groups.pop(key), usual[key[-1]], config, notes)
    return facts


def _usual_wording(
    triples: list[Triple], articles: bool, notes: Notes
) -> dict[str, dict[str, str]]:
    """For rows that have none: the relation's first templates, or else ones made from its name."""
    given: dict[str, dict[str, str]] = defaultdict(dict)
    lacking: dict[str, set[str]] = defaultdict(set)
    first: dict[str, Triple] = {}
    for triple in triples:
        first.setdefault(triple.relation, triple)
        given[triple.relation] = triple.wording | given[triple.relation]
        lacking[triple.relation] |= _DEFAULTED - triple.wording.keys()
    usual = {name: _made_for(first[name], own, notes) | own for name, own in given.items()}
    wanting = [name for name in lacking if lacking[name]]
    for name in wanting[:_RELATIONS_SHOWN]:
        shown = usual[name] if articles else _without_articles(usual[name])
        used = {kind: repr(shown[kind]) for kind in sorted(lacking[name])}
        notes.remarks += _about_wording(name, used, given[name])
    if more := len(wanting[_RELATIONS_SHOWN:]):
        notes.remarks.append(f"graphs.jsonl has the wording of {counted(more, 'more relation')}.")
    return usual


def _made_for(triple: Triple, own: dict[str, str], notes: Notes) -> dict[str, str]:
    """The wording of the row's relation, where the table has only its `own`."""
    made = default_wording(triple.relation, triple.objects[0].name)
    if "question" in own and not (made and triple.is_named):
        return {"statement": answering(own["question"])}
    if made is None:
        raise notes.refusal(
            triple.row.line,
            f"the relation {triple.relation!r} does not show how to ask for it. Give a question "
            "such as 'What does {subject} treat?', in a column `question` or with --question. One "
            "row of each relation is enough.",
        )
    return made


def _about_wording(relation: str, used: dict[str, str], own: Collection[str]) -> Iterator[str]:
    start = f"The relation {relation!r}"
    if not any(kind in own for kind in _DEFAULTED):
        yield f"{start} is worded by default as {' and '.join(used.values())}"
        return
    for kind, template in used.items():
        if kind in own:
            yield f"{start} takes your {kind} in rows that have none: {template}"
        else:
            yield f"{start} has no {kind}, so it gets this one: {template}"


def _without_articles(wording: dict[str, str]) -> dict[str, str]:
    return {kind: templates.without_articles(template) for kind, template in wording.items()}


def _facts(group: list[Triple], usual: dict[str, str], config: Config, notes: Notes) -> list[Fact]:
    """The fact, and then its paraphrases. Each is a fact too, to be screened on its own."""
    wording = dict(usual)
    for triple in reversed(group):
        wording |= triple.wording
    by_wording: dict[tuple[str, ...], list[Triple]] = defaultdict(list)
    for triple in group:
        by_wording[*(wording | triple.wording).values()].append(triple)
    # Where a factor names the rows, each level has its own statement and passages too.
    is_named = any(triple.levels != group[0].levels for triple in group)
    facts: list[Fact] = []
    for rows in by_wording.values() if is_named else [group]:
        own = wording | rows[0].wording
        questions = _questions(rows, own, config.table.paraphrases, notes)
        found = [
            _fact(group, rows, own | {"question": text}, config.articles) for text in questions
        ]
        facts += found if len(found) == 1 else map(_numbered, found, count(1))
    first, *others = facts
    return [first, *(_as_paraphrase(other, first) for other in others)]


def _questions(
    rows: list[Triple], wording: dict[str, str], is_each_asked: bool, notes: Notes
) -> list[str]:
    """The templates of one fact's questions, in the table's order."""
    found = [wording["question"]]
    for triple in rows:
        own = wording | triple.wording
        if is_each_asked and own["question"] != wording["question"]:
            found.append(own["question"])
        elif own != wording:
            sentence = (
                "an earlier row's fact is put in other words, such as {}. Only the first are used. "
                "To use each, name it in a column, and add --factor phrasing=COLUMN."
            )
            other = (text for kind, text in own.items() if text != wording.get(kind))
            notes.doubt(sentence, triple.row.line, next(other))
        found += triple.paraphrases
    distinct: dict[str, str] = {}  # by the question that each gives
    for text in found:
        distinct.setdefault(templates.fill(text, subject=rows[0].subject.name), text)
    return list(distinct.values())


def _numbered(fact: Fact, number: int) -> Fact:
    rows = (
        row.model_copy(update={"factors": row.factors | {PARAPHRASE: str(number)}})
        for row in fact.given or [Given()]
    )
    return fact.model_copy(update={"given": tuple(rows)})


def _loses_capital(name: str) -> bool:
    """`{the subject}` takes `Orange` for a colour, but a table's may be the company."""
    return in_sentence(name, "", is_first=False) == name.lower() != name


def _as_paraphrase(fact: Fact, original: Fact) -> Fact:
    own_id = digest(fact.id, fact.statement_template, fact.phrase_template)
    return fact.model_copy(update={"id": own_id, "paraphrase_of": original.id})


def _fact(group: list[Triple], rows: list[Triple], wording: dict[str, str], articles: bool) -> Fact:
    """The objects are those of the whole `group`, and the passages and levels those of `rows`."""
    if not articles:
        wording = _without_articles(wording)
    subject = group[0].subject
    for slot, name in (("subject", subject.name), ("object", group[0].objects[0].name)):
        if articles and _loses_capital(name) and not re.search("colou?r", wording["question"]):
            slots = f"{{the {slot}}}", f"{{{slot}}}"
            wording = {kind: template.replace(*slots) for kind, template in wording.items()}
    question = templates.fill(wording["question"], subject=subject.name)
    objects: dict[object, Entity] = {}
    for entity in (entity for triple in group for entity in triple.objects):
        first = objects.setdefault(entity.node, entity)
        objects[entity.node] = first if first is entity else with_names(first, entity.aliases)
    given = {own.model_dump_json(): own for triple in rows for own in triple.given or ()}
    return Fact(
        id=fact_id(question, (entity.name for entity in objects.values())),
        graph=GRAPH,
        subject=subject,
        relation=group[0].relation,
        objects=tuple(objects.values()),
        question=question,
        question_template=wording["question"],
        statement_template=wording["statement"],
        phrase_template=wording.get("phrase"),
        given=tuple(given.values()) or None,
    )
