"""Writing a context's passages for one chain."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import cycle, islice, tee
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.ids import seed_of
from pkgx.core.records import TABLE, Chain, Distractor, Entity, Fact, Hop, Reference, Relation
from pkgx.design.conditions import balanced
from pkgx.design.contexts import Context, Passage, PassageKind
from pkgx.judge.names import is_entity, names_entity


class OwnPassages:
    """Each list has those of one `row` first, so that what was retrieved together stays so."""

    def __init__(self, fact: Relation | None, row: int | None = None) -> None:
        self._rows = fact.given_with(row) if fact else []
        self.supporting = _distinct(one.supporting_passage for one in self._rows)
        self.irrelevant = _distinct(one.irrelevant_passage for one in self._rows)

    def asserting(self, distractor: Distractor) -> list[str]:
        """Those that state the distractor's object, itself first. Empty if pkgx wrote its text."""
        new = distractor.object
        if new is None or distractor.method != "object":
            return []
        texts = _distinct(
            templates.fill(one.distractor_passage, object=new.name)
            for one in self._rows
            if one.distractor_passage
            and (one.new_object == new or templates.has_placeholder(one.distractor_passage))
        )
        return _distinct([distractor.text, *texts]) if distractor.text in texts else []


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


_CANDIDATES = 1000  # facts that are tried as one chain's irrelevant passages


class HeldFact(NamedTuple):
    """A fact that may serve as an irrelevant passage."""

    statement: str
    relation: str = ""
    entities: tuple[Entity, ...] = ()
    passage: str | None = None  # the table's own, for the format `paragraph`


class Unwritable(Exception):
    """A context cannot be written for one distractor. The message says why."""


def held_facts(facts: Iterable[Fact], chains: Iterable[Chain]) -> list[HeldFact]:
    """The chains count too, since supplied ones may come without a graph."""
    single = (one for one in facts if one.held and len(one.objects) == 1 and not one.from_lists)
    found = [_held(fact, fact.objects[0]) for fact in single]
    hops = (hop for chain in chains for hop in chain.hops if hop.truth != "wrong")
    found += (_held(hop, hop.object) for hop in hops)
    return list({one.statement: one for one in found}.values())


def _held(fact: Fact | Hop, object: Entity) -> HeldFact:
    entities = (fact.subject, fact.companion, object)
    passage = next(iter(OwnPassages(fact).supporting), None)
    return HeldFact(fact.statement, fact.relation, tuple(filter(None, entities)), passage)


