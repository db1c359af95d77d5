"""How far the passages move the log-odds of the distractor's answer against the graph's."""

from collections.abc import Callable, Iterable
from itertools import product, starmap

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import together
from pkgx.core.records import LogProbs, Message
from pkgx.design.conditions import Condition
from pkgx.design.decoders import PLAIN
from pkgx.models.protocol import CallError, Unsupported
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.layouts import Prompt

_Total = Callable[[tuple[float, ...]], float]  # an answer's log-probability, from its tokens'


def wants_belief_shift(condition: Condition, experiment: Experiment) -> bool:
    is_offered = condition.new_object is not None and bool(condition.references)
    return experiment.config.probe.belief_shift and is_offered


def obstacle_to_scoring(condition: Condition, experiment: Experiment) -> str | None:
    """Why a given answer cannot be scored, where that is known before any call."""
    if experiment.framings[condition.framing].alpha:
        return "it is not defined under context-aware decoding"
    if (model := experiment.config.model) is None or model.may_score:
        return None
    if model.reasoning_room:
        return "it is not defined for an answer that follows reasoning (`thinking: true`)"
    return "this kind of model cannot score a given answer, as hf/, vLLM and SGLang can"


def obstacle_to_belief_shift(condition: Condition, experiment: Experiment) -> str | None:
    if condition.decoder != PLAIN.name:
        return "it is measured only under the decoder `plain`"
    return obstacle_to_scoring(condition, experiment)


async def measure_belief_shift(
    conversation: Conversation, prompt: Prompt, new: str, old: str, total: _Total = sum
) -> None:
    """Add it to the round, or the reason why there is none, if the round should have one."""
    if not wants_belief_shift(conversation.condition, conversation.experiment):
        return
    prompts = prompt(conversation.condition.references), prompt(())
    if scores := await _scores(conversation, product(prompts, (new, old))):
        new_with, old_with, new_without, old_without = sums = list(map(total, scores))
        named = zip(LogProbs.model_fields, sums, strict=True)
        conversation.round_keys |= {
            "belief_shift": round((new_with - old_with) - (new_without - old_without), 6),
            "logprobs": {name: round(value, 6) for name, value in named},
        }


async def measure_logprobs(
    conversation: Conversation, prompt: Prompt, expected: str, false: str | None
) -> None:
    """The same for a pair. Its controls are rounds of their own, so only its prompt is scored."""
    if not wants_belief_shift(conversation.condition, conversation.experiment):
        return
    messages = prompt(conversation.condition.references)
    scores = await _scores(conversation, product([messages], filter(None, (expected, false))))
    for key, tokens in zip(("expected_logprob", "false_logprob"), scores, strict=False):
        conversation.round_keys[key] = round(sum(tokens), 6)


async def _scores(
    conversation: Conversation, answers: Iterable[tuple[tuple[Message, ...], str]]
) -> list[tuple[float, ...]]:
    """Of each answer after its messages. None at all, if they cannot be had."""
    if not (why_not := obstacle_to_belief_shift(conversation.condition, conversation.experiment)):
        try:
            return await together(starmap(conversation.score, answers))
        except Unsupported as reason:
            why_not = str(reason)
        except CallError as error:
            if error.transient:  # as an error, the round is tried again by the next command
                raise
            why_not = str(error)
    conversation.round_keys["no_belief_shift"] = why_not
    return []
