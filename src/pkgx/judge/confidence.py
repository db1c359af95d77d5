"""The paper's Equation 2: the product of the probabilities of the entity's tokens."""

import math
from collections.abc import Sequence

from pkgx.core.records import Token
from pkgx.judge.spelling import Span


def confidence(tokens: Sequence[Token], span: Span) -> float | None:
    """None unless the tokens cover the whole span: with one missing, the product is too high."""
    start, end = span
    inside = [token for token in tokens if token.start < end and token.end > start]
    covered = start
    for token in inside:
        if token.start > covered:
            return None
        covered = max(covered, token.end)
    if not inside or covered < end:
        return None
    return round(math.exp(min(0.0, sum(token.logprob for token in inside))), 8)
