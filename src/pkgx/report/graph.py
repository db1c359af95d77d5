"""The knowledge graphs: as GraphML, and laid out for the page."""

from collections.abc import Sequence
from itertools import count, islice
from typing import Any

import networkx as nx

from pkgx.paths import Node, by_graph, knowledge_graph
from pkgx.records import Fact
from pkgx.report.plain import one_line

_MOST_DRAWN = 600  # in each graph: the layout's cost grows with the square


def graphml(facts: Sequence[Fact]) -> str:
    """Every graph in one file. A pivot is an edge from each of its parents, with one `fact` id."""
    whole: nx.MultiDiGraph[int] = nx.MultiDiGraph()
    edge_ids = count()  # GraphML wants them unique in the whole file
    for name, own in by_graph(facts).items():
        graph = knowledge_graph(own)
        numbers = {node: number for number, node in enumerate(graph, len(whole))}
        for (entity, type), number in numbers.items():
            whole.add_node(number, **_attributes(label=entity, type=type, graph=name))
        for source, target, step in graph.edges(data="step"):
            attributes = _attributes(
                label=step.fact.relation,
                question=step.fact.question,
                confidence=step.fact.confidence,
                fact=step.fact.id,
                slot=step.slot,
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
                "question": one_line(fact.question),
                "confidence": fact.confidence,
            }
            for fact in own
            if fact.held
        ]
        found.append({"name": one_line(name), "entities": entities, "facts": held})
    return found


def _layout(graph: "nx.MultiDiGraph[Node]") -> dict[Node, list[float]]:
    """Places from -1 to 1, for the entities nearest the root."""
    joined: nx.Graph[Node] = nx.Graph(graph)
    root, rank = next(iter(joined)), {node: number for number, node in enumerate(joined)}
    for part in list(nx.connected_components(joined)):  # unseen ties keep loose parts in view
        if root not in part:
            joined.add_edge(root, min(part, key=rank.__getitem__))
    drawn = list(islice(nx.bfs_tree(joined, root), _MOST_DRAWN))
    numbers = {node: number for number, node in enumerate(drawn)}
    numbered = nx.empty_graph(len(drawn))
    numbered.add_edges_from((numbers[a], numbers[b]) for a, b in joined.subgraph(drawn).edges)
    places = nx.kamada_kawai_layout(numbered)
    return {node: [round(float(x), 3) for x in places[numbers[node]]] for node in drawn}
