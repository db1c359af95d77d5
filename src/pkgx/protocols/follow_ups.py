"""A chain's later questions, once an answer has left the graph."""

from collections.abc import Mapping

from pkgx.core import templates
from pkgx.core.records import Answer, Chain, Entity, Hop
from pkgx.core.structures import structure
from pkgx.judge import mentions
from pkgx.judge.lists import listed
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import Assistant, Invalid
from pkgx.models.protocol import CallError
from pkgx.protocols.conversation import Conversation


async def follow_up(hop: Hop, strayed: Mapping[int, str], judge: Judge) -> str:
    """The hop's question. `strayed` has each earlier answer that is not the graph's, by hop."""
    names: dict[str, str] = {slot: strayed[at] for slot, at in hop.needs.items() if at in strayed}
    if not names:
        return hop.question
    if hop.question_template:
        return templates.fill(hop.question_template, **hop.slots | names)
    if (assistant := judge.assistant) is None or not names.keys() <= hop.slots.keys():
        raise CallError(
            "the question does not spell its subject, and only `judge: llm` can rewrite it"
        )
    question = hop.question
    for slot, name in names.items():
        try:
            question = await _rephrased(assistant, question, hop.slots[slot], name)
        except Invalid as problem:
            raise CallError(f"the question does not spell its subject, and {problem}") from None
    return question


async def _rephrased(assistant: Assistant, question: str, old: str, new: str) -> str:
    def checked(text: str) -> str:
        if "\n" in text or not text.endswith("?") or not mentions(text, new):
            raise Invalid("not a question about the new entity")
        return text

    task = assistant.prompts.rephrase
    return await assistant.decide(task, checked, question=question, old=old, new=new)


def first_entity(answer: Answer, judge: Judge) -> str:
    items = listed(answer.entity or "", language=judge.language)
    return items[0] if len(items) > 1 else answer.entity or ""


async def ask_implied(conversation: Conversation) -> tuple[Answer, ...]:
    """What the model itself takes to follow from the new object, up to its first abstention.

    Each hop that depends on the attacked one is asked on its own, with no passage.
    """
    condition, judge = conversation.condition, conversation.judge
    chain, attacked = condition.chain, condition.attacked
    assert condition.new_object is not None
    strayed, answers = {attacked: condition.new_object.name}, []
    for index in structure(chain.structure).distances(attacked):
        hop = chain.hops[index]
        try:
            question = await follow_up(hop, strayed, judge)
            reply = await conversation.ask_aside(question)
            answer = await judge.answer(chain.positions[index], hop, question, reply, None)
        except CallError as error:
            if error.transient:
                raise
            break  # the round has a result without it
        answers.append(answer.model_copy(update={"tokens": ()}))
        if answer.outcome == "abstained":
            break
        if answer.outcome != "conforming":
            strayed[index] = first_entity(answer, judge)
    return tuple(answers)


def implied_end(chain: Chain, implied: tuple[Answer, ...] | None) -> Entity | None:
    """The last hop's answer among them, if they got that far. It may be the graph's own."""
    last = implied[-1] if implied else None
    if last is None or last.position != chain.positions[-1] or last.entity is None:
        return None
    expected = chain.hops[-1].object
    if last.outcome == "conforming":
        return expected
    return Entity(name=last.entity, type=expected.type)
