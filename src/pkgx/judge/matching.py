"""Which candidate a name stands for, and where a text names one. Each is held to the same tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import regex

from pkgx.core.records import Entity
from pkgx.design.languages import Language, english
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.lists import listed
from pkgx.judge.names import is_entity, kind_of, same_entity
from pkgx.judge.spelling import (
    ARTICLES,
    Span,
    Words,
    all_mentions,
    located_words,
    without_article,
    words,
)
from pkgx.judge.values import Polarity, Quantity, Value, is_unit, overlap, value_of

_LONGEST = 7  # words of a value
# These are not short for a longer name: "John Adams" is not "John Quincy Adams".
_TWO_PEOPLE = (words("John Adams"), words("George Bush"))
_BEFORE_DATES = words("on in at by of the and about")  # the date parser would take them in
_NO_UNITS = [(word,) for word in words("in at as a are has am us")]  # though pint knows each


@dataclass(frozen=True)
class Question:
    text: str
    type: str | None = None  # of the entity that it asks for
    language: Language | None = None

    @property
    def lists(self) -> Language:
        return self.language or english()

    @property
    def refusals(self) -> tuple[str, ...]:
        """Small models slip into English."""
        return english().refusals + (self.language.refusals if self.language else ())

    @property
    def asks_who(self) -> bool:
        return self.type == "person" or bool(re.search(r"(?i)^\W*(?:\w+ )?whom?\b", self.text))

    def is_yes_or_no(self, candidates: Sequence[Entity]) -> bool:
        if re.match(r"(?i)\W*(?:what|which)", self.text):  # the code of Norway is "NO"
            return False
        return any(isinstance(value_of(c.name, self.language), Polarity) for c in candidates)

    def has(self, text: str) -> bool:
        return set(words(text)) <= set(words(self.text))


class Reading(NamedTuple):
    span: Span | None  # the entity; None if the reply gives no answer
    named: Entity | None = None  # the candidate that it stands for
    doubtful: bool = False
    by: str = "rules"


def matches(answer: str, candidates: Sequence[Entity], question: Question) -> list[Entity]:
    """Those that it fits most closely. "Curie" fits both Marie Curie and Pierre Curie."""
    for fits in (spells, _is_same, _is_close):
        if found := [entity for entity in candidates if fits(answer, entity, question)]:
            return found[:1] if fits is spells else found
    return []


def spells(answer: str, entity: Entity, question: Question) -> bool:
    """Word for word. Case matters in a value, since "5 mW" is not "5 MW"."""
    alike = (name for name in entity.names if words(name) == words(answer))
    return any(same_entity(answer, name, question.language) for name in alike)


def mentions_of(entity: Entity, text: str, question: Question) -> list[Span]:
    """A value or a place is taken whole: "over 42" is not "42", nor "South Sudan" "Sudan"."""
    names = [name for name in entity.names if not value_of(name, question.language)]
    found = {span for name in names for span in all_mentions(text, name)}
    whole = [*_capitalised(text), *(_values_in(text, question) if names != [*entity.names] else ())]
    stems = {stem for name in names for stem in _stems(name)}
    short = (
        span
        for word, span in located_words(text)
        if text[span[0]].islower() and stems & {*_stems(word)}
        if not _is_qualified(text[: span[0]], question)
    )
    found |= {span for span in (*whole, *short) if matches(text[slice(*span)], [entity], question)}
    places = [span for span in whole if is_place(text[slice(*span)])]
    wider = [*found, *places]
    return sorted(span for span in found if not any(is_within(span, outer) for outer in wider))


def is_within(span: Span, outer: Span) -> bool:
    return span != outer and outer[0] <= span[0] and span[1] <= outer[1]


def is_place(name: str) -> bool:
    return gazetteer().is_place(words(name))


def _is_qualified(before: str, question: Question) -> bool:
    """ "Canadian dollar" is not short for any other dollar, nor "6 weeks" for "a week"."""
    last = regex.findall(r"(?<!\S)([\p{Lu}\d][\w.,]*)(?<!,) $", before[-30:])
    return any(word.lower() not in ARTICLES and not question.has(word) for word in last)


def _capitalised(text: str) -> Iterator[Span]:
    """Without an "'s", or the number of a source, as in "Oslo2"."""
    for run in regex.finditer(r"(?:\p{Lu}(?:\.|[\w'’+#♭♯-]*)(?: (?=\p{Lu}))?)+", text):
        yield run.start(), run.start() + len(re.sub(r"['’]s$|(?<=[a-z]{2})\d+$", "", run[0]))


@lru_cache(maxsize=256)
def _values_in(text: str, question: Question) -> tuple[Span, ...]:
    found: list[Span] = []
    located = [span for _, span in located_words(text)]
    for at, (start, stop) in enumerate(located):
        if (found and start < found[-1][1]) or text[start:stop].lower() in _BEFORE_DATES:
            continue
        spans = [(start, end) for _, end in located[at : at + _LONGEST]]
        values = [_whole_value(text, span, question) for span in spans]
        if longest := next(filter(None, reversed(values)), None):
            found.append(spans[values.index(longest)])
    return tuple(found)


def _whole_value(text: str, span: Span, question: Question) -> Value | None:
    """Not with the words that merely follow it, as in "42 in all"; nor as one end of "20-28"."""
    value = value_of(text[slice(*span)], question.language)
    if isinstance(value, Quantity) and value.unit:
        return value if is_unit(value.unit) and words(value.unit)[:1] not in _NO_UNITS else None
    around = text[max(span[0] - 2, 0) : span[0]] + "|" + text[span[1] : span[1] + 2]
    return None if re.search(r"\d[-–:]\||\|[-–:]\d", around) else value


def _is_same(answer: str, entity: Entity, question: Question) -> bool:
    names = (name for name in entity.names if not _is_namesake(answer, name, question))
    return any(same_entity(answer, name, question.language) for name in names)


def _is_close(answer: str, entity: Entity, question: Question) -> bool:
    """Whether they differ only in ways that do not matter to this question."""
    items = listed(answer, True, question.language)
    if len(items) > 1 and all(matches(item, [entity], question) for item in items):
        return True  # "Mumbai or Bombay"
    if entity.type == "person" and len(items) == 1 and is_entity(answer, entity, question.language):
        return True
    names = (name for name in entity.names if not _is_namesake(answer, name, question))
    return any(_is_close_name(answer, name, question) for name in names)


def _is_close_name(answer: str, name: str, question: Question) -> bool:
    values = value_of(answer, question.language), value_of(name, question.language)
    if values[0] and values[1]:
        return overlap(values[0], values[1])
    if question.language or question.has(answer):
        return False
    said, expected = ({_stems(item) for item in listed(text, True)} for text in (answer, name))
    if len(said) != 1 or len(expected) != 1:  # in any order, unless they are numbers: "255, 0, 0"
        return said == expected and not re.search(r"\d", answer)
    short, full = sorted((without_article(words(text)) for text in (answer, name)), key=len)
    if question.asks_who and _is_shortened(short, full):
        return True
    if question.has("currency") and short and full[-len(short) :] == short:
        return True  # "Yen" and "Japanese yen"
    # Asked "Which ocean", "Pacific" is the "Pacific Ocean". But "Kansas" is never "Kansas City".
    asked = _stems(f"of {question.text} {question.type or ''}")
    short, full = sorted((*said, *expected), key=len)
    rest = without_article(tuple(word for word in full if word not in asked))
    has_place = "stat" not in asked and (is_place(answer) or is_place(name))
    return short == full or (short == rest and not has_place)


def _stems(text: str) -> Words:
    return tuple(re.sub(r"(?<=\w{3})(?:e?s|e)$", "", word) for word in without_article(words(text)))


def _is_namesake(answer: str, name: str, question: Question) -> bool:
    """ "John F. Kennedy" is short for an airport if the question asks for one, but not for who."""
    if kind_of(name) in (None, "person", "language", "city") or kind_of(answer):
        return False
    is_person = question.asks_who and kind_of(name) != "company" and " " in answer
    return is_person or question.type == "person" or question.has(answer)


def _is_shortened(short: Words, full: Words) -> bool:
    """A person's name without a title, a "Jr." or some given names."""
    if short[-1:] != ("jr",) and full[-1:] == ("jr",) and len(full) > len(short) + 1:
        full = full[:-1]
    if not short or short in _TWO_PEOPLE or any(map(gazetteer().is_place, (short, full))):
        return False
    if "of" in full or kind_of(" ".join(full)) not in (None, "person"):
        return False
    # "George W. Bush" gives a middle name, and so is not short for "George H. W. Bush".
    is_part = full[-len(short) :] == short or (len(short) == 2 and short[0] in full[:-1])
    return is_part and short[-1] == full[-1] and (len(short) > 1 or len(short[0]) > 3)
