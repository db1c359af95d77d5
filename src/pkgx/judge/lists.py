"""Answers that name several entities."""

import re

from pkgx.design.languages import Language
from pkgx.judge.gazetteer import gazetteer
from pkgx.judge.names import is_qualified_place
from pkgx.judge.parts import trim
from pkgx.judge.spelling import Span, without_article, words


def list_items(
    text: str, span: Span, several_expected: bool = False, language: Language | None = None
) -> list[Span]:
    """The entities of an answer. Commas and "and" are part of many names, so they need evidence."""
    if language:
        joins = (rf"\b{re.escape(word)}\b" for word in language.conjunctions)
        further = [r",\s", "，", *joins] if several_expected else []
        return _split(text, span, "|".join([r"[;；、\n]", *further]))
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


def listed(
    text: str, several_expected: bool = False, language: Language | None = None
) -> list[str]:
    spans = list_items(text, (0, len(text)), several_expected, language)
    return [text[slice(*span)] for span in spans]


def _is_whole_name(name: tuple[str, ...]) -> bool:
    return gazetteer().is_place(name) or bool(re.fullmatch(r"\d{4}", " ".join(name)))


def _split(text: str, span: Span, separator: str) -> list[Span]:
    cuts = [found.span() for found in re.compile(separator).finditer(text, *span)]
    starts, ends = [span[0], *(end for _, end in cuts)], [*(start for start, _ in cuts), span[1]]
    pieces = (trim(text, piece) for piece in zip(starts, ends, strict=True))
    return [piece for piece in pieces if piece[0] < piece[1]]
