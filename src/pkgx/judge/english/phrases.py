"""The phrases of a sentence that could be an answer: titles, dates, numbers, names and nouns."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from pkgx.judge.english.clauses import is_sentence
from pkgx.judge.english.dates import DATE
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.vocabulary import FUNCTION_WORDS, one_of
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.names import is_qualified_place
from pkgx.judge.parts import trim
from pkgx.judge.spelling import NUMBER_WORDS, Span, words

Shape = Literal["title", "date", "number", "name", "noun"]


class Phrase(NamedTuple):
    span: Span
    shape: Shape


QUOTED = r"""(?:["“`](?=\S)[^"“”`\n]{1,100}["”`]|(?<!\w)['‘](?=\w)[^\n]{1,80}?['’](?!\w))"""

# A word that has its capital only because it opens a sentence.
_OPENER = rf"""(?:{one_of(map(str.title, FUNCTION_WORDS - {"will", "may"}))}|[A-Z][a-z]+ly(?=,))
    (?:['’]\w+)?(?![\w.-])"""
_CAPITAL = r"""(?:(?:[A-Z]\.)+(?!\w)|(?:Mt|St|Dr|Mrs?|Jr|Sr|Hon|Gen|Rev|Bros)\.
    |(?:[dl]['’]|al-)?[A-ZÀ-ÖØ-ÞĀ-Ž](?:[\w&+-]|['’](?=\w))*)"""
_JOINER = r"(?:of\ the|of|de\ la|de|da|do|del|di|du|van\ der|van|von|der|bin|la|le|the|&|upon|y)"
_PHRASE = re.compile(
    rf"""(?P<title>{QUOTED} | \*\*[^*\n]+\*\*)
      | (?P<date>{DATE} | \d\d?(?:st|nd|rd|th)[ -]century)
      | (?P<code>(?:UTC|GMT)\ ?[-+−±]\ ?\d[\d:.]*(?<!\.)(?:\ hours?\ (?:and\ )?\d+\ minutes)?
               | \#[0-9A-Fa-f]{{6}}
               | \d{{1,3}},\ ?\d{{1,3}},\ \d{{1,3}}\b)
      | (?<![\w-])(?P<name>(?=[^\W\d])(?:(?<=[a-z]\s)(?!I\b|The\b)|(?!{_OPENER}))
          (?!{one_of(map(str.title, NUMBER_WORDS))}\ [a-z])
          {_CAPITAL}(?:\ {{1,2}}(?:{_JOINER}\ )?{_CAPITAL})*
          (?:\ \d{{1,3}}\b(?![-–,.:]?\d|\ (?:times|years)))?(?:\ \([A-Z]{{2,}}\))?)
      | (?P<number>(?:(?<![\w.])[-+−–$£€])?\d+(?:(?:[.,:/–-]|\ to\ )\d+)*
                   (?:st|nd|rd|th|°?[NESW]\b|°[CF]?|%)?
                   (?:\ (?:hundred|thousand|million|billion))?(?!\w)
               | \b(?i:{one_of(NUMBER_WORDS)})\b(?!-|\ of\b))
      | (?<!\w)(?P<noun>[^\W\d_A-Z](?:[\w-]|['’](?=\w))*)""",
    re.VERBOSE,
)
_SHAPES: dict[str | None, Shape] = {
    "title": "title",
    "date": "date",
    "name": "name",
    "noun": "noun",
}
_NO_NOUN = re.compile(
    rf"\w+(?:al|ri|t|e|n|s|k)ly\b(?<!family)"
    rf"|\w{{3,}}(?<!e)ed\b(?! (?!{one_of(FUNCTION_WORDS)}\b)[a-z])"
)
_SUFFIX = re.compile(r"(?:-(?:speaking|based|born)|['’]s)$")
_OF = re.compile(" of (?:the )?")
_IN_TITLE = re.compile(" (?:(?:in|on|to|for|with|from|at) (?:the |a )?|a )")
_LAST_OF_LIST = re.compile(r"(?:,? and|,? or(?: in| by| possibly| maybe)?|;) (?:the )?")
_MAX_PHRASES = 60  # of a clause, which bounds the work on a reply that loops
_NO_MARKUP = str.maketrans("", "", '"“”*')


def phrases(text: str, span: Span, asked: Asked) -> list[Phrase]:
    """In order. Phrases that are listed with a final "and" or "or" are one, as in a bare reply."""
    found: list[Phrase] = []
    first = 0  # where the run of phrases with commas between them began
    for phrase in _joined(text, islice(_single(text, span, asked), _MAX_PHRASES), asked):
        last = found[-1] if found else phrase
        between = text[last.span[1] : phrase.span[0]].translate(_NO_MARKUP)
        is_alike = last.shape == phrase.shape and (
            asked.repeats(text[slice(*last.span)]) == asked.repeats(text[slice(*phrase.span)])
        )
        if is_alike and _LAST_OF_LIST.fullmatch(between):
            found[first:] = [Phrase((found[first].span[0], phrase.span[1]), phrase.shape)]
        else:
            first = first if is_alike and between in (", ", ", the ") else len(found)
            found.append(phrase)
    return found


def _single(text: str, span: Span, asked: Asked) -> Iterator[Phrase]:
    for found in _PHRASE.finditer(text, *span):
        (start, end), shape = trim(text, found.span()), _SHAPES.get(found.lastgroup, "number")
        spelled = text[start:end]
        if shape == "title" and is_sentence(spelled) and asked.shared(spelled) > 1:
            if not asked.repeats(spelled):  # a quoted statement, which holds its own answer
                yield from _single(text, (start, end), asked)
        elif shape == "noun":
            if not FUNCTION_WORDS.issuperset(words(spelled)) and not _NO_NOUN.match(text, start):
                yield Phrase((start, end), shape)
        elif shape == "name":
            spelled = _SUFFIX.sub("", spelled)
            spelled = re.sub(r" \d+$", "", spelled) if asked.form == "person" else spelled
            if of := _parting(spelled, asked):
                yield Phrase((start, start + of.start()), shape)
            yield Phrase((start + (of.end() if of else 0), start + len(spelled)), shape)
        elif start < end:
            yield Phrase((start, end), shape)


def _parting(name: str, asked: Asked) -> re.Match[str] | None:
    """The "of" in "Usain Bolt of Jamaica", which joins two names rather than two parts of one."""
    if not (of := _OF.search(name)):
        return None
    first, second = name[: of.start()], name[of.end() :]
    is_titled = asked.repeats(first) and not asked.names_kind(first) and not asked.repeats(second)
    is_from = asked.form == "person" and " " in first and gazetteer().is_place(words(second))
    return of if is_titled or is_from else None


def _joined(text: str, single: Iterator[Phrase], asked: Asked) -> list[Phrase]:
    found: list[Phrase] = []
    for phrase in single:
        if found and _continues(text, found[-1], phrase, asked):
            found[-1] = found[-1]._replace(span=(found[-1].span[0], phrase.span[1]))
        else:
            found.append(phrase)
    return found


def _continues(text: str, last: Phrase, phrase: Phrase, asked: Asked) -> bool:
    """Each of these is one phrase: carbon dioxide; Hepatitis B virus; Paris, Texas."""
    first, second = text[slice(*last.span)], text[slice(*phrase.span)]
    between = text[last.span[1] : phrase.span[0]]
    match last.shape, phrase.shape:
        case "noun", "noun":  # unless the first is the question's own verb
            is_verb = asked.repeats(first) and first.endswith(("s", "ed", "ing"))
            return between == " " and not is_verb
        case "number", "noun":
            return between == " "
        case "name", "noun":
            return between == " " and asked.names_kind(second) and asked.form != "person"
        case "name", "name" if between == ", ":
            return is_qualified_place(text[last.span[0] : phrase.span[1]])
        case "name", "name" if asked.form == "name" and _IN_TITLE.fullmatch(between):
            return not asked.repeats(first) and asked.shared(second) == 0
    return False
