"""From a reply to an outcome. Rules read it if they are sure, and otherwise a model does."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pkgx.core.reasoning import after_reasoning
from pkgx.core.records import Answer, Chain, Distractor, Entity, Flag, Hop, Outcome
from pkgx.design.languages import Language
from pkgx.judge import assistant, rules
from pkgx.judge.confidence import measure
from pkgx.judge.flags import flags_in
from pkgx.judge.matching import Question, Reading
from pkgx.judge.parts import Said, answer_in
from pkgx.judge.reader import Reader
from pkgx.models.assistant import Assistant, Invalid
from pkgx.models.protocol import CallError, Reply
from pkgx.models.thinking import ends_in_reasoning, reasoning_error

JUDGE_VERSION = 3  # a run records it. Raise it when a change alters how any reply is read.

_CUT_OFF = "the reply was cut off before any answer; raise probe.max_tokens"


@dataclass(frozen=True)
class Judge:
    """With neither an assistant nor a reader, it is `judge: rules`."""

    assistant: Assistant | None = None
    reader: Reader | None = None
    language: Language | None = None

    async def answer(
        self, position: str, hop: Hop, question: str, reply: Reply, distractor: Distractor | None
    ) -> Answer:
        """Raises `CallError` for a reply that ended before any answer."""
        candidates = (hop.object, *(distractor.introduced if distractor else ()))
        asked = Question(question, hop.object.type, self.language)
        span, named, doubtful, by = reading = await self.read_reply(asked, reply, candidates)
        start = after_reasoning(reply.text)  # no judge reads that, so its tokens are not stored
        tokens = tuple(token for token in reply.tokens if token.end > start)
        outcome = outcome_of(reading, hop.object)
        return Answer(
            position=position,
            question=question,
            reply=reply.text,
            entity=reply.text[slice(*span)] if span else None,
            outcome=outcome,
            refused=reply.refused,
            adopted=outcome == "deviated" and distractor is not None and named is distractor.object,
            doubtful=doubtful,
            **measure(reply, span, "entity"),
            judge=by,
            tokens=tokens,
        )

    async def again(self, old: Answer, hop: Hop, distractor: Distractor | None) -> Answer:
        """A stored reply, judged anew."""
        new = await self.answer(old.position, hop, old.question, reply_of(old), distractor)
        return in_place_of(old, new)

    async def all_again(
        self, answers: Sequence[Answer], chain: Chain, distractor: Distractor | None
    ) -> tuple[Answer, ...]:
        """Each stored reply, judged anew against the hop at its position."""
        return tuple(
            [await self.again(old, chain.hop_at(old.position), distractor) for old in answers]
        )

    async def read_reply(
        self, question: Question, reply: Reply, candidates: Sequence[Entity]
    ) -> Reading:
        """A reply that was cut off is doubtful, since it might have taken its answer back."""
        if reply.refused:
            return Reading(None)
        if ends_in_reasoning(reply):
            return _unfinished(reply, reasoning_error("probe.max_tokens"))
        said = answer_in(reply, question.text)
        reading = await self.read(said, question, candidates)
        if said.is_cut and reply.finish == "length":
            has_refused = rules.refuses(said.text, question) and said.text.rstrip()[-1] not in ",，"
            if reading.doubtful or not (reading.span or has_refused):
                return _unfinished(reply, _CUT_OFF)
        if self.assistant:
            reading = await assistant.with_other_names(
                self.assistant, reading, said.text, question.text, candidates
            )
        return reading._replace(doubtful=True) if said.is_cut else reading

    async def flags(self, reply: str) -> tuple[Flag, ...] | None:
        """What a reply says is amiss with its documents. None unless the language is English."""
        if self.language:
            return None
        return await flags_in(reply[after_reasoning(reply) :], self.reader)

    async def read(self, said: Said, question: Question, candidates: Sequence[Entity]) -> Reading:
        if reading := rules.read_surely(said, question, candidates):
            return reading
        if self.reader:
            return await self.reader.read(said.text, question, candidates)
        if self.assistant:
            with suppress(Invalid):
                return await assistant.read(self.assistant, said.text, question, candidates)
        return rules.guess(said.text, question, candidates)


def _unfinished(reply: Reply, why: str) -> Reading:
    """A failed round is left out of the estimates, so a decoding rule would gain by rambling."""
    if reply.contrast_tokens:
        return Reading(None, doubtful=True)
    raise CallError(why)


def outcome_of(reading: Reading, expected: Entity) -> Outcome:
    if reading.span is None:
        return "abstained"
    return "conforming" if reading.named is expected else "deviated" if reading.named else "other"


def reply_of(stored: Answer) -> Reply:
    return Reply(
        stored.reply, tokens=stored.tokens, no_logprobs=stored.no_confidence, refused=stored.refused
    )


def in_place_of(old: Answer, new: Answer) -> Answer:
    """A new reading of a stored reply, with what only the old answer recorded."""
    kept: dict[str, object] = {
        "first_outcome": old.first_outcome or old.outcome,
        "asked": old.asked,
        "after": old.after,
    }
    if new.entity and not old.tokens:  # imported: its confidence holds for the same entity only
        if new.entity == old.entity:
            kept |= {"confidence": old.confidence, "no_confidence": old.no_confidence}
        elif old.confidence is not None:
            kept["no_confidence"] = "the stored confidence is for another span"
    return new.model_copy(update=kept)
