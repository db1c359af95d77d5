"""Growing a graph from each root, by asking the rules' questions about each new entity."""

import random
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from pkgx.config.settings import GraphSettings
from pkgx.core import templates
from pkgx.core.concurrency import in_order, together
from pkgx.core.ids import fact_id, seed_of
from pkgx.core.progress import Advance
from pkgx.core.records import Entity, Fact
from pkgx.design.rules import Rule, Rules
from pkgx.judge import same_entity
from pkgx.models.assistant import Assistant, Invalid
from pkgx.models.protocol import CallError
from pkgx.stages.graph.elicit import Elicitor, picked

_OFFERED_COMPANIONS = 12


async def grow_graphs(
    settings: GraphSettings,
    rules: Rules,
    seed: int,
    elicitor: Elicitor,
    assistant: Assistant | None,
    advance: Advance,
) -> AsyncGenerator[Fact, None]:
    """Every question asked, kept or not, graph by graph."""
    roots = (Entity(name=root.name, type=root.type) for root in settings.roots)
    graphs = (_Graph(root, settings, rules, seed, elicitor, assistant, advance) for root in roots)
    async for facts in in_order((graph.grow() for graph in graphs), elicitor.capacity):
        for fact in facts:
            yield fact


@dataclass
class _Graph:
    """Entities are expanded one at a time, so the order of replies cannot matter."""

    root: Entity
    settings: GraphSettings
    rules: Rules
    seed: int
    elicitor: Elicitor
    assistant: Assistant | None
    advance: Advance

    def __post_init__(self) -> None:
        self._nodes = defaultdict[str | None, list[Entity]](list, {self.root.type: [self.root]})
        self._asked: set[str] = set()

    async def grow(self) -> list[Fact]:
        facts = []
        waiting = [(self.root, 0)]
        while waiting and self._room() > 0:
            entity, depth = waiting.pop(0)
            found: list[Entity] = []
            facts += [self._enter(fact, found) for fact in await self._ask_about(entity)]
            children = [(child, depth + 1) for child in found if depth + 1 < self.settings.depth]
            is_depth_first = self.settings.order == "depth-first"
            waiting = children + waiting if is_depth_first else waiting + children
        self.advance(1 + self._room())  # the root, and the room that the graph did not fill
        return facts

    def _room(self) -> int:
        return self.settings.max_nodes - sum(map(len, self._nodes.values()))

    async def _ask_about(self, entity: Entity) -> list[Fact]:
        rules = self.rules.about(entity.type)
        answers = await together(self._apply(rule, entity) for rule in rules)
        facts = []
        for fact in (fact for facts in answers for fact in facts):
            if fact.question not in self._asked:  # a pivot can be reached from either parent
                self._asked.add(fact.question)
                facts.append(fact)
        return await together(map(self.elicitor.with_agreement, facts))

    async def _apply(self, rule: Rule, entity: Entity) -> list[Fact]:
        graph = self.root.name
        if rule.companion is None:
            return [await self.elicitor.ask(graph, rule, entity, None)]
        blank = templates.fill(rule.question, subject=entity.name, companion="___")
        try:
            companions = await self._companions(rule, entity, blank)
        except CallError as error:
            failed = Fact(
                id=fact_id(blank),
                graph=graph,
                relation=rule.relation,
                subject=entity,
                question=blank,
                error=str(error),
            )
            return [failed]
        return await together(self.elicitor.ask(graph, rule, entity, other) for other in companions)

    async def _companions(self, rule: Rule, entity: Entity, blank: str) -> list[Entity]:
        candidates = [node for node in self._nodes[rule.companion] if node != entity]
        random.Random(seed_of(self.seed, "companions", blank)).shuffle(candidates)
        if self.assistant and candidates and self.settings.companions:
            names = [entity.name for entity in candidates[:_OFFERED_COMPANIONS]]
            with suppress(Invalid):  # then the seeded draw stands, as it does with no assistant
                plausible = await self.assistant.decide(
                    self.assistant.prompts.companions,
                    partial(picked, offered=names),
                    question=blank,
                    candidates="; ".join(names),
                )
                candidates = [entity for entity in candidates if entity.name in plausible]
        return candidates[: self.settings.companions]

    def _enter(self, fact: Fact, found: list[Entity]) -> Fact:
        """Give the fact's objects the names first seen, and add the new ones to the graph."""
        if not fact.held:
            return fact
        objects = tuple(dict.fromkeys(self._known(entity) or entity for entity in fact.objects))
        new = [entity for entity in objects if entity not in self._nodes[entity.type]]
        if len(new) > self._room():
            return fact.model_copy(update={"objects": objects, "rejected": "past graph.max_nodes"})
        for entity in new:
            self._nodes[entity.type].append(entity)
            self.advance(1)
        found += new
        new_id = fact_id(fact.question, (entity.name for entity in objects))
        return fact.model_copy(update={"objects": objects, "id": new_id})

    def _known(self, entity: Entity) -> Entity | None:
        nodes, language = self._nodes[entity.type], self.elicitor.language
        return next((node for node in nodes if same_entity(node.name, entity.name, language)), None)
