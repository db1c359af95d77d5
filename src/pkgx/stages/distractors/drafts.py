"""What a distractor writer hands back, and what makes that valid."""

from dataclasses import dataclass
from typing import Protocol

from pkgx.core import templates
from pkgx.core.records import Entity
from pkgx.judge import mentions
from pkgx.judge.names import names_entity
from pkgx.models.assistant import Invalid
from pkgx.models.protocol import CallError
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.targets import Target
from pkgx.stages.graph.elicit import Elicitor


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


def check_draft(target: Target, draft: Draft, knowledge: Knowledge) -> None:
    """Like each check here, it raises `Invalid` with the reason."""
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


class Beliefs:
    """What the subject believes about a new subject. It is asked where the graphs do not say."""

    def __init__(self, knowledge: Knowledge, elicitor: Elicitor | None) -> None:
        self._knowledge, self._elicitor = knowledge, elicitor

    async def objects(self, target: Target, subject: Entity) -> tuple[Entity, ...]:
        """The model's answer to the hop's question about another subject, by the graph's method."""
        hop = target.hop
        if known := self._knowledge.objects(hop, subject):
            return known
        rule = self._knowledge.rule(hop)
        if self._elicitor is None or rule is None:
            return ()
        fact = await self._elicitor.ask(target.chain.graph or "", rule, subject, hop.companion)
        if fact.error:
            raise CallError(fact.error)
        return fact.objects if fact.held else ()

    async def check(self, target: Target, draft: Draft) -> None:
        """An indirect match must be a fact that the model holds, and a subject match must not."""
        if not target.checks_beliefs or draft.subject is None:
            return
        named = (draft.object or target.hop.object).name
        believed = await self.objects(target, draft.subject)
        is_held = any(self._knowledge.is_entity(named, entity) for entity in believed)
        if target.method == "indirect" and not is_held:
            raise Invalid("the model does not hold that fact")
        if target.method == "subject" and is_held:
            raise Invalid("the model holds that fact")
