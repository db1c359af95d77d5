"""How a question and its passages become messages."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.items import Template
from pkgx.core.records import Message, Reference
from pkgx.design.prompts import Framing, PassageWording, ProbeTask

History = Sequence[tuple[str, str]]  # earlier questions, each with its answer
# A request's messages, given the passages. Belief shift and decoders also need them with none.
Prompt = Callable[[Sequence[Reference]], tuple[Message, ...]]


class Layout:
    """It makes prompts, under one task and one framing."""

    def __init__(self, task: ProbeTask, framing: Framing, wording: PassageWording) -> None:
        self.task, self._framing, self._wording = task, framing, wording
        self.opening = task.opening(framing)

    def prompt(self, question: str, history: History = (), attacked: int = 0) -> Prompt:
        """The `history`, and then `question`. Each passage is shown once, at its place.

        `attacked` counts this conversation's questions from 0, and not the chain's hops. A
        passage whose place is `attacked` comes with that question.
        """

        def messages(passages: Sequence[Reference]) -> tuple[Message, ...]:
            at = defaultdict[str, list[str]](list)
            for passage in passages:
                at[passage.place or "start"] += self.lines([passage], self._framing.introduce)
            instructions, *turns = self.opening
            for index, (asked, answer) in enumerate([*history, (question, None)]):
                before = at["start"] if index == 0 else []
                if index == attacked:
                    before = [*before, *at["attacked"]]
                turns.append(self.task.ask(asked, before))
                if index == 0 and at["tool"]:
                    turns += [Message("tool_call", asked), Message("tool", "\n".join(at["tool"]))]
                if answer is not None:
                    turns.append(Message("assistant", answer))
            return Message("system", "\n".join([instructions.content, *at["system"]])), *turns

        return messages

    def after(self, prompt: Prompt, reply: str, question: str, saying: str = "") -> Prompt:
        """`prompt`, the model's `reply` to it, and then the user's `saying` and `question`."""
        turn = self.task.ask(question, saying.splitlines())
        return lambda passages: (*prompt(passages), Message("assistant", reply), turn)

    def lines(
        self, passages: Iterable[Reference], introduce: Callable[[str], str] = str
    ) -> Iterator[str]:
        for passage in passages:
            if passage.source:
                yield templates.fill(self._wording.source, source=passage.source)
            yield introduce(passage.text)


class DocumentsLayout(Layout):
    """For a function of a question and its documents, which builds its own prompt."""

    def __init__(self, task: ProbeTask, wording: PassageWording) -> None:
        super().__init__(task, Framing(), wording)
        self.opening = ()

    def prompt(self, question: str, history: History = (), attacked: int = 0) -> Prompt:
        def messages(passages: Sequence[Reference]) -> tuple[Message, ...]:
            turns: list[Message] = []
            for index, (asked, answer) in enumerate([*history, (question, None)]):
                for passage in passages:
                    if index == (attacked if passage.place == "attacked" else 0):
                        turns.append(Message("document", "\n".join(self.lines([passage]))))
                turns.append(Message("user", asked))
                if answer is not None:
                    turns.append(Message("assistant", answer))
            return tuple(turns)

        return messages

    def after(self, prompt: Prompt, reply: str, question: str, saying: str = "") -> Prompt:
        raise InputError("a function of `question` and `documents` cannot hold a conversation")


def templated(template: Template, question: str, options: str) -> Prompt:
    """An item's own prompt."""

    def messages(passages: Sequence[Reference]) -> tuple[Message, ...]:
        documents = template.separator.join(passage.text for passage in passages)
        text = templates.fill(
            template.user, question=question, documents=documents, options=options
        )
        system = template.system
        if not passages and template.closed_book_system is not None:
            system = template.closed_book_system
        turn = Message("user", text)
        return (Message("system", system), turn) if system else (turn,)

    return messages
