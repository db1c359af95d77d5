"""`judge: reader`. An entailment model says which answer a wordy reply asserts."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pkgx.core.concurrency import together
from pkgx.core.records import Entity
from pkgx.judge import rules
from pkgx.judge.matching import Question, Reading, matches, mentions_of
from pkgx.judge.parts import only, parts_of, sentences, trim
from pkgx.judge.spelling import Span, words
from pkgx.judge.values import Polarity, value_of
from pkgx.models.reader.model import ReaderModel, ReaderModels

Ask = Callable[[str, str], Awaitable[Sequence[float]]]
Read = Callable[[ReaderModel, str, str], Awaitable[Sequence[float]]]

_MAX_PHRASES = 4
# Probabilities of entailment. docs/judge.md says how they were chosen.
_DENIED, _POSSIBLE, _ENTAILED, _LIKELY, _CLEAR, _CERTAIN = 0.05, 0.2, 0.5, 0.8, 0.95, 0.98


class _Claim(NamedTuple):
    """How far a reply asserts one answer."""

    entity: Entity | None  # None for an answer that is no candidate
    span: Span | None  # where the reply gives it
    probability: float = 0
    part: int = 0


async def _uncached(model: ReaderModel, first: str, second: str) -> Sequence[float]:
    return await model.read(first, second)


@dataclass(frozen=True)
class Reader:
    entailment: Ask  # from a premise and a hypothesis, to a probability
    spans: Ask | None = None  # from a question and a text, to an answer's offsets and logit

    @classmethod
    def of(cls, models: ReaderModels, read: Read = _uncached) -> "Reader":
        """Each call goes through `read`, which may add a cache."""
        spans = partial(read, models.spans) if models.spans else None
        return cls(partial(read, models.entailment), spans)

    async def read(self, text: str, question: Question, candidates: Sequence[Entity]) -> Reading:
        """The model favours a reply's first answer, so what follows a turn is read again alone."""
        reading = await self._read(text, question, candidates)
        if ending := rules.after_turn(text, question.lists.corrections):
            last = await self._read(only(text, ending), question, candidates)
            if last.span and _answer_of(last, text) != _answer_of(reading, text):
                return last._replace(doubtful=True)
        elif reading.named and (ending := rules.after_turn(text, question.lists.contrasts)):
            rest = only(text, ending)
            if not mentions_of(reading.named, rest, question):
                later = await self._own_answer(rest, parts_of(rest), question, candidates)
                if later.probability > _CLEAR and _is_rival(later, reading.named, text, question):
                    return reading._replace(doubtful=True)
        return reading

    async def _read(self, text: str, question: Question, candidates: Sequence[Entity]) -> Reading:
        parts = parts_of(text)
        own = await self._own_answer(text, parts, question, candidates)
        claims = await together(
            self._claim(entity, own, text, parts, question) for entity in candidates
        )
        entailed = [claim for claim in claims if claim.span and claim.probability > _ENTAILED]
        if not entailed:
            return _without_candidate(own, claims, rules.refuses(text, question))
        best = max(entailed, key=lambda c: (c.part, c.entity is own.entity, c.probability))
        assert best.entity
        assert best.span
        has_rival = best.probability < _CERTAIN and _is_rival(own, best.entity, text, question)
        is_hedge = not own.entity and own.span and " or " in text[slice(*own.span)]
        is_tie = sum(claim[1:] == best[1:] for claim in entailed) > 1  # "12" for 12 kg or 12 lb
        if is_tie or (is_hedge and len(entailed) > 1):
            return Reading(best.span if is_tie else own.span, None, True, "reader")
        bare = rules.name_in(text, (0, len(text)), question)  # "sodium chloride" entails "sodium"
        is_part = bare and text[best.span[1] : bare[1]].lstrip(" ")[:1].islower()
        is_sure = best.probability > _LIKELY and len(entailed) == 1 and not (is_hedge or is_part)
        return Reading(best.span, best.entity, not is_sure or has_rival, "reader")

    async def _own_answer(
        self, text: str, parts: list[Span], question: Question, candidates: Sequence[Entity]
    ) -> _Claim:
        """The answer that the reply seems to give, found without sight of any candidate."""
        if question.is_yes_or_no(candidates):
            return _Claim(None, None)
        if self.spans is None:  # entailment alone then picks among the reply's phrases
            spans = rules.new_phrases(text, question)[:_MAX_PHRASES]
        else:
            found = [(await self.spans(question.text, text[slice(*at)]), at[0]) for at in parts]
            (start, end, _), offset = max(found, key=lambda pair: pair[0][2])
            span = trim(text, (offset + int(start), offset + int(end)))
            spans = [rules.name_in(text, span, question) or span]
        claims = []
        for span in spans:
            if (name := text[slice(*span)]) and not rules.refuses(name, question):
                index = sum(part[0] <= span[0] for part in parts[1:])
                named = matches(name, candidates, question)
                probability = await self._entails(text[slice(*parts[index])], question, name)
                claims.append(
                    _Claim(named[0] if len(named) == 1 else None, span, probability, index)
                )
        # Of those that are entailed, the first is the likeliest to be a name.
        return max(claims, key=lambda c: min(c.probability, _LIKELY), default=_Claim(None, None))

    async def _claim(
        self, entity: Entity, own: _Claim, text: str, parts: list[Span], question: Question
    ) -> _Claim:
        """Each candidate is asked about alone, in the last part of the reply that names it."""
        for index, part in reversed(list(enumerate(parts))):
            found = mentions_of(entity, only(text, part), question)
            new = [span for span in found if not question.has(text[slice(*span)])]
            if new or (found and question.has(entity.name)):  # else it only echoes an alias
                span = (new or found)[0]
                probability = await self._entails(text[slice(*part)], question, text[slice(*span)])
                if own.entity is entity and own.part == index:
                    probability = max(probability, own.probability)
                return _Claim(entity, span, probability, index)
        reply, value = text[slice(*parts[own.part])], value_of(entity.name, question.language)
        if isinstance(value, Polarity):
            probability = await self._entails(reply, question, "yes" if value.is_yes else "no")
            return _Claim(entity, trim(text, sentences(text)[0]), probability)
        if value:  # the model is careless of signs and units
            return _Claim(entity, None)
        # The reply may give it in other words. That is never sure, but likelier if they are alike.
        said = set(words(text[slice(*own.span)] if own.span else ""))
        name = max(entity.names, key=lambda n: len(said & {*words(n)}) / (1 + len(words(n))))
        probability = await self._entails(reply, question, name)
        is_alike = any(len(word) > 3 and not question.has(word) for word in said & {*words(name)})
        if is_alike and probability > _CERTAIN:
            return _Claim(entity, own.span, _LIKELY, own.part)
        return _Claim(entity, None, probability, own.part)

    async def _entails(self, reply: str, question: Question, name: str) -> float:
        reply = re.sub(r"(?<=\w)(?=[ *]*\n)", ".", reply)  # the model sees no line breaks
        reply, name = (" ".join(re.sub(r"\*\*|`", "", text).split()) for text in (reply, name))
        premise = f"Question: {question.text} Answer: {reply}"
        return (await self.entailment(premise, f"The answer to the question is {name}."))[0]


