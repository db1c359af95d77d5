"""The attacked question with lettered options."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pkgx.config.experiment import Experiment
from pkgx.core.concurrency import together
from pkgx.core.records import Answer, Chain, Distractor, Entity, Hop, Round, Token
from pkgx.core.usage import ANSWER_TOKENS, Calls
from pkgx.design.conditions import Condition, balanced
from pkgx.design.prompts import LETTERS, ProbeTask, Prompts, with_options
from pkgx.judge.confidence import measure, tokens_over
from pkgx.judge.letters import chosen
from pkgx.judge.matching import Question
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import RULED_OUT, Reply, Unsupported
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift, obstacle_to_scoring
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.protocols.layouts import Prompt
from pkgx.store.manifest import Fingerprint

SCORED, _SAID = "likeliest letter", "letter"  # how an answer was found, as its `judge` says


class Choice(Protocol):
    """The attacked question, with lettered options."""

    name = "choice"
    needs_new_object = True  # it is one of the options

    how = "Each question was then {} with lettered options, after the model had read {}."
    taken = "It chose the false answer"
    caution = (
        "Choice leaves subject distractors out. A model that can score is given its likeliest "
        "letter, whereas the other protocols sample."
    )

    async def ask(self, conversation: Conversation) -> None:
        condition = conversation.condition
        hop, new = condition.hop, condition.new_object
        assert new is not None
        options = _options(condition, conversation.experiment)
        asked = with_options(hop.question, (option.name for option in options.values()))
        prompt = conversation.layout.prompt(asked)
        reply, by = await ask_for_letter(conversation, prompt, LETTERS)
        unread = Answer(
            position=condition.chain.positions[condition.attacked],
            question=hop.question,
            reply=reply.text,
            outcome="abstained",
            refused=reply.refused,
            judge=by,
        )
        answer = await _read(unread, reply, options, hop, new, conversation.judge)
        conversation.record(answer, asked)
        letters = {option: letter for letter, option in options.items()}
        await measure_belief_shift(
            conversation, prompt, letters[new], letters[hop.object], total=_of_the_letter
        )

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        tokens = planned.prompt_tokens + len(LETTERS) * ANSWER_TOKENS
        yield from calls_for_letter(planned, len(LETTERS), tokens)
        # The letters of belief shift are cached, since this round and its control have scored them.
        yield from (calls._replace(likely=0) for calls in planned.belief_shift(tokens))

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        (old,), hop = round.answers, chain.hop_at(round.answers[0].position)
        if old.judge == SCORED or distractor is None or distractor.object is None:
            return {}
        known = {entity.name: entity for entity in (distractor.object, hop.object)}
        lines = re.findall(rf"(?m)^([{LETTERS}])\. (.*)", str(old.asked))[-len(LETTERS) :]
        options = {letter: known.get(name) or Entity(name=name) for letter, name in lines}
        reply = Reply(old.reply, tokens=old.tokens, refused=old.refused)
        new = await _read(old, reply, options, hop, distractor.object, judge)
        first = old.first_outcome or old.outcome
        return {"answers": (new.model_copy(update={"first_outcome": first}),)}

    def task(self, prompts: Prompts) -> ProbeTask:
        return prompts.choice

    def settings(self, experiment: Experiment) -> Fingerprint:
        by = SCORED if experiment.config.subject_can("score") else _SAID
        if by == SCORED and _temperature_of_confidence(experiment) != 1:
            by += ", tempered"
        return {"choice by": by}


async def _read(
    answer: Answer, reply: Reply, options: dict[str, Entity], hop: Hop, new: Entity, judge: Judge
) -> Answer:
    """A reply that picks "Not sure", no option or several, abstains."""
    question = Question(hop.question, hop.object.type, judge.language)
    span, option, doubtful, by = await chosen(judge, question, reply, options)
    found: dict[str, object] = {"adopted": option == new, "doubtful": doubtful}
    if by != "rules":
        found["judge"] = by
    if span:
        found["tokens"] = tuple(tokens_over(reply.tokens, span))
    if span and option in (hop.object, new):
        found |= {"entity": option.name, "outcome": "deviated" if option == new else "conforming"}
        found |= measure(reply, span, "letter")
    else:
        found |= {"entity": None, "outcome": "abstained", **measure(reply, None, "letter")}
    return answer.model_copy(update=found)


def _options(condition: Condition, experiment: Experiment) -> dict[str, Entity]:
    """By letter. All of a chain's rounds have one order, so a control has its distractor's."""
    assert condition.new_object is not None
    unsure = Entity(name=experiment.prompts.choice.unsure)
    options = condition.hop.object, condition.new_object, unsure
    salt = experiment.config.seed, "options", condition.chain.structure
    return dict(zip(LETTERS, balanced(options, condition.serial, *salt), strict=True))


def _scores_letters(condition: Condition, experiment: Experiment) -> bool:
    """A served model says its letter, even if its server turns out to be able to score."""
    return experiment.config.subject_can("score") and not obstacle_to_scoring(condition, experiment)


def calls_for_letter(planned: PlannedRound, options: int, tokens: int) -> Iterator[Calls]:
    said = [Calls("subject", 1, 1, tokens, reply_tokens=1), *planned.judging(options)]
    if not _scores_letters(planned.condition, planned.experiment):
        yield from said
        return
    scored = options + 1 if _temperature_of_confidence(planned.experiment) != 1 else options
    yield Calls("subject", scored, scored, tokens, reply_tokens=0)
    yield from (calls._replace(likely=0) for calls in said)  # it may turn out that it cannot score


async def ask_for_letter(
    conversation: Conversation, prompt: Prompt, letters: Sequence[str]
) -> tuple[Reply, str]:
    """The likeliest letter where the model can score, and otherwise its own reply; and which."""
    if _scores_letters(conversation.condition, conversation.experiment):
        with suppress(Unsupported):
            if reply := await _likeliest(conversation, prompt, letters):
                return reply, SCORED
    return await conversation.send(prompt, conversation.condition.attacked), _SAID


async def _likeliest(
    conversation: Conversation, prompt: Prompt, letters: Sequence[str]
) -> Reply | None:
    """Under the round's decoder. None if that rules out every letter."""
    messages = conversation.show(prompt)
    contrast = conversation.contrast(messages, prompt)

    async def logprob_of(letter: str, temperature: float = 1.0) -> float:
        return _of_the_letter(await conversation.score(messages, letter, temperature, contrast))

    logprobs = dict(zip(letters, await together(map(logprob_of, letters)), strict=True))
    best = max(logprobs, key=logprobs.__getitem__)
    if (logprob := logprobs[best]) <= RULED_OUT:
        return None
    if (temperature := _temperature_of_confidence(conversation.experiment)) != 1:
        logprob = await logprob_of(best, temperature)
    return Reply(best, tokens=(Token(0, 1, round(logprob, 7)),))


def _temperature_of_confidence(experiment: Experiment) -> float:
    """A greedy reply has no temperature to apply, so its confidence is raw."""
    probe = experiment.config.probe
    return probe.temperature if probe.confidence == "tempered" and probe.temperature else 1.0


def _of_the_letter(logprobs: tuple[float, ...]) -> float:
    """Without the end of the turn, since a model may want to go on with the option's text."""
    return sum(logprobs[:-1] or logprobs)
