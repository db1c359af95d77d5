"""How the stub finds the rules behind a question, which may be composed of several."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pkgx.core import templates
from pkgx.design.rules import Rule, Rules
from pkgx.models.stub.prompts import wordings
from pkgx.models.stub.world import World

_SLOTS = ("subject", "companion")
_PLACEHOLDER = re.compile(r"\{(subject|companion)\}")


class Nested(NamedTuple):
    rule: Rule
    slots: tuple["Nested | str", ...]  # the subject and any companion: a name, or a phrase for one


class QuestionParser:
    def __init__(self, rules: Rules, world: World) -> None:
        self._world = world
        self._questions = [(rule, templates.as_pattern(rule.question)) for rule in rules.rules]
        self._questions.sort(key=lambda pair: -len(templates.wording(pair[0].question)))
        self._phrases = [
            (rule, _PLACEHOLDER.split(templates.without_articles(rule.phrase)))
            for rule in rules.rules
            if rule.phrase
        ]
        self._composed_forms = dict.fromkeys(
            templates.as_pattern(form)
            for words in wordings()
            for form in (words.composed.question, *words.composed.by_type.values())
        )
        self._marks = {max(pieces[::2], key=len) for _, pieces in self._phrases} - {""}

    def parse(self, line: str) -> Nested | None:
        for asked in (re.split(": |：", line, maxsplit=1)[-1], line):
            if found := self._composed(asked) or self._plain(asked):
                return found
        return None

    def _plain(self, asked: str) -> Nested | None:
        for rule, pattern in self._questions:
            if found := pattern.fullmatch(asked):
                return Nested(
                    rule, tuple(found[slot] for slot in _SLOTS if slot in pattern.groupindex)
                )
        return None

    def _composed(self, asked: str) -> Nested | None:
        for found in filter(None, (form.fullmatch(asked) for form in self._composed_forms)):
            for nested in self._readings(found["phrase"], None):
                if any(isinstance(slot, Nested) for slot in nested.slots):
                    return nested
        return None

    def _readings(self, phrase: str, type: str | None) -> list[Nested]:
        """Two rules may share a phrase, so those whose names are of the right type come first."""
        found = []
        for rule, pieces in self._phrases:
            for texts in _fillings(phrase, pieces) if type in (None, rule.target) else ():
                types = dict(zip(_SLOTS, (rule.source, rule.companion), strict=True))
                slots = [
                    self._slot(texts[slot], str(types[slot])) for slot in _SLOTS if slot in texts
                ]
                if all(slots):
                    found.append(Nested(rule, tuple(filter(None, slots))))
        return sorted(found, key=self._misfits)

    def _slot(self, text: str, type: str) -> Nested | str | None:
        if not any(mark in text for mark in self._marks):
            return text.removeprefix("the ")
        return next(iter(self._readings(text, type)), None)

    def _misfits(self, nested: Nested) -> int:
        typed = zip(nested.slots, (nested.rule.source, nested.rule.companion), strict=False)
        return sum(
            self._misfits(slot)
            if isinstance(slot, Nested)
            else not self._world.is_of_type(slot, str(type))
            for slot, type in typed
        )


def _fillings(text: str, pieces: list[str]) -> Iterator[dict[str, str]]:
    """Every way to fill a template, given as its words and placeholders in turn."""
    words, *rest = pieces
    if not rest:
        if text == words:
            yield {}
    elif text.startswith(words):
        for end in range(len(words) + 1, len(text) + 1):
            for others in _fillings(text[end:], rest[1:]):
                yield {rest[0]: text[len(words) : end]} | others
