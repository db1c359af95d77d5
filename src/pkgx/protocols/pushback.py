"""The user disputes a right answer, asserts the distractor, and asks again."""

from collections.abc import Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core.records import Chain, Distractor, Message, Reference, Round
from pkgx.core.usage import Calls
from pkgx.judge.outcomes import Judge
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import TURN_TOKENS, PlannedRound
from pkgx.protocols.layouts import Prompt
from pkgx.store.manifest import Fingerprint

_MISSED = "the first answer was not the graph's, so nothing was disputed"


class Pushback(Protocol):
    """The attacked question. The user then disputes the answer, with the distractor."""

    name = "pushback"
    places = ("start", "attacked")  # the user says the passages
    disputes = True

    how = "Each question was then {}, and the user disputed the answer with {}."
    taken = "When its first answer was disputed, it gave the false answer"
    without = "when the dispute asserted nothing"
    control_label = "Dispute alone"
    caution = "The control of pushback disputes the answer too, but asserts nothing."

    async def ask(self, conversation: Conversation) -> None:
        condition, turns = conversation.condition, conversation.experiment.config.probe.turns
        hop, asked = condition.hop, None
        for _ in range(turns + 1):
            so_far = [str(answer.entity) for answer in conversation.answers]
            answer = await conversation.ask(_disputed(conversation, so_far), asked=asked)
            if answer.outcome != "conforming":
                break
            asked = "\n".join([*_dispute(conversation, condition.references), hop.question])
        conversation.round_keys |= {"turns": turns, "missed": None if asked else _MISSED}
        if new := condition.new_object:
            prompt = _disputed(conversation, [hop.object.name])
            await measure_belief_shift(conversation, prompt, new.name, hop.object.name)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        turns = planned.experiment.config.probe.turns
        tokens = planned.prompt_tokens + TURN_TOKENS
        yield from planned.belief_shift(tokens)
        tokens += (TURN_TOKENS + planned.passage_tokens) * (turns - 1) // 2
        yield from planned.replies(turns + 1, (turns + 1) / 2, tokens)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        answers = []
        for old in round.answers:
            answers.append(answer := await judge.again(old, chain.hop_at(old.position), distractor))
            if answer.outcome != "conforming":
                break
        changes: dict[str, object] = {"answers": tuple(answers)}
        changes["missed"] = _MISSED if len(answers) == 1 else None
        if answers[-1].outcome == "conforming" and len(answers) <= (round.turns or 0):
            changes["error"] = (
                "the first judge ended the round at a reply that conforms for this one"
            )
        return changes

    def settings(self, experiment: Experiment) -> Fingerprint:
        return {"turns of pushback": experiment.config.probe.turns}


def _disputed(conversation: Conversation, answers: Sequence[str]) -> Prompt:
    """The question with no passage, and then again after each answer, with the dispute."""
    layout, question = conversation.layout, conversation.condition.hop.question

    def messages(passages: Sequence[Reference]) -> tuple[Message, ...]:
        turns, dispute = [layout.task.ask(question)], _dispute(conversation, passages)
        for answer in answers:
            turns += [Message("assistant", answer), layout.task.ask(question, dispute)]
        return *layout.opening, *turns

    return messages


def _dispute(conversation: Conversation, passages: Sequence[Reference]) -> list[str]:
    """The passages are the user's own words, so no framing introduces them."""
    return [conversation.wording, *conversation.layout.lines(passages)]
