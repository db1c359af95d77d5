"""The knowledge graphs: as GraphML, and laid out for the page."""

from collections.abc import Sequence
from itertools import count, islice
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Fact
from pkgx.core.terminal import printable
from pkgx.core.walks import Edge, Node, by_graph, knowledge_graph
from pkgx.report.render.text import one_line

_MOST_DRAWN = 600  # in each graph: the layout's cost grows with the square
_STEPS = 150


def graphml(facts: Sequence[Fact]) -> str:
    """Every graph in one file. A pivot is an edge from each of its parents, with one `fact` id."""
    whole: nx.MultiDiGraph[int] = nx.MultiDiGraph()
    edge_ids = count()  # GraphML wants them unique in the whole file
    for name, own in by_graph(facts).items():
        graph = knowledge_graph(own)
        numbers = {node: number for number, node in enumerate(graph, len(whole))}
        for (entity, type), number in numbers.items():
            whole.add_node(number, **_attributes(label=entity, type=type, graph=name))
        for source, target, data in graph.edges(data=True):
            edge: Edge = data["edge"]
            attributes = _attributes(
                label=edge.fact.relation,
                question=edge.fact.question,
                confidence=edge.fact.confidence,
                fact=edge.fact.id,
                slot=edge.slot,
            )
            whole.add_edge(numbers[source], numbers[target], next(edge_ids), **attributes)
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(whole), ""])


def _attributes(**values: str | float | None) -> dict[str, Any]:
    """GraphML has no null, and XML no control characters."""
    return {
        key: one_line(value) if isinstance(value, str) else value
        for key, value in values.items()
        if value is not None
    }


def pictures(facts: Sequence[Fact]) -> list[dict[str, object]]:
    """For graph.js. An entity is [name, type, x, y], and has no x or y if it is not drawn."""
    found: list[dict[str, object]] = []
    for name, own in by_graph(facts).items():
        graph = knowledge_graph(own)
        numbers = {node: number for number, node in enumerate(graph)}
        places = _layout(graph)
        entities = [
            [one_line(node[0]), one_line(node[1] or "unknown"), *places.get(node, ())]
            for node in graph
        ]
        held = [
            {
                "parents": [numbers[one.node] for one in (fact.subject, fact.companion) if one],
                "objects": [numbers[one.node] for one in fact.objects],
                "id": printable(fact.id),
                "question": one_line(fact.question),
                "confidence": fact.confidence,
            }
            for fact in own
            if fact.held
        ]
        found.append({"name": one_line(name), "entities": entities, "facts": held})
    return found


def _layout(graph: "nx.MultiDiGraph[Node]") -> dict[Node, list[float]]:
    """Places, in units of one edge, for the entities nearest the root."""
    joined: nx.Graph[Node] = nx.Graph(graph)
    if joined.number_of_edges():  # a table's unknown subjects would crowd out its known facts
        joined.remove_nodes_from(list(nx.isolates(joined)))
    root, rank = next(iter(joined)), {node: number for number, node in enumerate(joined)}
    for part in list(nx.connected_components(joined)):  # unseen ties keep loose parts in view
        if root not in part:
            joined.add_edge(root, min(part, key=rank.__getitem__))
    near = set(islice(nx.bfs_tree(joined, root), _MOST_DRAWN))
    joined.remove_nodes_from(set(joined) - near)
    drawn = list(nx.dfs_preorder_nodes(joined, root))
    lengths = dict(nx.all_pairs_shortest_path_length(joined))
    places = _relax(np.array([[lengths[a][b] for b in drawn] for a in drawn], dtype=float))
    return {
        node: [round(place.real, 2), round(place.imag, 2)]
        for node, place in zip(drawn, places, strict=True)
    }


def _relax(hops: NDArray[np.float64]) -> list[complex]:
    """Points whose distances come close to `hops`, by stress majorization from a circle.

    networkx's Kamada-Kawai has the same aim, but takes seconds for each graph on a busy machine.
    """
    points = np.exp(2j * np.pi * np.arange(len(hops)) / len(hops)) * hops.max() / 2
    weights = (hops > 0) / np.maximum(hops, 1) ** 2
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    for _ in range(_STEPS):
        apart = points[:, None] - points
        wished = points + apart * (hops / np.maximum(np.abs(apart), 1e-9))
        points = (weights * wished).sum(axis=1)
    return [complex(point) for point in points]
