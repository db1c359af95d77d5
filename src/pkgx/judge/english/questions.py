"""What an English question asks for, and which words of a reply only repeat it."""

import re
from functools import lru_cache
from typing import Literal

from pkgx.judge.english.vocabulary import AUXILIARIES, FUNCTION_WORDS, PREPOSITIONS, stems
from pkgx.judge.reading import Question
from pkgx.judge.spelling import Words, all_mentions, words

Form = Literal["person", "place", "name", "date", "number"]

_KINDS: dict[Form, str] = {
    "person": """person man woman actor actress author writer singer composer artist president king
        queen leader director poet painter novelist player scientist mathematician physicist
        politician musician explorer inventor philosopher architect""",
    "place": "city town country continent state county capital island river mountain nation",
    "name": """film movie song book novel album play musical opera company team band group school
        university airport language character series studio""",
    "date": "year date century decade month",
    "number": "number age percentage population offset",
}
_FORM_OF = {stem: form for form, kinds in _KINDS.items() for stem in stems(kinds)}
_OPENS = r"^\W*(?:(?:to|by|from|with|since) )?"
_ASKS_HOW = re.compile(r"\bhow (?:many|much|old|long|far|tall|high|big|fast|deep)\b", re.I)
_ASKS_BY: dict[Form, re.Pattern[str]] = {
    "date": re.compile(rf"{_OPENS}when\b", re.I),
    "place": re.compile(rf"{_OPENS}where\b", re.I),
    "person": re.compile(r"\bwho(?:m|se)?\b", re.I),
}
_ASKS_FOR = re.compile(
    r"""\b(?:which|what|name)(?:['’]s|\ is|\ was|\ are|\ were)?(?:\ the|\ an?)?
        (?:\ (?:name|title|kind|type|sort)\ of(?:\ the|\ an?)?)?(?P<kind>(?:\ [\w-]+){1,4})
      | \bhow\ many(?P<counted>(?:\ [\w-]+){1,2})""",
    re.VERBOSE | re.IGNORECASE,
)
_CHOICE = re.compile(r"(\w+),? or (?:the |an? |in )?(\w+)")
_LOWER_CASE = re.compile(r"\([^()]*\)|(?<=\s)([a-z]{3,})\b(?!-)")
_JOINS_NAMES = (*PREPOSITIONS, "the", "and")


class Asked:
    def __init__(self, question: Question) -> None:
        self.text, self.type = question.text, question.type
        self._stems = frozenset(stems(question.text))
        choices = (word for pair in _CHOICE.findall(question.text) for word in pair)
        self._choices = set(stems(" ".join(choices))) - FUNCTION_WORDS
        # Words for the kind of thing that it asks for: "river" in "Which river is the longest?".
        self.kind_words = _kind_words(question.text) + words(question.type or "")
        self.kinds = stems(" ".join(self.kind_words))
        self.form = self._form()
        self.is_yes_or_no = any(word in AUXILIARIES for word in words(question.text)[:1])
        # "Which city" asks for a proper name. "Where" may be answered by "in the liver".
        self.needs_name = any(_FORM_OF.get(kind) in ("person", "place") for kind in self.kinds)

    def repeats(self, text: str) -> bool:
        """Whether the question has every word of the text that carries meaning."""
        meaningful = [stem for stem in stems(text) if stem not in FUNCTION_WORDS]
        return all(stem in self._stems for stem in meaningful or stems(text))

    def shared(self, text: str) -> int:
        """How many of the question's meaningful words the text has."""
        return len(self._stems & set(stems(text)) - FUNCTION_WORDS)

    def news(self, text: str) -> list[str]:
        """The text's meaningful words that the question lacks."""
        return [one for one in stems(text) if one not in self._stems and one not in FUNCTION_WORDS]

    def names_kind(self, text: str) -> bool:
        return not set(self.kinds).isdisjoint(stems(text))

    def offers(self, name: str) -> bool:
        """Whether it is one of the choices in "Is it Paris or Lyon?"."""
        return self.repeats(name) and not self._choices.isdisjoint(stems(name))

    def is_outdone(self, name: str, sentence: str) -> bool:
        """Whether a sentence uses the name more often: "The University of Oslo is in Oslo"."""
        said, asked = (set(all_mentions(text, name)) for text in (sentence, self.text))
        return len({end for _, end in said}) > len({end for _, end in asked})

    def is_answered_after(self, lead: str) -> bool:
        """Whether the words only lead to the answer: "the capital is", but not "France is in"."""
        names = " ".join(word for word in lead.split() if not word.islower())
        return not self.news(lead) and not 0 < self.shared(names) == self.shared(lead)

    def is_restated_by(self, text: str) -> bool:
        """Whether the text is a sentence made from the question, as "Chopin died in Paris" is."""
        verbs = (word for word in _LOWER_CASE.findall(text) if word and word not in _JOINS_NAMES)
        has_verb = any(not self.names_kind(word) for word in verbs)
        return has_verb and self.shared(text) >= (1 if len(text.split()) > 3 else 2)

    def _form(self) -> Form | None:
        if form := _FORM_OF.get(" ".join(stems(self.type or ""))):
            return form
        if _ASKS_HOW.search(self.text):
            return "number"
        # Beside a "which" or "what", the other question words mostly open a clause.
        asks_for = _ASKS_FOR.search(self.text)
        for form, word in _ASKS_BY.items():
            found = word.search(self.text)
            if found and (not asks_for or (found.start() < 6 and "," not in self.text)):
                return form
        return next((_FORM_OF[kind] for kind in reversed(self.kinds) if kind in _FORM_OF), None)


@lru_cache(maxsize=10_000)
def asked_by(question: Question) -> Asked:
    return Asked(question)


def _kind_words(question: str) -> Words:
    found = _ASKS_FOR.search(question)
    kinds: list[str] = []
    for word in (found["kind"] or found["counted"]).split() if found else ():
        if word in FUNCTION_WORDS or (kinds and word.endswith("ed")):
            break
        kinds += words(word)
        if not _FORM_OF.keys().isdisjoint(stems(word)):
            break
    return tuple(kinds)
