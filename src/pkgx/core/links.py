"""All of a run's graphs as one, with no directions. Ripple measures its distances in it."""

from collections.abc import Iterable
from itertools import product

import networkx as nx

from pkgx.core.records import Entity, Fact
from pkgx.core.walks import Node


class Links:
    """A held fact links its subject with each of its answers. Names match in any case."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        held = [fact for fact in facts if fact.held]
        self._subjects = {_name(fact.subject): _typed(fact.subject) for fact in reversed(held)}
        self._subject_types = {fact.subject.type for fact in held}
        self.graph: nx.Graph[Node] = nx.Graph()
        self.names: dict[Node, str] = {}  # as the first fact spells each
        for fact in held:
            for ends in product(filter(None, (fact.subject, fact.companion)), fact.objects):
                self.graph.add_edge(*map(self.node, ends))
                for entity in ends:
                    self.names.setdefault(self.node(entity), entity.name)

    def node(self, entity: Entity) -> Node:
        """An answer with no type, or a catch-all one, stands for any subject of its name."""
        if entity.type in self._subject_types:
            return _typed(entity)
        return self._subjects.get(_name(entity), _typed(entity))

    def path(self, start: Node, end: Node) -> list[Node]:
        """A shortest one. It is empty if there is none."""
        try:
            return nx.shortest_path(self.graph, start, end)
        except (nx.NodeNotFound, nx.NetworkXNoPath):
            return []


def _name(entity: Entity) -> str:
    return entity.name.casefold().removeprefix("the ")


def _typed(entity: Entity) -> Node:
    return _name(entity), entity.type
