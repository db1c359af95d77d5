"""A name's usual form in a language: no article or suffix, plain digits, and its first alias."""

import re
from collections.abc import Iterable
from functools import cache

from pkgx.design.languages import Language
from pkgx.judge.spelling import Words, words


def usual_name(text: str, language: Language) -> Words:
    name = _stripped(text, language)
    return _aliases(language).get(name, name)


def without_start(name: Words, starts: Iterable[str]) -> Words:
    """Without the longest of these phrases that begins it, unless nothing would be left."""
    found = (one for one in map(words, starts) if name[: len(one)] == one and name != one)
    return name[len(max(found, key=len, default=())) :]


def _stripped(text: str, language: Language) -> Words:
    name = without_start(words(_with_english_marks(text, language)), language.articles)
    found = (one for one in map(words, language.suffixes) if name[-len(one) :] == one != name)
    return name[: len(name) - len(max(found, key=len, default=()))]


def _with_english_marks(text: str, language: Language) -> str:
    if mark := language.thousands_mark:
        grouped = r"\s" if mark.isspace() else re.escape(mark)
        text = re.sub(rf"(?<=\d){grouped}(?=\d{{3}}(?!\d))", "", text)
    return re.sub(rf"(?<=\d){re.escape(language.decimal_mark)}(?=\d)", ".", text)


@cache
def _aliases(language: Language) -> dict[Words, Words]:
    rows = ([_stripped(name, language) for name in row] for row in language.aliases)
    return {name: row[0] for row in rows for name in row}
