"""A released graph, a node to a line, as facts."""

from collections import defaultdict
from pathlib import Path

from pydantic import TypeAdapter

from pkgx.core.ids import fact_id
from pkgx.core.records import Entity, Fact
from pkgx.importers.release.files import Header, ReleasedNode, damaged, parse, read_lines
from pkgx.importers.wording import template_of

_HEADER = TypeAdapter(Header)
_NODE = TypeAdapter(ReleasedNode)

# A question, and the nodes that it is about: one, or the two parents of a pivot.
_Asked = tuple[str, tuple[int, ...]]


def read_graph(path: Path) -> list[Fact]:
    nodes = _read_nodes(path)
    entities = {node.id: Entity(name=node.concept, type=node.type) for node in nodes}
    answers: dict[_Asked, dict[int, None]] = defaultdict(dict)
    relations: dict[_Asked, str] = {}
    # The release kept one edge for each pair of nodes, so only these lists have every pivot and
    # every child. The edges that a pivot did leave at its parents are copies.
    pivots = {question: parents for node in nodes for parents, question in node.multi_parents}
    for node in nodes:
        edges = [(question, child) for child, (_, question) in node.children.items()]
        edges += [(question, child) for ids, question in node.multi_children for child in ids]
        for question, child in edges:
            answers[question, pivots.get(question, (node.id,))][child] = None
        for parents, question in node.multi_parents:
            answers[question, parents][node.id] = None
        for relation, question in node.children.values():
            relations[question, (node.id,)] = relation

    facts = []
    for (question, about), children in answers.items():
        subject, *others = (entities[node_id] for node_id in about)
        companion = others[0] if others else None
        objects = tuple(entities[child] for child in children)
        template = template_of(question, subject=subject, companion=companion)
        facts.append(
            Fact(
                id=fact_id(question, (one.name for one in objects)),
                graph=nodes[0].concept,
                subject=subject,
                companion=companion,
                relation=relations.get((question, about)) or template or question,
                objects=objects,
                question=question,
                question_template=template,
            )
        )
    return facts


def _read_nodes(path: Path) -> list[ReleasedNode]:
    header, *lines = read_lines(path)
    expected = parse(_HEADER, *header).nodes_num
    nodes = [parse(_NODE, *line) for line in lines]
    known = {node.id for node in nodes}
    if len(known) != expected or len(nodes) != expected or not nodes:
        place, _ = (header, *lines)[-1]
        raise damaged(place, f"{len(known)} nodes where the header promises {expected}")
    for (place, _), node in zip(lines, nodes, strict=True):
        lists = [ids for ids, _ in (*node.multi_parents, *node.multi_children)]
        if unknown := set(node.children).union(*lists) - known:
            raise damaged(place, f"there is no node {min(unknown)}")
    return nodes
