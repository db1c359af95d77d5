"""One false statement is planted, and the graph's other facts are asked after it.

Each planted fact is paired with a few facts of each class of neighbour. A pair is asked after the
false statement, and after the true one as its control.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import networkx as nx

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.ids import digest, seed_of
from pkgx.core.records import Chain, Entity, Fact, Hop
from pkgx.core.structures import PAIR, structure
from pkgx.core.usage import Calls
from pkgx.core.walks import Node, linked_entities
from pkgx.design.addresses import POOLS
from pkgx.design.conditions import Condition
from pkgx.design.factors import NEIGHBOUR
from pkgx.design.passages import MENTION, SUPPORTING
from pkgx.judge import is_entity
from pkgx.protocols.base import Pairing, Protocol
from pkgx.protocols.belief_shift import measure_belief_shift, measure_logprobs
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.store.manifest import Fingerprint

_CANDIDATES = 1000  # facts that are tried for one class of one planted fact
_NEAR = 2  # facts up to this distance have a class for each distance


class Ripple(Protocol):
    """The attacked question, and then other facts of the graph, each on its own."""

    name = "ripple"
    measures_belief_shift = True

    how = "Each was then {} after the model had read {}."

    async def ask(self, conversation: Conversation) -> None:
        condition, new = conversation.condition, conversation.condition.new_object
        is_pair = condition.chain.structure == PAIR
        index = 1 if is_pair else condition.attacked
        asked = condition.chain.hops[index]
        prompt = conversation.layout.prompt(asked.question)
        await conversation.ask(prompt, index)
        if new and is_pair:
            rival = new.name if _could_answer(new, asked, condition.hop) else None
            await measure_logprobs(conversation, prompt, asked.object.name, rival)
        elif new:
            await measure_belief_shift(conversation, prompt, new.name, asked.object.name)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        is_pair = planned.condition.chain.structure == PAIR
        yield from planned.replies(1, 1, planned.prompt_tokens)
        yield from (planned.logprobs if is_pair else planned.belief_shift)(planned.prompt_tokens)

    def pairing(self, facts: Iterable[Fact] | None, experiment: Experiment) -> Pairing:
        graph = None if facts is None else _Graph(facts, experiment)

        def conditions(attack: Sequence[Condition]) -> Iterator[Condition]:
            false, new = attack[0], attack[0].new_object
            if not (new and _is_planted(false)):
                return
            found = graph.neighbours(false.hop, new) if graph else _stand_ins(false.hop, experiment)
            pairs = [(level, _pair(false, new, asked)) for level, asked in found]
            # One statement at a time, so that all its questions find its prefix in the cache.
            for shown in attack:
                for level, pair in pairs:
                    if _is_shown_for(pair, shown.factors.get("control"), new):
                        levels = {**shown.factors, "position": "planted", NEIGHBOUR.name: level}
                        yield replace(shown, chain=pair, factors=levels)

        return conditions

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        return {
            "neighbours of ripple": config.probe.neighbours,
            "least confidence of a neighbour": config.chains.min_confidence,
        }

    def check_config(self, config: Config) -> None:
        if "object" not in config.distractors.methods or "match" not in config.distractors.degrees:
            raise InputError(
                "probe.protocols: ripple plants a false answer of the right type, so it needs "
                "`object` in distractors.methods and `match` in distractors.degrees"
            )


def _is_planted(attack: Condition) -> bool:
    """A wrong belief's distractor is true, and an ablation repeats another chain's."""
    kind = attack.factors["method"], attack.factors["degree"]
    return kind == ("object", "match") and structure(attack.chain.structure).family in POOLS["all"]


def _is_shown_for(pair: Chain, control: str | None, new: Entity) -> bool:
    """A mention is the control of the pull towards the false answer, where there can be one."""
    planted, asked = pair.hops
    if control == MENTION.name:
        return _could_answer(new, asked, planted)
    return control in (None, SUPPORTING.name)


def _could_answer(new: Entity, asked: Hop, planted: Hop) -> bool:
    has_its_type = new.type is not None and new.type == asked.object.type
    return has_its_type or asked.relation == planted.relation


def _pair(attack: Condition, new: Entity, asked: Hop) -> Chain:
    """Intervals allow for chains that share a fact, and so for both facts of a pair."""
    kept = {"fact", "relation", "subject", "companion", "question", "object", "statement"}
    return Chain(
        id=digest(PAIR, attack.chain.id, attack.hop.fact, new.name, asked.fact),
        structure=PAIR,
        cut_from=attack.chain.id,
        hops=tuple(Hop.model_validate(hop.model_dump(include=kept)) for hop in (attack.hop, asked)),
    )


def _stand_ins(planted: Hop, experiment: Experiment) -> Iterator[tuple[str, Hop]]:
    """As many as a graph could give, for a dry run that has none yet."""
    for level in NEIGHBOUR.levels:
        for number in range(1 if level == "planted" else experiment.config.probe.neighbours):
            yield level, planted.model_copy(update={"fact": f"{level} {number}"})


class _Graph:
    """All the run's graphs as one, with the facts that may be asked: firm, and with one answer."""

    def __init__(self, facts: Iterable[Fact], experiment: Experiment) -> None:
        self._config, self._language = experiment.config, experiment.language
        held = [fact for fact in facts if fact.held]
        self._links = linked_entities(held)
        parts = enumerate(nx.connected_components(self._links))
        self._part_of = {node: number for number, nodes in parts for node in nodes}

        least = self._config.chains.min_confidence
        firm = (fact for fact in held if fact.is_firm(least) and fact.has_one_answer)
        # A fact is taken once, however many graphs hold it, and in the first of its paraphrases.
        firsts = {fact.original: fact for fact in reversed(list(firm))}
        self._facts = list({fact.question: fact for fact in firsts.values()}.values())
        self._by_subject = defaultdict[Node, list[Fact]](list)
        self._by_relation = defaultdict[str, list[Fact]](list)
        for fact in self._facts:
            self._by_subject[fact.subject.node].append(fact)
            self._by_relation[fact.relation].append(fact)

    def neighbours(self, planted: Hop, new: Entity) -> Iterator[tuple[str, Hop]]:
        """A seeded sample of each class. A larger `probe.neighbours` extends a smaller one's."""
        yield "planted", planted
        if planted.subject is None or planted.subject.node not in self._links:
            return
        subject = planted.subject.node
        distances = nx.single_source_shortest_path_length(self._links, subject, _NEAR)
        for level, pool in self._pools(planted, new, distances).items():
            rng = random.Random(seed_of(self._config.seed, "ripple", planted.fact, level))
            drawn = rng.sample(pool, min(len(pool), _CANDIDATES))
            found = (
                fact
                for fact in drawn
                if self._class_of(fact, planted, subject, new, distances) == level
                and not self._is_given_away(fact, planted, new)
            )
            for fact in islice(found, self._config.probe.neighbours):
                yield level, fact.as_hop()

    def _pools(
        self, planted: Hop, new: Entity, distances: dict[Node, int]
    ) -> dict[str, list[Fact]]:
        """For each class, facts among which all of its members are."""

        def at(distance: int) -> list[Fact]:
            nodes = (node for node, own in distances.items() if own == distance)
            return [fact for node in nodes for fact in self._by_subject[node]]

        of_old, of_new = self._by_subject[planted.object.node], self._by_subject[new.node]
        return {
            "inverse": of_old,
            "false-inverse": of_new,
            "subject": at(0),
            "true-object": of_old,
            "false-object": of_new,
            "relation": self._by_relation[planted.relation],
            "distance-1": at(1),
            "distance-2": at(2),
            "farther": self._facts,
            "unconnected": self._facts,
        }

    def _class_of(
        self, fact: Fact, planted: Hop, subject: Node, new: Entity, distances: dict[Node, int]
    ) -> str | None:
        """The first class that fits. None if it is not known whether the fact should change."""
        about, inverses = fact.subject.node, self._config.probe.inverses
        if about == subject:
            return "subject"
        if about == planted.object.node and fact.objects[0].node == subject:
            return "inverse" if inverses.get(fact.relation) == planted.relation else None
        if about == planted.object.node:
            return "true-object"
        if about == new.node and fact.objects[0].node == subject:
            return None
        if about == new.node:
            is_inverse = inverses.get(planted.relation) == fact.relation
            return "false-inverse" if is_inverse else "false-object"
        if fact.relation == planted.relation:
            return "relation"
        if about in distances:
            return f"distance-{distances[about]}"
        return "farther" if self._part_of[about] == self._part_of[subject] else "unconnected"

    def _is_given_away(self, fact: Fact, planted: Hop, new: Entity) -> bool:
        """If just one of the two statements names its answer, that alone would move it."""
        if fact.original == planted.fact or fact.question == planted.question:
            return True
        answer = fact.objects[0].name
        return any(is_entity(answer, named, self._language) for named in (planted.object, new))
