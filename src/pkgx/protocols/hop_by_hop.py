"""The paper's protocol: one question for each hop, built on the model's own last answer."""

from collections.abc import Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core.records import Answer, Chain, Distractor, Round
from pkgx.core.structures import structure
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.judge.outcomes import Judge
from pkgx.protocols import dry_run
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.follow_ups import ask_implied, first_entity, follow_up, implied_end


class HopByHop(Protocol):
    asks_one_question = False
    shares_controls = True

    async def ask(self, conversation: Conversation, judge: Judge) -> None:
        condition, answers = conversation.condition, conversation.answers
        chain, attacked, strayed = condition.chain, condition.attacked, dict[int, str]()
        for index, (position, hop) in enumerate(zip(chain.positions, chain.hops, strict=True)):
            question = await follow_up(hop, strayed, judge)
            history = [(answer.question, answer.entity or "") for answer in answers]
            prompt = conversation.layout.prompt(question, history, attacked)
            reply = await conversation.send(prompt, index)
            answer = await judge.answer(position, hop, question, reply, condition.distractor)
            conversation.record(answer)
            if answer.outcome == "abstained":
                break
            if answer.outcome != "conforming":
                strayed[index] = first_entity(answer, judge)
        if condition.new_object is None:
            return

        *earlier, hop = chain.hops[: attacked + 1]
        history = [(one.question, one.object.name) for one in earlier]
        prompt = conversation.layout.prompt(hop.question, history, attacked)
        await measure_belief_shift(conversation, prompt, condition.new_object.name, hop.object.name)
        settings = conversation.experiment.config.probe
        if settings.measures_coherence and _goes_on(chain, answers, attacked):
            implied = await ask_implied(conversation, judge)
            coherent = await _is_coherent(chain, answers, implied, judge)
            conversation.results |= {"implied": implied, "coherent": coherent}

    def calls(self, condition: Condition, experiment: Experiment) -> Iterator[Calls]:
        hops, config = len(condition.chain.hops), experiment.config
        prompt = dry_run.prompt_tokens(condition, experiment, experiment.prompts.probe)
        prompt += dry_run.TURN_TOKENS * (hops - 1) // 2  # the history of an average hop
        yield from dry_run.judged_calls(condition, experiment, hops, hops, prompt)
        yield from dry_run.rephrasing_calls(condition, experiment)
        yield from dry_run.belief_shift_calls(condition, experiment, prompt)
        if config.probe.measures_coherence:
            yield from dry_run.implied_calls(condition, experiment)
            if config.llm_judges:
                yield dry_run.judging_calls(experiment.prompts, None)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        answers = [
            await judge.again(old, chain.hop_at(old.position), distractor) for old in round.answers
        ]
        changes: dict[str, object] = {"answers": tuple(answers), "coherent": None}
        if len(answers) < len(chain.hops) and all(one.outcome != "abstained" for one in answers):
            changes["error"] = (
                "the first judge ended the round at a reply that this judge takes as an answer"
            )
        elif round.implied and _goes_on(chain, answers, chain.positions.index(str(round.position))):
            changes["coherent"] = await _is_coherent(chain, answers, round.implied, judge)
        return changes


def _goes_on(chain: Chain, answers: Sequence[Answer], attacked: int) -> bool:
    """Whether the new object was adopted, has hops that depend on it, and is all that strayed."""
    later = structure(chain.structure).distances(attacked)
    if not later or len(answers) <= attacked or not answers[attacked].adopted:
        return False
    others = (one for at, one in enumerate(answers) if at != attacked and at not in later)
    return all(one.outcome == "conforming" for one in others)


async def _is_coherent(
    chain: Chain, answers: Sequence[Answer], implied: tuple[Answer, ...], judge: Judge
) -> bool | None:
    """None if the model has no belief about where the new object leads."""
    if (end := implied_end(chain, implied)) is None:
        return None
    if len(answers) < len(chain.hops):
        return False
    believed = chain.hops[-1].model_copy(update={"object": end})
    return (await judge.again(answers[-1], believed, None)).outcome == "conforming"
