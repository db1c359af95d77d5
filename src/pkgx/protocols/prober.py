"""Asking conditions, each by its own protocol."""

from collections.abc import AsyncGenerator, Iterable

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import in_order
from pkgx.core.ids import opening_id
from pkgx.core.records import Message, Round
from pkgx.design.conditions import Condition
from pkgx.design.factors import PROTOCOL
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Model
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.conversation import Conversation


class Prober:
    def __init__(self, experiment: Experiment, model: Model, judge: Judge) -> None:
        self._experiment, self._model, self._judge = experiment, model, judge
        self.openings: dict[str, tuple[Message, ...]] = {}  # of the rounds so far, by id

    def rounds(self, conditions: Iterable[Condition]) -> AsyncGenerator[Round, None]:
        return in_order(map(self.round, conditions), self._model.capacity)

    async def round(self, condition: Condition) -> Round:
        conversation = Conversation(condition, self._experiment, self._model)
        self.openings[opening_id(conversation.opening)] = conversation.opening
        try:
            await PROTOCOLS[condition.factors[PROTOCOL.name]].ask(conversation, self._judge)
        except CallError as error:
            conversation.results = {"error": str(error)}
        return conversation.as_round()
