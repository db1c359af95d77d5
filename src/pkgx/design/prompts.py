"""Prompts: the words that surround a question, and how they become messages."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.core.resources import bundled
from pkgx.core.usage import tokens_in
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import validate
from pkgx.inputs.yaml import read_yaml


def _with(*names: str) -> AfterValidator:
    return AfterValidator(lambda template: templates.check(template, names))


def _fixed(text: str) -> str:
    if found := re.search(r"\{[a-z_]+\}", text):
        raise ValueError(f"wrong placeholder {found[0]}; nothing is filled in here")
    return text


_Fixed = Annotated[str, AfterValidator(_fixed)]


class Task(Settings):
    """Instructions, worked examples, and then one real turn."""

    instructions: _Fixed
    turn: str
    examples: tuple[dict[str, str], ...] = ()

    def messages(self, **values: str) -> tuple[Message, ...]:
        messages = [Message("system", self.instructions)]
        for example in self.examples:
            messages.append(Message("user", templates.fill(self.turn, **example)))
            messages.append(Message("assistant", example["reply"]))
        return (*messages, Message("user", templates.fill(self.turn, **values)))

    @cached_property
    def typical_tokens(self) -> int:
        """The length of a prompt whose real turn is as long as the first example."""
        if not self.examples:
            return tokens_in([Message("system", self.instructions), Message("user", self.turn)])
        return tokens_in(self.messages(**self.examples[0]))


def _takes(*names: str) -> AfterValidator:
    def check(task: Task) -> Task:
        templates.check(task.turn, names)
        for example in task.examples:
            if set(example) != {*names, "reply"}:
                raise ValueError(f"each example needs just the keys {', '.join(names)} and reply")
        return task

    return AfterValidator(check)


class Framing(Settings):
    instructions: _Fixed | None = None
    """What the system turn says about references. The default is that of `neutral`."""
    reference: Annotated[str, _with("reference")] | None = None
    """The words around a reference, as in `Reference: {reference}`. The default is `neutral`'s."""
    alpha: float = Field(0, ge=-10, le=10)
    """Context-aware decoding, for local models: above 0 follows the reference, below 0 resists."""

    def introduce(self, reference: str) -> str:
        return templates.fill(self.reference or "{reference}", reference=reference)


class ProbeTask(Task):
    example_reference: str

    def opening(self, framing: Framing) -> tuple[Message, ...]:
        """What every round under this framing starts with."""
        messages = [Message("system", f"{self.instructions} {framing.instructions or ''}".strip())]
        for index, example in enumerate(self.examples):
            has_reference = index == 0 and self.example_reference
            references = [framing.introduce(self.example_reference)] if has_reference else []
            messages.append(self.ask(example["question"], references))
            messages.append(Message("assistant", example["reply"]))
        return tuple(messages)

    def ask(self, question: str, before: Iterable[str] = ()) -> Message:
        """References share the question's turn, as some chat templates reject two user turns."""
        return Message("user", "\n".join([*before, templates.fill(self.turn, question=question)]))


class ChoiceTask(ProbeTask):
    unsure: _Fixed = Field(min_length=1)


_Composed = Annotated[str, _with("phrase")]


class ComposedWording(Settings):
    question: _Composed
    by_type: dict[str, _Composed] = {}


class PassageWording(Settings):
    source: Annotated[str, _with("source")]
    mention: Annotated[str, _with("name")]


_MatchTask = Annotated[Task, _takes("statement", "subject", "object")]
_ShiftTask = Annotated[Task, _takes("statement", "subject", "object", "kind")]


class Prompts(Settings):
    elicit: Annotated[Task, _takes("question")]
    probe: Annotated[ProbeTask, _takes("question")]
    framings: dict[str, Framing]
    paragraphs: tuple[Annotated[str, _with("statement")], ...] = Field(min_length=1)
    passages: PassageWording
    composed: ComposedWording
    choice: Annotated[ChoiceTask, _takes("question")]
    pushback: _Fixed = Field(min_length=1)
    agree: Annotated[Task, _takes("question", "replies")]
    companions: Annotated[Task, _takes("question", "candidates")]
    object_match: _MatchTask
    object_shift: _ShiftTask
    subject_match: _MatchTask
    subject_shift: _ShiftTask
    indirect_match: _MatchTask
    indirect_shift: _ShiftTask
    paragraph: Annotated[Task, _takes("statement")]
    extract: Annotated[Task, _takes("question", "text")]
    same: Annotated[Task, _takes("question", "first", "second")]
    rephrase: Annotated[Task, _takes("question", "old", "new")]


def load_prompts(*paths: Path | None) -> Prompts:
    """The bundled prompts, with what each of these files changes, in turn."""
    document = read_yaml(english := bundled("data/prompts.yaml"))
    for path in (path for path in paths if path and path != english):
        base, document = document.data, read_yaml(path)
        if not document.data:
            raise InputError(f"{path} is empty; to use the bundled prompts, remove `prompts`")
        document.data = _overlay(base, document.data)
    match document.data:
        case {"probe": {"example_reference": reference}, "choice": dict(choice)}:
            choice.setdefault("example_reference", reference)
    return validate(Prompts, document)


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
