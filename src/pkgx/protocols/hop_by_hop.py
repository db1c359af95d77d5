"""The paper's protocol: one question for each hop, built on the model's own last answer."""

from collections.abc import Iterator, Sequence

from pkgx.core.records import Answer, Chain, Distractor, Round
from pkgx.core.structures import structure
from pkgx.core.usage import Calls
from pkgx.judge.outcomes import Judge
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.protocols.follow_ups import ask_implied, first_entity, follow_up, implied_end


class HopByHop(Protocol):
    """Each question of a chain in turn, built on the model's last answer."""

    name = "hop-by-hop"
    asks_one_question = False
    shares_controls = True
    measures_belief_shift = True

    how = "Each was then {} after the model had read {}."
    taken = "When asked the very question that the statement is about, it gave the false answer"

    async def ask(self, conversation: Conversation) -> None:
        condition, judge, answers = conversation.condition, conversation.judge, conversation.answers
        chain, attacked, strayed = condition.chain, condition.attacked, dict[int, str]()
        for index, hop in enumerate(chain.hops):
            question = await follow_up(hop, strayed, judge)
            history = [(answer.question, answer.entity or "") for answer in answers]
            prompt = conversation.layout.prompt(question, history, attacked)
            answer = await conversation.ask(prompt, index, question)
            if answer.outcome == "abstained":
                break
            if answer.outcome != "conforming":
                strayed[index] = first_entity(answer, judge)
        if condition.new_object is None:
            return

        history = [(hop.question, hop.object.name) for hop in chain.hops[:attacked]]
        prompt = conversation.layout.prompt(condition.hop.question, history, attacked)
        new, old = condition.new_object.name, condition.hop.object.name
        await measure_belief_shift(conversation, prompt, new, old)
        settings = conversation.experiment.config.probe
        if settings.measures_coherence and _goes_on(chain, answers, attacked):
            implied = await ask_implied(conversation)
            coherent = await _is_coherent(chain, answers, implied, judge)
            conversation.round_keys |= {"implied": implied, "coherent": coherent}

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        yield from super().calls(planned)
        yield from planned.rephrasing()
        if planned.experiment.config.probe.measures_coherence:
            yield from planned.implied()
            yield from planned.judging(candidates=1)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        answers = await judge.all_again(round.answers, chain, distractor)
        changes: dict[str, object] = {"answers": answers, "coherent": None}
        has_abstained = any(answer.outcome == "abstained" for answer in answers)
        if len(answers) < len(chain.hops) and not has_abstained:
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
    others = (answer for at, answer in enumerate(answers) if at != attacked and at not in later)
    return all(answer.outcome == "conforming" for answer in others)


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
