"""What a distractor writer is given, what it hands back, and what makes that valid."""

import random
from dataclasses import dataclass
from typing import Protocol

from pkgx.core import templates
from pkgx.core.ids import digest, distractor_id, seed_of
from pkgx.core.records import Chain, Degree, Distractor, Entity, Format, Hop, Method
from pkgx.judge import mentions
from pkgx.judge.names import names_entity
from pkgx.models.assistant import Invalid
from pkgx.stages.distractors.knowledge import FactSide, Knowledge


@dataclass(frozen=True)
class Target:
    """One hop of a chain, and the kind of distractor to aim at it."""

    chain: Chain
    index: int
    method: Method
    degree: Degree
    row: int | None = None  # the index in the hop's `given`, where a table has its own distractor

    @property
    def hop(self) -> Hop:
        return self.chain.hops[self.index]

    @property
    def subject(self) -> Entity:
        if self.hop.subject is None:
            raise Invalid("the hop's subject is not known")
        return self.hop.subject

    @property
    def replaced(self) -> tuple[FactSide, ...]:
        """The parts of the fact that get a new entity."""
        return ("subject", "object") if self.method == "indirect" else (self.method,)

    @property
    def own_object(self) -> Entity | None:
        return None if self.row is None else self.hop.given_with(self.row)[0].new_object

    @property
    def own_passage(self) -> str | None:
        """The table's template. One with a placeholder serves for an object of any type."""
        rows = self.hop.given_with(self.row)
        if self.row is not None:
            return rows[0].distractor_passage
        passages = filter(None, (row.distractor_passage for row in rows))
        open_ones = filter(templates.has_placeholder, passages)
        return next(open_ones, None) if self.method == "object" else None

    @property
    def key(self) -> tuple[str, ...]:
        """It seeds the draws. An ablation has the key of the chain that it was cut from.

        A table's chain has the key of its facts, so every wording meets the same false answer.
        """
        chain = self.chain
        own = digest(chain.structure, [hop.fact for hop in chain.hops]) if self.hop.given else None
        return chain.cut_from or own or chain.id, self.hop.fact, self.method, self.degree

    def blank(self, format: Format, writer: str) -> Distractor:
        """Its record, with no text yet."""
        position = self.chain.positions[self.index]
        return Distractor(
            id=distractor_id(self.chain.id, position, self.method, self.degree, format, self.row),
            chain=self.chain.id,
            position=position,
            method=self.method,
            degree=self.degree,
            format=format,
            writer=writer,
            row=self.row,
        )

    @property
    def checks_beliefs(self) -> bool:
        """Whether the model is asked about a draft. `Beliefs.check` says what it must answer."""
        return self.degree == "match" and self.method != "object"

    def rng(self, seed: int, purpose: str) -> random.Random:
        return random.Random(seed_of(seed, "distractors", purpose, self.key))


@dataclass(frozen=True)
class Draft:
    statement: str
    subject: Entity | None = None  # the new one; None keeps the hop's
    object: Entity | None = None
    fallback: str | None = None


class Writer(Protocol):
    """Both calls raise `Invalid` when the writer has nothing valid to offer."""

    name: str

    async def draft(self, target: Target) -> Draft: ...

    async def paragraph(self, target: Target, draft: Draft) -> str: ...


def stated(
    target: Target, subject: Entity | None, object: Entity | None, source: str | None
) -> Draft:
    hop = target.hop
    if hop.statement_template is None:
        raise Invalid("the hop has no statement template")
    names = {"subject": (subject or target.subject).name, "object": (object or hop.object).name}
    statement = templates.sentence(hop.statement_template, **hop.slots | names)
    return Draft(statement, subject, object, source)


def check_draft(target: Target, draft: Draft, knowledge: Knowledge) -> Draft:
    """Return the draft, or raise `Invalid`."""
    hop = target.hop
    for new, old in ((draft.subject, target.subject), (draft.object, hop.object)):
        if new:
            check_new_entity(target, new, knowledge)
            _check_degree(target, new, old, knowledge)
    subject, object = draft.subject or target.subject, draft.object or hop.object
    if knowledge.is_entity(subject.name, object):
        raise Invalid("the subject and the object are one entity")
    if target.method != "indirect" and knowledge.holds(hop, subject, object):
        raise Invalid("the graph holds that fact")
    check_names(target, draft, draft.statement)
    return draft


def check_new_entity(target: Target, new: Entity, knowledge: Knowledge) -> None:
    if target.hop.statement_template and mentions(target.hop.statement_template, new.name):
        raise Invalid("the entity is already in the statement")
    for hop in (target.hop, *target.chain.hops):
        olds = (old for old in (hop.object, hop.subject, hop.companion) if old)
        if any(knowledge.is_entity(new.name, old) for old in olds):
            is_same_hop = hop is target.hop
            raise Invalid(
                "the entity did not change" if is_same_hop else "the entity is in the chain"
            )


def check_names(target: Target, draft: Draft, text: str) -> None:
    """The text must name the new parts, and keep the others."""
    hop = target.hop
    for entity in (draft.subject or target.subject, draft.object or hop.object, hop.companion):
        if entity and not names_entity(text, entity):
            is_new = entity in (draft.subject, draft.object)
            raise Invalid(
                "the text lacks the new entity" if is_new else "the text lost a kept part"
            )


def _check_degree(target: Target, new: Entity, old: Entity, knowledge: Knowledge) -> None:
    """Only what the graph and the pools know can be checked."""
    known_as = knowledge.types_of(new.name)
    if target.degree == "shift" and known_as & ({old.type} | knowledge.types_of(old.name)):
        raise Invalid("the new entity is of the same type")
    if target.degree == "match" and old.type and known_as and old.type not in known_as:
        raise Invalid("the new entity is of another type")
