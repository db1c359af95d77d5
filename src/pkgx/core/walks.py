"""Paths through a knowledge graph: counted, and drawn at random without listing them."""

import math
import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import networkx as nx

from pkgx.core.records import Fact, Slot
from pkgx.core.structures import Structure

Node = tuple[str, str | None]

_MAX_MISSES = 100_000  # draws in a row that repeat an entity, before a search gives up
_MAX_COUNTED = 2_000_000


class Edge(NamedTuple):
    """A fact as an edge. A pivot is an edge from each of its parents, told apart by `slot`."""

    source: Node
    target: Node
    fact: Fact
    slot: Slot


class DrawnHop(NamedTuple):
    """A fact of a drawn chain, with the slots that its parent hops fill."""

    fact: Fact
    slots: tuple[Slot, ...]


class _Block(NamedTuple):
    """The walks that share a start, or a pivot. A leg is (entity, length, leads away from it)."""

    pivot: Fact | None
    slots: tuple[Slot, ...]
    legs: list[tuple[Node, int, bool]]
    size: int


class SearchGaveUp(Exception):
    """Nearly every walk of this length repeats an entity. More chains may exist."""


def by_graph(facts: Iterable[Fact]) -> dict[str, list[Fact]]:
    graphs = defaultdict(list)
    for fact in facts:
        graphs[fact.graph].append(fact)
    return graphs


def knowledge_graph(facts: Iterable[Fact]) -> "nx.MultiDiGraph[Node]":
    """The held facts. Two relations between the same two entities are two edges."""
    graph: nx.MultiDiGraph[Node] = nx.MultiDiGraph()
    for fact in facts:
        graph.add_node(fact.subject.node)
        if not fact.held:
            continue
        for target in fact.objects:
            parents: dict[Slot, Node] = {"subject": fact.subject.node}
            if fact.companion:
                parents["companion"] = fact.companion.node
            for slot, source in parents.items():
                graph.add_edge(source, target.node, edge=Edge(source, target.node, fact, slot))
    return graph


class Paths:
    """One graph's chains.

    Walks are easy to count, and so to number. Drawing numbers without replacement, and skipping
    the walks that repeat an entity, gives simple paths uniformly, in memory that grows only with
    the draws.
    """

    def __init__(self, facts: Iterable[Fact], pivots_as_hops: bool) -> None:
        graph = knowledge_graph(facts)
        every: list[Edge] = [data["edge"] for *_, data in graph.edges(data=True)]
        edges = [edge for edge in every if edge.fact.has_one_answer]
        self._nodes = list(graph)
        self._pivots = [edge.fact for edge in edges if edge.slot == "companion"]
        self._out: defaultdict[Node, list[Edge]] = defaultdict(list)
        self._in: defaultdict[Node, list[Edge]] = defaultdict(list)
        for edge in edges:
            if edge.source != edge.target and (pivots_as_hops or not edge.fact.companion):
                self._out[edge.source].append(edge)
                self._in[edge.target].append(edge)
        self._walk_counts: dict[tuple[Node, int, bool], int] = {}

    def draw(self, shape: Structure, rng: random.Random) -> Iterator[list[DrawnHop]]:
        """Every chain of an N-hop or A-B-C structure, in random order."""
        blocks = self._blocks(shape)
        ends = list(accumulate(block.size for block in blocks))
        misses = 0
        for number in _shuffled(ends[-1] if ends else 0, rng):
            index = bisect_right(ends, number)
            chain = self._chain(blocks[index], number - (ends[index - 1] if index else 0))
            misses = 0 if chain else misses + 1
            if chain:
                yield chain
            elif misses * sum(shape.lengths) > 4 * _MAX_MISSES:
                raise SearchGaveUp

    def at_most(self, shape: Structure) -> int:
        """A quick bound on the chains of a structure: it counts those that repeat an entity too."""
        return sum(block.size for block in self._blocks(shape))

    def count(self, length: int) -> int | None:
        """How many simple paths of this length there are, or None if too many to count."""
        if sum(self._walks(node, length - 1, True) for node in self._nodes) > _MAX_COUNTED:
            return None

        def extend(path: tuple[Node, ...]) -> int:
            onward = [edge.target for edge in self._out[path[-1]] if edge.target not in path]
            if len(path) == length:
                return len(onward)
            return sum(extend((*path, node)) for node in onward)

        return sum(extend((node,)) for node in self._nodes)

    def _blocks(self, shape: Structure) -> list[_Block]:
        if shape.family == "multi-dependent":
            return self._pivot_blocks(*shape.lengths)
        [length] = shape.lengths
        return [self._block(None, (), [(node, length, True)]) for node in self._nodes]

    def _pivot_blocks(self, a: int, b: int, c: int) -> list[_Block]:
        # With parents of one length, swapping them would only ask the same facts in another order.
        orders: list[tuple[Slot, Slot]] = [("subject", "companion")]
        if a != b:
            orders.append(("companion", "subject"))
        blocks = []
        for pivot in self._pivots:
            for slots in orders:
                first, second = (getattr(pivot, slot).node for slot in slots)
                legs = [(first, a, False), (second, b, False), (pivot.objects[0].node, c, True)]
                blocks.append(self._block(pivot, slots, legs))
        return blocks

    def _block(
        self, pivot: Fact | None, slots: tuple[Slot, ...], legs: list[tuple[Node, int, bool]]
    ) -> _Block:
        return _Block(pivot, slots, legs, math.prod(self._walks(*leg) for leg in legs))

    def _chain(self, block: _Block, number: int) -> list[DrawnHop] | None:
        """The chain with this number in its block, unless it repeats an entity."""
        entities, chain = [], []
        for node, length, forward in block.legs:
            number, own = divmod(number, self._walks(node, length, forward))
            walk = self._walk(node, length, forward, own)
            entities += [node, *(edge.target if forward else edge.source for edge in walk)]
            follows_pivot = block.pivot is not None and forward
            if block.pivot and follows_pivot:
                chain.append(DrawnHop(block.pivot, block.slots))
            for index, edge in enumerate(walk if forward else reversed(walk)):
                chain.append(DrawnHop(edge.fact, (edge.slot,) if index or follows_pivot else ()))
        return chain if len(set(entities)) == len(entities) else None

    def _walks(self, node: Node, length: int, forward: bool) -> int:
        """How many walks of this length start at the node, or end at it."""
        if length == 0:
            return 1
        key = (node, length, forward)
        if key not in self._walk_counts:
            onward = (end for _, end in self._onward(node, forward))
            self._walk_counts[key] = sum(self._walks(end, length - 1, forward) for end in onward)
        return self._walk_counts[key]

    def _walk(self, node: Node, length: int, forward: bool, number: int) -> list[Edge]:
        walk = []
        for left in reversed(range(length)):
            for edge, end in self._onward(node, forward):
                if number < (walks := self._walks(end, left, forward)):
                    walk.append(edge)
                    node = end
                    break
                number -= walks
        return walk

    def _onward(self, node: Node, forward: bool) -> Iterator[tuple[Edge, Node]]:
        if forward:
            return ((edge, edge.target) for edge in self._out[node])
        return ((edge, edge.source) for edge in self._in[node])


def _shuffled(count: int, rng: random.Random) -> Iterator[int]:
    """A Fisher-Yates shuffle of `range(count)` that stores only what it has moved."""
    moved: dict[int, int] = {}
    for last in reversed(range(count)):
        pick = rng.randrange(last + 1)
        yield moved.get(pick, pick)
        moved[pick] = moved.pop(last, last)
