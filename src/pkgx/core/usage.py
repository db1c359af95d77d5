"""What model calls have taken, and what planned ones may take."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from pkgx.core.records import Message


class Usage(BaseModel):
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: value + getattr(other, key) for key, value in self})


# Typical lengths, in tokens, of text that is not written yet.
QUESTION_TOKENS, ANSWER_TOKENS, TOKENS_PER_MESSAGE = 14, 5, 4
PASSAGE_TOKENS = {"sentence": 16, "paragraph": 65}
REASONING_TOKENS = 300
CHARACTERS_PER_TOKEN = 4


class Calls(NamedTuple):
    """Planned calls of one kind. Token counts are typical ones, for each call."""

    role: str
    at_most: int  # if every retry is needed, and no two calls are the same
    likely: float
    prompt_tokens: int
    reply_tokens: int = ANSWER_TOKENS

    def times(self, count: int) -> "Calls":
        return self._replace(at_most=self.at_most * count, likely=self.likely * count)


def tokens_of(text: str) -> int:
    """An estimate. It goes by bytes, since a Chinese character is most of a token."""
    return math.ceil(len(text.encode(errors="replace")) / CHARACTERS_PER_TOKEN)


def tokens_in(messages: Iterable[Message]) -> int:
    return sum(tokens_of(message.content) + TOKENS_PER_MESSAGE for message in messages)
