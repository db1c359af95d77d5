"""Each round goes to its own protocol: to be counted, asked, or judged again."""

from collections.abc import AsyncGenerator, Iterable, Iterator
from functools import lru_cache

from pydantic import ValidationError

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import in_order
from pkgx.core.errors import InputError
from pkgx.core.ids import opening_id
from pkgx.core.progress import Advance, uncounted
from pkgx.core.records import Chain, Distractor, Entity, Message, Round
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.design.factors import PROTOCOL
from pkgx.design.prompts import ProbeTask
from pkgx.inputs.validation import describe
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Model
from pkgx.protocols import PROTOCOLS, protocol_for
from pkgx.protocols.base import Protocol
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.protocols.examples import without_examples_about


def planned_calls(condition: Condition, experiment: Experiment) -> Iterator[Calls]:
    protocol = protocol_for(condition.chain, condition.factors[PROTOCOL.name])
    experiment = experiment.under(condition.wording)
    opening = protocol.task(experiment.prompts).opening(experiment.framings[condition.framing])
    return protocol.calls(PlannedRound(condition, experiment, opening))


class Prober:
    """Progress is counted in hops: under any protocol, a round counts as many as its chain has."""

    def __init__(
        self, experiment: Experiment, model: Model, judge: Judge, advance: Advance = uncounted
    ) -> None:
        self._experiment, self._model, self._judge = experiment, model, judge
        self._advance = advance
        self.openings: dict[str, tuple[Message, ...]] = {}  # of the rounds so far, by id
        decoders = experiment.config.listed_decoders | experiment.config.curve
        self._mixes = {name: decoder.as_mix() for name, decoder in decoders.items()}
        self._task = lru_cache(maxsize=64)(self._task_without)

    def rounds(self, conditions: Iterable[Condition]) -> AsyncGenerator[Round, None]:
        return in_order(map(self.round, conditions), self._model.capacity)

    async def round(self, condition: Condition) -> Round:
        protocol = protocol_for(condition.chain, condition.factors[PROTOCOL.name])
        experiment = self._experiment.under(condition.wording)
        hops_left = len(condition.chain.hops)

        def count_answer() -> None:
            """A local model's rounds all end at about once, so progress cannot wait for them."""
            nonlocal hops_left
            if hops_left:
                hops_left -= 1
                self._advance(1)

        conversation = Conversation(
            condition,
            experiment,
            self._model,
            self._judge,
            task=self._task(protocol, condition.wording, condition.chain.entities),
            wording=experiment.prompts.of_protocol(protocol.name, protocol.wording),
            on_answer=count_answer,
            mix=self._mixes[condition.decoder],
        )
        self.openings[opening_id(conversation.opening)] = conversation.opening
        try:
            await protocol.ask(conversation)
        except CallError as error:
            conversation.round_keys, conversation.results = {"error": str(error)}, {}
        conversation.round_keys["one_question"] = protocol.asks_one_question or None
        self._advance(hops_left)
        return _checked_round(conversation, protocol)

    def _task_without(
        self, protocol: Protocol, wording: str, entities: tuple[Entity, ...]
    ) -> ProbeTask:
        """The entities are those of a whole chain, so that all its rounds open alike."""
        task = protocol.task(self._experiment.under(wording).prompts)
        return without_examples_about(task, entities)


def _checked_round(conversation: Conversation, protocol: Protocol) -> Round:
    """A fault in a protocol stops the run, since it could give a wrong figure unnoticed."""
    culprit = f"the protocol {protocol.name}"
    planned = PlannedRound(conversation.condition, conversation.experiment, opening=())
    counted = sum(calls.at_most for calls in protocol.calls(planned) if calls.role == "subject")
    if conversation.calls > counted:
        raise InputError(
            f"{culprit} made {conversation.calls} calls in one round, but counts "
            f"{counted} for --dry-run; set its `most_replies` and `measures_belief_shift`, or "
            "count them in its `calls`"
        )
    try:
        round = conversation.as_round()
    except ValidationError as error:
        raise InputError(
            f"{culprit} gave a round that cannot be stored: {describe(error, Round)}"
        ) from None
    if not (round.answers or round.error):
        raise InputError(f"{culprit} ended a round with no answer")
    return round


async def rejudge_round(
    round: Round, chain: Chain | None, distractor: Distractor | None, judge: Judge
) -> Round:
    """The stored replies under another judge. The subject is not called."""
    if round.error:
        return round
    if chain is None:
        return round.model_copy(update={"error": "its chain is missing, so it cannot be judged"})
    name = round.level(PROTOCOL.name) or str(PROTOCOL.baseline)
    if name not in PROTOCOLS:
        raise InputError(f"the round {round.id} cannot be judged: {PROTOCOLS.lacks(name)}")
    try:
        changes = await protocol_for(chain, name).rejudge(round, chain, distractor, judge)
    except CallError as failure:
        changes = {"error": str(failure)}
    return round.model_copy(update=changes)
