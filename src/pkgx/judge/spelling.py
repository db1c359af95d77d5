"""Text as a row of words that ignores case, accents, markup and punctuation.

A sign that tells two names apart stays: "C++", "O-", "E♭ major", "Python 3.10".
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

Span = tuple[int, int]
Words = tuple[str, ...]

ARTICLES = ("the", "a", "an")

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
_ESCAPE = r"\\u([0-9a-fA-F]{4})"  # a letter, as JSON may write it
_LETTER = rf"(?:(?![{_IDEOGRAPH}\ufe0f])[\p{{L}}\p{{N}}\p{{M}}]|{_ESCAPE})"
_WORD = regex.compile(
    rf"""
      [{_IDEOGRAPH}]\u3099?                                  # written without spaces: one each
    | (?:(?<![\w.%])|(?<=UTC|GMT))[-+−–](?=[$€£]?\.?\d)      # a sign, but not the dash of B-52
    | \d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!,?\d) | \d+(?:\.\d+)+ | (?<![\w.)])\.\d+
    | [A-G](?:[-\ ]?(?:flat|sharp|[♭♯♮\#])|b)(?!\w)          # E♭
    | (?:AB|[ABO])[-\ ](?i:positive|negative)\b               # a blood type
    | (?:\p{{L}}\.){{2,}}(?:\p{{L}}\b)? | \p{{L}}\.\p{{L}}\b         # U.S.A.
    | {_LETTER}+(?:['’]{_LETTER}+)*
      (?: [+\#]+(?!\w) | (?<=\b(?:[A-Z][A-Za-z]?\d?|\d))[-−–](?![\w-])    # C++, O-, 2-
        | (?<=\b[A-Z])\*(?<!\*.+)(?![\w*]) )?                # A*, but not *Vitamin A*
    | [&%<>=≤≥±×÷√∞′″♀♂♭♯\p{{Sc}}]
    """,
    regex.VERBOSE,
)
_PLAIN_LETTERS = str.maketrans("øłđıħ−–♯", "oldih--#", "'’")
_NOTE = regex.compile(r"([A-G])[- ]?(?:(flat|[♭b])|sharp|[♯#])")
_SHORT_FORMS = {
    "&": "and",
    "mt": "mount",
    "mont": "mount",
    "st": "saint",
    "univ": "university",
    "intl": "international",
}


def located_words(text: str) -> Iterator[tuple[str, Span]]:
    for found in _WORD.finditer(text):
        if word := _fold(found[0]):  # an accent with no letter is no word
            yield word, found.span()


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
        yield from (found.span() for found in regex.finditer(regex.escape(name), text) if name)
        return
    spans: list[Span] = []
    for wanted in dict.fromkeys((whole, without_article(whole))):
        for index in range(len(spelled) - len(wanted) + 1 if wanted[0] in spelled else 0):
            if spelled[index : index + len(wanted)] == wanted:
                spans = spans or [span for _, span in located_words(text)]
                yield spans[index][0], spans[index + len(wanted) - 1][1]


@lru_cache(maxsize=50_000)
def _fold(word: str) -> str:
    if regex.fullmatch(r"[\d.,]+", word):
        return unicodedata.normalize("NFKD", word).replace(",", "")
    if note := _NOTE.fullmatch(word):
        return note[1].lower() + ("b" if note[2] else "#")
    word = regex.sub(r"(?i)[- ]positive$", "+", regex.sub(r"(?i)[- ]negative$", "-", word))
    word = regex.sub(_ESCAPE, lambda escape: chr(int(escape[1], 16)), word)
    bare = regex.sub("[\u0300-\u036f.]", "", unicodedata.normalize("NFKD", word).casefold())
    bare = bare.translate(_PLAIN_LETTERS)
    return _SHORT_FORMS.get(bare, bare)
