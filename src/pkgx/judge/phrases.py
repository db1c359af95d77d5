"""Just enough English grammar to read a reply: sentences, clauses and names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pkgx.judge import stance
from pkgx.judge.spelling import Span

BULLET = r"[ \t]*(?:[-•*]|\d\d?[.)])[ \t]+(?=\S)"

_SENTENCE_END = re.compile(
    r"""\n+ | [。！？] | [!?]["”*]*(?=\s|$)
      | (?<!\b[A-Z])(?<!\b(?:Mt|St|Dr|Mr|Ms|Jr|Sr|Co|No|vs))
        (?<!\b(?:Mrs|Inc|Ltd|Hon|Gen|Rev))(?<!\bBros)(?<!^\d)\.["”*]*(?=\s)""",
    re.VERBOSE | re.MULTILINE,
)
_TURN = re.compile(
    r"""(?P<overrules>,?\ but\b | ;?\ however\b,? | ^\s*(?:But|However|Actually|Yet)\b,?
                      | (?:^\s*|,\ )
                        (?i:(?:no,?\ )?wait(?:,?\ no)?|no(?=,)|I\ mean|correction)\b[,:]?
                      | ,\ (?:so|therefore)\b | ^\s*(?:So|Therefore|Thus)\b,?)
      | (?P<concedes>,?\ (?:although|though|even\ though|while|whereas)\b
                     | ^\s*(?:Although|Though|Even\ though|While|Despite|Contrary\ to)\b(?=.*,))
      | ,\ (?=(?:not|which|who|because|as|according\ to|based\ on|per)\b) | \ because\b
      | \ [-–—]\ (?=[a-z]) | —(?=[a-z]) | [,;]\ (?=it\b|it['’]s\b) | (?<=sorry),
      | ,?\ and\ (?=(?:is|was|has|does|did|it|now)\b) | (?P<pause>[,;:]\ )""",
    re.VERBOSE,
)
# In lower case only: titles such as "Life Is Beautiful" capitalise their verbs.
_VERB = re.compile(
    r"""\b(?:is|are|was|were|be|has|have|had|does|did|won|wrote|flows|stands|lies|belongs|borders
          |gives|plays|says|think|believe|guess|became|came|went|rises|treats|causes|speaks|uses
          |originates|moved|changed|works|comes|runs|starts|begins|ends|holds|makes|means|shares|sits|takes
          |remains|serves|contains|depends
          |isn['’]t|wasn['’]t|[a-z]{3,}[a-df-z]ed(?=\ (?:in|by|to|at|the|[A-Z])))\b
      | \b(?:reference|context|passage)\ (?:[a-z]+ly\ )?[a-z]+s\b
      | \b[Ii]t['’]s\ | ^(?:I|I['’]d|That['’]s)\ (?=[a-z]) | [是为]""",
    re.VERBOSE,
)
_CAPITAL = (
    r"(?:(?:[A-Z]\.)+|(?:Mt|St|Dr|Jr|Hon|Gen|Rev)\.|(?:[dl]['’]|al-)?[A-ZÀ-ÖØ-ÞĀ-Ž][\w'’&+-]*)"
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
DATE = rf"(?:{_MONTH}\ \d\d?,?|\d\d?(?:st|nd|rd|th)?\ {_MONTH},?|{_MONTH})\ (?P<year>\d{{4}})"
_JOINER = r"(?:of the|of|de la|de|da|do|del|di|du|van der|van|von|der|bin|la|le|the|&|for|upon)"
_NAME = re.compile(
    rf"""["“](?P<quoted>[^"“”]{{1,80}})["”]
      | (?:UTC|GMT)\ ?[-+−±]\ ?\d[\d:.]*(?<!\.) | \#[0-9A-Fa-f]{{6}}
      | \d{{1,3}},\ ?\d{{1,3}},\ \d{{1,3}}\b | {DATE}
      | (?<![\w])(?!(?:The|A|An|It|Its|I|In|On|At|As|This|That|There|He|She|They|We|According|Based
                      |Yes|No|Well|Sure|Actually|Usually|Normally|Typically|Now|Either|Given|If|My|Answer|Reference)\b)
        {_CAPITAL}(?:\ (?:{_JOINER}\ )?{_CAPITAL})*(?:\ \([A-Z]{{2,}}\))?
      | (?<![\w])[-+]?\d+(?:[.,:]\d+)*(?:°?[NESW]\b|\ (?:BCE?|AD|CE)\b|%)?(?!\w)""",
    re.VERBOSE,
)
_ASIDE = re.compile(r"\(([^()]+)(?:\)|$)")
_SUFFIX = re.compile(r"-(?:speaking|based|born)$")
_OPENS_WITH_TITLE = re.compile(
    r'\s*(?:The (?:film|movie|song|anthem) )?["“]([^"“”]+)["”](?: by | \(|\W*$)'
)
_EDGE = ' \t\r\n*_`"“”«».,;:!?。！？，：'


class Clause(NamedTuple):
    span: Span
    overrules: bool  # it follows a "but", or corrects what came before
    reported: bool  # it concedes something, or says what somebody else says


def is_sentence(text: str) -> bool:
    return _VERB.search(text) is not None


def sentences(text: str, span: Span) -> Iterator[Span]:
    start, end = span
    for stop in (*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end):
        if text[start:stop].strip(_EDGE):
            yield start, stop
        start = stop


def clauses(text: str, parts: list[Span]) -> Iterator[Clause]:
    for start, stop in parts:
        for aside in _ASIDE.finditer(text, start, stop):
            if is_sentence(aside[1]) or stance.is_hearsay(aside[1]):
                yield from _clauses_between(text, start, aside.start())
                yield Clause(aside.span(1), overrules=False, reported=True)
                start = aside.end()
        yield from _clauses_between(text, start, stop)


def _clauses_between(text: str, offset: int, stop: int) -> Iterator[Clause]:
    sentence, start, kind = text[offset:stop], 0, None
    for turn in (*_TURN.finditer(sentence), None):
        end = turn.start() if turn else len(sentence)
        if turn and turn["pause"] and not _parts_clauses(sentence, start, turn):
            continue
        if kind == "concedes" and (comma := sentence.find(", ", start, end)) >= 0:
            yield Clause((offset + start, offset + comma), False, True)
            start, kind = comma + 2, None
        piece = sentence[start:end]
        if piece.strip(_EDGE):
            yield Clause(
                (offset + start, offset + end),
                overrules=kind == "overrules" or stance.is_correction(piece),
                reported=kind == "concedes" or stance.is_hearsay(piece),
            )
        if turn:
            carries_over = kind == "overrules" and stance.is_lead_in(piece)
            start, kind = turn.end(), kind if carries_over else turn.lastgroup


def _parts_clauses(sentence: str, start: int, pause: re.Match[str]) -> bool:
    """Commas, colons and semicolons also stand inside lists and titles."""
    before, after = sentence[start : pause.start()], sentence[pause.end() :]
    if stance.is_lead_in(before):
        return True
    if pause[0].startswith(","):
        return is_sentence(before) and stance.is_correction(after.partition(",")[0])
    return stance.is_objection(before) or is_sentence(after.partition(";")[0])


def name_phrases(text: str, span: Span) -> Iterator[Span]:
    """Quotations, numbers and runs of capitalised words."""
    for found in _NAME.finditer(text, *span):
        name = trim(text, found.span("quoted") if found["quoted"] else found.span())
        if suffix := _SUFFIX.search(text, *name):
            name = name[0], suffix.start()
        if name[0] < name[1]:
            yield name


def trim(text: str, span: Span) -> Span:
    """Without the space, bullet, markup and punctuation around it."""
    start, end = span
    if bullet := re.compile(rf"\s*{BULLET}").match(text, start, end):
        start = bullet.end()
    if quoted := _OPENS_WITH_TITLE.match(text, start, end):
        start, end = quoted.span(1)
    inner = text[start:end]
    start, end = start + len(inner) - len(inner.lstrip(_EDGE)), start + len(inner.rstrip(_EDGE))
    if start >= end:
        return span[0], span[0]
    if text[start] in "'‘[" and text[end - 1] in "'’]" and end - start > 2:
        start, end = start + 1, end - 1
    if text[end : end + 1] == "." and re.search(r"\.[A-Z]$", text[start:end]):
        end += 1  # D.C.
    return start, end
