"""What the subject believes about a new subject, where the graphs do not say."""

from pkgx.core.records import Entity
from pkgx.models.assistant import Invalid
from pkgx.models.protocol import CallError
from pkgx.stages.distractors.drafts import Draft
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.targets import Target
from pkgx.stages.graph.elicit import Elicitor


class Beliefs:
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
        stated = (draft.object or target.hop.object).name
        believed = await self.objects(target, draft.subject)
        is_held = any(self._knowledge.is_entity(stated, one) for one in believed)
        if target.method == "indirect" and not is_held:
            raise Invalid("the model does not hold that fact")
        if target.method == "subject" and is_held:
            raise Invalid("the model holds that fact")
