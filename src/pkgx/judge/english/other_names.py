"""What else a reply calls the entity that it gives. These are matched if the entity is not."""

import re
from collections.abc import Iterator
from itertools import combinations_with_replacement

from pkgx.judge.english.phrases import phrases
from pkgx.judge.english.questions import Asked
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.names import is_qualified_place
from pkgx.judge.parts import trim
from pkgx.judge.spelling import Span, words

_ALSO_CALLED = re.compile(
    r"""[."”'’*]*(?:\ \([^()]*\))?,?\ \(?(?:which\ is\ )?
        (?:(?:also|better|commonly|otherwise|later|now)\ (?:known\ (?:\w+ly\ )?as|called)|aka)\ """,
    re.VERBOSE,
)
_BRACKETED = re.compile(r"""[."”'’*]*\ \((?P<name>[^\W\d][^(),]*)\)""")
_AROUND = re.compile(
    r"(?:,?\sin(?: the)?|,)\s(?P<name>[A-Z][\w.]*(?: [A-Z][\w.]*)*)"
    r"(?=[,.]| in |$)(?!,? (?:and|or) )"
)
_PERSON_OF = re.compile(r"[A-Z]\S+(?: [A-Z]\S+)+(?= of )")  # Chris Martin of Coldplay
_AREAS = frozenset(("country", "nation", "state", "county"))
_CITATION = re.compile(r"(?<=[a-z]{2})[\d²³¹⁰-⁹]{1,2}$")
_CITED_YEAR = re.compile(r"(?<=\b(?:1\d|20)\d\d)\d{1,3}$")
_MAX_NARROWED = 6  # words


def other_names(text: str, span: Span, limit: int, asked: Asked, is_bare: bool) -> Iterator[Span]:
    yield from _synonyms(text, span, limit, asked)
    yield from _enclosing_places(text, span, limit, asked)
    # Models that search the web put the number of a source straight after a word.
    cited = _CITATION.search(text, *span) or (
        asked.form == "date" and _CITED_YEAR.search(text, *span)
    )
    if cited and not is_bare:
        yield span[0], cited.start()
    if asked.form == "person" and (person := _PERSON_OF.match(text, *span)):
        yield person.span()
    yield from _narrower(text, span, asked, is_bare)


def _synonyms(text: str, span: Span, limit: int, asked: Asked) -> Iterator[Span]:
    """As in "Mumbai, also known as Bombay", or an abbreviation and its meaning in brackets."""
    if called := _ALSO_CALLED.match(text, span[1], limit):
        following = phrases(text, (called.end(), min(limit, called.end() + 100)), asked)
        yield from (phrase.span for phrase in following[:1])
    elif bracketed := _BRACKETED.match(text, span[1], limit):
        pair = (text[slice(*span)], bracketed["name"])
        if any(re.fullmatch(r"[A-Z]{2,}s?", name) for name in pair):
            yield bracketed.span("name")


def _enclosing_places(text: str, span: Span, limit: int, asked: Asked) -> Iterator[Span]:
    """Asked where, "the Louvre in Paris, France" answers Paris and France too."""
    if asked.form != "place" or (asked.kinds and _AREAS.isdisjoint(asked.kind_words)):
        return
    at = text.find(", ", *span) if is_qualified_place(text[slice(*span)]) else span[1]
    while at > 0 and (around := _AROUND.match(text, at, limit)):
        yield trim(text, around.span("name"))
        at = around.end()


def _narrower(text: str, span: Span, asked: Asked, is_bare: bool) -> Iterator[Span]:
    """In a sentence, nothing shows the edges of a lower-case name: "glucose" in "glucose units"."""
    if re.search(r"[,;\n]| and | or ", text[slice(*span)]):
        return
    located = [found.span() for found in re.compile(r"\S+").finditer(text, *span)]
    for (start, _), (_, end) in combinations_with_replacement(located[:_MAX_NARROWED], 2):
        before, kept, after = text[span[0] : start], text[start:end], text[end : span[1]]
        rest = before + after
        is_description = not is_bare and rest.islower() and not re.search(r"\d|illion", rest)
        is_echo = asked.repeats(rest) and _stands_without(before, kept, after, asked)
        if rest and (is_description or is_echo) and not asked.repeats(kept):
            yield start, end


def _stands_without(before: str, kept: str, after: str, asked: Asked) -> bool:
    """Whether a name stays the same without the words that it shares with the question.

    Asked about London, "London Heathrow" is "Heathrow". But "South Sudan" is never "Sudan", and
    "Henry VIII" is not every "VIII".
    """
    is_place = gazetteer().is_place
    if is_place(words(before + kept + after)) or asked.names_kind(before + after):
        return False
    return not before or not (asked.form == "person" or is_place(words(kept)))
