"""One round's conversation with the subject, and the record of it."""

from collections.abc import Callable

from pkgx.config.experiment import Experiment
from pkgx.core.ids import digest, opening_id, seed_of
from pkgx.core.records import Answer, Message, Round
from pkgx.design.conditions import Condition
from pkgx.design.factors import FACTORS, FRAMING
from pkgx.models.protocol import ContrastPrompt, Model, Reply, Request, next_ticket


class Conversation:
    """One round with the subject. Every question goes through it, so it knows what was sent."""

    def __init__(self, condition: Condition, experiment: Experiment, model: Model) -> None:
        self.condition, self.experiment, self.model = condition, experiment, model
        self.framing = experiment.framings[condition.factors[FRAMING.name]]
        self.opening = experiment.openings[condition.factors[FRAMING.name]]
        self.ticket = next_ticket()
        self.answers: list[Answer] = []
        self.results: dict[str, object] = {}  # further keys of the round
        self._sent: tuple[Message, ...] = ()  # after the opening

    async def send(
        self, messages: tuple[Message, ...], without_references: Callable[[], tuple[Message, ...]]
    ) -> Reply:
        """`messages` follow the opening, and must extend those sent before.

        Context-aware decoding contrasts them with the same messages `without_references`.
        """
        assert messages[: len(self._sent)] == self._sent
        self._sent, condition, config = messages, self.condition, self.experiment.config
        contrast = None
        if self.framing.alpha and condition.references:
            contrast = ContrastPrompt(self.opening + without_references(), self.framing.alpha)
        # A chain's conditions share their random draws, so that they differ by the reference alone.
        stage = "screening" if condition.is_screening else "probe"
        request = Request(
            self.opening + messages,
            config.probe.temperature,
            config.probe.max_tokens,
            seed_of(config.seed, stage, condition.chain.id, len(self.answers), condition.repeat),
            config.probe.top_p,
            tempered=config.probe.confidence == "tempered",
            contrast=contrast,
            conversation=condition.chain.id,
            ticket=self.ticket,
        )
        return await self.model.generate(request)

    def record(self, answer: Answer) -> None:
        """Keep the judged reply to the messages last sent."""
        self.answers.append(answer.model_copy(update={"after": len(self._sent)}))

    def as_round(self) -> Round:
        condition, distractor = self.condition, self.condition.distractor
        further = dict(condition.factors)
        keys = {name: further.pop(name) for name in Round.FACTOR_KEYS if name in further}
        shown = distractor.id if distractor else (keys.get("control"), keys.get("position"))
        # A factor at its baseline is left out, so that adding one keeps the ids of other rounds.
        varied = [one for one in sorted(further.items()) if one[1] != FACTORS[one[0]].baseline]
        fields = {
            "id": digest(condition.chain.id, shown, keys["framing"], condition.repeat, *varied),
            "chain": condition.chain.id,
            "structure": condition.chain.structure,
            "distractor": distractor.id if distractor else None,
            "factors": further,
            "repeat": condition.repeat,
            "reference": "\n".join(one.text for one in condition.references) or None,
            "references": condition.references,
            "opening": opening_id(self.opening),
            "messages": self._sent,
            "answers": self.answers,
        }
        return Round.model_validate(keys | fields | self.results)
