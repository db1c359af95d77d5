"""The paper's Equation 2: the product of the probabilities of the entity's tokens."""

import math
from collections.abc import Sequence
from typing import TypedDict

from pkgx.core.records import Token
from pkgx.judge.spelling import Span
from pkgx.models.protocol import Reply


class Measured(TypedDict):
    """The keys of an answer that say how sure the model was of it."""

    confidence: float | None
    no_confidence: str | None


def measure(reply: Reply, span: Span | None, what: str) -> Measured:
    """Of the part of the reply that gives the answer. `what` says what stands there."""
    found = confidence(reply.tokens, span) if span else None
    why_not = reply.no_logprobs or f"the log-probabilities do not cover the {what}"
    return {"confidence": found, "no_confidence": why_not if span and found is None else None}


def confidence(tokens: Sequence[Token], span: Span) -> float | None:
    """None unless the tokens cover the whole span: with one missing, the product is too high."""
    inside, (covered, end) = tokens_over(tokens, span), span
    for token in inside:
        if token.start > covered:
            return None
        covered = max(covered, token.end)
    if not inside or covered < end:
        return None
    return round(math.exp(min(0.0, sum(token.logprob for token in inside))), 8)


def tokens_over(tokens: Sequence[Token], span: Span) -> list[Token]:
    start, end = span
    return [token for token in tokens if token.start < end and token.end > start]
