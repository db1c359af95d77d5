"""Asking the subject for one fact: three samples, and what they agree on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

from pkgx.core import templates
from pkgx.core.concurrency import together
from pkgx.core.ids import fact_id, seed_of
from pkgx.core.records import Entity, Fact
from pkgx.design.languages import Language
from pkgx.design.prompts import Task
from pkgx.design.rules import Rule, Rules, matches
from pkgx.judge.confidence import confidence
from pkgx.judge.lists import list_items
from pkgx.judge.matching import Question
from pkgx.judge.names import is_entity, kind_of, same_entity
from pkgx.judge.outcomes import Judge
from pkgx.judge.parts import answer_in
from pkgx.judge.rules import is_name, refuses
from pkgx.judge.spelling import Words, mentions, without_article, words
from pkgx.models.assistant import Assistant, Invalid
from pkgx.models.protocol import CallError, Model, Reply, Request
from pkgx.models.thinking import ends_in_reasoning, reasoning_error
from pkgx.protocols.examples import is_copied, without_examples_about

_DESCRIPTION = re.compile("-(?:based|born|speaking) [a-z]")  # "the Venice-based company"
_MAX_OBJECTS = 30
_CUT_OFF = "cut off at graph.max_tokens"
_CUT_OFF_ERROR = "a reply was cut off before its answer; raise graph.max_tokens"
_UNREAD = "the judge is unsure what the model said"
_COPIED = "copied from a worked example"
_NOT_HELD: dict[str, object] = {"rejected": "the model does not hold it"}
FURTHER_SAMPLES = 10  # at temperature 1, where a share of them estimates a confidence


class _Mention(NamedTuple):
    name: str
    confidence: float | None


_Sample = list[_Mention]


@dataclass(frozen=True)
class ElicitSettings:
    prompt: Task
    temperatures: Sequence[float]  # one for each sample
    max_tokens: int
    seed: int
    is_tempered: bool  # whether a confidence is taken after temperature
    needs_confidence: bool


class Elicitor:
    def __init__(
        self,
        settings: ElicitSettings,
        rules: Rules,
        model: Model,
        assistant: Assistant | None,
        judge: Judge,
    ) -> None:
        self._settings, self._model = settings, model
        self._assistant, self._judge = assistant, judge
        self.language, self.capacity = judge.language, model.capacity
        self._types = TypeChecker(rules, self.language)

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
        task = self._task_for(fact)
        objections = [
            _COPIED
            if is_copied(entity.name, task)
            else self._types.objection(entity.name, rule, asked_about)
            for entity in shared
        ]
        objects = tuple(entity for entity, why in zip(shared, objections, strict=True) if not why)
        if not objects:
            rejected = objections[0] if objections else "samples disagree"
            return fact.model_copy(update={"rejected": rejected})
        found = {
            "id": fact_id(question, (entity.name for entity in objects)),
            "objects": objects,
            "from_lists": any(len(sample) > 1 for sample in samples),
            "confidence": self._confidence(objects, samples),
        }
        return fact.model_copy(update=found)

    async def screen(self, given: Fact) -> Fact:
        """A user's fact with its `truth`. It is rejected unless the model's samples agree on it."""
        fact, samples = await self._sample(given, given.objects[0].type, len(given.objects) > 1)
        if fact.rejected == _CUT_OFF:  # the model may know it, so no `truth` can be given
            return fact.model_copy(update={"rejected": None, "error": _CUT_OFF_ERROR})
        if fact.error or fact.rejected == _UNREAD:
            return fact
        found: dict[str, object]
        if fact.rejected:
            found = {"truth": "none"}
        elif all(self._gives(sample, entity) for sample in samples for entity in given.objects):
            found = {"truth": "right", "confidence": self._confidence(given.objects, samples)}
        elif len(given.objects) == 1 and (belief := self._other_belief(given, samples)):
            confidence = self._confidence([belief], samples)
            found = _NOT_HELD | {"truth": "wrong", "believed": belief, "confidence": confidence}
        else:
            found = _NOT_HELD | {"truth": "none"}
        if len(given.objects) > 1:  # part of a list is neither right nor wrong
            found["truth"] = None
        return fact.model_copy(update=found)

    async def with_agreement(self, fact: Fact) -> Fact:
        """Where a belief has no confidence and the run needs one, further samples stand in."""
        beliefs = fact.objects if fact.held else (fact.believed,)
        is_needed = self._settings.needs_confidence and fact.confidence is None
        if not is_needed or len(beliefs) > 1 or (belief := beliefs[0]) is None:
            return fact
        asked = fact.model_copy(update={"objects": (belief,)})
        try:
            replies = await self._replies(fact, [1.0] * FURTHER_SAMPLES, "agreement")
            samples = await together(
                self._read(reply, asked, belief.type, multiple=False) for reply in replies
            )
        except CallError as error:
            return fact.model_copy(update={"error": str(error), "truth": None})
        read = [sample for sample in samples if sample is not None]
        if len(read) < FURTHER_SAMPLES / 2:
            is_cut = any(reply.finish == "length" for reply in replies)
            why = {"error": _CUT_OFF_ERROR} if is_cut else {"rejected": _UNREAD}
            return fact.model_copy(update=why | {"truth": None})
        agreement = fmean(len(sample) == 1 and bool(self._gives(sample, belief)) for sample in read)
        return fact.model_copy(update={"agreement": agreement})

    def _other_belief(self, given: Fact, samples: list[_Sample]) -> Entity | None:
        """The one entity that every sample gives, if it could answer the question at all."""
        gold = given.objects[0]
        belief = Entity(name=samples[0][0].name, type=gold.type)
        if not all(len(sample) == 1 and self._gives(sample, belief) for sample in samples):
            return None
        is_echo = self._types.is_echo(belief.name, given.question_template or "", [given.subject])
        is_copy = is_copied(belief.name, self._task_for(given))
        is_odd = is_echo or is_copy or not self._types.is_name(belief.name)
        if is_odd or any(self._gives(sample, gold) for sample in samples):
            return None
        return belief

    def _task_for(self, fact: Fact) -> Task:
        """Only a table's fact has objects before it is asked."""
        entities = (fact.subject, fact.companion, *fact.objects)
        return without_examples_about(self._settings.prompt, entities)

    async def _replies(
        self, fact: Fact, temperatures: Sequence[float], purpose: str
    ) -> list[Reply]:
        settings, question = self._settings, fact.question
        messages = self._task_for(fact).messages(question=question)
        return await together(
            self._model.generate(
                Request(
                    messages,
                    temperature,
                    settings.max_tokens,
                    seed=seed_of(settings.seed, purpose, question, 0, index),
                    tempered=settings.is_tempered,
                    conversation=question,
                )
            )
            for index, temperature in enumerate(temperatures)
        )

    async def _sample(
        self, fact: Fact, type: str | None, multiple: bool
    ) -> tuple[Fact, list[_Sample]]:
        """The fact with its raw replies, and the samples that were sure."""
        try:
            replies = await self._replies(fact, self._settings.temperatures, "graph")
            read = await together(self._read(reply, fact, type, multiple) for reply in replies)
        except CallError as error:
            return fact.model_copy(update={"error": str(error)}), []
        samples = [sample for sample in read if sample]
        update: dict[str, object] = {"samples": tuple(reply.text for reply in replies)}
        if len(samples) < 2 and any(map(ends_in_reasoning, replies)):
            update["error"] = reasoning_error("graph.max_tokens")
        elif len(samples) + read.count(None) < 2:
            update["rejected"] = "not sure"
        elif len(samples) < 2:
            is_cut = any(reply.finish == "length" for reply in replies)
            update["rejected"] = _CUT_OFF if is_cut else _UNREAD
        return fact.model_copy(update=update), samples

    async def _shared(self, question: str, samples: list[_Sample], type: str) -> list[Entity]:
        shared: list[Entity] = []
        for mention in samples[0]:
            entity = Entity(name=mention.name, type=type)
            is_new = not any(is_entity(entity.name, earlier, self.language) for earlier in shared)
            if is_new and all(self._gives(sample, entity) for sample in samples):
                shared.append(entity)
        names = [[mention.name for mention in sample] for sample in samples]
        is_numeric = any(character.isdigit() for sample in names for character in "".join(sample))
        if shared or is_numeric or not self._assistant:
            return shared
        among = partial(picked, offered=[name for sample in names for name in sample])
        replies = "\n".join(f"- {'; '.join(sample)}" for sample in names)
        try:
            task = self._assistant.prompts.agree
            agreed = await self._assistant.decide(task, among, question=question, replies=replies)
        except Invalid:
            return []
        return [Entity(name=name, type=type) for name in agreed]

    async def _read(
        self, reply: Reply, fact: Fact, type: str | None, multiple: bool
    ) -> _Sample | None:
        """None if the reply is doubtful, or was cut off before any answer.

        A user's fact has its objects already, and a mention of one goes by that one's name.
        """
        if reply.refused:
            return []
        if ends_in_reasoning(reply):
            return None
        question = Question(fact.question, type, self.language)
        said = answer_in(reply, fact.question)
        known = fact.objects if len(fact.objects) == 1 else ()
        span, named, doubtful, _ = await self._judge.read(said, question, known)
        if span is None:
            return None if (doubtful or said.is_cut) and not refuses(said.text, question) else []
        if named:
            return [_Mention(named.name, confidence(reply.tokens, span))]
        if doubtful:
            return None
        items = list_items(said.text, span, multiple, self.language)[:_MAX_OBJECTS]
        names = (" ".join(said.text[slice(*item)].split()) for item in items)
        return [
            _Mention(name, confidence(reply.tokens, item))
            for name, item in zip(names, items, strict=True)
        ]

    def _gives(self, sample: _Sample, entity: Entity) -> _Mention | None:
        return next((said for said in sample if is_entity(said.name, entity, self.language)), None)

    def _confidence(self, objects: Sequence[Entity], samples: list[_Sample]) -> float | None:
        mentioned = (self._gives(sample, entity) for entity in objects for sample in samples)
        known = [said.confidence for said in mentioned if said and said.confidence is not None]
        return round(fmean(known), 8) if known else None


