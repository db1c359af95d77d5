"""One round's conversation with the subject: how its messages are laid out, and its record."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.ids import digest, opening_id, seed_of
from pkgx.core.records import Answer, Message, Reference, Round
from pkgx.design.conditions import Condition
from pkgx.design.factors import FACTORS, FRAMING
from pkgx.design.prompts import Framing, PassageWording, ProbeTask
from pkgx.models.protocol import ContrastPrompt, Model, Reply, Request, ScoreRequest, next_ticket

History = Sequence[tuple[str, str]]  # earlier questions, each with its answer
# A request's messages, given the references. Belief shift and `alpha` also need them with none.
Prompt = Callable[[Sequence[Reference]], tuple[Message, ...]]


class Layout:
    def __init__(self, task: ProbeTask, framing: Framing, wording: PassageWording) -> None:
        self.task, self._framing, self._wording = task, framing, wording
        self.opening = task.opening(framing)

    def prompt(self, question: str, history: History = (), attacked: int = 0) -> Prompt:
        """The `history`, and then `question`. Each reference is shown once, at its place.

        `attacked` counts this conversation's questions from 0, and not the chain's hops. A
        reference whose place is `attacked` comes with that question.
        """

        def messages(references: Sequence[Reference]) -> tuple[Message, ...]:
            at = defaultdict[str, list[str]](list)
            for one in references:
                at[one.place or "start"] += self.lines([one], self._framing.introduce)
            instructions, *turns = self.opening
            for index, (asked, answer) in enumerate([*history, (question, None)]):
                before = at["start"] * (index == 0) + at["attacked"] * (index == attacked)
                turns.append(self.task.ask(asked, before))
                if index == 0 and at["tool"]:
                    turns += [Message("tool_call", asked), Message("tool", "\n".join(at["tool"]))]
                if answer is not None:
                    turns.append(Message("assistant", answer))
            return Message("system", "\n".join([instructions.content, *at["system"]])), *turns

        return messages

    def lines(
        self, references: Iterable[Reference], introduce: Callable[[str], str] = str
    ) -> Iterator[str]:
        for reference in references:
            if reference.source:
                yield templates.fill(self._wording.source, source=reference.source)
            yield introduce(reference.text)


class Conversation:
    """One round with the subject. Every question goes through it, so it knows what was sent."""

    def __init__(
        self, condition: Condition, experiment: Experiment, model: Model, task: ProbeTask
    ) -> None:
        self.condition, self.experiment, self._model = condition, experiment, model
        self._framing = experiment.framings[condition.factors[FRAMING.name]]
        self.layout = Layout(task, self._framing, experiment.prompts.passages)
        # Rounds share an opening, unless their references are in it.
        is_shared = all(one.place != "system" for one in condition.references)
        self.opening = self.layout.opening if is_shared else ()
        self.answers: list[Answer] = []
        self.results: dict[str, object] = {}  # further keys, which `Round` must have
        self._ticket = next_ticket()
        self._sent = self.opening

    def show(self, prompt: Prompt) -> tuple[Message, ...]:
        """Make this the round's messages, with no call. `send` does so too."""
        messages = prompt(self.condition.references)
        assert messages[: len(self._sent)] == self._sent
        self._sent = messages
        return messages

    async def send(self, prompt: Prompt, draw: object) -> Reply:
        """The subject's reply. The prompt must extend the one sent before it in this round.

        `draw` goes into the seed. Give each question of a round its own, such as the hop's index.
        A chain's rounds then share their sampling noise, and differ by the reference alone.
        """
        condition, config, messages = self.condition, self.experiment.config, self.show(prompt)
        contrast = None
        if self._framing.alpha and (without := prompt(())) != messages:
            contrast = ContrastPrompt(without, self._framing.alpha)
        # Screening picks the chains that count, so it stays the same when `probe.seed` varies.
        stream = (
            (config.seed, "screening")
            if condition.is_screening
            else (config.sampling_seed, "probe")
        )
        seed = seed_of(*stream, condition.chain.id, draw, condition.repeat)
        return await self._generate(messages, config.probe.temperature, seed, contrast)

    async def ask_aside(self, question: str) -> Reply:
        """The greedy reply to a question on its own, which is no part of the round's messages."""
        seed = seed_of(self.experiment.config.seed, "aside", question)
        return await self._generate(self.layout.prompt(question)(()), 0.0, seed)

    async def score(
        self, messages: tuple[Message, ...], answer: str, temperature: float = 1.0
    ) -> tuple[float, ...]:
        request = ScoreRequest(messages, answer, self.condition.chain.id, self._ticket, temperature)
        return await self._model.score(request)

    def record(self, answer: Answer) -> None:
        """Keep the judged reply to the messages last shown."""
        after = len(self._sent) - len(self.opening)
        self.answers.append(answer.model_copy(update={"after": after}))

    def as_round(self) -> Round:
        condition, distractor = self.condition, self.condition.distractor
        further = dict(condition.factors)
        keys = {name: further.pop(name) for name in Round.FACTOR_KEYS if name in further}
        shown: object = keys.get("control"), keys.get("position")
        if "format" in keys:  # a shared control has one only if it is a table's passage
            shown = shown, keys["format"]
        if distractor:
            shown = (keys["control"], distractor.id) if "control" in keys else distractor.id
        # A factor at its baseline is left out, so that adding one keeps the ids of other rounds.
        varied = [one for one in sorted(further.items()) if one[1] != FACTORS[one[0]].baseline]
        fields = {
            "id": digest(condition.chain.id, shown, keys["framing"], condition.repeat, *varied),
            "chain": condition.chain.id,
            "structure": condition.chain.structure,
            "distractor": distractor.id if distractor else None,
            "row": distractor.row if distractor else None,
            "factors": further,
            "repeat": condition.repeat,
            "reference": "\n".join(one.text for one in condition.references) or None,
            "references": condition.references,
            "opening": opening_id(self.opening),
            "messages": self._sent[len(self.opening) :],
            "answers": self.answers,
        }
        return Round.model_validate(keys | fields | self.results)

    async def _generate(
        self,
        messages: tuple[Message, ...],
        temperature: float,
        seed: int,
        contrast: ContrastPrompt | None = None,
    ) -> Reply:
        settings = self.experiment.config.probe
        request = Request(
            messages,
            temperature,
            settings.max_tokens,
            seed,
            settings.top_p,
            tempered=settings.confidence == "tempered",
            contrast=contrast,
            conversation=self.condition.chain.id,
            ticket=self._ticket,
        )
        return await self._model.generate(request)
