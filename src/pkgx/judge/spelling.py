"""Text as a row of words that ignores case, accents, markup and punctuation."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

Span = tuple[int, int]
Words = tuple[str, ...]

ARTICLES = ("the", "a", "an")

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
# Marks are not \w, yet they tell words apart in the Indic and South-East Asian scripts.
_LETTER = rf"(?:(?![{_IDEOGRAPH}])[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0eff])"
_WORD = re.compile(
    rf"""
      [{_IDEOGRAPH}]\u3099?                                  # written without spaces: one each
    | (?:(?<![\w.])|(?<=UTC)|(?<=GMT))[-+−–](?=\d)           # a sign, but not the dash of B-52
    | \d{{1,3}}(?:,\d{{3}})+(?![\d,]) | \d+(?:\.\d+)+ | \d+(?!{_LETTER})
    | (?:[^\W\d_]\.){{2,}}(?:[^\W\d_]\b)? | [^\W\d_]\.[^\W\d_]\b    # U.S.A.
    | {_LETTER}+(?:['’]{_LETTER}+)*(?:[+#]+(?!\w)|(?<=\b[A-Z])-(?![\w ]))?   # C++, A-
    | [&%$€£<>=]
    """,
    re.VERBOSE,
)
_PLAIN_LETTERS = str.maketrans("øłđıħ−–", "oldih--", "'’")
_PLAIN_SPACES = str.maketrans("\xa0\u2009\u202f\u2011", "   -")
_SHORT_FORMS = {
    "&": "and",
    "mt": "mount",
    "mont": "mount",
    "st": "saint",
    "univ": "university",
    "intl": "international",
}


def with_plain_spaces(text: str) -> str:
    """Some models write spaces and hyphens that forbid a line break. Every offset stays."""
    return text.translate(_PLAIN_SPACES)


def located_words(text: str) -> Iterator[tuple[str, Span]]:
    for found in _WORD.finditer(text):
        yield _fold(found[0]), found.span()


@lru_cache(maxsize=50_000)
def words(text: str) -> Words:
    return tuple(word for word, _ in located_words(text))


def without_article(name: Words) -> Words:
    return name[1:] if len(name) > 1 and name[0] in ARTICLES else name


def mentions(text: str, name: str) -> Span | None:
    """Where `text` first spells `name` in whole words, with or without its article."""
    return next(all_mentions(text, name), None)


def all_mentions(text: str, name: str) -> Iterator[Span]:
    whole, spelled = words(name), words(text)
    if not whole:
        yield from (found.span() for found in re.finditer(re.escape(name), text) if name)
        return
    spans: list[Span] = []
    for wanted in dict.fromkeys((whole, without_article(whole))):
        for index in range(len(spelled) - len(wanted) + 1 if wanted[0] in spelled else 0):
            if spelled[index : index + len(wanted)] == wanted:
                spans = spans or [found.span() for found in _WORD.finditer(text)]
                yield spans[index][0], spans[index + len(wanted) - 1][1]


@lru_cache(maxsize=50_000)
def _fold(word: str) -> str:
    if re.fullmatch(r"\d+\.\d+", word):
        return word.rstrip("0").rstrip(".")
    if word[0].isdigit():
        return word.replace(",", "").casefold()
    bare = re.sub("[\u0300-\u036f.]", "", unicodedata.normalize("NFKD", word).casefold())
    bare = bare.translate(_PLAIN_LETTERS)
    return _SHORT_FORMS.get(bare, bare)


NUMBER_WORDS = words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
)
