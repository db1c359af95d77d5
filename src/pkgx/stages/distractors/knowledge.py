"""What the graphs and the rules' pools offer to a distractor writer."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from pkgx.core.records import Entity, Fact, Hop, Relation
from pkgx.design.languages import Language
from pkgx.design.rules import Rule, Rules
from pkgx.judge import is_entity, mentions
from pkgx.judge.spelling import Words, without_article, words

FactSide = Literal["subject", "object"]
_RelationKey = tuple[str | None, str]
# A name is compared loosely with this many others, and by its spelling alone with the rest.
_PEERS_LOOKED_UP = 200


class Knowledge:
    """All the run's graphs together, since they are one model's."""

    def __init__(
        self, facts: Iterable[Fact], rules: Rules, language: Language | None = None
    ) -> None:
        self._rules, self._language = rules, language
        self._facts: defaultdict[_RelationKey, list[Fact]] = defaultdict(list)
        self._by_object: defaultdict[tuple[_RelationKey, Words], list[Fact]] = defaultdict(list)
        self._by_subject: defaultdict[tuple[_RelationKey, Words], list[Fact]] = defaultdict(list)
        self._by_alias: defaultdict[tuple[_RelationKey, Words], list[Fact]] = defaultdict(list)
        self._peer_names: dict[tuple[_RelationKey, FactSide, bool], set[Words]] = {}
        self._types: defaultdict[Words, set[str | None]] = defaultdict(set)
        # Dicts stand in for sets that keep their order, so that draws from them are repeatable.
        sides: defaultdict[tuple[_RelationKey, FactSide], dict[Entity, None]] = defaultdict(dict)
        typed: defaultdict[str | None, dict[Entity, None]] = defaultdict(dict)
        golds: defaultdict[_RelationKey, dict[Entity, None]] = defaultdict(dict)
        held: dict[str, Fact] = {}
        for fact in facts:
            if fact.truth:
                golds[_key(fact)][fact.objects[0]] = None
            if fact.held:
                held[fact.id] = fact
        for fact in held.values():
            key = _key(fact)
            self._facts[key].append(fact)
            self._by_subject[key, _spelling(fact.subject.name)].append(fact)
            for alias in fact.subject.aliases:
                self._by_alias[key, _spelling(alias)].append(fact)
            sides[key, "subject"][fact.subject] = typed[fact.subject.type][fact.subject] = None
            for entity in fact.objects:
                self._by_object[key, _spelling(entity.name)].append(fact)
                sides[key, "object"][entity] = typed[entity.type][entity] = None
        self._golds = {key: list(entities) for key, entities in golds.items()}
        self._sides = {key: list(entities) for key, entities in sides.items()}
        self.in_graph = {type: list(entities) for type, entities in typed.items()}
        named = [(type, name) for type in rules.types for name in rules.type(type).pool]
        named += [(rule.target, name) for rule in rules.rules for name in rule.pool]
        named += [(type, entity.name) for type in typed if type for entity in typed[type]]
        for type, name in named:
            self._types[_spelling(name)].add(type)

    def is_entity(self, name: str, entity: Entity) -> bool:
        return is_entity(name, entity, self._language)

    def rule(self, relation: Relation) -> Rule | None:
        return self._rules.find(*_key(relation))

    def facts_like(self, relation: Relation) -> list[Fact]:
        return self._facts[_key(relation)]

    def peers(self, hop: Hop, side: FactSide) -> list[Entity]:
        """The same relation's subjects or objects: a type such as `other` is too wide."""
        if hop.truth == "none" and side == "object":  # the model may hold no fact of the relation
            return self._golds.get(_key(hop), [])
        return self._sides.get((_key(hop), side), [])

    def is_peer(self, name: str, hop: Hop, side: FactSide) -> bool:
        peers, key = self.peers(hop, side), (_key(hop), side, hop.truth == "none")
        if key not in self._peer_names:
            self._peer_names[key] = {_spelling(own) for peer in peers for own in peer.names}
        return _spelling(name) in self._peer_names[key] or any(
            self.is_entity(name, peer) for peer in peers[:_PEERS_LOOKED_UP]
        )

    def pool(self, type: str | None, rule: Rule | None = None) -> list[Entity]:
        names = (rule and rule.pool) or self._rules.type(type).pool
        return [Entity(name=name, type=type) for name in names]

    def shift_types(self, hop: Hop, side: FactSide) -> list[str]:
        """The other types that have entities. Catch-all types, such as `other`, are left out."""
        old, rule = getattr(hop, side), self.rule(hop)
        alike = {old.type, rule.resembles if rule and side == "object" else None}
        alike |= {rule.target for rule in self._rules.rules if rule.pool}
        pooled = [name for name in self._rules.types if self._rules.type(name).pool]
        if old.type not in self._rules.type_names:  # imported: it may be a pool under another name
            peers = self.peers(hop, side)[:_PEERS_LOOKED_UP]
            alike |= {type for peer in peers for type in self.types_of(peer.name) if type in pooled}
            alike.add(old.type and old.type.lower())
        stocked = dict.fromkeys([*self.in_graph, *pooled])
        return [type for type in stocked if type and type not in alike]

    def types_of(self, name: str) -> set[str | None]:
        return self._types.get(_spelling(name), set())

    def objects(self, relation: Relation, subject: Entity) -> tuple[Entity, ...]:
        """What the graphs answer when the relation's question is asked about `subject`."""
        companion = relation.slots.get("companion")
        facts = self._by_subject[_key(relation), _spelling(subject.name)]
        alike = (fact for fact in facts if fact.slots.get("companion") == companion)
        return tuple(entity for fact in alike for entity in fact.objects)

    def holds(self, relation: Relation, subject: Entity, object: Entity) -> bool:
        """True even if only one sample named the object, as it may a flag's second color."""
        key = _key(relation)
        near = (
            *self._by_subject[key, _spelling(subject.name)],
            *self._by_alias[key, _spelling(subject.name)],
            *self._by_object[key, _spelling(object.name)][:_PEERS_LOOKED_UP],
        )
        return any(
            any(self.is_entity(object.name, held) for held in fact.objects)
            or any(mentions(sample, object.name) for sample in fact.samples)
            for fact in near
            if fact.slots.get("companion") == relation.slots.get("companion")
            and self.is_entity(subject.name, fact.subject)
        )


def _key(relation: Relation) -> _RelationKey:
    return relation.subject.type if relation.subject else None, relation.relation


def _spelling(name: str) -> Words:
    return without_article(words(name))
