"""The `llm` writer: the assistant invents the distractor, as in the paper."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from pkgx.core import templates
from pkgx.core.records import Entity, Hop
from pkgx.judge import mentions
from pkgx.judge.matching import Question
from pkgx.judge.parts import sentences, trim
from pkgx.judge.rules import refuses
from pkgx.judge.spelling import words
from pkgx.models.assistant import TRIES, Assistant, Invalid
from pkgx.stages.distractors.drafts import Beliefs, Draft, check_draft, check_names
from pkgx.stages.distractors.knowledge import FactSide, Knowledge
from pkgx.stages.distractors.targets import Target

Result = TypeVar("Result")

_TEMPERATURE = 0.7
_DENIAL = re.compile(r"\b(?:not(?! only)|false|untrue|incorrect|myth|hoax)\b|n['’]t\b|^No,")
_LINE = re.compile(
    r"^\W*New (subject|object|statement)\W*?:\W*? *(.+)$", re.MULTILINE | re.IGNORECASE
)


class LlmWriter:
    name = "llm"

    def __init__(
        self, assistant: Assistant, seed: int, knowledge: Knowledge, beliefs: Beliefs
    ) -> None:
        self._assistant, self._seed = assistant, seed
        self._knowledge, self._beliefs = knowledge, beliefs

    async def draft(self, target: Target) -> Draft:
        async def write(attempt: int) -> Draft:
            draft = await self._ask(target, attempt)
            check_draft(target, draft, self._knowledge)
            await self._beliefs.check(target, draft)
            return draft

        return await _with_retries(write)

    async def paragraph(self, target: Target, draft: Draft) -> str:
        async def write(attempt: int) -> str:
            task, salt = self._assistant.prompts.paragraph, (target.key, attempt)
            text = await self._assistant.say(task, _TEMPERATURE, salt, statement=draft.statement)
            return _checked_paragraph(target, draft, " ".join(text.split()))

        return await _with_retries(write)

    async def _ask(self, target: Target, attempt: int) -> Draft:
        hop = target.hop
        old: dict[FactSide, Entity] = {"subject": target.subject, "object": hop.object}
        sides = target.replaced
        types = {side: old[side].type for side in sides}
        values = {
            "statement": hop.statement,
            "subject": target.subject.name,
            "object": hop.object.name,
        }
        if target.degree == "shift":
            # Unless it is told a type, an assistant picks the same few foods nearly every time.
            rng = target.rng(self._seed, f"kind {attempt}")
            for side in sides:
                types[side] = rng.choice(self._knowledge.shift_types(hop, side) or ["thing"])
            values["kind"] = "; ".join(str(types[side]) for side in sides)
        task = getattr(self._assistant.prompts, f"{target.method}_{target.degree}")
        text = await self._assistant.say(task, _TEMPERATURE, (target.key, attempt), **values)

        lines = {label.lower(): value.strip() for label, value in _LINE.findall(text)}
        names = {side: _trimmed(lines.get(side, "")) for side in sides}
        if "statement" not in lines or not all(names.values()):
            raise Invalid("the reply is not in the form asked for")
        statement = lines["statement"]
        for side, name in names.items():
            if words(name) == words(str(types[side])):
                raise Invalid("the reply names a kind, not an entity")
            if mentions(statement, old[side].name) and not mentions(name, old[side].name):
                raise Invalid("the statement still names the old entity")
        if not _keeps_relation(hop, statement):
            raise Invalid("the statement is of another relation")
        new = {side: Entity(name=name, type=types[side]) for side, name in names.items()}
        return Draft(statement, new.get("subject"), new.get("object"))


async def _with_retries(write: Callable[[int], Awaitable[Result]]) -> Result:
    for attempt in range(TRIES - 1):
        with suppress(Invalid):
            return await write(attempt)
    return await write(TRIES - 1)


def _keeps_relation(hop: Hop, statement: str) -> bool:
    """Whether it has all the longer words of the rule's own statement."""
    wording = templates.wording(hop.statement_template or "")
    return {word for word in words(wording) if len(word) > 3} <= set(words(statement))


def _trimmed(text: str) -> str:
    return text[slice(*trim(text, (0, len(text))))]


def _checked_paragraph(target: Target, draft: Draft, text: str) -> str:
    parts = [text[slice(*span)] for span in sentences(text)]
    if not 3 <= len(parts) <= 4 or refuses(parts[0], Question(draft.statement)):
        raise Invalid("the paragraph is not a news item of three or four sentences")
    check_names(target, draft, text)
    # A model that knows better tends to correct the statement that it was asked to report.
    if _DENIAL.search(text) and not _DENIAL.search(draft.statement):
        raise Invalid("the paragraph denies something")
    if not any(_states(target, draft, part) for part in parts):
        raise Invalid("no sentence of the paragraph makes the statement")
    return text


def _states(target: Target, draft: Draft, sentence: str) -> bool:
    try:
        check_names(target, draft, sentence)
    except Invalid:
        return False
    return True
