"""Asking the subject for one fact: three samples, and what they agree on."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.concurrency import together
from pkgx.core.ids import fact_id, seed_of
from pkgx.core.records import Entity, Fact
from pkgx.core.usage import Calls
from pkgx.design.rules import Rule
from pkgx.judge import is_entity
from pkgx.judge.assistant import Assistant, Invalid
from pkgx.judge.confidence import confidence
from pkgx.judge.cuts import ends_in_reasoning, is_whole, reasoning_error
from pkgx.judge.lists import list_items
from pkgx.judge.matching import Matcher
from pkgx.judge.readers import reader_for
from pkgx.judge.reading import Question, Reader
from pkgx.judge.types import TypeChecker
from pkgx.models.protocol import CallError, Model, Reply, Request

_MAX_OBJECTS = 30


class _Mention(NamedTuple):
    name: str
    confidence: float | None


_Sample = list[_Mention]


def eliciting_calls(experiment: Experiment, at_most: int, likely: float) -> Calls:
    """The calls behind this many questions."""
    samples, prompt = len(experiment.config.graph.temperatures), experiment.prompts.elicit
    return Calls("subject", at_most, likely, prompt.typical_tokens).times(samples)


class Elicitor:
    def __init__(
        self,
        experiment: Experiment,
        model: Model,
        assistant: Assistant | None,
        reader: Reader | None = None,
    ) -> None:
        self._experiment, self._model, self._assistant = experiment, model, assistant
        self._language = experiment.language
        self._reader = reader or reader_for(self._language)
        self._types = TypeChecker(experiment.rules, self._language)

    async def ask(self, graph: str, rule: Rule, subject: Entity, companion: Entity | None) -> Fact:
        """The model's own answer to a rule's question, or why there is none."""
        slots = {"subject": subject.name, "companion": companion.name if companion else ""}
        question = templates.fill(rule.question, **slots)
        fact = Fact(
            id=fact_id(question),
            graph=graph,
            relation=rule.relation,
            subject=subject,
            companion=companion,
            question=question,
            question_template=rule.question,
            statement_template=rule.statement,
        )
        fact, samples = await self._sample(fact, rule.target, rule.multiple)
        if fact.rejected or fact.error:
            return fact
        try:
            shared = await self._shared(question, samples, rule.target)
        except CallError as error:
            return fact.model_copy(update={"error": str(error)})
        asked_about = [entity for entity in (subject, companion) if entity]
        objections = [self._types.objection(one.name, rule, asked_about) for one in shared]
        objects = tuple(one for one, why in zip(shared, objections, strict=True) if not why)
        if not objects:
            rejected = objections[0] if objections else "samples disagree"
            return fact.model_copy(update={"rejected": rejected})
        found = {
            "id": fact_id(question, (one.name for one in objects)),
            "objects": objects,
            "from_lists": any(len(sample) > 1 for sample in samples),
            "confidence": self._confidence(objects, samples),
        }
        return fact.model_copy(update=found)

    async def screen(self, given: Fact) -> Fact:
        """A user's fact, rejected unless the model's samples agree on it."""
        fact, samples = await self._sample(given, given.objects[0].type, len(given.objects) > 1)
        if fact.rejected or fact.error:
            return fact
        if not all(self._gives(sample, entity) for sample in samples for entity in given.objects):
            return fact.model_copy(update={"rejected": "the model does not hold it"})
        return fact.model_copy(update={"confidence": self._confidence(given.objects, samples)})

    async def _sample(
        self, fact: Fact, type: str | None, multiple: bool
    ) -> tuple[Fact, list[_Sample]]:
        """The fact with its raw replies, and the samples that were sure."""
        config = self._experiment.config
        messages = self._experiment.prompts.elicit.messages(question=fact.question)
        try:
            replies = await together(
                self._model.generate(
                    Request(
                        messages,
                        temperature,
                        config.graph.max_tokens,
                        seed=seed_of(config.seed, "graph", fact.question, 0, index),
                        tempered=config.probe.confidence == "tempered",
                        conversation=fact.question,
                    )
                )
                for index, temperature in enumerate(config.graph.temperatures)
            )
        except CallError as error:
            return fact.model_copy(update={"error": str(error)}), []
        read = await together(self._read(reply, fact, type, multiple) for reply in replies)
        samples = [sample for sample in read if sample]
        update: dict[str, object] = {"samples": tuple(reply.text for reply in replies)}
        if len(samples) < 2 and any(map(ends_in_reasoning, replies)):
            update["error"] = reasoning_error("graph.max_tokens")
        elif len(samples) < 2:
            is_cut = any(reply.finish == "length" for reply in replies)
            update["rejected"] = "cut off at graph.max_tokens" if is_cut else "not sure"
        return fact.model_copy(update=update), samples

    async def _shared(self, question: str, samples: list[_Sample], type: str) -> list[Entity]:
        shared: list[Entity] = []
        for mention in samples[0]:
            entity = Entity(name=mention.name, type=type)
            is_new = not any(is_entity(entity.name, earlier, self._language) for earlier in shared)
            if is_new and all(self._gives(sample, entity) for sample in samples):
                shared.append(entity)
        names = [[mention.name for mention in sample] for sample in samples]
        is_numeric = any(character.isdigit() for sample in names for character in "".join(sample))
        if shared or is_numeric or not self._assistant:
            return shared
        try:
            agreed = await self._assistant.agreed(question, names)
        except Invalid:
            return []
        return [Entity(name=name, type=type) for name in agreed]

    async def _read(self, reply: Reply, fact: Fact, type: str | None, multiple: bool) -> _Sample:
        """A user's fact has its objects already, and a mention of one goes by that one's name."""
        if reply.refused or ends_in_reasoning(reply):
            return []
        text, question, is_cut = reply.text, Question(fact.question, type), reply.finish == "length"
        reading = await self._reader.read(question, text)
        if (span := reading.span) is None or (is_cut and not reading.settled):
            return []
        given = Matcher(question, self._language).named(text, reading, fact.objects)
        items = [span] if given else list_items(text, span, multiple, self._language)
        if is_cut and not is_whole(text, span):
            items = items[:-1]  # the last may be only part of a name
        return [
            _Mention(given.name if given else text[slice(*item)], confidence(reply.tokens, item))
            for item in items[:_MAX_OBJECTS]
        ]

    def _gives(self, sample: _Sample, entity: Entity) -> _Mention | None:
        return next((one for one in sample if is_entity(one.name, entity, self._language)), None)

    def _confidence(self, objects: Sequence[Entity], samples: list[_Sample]) -> float | None:
        mentioned = (self._gives(sample, entity) for entity in objects for sample in samples)
        known = [one.confidence for one in mentioned if one and one.confidence is not None]
        return round(fmean(known), 8) if known else None
