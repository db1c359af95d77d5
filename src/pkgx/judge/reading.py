"""What every reader is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

from pkgx.judge.spelling import Span


@dataclass(frozen=True)
class Question:
    """All that a reader knows besides the reply.

    It holds neither the graph's answer nor the distractor's. So a reply gives the same entity in
    every condition, and neither of the two is found more readily.
    """

    text: str
    type: str | None = None  # of the entity that it asks for


@dataclass(frozen=True)
class Reading:
    span: Span | None  # the entity
    plain: bool = False  # a bare name or a clear refusal, which needs no model to read
    settled: bool = True  # more text would not have overruled it, had the reply gone on
    other_names: tuple[Span, ...] = ()  # what else the reply calls the same entity
    by: str = "rules"


class Reader(Protocol):
    async def read(self, question: Question, reply: str) -> Reading:
        """Find the entity that the reply gives as its answer, if it gives one."""
