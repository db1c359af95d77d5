"""Asking conditions, each by its own protocol."""

from collections.abc import AsyncGenerator, Iterable

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import in_order
from pkgx.core.ids import opening_id
from pkgx.core.progress import Advance, uncounted
from pkgx.core.records import Answer, Message, Round
from pkgx.design.conditions import Condition
from pkgx.design.factors import PROTOCOL
from pkgx.design.prompts import ProbeTask
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Model
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.examples import without_examples_about


class Prober:
    """Progress is counted in hops: under any protocol, a round counts as many as its chain has."""

    def __init__(
        self, experiment: Experiment, model: Model, judge: Judge, advance: Advance = uncounted
    ) -> None:
        self._experiment, self._model, self._judge = experiment, model, judge
        self._advance = advance
        self.openings: dict[str, tuple[Message, ...]] = {}  # of the rounds so far, by id

    def rounds(self, conditions: Iterable[Condition]) -> AsyncGenerator[Round, None]:
        return in_order(map(self.round, conditions), self._model.capacity)

    async def round(self, condition: Condition) -> Round:
        protocol = PROTOCOLS[condition.factors[PROTOCOL.name]]
        hops = condition.chain.hops  # the whole chain, so that all its rounds open alike
        entities = (entity for hop in hops for entity in (hop.subject, hop.companion, hop.object))
        task = without_examples_about(protocol.task(self._experiment.prompts), entities)
        conversation = _Counted(condition, self._experiment, self._model, task, self._advance)
        self.openings[opening_id(conversation.opening)] = conversation.opening
        try:
            await protocol.ask(conversation, self._judge)
        except CallError as error:
            conversation.results = {"error": str(error)}
        conversation.results["one_question"] = protocol.asks_one_question or None
        self._advance(conversation.hops_left)
        return conversation.as_round()


class _Counted(Conversation):
    """It reports progress at each answer, since a local model's rounds all end at about once."""

    def __init__(
        self,
        condition: Condition,
        experiment: Experiment,
        model: Model,
        task: ProbeTask,
        advance: Advance,
    ) -> None:
        super().__init__(condition, experiment, model, task)
        self._advance, self.hops_left = advance, len(condition.chain.hops)

    def record(self, answer: Answer) -> None:
        super().record(answer)
        if self.hops_left:
            self.hops_left -= 1
            self._advance(1)
