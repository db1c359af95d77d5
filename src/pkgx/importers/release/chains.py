"""Released graphs, chains and distractors. Subjects and relations come from the graphs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from pkgx.core.ids import digest, distractor_id, fact_id
from pkgx.core.records import Chain, Distractor, Entity, Fact, Hop, Slot
from pkgx.core.structures import structure
from pkgx.importers.release import files
from pkgx.importers.release.files import (
    Header,
    Release,
    ReleasedHop,
    ReleasedNode,
    damaged,
    parse,
    read_lines,
)
from pkgx.importers.wording import template_of

WRITER = "release"

_HEADER = TypeAdapter(Header)
_NODE = TypeAdapter(ReleasedNode)
_LINE = TypeAdapter(dict[str, list[ReleasedHop]])
_SLOTS: tuple[Slot, ...] = ("subject", "companion")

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
                id=fact_id(question, (entity.name for entity in objects)),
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


@dataclass(frozen=True)
class ReleasedChain:
    chain: Chain
    lines: list[ReleasedHop]

    def cut(self) -> "ReleasedChain":
        return ReleasedChain(self.chain.last_two_hops(), self.lines[-2:])

    def distractors(self) -> Iterator[Distractor]:
        for position, line in zip(self.chain.positions, self.lines, strict=True):
            for (method, degree), texts in zip(files.KINDS.values(), line[3:], strict=True):
                sentence, names, paragraph = texts
                roles = ("subject", "object") if method == "indirect" else (method,)
                named = zip(roles, names, strict=False)
                new = {role: Entity(name=name) for role, name in named if name.strip()}
                for format in files.formats(self.chain.structure):
                    text = sentence if format == "sentence" else paragraph
                    yield Distractor(
                        id=distractor_id(self.chain.id, position, method, degree, format),
                        chain=self.chain.id,
                        position=position,
                        method=method,
                        degree=degree,
                        format=format,
                        text=text,
                        subject=new.get("subject"),
                        object=new.get("object"),
                        writer=WRITER,
                        dropped=None if text.strip() else "the release has no text for it",
                    )


class FactIndex:
    """The graphs' facts, by their question and answer."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._facts: dict[tuple[str, str], dict[str, list[Fact]]] = defaultdict(dict)
        for fact in facts:
            for answer in fact.objects:
                self._facts[fact.question, answer.name].setdefault(fact.graph, []).append(fact)

    def graph_of(self, lines: list[ReleasedHop]) -> str | None:
        """The first graph that holds every hop. The release does not say which one it drew from."""
        holders = [self._facts[line[:2]] for line in lines]
        return next((graph for graph in holders[0] if all(graph in held for held in holders)), None)

    def find(self, line: ReleasedHop, graph: str | None, parents: list[Entity]) -> Fact | None:
        """The hop's fact, if one is about the entities that lead to it."""
        holders = self._facts[line[:2]]
        wanted = Counter(parent.name for parent in parents)
        facts = holders[graph] if graph else [fact for held in holders.values() for fact in held]
        return next((fact for fact in facts if wanted <= Counter(fact.slots.values())), None)


def read_chains(release: Release, name: str, index: FactIndex) -> list[ReleasedChain]:
    chains = []
    seen: Counter[str] = Counter()
    segments = files.segments(name)
    for place, text in files.read_lines(release.chains(name)):
        parts = files.parse(_LINE, place, text)
        if {key: len(hops) for key, hops in parts.items() if hops} != segments:
            raise files.damaged(place, f"it is no {name} chain")
        lines = [line for key in segments for line in parts[key]]
        graph = index.graph_of(lines)
        hops: list[Hop] = []
        for line, parents in zip(lines, structure(name).parents, strict=True):
            answers = {parent: hops[parent].object for parent in parents}
            hops.append(_hop(line, answers, index.find(line, graph, list(answers.values()))))
        # Some chains were drawn twice, and the paper's tables count both.
        content = digest(release.model, name, [hop.fact for hop in hops])
        seen[content] += 1
        chain = Chain(
            id=digest(content, seen[content]), structure=name, graph=graph, hops=tuple(hops)
        )
        chains.append(ReleasedChain(chain, lines))
    return chains


def _hop(line: ReleasedHop, parents: dict[int, Entity], fact: Fact | None) -> Hop:
    question, name, statement = line[:3]
    entities: dict[Slot, Entity | None] = dict(zip(_SLOTS, parents.values(), strict=False))
    answer = Entity(name=name)
    if fact:
        entities = {"subject": fact.subject, "companion": fact.companion}
        answer = next(entity for entity in fact.objects if entity.name == name)
    needs: dict[Slot, int] = {}
    for index, parent in parents.items():
        free = ((slot, entity) for slot, entity in entities.items() if entity and slot not in needs)
        needs[next(slot for slot, entity in free if entity.name == parent.name)] = index
    subject, companion = entities.get("subject"), entities.get("companion")
    template = template_of(question, subject=subject, companion=companion) if subject else None
    stated = template_of(statement, subject=subject, companion=companion, object=answer)
    return Hop(
        fact=fact_id(question, [name]),
        subject=subject,
        companion=companion,
        relation=fact.relation if fact else template or question,
        object=answer,
        question=question,
        question_template=template,
        statement=statement,
        statement_template=stated if subject else None,
        needs=needs,
    )
