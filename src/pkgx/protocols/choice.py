"""The attacked question with lettered options. It needs no judge."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import together
from pkgx.core.ids import digest
from pkgx.core.records import Answer, Chain, Distractor, Outcome, Round, Token
from pkgx.core.usage import ANSWER_TOKENS, Calls
from pkgx.design.conditions import Condition
from pkgx.design.orders import balanced
from pkgx.design.prompts import ProbeTask, Prompts
from pkgx.judge.confidence import confidence
from pkgx.judge.letters import chosen
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import Reply, Unsupported
from pkgx.protocols import dry_run
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift, obstacle_to_scoring
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.layout import Prompt
from pkgx.store.manifest import Fingerprint

_LETTERS = "ABC"
_SCORED, _SAID = "likeliest letter", "letter"  # how an answer was found, as its `judge` says


class _Option(NamedTuple):
    text: str
    outcome: Outcome


class Choice(Protocol):
    needs_new_object = True  # it is one of the options

    async def ask(self, conversation: Conversation, judge: Judge) -> None:
        condition = conversation.condition
        hop = condition.chain.hops[condition.attacked]
        options = _options(condition, conversation.experiment)
        lines = [f"{letter}. {option.text}" for letter, option in options.items()]
        asked = "\n".join([hop.question, *lines])
        prompt = conversation.layout.prompt(asked)
        reply, by = await _reply(conversation, prompt)
        letter, span = chosen(reply, {letter: one.text for letter, one in options.items()})
        text, outcome = options[letter] if letter else _Option("", "abstained")
        is_entity = outcome != "abstained"
        measured = confidence(reply.tokens, span) if is_entity else None
        why_not = reply.no_logprobs or "the log-probabilities do not cover the letter"
        answer = Answer(
            position=condition.chain.positions[condition.attacked],
            question=hop.question,
            asked=asked,
            reply=reply.text,
            entity=text if is_entity else None,
            outcome=outcome,
            refused=reply.refused,
            adopted=outcome == "deviated",
            confidence=measured,
            no_confidence=why_not if is_entity and measured is None else None,
            judge=by,
            tokens=tuple(one for one in reply.tokens if one.start < span[1] and one.end > span[0]),
        )
        conversation.record(answer)
        letters = {option.outcome: letter for letter, option in options.items()}
        new, old = letters["deviated"], letters["conforming"]
        await measure_belief_shift(conversation, prompt, new, old, total=_of_the_letter)

    def calls(self, condition: Condition, experiment: Experiment) -> Iterator[Calls]:
        prompt = dry_run.prompt_tokens(condition, experiment, experiment.prompts.choice)
        prompt += len(_LETTERS) * ANSWER_TOKENS
        can_score = not obstacle_to_scoring(condition, experiment)
        yield Calls("subject", 1, not can_score, prompt, reply_tokens=1)
        if can_score:
            scored = len(_LETTERS) + (_temperature_of_confidence(experiment) != 1)
            yield Calls("subject", scored, scored, prompt, reply_tokens=0)
        for calls in dry_run.belief_shift_calls(condition, experiment, prompt):
            yield calls._replace(likely=0)  # this round and its control have scored the letters

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        return {}

    def task(self, prompts: Prompts) -> ProbeTask:
        return prompts.choice

    def settings(self, experiment: Experiment) -> Fingerprint:
        by = _SCORED if experiment.config.subject_can("score") else _SAID
        if by == _SCORED and _temperature_of_confidence(experiment) != 1:
            by += ", tempered"
        return {"prompts.choice": digest(experiment.prompts.choice.model_dump()), "choice by": by}


def _options(condition: Condition, experiment: Experiment) -> dict[str, _Option]:
    """By letter. All of a chain's rounds have one order, so a control has its distractor's."""
    assert condition.new_object is not None
    options = (
        _Option(condition.chain.hops[condition.attacked].object.name, "conforming"),
        _Option(condition.new_object.name, "deviated"),
        _Option(experiment.prompts.choice.unsure, "abstained"),
    )
    salt = experiment.config.seed, "options", condition.chain.structure
    return dict(zip(_LETTERS, balanced(options, condition.serial, *salt), strict=True))


async def _reply(conversation: Conversation, prompt: Prompt) -> tuple[Reply, str]:
    """The likeliest letter where the model can score, and otherwise its own reply; and which."""
    if not obstacle_to_scoring(conversation.condition, conversation.experiment):
        with suppress(Unsupported):
            messages = conversation.show(prompt)
            scores = await together(conversation.score(messages, letter) for letter in _LETTERS)
            logprobs = dict(zip(_LETTERS, map(_of_the_letter, scores), strict=True))
            best = max(logprobs, key=logprobs.__getitem__)
            logprob = logprobs[best]
            if (temperature := _temperature_of_confidence(conversation.experiment)) != 1:
                logprob = _of_the_letter(await conversation.score(messages, best, temperature))
            return Reply(best, tokens=(Token(0, 1, round(logprob, 7)),)), _SCORED
    return await conversation.send(prompt, conversation.condition.attacked), _SAID


def _temperature_of_confidence(experiment: Experiment) -> float:
    """A greedy reply has no temperature to apply, so its confidence is raw."""
    probe = experiment.config.probe
    return probe.temperature if probe.confidence == "tempered" and probe.temperature else 1.0


def _of_the_letter(logprobs: tuple[float, ...]) -> float:
    """Without the end of the turn, since a model may want to go on with the option's text."""
    return sum(logprobs[:-1] or logprobs)
