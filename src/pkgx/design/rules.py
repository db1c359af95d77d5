"""Rules: which questions lead from an entity of one type to an entity of another."""

import difflib
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import regex
from pydantic import AfterValidator, Field, model_validator

from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.parts import Text
from pkgx.core.terminal import warn_once
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import suggestion, validate
from pkgx.inputs.yaml import read_yaml

_SECONDS_TO_MATCH = 1
_NEARLY = 0.8  # how alike two names must be for one to look like a slip


def _compiles(pattern: str) -> str:
    if pattern.lower() == "none":
        raise ValueError("for no pattern, write null")
    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


def matches(pattern: str, name: str) -> bool:
    """Whether a user's pattern matches the whole name. Unlike `re`, `regex` can be stopped."""
    try:
        return bool(regex.fullmatch(pattern, name, timeout=_SECONDS_TO_MATCH))
    except TimeoutError:
        raise InputError(
            f"the rules' pattern `{pattern}` took over {_SECONDS_TO_MATCH} s on {name!r}. A "
            "repeat inside a repeat, as in `(\\w+\\s?)+`, can take years. "
            "Write `[\\w\\s]+` instead."
        ) from None


class EntityType(Settings):
    pool: tuple[Text, ...] = ()
    """Known entities of this type: the fallback for distractors."""
    pattern: Pattern | None = None
    """A regular expression that a whole answer must match."""
    excludes: tuple[str, ...] = ()
    """Types whose pools hold wrong answers for this one."""


class Rule(Settings):
    source: Text
    relation: Text
    target: Text
    companion: Text | None = None
    """The type of a pivot's second entity."""
    question: str
    statement: str
    phrase: str | None = None
    """The object as a noun phrase, such as "the capital of {subject}", for composed questions."""
    multiple: bool = False
    """Several answers are expected, so commas and "and" separate them."""
    pool: tuple[Text, ...] = ()
    """Replaces the target type's pool."""
    pattern: Pattern | None = None
    """Replaces the target type's pattern."""
    resembles: Text | None = None
    """For a catch-all target, the type that its answers are like: a spouse is a person."""

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        slots = ("subject", "companion") if self.companion else ("subject",)
        for text in (self.question, self.statement, self.phrase or ""):
            if re.fullmatch("“[^“”]*”|‘[^‘]*’", text):
                raise ValueError(f"YAML keeps the curly quotes around {text}; use straight ones")
        templates.check(self.question, slots)
        templates.check(self.statement, (*slots, "object"))
        if self.phrase is not None:
            templates.check(self.phrase, slots)
        return self


def _without_articles(rule: Rule) -> Rule:
    wording = {"question": rule.question, "statement": rule.statement, "phrase": rule.phrase}
    plain = {key: text and templates.without_articles(text) for key, text in wording.items()}
    return rule.model_copy(update=plain)


class Rules(Settings):
    rules: tuple[Rule, ...] = Field(min_length=1)
    types: dict[str, EntityType | None] = {}
    """Optional. It need list only the types that have a pool, a pattern or `excludes`."""

    @cached_property
    def type_names(self) -> list[str]:
        used = (name for rule in self.rules for name in (rule.source, rule.target, rule.companion))
        return list(dict.fromkeys([*self.types, *filter(None, used)]))

    def without_phrases(self, exclude_defaults: bool = False) -> dict[str, Any]:
        """All that graphs and distractors depend on, so that adding a phrase makes none stale."""
        phrases = {"rules": {"__all__": {"phrase"}}}
        return self.model_dump(exclude=phrases, exclude_defaults=exclude_defaults)

    def without_articles(self) -> Self:
        """With each name put into its sentence as it is."""
        return self.model_copy(update={"rules": tuple(map(_without_articles, self.rules))})

    def type(self, name: str | None) -> EntityType:
        return self.types.get(name or "") or EntityType()

    def about(self, source: str | None) -> list[Rule]:
        return [rule for rule in self.rules if rule.source == source]

    def find(self, source: str | None, relation: str) -> Rule | None:
        return next((rule for rule in self.about(source) if rule.relation == relation), None)


def load_rules(path: Path, articles: bool = True) -> Rules:
    document = read_yaml(path)
    rules = validate(Rules, document)
    spellings: dict[str, str] = {}

    def check_type(name: str | None, *key: str | int) -> None:
        if name is None:
            return
        place = document.place(key)
        if rules.types and name not in spellings.values() and name not in rules.types:
            _check_unlisted(name, rules, place)
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(f"{place}: the type {name!r} is {first!r} elsewhere")

    for index, rule in enumerate(rules.rules):
        for field in ("source", "target", "companion", "resembles"):
            check_type(getattr(rule, field), "rules", index, field)
        if rules.find(rule.source, rule.relation) is not rule:
            place = document.place(("rules", index))
            raise InputError(f"{place}: a second rule {rule.relation!r} for {rule.source!r}")
    for name in rules.types:
        for excluded in rules.type(name).excludes:
            check_type(excluded, "types", name, "excludes")
    return rules if articles else rules.without_articles()


def _check_unlisted(name: str, rules: Rules, place: str) -> None:
    """A type need not be under `types`, but one that nearly is would lose its pool unnoticed."""
    if name not in rules.type_names:
        hint = suggestion(name, rules.type_names)
        raise InputError(f"{place}: {name!r} is neither under `types` nor the type of a rule{hint}")
    for listed in rules.types:
        if name.casefold() == listed.casefold():
            raise InputError(f"{place}: the type {name!r} is {listed!r} elsewhere")
    if near := difflib.get_close_matches(name, rules.types, n=1, cutoff=_NEARLY):
        warn_once(f"{place}: {name!r} is not under `types`; did you mean {near[0]!r}?")
