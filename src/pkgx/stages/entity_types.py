"""Whether an answer can be an entity of the type that a rule asks for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pkgx.core.records import Entity
from pkgx.design.languages import Language
from pkgx.design.rules import Rule, Rules, matches
from pkgx.judge.matching import Question
from pkgx.judge.names import is_entity, kind_of, same_entity
from pkgx.judge.rules import is_name
from pkgx.judge.spelling import Words, mentions, without_article, words

_DESCRIPTION = re.compile("-(?:based|born|speaking) [a-z]")  # "the Venice-based company"


class TypeChecker:
    def __init__(self, rules: Rules, language: Language | None = None) -> None:
        self._rules, self._language = rules, language
        self._types_of: defaultdict[Words, set[str]] = defaultdict(set)
        for type_name in rules.types:
            for name in rules.type(type_name).pool:
                self._types_of[without_article(words(name))].add(type_name)

    def objection(self, name: str, rule: Rule, asked_about: Iterable[Entity]) -> str | None:
        """Why `name` is no answer to the rule's question, if it is not."""
        target = self._rules.type(rule.target)
        if not self.is_name(name):
            return "not an entity"
        pattern = rule.pattern or target.pattern
        if pattern and not matches(pattern, name):
            return "not of the form asked for" if rule.pattern else f"not of the type {rule.target}"
        known_as = self._types_of.get(without_article(words(name)), set())
        if rule.target not in known_as and known_as & set(target.excludes):
            is_own = any(same_entity(name, own, self._language) for own in target.pool)
            if not is_own:  # as Jordan is, the river
                return f"not of the type {rule.target}"
        return "echo of the question" if self.is_echo(name, rule.question, asked_about) else None

    def is_name(self, text: str) -> bool:
        question = Question("", language=self._language)
        return is_name(text, question) and not _DESCRIPTION.search(text)

    def is_echo(self, name: str, question_template: str, asked_about: Iterable[Entity]) -> bool:
        is_quoted = not name.islower() and mentions(question_template, name)  # "is" is a code too
        return bool(is_quoted) or any(self._echoes(name, entity) for entity in asked_about)

    def _echoes(self, name: str, entity: Entity) -> bool:
        """Asked about Niger, "Niger River" is an answer."""
        adds_kind = kind_of(name) not in (None, kind_of(entity.name), entity.type)
        return is_entity(name, entity, self._language) and not adds_kind
