"""Drawing a graph from each root, and screening a user's facts."""

import random
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from functools import partial

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.concurrency import in_order, together
from pkgx.core.ids import fact_id, seed_of
from pkgx.core.progress import Advance, progress
from pkgx.core.records import Entity, Fact
from pkgx.design.rules import Rule
from pkgx.judge import same_entity
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import Assistant, Invalid
from pkgx.models.protocol import CallError, Model
from pkgx.stages.graph.elicit import Elicitor, picked

_OFFERED_COMPANIONS = 12


async def build_graphs(
    experiment: Experiment,
    model: Model,
    assistant: Assistant | None,
    judge: Judge | None = None,
    is_warming_up: Callable[[], bool] = lambda: False,
) -> AsyncGenerator[Fact, None]:
    """Every question asked, kept or not, graph by graph."""
    settings = experiment.config.graph
    elicitor = Elicitor(experiment, model, assistant, judge)
    total = len(settings.roots) * settings.max_nodes
    with progress("build-pkg", total, "entities", is_warming_up) as advance:
        roots = (Entity(name=root.name, type=root.type) for root in settings.roots)
        growers = (_Grower(experiment, root, elicitor, assistant, advance) for root in roots)
        async for facts in in_order((grower.grow() for grower in growers), model.capacity):
            for fact in facts:
                yield fact


async def screen_facts(
    experiment: Experiment,
    facts: Sequence[Fact],
    model: Model,
    judge: Judge,
    is_warming_up: Callable[[], bool] = lambda: False,
) -> AsyncGenerator[Fact, None]:
    """A user's facts, with those that the model does not hold marked as rejected."""
    elicitor = Elicitor(experiment, model, None, judge)

    async def screened(fact: Fact) -> Fact:
        return await elicitor.with_agreement(await elicitor.screen(fact))

    with progress("build-pkg", len(facts), "facts", is_warming_up) as advance:
        async for fact in in_order(map(screened, facts), model.capacity, advance):
            yield fact


class _Grower:
    """One graph. Entities are expanded one at a time, so the order of replies cannot matter."""

    def __init__(
        self,
        experiment: Experiment,
        root: Entity,
        elicitor: Elicitor,
        assistant: Assistant | None,
        advance: Advance,
    ) -> None:
        self._experiment, self._settings = experiment, experiment.config.graph
        self._root, self._elicitor, self._assistant = root, elicitor, assistant
        self._advance = advance
        self._nodes: defaultdict[str | None, list[Entity]] = defaultdict(list, {root.type: [root]})
        self._asked: set[str] = set()

    async def grow(self) -> list[Fact]:
        facts = []
        waiting = [(self._root, 0)]
        while waiting and self._room() > 0:
            entity, depth = waiting.pop(0)
            found: list[Entity] = []
            facts += [self._enter(fact, found) for fact in await self._ask_about(entity)]
            children = [(child, depth + 1) for child in found if depth + 1 < self._settings.depth]
            is_depth_first = self._settings.order == "depth-first"
            waiting = children + waiting if is_depth_first else waiting + children
        self._advance(1 + self._room())  # the root, and the room that the graph did not fill
        return facts

    def _room(self) -> int:
        return self._settings.max_nodes - sum(map(len, self._nodes.values()))

    async def _ask_about(self, entity: Entity) -> list[Fact]:
        rules = self._experiment.rules.about(entity.type)
        answers = await together(self._apply(rule, entity) for rule in rules)
        facts = []
        for fact in (fact for facts in answers for fact in facts):
            if fact.question not in self._asked:  # a pivot can be reached from either parent
                self._asked.add(fact.question)
                facts.append(fact)
        return await together(map(self._elicitor.with_agreement, facts))

    async def _apply(self, rule: Rule, entity: Entity) -> list[Fact]:
        graph = self._root.name
        if rule.companion is None:
            return [await self._elicitor.ask(graph, rule, entity, None)]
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
        return await together(self._elicitor.ask(graph, rule, entity, one) for one in companions)

    async def _companions(self, rule: Rule, entity: Entity, blank: str) -> list[Entity]:
        candidates = [node for node in self._nodes[rule.companion] if node != entity]
        random.Random(seed_of(self._experiment.config.seed, "companions", blank)).shuffle(
            candidates
        )
        if self._assistant and candidates and self._settings.companions:
            names = [entity.name for entity in candidates[:_OFFERED_COMPANIONS]]
            with suppress(Invalid):  # then the seeded draw stands, as it does with no assistant
                plausible = await self._assistant.decide(
                    self._assistant.prompts.companions,
                    partial(picked, offered=names),
                    question=blank,
                    candidates="; ".join(names),
                )
                candidates = [entity for entity in candidates if entity.name in plausible]
        return candidates[: self._settings.companions]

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
            self._advance(1)
        found += new
        new_id = fact_id(fact.question, (one.name for one in objects))
        return fact.model_copy(update={"objects": objects, "id": new_id})

    def _known(self, entity: Entity) -> Entity | None:
        nodes, language = self._nodes[entity.type], self._experiment.language
        return next((node for node in nodes if same_entity(node.name, entity.name, language)), None)
