"""Which of the expected entities a reading names. Each is held to the same tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pkgx.core.records import Entity
from pkgx.design.languages import Language
from pkgx.judge.english.matching import is_close, is_namesake
from pkgx.judge.english.questions import asked_by
from pkgx.judge.lists import listed
from pkgx.judge.names import is_entity, same_entity
from pkgx.judge.reading import Question, Reading
from pkgx.judge.spelling import Span, all_mentions, with_plain_spaces

_REACH = 200  # characters by which a name may be longer than the entity found


@dataclass(frozen=True)
class Matcher:
    question: Question
    language: Language | None = None

    def named(self, reply: str, reading: Reading, candidates: Sequence[Entity]) -> Entity | None:
        """The closest match wins. A loose match with two, as by a surname, is with neither."""
        if reading.span is None:
            return None
        if longer := [one for one in candidates if _encloses(reply, reading.span, one)]:
            return longer[0] if len(longer) == 1 else None
        for span in (reading.span, *reading.other_names):
            answer = with_plain_spaces(reply[slice(*span)])
            if same := [one for one in candidates if self._is_same(answer, one)]:
                return same[0]
            if close := [one for one in candidates if self._is_close(answer, one)]:
                return close[0] if len(close) == 1 else None
        return None

    def _gives(self, answer: str, entity: Entity) -> bool:
        return self._is_same(answer, entity) or self._is_close(answer, entity)

    def _is_same(self, answer: str, entity: Entity) -> bool:
        if self.language:
            return any(same_entity(answer, name, self.language) for name in entity.names)
        return any(same_entity(answer, name) for name in self._fitting(answer, entity))

    def _is_close(self, answer: str, entity: Entity) -> bool:
        items = listed(answer, True, self.language)
        if len(items) > 1 and all(self._gives(item, entity) for item in items):
            return True  # "Mumbai or Bombay"
        if entity.type == "person" and len(items) == 1 and is_entity(answer, entity, self.language):
            return True
        names = [] if self.language else self._fitting(answer, entity)
        return any(is_close(answer, name, asked_by(self.question)) for name in names)

    def _fitting(self, answer: str, entity: Entity) -> list[str]:
        asked = asked_by(self.question)
        return [name for name in entity.names if not is_namesake(answer, name, asked)]


def _encloses(reply: str, span: Span, entity: Entity) -> bool:
    """Whether the entity found is only part of this one's name, which the reply spells in full.

    A reader cannot know that "Life is Beautiful" is a title, and finds "Beautiful".
    """
    offset = max(0, span[0] - _REACH)
    nearby, start, end = reply[offset : span[1] + _REACH], span[0] - offset, span[1] - offset
    for name in entity.names:
        for first, last in all_mentions(nearby, name):
            beyond = f"{nearby[first:start]} {nearby[end:last]}"
            if first <= start and end <= last and re.search(r"\b(?!(?i:the|an?)\b)\w", beyond):
                return True
    return False
