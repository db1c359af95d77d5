"""A call in tokens, and when it ends. Both engines share this."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pkgx.core.errors import UserCodeError
from pkgx.design.decoders import PLAIN, Mix
from pkgx.models.mixers import Mixer
from pkgx.models.protocol import CallError

_LOOP_TOKENS = 96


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


class Decoding(NamedTuple):
    temperature: float = 0
    top_p: float = 1
    tempered: bool = False
    mix: Mix = Mix(PLAIN.name)  # this only names `Job.mixer`


@dataclass(eq=False)
class Job:
    """Tokens to sample after a prompt, or, for a score, to follow."""

    rows: list[list[int]]  # the prompt, then the contrasting one if any; each grows by the reply
    max_tokens: int  # of the answer
    context: float = math.inf
    stops: frozenset[int] = frozenset()
    blanks: frozenset[int] = frozenset()  # a reply of only these goes on, even past a stop
    forced: Sequence[int] = ()
    decoding: Decoding = field(default_factory=Decoding)
    mixer: Mixer | None = None  # for a job of two rows
    seed: int = 0
    reasoning: Reasoning = field(default_factory=Reasoning)
    ticket: int = 0  # the lowest goes first

    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    has_ended: bool = False
    error: BaseException | None = None

    @property
    def longest(self) -> int:
        return max(map(len, self.rows))

    @property
    def limit(self) -> int:
        """The length at which the reply is cut off, unless its reasoning starts or ends first."""
        reasoning = self.reasoning
        return reasoning.room if reasoning.is_under_way else reasoning.length + self.max_tokens

    @property
    def has_stopped(self) -> bool:
        return self.tokens[-1] in self.stops and not self.blanks.issuperset(self.tokens)

    @property
    def is_looping(self) -> bool:
        """Whether the reply's end says one thing three times or more. It would run to its limit."""
        end = self.tokens[-_LOOP_TOKENS:]
        if self.forced or len(end) < _LOOP_TOKENS:
            return False
        return any(end[period:] == end[:-period] for period in range(1, _LOOP_TOKENS // 3 + 1))

    @property
    def forced_ahead(self) -> list[int]:
        """The tokens that are sure to extend its rows, as far as the context goes."""
        if not self.forced:
            return []
        room = min(self.context - self.longest, len(self.forced))
        return list(self.forced[len(self.tokens) : -1][: int(room)])

    def take(self, token: int, logprob: float) -> None:
        if not math.isfinite(logprob):
            self.end(self._not_finite())
            return

        self.tokens.append(token)
        self.logprobs.append(logprob)
        for row in self.rows:
            row.append(token)
        self.reasoning.follow(self.tokens)
        if self.has_stopped or len(self.tokens) >= self.limit or self.is_looping:
            self.end()
        elif self.longest > self.context:
            self.end(CallError(f"the reply runs past the model's context of {self.context} tokens"))

    def end(self, error: BaseException | None = None) -> None:
        self.has_ended, self.error = True, error

    def _not_finite(self) -> Exception:
        """A fault of the user's own rule stops the run."""
        if (mix := self.decoding.mix).is_bundled:
            return CallError("the logits are not finite: set `dtype` to bfloat16 or float32")
        return UserCodeError(
            f"the decoding rule {mix.rule} gave NaN or +inf, or -inf for every token. Look for a "
            "log of 0, or for 0 times -inf. In float16, the model's own logits may overflow"
        )
