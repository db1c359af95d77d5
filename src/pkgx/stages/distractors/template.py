"""The `template` writer: entities from the graph, in the rule's own statement."""

import random
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.design.rules import Rules
from pkgx.models.assistant import Invalid
from pkgx.stages.distractors.drafts import Beliefs, Draft, check_draft, check_new_entity, stated
from pkgx.stages.distractors.knowledge import FactSide, Knowledge
from pkgx.stages.distractors.targets import Target

Item = TypeVar("Item")

_DRAWS = 40  # from each source
_QUESTIONS = 12  # to the subject, for one indirect distractor


class TemplateWriter:
    name = "template"

    def __init__(
        self, paragraphs: Sequence[str], seed: int, knowledge: Knowledge, beliefs: Beliefs
    ) -> None:
        self._paragraphs, self._seed = paragraphs, seed
        self._knowledge, self._beliefs = knowledge, beliefs

    async def draft(self, target: Target) -> Draft:
        problem = Invalid("no entity to draw")
        async for draft in self._drafts(target, target.rng(self._seed, "entity")):
            try:
                check_draft(target, draft, self._knowledge)
                await self._beliefs.check(target, draft)
            except Invalid as objection:
                problem = objection
            else:
                return draft
        raise problem

    async def paragraph(self, target: Target, draft: Draft) -> str:
        template = target.rng(self._seed, "paragraph").choice(self._paragraphs)
        return templates.fill(template, statement=draft.statement)

    async def _drafts(self, target: Target, rng: random.Random) -> AsyncIterator[Draft]:
        if target.method == "object":
            for entity, source in self._entities(target, "object", rng):
                yield stated(target, None, entity, source)
        elif target.method == "subject":
            for entity, source in self._entities(target, "subject", rng):
                yield stated(target, entity, None, source)
        elif target.degree == "shift":
            pairs = zip(
                *(self._entities(target, side, rng) for side in ("subject", "object")), strict=False
            )
            for (subject, first_source), (object, second_source) in pairs:
                yield stated(target, subject, object, first_source or second_source)
        else:
            async for draft in self._held_facts(target, rng):
                yield draft

    async def _held_facts(self, target: Target, rng: random.Random) -> AsyncIterator[Draft]:
        """Another fact of this relation. A graph rarely has one with a pivot's companion."""
        companion = target.hop.slots.get("companion")
        alike = self._knowledge.facts_like(target.hop)
        if companion:
            alike = [fact for fact in alike if fact.slots.get("companion") == companion]
        for fact in _some(alike, rng):
            yield stated(target, fact.subject, fact.objects[0], None)
        subjects = (entity for entity, _ in self._entities(target, "subject", rng))
        new = (entity for entity in subjects if _is_new(target, entity, self._knowledge))
        for subject in islice(new, _QUESTIONS):
            for object in (await self._beliefs.objects(target, subject))[:1]:
                yield stated(target, subject, object, "asked the model")

    def _entities(
        self, target: Target, side: FactSide, rng: random.Random
    ) -> Iterator[tuple[Entity, str | None]]:
        """Candidates, the graph's first; the others come with the name of their source."""
        knowledge, hop = self._knowledge, target.hop
        old = target.subject if side == "subject" else hop.object
        if target.degree == "match":
            yield from ((entity, None) for entity in _some(knowledge.peers(hop, side), rng))
            pool = knowledge.pool(old.type, knowledge.rule(hop) if side == "object" else None)
            yield from ((entity, "pool") for entity in _some(pool, rng))
            return
        types = knowledge.shift_types(hop, side)
        for type in rng.choices(types, k=_DRAWS) if types else ():
            in_graph = knowledge.in_graph.get(type) if old.type else None
            entity = rng.choice(in_graph or knowledge.pool(type) or knowledge.in_graph[type])
            if old.type or not knowledge.is_peer(entity.name, hop, side):
                yield entity, None if in_graph else "pool"


def most_questions(target: Target, rules: Rules) -> int:
    """The writer asks the subject about each new subject of which the graphs say nothing."""
    if target.method != "subject":
        return _QUESTIONS
    pooled = min(max(len(rules.type(name).pool) for name in rules.type_names), _DRAWS)
    return pooled + _DRAWS if target.hop.companion else pooled


def _some(items: Sequence[Item], rng: random.Random) -> list[Item]:
    return rng.sample(items, min(len(items), _DRAWS))


def _is_new(target: Target, entity: Entity, knowledge: Knowledge) -> bool:
    try:
        check_new_entity(target, entity, knowledge)
    except Invalid:
        return False
    return True
