"""The knowledge graphs: as GraphML, and for the page."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import networkx as nx

from pkgx.core.records import Fact
from pkgx.core.terminal import one_line, printable
from pkgx.core.walks import Edge, by_graph, knowledge_graph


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
    """For graph.js. A fact names its entities by their numbers."""
    found: list[dict[str, object]] = []
    for name, own in by_graph(facts).items():
        numbers = {node: number for number, node in enumerate(knowledge_graph(own))}
        entities = [(one_line(entity), one_line(type or "unknown")) for entity, type in numbers]
        held = [
            {
                "parents": [numbers[end.node] for end in (fact.subject, fact.companion) if end],
                "objects": [numbers[end.node] for end in fact.objects],
                "id": printable(fact.id),
                "question": one_line(fact.question),
                "confidence": fact.confidence,
            }
            for fact in own
            if fact.held
        ]
        found.append({"name": one_line(name), "entities": entities, "facts": held})
    return found
