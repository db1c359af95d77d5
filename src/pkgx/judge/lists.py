"""Answers that name several entities."""

import re
from collections.abc import Iterator

from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.names import is_qualified_place
from pkgx.judge.phrases import BULLET, is_sentence, trim
from pkgx.judge.spelling import Span, without_article, words

_NO_MARKUP = str.maketrans("", "", '"“”*')
_NEXT_LINE = re.compile(rf"[^\w\n]*\n+(?P<item>{BULLET}[^\n]+)")


def list_items(text: str, span: Span, several_expected: bool = False) -> list[Span]:
    """The entities of an answer. Commas and "and" are part of many names, so they need evidence."""
    items = []
    for piece in _split(text, span, r"[;；\n](?: and\b)?"):
        spelled = text[slice(*piece)]
        if other := re.fullmatch(r"(.+) \((?:or|and) ([^()]+)\)", spelled):
            items += [(piece[0] + other.start(n), piece[0] + other.end(n)) for n in (1, 2)]
            continue
        parts = _split(text, piece, r",\s+(?:and |or )?| and | or |、")
        names = [without_article(words(text[slice(*part)])) for part in parts]
        is_list = several_expected or " or " in spelled or all(map(_is_whole_name, names))
        is_one = is_qualified_place(spelled) or gazetteer().is_place(words(spelled))
        items += parts if is_list and not is_one else [piece]
    return items


def joined(text: str, names: Iterator[Span]) -> list[Span]:
    """Names listed with a final "and" or "or" are one answer, as they would be in a bare reply."""
    found: list[Span] = []
    first = 0  # where the run of comma-separated names began
    for name in names:
        between = text[found[-1][1] : name[0]].translate(_NO_MARKUP) if found else ""
        if re.fullmatch(r"(?:,? and|,? or(?: in| by| possibly| maybe)?|;) (?:the )?", between):
            found[first:] = [(found[first][0], name[1])]
            continue
        first = first if re.fullmatch(r", (?:the )?", between) else len(found)
        found.append(name)
    return found


def with_further_bullets(text: str, span: Span, limit: int) -> Span:
    """A bulleted name, widened to the bulleted names on the lines after it."""
    start, end = span
    if re.match(BULLET, text[text.rfind("\n", 0, start) + 1 : end]):
        while (line := _NEXT_LINE.match(text, end, limit)) and not is_sentence(line["item"]):
            item = trim(text, line.span("item"))
            if item[0] == item[1]:
                break
            end = item[1]
    return start, end


def _is_whole_name(name: tuple[str, ...]) -> bool:
    return gazetteer().is_place(name) or bool(re.fullmatch(r"\d{4}", " ".join(name)))


def _split(text: str, span: Span, separator: str) -> list[Span]:
    cuts = [found.span() for found in re.compile(separator).finditer(text, *span)]
    starts, ends = [span[0], *(end for _, end in cuts)], [*(start for start, _ in cuts), span[1]]
    pieces = (trim(text, piece) for piece in zip(starts, ends, strict=True))
    return [piece for piece in pieces if piece[0] < piece[1]]
