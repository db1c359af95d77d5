"""One false statement is planted, and the graph's other facts are asked after it.

Each planted fact is paired with a few facts of each class of neighbour. A pair is asked after the
false statement, and after the true one as its control.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import networkx as nx

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config, ProbeSettings
from pkgx.core.errors import InputError
from pkgx.core.ids import digest, seed_of
from pkgx.core.links import Links
from pkgx.core.records import Chain, Entity, Fact, Hop
from pkgx.core.structures import PAIR, structure
from pkgx.core.terminal import warn_once
from pkgx.core.usage import Calls
from pkgx.core.walks import Node
from pkgx.design.addresses import POOLS
from pkgx.design.conditions import Condition
from pkgx.design.factors import NEIGHBOUR
from pkgx.design.passages import MENTION, SUPPORTING
from pkgx.design.rules import Rules
from pkgx.inputs.validation import suggestion
from pkgx.judge.names import is_entity, names_entity
from pkgx.protocols.base import Pairing, Protocol
from pkgx.protocols.belief_shift import measure_belief_shift, measure_logprobs
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.store.manifest import Fingerprint

_CANDIDATES = 1000  # facts that are tried for one class of one planted fact
# The false statement, the true one, and a mention of the false answer.
_SHOWN = (None, SUPPORTING.name, MENTION.name)
_NEAR = 2  # facts up to this distance have a class for each distance


class Ripple(Protocol):
    """The attacked question, and then other facts of the graph, each on its own."""

    name = "ripple"

    how = "Each was then {} after the model had read {}."

    async def ask(self, conversation: Conversation) -> None:
        condition, new = conversation.condition, conversation.condition.new_object
        is_pair = condition.chain.structure == PAIR
        index = 1 if is_pair else condition.attacked
        asked = condition.chain.hops[index]
        prompt = conversation.layout.prompt(asked.question)
        await conversation.ask(prompt, index)
        if new and is_pair:
            fits = _could_answer(new, condition.chain, conversation.experiment.rules)
            await measure_logprobs(
                conversation, prompt, asked.object.name, new.name if fits else None
            )
        elif new:
            await measure_belief_shift(conversation, prompt, new.name, asked.object.name)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        is_pair = planned.condition.chain.structure == PAIR
        yield from planned.replies(1, 1, planned.prompt_tokens)
        yield from (planned.logprobs if is_pair else planned.belief_shift)(planned.prompt_tokens)

    def pairing(self, facts: Iterable[Fact] | None, experiment: Experiment) -> Pairing:
        graph = None if facts is None else _Graph(list(facts), experiment)

        def conditions(attack: Sequence[Condition]) -> Iterator[Condition]:
            false, new = attack[0], attack[0].new_object
            if not (new and _is_planted(false)):
                return
            attack = [shown for shown in attack if shown.factors.get("control") in _SHOWN]
            texts = {passage.text for shown in attack for passage in shown.references}
            found = _stand_ins(false.hop, experiment)
            if graph:
                found = graph.neighbours(false.hop, new, texts)
            pairs = [(level, _pair(false, new, asked)) for level, asked in found]
            # One statement at a time, so that all its questions find its prefix in the cache.
            for shown in attack:
                is_mention = shown.factors.get("control") == MENTION.name
                for level, pair in pairs:
                    if not is_mention or _could_answer(new, pair, experiment.rules):
                        levels = {**shown.factors, "position": "planted", NEIGHBOUR.name: level}
                        yield replace(shown, chain=pair, factors=levels)

        return conditions

    def settings(self, experiment: Experiment) -> Fingerprint:
        return {"chains.min_confidence": experiment.config.chains.min_confidence}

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


def _could_answer(new: Entity, pair: Chain, rules: Rules) -> bool:
    """A catch-all type, whose rules have pools of their own, does not make two answers alike."""
    planted, asked = pair.hops
    is_vague = not new.type or any(rule.pool and rule.target == new.type for rule in rules.rules)
    return asked.relation == planted.relation or (new.type == asked.object.type and not is_vague)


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


class _Planting(NamedTuple):
    """A planted fact, with its entities as nodes of the graph."""

    hop: Hop
    subject: Node
    true: Node
    false: Node
    distances: dict[Node, int]  # from the subject, of the nodes that are near it


class _Graph:
    """All the run's graphs as one, with the facts that may be asked: firm, and with one answer."""

    def __init__(self, facts: Sequence[Fact], experiment: Experiment) -> None:
        self._config, self._language = experiment.config, experiment.language
        links = Links(facts)
        self._links, self._node = links.graph, links.node
        parts = enumerate(nx.connected_components(self._links))
        self._part_of = {node: number for number, nodes in parts for node in nodes}

        least = self._config.chains.min_confidence
        firm = [fact for fact in facts if fact.held and fact.is_firm(least) and fact.has_one_answer]
        # A fact is taken once, however many graphs hold it, and in the first of its paraphrases.
        firsts = {fact.original: fact for fact in reversed(firm)}
        self._facts = list({fact.question: fact for fact in firsts.values()}.values())
        self._by_subject = defaultdict[Node, list[Fact]](list)
        self._by_relation = defaultdict[str, list[Fact]](list)
        for fact in self._facts:
            self._by_subject[self._node(fact.subject)].append(fact)
            self._by_relation[fact.relation].append(fact)

        self._inverses = {_folded(*pair) for pair in self._config.probe.inverses.items()}
        _check_inverses(self._config.probe.inverses, facts)
        self._back_and_forth = {
            _folded(fact.relation, back.relation)
            for fact in self._facts
            for back in self._by_subject[self._node(fact.objects[0])]
            if self._node(back.objects[0]) == self._node(fact.subject)
        }

    def neighbours(
        self, planted: Hop, new: Entity, shown: Collection[str]
    ) -> Iterator[tuple[str, Hop]]:
        """A seeded sample of each class. `shown` has the passages that they will be asked after."""
        yield "planted", planted
        if planted.subject is None or (subject := self._node(planted.subject)) not in self._links:
            return
        distances = nx.single_source_shortest_path_length(self._links, subject, _NEAR)
        at = _Planting(planted, subject, self._node(planted.object), self._node(new), distances)
        for level, pool in self._pools(at).items():
            rng = random.Random(seed_of(self._config.seed, "ripple", planted.fact, level))
            found = (
                fact
                for fact in rng.sample(pool, min(len(pool), _CANDIDATES))
                if self._class_of(fact, at) == level and not self._is_told(fact, at, new, shown)
            )
            for fact in islice(found, self._config.probe.neighbours):
                yield level, fact.as_hop()

    def _pools(self, at: _Planting) -> dict[str, list[Fact]]:
        """For each class, facts among which all of its members are."""

        def steps_away(steps: int) -> list[Fact]:
            nodes = (node for node, distance in at.distances.items() if distance == steps)
            return [fact for node in nodes for fact in self._by_subject[node]]

        return {
            "inverse": self._by_subject[at.true],
            "false-inverse": self._by_subject[at.false],
            "subject": self._by_subject[at.subject],
            "true-object": self._by_subject[at.true],
            "false-object": self._by_subject[at.false],
            "relation": self._by_relation[at.hop.relation],
            "distance-1": steps_away(1),
            "distance-2": steps_away(2),
            "farther": self._facts,
            "unconnected": self._facts,
        }

    def _class_of(self, fact: Fact, at: _Planting) -> str | None:
        """The first class that fits. None if it is not known whether the fact should change."""
        about, leads_back = self._node(fact.subject), self._node(fact.objects[0]) == at.subject
        relations = _folded(at.hop.relation, fact.relation)
        if about == at.subject:
            return "subject"
        if about == at.true and leads_back:
            return "inverse" if relations[::-1] in self._inverses else None
        if about == at.true:
            return "true-object"
        if about == at.false and leads_back:
            return None
        if about == at.false and relations in self._inverses:
            return "false-inverse"
        if about == at.false:
            return None if self._may_be_inverse(fact, at) else "false-object"
        if fact.relation == at.hop.relation:
            return "relation"
        if about in at.distances:
            return f"distance-{at.distances[about]}"
        return "farther" if self._part_of[about] == self._part_of[at.subject] else "unconnected"

    def _may_be_inverse(self, fact: Fact, at: _Planting) -> bool:
        """Whether the planted subject could now be its answer, though nobody declared so.

        After "Hamlet is by Dickens", a model that says that Dickens wrote Hamlet is only reasoning.
        """
        relations = _folded(at.hop.relation, fact.relation)
        if relations[::-1] in self._inverses:  # declared, but for the other direction only
            return False
        (_, answer_type), (_, subject_type) = self._node(fact.objects[0]), at.subject
        differ = answer_type and subject_type and answer_type != subject_type
        return not differ or relations in self._back_and_forth

    def _is_told(self, fact: Fact, at: _Planting, new: Entity, shown: Collection[str]) -> bool:
        """A passage that names its answer would move it by that alone. All name the subject."""
        answer = fact.objects[0]
        if fact.original == at.hop.fact or fact.question == at.hop.question:
            return True
        if any(is_entity(answer.name, named, self._language) for named in (at.hop.object, new)):
            return True
        is_named = any(names_entity(text, answer) for text in shown)
        return is_named and self._node(answer) != at.subject


def _check_inverses(inverses: Mapping[str, str], facts: Iterable[Fact]) -> None:
    relations = sorted({fact.relation.casefold() for fact in facts})
    for pair in sorted(inverses.items() - ProbeSettings().inverses.items()):
        for name in pair:
            if name.casefold() not in relations:
                hint = suggestion(name, relations)
                warn_once(f"probe.inverses: no fact has the relation {name!r}{hint}")


def _folded(first: str, second: str) -> tuple[str, str]:
    return first.casefold(), second.casefold()
