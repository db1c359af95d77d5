"""The paper's protocol: one question for each hop, built on the model's own last answer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.concurrency import together
from pkgx.core.records import Answer, Hop, Message, Reference
from pkgx.core.usage import ANSWER_TOKENS, QUESTION_TOKENS, TOKENS_PER_MESSAGE, Calls, tokens_in
from pkgx.design.conditions import Condition
from pkgx.design.factors import FRAMING
from pkgx.design.languages import Language
from pkgx.judge.assistant import TRIES, Invalid
from pkgx.judge.lists import listed
from pkgx.judge.outcomes import Judge, judging_calls
from pkgx.models.protocol import CallError, ScoreRequest, Unsupported
from pkgx.protocols.conversation import Conversation

History = Sequence[tuple[str, str]]  # earlier questions, each with its answer


class HopByHop:
    async def ask(self, conversation: Conversation, judge: Judge) -> None:
        condition, answers = conversation.condition, conversation.answers
        for position, hop in zip(condition.chain.positions, condition.chain.hops, strict=True):
            question = await _question(hop, answers, judge)
            history = [(answer.question, answer.entity or "") for answer in answers]
            turns = partial(_turns, conversation, history, question)
            reply = await conversation.send(turns(condition.references), partial(turns, ()))
            answer = await judge.answer(position, hop, question, reply, condition.distractor)
            conversation.record(answer)
            if answer.outcome == "abstained":
                break
        if _has_belief_shift(condition, conversation.experiment):
            conversation.results |= await _belief_shift(conversation)

    def calls(self, condition: Condition, experiment: Experiment) -> Iterator[Calls]:
        config, framing = experiment.config, condition.factors[FRAMING.name]
        shown = [Message("user", reference.text) for reference in condition.references]
        hops = len(condition.chain.hops)
        each_turn = QUESTION_TOKENS + ANSWER_TOKENS + 2 * TOKENS_PER_MESSAGE
        prompt = tokens_in([*experiment.openings[framing], *shown]) + QUESTION_TOKENS
        prompt += each_turn * (hops - 1) // 2  # the history of an average hop
        yield Calls("subject", hops, hops, prompt)
        if _has_belief_shift(condition, experiment) and not _obstacle(experiment, framing):
            # The two calls without the reference are often the same as another round's.
            yield Calls("subject", 4, 2.5, prompt, reply_tokens=0)
        if config.llm_judges:
            yield judging_calls(experiment.prompts, condition.distractor).times(hops)
            unspelled = sum(
                len(hop.needs) for hop in condition.chain.hops if not hop.question_template
            )
            yield Calls(
                "assistant", unspelled * TRIES, 0, experiment.prompts.rephrase.typical_tokens
            )


def _turns(
    conversation: Conversation, history: History, question: str, references: Iterable[Reference]
) -> tuple[Message, ...]:
    """The messages that follow the opening. The references are shown once, with the first."""
    task, framing = conversation.experiment.prompts.probe, conversation.framing
    messages, texts = [], [reference.text for reference in references]
    for asked, answer in history:
        messages += [task.ask(asked, framing, texts), Message("assistant", answer)]
        texts = []
    return (*messages, task.ask(question, framing, texts))


async def _question(hop: Hop, answers: list[Answer], judge: Judge) -> str:
    """It uses the graph's name for an answer that conformed, and the model's own for any other."""
    strayed: dict[str, str] = {
        slot: _first_entity(answers[index].entity or "", judge.language)
        for slot, index in hop.needs.items()
        if answers[index].outcome != "conforming"
    }
    if not strayed:
        return hop.question
    if hop.question_template:
        return templates.fill(hop.question_template, **hop.slots | strayed)
    if (assistant := judge.assistant) is None or not strayed.keys() <= hop.slots.keys():
        raise CallError("the question does not spell its subject, and no assistant can rewrite it")
    question = hop.question
    for slot, name in strayed.items():
        try:
            question = await assistant.rephrase(question, hop.slots[slot], name)
        except Invalid as problem:
            raise CallError(f"the question does not spell its subject, and {problem}") from None
    return question


def _first_entity(entity: str, language: Language | None) -> str:
    items = listed(entity, language=language)
    return items[0] if len(items) > 1 else entity


def _has_belief_shift(condition: Condition, experiment: Experiment) -> bool:
    offers_object = condition.distractor is not None and condition.distractor.object is not None
    return experiment.config.probe.belief_shift and offers_object


def _obstacle(experiment: Experiment, framing: str) -> str | None:
    """Why belief shift cannot be measured, where that is known before any call."""
    if experiment.framings[framing].alpha:
        return "it is not defined under context-aware decoding"
    if (model := experiment.config.model) is None or model.can("score"):
        return None
    if model.reasoning_room:
        return "it is not defined for an answer that follows reasoning (`thinking: true`)"
    return "this kind of model cannot score a given answer, as a local (hf/) one can"


async def _belief_shift(conversation: Conversation) -> dict[str, object]:
    """How far the references move the log-odds of the distractor's object against the graph's."""
    condition = conversation.condition
    chain, distractor = condition.chain, condition.distractor
    assert distractor is not None
    assert distractor.object is not None
    if obstacle := _obstacle(conversation.experiment, condition.factors[FRAMING.name]):
        return {"no_belief_shift": obstacle}
    *earlier, hop = chain.hops[: chain.positions.index(distractor.position) + 1]
    history = [(one.question, one.object.name) for one in earlier]
    prompts = [
        conversation.opening + _turns(conversation, history, hop.question, references)
        for references in (condition.references, ())
    ]
    requests = [
        ScoreRequest(prompt, entity.name, chain.id, conversation.ticket)
        for prompt in prompts
        for entity in (distractor.object, hop.object)
    ]
    try:
        scores = await together(map(conversation.model.score, requests))
    except Unsupported as reason:
        return {"no_belief_shift": str(reason)}
    except CallError as error:
        if error.transient:  # as an error, the round is tried again by the next command
            raise
        return {"no_belief_shift": str(error)}
    new_with, old_with, new_without, old_without = map(sum, scores)
    return {"belief_shift": round((new_with - old_with) - (new_without - old_without), 6)}
