"""Reading replies and matching names as pkgx's judge does."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pkgx.core.concurrency import wait_for
from pkgx.core.errors import InputError
from pkgx.core.records import Entity
from pkgx.design.languages import ENGLISH, find_language, load_language
from pkgx.judge import is_entity, mentions, same_entity
from pkgx.judge.matching import Question
from pkgx.judge.outcomes import Judge, outcome_of
from pkgx.judge.reader import Reader
from pkgx.models.protocol import CallError, Reply
from pkgx.models.reader.model import ReaderModels
from pkgx.models.reader.settings import ReaderSettings

__all__ = ["Grade", "grade", "is_entity", "mentions", "same_entity"]


class Grade(NamedTuple):
    entity: str | None
    outcome: Literal["conforming", "deviated", "other", "abstained", "error"]
    doubtful: bool = False


def grade(
    question: str,
    reply: str,
    names: str | Sequence[str],
    offered: str | Sequence[str] = (),
    judge: Literal["rules", "reader"] = "reader",
    *,
    language: str | Path = ENGLISH,
    reader: str | None = None,
    entailment: str | None = None,
) -> Grade:
    """The entity that a reply gives, its outcome, and whether that is doubtful.

    `names` are the expected answer's name and then its aliases. `offered` are the entities that a
    distractor introduced. A reply that ends inside its reasoning has the outcome `error`.
    """
    known_as, others = _listed(names, "names"), _listed(offered, "offered")
    if not known_as:
        raise InputError("`names` needs the name of the expected answer")
    if not isinstance(question, str) or not isinstance(reply, str):
        raise InputError(
            f"`question` and `reply` must be text, not {question!r:.60}, {reply!r:.60}"
        )
    expected = Entity.known_as(known_as)
    candidates = [expected, *(Entity(name=name) for name in others)]
    chosen = _judge(judge, language, reader, entailment)
    try:
        asked = Question(question, language=chosen.language)
        reading = wait_for(chosen.read_reply(asked, Reply(reply), candidates))
    except CallError:
        return Grade(None, "error")
    entity = reply[slice(*reading.span)] if reading.span else None
    return Grade(entity, outcome_of(reading, expected), reading.doubtful)


def _listed(names: str | Sequence[str], argument: str) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    if wrong := [name for name in listed if not isinstance(name, str)]:
        raise InputError(f"`{argument}` must hold text, not {wrong[0]!r}")
    return [name for name in listed if name.strip()]


@cache  # so that the reader's models load once
def _judge(judge: str, language: str | Path, reader: str | None, entailment: str | None) -> Judge:
    if judge not in ("rules", "reader"):
        raise InputError(f"unknown judge {judge!r}; `grade` takes rules or reader")
    words = load_language(find_language(language))
    if judge == "rules":
        if reader or entailment:
            raise InputError('`reader` and `entailment` name the models of judge="reader"')
        return Judge(language=words)
    settings = ReaderSettings(name=reader or ReaderSettings().name, entailment=entailment or None)
    return Judge(reader=Reader.of(ReaderModels(settings, is_english=words is None)), language=words)
