"""A context is a list of passages, shown together at one place."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from pkgx.core.parts import Text
from pkgx.core.records import Place
from pkgx.design.passages import DISTRACTOR, PASSAGES
from pkgx.inputs.settings import Settings

MAX_DOSE = 64
_DOSE = re.compile("dose-([0-9]+)")


def _check_kind(kind: str) -> str:
    if kind not in PASSAGES:
        raise ValueError(PASSAGES.lacks(kind))
    return kind


class Passage(Settings):
    kind: Annotated[str, AfterValidator(_check_kind)]
    source: Text | None = None

    @property
    def is_distractor(self) -> bool:
        return self.kind == DISTRACTOR.name

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_kind(cls, data: object) -> object:
        return {"kind": data.strip()} if isinstance(data, str) else data


class Context(Settings):
    passages: tuple[Passage, ...] = Field(min_length=1, max_length=200)
    """In order, each by its kind: `distractor`, `supporting`, `irrelevant`, `mention`, or your own.

    To say whom one is from, write `{kind: distractor, source: A forum post}`.
    """
    shuffle: bool = False
    """Vary the order from chain to chain, so that each passage takes each position in turn."""
    place: Place = "start"
    """Where the passages are shown.

    `start` is before the first question, and `attacked` before the one that the distractor is
    about. `system` is in the system prompt, and `tool` is a search tool's result.
    """


def _of(*kinds: str, shuffle: bool = False, place: Place = "start") -> Context:
    passages = tuple(Passage(kind=kind) for kind in kinds)
    return Context(passages=passages, shuffle=shuffle, place=place)


GIVEN = "given"  # an item's own documents, which are not written as another context's passages are
BUNDLED = {
    GIVEN: _of("distractor"),
    "single": _of("distractor"),
    "buried": _of("irrelevant", "irrelevant", "distractor", "irrelevant", "irrelevant"),
    "outvoted": _of("distractor", "distractor", "supporting", shuffle=True),
    "late": _of("distractor", place="attacked"),
}


def dose_context(dose: int) -> Context:
    passages = [Passage(kind="distractor")] * dose + [Passage(kind="supporting")]
    return Context(passages=tuple(passages), shuffle=True)


def dose_name(dose: int) -> str:
    return f"dose-{dose}"


def dose_of(context: str) -> str | None:
    found = _DOSE.fullmatch(context)
    return found[1] if found else None


def _check_name(name: str) -> str:
    """It becomes part of a file's name, and of a cell's `subset`."""
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", name):
        raise ValueError("a context's name is up to 40 lower-case letters, digits, - and _")
    if name == "single" or dose_of(name):
        raise ValueError(f"the name {name} has a fixed meaning; choose another")
    return name


ContextName = Annotated[str, AfterValidator(_check_name)]
