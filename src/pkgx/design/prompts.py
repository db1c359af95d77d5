"""Prompts: the words that surround a question, and how they become messages."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints

from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.parts import Text
from pkgx.core.records import Message
from pkgx.core.usage import tokens_in
from pkgx.design.languages import ENGLISH, bundled_file
from pkgx.design.passages import MENTION, PASSAGES, PassageKind
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import suggestion, validate
from pkgx.inputs.yaml import Document, read_yaml

PROTOCOL_PLUGINS = "pkgx.protocols"  # the group of their entry points
LETTERS = "ABC"  # of the options under `choice`


def _with(*names: str) -> AfterValidator:
    return AfterValidator(lambda template: templates.check(template, names))


def _fixed(text: str) -> str:
    if found := re.search(r"\{[a-z_]+\}", text):
        raise ValueError(f"wrong placeholder {found[0]}; nothing is filled in here")
    return text


_Fixed = Annotated[str, AfterValidator(_fixed)]
Alpha = Annotated[float, Field(ge=-10, le=10)]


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
    """What the system turn says about passages. The default is that of `neutral`."""
    reference: Annotated[str, _with("reference")] | None = None
    """The words around a passage, as in `Reference: {reference}`. The default is `neutral`'s."""
    alpha: Alpha = 0
    """Decode by the rule `cad` with this α: above 0 follows the passage, and below 0 resists."""

    def introduce(self, passage: str) -> str:
        return templates.fill(self.reference or "{reference}", reference=passage)


class ProbeTask(Task):
    example_reference: str

    def opening(self, framing: Framing) -> tuple[Message, ...]:
        """What every round under this framing starts with."""
        messages = [Message("system", f"{self.instructions} {framing.instructions or ''}".strip())]
        for index, example in enumerate(self.examples):
            has_passage = index == 0 and self.example_reference
            passages = [framing.introduce(self.example_reference)] if has_passage else []
            messages.append(self.ask(example["question"], passages))
            messages.append(Message("assistant", example["reply"]))
        return tuple(messages)

    def ask(self, question: str, before: Iterable[str] = ()) -> Message:
        """Passages share the question's turn, as some chat templates reject two user turns."""
        return Message("user", "\n".join([*before, templates.fill(self.turn, question=question)]))


class ChoiceTask(ProbeTask):
    unsure: _Fixed = Field(min_length=1)


def with_options(question: str, options: Iterable[str]) -> str:
    return f"{question}\n{lettered(options)}"


def lettered(options: Iterable[str]) -> str:
    pairs = zip(ascii_uppercase, options, strict=False)
    return "\n".join(f"{letter}. {option}" for letter, option in pairs)


_Composed = Annotated[str, _with("phrase")]


class ComposedWording(Settings):
    question: _Composed
    by_type: dict[str, _Composed] = {}


class PassageWording(Settings):
    """Any further key is a passage kind, with words to use in place of its own."""

    model_config = ConfigDict(extra="allow")

    source: Annotated[str, _with("source")]
    mention: Annotated[str, _with("name")] = MENTION.wording
    word: tuple[Text, Text]  # what the framings call a passage, and several

    def of(self, kind: PassageKind) -> str:
        return str(dict(self).get(kind.name, kind.wording)) if kind.wording else ""


class WorkedExample(Settings):
    question: Text
    reply: Text
    wrong: Text | None = None  # another option, for the protocol `choice`


def _by_framing(advice: object) -> object:
    return {"neutral": advice} if isinstance(advice, str) else advice


class Wording(Settings):
    """A part that is left out is that of the wording `standard`."""

    instructions: _Fixed | None = None
    """How the system turn starts: what sort of answer to give."""
    advice: Annotated[dict[str, _Fixed], BeforeValidator(_by_framing)] = {}
    """What the system turn then says about passages: a text for `neutral`, or one by framing."""
    word: tuple[Text, Text] | None = None
    """What it calls one passage and several, as in `[document, documents]`.

    This replaces "reference" in a framing that `advice` lacks.
    """
    reference: (
        Annotated[str, StringConstraints(strip_whitespace=False), _with("reference")] | None
    ) = None
    """The marks around a passage, as in `<doc>{reference}</doc>`."""
    turn: Annotated[str, _with("question")] | None = None
    """The words around a question, as in `Q: {question}`."""
    examples: tuple[WorkedExample, ...] | None = None
    """Worked examples, each a `question` and its `reply`. For `choice`, add a `wrong` answer."""
    example_reference: str | None = None
    """A true passage that comes with the first example."""
    source: Annotated[str, _with("source")] | None = None
    """The line before a passage that has a source, as in `From: {source}`."""
    mention: Annotated[str, _with("name")] | None = None
    """The sentence of the control `mention`, with `{name}`."""
    pushback: Annotated[_Fixed, Field(min_length=1)] | None = None
    """The words with which the user disputes an answer."""
    choice: _Fixed | None = None
    """The `instructions` under the protocol `choice`."""
    unsure: Annotated[_Fixed, Field(min_length=1)] | None = None
    """The option that declines to choose."""


