"""From a reply to an outcome: by the rules, then by the assistant where they cannot decide."""

from contextlib import suppress
from dataclasses import dataclass

from pkgx.core.records import Answer, Distractor, Entity, Hop, Outcome
from pkgx.core.usage import Calls
from pkgx.design.prompts import Prompts
from pkgx.judge import is_entity, mentions, same_entity
from pkgx.judge.assistant import TRIES, Assistant, Invalid
from pkgx.judge.confidence import confidence
from pkgx.judge.cuts import outlasts_cut
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.lists import list_items
from pkgx.judge.parts import MAX_CHARACTERS, after_thinking, ends_in_thinking
from pkgx.judge.replies import names_several, read_reply
from pkgx.judge.spelling import Span, words
from pkgx.models.protocol import CallError, Reply


@dataclass(frozen=True)
class Judge:
    assistant: Assistant | None = None

    async def answer(
        self, position: str, hop: Hop, question: str, reply: Reply, distractor: Distractor | None
    ) -> Answer:
        """Raises `CallError` for a reply that was cut off before any answer."""
        introduced = distractor.introduced if distractor else ()
        candidates = (hop.object, *introduced)
        span, judge = await self._span(question, reply, hop, candidates)
        start = after_thinking(reply.text)  # a judge reads no further, so no more is stored
        tokens = tuple(one for one in reply.tokens if start < one.end <= start + MAX_CHARACTERS)
        if span is None:
            return Answer(
                position=position,
                question=question,
                reply=reply.text,
                outcome="abstained",
                refused=reply.refused,
                judge=judge,
                tokens=tokens,
            )

        entity = reply.text[slice(*span)]
        named = _named(entity, candidates)
        if named is None and (named := await self._by_assistant(question, entity, candidates)):
            judge = "llm"
        outcome: Outcome = "conforming" if named is hop.object else "deviated" if named else "other"
        measured = confidence(tokens, span)
        why_not = reply.no_logprobs or "the log-probabilities do not cover the entity"
        return Answer(
            position=position,
            question=question,
            reply=reply.text,
            entity=entity,
            outcome=outcome,
            adopted=outcome == "deviated" and distractor is not None and named is distractor.object,
            confidence=measured,
            no_confidence=why_not if measured is None else None,
            judge=judge,
            tokens=tokens,
        )

    async def _span(
        self, question: str, reply: Reply, hop: Hop, candidates: tuple[Entity, ...]
    ) -> tuple[Span | None, str]:
        if reply.refused:
            return None, "rules"
        text = reply.text
        reading = read_reply(text, question, candidates, hop.object.type)
        span = reading.span
        if reply.finish == "length" and not outlasts_cut(text, reading):
            raise CallError("the reply was cut off before any answer; raise probe.max_tokens")
        if ends_in_thinking(text):
            raise CallError("the reply stopped before its reasoning gave an answer")
        if self.assistant and not reading.plain and len(text) <= MAX_CHARACTERS:
            is_expected = span and _named(text[slice(*span)], candidates)
            if not is_expected or names_several(text, candidates):
                with suppress(Invalid):  # then the rules' reading stands
                    return await self.assistant.extract(question, text), "llm"
        return span, "rules"

    async def _by_assistant(
        self, question: str, entity: str, candidates: tuple[Entity, ...]
    ) -> Entity | None:
        if self.assistant is None or mentions(question, entity):  # an echo is no other name
            return None
        for candidate in candidates:
            if not _surely_differ(entity, candidate.name):
                with suppress(Invalid):
                    if await self.assistant.same(question, candidate.name, entity):
                        return candidate
        return None


def judging_calls(prompts: Prompts, distractor: Distractor | None) -> Calls:
    """For one reply, the assistant may find its entity, and then compare it with each candidate."""
    candidates = 1 + len(distractor.introduced if distractor else ())
    return Calls("assistant", TRIES * (1 + candidates), 0.25, prompts.same.typical_tokens)


def _named(entity: str, candidates: tuple[Entity, ...]) -> Entity | None:
    """A surname that two candidates share names neither."""
    matching = [one for one in candidates if is_entity(entity, one)]
    if len(matching) > 1:
        matching = [one for one in matching if any(same_entity(entity, n) for n in one.names)]
    return matching[0] if matching else None


def _surely_differ(a: str, b: str) -> bool:
    """Two numbers, two known places, or a list: the rules' "no" is final."""
    both_numbers = all(any(character.isdigit() for character in name) for name in (a, b))
    both_places = all(gazetteer().is_place(words(name)) for name in (a, b))
    return both_numbers or both_places or len(list_items(a, (0, len(a)))) > 1
