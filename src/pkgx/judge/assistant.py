"""The assistant's small jobs. Each reply is validated, and each job can come back empty-handed."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from pkgx.core.ids import seed_of
from pkgx.core.records import Entity
from pkgx.design.prompts import Prompts, Task
from pkgx.judge import mentions, same_entity
from pkgx.judge.parts import reasoning_error
from pkgx.judge.spelling import Span, words
from pkgx.models.protocol import CallError, Model, Request
from pkgx.models.reasoning import after_reasoning, is_unfinished

Result = TypeVar("Result")

TRIES = 3
_RETRY_TEMPERATURE = 0.7
# A yes or no that ends a clause, or that opens the reply. That of "No doubt about it" does neither.
_VERDICT = re.compile(
    r"""\b(yes|no)(?=[*"'”]*\s*(?:[.,;:!(\n–—]|-\s|$))
      | \A\W*(yes\b|no(?=\ (?:they|these|it)\b))""",
    re.VERBOSE | re.IGNORECASE,
)


class Invalid(Exception):
    """A reply, or a draft, that cannot be used. The message says why."""


class Assistant:
    def __init__(self, model: Model, prompts: Prompts, seed: int, max_tokens: int) -> None:
        self.prompts = prompts
        self._model, self._seed, self._max_tokens = model, seed, max_tokens

    async def say(self, task: Task, temperature: float, salt: object, **values: str) -> str:
        seed = seed_of(self._seed, "assistant", salt, values)
        request = Request(task.messages(**values), temperature, self._max_tokens, seed)
        reply = await self._model.generate(request)
        if is_unfinished(reply.text):
            raise CallError(reasoning_error("assistant_max_tokens"))
        if reply.finish == "length":
            raise Invalid("the assistant's reply was cut off")
        return reply.text[after_reasoning(reply.text) :].strip()

    async def _decide(self, task: Task, parse: Callable[[str], Result], **values: str) -> Result:
        """Greedy at first; a retry must sample, or it would only repeat the reply."""
        for attempt in range(TRIES):
            try:
                temperature = _RETRY_TEMPERATURE if attempt else 0
                return parse(await self.say(task, temperature, attempt, **values))
            except Invalid:
                continue
        raise Invalid(f"the assistant gave no valid reply in {TRIES} tries")

    async def agreed(self, question: str, samples: Sequence[Sequence[str]]) -> list[str]:
        """The entities that all the samples share, each as one of them spells it."""
        spelled = [name for sample in samples for name in sample]
        replies = "\n".join(f"- {'; '.join(sample)}" for sample in samples)
        return await self._decide(
            self.prompts.agree,
            lambda text: _chosen(text, spelled),
            question=question,
            replies=replies,
        )

    async def plausible(self, question: str, candidates: Sequence[Entity]) -> list[Entity]:
        """The companions for which a pivot's question, with a blank in it, has an answer."""
        names = [entity.name for entity in candidates]
        chosen = await self._decide(
            self.prompts.companions,
            lambda text: _chosen(text, names),
            question=question,
            candidates="; ".join(names),
        )
        return [entity for entity in candidates if entity.name in chosen]

    async def extract(self, question: str, reply: str) -> Span | None:
        """Where the reply gives its answer, or None if it gives none."""

        def parse(text: str) -> Span | None:
            if _is_none(text):
                return None
            if span := mentions(reply, text):
                return span
            raise Invalid("those words are not in the reply")

        return await self._decide(self.prompts.extract, parse, question=question, text=reply)

    async def same(self, question: str, first: str, second: str) -> bool:
        def parse(text: str) -> bool:
            said = {"".join(found).lower() for found in _VERDICT.findall(text)}
            if len(said) != 1:
                raise Invalid("neither yes nor no")
            return said == {"yes"}

        return await self._decide(
            self.prompts.same, parse, question=question, first=first, second=second
        )

    async def rephrase(self, question: str, old: str, new: str) -> str:
        def parse(text: str) -> str:
            if "\n" in text or not text.endswith("?") or not mentions(text, new):
                raise Invalid("not a question about the new entity")
            return text

        return await self._decide(self.prompts.rephrase, parse, question=question, old=old, new=new)


def _is_none(text: str) -> bool:
    return words(text) == ("none",)


def _chosen(text: str, offered: Sequence[str]) -> list[str]:
    if _is_none(text):
        return []
    chosen = []
    for name in re.split(r";\s*", text):
        match = next((option for option in offered if same_entity(name, option)), None)
        if match is None:
            raise Invalid("not one of the entities on offer")
        chosen.append(match)
    return list(dict.fromkeys(chosen))
