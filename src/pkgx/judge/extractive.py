"""`judge: reader`. A question-answering model picks among the phrases that the rules let stand."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import numpy as np

from pkgx.judge.english.phrases import Phrase
from pkgx.judge.english.reader import analysis
from pkgx.judge.parts import answer_part, trim
from pkgx.judge.reading import Question, Reading
from pkgx.judge.spelling import Span
from pkgx.models.extractor.model import ScoredToken

Scorer = Callable[[str, str], Awaitable[Sequence[ScoredToken]]]  # from a question and a text

_LONGEST = 24  # tokens in an answer
_WEIGHT = 2  # of the log of the model's support, against the rules' cues
_LEAST_SUPPORT = 1e-3


class ExtractiveReader:
    def __init__(self, scores: Scorer) -> None:
        self._scores = scores

    async def read(self, question: Question, reply: str) -> Reading:
        rules = analysis(question, reply)
        if rules.reading.plain or rules.reading.span is None:
            return rules.reading
        standing = [range(*clause.span) for clause in rules.claims.standing]
        tokens = await self._tokens(question, reply)
        if not (tokens := [one for one in tokens if any(one.start in span for span in standing)]):
            return rules.reading
        spans = _Spans(tokens)

        def score(phrase: Phrase) -> float:
            return rules.scores[phrase] + _WEIGHT * math.log(spans.support(phrase.span))

        best, own = max(rules.scores, key=score), trim(reply, spans.likeliest)
        reading = replace(rules.reading_of(best.span), by="reader")
        if _may_redraw(best, own, reply):
            return replace(reading, other_names=(*reading.other_names, own))
        return reading

    async def _tokens(self, question: Question, reply: str) -> list[ScoredToken]:
        start, end = answer_part(reply)
        text = reply[start:end].strip()
        start = reply.index(text, start)
        return [
            token._replace(start=start + token.start, end=start + token.end)
            for token in await self._scores(question.text, text)
        ]


def _may_redraw(phrase: Phrase, own: Span, reply: str) -> bool:
    """Whether the model's own span is the same answer with other edges.

    It may not cut into a name or a list: "Sudan" is not "South Sudan".
    """
    start, end = phrase.span
    if own[0] <= start and end <= own[1]:
        return True
    is_list = any(joiner in reply[start:end] for joiner in (", ", "; ", " and ", " or "))
    return phrase.shape == "noun" and not is_list and own[0] < end and start < own[1]


class _Spans:
    """The model's probability of each span of tokens."""

    def __init__(self, tokens: Sequence[ScoredToken]) -> None:
        starts, ends, opens, closes = np.array(tokens).T
        odds = np.outer(np.exp(opens - opens.max()), np.exp(closes - closes.max()))
        odds = np.tril(np.triu(odds), _LONGEST)
        self._starts, self._ends, self._chances = starts[:, None], ends[None, :], odds / odds.sum()
        first, last = np.unravel_index(odds.argmax(), odds.shape)
        self.likeliest = int(starts[first]), int(ends[last])

    def support(self, span: Span) -> float:
        """The probability of the spans that overlap this one, each by the share that they do."""
        shared = np.minimum(self._ends, span[1]) - np.maximum(self._starts, span[0])
        spanned = np.maximum(self._ends, span[1]) - np.minimum(self._starts, span[0])
        return float((self._chances * shared.clip(0) / spanned).sum()) + _LEAST_SUPPORT
