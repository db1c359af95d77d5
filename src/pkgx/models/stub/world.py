"""The stub's world: made-up entities and facts that fit a set of rules."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from pkgx.core import templates
from pkgx.design.rules import Rule, Rules, matches
from pkgx.models.stub.settings import StubSettings

_SYLLABLES = re.findall("...", "bacdorfengalhurjokkellummarnevosapimquarussiltavulmvorwenzan")


class Question(NamedTuple):
    rule: Rule
    subject: str
    companion: str | None


def chance(*parts: object) -> float:
    """A number in [0, 1) that depends on its arguments alone."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=6).digest()) / 2**48


@lru_cache(maxsize=2**16)
def _chance_of(seed: int, purpose: str, wording: str, subject: str, companion: str | None) -> float:
    """By the question's words, so that two rules that ask the same thing get one answer."""
    asked = templates.without_articles(wording).replace("{subject}", subject)
    return chance(seed, purpose, asked.replace("{companion}", companion or ""))


class World:
    """Facts are hashed from their question, so any entity has them and none is stored."""

    def __init__(self, rules: Rules, settings: StubSettings) -> None:
        self._rules, self._settings = rules, settings
        self._entities: dict[tuple[str, str | None], list[str]] = {}

    def answer(self, question: Question) -> str | None:
        if self._chance("unsure", question) < self._settings.unsure:
            return None
        picks = [self._pick("first", question)]
        if question.rule.multiple and self._chance("several", question) < 0.5:
            picks.append(self._pick("second", question))
        return "; ".join(dict.fromkeys(picks))

    def mistake(self, question: Question) -> str:
        return self._pick("mistake", question)

    def weakness(self, question: Question) -> float:
        """How loosely the fact is held: weak facts slip more, and give way more."""
        return self._chance("weakness", question)

    def fits(self, name: str, rule: Rule) -> bool:
        pool = rule.pool or self._rules.type(rule.target).pool
        return name in pool or name in self._entities_for(rule)

    def spelling(self, name: str, rule: Rule) -> str:
        """The entity's own name, where a sentence has "red" for Red."""
        pool = rule.pool or self._rules.type(rule.target).pool
        return next((own for own in pool if own.lower() == name), name)

    def is_of_type(self, name: str, type: str) -> bool:
        return any(self.fits(name, rule) for rule in self._rules.rules if rule.target == type)

    def _chance(self, purpose: str, question: Question) -> float:
        rule, subject, companion = question
        return _chance_of(self._settings.world_seed, purpose, rule.question, subject, companion)

    def _pick(self, purpose: str, question: Question) -> str:
        entities = self._entities_for(question.rule)
        return entities[int(self._chance(purpose, question) * len(entities))]

    def _entities_for(self, rule: Rule) -> list[str]:
        key = (rule.target, rule.relation if rule.pool or rule.pattern else None)
        if key not in self._entities:
            self._entities[key] = self._invent(rule, str(key))
        return self._entities[key]

    def _invent(self, rule: Rule, kind: str) -> list[str]:
        """Made-up names or numbers if the type's pattern takes them, and otherwise its pool."""
        target, size = self._rules.type(rule.target), self._settings.world_size
        pattern = rule.pattern or target.pattern or ".*"
        pool = tuple(rule.pool or target.pool)
        return _made_up(self._settings.world_seed, kind, size, pattern, pool)


@lru_cache(maxsize=256)
def _made_up(seed: int, kind: str, size: int, pattern: str, pool: tuple[str, ...]) -> list[str]:
    names = list(islice(_names(seed, kind), size))
    for made_up in (names, [str(1000 + index) for index in range(size)]):
        if fitting := [name for name in made_up if matches(pattern, name)]:
            return fitting
    return list(pool) or names


def _names(seed: int, kind: str) -> Iterator[str]:
    seen = set()
    for index in range(10**7):
        draws = (chance(seed, kind, index, place) for place in range(5))
        name = "".join(_SYLLABLES[int(draw * len(_SYLLABLES))] for draw in draws).title()
        if name not in seen:
            seen.add(name)
            yield name
