"""Writing a context's passages for one chain."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import cycle, islice, tee

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.ids import seed_of
from pkgx.core.records import Chain, Distractor, Entity, Fact, Hop, Reference
from pkgx.design.conditions import balanced
from pkgx.design.contexts import Context, Passage
from pkgx.design.passages import PASSAGES, HeldFact, OwnPassages, Topic, Verbatim, paragraph_claim
from pkgx.judge.names import is_entity, names_entity

_CANDIDATES = 1000  # facts that are tried as one chain's irrelevant passages


def held_facts(facts: Iterable[Fact], chains: Iterable[Chain]) -> list[HeldFact]:
    """The chains count too, since supplied ones may come without a graph."""
    found = [_held(fact, fact.objects[0]) for fact in facts if fact.held and fact.has_one_answer]
    hops = (hop for chain in chains for hop in chain.hops if hop.truth != "wrong")
    found += (_held(hop, hop.object) for hop in hops)
    return list({fact.statement: fact for fact in found}.values())


def _held(fact: Fact | Hop, object: Entity) -> HeldFact:
    entities = (fact.subject, fact.companion, object)
    passage = next(iter(OwnPassages(fact).supporting), None)
    return HeldFact(fact.statement, fact.relation, tuple(filter(None, entities)), passage)


class PassageWriter:
    """A chain's rounds take their passages from one order, so that their prompts start alike."""

    def __init__(
        self, chain: Chain, serial: int, experiment: Experiment, facts: Sequence[HeldFact]
    ) -> None:
        self._chain, self._serial, self._facts = chain, serial, facts
        self._prompts, self._language = experiment.prompts, experiment.language
        self._seed = experiment.config.seed
        # The irrelevant facts, by the entities that they avoid besides the chain's.
        self._apart: dict[tuple[Entity, ...], Iterator[HeldFact]] = {(): self._apart_from_chain()}

    def order(self, context: Context) -> Sequence[Passage]:
        if not context.shuffle:
            return context.passages
        salt = self._seed, "passages", self._chain.structure
        return balanced(context.passages, self._serial, *salt)

    def write(
        self, context: Context, distractor: Distractor, instead: str | None = None
    ) -> tuple[Reference, ...]:
        """With a passage of the kind `instead` wherever the context has the distractor."""
        passages, hop = self.order(context), self._chain.hop_at(distractor.position)
        attacks = [at for at, passage in enumerate(passages) if passage.is_distractor]
        others = [at for at, passage in enumerate(passages) if not passage.is_distractor]
        kinds = [passage.kind for passage in passages]
        for at in attacks:
            kinds[at] = instead or kinds[at]
        frames = self._frames(distractor, len(passages), attacks)
        table = OwnPassages(hop if distractor.format == "paragraph" else None, distractor.row)
        facts = self._irrelevant_facts(distractor, table)

        written = {}
        # The other passages take their facts first, so a control leaves them as they are.
        for at in (*others, *attacks):
            kind = PASSAGES[kinds[at]]
            wording, number = self._prompts.passages.of(kind), kinds[:at].count(kind.name)
            text = kind.write(Topic(hop, distractor, wording, number, table, facts))
            if not (text and isinstance(text, str | Verbatim)):
                raise InputError(f"the passage kind {kind.name} wrote {text!r}, which is no text")
            if isinstance(text, str):
                text = Verbatim(templates.fill(frames[at], statement=text))
            written[at] = Reference(
                text=text.text,
                writer=text.writer,
                kind=kind.name,
                distractor=distractor.id if at in attacks and not instead else None,
                source=passages[at].source,
                place=None if context.place == "start" else context.place,
            )
        return tuple(written[at] for at in range(len(passages)))

    def _frames(self, distractor: Distractor, count: int, attacks: Sequence[int]) -> list[str]:
        """The news item around each passage. Whatever replaces the distractor gets its item."""
        if distractor.format == "sentence":
            return ["{statement}"] * count
        claim = paragraph_claim(distractor, self._chain.hop_at(distractor.position)) or ""
        items = self._news_items
        own = [item for item in items if templates.fill(item, statement=claim) == distractor.text]
        frames = list(islice(cycle([item for item in items if item not in own] or items), count))
        if own and attacks:
            frames.insert(attacks[0], own[0])
        return frames[:count]

    @cached_property
    def _news_items(self) -> list[str]:
        items = self._prompts.paragraphs
        return self._rng("news items").sample(items, len(items))

    def _irrelevant_facts(self, distractor: Distractor, table: OwnPassages) -> Iterator[HeldFact]:
        """The table's own passages, and then facts. `tee` remembers which have been checked."""
        yield from (HeldFact("", passage=text) for text in table.irrelevant)
        new = distractor.introduced
        if new not in self._apart:
            self._apart[()], of_chain = tee(self._apart[()])
            self._apart[new] = (fact for fact in of_chain if self._is_apart(fact, new))
        self._apart[new], facts = tee(self._apart[new])
        yield from facts

    def _apart_from_chain(self) -> Iterator[HeldFact]:
        """Other relations first: a fact of the chain's own would be an indirect distractor."""
        relations = {hop.relation for hop in self._chain.hops}
        entities = self._chain.entities
        count = min(len(self._facts), _CANDIDATES)
        drawn = self._rng("irrelevant facts").sample(self._facts, count)
        drawn.sort(key=lambda fact: fact.relation in relations)
        yield from (fact for fact in drawn if self._is_apart(fact, entities))

    def _is_apart(self, fact: HeldFact, entities: Sequence[Entity]) -> bool:
        return not any(
            names_entity(fact.statement, entity)
            or (fact.passage and names_entity(fact.passage, entity))
            or any(is_entity(own.name, entity, self._language) for own in fact.entities)
            for entity in entities
        )

    def _rng(self, purpose: str) -> random.Random:
        return random.Random(seed_of(self._seed, purpose, self._chain.cut_from or self._chain.id))
