"""What can be trusted in a reply that the token limit cut off."""

import re

from pkgx.judge.lists import list_items
from pkgx.judge.parts import after_thinking
from pkgx.judge.phrases import sentences
from pkgx.judge.replies import Reading
from pkgx.judge.spelling import Span, words

_GOES_ON = re.compile(r"\b(?:but|however|though)\b", re.IGNORECASE)


def outlasts_cut(text: str, reading: Reading) -> bool:
    """Whether it had got far enough for its reading to stand."""
    if reading.span is None:
        first = next(sentences(text, (after_thinking(text), len(text))), (0, len(text)))
        return reading.refusal and first[1] < len(text) and not _GOES_ON.search(text)
    if reading.tentative or (not reading.plain and _GOES_ON.search(text, reading.span[1])):
        return False
    return is_whole(text, reading.span) or len(list_items(text, reading.span)) > 1


def is_whole(text: str, name: Span) -> bool:
    """Whether the text shows where a name ends. "Rio de" does not."""
    rest = text[name[1] : name[1] + 100]
    return bool(re.search(r"[.,;:!?\n。]", rest)) or len(words(rest)) > 2