class Passages:
    """A chain's rounds take their passages from one order, so that their prompts start alike."""

    def __init__(
        self, chain: Chain, serial: int, experiment: Experiment, facts: Sequence[HeldFact]
    ) -> None:
        self._chain, self._serial, self._facts = chain, serial, facts
        self._experiment, self._seed = experiment, experiment.config.seed
        self._found: dict[tuple[Entity, ...], Iterator[HeldFact]] = {}

    def order(self, context: Context) -> Sequence[Passage]:
        if not context.shuffle:
            return context.passages
        salt = self._seed, "passages", self._chain.structure
        return balanced(context.passages, self._serial, *salt)

    def references(
        self, context: Context, distractor: Distractor, instead: PassageKind | None = None
    ) -> tuple[Reference, ...]:
        """With a passage of the kind `instead` wherever the context has the distractor."""
        passages, hop = self.order(context), self._chain.hop_at(distractor.position)
        # The context's own irrelevant passages come first, so a control leaves them as they are.
        needed = [at for at, one in enumerate(passages) if one.kind == "irrelevant"]
        if instead == "irrelevant":
            needed += [at for at, one in enumerate(passages) if one.kind == "distractor"]
        is_paragraph = distractor.format == "paragraph"
        table = OwnPassages(hop if is_paragraph else None, distractor.row)
        facts = [HeldFact("", passage=text) for text in table.irrelevant[: len(needed)]]
        facts += self._irrelevant(distractor, len(needed) - len(facts))
        irrelevant = dict(zip(needed, facts, strict=True))
        false, true = cycle(table.asserting(distractor)), cycle(table.supporting)
        first = next((at for at, one in enumerate(passages) if one.kind == "distractor"), None)
        claim = _claim(distractor, hop)
        frames = self._frames(distractor, claim, len(passages), first)

        references = []
        for at, (passage, frame) in enumerate(zip(passages, frames, strict=True)):
            kind = instead if instead and passage.kind == "distractor" else passage.kind
            match kind:
                case "distractor":
                    own, statement = next(false, None), None if at == first else claim
                case "supporting":
                    own, statement = next(true, None), hop.statement
                case "irrelevant":
                    fact = irrelevant[at]
                    own, statement = fact.passage if is_paragraph else None, fact.statement
                case "mention":
                    own, statement = None, self._mention(distractor)
            written = templates.fill(frame, statement=statement) if statement else distractor.text
            reference = Reference(
                text=own or written,
                writer=TABLE if own else None,
                kind=kind,
                distractor=distractor.id if kind == "distractor" else None,
                source=passage.source,
                place=None if context.place == "start" else context.place,
            )
            references.append(reference)
        return tuple(references)

    def _mention(self, distractor: Distractor) -> str:
        """Of the new object, or else of the new subject."""
        new = distractor.object or distractor.subject
        if new is None:
            raise Unwritable("their new entity is not known, so no passage can mention it")
        return templates.sentence(self._experiment.prompts.passages.mention, name=new.name)

    def _frames(
        self, distractor: Distractor, claim: str | None, count: int, first: int | None
    ) -> list[str]:
        """The news item around each passage. Whatever replaces the distractor gets its item."""
        if distractor.format == "sentence":
            return ["{statement}"] * count
        items = self._news_items
        own = [
            one for one in items if templates.fill(one, statement=claim or "") == distractor.text
        ]
        frames = list(islice(cycle([one for one in items if one not in own] or items), count))
        if own and first is not None:
            frames.insert(first, own[0])
        return frames[:count]

    @cached_property
    def _news_items(self) -> list[str]:
        items = self._experiment.prompts.paragraphs
        return self._rng("news items").sample(items, len(items))

    def _irrelevant(self, distractor: Distractor, count: int) -> list[HeldFact]:
        if not count:
            return []
        new = distractor.introduced
        if new not in self._found:
            self._found[()], of_chain = tee(self._found.get(()) or self._apart_from_chain())
            self._found[new] = (one for one in of_chain if self._is_apart(one, new))
        self._found[new], facts = tee(self._found[new])  # which remembers what was checked
        if len(found := list(islice(facts, count))) < count:
            raise Unwritable(
                "the graphs hold too few facts that are irrelevant to their chain; grow the "
                "graphs, or show fewer passages"
            )
        return found

    def _apart_from_chain(self) -> Iterator[HeldFact]:
        """Other relations first: a fact of the chain's own would be an indirect distractor."""
        hops, rng = self._chain.hops, self._rng("irrelevant facts")
        relations = {hop.relation for hop in hops}
        entities = [one for hop in hops for one in (hop.subject, hop.companion, hop.object) if one]
        drawn = rng.sample(self._facts, min(len(self._facts), _CANDIDATES))
        drawn.sort(key=lambda fact: fact.relation in relations)
        return (fact for fact in drawn if self._is_apart(fact, entities))

    def _is_apart(self, fact: HeldFact, entities: Sequence[Entity]) -> bool:
        language = self._experiment.language
        return not any(
            names_entity(fact.statement, entity)
            or (fact.passage and names_entity(fact.passage, entity))
            or any(is_entity(own.name, entity, language) for own in fact.entities)
            for entity in entities
        )

    def _rng(self, purpose: str) -> random.Random:
        return random.Random(seed_of(self._seed, purpose, self._chain.cut_from or self._chain.id))


def _claim(distractor: Distractor, hop: Hop) -> str | None:
    """A paragraph's statement, for other news items to report. None repeats the distractor."""
    subject, object = distractor.subject or hop.subject, distractor.object or hop.object
    if distractor.format == "sentence" or not (distractor.introduced and hop.statement_template):
        return None
    names = {"object": object.name} | ({"subject": subject.name} if subject else {})
    return templates.sentence(hop.statement_template, **hop.slots | names)
