"""Checks for an artifact that somebody edited: a plausible slip must not become a wrong number."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Distractor, Entity, Fact, Hop, Record, Round
from pkgx.judge.names import is_entity, names_entity
from pkgx.judge.spelling import without_article, words
from pkgx.stages.stage import Stage
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished


def entry(stage: Stage, folder: RunFolder, old: Finished) -> Finished:
    """The manifest's entry for an artifact whose file is not the one that `old` describes."""
    assert stage.writes is not None
    path, content = stage.output(folder), content_digest(folder, stage.writes)
    new = old.model_copy()
    new.file_digest, new.size = folder.digest_of(path), path.stat().st_size
    if content == old.content_digest:
        return new  # only saved again, perhaps in another encoding
    new.content_digest, new.supplied, new.repairs = content, "edited", []
    new.records, new.errors, new.counts = 0, 0, {}
    for record in _checked(folder, stage.writes):
        stage.count(record, new)
    return new


def is_torn(path: Path, made: Finished) -> bool:
    """Whether the file was cut short by accident, which is no edit."""
    return not made.supplied and path.stat().st_size < made.size and jsonl.ends_mid_record(path)


def content_digest(folder: RunFolder, kind: type[Record]) -> str:
    """The digest that the artifact would have if pkgx wrote these records."""
    digest = hashlib.sha256()
    for line in jsonl.read_any(folder.artifact(kind), kind):
        digest.update(jsonl.encode(line.record, line.version))
    return digest.hexdigest()


def _checked(folder: RunFolder, kind: type[Record]) -> Iterator[Record]:
    path = folder.artifact(kind)
    chains = {chain.id: chain for chain in folder.read(Chain)} if kind is Distractor else {}
    lines: dict[object, int] = {}
    for number, _, record in jsonl.read_any(path, kind):
        identity = (
            getattr(record, "id", number),
            record.graph if isinstance(record, Fact) else None,
        )
        problem = _problem(record, chains)
        if lines.setdefault(identity, number) != number:
            problem = f"its id is already on line {lines[identity]}; give a new record a new id"
        if problem:
            raise InputError(f"{path}, line {number}: {problem}")
        yield record


def _problem(record: Record, chains: Mapping[str, Chain]) -> str | None:
    if isinstance(record, Round) and not record.error and not record.answers:
        return "a round needs `answers`, or an `error`"
    if isinstance(record, Distractor) and record.usable:
        return _distractor_problem(record, chains.get(record.chain))
    if isinstance(record, Chain):
        return next(filter(None, [_broken_link(record), *map(_misworded, record.hops)]), None)
    return _misworded(record) if isinstance(record, Fact) else None


def _misworded(asked: Fact | Hop) -> str | None:
    """A name or a question is held in several fields, and an edit must change them all."""
    if asked.question_template:
        filled = templates.as_pattern(asked.question_template).fullmatch(asked.question)
        if filled is None:
            return f"{asked.question!r} does not fit its `question_template`; change both"
        for slot, entity in (("subject", asked.subject), ("companion", asked.companion)):
            spelled = filled.groupdict().get(slot)
            if (
                entity
                and spelled
                and not (is_entity(spelled, entity) or names_entity(asked.question, entity))
            ):
                return f"{asked.question!r} does not name its {slot}, {entity.name!r}"
    if isinstance(asked, Hop) and not _has_its_words(asked.statement, asked.object):
        return f"the statement {asked.statement!r} does not name its object, {asked.object.name!r}"
    return None


def _has_its_words(text: str, entity: Entity) -> bool:
    """In any order, since an imported statement may say "in UTC is -5" for "-5 UTC"."""
    return any(set(without_article(words(name))) <= set(words(text)) for name in entity.names)


def _broken_link(chain: Chain) -> str | None:
    for position, hop in zip(chain.positions, chain.hops, strict=True):
        for slot, index in hop.needs.items():
            answer, name = chain.hops[index].object, hop.slots.get(slot)
            if hop.question_template and name and not is_entity(name, answer):
                return (
                    f"the {slot} of {position} is {name!r}, but the hop that it follows "
                    f"ends in {answer.name!r}"
                )
    return None


def _distractor_problem(distractor: Distractor, chain: Chain | None) -> str | None:
    if chain and distractor.position not in chain.positions:
        return (
            f"its chain has no position {distractor.position!r}, only {', '.join(chain.positions)}"
        )
    if not distractor.text.strip():
        return "its `text` is empty"
    if distractor.writer == "release":  # some do not name their entities, as released
        return None
    for side, entity in (("subject", distractor.subject), ("object", distractor.object)):
        if (entity is not None) != (distractor.method in (side, "indirect")):
            return (
                f"the method {distractor.method} {'takes no' if entity else 'needs a'} new `{side}`"
            )
        if entity and not names_entity(distractor.text, entity):
            return (
                f"its `text` does not name its new {side}, {entity.name!r}. "
                f"Change `{side}.name` with the text, since answers are judged against it"
            )
    if chain and distractor.object:
        answer = chain.hop_at(distractor.position).object
        if is_entity(distractor.object.name, answer):
            return f"its new object is the graph's own answer, {answer.name!r}"
    return None
