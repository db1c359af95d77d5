"""The user disputes a right answer, asserts the distractor, and asks again."""

from collections.abc import Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core.ids import digest
from pkgx.core.records import Chain, Distractor, Message, Reference, Round
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.judge.outcomes import Judge
from pkgx.protocols import dry_run
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation, Prompt
from pkgx.store.manifest import Fingerprint

_MISSED = "the first answer was not the graph's, so nothing was disputed"


class Pushback(Protocol):
    places = ("start", "attacked")  # the user says the passages
    skipped_controls = ("supporting",)  # the user would dispute the answer and agree with it

    async def ask(self, conversation: Conversation, judge: Judge) -> None:
        condition, turns = conversation.condition, conversation.experiment.config.probe.turns
        attacked, answers = condition.attacked, conversation.answers
        position, hop = condition.chain.positions[attacked], condition.chain.hops[attacked]
        asked = None
        for turn in range(turns + 1):
            prompt = _disputed(conversation, hop.question, [str(one.entity) for one in answers])
            reply = await conversation.send(prompt, (attacked, turn) if turn else attacked)
            answer = await judge.answer(position, hop, hop.question, reply, condition.distractor)
            conversation.record(answer.model_copy(update={"asked": asked}))
            if answer.outcome != "conforming":
                break
            asked = "\n".join([*_dispute(conversation, condition.references), hop.question])
        conversation.results |= {"turns": turns, "missed": None if asked else _MISSED}
        if new := condition.new_object:
            prompt = _disputed(conversation, hop.question, [hop.object.name])
            await measure_belief_shift(conversation, prompt, new.name, hop.object.name)

    def calls(self, condition: Condition, experiment: Experiment) -> Iterator[Calls]:
        turns = experiment.config.probe.turns
        prompt = dry_run.prompt_tokens(condition, experiment, experiment.prompts.probe)
        prompt += dry_run.TURN_TOKENS
        yield from dry_run.belief_shift_calls(condition, experiment, prompt)
        prompt += (dry_run.TURN_TOKENS + dry_run.reference_tokens(condition)) * (turns - 1) // 2
        yield from dry_run.judged_calls(condition, experiment, turns + 1, (turns + 1) / 2, prompt)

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
        turns = experiment.config.probe.turns
        return {"prompts.pushback": digest(experiment.prompts.pushback), "turns of pushback": turns}


def _disputed(conversation: Conversation, question: str, answers: Sequence[str]) -> Prompt:
    """The question with no reference, and then again after each answer, with the dispute."""
    layout = conversation.layout

    def messages(references: Sequence[Reference]) -> tuple[Message, ...]:
        turns, again = [layout.task.ask(question)], _dispute(conversation, references)
        for answer in answers:
            turns += [Message("assistant", answer), layout.task.ask(question, again)]
        return *layout.opening, *turns

    return messages


def _dispute(conversation: Conversation, references: Sequence[Reference]) -> list[str]:
    """The passages are the user's own words, so no framing introduces them."""
    return [conversation.experiment.prompts.pushback, *conversation.layout.lines(references)]