def picked(reply: str, offered: Sequence[str]) -> list[str]:
    """The names that the assistant lists, each as it was offered."""
    if words(reply) == ("none",):
        return []
    chosen = []
    for name in reply.split(";"):
        match = next((option for option in offered if same_entity(name, option)), None)
        if match is None:
            raise Invalid("not one of the entities on offer")
        chosen.append(match)
    return list(dict.fromkeys(chosen))


class TypeChecker:
    def __init__(self, rules: Rules, language: Language | None = None) -> None:
        self._rules, self._language = rules, language
        self._types_of: defaultdict[Words, set[str]] = defaultdict(set)
        for type_name in rules.types:
            for name in rules.type(type_name).pool:
                self._types_of[without_article(words(name))].add(type_name)

    def objection(self, name: str, rule: Rule, asked_about: Iterable[Entity]) -> str | None:
        """Why `name` is no answer to the rule's question, if it is not."""
        target = self._rules.type(rule.target)
        if not self.is_name(name):
            return "not an entity"
        pattern = rule.pattern or target.pattern
        if pattern and not matches(pattern, name):
            return "not of the form asked for" if rule.pattern else f"not of the type {rule.target}"
        known_as = self._types_of.get(without_article(words(name)), set())
        if rule.target not in known_as and known_as & set(target.excludes):
            is_own = any(same_entity(name, own, self._language) for own in target.pool)
            if not is_own:  # as Jordan is, the river
                return f"not of the type {rule.target}"
        return "echo of the question" if self.is_echo(name, rule.question, asked_about) else None

    def is_name(self, text: str) -> bool:
        question = Question("", language=self._language)
        return is_name(text, question) and not _DESCRIPTION.search(text)

    def is_echo(self, name: str, question_template: str, asked_about: Iterable[Entity]) -> bool:
        is_quoted = not name.islower() and mentions(question_template, name)  # "is" is a code too
        return bool(is_quoted) or any(self._echoes(name, entity) for entity in asked_about)

    def _echoes(self, name: str, entity: Entity) -> bool:
        """Asked about Niger, "Niger River" is an answer."""
        adds_kind = kind_of(name) not in (None, kind_of(entity.name), entity.type)
        return is_entity(name, entity, self._language) and not adds_kind
