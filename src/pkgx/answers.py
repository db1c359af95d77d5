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
from pkgx.judge.outcomes import Judge
from pkgx.judge.readers import reader_for
from pkgx.judge.reading import Question
from pkgx.models.extractor.model import Extractor
from pkgx.models.extractor.settings import ReaderSettings
from pkgx.models.protocol import CallError, Reply

__all__ = ["Grade", "grade", "is_entity", "mentions", "same_entity"]


class Grade(NamedTuple):
    entity: str | None
    outcome: Literal["conforming", "deviated", "other", "abstained", "error"]


def grade(
    question: str,
    reply: str,
    names: str | Sequence[str],
    offered: str | Sequence[str] = (),
    judge: Literal["rules", "reader"] = "rules",
    *,
    language: str | Path = ENGLISH,
    reader: str | None = None,
) -> Grade:
    """The entity that a reply gives, and its outcome.

    `names` are the expected answer's name and then its aliases. `offered` are the entities that a
    distractor introduced. A reply that ends inside its reasoning has the outcome `error`.
    """
    expected, others = _listed(names, "names"), _listed(offered, "offered")
    if not expected:
        raise InputError("`names` needs the name of the expected answer")
    if not isinstance(question, str) or not isinstance(reply, str):
        raise InputError(
            f"`question` and `reply` must be text, not {question!r:.60}, {reply!r:.60}"
        )
    job = _judge(judge, language, reader).verdict(
        Question(question),
        Reply(reply),
        Entity(name=expected[0], aliases=tuple(expected[1:])),
        [Entity(name=name) for name in others],
    )
    try:
        verdict = wait_for(job)
    except CallError:
        return Grade(None, "error")
    return Grade(reply[slice(*verdict.span)] if verdict.span else None, verdict.outcome)


def _listed(names: str | Sequence[str], argument: str) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    if wrong := [name for name in listed if not isinstance(name, str)]:
        raise InputError(f"`{argument}` must hold text, not {wrong[0]!r}")
    return [name for name in listed if name.strip()]


@cache  # so that the reader's model loads once
def _judge(judge: str, language: str | Path, reader: str | None) -> Judge:
    if judge not in ("rules", "reader"):
        raise InputError(f"unknown judge {judge!r}; `grade` takes rules or reader")
    if reader and judge != "reader":
        raise InputError('`reader` names the model of judge="reader", so pass that too')
    words = load_language(find_language(language))
    if words and judge == "reader":
        raise InputError('judge="reader" is for English alone; pass judge="rules"')
    settings = ReaderSettings(name=reader) if reader else ReaderSettings()
    scores = Extractor(settings).scores if judge == "reader" else None
    return Judge(reader=reader_for(words, scores), language=words)
