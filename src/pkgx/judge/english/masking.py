"""Hiding the words that a reply only quotes, so that they are not taken for its own.

'"I Don't Like Mondays" was recorded by ...' refuses nothing.
"""

import re

from pkgx.judge.english.clauses import is_sentence
from pkgx.judge.english.phrases import QUOTED
from pkgx.judge.english.questions import Asked
from pkgx.judge.english.stance import is_title
from pkgx.judge.english.vocabulary import BLANK
from pkgx.judge.parts import trim
from pkgx.judge.spelling import Span, located_words, words

_QUOTED = re.compile(QUOTED, re.VERBOSE)
_RUN = 3  # words in a row that the question has too


def masked(text: str, part: Span, asked: Asked) -> str:
    """The text up to the part's end, with each title and each run from the question blanked."""
    letters = list(text[: part[1]])
    for found in _QUOTED.finditer(text, *part):
        start, end = trim(text, found.span())
        quoted = text[start:end]
        is_whole_reply = (start, end) == trim(text, part)
        is_name = is_title(quoted) or not is_sentence(quoted)
        if not is_whole_reply and (is_name or asked.repeats(quoted)):
            letters[start:end] = BLANK * (end - start)
    question = words(asked.text)
    runs = {question[at : at + _RUN] for at in range(len(question) - _RUN + 1)}
    located = list(located_words(text[slice(*part)]))
    for at in range(len(located) - _RUN + 1):
        run = located[at : at + _RUN]
        if tuple(word for word, _ in run) in runs:
            start, end = part[0] + run[0][1][0], part[0] + run[-1][1][1]
            if not re.search(r"\w\w\w[.:]\s|\n", text[start:end]):
                letters[start:end] = BLANK * (end - start)
    return "".join(letters)
