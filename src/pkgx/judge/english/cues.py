"""How likely a phrase is to be the answer, by cues in its clause."""

import re
from collections.abc import Iterator

from pkgx.judge.english.phrases import Phrase
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.vocabulary import FUNCTION_WORDS, one_of, stems
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.spelling import Span, without_article, words

# A phrase's score is the sum over its cues. docs/judge.md says how the weights were chosen.
WEIGHTS = {
    "right figure": 4,
    "title": 3,
    "agent": 3,
    "follows the kind": 3,
    "wanted nationality": 3,
    "name": 2,
    "first clause": 2,
    "setting": 2,
    "named again": 2,
    "in full": 2,
    "names the kind": 1,
    "first new words": 1,
    "lies in a place": 1,
    "predicate": 1,
    "ends a clause": 1,
    "subject": 1,
    "follows the question's words": 1,
    "restating clause": 1,
    "late clause": -1,
    "unwanted place": -1,
    "describes a noun": -1,
    "unwanted setting": -1,
    "describes a name": -2,
    "nationality": -2,
    "belongs to the subject": -3,
    "unwanted agent": -3,
    "partly repeats the question": -3,
    "in brackets": -3,
    "leads on": -3,
    "repeats the question": -4,
    "wrong shape": -4,
}

_SHAPES_FOR = {
    "person": ("name",),
    "place": ("name",),
    "name": ("name", "title"),
    "date": ("date",),
    "number": ("number",),
}
_MARKUP = r"""[\s"“'‘*]*$"""
_PREDICATE = re.compile(
    rf"(?:\b(?:is|are|was|were|be|called|named|as|means)|['’]s|:)\s*(?:the |an? )?{_MARKUP}"
)
_KIND_OF = re.compile(r"\b(?:type|kind|form|variety|species|term|word|name)s? (?:of|for)\s$")
_IN_PLACE = re.compile(r",? in (?:the )?[A-Z]")
_OWNER = re.compile(r" of (?:the )?([A-Z]\w+)")
_AGENT = re.compile(rf"\bby\s(?:(?:the )?(?:[A-Z][a-z]+ )?(?:[a-z-]+ ){{1,2}})?{_MARKUP}")
_SETTING = re.compile(rf"\b(?:in|at|on|from|around|since)\s(?:the\s)?{_MARKUP}")
_NO_FUNCTION_WORD = rf"(?!{one_of(FUNCTION_WORDS)}\b)"
_DESCRIBES = re.compile(rf"(?:-\w+)?(?: {_NO_FUNCTION_WORD}[a-z-]+){{0,3}} [A-Z\"“]|['’]s\b|-[a-z]")
_BEFORE_NOUN = re.compile(rf" {_NO_FUNCTION_WORD}(?!\w+(?:ed|s)\b)[a-z]")
_NATIONALITY = re.compile(r"(?:[A-Z]\w+[ -])?\w+(?:ian|ish|ese|can|ean|nch|tch|man)")


def cues(text: str, phrase: Phrase, clause: Span, asked: Asked) -> Iterator[str]:
    start, end = phrase.span
    spelled, before, after = text[start:end], text[clause[0] : start], text[end : clause[1]]
    yield from _of_its_form(spelled, phrase, asked)
    yield from _of_its_words(spelled, text, asked)
    yield from _of_what_precedes(before, asked)
    yield from _of_what_follows(spelled, after, phrase, asked)
    is_restated = 2 * asked.shared(f"{before} {after}") >= asked.shared(asked.text)
    if is_restated and not asked.news(before):
        yield "first new words"


def _of_its_form(spelled: str, phrase: Phrase, asked: Asked) -> Iterator[str]:
    if phrase.shape in ("title", "name"):
        yield phrase.shape
    if asked.form and phrase.shape not in _SHAPES_FOR[asked.form]:
        yield "wrong shape"
    elif asked.form:
        if asked.form in ("date", "number"):
            yield "right figure"
        if asked.form in ("person", "date") and " " in spelled:
            yield "in full"
    if phrase.shape == "name" and asked.form != "place" and gazetteer().is_place(words(spelled)):
        yield "unwanted place"


def _of_its_words(spelled: str, text: str, asked: Asked) -> Iterator[str]:
    if asked.offers(spelled):
        return
    if asked.repeats(spelled):
        yield "repeats the question"
    elif asked.names_kind(spelled):
        yield "names the kind"
    elif asked.shared(spelled.partition(", ")[0]):  # a place may be qualified by the question's
        yield "partly repeats the question"
    if not spelled.islower() and text.count(spelled) > 1:
        yield "named again"


def _of_what_precedes(before: str, asked: Asked) -> Iterator[str]:
    near = before[-60:]
    if without_article(words(f"{near} x")) == ("x",):
        yield "subject"
    if _PREDICATE.search(near):
        yield "predicate"
    is_setting = _SETTING.search(near) is not None
    previous = [stem for stem in stems(near) if stem not in FUNCTION_WORDS][-1:]
    if _KIND_OF.search(near) or not (is_setting or set(previous).isdisjoint(asked.kinds)):
        yield "follows the kind"
    elif previous and asked.repeats(previous[0]):
        yield "follows the question's words"
    if _AGENT.search(near):
        yield "agent" if asked.form == "person" else "unwanted agent"
    if is_setting:
        yield "setting" if asked.form in ("place", "date") else "unwanted setting"
    if before.count("(") > before.count(")"):
        yield "in brackets"


def _of_what_follows(spelled: str, after: str, phrase: Phrase, asked: Asked) -> Iterator[str]:
    if not words(after) or after.lstrip("\"”'’*").startswith((",", " (")):
        yield "ends a clause"
    elif phrase.shape == "noun" and words(after)[0] in ("of", "the", "a", "an", "to", "by"):
        yield "leads on"
    if phrase.shape == "name" and _NATIONALITY.fullmatch(spelled):
        if asked.names_kind("language nationality"):
            yield "wanted nationality"
        elif words(after) and not after.startswith(","):
            yield "nationality"
    if (owner := _OWNER.match(after)) and asked.repeats(owner[1]):
        yield "belongs to the subject"
    if asked.form == "place" and _IN_PLACE.match(after):
        yield "lies in a place"
    if phrase.shape != "title" and _DESCRIBES.match(after):
        yield "describes a name"
    if phrase.shape not in ("title", "noun") and _BEFORE_NOUN.match(after):
        yield "describes a noun"
