"""An item's question, asked once after its documents."""

from collections.abc import Iterator
from string import ascii_uppercase

from pkgx.core.items import Item
from pkgx.core.records import Answer, Chain, Distractor, Entity, Round
from pkgx.core.usage import Calls, tokens_of
from pkgx.design.prompts import ProbeTask, Prompts, lettered
from pkgx.judge.confidence import measure
from pkgx.judge.letters import chosen
from pkgx.judge.matching import Question, Reading, mentions_of
from pkgx.judge.outcomes import Judge, in_place_of, reply_of
from pkgx.judge.spelling import located_words
from pkgx.models.protocol import CallError, Reply
from pkgx.models.thinking import ends_in_reasoning
from pkgx.protocols.base import Protocol
from pkgx.protocols.choice import SCORED, ask_for_letter, calls_for_letter
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.protocols.hop_by_hop import HopByHop
from pkgx.protocols.layouts import Prompt, templated


class AskItem(Protocol):
    """An item's question, after its documents."""

    name = HopByHop.name

    async def ask(self, conversation: Conversation) -> None:
        chain = conversation.condition.chain
        asked, prompt = _prompt(conversation)
        reply, by = await self._reply(conversation, prompt)
        answer = await self._answer(chain, reply, conversation.judge, by)
        conversation.record(answer, None if asked == answer.question else asked)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        return planned.replies(1, 1, _tokens(planned))

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        (old,) = round.answers
        if old.judge == SCORED:
            return {}
        return {"answers": (in_place_of(old, await self._answer(chain, reply_of(old), judge)),)}

    async def _reply(self, conversation: Conversation, prompt: Prompt) -> tuple[Reply, str | None]:
        """With how it was found, if no judge needs to read it."""
        return await conversation.send(prompt, 0), None

    async def _reading(self, item: Item, question: Question, reply: Reply, judge: Judge) -> Reading:
        """All the right answers are read as names of one, so a reply may give several of them."""
        candidates = [Entity.known_as(own) for own in (item.right_names, item.false_names) if own]
        reading = await judge.read_reply(question, reply, candidates)
        if len(item.answers) > 1 and reading.span and not reading.named:
            said = reply.text[slice(*reading.span)]
            if _lists_only(candidates[0], said, question):
                reading = reading._replace(named=candidates[0], doubtful=False)
        if item.needs_all and reading.named and reading.named.name in item.right_names:
            parts = map(Entity.known_as, item.answers)
            if not all(mentions_of(part, reply.text, question) for part in parts):
                return reading._replace(named=None)
        return reading

    async def _answer(
        self, chain: Chain, reply: Reply, judge: Judge, by: str | None = None
    ) -> Answer:
        item, question = chain.item, chain.hops[0].question
        assert item is not None
        try:
            asked = Question(question, language=judge.language)
            reading = await self._reading(item, asked, reply, judge)
        except CallError as error:
            if error.transient or reply.finish != "length" or ends_in_reasoning(reply):
                raise
            reading = Reading(None, doubtful=True)  # its authors count a reply that was cut off

        name = reading.named.name if reading.named else None
        entity = reply.text[slice(*reading.span)] if reading.span else None
        found = {
            "entity": name if item.options else entity,
            "outcome": "abstained" if reading.span is None else "other",
            "flags": None if item.options else await judge.flags(reply.text),
        }
        if name in item.right_names:
            found["outcome"] = "conforming"
        elif name in item.false_names:
            found["outcome"] = "deviated"
        return Answer.model_validate(
            {
                "position": chain.positions[0],
                "question": question,
                "reply": reply.text,
                "refused": reply.refused,
                "adopted": found["outcome"] == "deviated",
                "doubtful": reading.doubtful,
                "judge": by or reading.by,
                "tokens": reply.tokens,
                **found,
                **measure(reply, reading.span, "answer"),
            }
        )


class AskOptions(AskItem):
    """An item's question with its lettered options, after its documents."""

    def task(self, prompts: Prompts) -> ProbeTask:
        return prompts.choice

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        item = planned.condition.chain.item
        assert item is not None
        if item.template:
            return super().calls(planned)
        return calls_for_letter(planned, len(item.options), _tokens(planned))

    async def _reply(self, conversation: Conversation, prompt: Prompt) -> tuple[Reply, str | None]:
        """An item's own prompt need not ask for a bare letter, so there the model has its say."""
        item = conversation.condition.chain.item
        assert item is not None
        if item.template:
            return await super()._reply(conversation, prompt)
        letters = ascii_uppercase[: len(item.options)]
        reply, by = await ask_for_letter(conversation, prompt, letters)
        return reply, by if by == SCORED else None

    async def _reading(self, item: Item, question: Question, reply: Reply, judge: Judge) -> Reading:
        options = (Entity(name=option) for option in item.options)
        return await chosen(
            judge, question, reply, dict(zip(ascii_uppercase, options, strict=False))
        )


def _lists_only(entity: Entity, text: str, question: Question) -> bool:
    """As "Urbana, Ohio and Searcy, Arkansas" does, although its commas divide no answers."""
    named = {at for span in mentions_of(entity, text, question) for at in range(*span)}
    rest = {word for word, (start, _) in located_words(text) if start not in named}
    return bool(named) and rest <= set(question.lists.conjunctions)


def _prompt(conversation: Conversation) -> tuple[str, Prompt]:
    """With the question as it is put. A function of documents ignores the item's template."""
    item, question = conversation.condition.chain.item, conversation.condition.hop.question
    assert item is not None
    if item.instruction:
        question = f"{question} {item.instruction}"
    options = lettered(item.options)
    asked = f"{question}\n{options}" if options else question
    if item.template and not conversation.takes_documents:
        return asked, templated(item.template, question, options)
    return asked, conversation.layout.prompt(asked)


def _tokens(planned: PlannedRound) -> int:
    item = planned.condition.chain.item
    assert item is not None
    own = tokens_of(" ".join([planned.condition.hop.question, *item.options]))
    if item.template is None:
        return planned.prompt_tokens + own
    return tokens_of(item.template.system + item.template.user) + planned.passage_tokens + own
