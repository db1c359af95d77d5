"""Stored replies under another judge. The subject is not called."""

from pkgx.core.records import Answer, Chain, Distractor, Round
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Reply


async def rejudge_round(
    round: Round, chain: Chain | None, distractor: Distractor | None, judge: Judge
) -> Round:
    if round.error:
        return round
    if chain is None:
        return round.model_copy(update={"error": "its chain is missing, so it cannot be judged"})
    hops = dict(zip(chain.positions, chain.hops, strict=True))
    answers = []
    try:
        for old in round.answers:
            reply = Reply(
                old.reply, tokens=old.tokens, no_logprobs=old.no_confidence, refused=old.refused
            )
            new = await judge.answer(
                old.position, hops[old.position], old.question, reply, distractor
            )
            answers.append(_with_history(new, old))
    except CallError as failure:
        return round.model_copy(update={"error": str(failure)})
    error = None
    if len(answers) < len(hops) and all(answer.outcome != "abstained" for answer in answers):
        error = "the first judge ended the round at a reply that this judge takes as an answer"
    return round.model_copy(update={"answers": tuple(answers), "error": error})


def _with_history(new: Answer, old: Answer) -> Answer:
    update: dict[str, object] = {
        "first_outcome": old.first_outcome or old.outcome,
        "after": old.after,
    }
    if new.entity and not old.tokens:  # imported: its confidence holds for the same entity only
        if new.entity == old.entity:
            update |= {"confidence": old.confidence, "no_confidence": old.no_confidence}
        elif old.confidence is not None:
            update["no_confidence"] = "the stored confidence is for another span"
    return new.model_copy(update=update)
