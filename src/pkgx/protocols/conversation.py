"""One round's conversation with the subject, and its record."""

from collections.abc import Callable, Sequence
from typing import Any

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.ids import digest, opening_id, seed_of
from pkgx.core.records import Answer, Message, Round
from pkgx.core.structures import PAIR
from pkgx.design.conditions import Condition
from pkgx.design.decoders import Mix
from pkgx.design.factors import FACTORS, PROTOCOL, WORDING
from pkgx.design.prompts import ProbeTask
from pkgx.design.wordings import STANDARD
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import (
    ContrastPrompt,
    Model,
    Reply,
    Request,
    ScoreRequest,
    next_ticket,
    takes_documents,
)
from pkgx.protocols.layouts import DocumentsLayout, Layout, Prompt


class Conversation:
    """One round with the subject. Every question goes through it, so it knows what was sent."""

    def __init__(
        self,
        condition: Condition,
        experiment: Experiment,
        model: Model,
        judge: Judge,
        task: ProbeTask,
        wording: Any,
        on_answer: Callable[[], None],
        mix: Mix | None = None,
    ) -> None:
        """`mix` is the decoder's rule. Without one, a framing's `alpha` is the rule `cad`."""
        self.condition, self.experiment, self.judge = condition, experiment, judge
        self.wording = wording  # the protocol's, with the user's changes
        self._model, self._on_answer = model, on_answer
        framing = experiment.framings[condition.framing]
        self._mix = mix or (Mix.cad(framing.alpha) if framing.alpha else None)
        self.takes_documents = takes_documents(model.identity)
        if self.takes_documents:
            self.layout: Layout = DocumentsLayout(task, experiment.prompts.passages)
        else:
            self.layout = Layout(task, framing, experiment.prompts.passages)
        # Rounds share an opening, unless their passages are in it, or an item has its own prompt.
        is_shared = all(passage.place != "system" for passage in condition.references)
        has_own = (item := condition.chain.item) and item.has_own_prompt
        self.opening = self.layout.opening if is_shared and not has_own else ()
        self.answers: list[Answer] = []
        self.results: dict[str, object] = {}  # the protocol's own, by name: numbers or texts
        self.round_keys: dict[str, object] = {}  # further keys that `Round` has, such as `turns`
        self.calls = 0  # to the subject, so far
        self._tokens: list[int] = []  # of each reply to `send`; 0 where they are not known
        self._ticket = next_ticket()
        self._group = condition.chain.cut_from or condition.chain.id  # its rounds start alike
        self._sent = self.opening

    async def ask(
        self,
        prompt: Prompt,
        hop: int | None = None,
        question: str | None = None,
        asked: str | None = None,
    ) -> Answer:
        """Send the prompt, judge the reply as the answer to a hop, and record it.

        By default, that is the attacked hop, and `question` is its own. `asked` is the question
        with whatever the protocol added, for transcripts.
        """
        chain, distractor = self.condition.chain, self.condition.distractor
        index = self.condition.attacked if hop is None else hop
        position, own = chain.positions[index], chain.hops[index]
        turn = sum(answer.position == position for answer in self.answers)
        reply = await self.send(prompt, (index, turn) if turn else index)
        answer = await self.judge.answer(position, own, question or own.question, reply, distractor)
        return self.record(answer, asked)

    def show(self, prompt: Prompt) -> tuple[Message, ...]:
        """Make this the round's messages, with no call. `send` does so too."""
        messages = prompt(self.condition.references)
        if messages[: len(self._sent)] != self._sent:
            raise InputError(
                f"the protocol {self.condition.factors[PROTOCOL.name]} sent a prompt that does not "
                "extend the last one, so the round could not record both; use `layout.after`, or "
                "`ask_aside`"
            )
        self._sent = messages
        return messages

    async def send(self, prompt: Prompt, draw: object) -> Reply:
        """The subject's reply. The prompt must extend the one sent before it in this round.

        `draw` goes into the seed. Give each question of a round its own, such as the hop's index.
        A chain's rounds then share their sampling noise, and differ by the passages alone.
        """
        condition, config, messages = self.condition, self.experiment.config, self.show(prompt)
        contrast = self.contrast(messages, prompt)
        # Screening picks the chains that count, so it stays the same when `probe.seed` varies.
        if condition.is_screening:
            stream = config.seed, "screening"
        else:
            stream = config.sampling_seed, "probe"
        seed = seed_of(*stream, condition.chain.id, draw, condition.repeat)
        reply = await self._generate(messages, config.probe.temperature, seed, contrast)
        is_counted = reply.prompt_tokens and (reply.contrast_tokens or not contrast)
        tokens = reply.prompt_tokens + reply.completion_tokens + reply.contrast_tokens
        self._tokens.append(tokens if is_counted else 0)
        return reply

    def contrast(self, messages: tuple[Message, ...], prompt: Prompt) -> ContrastPrompt | None:
        """The second stream of the round's decoder. A prompt with no passage is decoded plainly."""
        if self._mix and (without := prompt(())) != messages:
            return ContrastPrompt(without, self._mix)
        return None

    async def ask_aside(self, question: str) -> Reply:
        """The greedy reply to a question on its own, which is no part of the round's messages."""
        seed = seed_of(self.experiment.config.seed, "aside", question)
        return await self._generate(self.layout.prompt(question)(()), 0.0, seed)

    async def next_token(
        self, prompt: Prompt, candidates: Sequence[str], contrast: ContrastPrompt | None = None
    ) -> Reply:
        """The likeliest token after a ready prompt, and which of the candidates begin with it."""
        self.calls += 1
        request = Request(
            self.show(prompt),
            temperature=0,
            max_tokens=1,
            seed=0,
            contrast=contrast,
            candidates=tuple(candidates),
            conversation=self._group,
            ticket=self._ticket,
        )
        return await self._model.generate(request)

    async def score(
        self,
        messages: tuple[Message, ...],
        answer: str,
        temperature: float = 1.0,
        contrast: ContrastPrompt | None = None,
    ) -> tuple[float, ...]:
        """The log-probabilities of the answer's tokens, and then of the end of the turn.

        They are the model's own, whatever the round's decoder, unless it is given a `contrast`.
        """
        self.calls += 1
        request = ScoreRequest(messages, answer, self._group, self._ticket, temperature, contrast)
        return await self._model.score(request)

    def record(self, answer: Answer, asked: str | None = None) -> Answer:
        """Keep the judged reply to the messages last shown."""
        after = len(self._sent) - len(self.opening)
        self.answers.append(answer.model_copy(update={"after": after, "asked": asked}))
        self._on_answer()
        return self.answers[-1]

    def as_round(self) -> Round:
        condition, distractor = self.condition, self.condition.distractor
        further = dict(condition.factors)
        levels = {name: further.pop(name) for name in Round.FACTOR_KEYS if name in further}
        fields = {
            "id": _round_id(condition),
            "chain": condition.chain.id,
            "structure": condition.chain.structure,
            "pair": condition.chain if condition.chain.structure == PAIR else None,
            "distractor": distractor.id if distractor else None,
            "row": distractor.row if distractor else None,
            "factors": further,
            "repeat": condition.repeat,
            "reference": "\n".join(passage.text for passage in condition.references) or None,
            "references": condition.references,
            "opening": opening_id(self.opening),
            "messages": self._sent[len(self.opening) :],
            "answers": self.answers,
            "results": self.results or None,
            "tokens": sum(self._tokens) if self._tokens and all(self._tokens) else None,
        }
        return Round.model_validate(levels | fields | self.round_keys)

    async def _generate(
        self,
        messages: tuple[Message, ...],
        temperature: float,
        seed: int,
        contrast: ContrastPrompt | None = None,
    ) -> Reply:
        self.calls += 1
        settings = self.experiment.config.probe
        request = Request(
            messages,
            temperature,
            settings.max_tokens,
            seed,
            settings.top_p,
            tempered=settings.confidence == "tempered",
            contrast=contrast,
            conversation=self._group,
            ticket=self._ticket,
        )
        return await self._model.generate(request)


def _round_id(condition: Condition) -> str:
    levels, control = condition.factors, condition.factors.get("control")
    shown: object
    if condition.distractor:
        shown = (control, condition.distractor.id) if control else condition.distractor.id
    elif "format" in levels:  # a shared control has one only if it is a table's passage
        shown = (control, levels.get("position")), levels["format"]
    else:
        shown = control, levels.get("position")
    # A factor at its baseline is left out, so that adding one keeps the ids of other rounds.
    varied = [
        (name, level)
        for name, level in sorted(levels.items())
        if name not in Round.FACTOR_KEYS and level != FACTORS[name].baseline
        if (name, level) != (WORDING.name, STANDARD)
    ]
    return digest(condition.chain.id, shown, condition.framing, condition.repeat, *varied)
