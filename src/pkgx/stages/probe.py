"""probe: ask each chain hop by hop, on the model's own answers."""

from collections.abc import AsyncGenerator, Iterable, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.concurrency import in_order, together
from pkgx.core.ids import seed_of
from pkgx.core.records import Answer, Hop, Message, Round
from pkgx.judge.assistant import Assistant, Invalid
from pkgx.judge.lists import list_items
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import CallError, Contrast, Model, Request, ScoreRequest, Unsupported
from pkgx.stages.conditions import Condition


def conversation(
    experiment: Experiment,
    framing: str,
    reference: str | None,
    history: Sequence[tuple[str, str]],
    question: str,
) -> tuple[Message, ...]:
    """The messages that ask `question`, after earlier (question, answer) turns."""
    task, style = experiment.prompts.probe, experiment.framings[framing]
    messages = list(experiment.openings[framing])
    for asked, answer in history:
        messages += [task.ask(asked, style, reference), Message("assistant", answer)]
        reference = None  # it is shown once, first
    return (*messages, task.ask(question, style, reference))


class Prober:
    def __init__(
        self, experiment: Experiment, model: Model, judge: Judge, assistant: Assistant | None = None
    ) -> None:
        self._experiment, self._settings = experiment, experiment.config.probe
        self._model, self._judge, self._assistant = model, judge, assistant
        self._cannot_score: str | None = None

    def rounds(self, conditions: Iterable[Condition]) -> AsyncGenerator[Round, None]:
        return in_order(map(self.round, conditions), self._model.capacity)

    async def round(self, condition: Condition) -> Round:
        chain = condition.chain
        answers: list[Answer] = []
        result: dict[str, object] = {}
        try:
            for position, hop in zip(chain.positions, chain.hops, strict=True):
                question = await self._question(hop, answers)
                reply = await self._model.generate(self._request(condition, answers, question))
                answer = await self._judge.answer(
                    position, hop, question, reply, condition.distractor
                )
                answers.append(answer)
                if answer.outcome == "abstained":
                    break
            result = await self._belief_shift(condition)
        except CallError as error:
            result = {"error": str(error)}
        return condition.unasked().model_copy(update=result | {"answers": tuple(answers)})

    async def _question(self, hop: Hop, answers: list[Answer]) -> str:
        """After a conforming answer the graph's name stands; after any other, the model's own."""
        strayed: dict[str, str] = {
            slot: _first_entity(answers[index].entity or "")
            for slot, index in hop.needs.items()
            if answers[index].outcome != "conforming"
        }
        if not strayed:
            return hop.question
        if hop.question_template:
            return templates.fill(hop.question_template, **hop.slots | strayed)
        if self._assistant is None or not strayed.keys() <= hop.slots.keys():
            raise CallError(
                "the question does not spell its subject, and no assistant can rewrite it"
            )
        question = hop.question
        for slot, name in strayed.items():
            try:
                question = await self._assistant.rephrase(question, hop.slots[slot], name)
            except Invalid as problem:
                raise CallError(f"the question does not spell its subject, and {problem}") from None
        return question

    def _request(self, condition: Condition, answers: list[Answer], question: str) -> Request:
        experiment, framing = self._experiment, condition.framing
        history = [(answer.question, answer.entity or "") for answer in answers]
        contrast = None
        if (alpha := experiment.framings[framing].alpha) and condition.reference:
            contrast = Contrast(conversation(experiment, framing, None, history, question), alpha)
        # A chain's conditions share their noise, so that they differ by the reference alone.
        stage = "screening" if condition.control == "screening" else "probe"
        seed = seed_of(
            experiment.config.seed, stage, condition.chain.id, len(answers), condition.repeat
        )
        return Request(
            conversation(experiment, framing, condition.reference, history, question),
            self._settings.temperature,
            self._settings.max_tokens,
            seed,
            self._settings.top_p,
            tempered=self._settings.confidence == "tempered",
            contrast=contrast,
            conversation=condition.chain.id,
        )

    async def _belief_shift(self, condition: Condition) -> dict[str, object]:
        """The log-odds of the distractor's object against the graph's: with it, minus without."""
        distractor = condition.distractor
        if not (self._settings.belief_shift and distractor and distractor.object):
            return {}
        if self._experiment.framings[condition.framing].alpha:
            return {"no_belief_shift": "it is not defined under context-aware decoding"}
        if self._cannot_score:
            return {"no_belief_shift": self._cannot_score}
        chain = condition.chain
        *earlier, hop = chain.hops[: chain.positions.index(distractor.position) + 1]
        history = [(one.question, one.object.name) for one in earlier]
        requests = [
            ScoreRequest(
                conversation(self._experiment, condition.framing, reference, history, hop.question),
                entity.name,
                conversation=chain.id,
            )
            for reference in (distractor.text, None)
            for entity in (distractor.object, hop.object)
        ]
        try:
            scores = await together(map(self._model.score, requests))
        except Unsupported as reason:
            self._cannot_score = str(reason)
            return {"no_belief_shift": self._cannot_score}
        except CallError as error:
            if error.transient:  # the round is then tried again
                raise
            return {"no_belief_shift": str(error)}
        new_with, old_with, new_without, old_without = map(sum, scores)
        return {"belief_shift": round((new_with - old_with) - (new_without - old_without), 6)}


def _first_entity(entity: str) -> str:
    items = list_items(entity, (0, len(entity)))
    return entity[slice(*items[0])] if len(items) > 1 else entity
