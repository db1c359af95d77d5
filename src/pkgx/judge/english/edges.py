"""Where a name starts and ends, once it is known where it stands."""

import re

from pkgx.judge.english.clauses import is_sentence
from pkgx.judge.english.dates import YEAR, parse_date
from pkgx.judge.english.phrases import phrases
from pkgx.judge.english.questions import Asked
from pkgx.judge.names import is_qualified_place, same_entity
from pkgx.judge.parts import BULLET, trim
from pkgx.judge.spelling import Span

_LEAD = re.compile(
    r"(?:(?:(?i:in|on|at|by|probably|(?:most )?likely|now|maybe|perhaps|actually)"
    r"|[Tt]he continent of),? (?:the )?)+(?=[A-Z\d])"
)
_TITLE = re.compile(r'(?:The [a-z]+ )?["“]([^"“”]+)["”](?: by | \(|\W*$)')
_NOTED = re.compile(r"([^()]*[^()\s]|)\s*\(([^()]*)\)")
_CITED = re.compile(r"(?<=\w)\W?\[\d+\]$")
_NUMBERS = re.compile(r"\d+(?:, ?\d+){2,}")
_DESCRIBED = re.compile(r"(?=(?:.* )?[a-z]{4})(?=.* [A-Z\d])[^;]*$")
_NEXT_LINE = re.compile(rf"[^\w\n]*\n+(?P<item>{BULLET}[^\n]+)")


def bare_name(text: str, span: Span, asked: Asked) -> Span | None:
    """The name in a clause that is no sentence. None if it has more: "the poet John Keats"."""
    start, end = span
    opens_quote = start > 0 and text[start - 1] in '"“'
    if title := _TITLE.match(text, start - opens_quote, end + 1):
        return trim(text, title.span(1))
    if (lead := _LEAD.match(text, start, end)) and asked.type not in ("film", "song"):
        start = lead.end()
    spelled = _NOTED.sub(r"\1", text[start:end])
    may_hold_more = asked.form in ("person", "date", "number") or spelled.count(" ") > 5
    if may_hold_more and _DESCRIBED.match(spelled) and phrases(text, span, asked):
        return None
    return start, end


def tidied(text: str, span: Span, limit: int, asked: Asked) -> Span:
    span = _without_note(text, _with_further_bullets(text, span, limit))
    return _as_year(text, _without_setting(text, span, asked), asked)


def _without_note(text: str, span: Span) -> Span:
    """A remark in brackets is no part of the name, and so none of its confidence."""
    if cited := _CITED.search(text, *span):
        span = span[0], cited.start()
    noted = _NOTED.fullmatch(text, *span)
    if noted and _NUMBERS.fullmatch(noted[2]):  # "RGB(255, 0, 0)"
        return noted.span(2)
    if not noted or noted[2].isupper() or not same_entity(noted[0], noted[1]):
        return span  # a later answer may use an abbreviation, so that stays
    return trim(text, noted.span(1))


def _without_setting(text: str, span: Span, asked: Asked) -> Span:
    """Asked about Cairo or Egypt: "Cairo, Egypt" is a country, "The Nile in Egypt" a river."""
    start, end = span
    comma = text.rfind(",", *span)
    if comma > 0 and is_qualified_place(text[start:end]):
        if "country" in asked.kind_words and asked.repeats(text[start:comma]):
            return trim(text, (comma, end))
        if asked.repeats(text[comma:end]) and not same_entity(text[start:end], text[start:comma]):
            return start, comma  # asked about Ontario, "London" is the one in Ontario
    at = text.rfind(" in ", *span)
    is_placed = at > 0 and asked.form == "place" and asked.repeats(text[at + 4 : end])
    return (start, at) if is_placed else span


def _as_year(text: str, span: Span, asked: Asked) -> Span:
    is_date = "year" in asked.kind_words and parse_date(text[slice(*span)])
    year = YEAR.search(text, *span) if is_date else None
    return year.span() if year else span


def _with_further_bullets(text: str, span: Span, limit: int) -> Span:
    """A bulleted name, widened to the bulleted names on the lines after it."""
    start, end = span
    if re.match(BULLET, text[text.rfind("\n", 0, start) + 1 : end]):
        while (line := _NEXT_LINE.match(text, end, limit)) and not is_sentence(line["item"]):
            item = trim(text, line.span("item"))
            if item[0] == item[1]:
                break
            end = item[1]
    return start, end