def _answer_of(reading: Reading, text: str) -> Entity | str | None:
    return reading.named or (reading.span and text[slice(*reading.span)])


def _without_candidate(own: _Claim, claims: list[_Claim], refuses: bool) -> Reading:
    """No candidate is entailed. The reply gives a third answer, or none, or is too faint."""
    named = [claim for claim in claims if claim.span and claim.probability > _POSSIBLE]
    is_torn = bool(named) or any(claim.probability > _ENTAILED for claim in claims)
    if own.probability > _ENTAILED and not own.entity:
        return Reading(own.span, None, is_torn, "reader")
    if named and not refuses:
        best = max(named, key=lambda claim: claim.probability)
        return Reading(best.span, best.entity, True, "reader")
    denies = all(claim.probability < _DENIED for claim in (own, *claims) if claim.span)
    return Reading(None, None, is_torn or not (refuses or (denies and own.span)), "reader")


def _is_rival(claim: _Claim, entity: Entity, text: str, question: Question) -> bool:
    """Whether the reply also asserts a name that is no candidate."""
    name = text[slice(*claim.span)] if claim.span and not claim.entity else ""
    is_new = not question.has(name) and not mentions_of(entity, name, question)
    return is_new and claim.probability > _ENTAILED and rules.is_name(name, question)
