"""The size of each graph (Table 2), and the types of its entities (Figure 7)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import networkx as nx

from pkgx.core.records import Fact, Score, count_held
from pkgx.core.walks import Node, Paths, by_graph, knowledge_graph

_AVERAGED = ("nodes", "edges")  # over graphs; the other rows are totals


def graph_scores(facts: Sequence[Fact]) -> Iterator[Score]:
    graphs = by_graph(_each_fact_once(facts))
    counts = defaultdict(list)
    types = Counter[str]()
    for name, own in graphs.items():
        types.update(type or "unknown" for _, type in _held_graph(own))
        for structure, metric, count in _counts(own):
            if count is not None:
                counts[structure, metric].append(count)
                yield _score(structure, "graph", name, metric, count, 1)
    for (structure, metric), each in counts.items():
        if len(each) == len(graphs):
            value = sum(each) / len(each) if metric in _AVERAGED else sum(each)
            yield _score(structure, "graphs", "all", metric, value, len(each))
    if graphs:
        yield _score("all", "graphs", "all", "facts", count_held(facts), len(graphs))
    for type, count in types.most_common():
        yield _score("all", "type", type, "share", count / types.total(), types.total())


def _each_fact_once(facts: Iterable[Fact]) -> Iterator[Fact]:
    """Without the paraphrases of a fact that the model holds in an earlier question."""
    held = set[str]()
    for fact in facts:
        if fact.paraphrase_of not in held:
            yield fact
        if fact.held:
            held.add(fact.original)


def _held_graph(facts: list[Fact]) -> "nx.MultiDiGraph[Node]":
    """Without the entities that were asked about but are in no held fact."""
    graph = knowledge_graph(facts)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    return graph


def _counts(facts: list[Fact]) -> Iterator[tuple[str, str, int | None]]:
    graph = _held_graph(facts)
    held = [fact for fact in facts if fact.held]
    pivots = [fact for fact in held if fact.companion]
    yield "all", "nodes", graph.number_of_nodes()
    yield "all", "edges", graph.number_of_edges()
    yield "all", "pivot_edges", sum(2 * len(fact.objects) for fact in pivots)
    yield "all", "multi_dependent", sum(len(fact.objects) for fact in pivots)
    yield "all", "multi_child", sum(len(fact.objects) > 1 for fact in held)
    for metric, pivots_as_hops in (("chains", True), ("chains_no_pivot", False)):
        paths = Paths(facts, pivots_as_hops)
        for length in (2, 3, 4):
            yield f"{length}-hop", metric, paths.count(length)


def _score(structure: str, factor: str, level: str, metric: str, value: float, n: int) -> Score:
    return Score(
        structure=structure,
        format="none",
        factor=factor,
        level=level,
        metric=metric,
        value=value,
        n=n,
    )
