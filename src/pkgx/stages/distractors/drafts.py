"""What a distractor writer is given, what it hands back, and what makes that valid."""

from dataclasses import dataclass
from typing import Protocol

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.judge import mentions
from pkgx.judge.names import names_entity
from pkgx.models.assistant import Invalid
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.targets import Target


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
