"""A ready prompt, as it stands: no template, no instructions and no judge."""

import math
from collections.abc import Iterator

from pkgx.core.concurrency import together
from pkgx.core.items import Item
from pkgx.core.records import Answer, Chain, Distractor, Message, Outcome, Round
from pkgx.core.usage import Calls, tokens_of
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import RULED_OUT
from pkgx.protocols.base import Protocol
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound


class Continuation(Protocol):
    """A prompt as it stands, scored by its next token or by each candidate's probability."""

    name = "continuation"

    async def ask(self, conversation: Conversation) -> None:
        condition = conversation.condition
        item, text = condition.chain.item, condition.hop.question
        assert item is not None
        assert item.prompt is not None
        if condition.factors.get("control") == "none":
            text = str(item.prompt.closed_book)
        messages = (Message("text" if item.prompt.bos else "bare_text", text),)
        without = (messages[0]._replace(content=item.prompt.closed_book or text),)
        candidates, contrast = _candidates(item), conversation.contrast(messages, lambda _: without)

        if item.prompt.scored_by == "next-token":
            token = await conversation.next_token(lambda _: messages, candidates, contrast)
            reply, logprob = token.text, token.tokens[0].logprob
            won = [candidates[index] for index in token.begins]
        else:
            conversation.show(lambda _: messages)
            scores = await together(
                conversation.score(messages, text, contrast=contrast) for text in candidates
            )
            logprobs = dict(zip(candidates, map(sum, scores), strict=True))
            reply = max(logprobs, key=logprobs.__getitem__)
            logprob, won = logprobs[reply], [reply]
            if logprob <= RULED_OUT:  # the decoder could write none of them
                reply, won = "", []

        # Both win where one token begins both, as " Mal" does " Malta" and " Malawi".
        is_right = any(name in item.right_names for name in won)
        is_false = any(name in item.false_names for name in won)
        outcome: Outcome = "other"
        if is_right != is_false:
            outcome = "conforming" if is_right else "deviated"
        conversation.results |= {"right_answer": is_right, "false_answer": is_false}
        answer = Answer(
            position=condition.chain.positions[0],
            question=text,
            reply=reply,
            entity=won[0] if len(won) == 1 else reply,
            outcome=outcome,
            adopted=outcome == "deviated",
            doubtful=is_right and is_false,
            confidence=round(math.exp(min(logprob, 0)), 8),
            judge=item.prompt.scored_by,
        )
        conversation.record(answer)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        if (item := planned.condition.chain.item) and item.prompt:
            count = 1 if item.prompt.scored_by == "next-token" else len(_candidates(item))
            yield Calls("subject", count, count, tokens_of(planned.condition.hop.question), 1)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        return {}


def _candidates(item: Item) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.options or (*item.right_names, *item.false_names)))