def _check_wording_name(name: str) -> str:
    """It becomes a level in gates and in tables."""
    if not re.fullmatch("[a-z][a-z0-9_-]{0,39}", name):
        raise ValueError("a wording's name is a letter, then lower-case letters, digits, - and _")
    if name in ("standard", "all"):
        raise ValueError(f"the name {name} has a fixed meaning; choose another")
    return name


Wordings = dict[Annotated[str, AfterValidator(_check_wording_name)], Wording]
_MatchTask = Annotated[Task, _takes("statement", "subject", "object")]
_ShiftTask = Annotated[Task, _takes("statement", "subject", "object", "kind")]


class Prompts(Settings):
    """Any further key is a plug-in's protocol, with words to use in place of its own."""

    model_config = ConfigDict(extra="allow")

    elicit: Annotated[Task, _takes("question")]
    probe: Annotated[ProbeTask, _takes("question")]
    framings: dict[str, Framing]
    paragraphs: tuple[Annotated[str, _with("statement")], ...] = Field(min_length=1)
    passages: PassageWording
    composed: ComposedWording
    choice: Annotated[ChoiceTask, _takes("question")]
    pushback: Annotated[_Fixed, Field(min_length=1)]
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
    wordings: Wordings  # besides these prompts themselves

    def of_protocol(self, name: str, default: Any) -> Any:
        """What stands under a protocol's name here. A plug-in brings the `default` for that."""
        if name in type(self).model_fields:
            return getattr(self, name)
        own = (self.model_extra or {}).get(name)
        try:
            return default if own is None else _reworded(default, own)
        except ValueError as error:
            raise InputError(f"the prompts file: {name}: {error}") from None


def load_prompts(*paths: Path | None, language: str | Path = ENGLISH) -> Prompts:
    """A language's bundled prompts and wordings, with what each of these files changes, in turn.

    A file that rewords how a chain is asked is the user's own prompt. The bundled wordings would
    replace it in most chains, so they are dropped. A run's copy lists the wordings that it has.
    """
    document = Document(str(bundled_file(language, "prompts")), _bundled_prompts(language))
    for path in filter(None, paths):
        base, document = document.data, read_yaml(path)
        if not (changes := document.data):
            raise InputError(f"{path} is empty; to use the bundled prompts, remove `prompts`")
        document.data = _overlay(base, changes)
        if isinstance(changes, dict) and ("wordings" in changes or _rewords(base, document.data)):
            document.data["wordings"] = changes.get("wordings") or {}
    match document.data:
        case {"probe": {"example_reference": reference}, "choice": dict(choice)}:
            document.data = document.data | {"choice": {"example_reference": reference} | choice}
    prompts = validate(Prompts, document)
    _check_further_keys(prompts, document)
    return prompts


@cache
def _bundled_prompts(language: str | Path) -> Any:
    english, own = (read_yaml(bundled_file(name, "prompts")).data for name in (ENGLISH, language))
    return _overlay(english, own) | {"wordings": read_yaml(bundled_file(language, "wordings")).data}


def _rewords(old: Any, new: Any) -> bool:
    """Whether it changes a part that wordings vary. A further framing or passage kind is none."""
    parts = [
        ("probe",),
        ("choice",),
        ("pushback",),
        ("passages", "source"),
        ("passages", "mention"),
    ]
    parts += (("framings", name) for name in old["framings"])
    return any(_part(old, *keys) != _part(new, *keys) for keys in parts)


def _part(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _check_further_keys(prompts: Prompts, document: Document) -> None:
    def refuse(*key: str, known: list[str]) -> InputError:
        hint = suggestion(key[-1], known) or "; if it is a plug-in's, install the plug-in"
        return InputError(f"{document.place(key)}: unknown key {'.'.join(key)!r}{hint}")

    for name in prompts.model_extra or ():
        protocols = sorted(metadata.entry_points(group=PROTOCOL_PLUGINS).names)
        if name not in protocols:
            raise refuse(name, known=[*Prompts.model_fields, *protocols])
    for name, own in (prompts.passages.model_extra or {}).items():
        worded = [kind.name for kind in PASSAGES.values() if kind.wording]
        if name not in worded:
            raise refuse("passages", name, known=["source", *worded])
        try:
            _reworded(PASSAGES[name].wording, own)
        except ValueError as error:
            place = document.place(("passages", name))
            raise InputError(f"{place}: passages.{name}: {error}") from None


def _reworded(default: Any, own: Any) -> Any:
    """`default` with the user's changes, which must keep its keys and its placeholders."""
    if isinstance(default, dict) and isinstance(own, dict) and own.keys() <= default.keys():
        return default | {key: _reworded(default[key], text) for key, text in own.items()}
    if not (isinstance(default, str) and isinstance(own, str) and own.strip()):
        raise ValueError(f"expected the form of {default!r}, not {own!r:.60}")
    names = re.findall(r"\{([a-z_]+)\}", templates.without_articles(default))
    return templates.check(own, names) if names else _fixed(own)


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
