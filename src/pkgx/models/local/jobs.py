"""A call in tokens, and how it takes its next token from the logits. Both engines share this."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from pkgx.models.protocol import CallError


@dataclass
class Reasoning:
    """How far a reply's reasoning has got. It has room of its own, apart from the answer's."""

    room: int = 0
    # Whether it is under way after a reply's tokens, given whether it was before the last of them.
    goes_on: Callable[[Sequence[int], bool], bool] = lambda tokens, before: False
    is_under_way: bool = False
    length: int = 0  # in tokens, with its closing mark

    def follow(self, tokens: Sequence[int]) -> None:
        before, self.is_under_way = self.is_under_way, self.goes_on(tokens, self.is_under_way)
        if before or self.is_under_way:
            self.length = len(tokens)


@dataclass(eq=False)
class Job:
    """Tokens to sample after a prompt, or, for a score, to follow."""

    rows: list[list[int]]  # the prompt, then the contrasting one if any; each grows by the reply
    max_tokens: int  # of the answer
    context: float
    stops: frozenset[int] = frozenset()
    forced: Sequence[int] = ()
    temperature: float = 0
    top_p: float = 1
    seed: int = 0
    tempered: bool = False
    alpha: float = 0
    reasoning: Reasoning = field(default_factory=Reasoning)

    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    outcome: Future[None] = field(default_factory=Future)

    @property
    def open(self) -> bool:
        return not self.outcome.done()

    @property
    def longest(self) -> int:
        return max(map(len, self.rows))

    @property
    def limit(self) -> int:
        """The length at which the reply is cut off, unless its reasoning starts or ends first."""
        reasoning = self.reasoning
        return reasoning.room if reasoning.is_under_way else reasoning.length + self.max_tokens

    def advance(self, logits: Sequence[Tensor]) -> None:
        """Take one token, given the float32 logits that follow each row."""
        scores = logits[0]
        if self.alpha:
            scores = (1 + self.alpha) * scores - self.alpha * logits[1]
        token = self.forced[len(self.tokens)] if self.forced else self._choose(scores)
        if self.tempered and self.temperature:
            scores = scores / self.temperature
        logprob = scores.log_softmax(-1)[token].item()
        if not math.isfinite(logprob):
            self.end(CallError("the logits are not finite: set `dtype` to bfloat16 or float32"))
            return

        self.tokens.append(token)
        self.logprobs.append(logprob)
        for row in self.rows:
            row.append(token)
        self.reasoning.follow(self.tokens)
        if token in self.stops or len(self.tokens) >= self.limit:
            self.end()
        elif self.longest > self.context:
            self.end(CallError(f"the reply runs past the model's context of {self.context} tokens"))

    def end(self, error: BaseException | None = None) -> None:
        with suppress(InvalidStateError):  # the caller may cancel at any moment
            if error:
                self.outcome.set_exception(error)
            else:
                self.outcome.set_result(None)

    def _choose(self, logits: Tensor) -> int:
        """Gumbel-max sampling. Noise belongs to a token, so similar prompts get similar draws."""
        if self.temperature:
            logits = logits / self.temperature
            if self.top_p < 1:
                logits = _nucleus(logits, self.top_p)
            logits = logits + _gumbel(self.seed, len(self.tokens), len(logits), logits.device)
        return int(logits.argmax())


def _nucleus(logits: Tensor, top_p: float) -> Tensor:
    """Rule out all but the likeliest tokens that together reach `top_p`."""
    ordered = logits.sort(descending=True).values
    below = (ordered.softmax(-1).cumsum(-1)[:-1] < top_p).sum()
    return logits.masked_fill(logits < ordered[below], -math.inf)


@lru_cache(maxsize=128)  # all the rounds of a chain share their seeds
def _gumbel(seed: int, step: int, size: int, device: torch.device) -> Tensor:
    # Drawn on the CPU, to be the same on every device; and in float64, since a float32 draw is
    # exactly 0 often enough to give some token infinite noise in one step of a few hundred.
    draws = np.random.default_rng([seed % 2**64, step]).standard_exponential(size)
    return torch.from_numpy(-np.log(draws)).to(device, torch.float32)
