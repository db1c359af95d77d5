"""What stands between the stages and every backend: the cache, usage and the budget."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import PositiveFloat, PositiveInt, TypeAdapter

from pkgx.core.errors import PkgxError, RunError
from pkgx.core.ids import digest
from pkgx.core.records import Message
from pkgx.core.usage import Usage, tokens_in, tokens_of
from pkgx.design.decoders import CAD
from pkgx.inputs.settings import Settings
from pkgx.models.backend import ChecksScoring, Prices
from pkgx.models.cache import ReplyCache
from pkgx.models.protocol import (
    CallError,
    Model,
    Reply,
    Request,
    ScoreRequest,
    is_ready_prompt,
    legible,
    without_end_token,
)

Value = TypeVar("Value")

_as_reply = partial(TypeAdapter(Reply).validate_python, extra="forbid")
_as_scores = TypeAdapter(tuple[float, ...]).validate_python

_NOT_IN_KEY = ("conversation", "ticket")
_AGAIN = "-again"  # ends the key of a reply that stands in for a wrong one
_FAILURES_IN_A_ROW = 20
_MAX_CHARACTERS = 400_000  # of a reply, should a server ignore max_tokens


class Budget(Settings):
    calls: PositiveInt | None = None
    """Stop once the run has made this many model calls. Cached replies are free."""
    cost: PositiveFloat | None = None
    """Stop once the run has cost this much, by the models' `prices`."""


class BudgetSpent(RunError):
    pass


@dataclass
class Meter:
    """A stage's usage, shared by the subject and the assistant, against the run's budget."""

    budget: Budget
    earlier: Usage  # the run's usage before this stage started
    usage: Usage = field(default_factory=Usage)
    on_call: Callable[[], None] = lambda: None

    def start_call(self) -> None:
        for key, limit, used in (
            ("calls", self.budget.calls, self.earlier.calls + self.usage.calls),
            ("cost", self.budget.cost, self.earlier.cost + self.usage.cost),
        ):
            if limit is not None and used >= limit:
                raise BudgetSpent(
                    f"the budget is spent: `budget.{key}` is {limit:g}, and the run has used "
                    f"{used:g}. Its work is kept; raise the budget and run the command again."
                )
        self.usage.calls += 1


def is_empty(reply: Reply) -> bool:
    """Saying nothing is a failure, and no abstention. An API's refusal may have no words."""
    if reply.contrast_tokens:  # a decoding rule chose to end the turn, and that counts against it
        return False
    text = without_end_token(reply).text
    return not reply.refused and not any(map(str.isprintable, "".join(text.split())))


async def _never(key: str, saved: object) -> bool:
    return False


class MeteredModel:
    """A `Model` that makes each distinct call once, and saves each reply as it arrives.

    Replies are saved under the first of its `identities`, and looked up under each of them.
    `check_name` is told what a server called the model in each reply. It may stop the run before
    that reply is saved. A saved reply that `is_wrong` stays in the cache, but is asked for again.
    """

    def __init__(
        self,
        backend: Model,
        cache: ReplyCache,
        meter: Meter,
        prices: Prices | None = None,
        identities: Sequence[Mapping[str, object]] = (),
        check_name: Callable[[str], None] = lambda name: None,
        is_wrong: Callable[[str, object], Awaitable[bool]] = _never,
    ) -> None:
        self._backend, self._cache, self._meter, self._prices = backend, cache, meter, prices
        self._identities = identities or [backend.identity]
        self._model_keys = [digest(dict(identity)) for identity in self._identities]
        self._check_name, self._is_wrong = check_name, is_wrong
        self._in_flight: dict[str, asyncio.Task[Any]] = {}
        self._slots = asyncio.Semaphore(backend.capacity)
        self._checks_scoring = backend if isinstance(backend, ChecksScoring) else None
        self._failures = 0
        self.was_asked = False
        self.unset: set[str] = set()  # as in `Reply`, for any reply so far
        self._stopped: PkgxError | None = None

    @property
    def identity(self) -> Mapping[str, object]:
        return self._identities[0]

    @property
    def capacity(self) -> int:
        return self._backend.capacity

    async def generate(self, request: Request) -> Reply:
        reply = await self._once(request, lambda: self._generate(request), _as_reply)
        if reply.served_as:
            self._check_name(reply.served_as)
        self.unset.update(reply.unset or ())
        return reply if is_ready_prompt(request.messages) else without_end_token(reply)

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        return await self._once(request, lambda: self._score(request), _as_scores)

    async def settle(self) -> None:
        """Wait for the calls that are already paid for."""
        await asyncio.gather(*self._in_flight.values(), return_exceptions=True)

    async def abandon(self) -> None:
        for task in self._in_flight.values():
            task.cancel()
        await self.settle()

    async def aclose(self) -> None:
        await self.abandon()
        await self._backend.aclose()

    async def _once(
        self,
        request: Request | ScoreRequest,
        call: Callable[[], Awaitable[Any]],
        parse: Callable[[Any], Value],
    ) -> Value:
        self.was_asked = True
        keys = [digest(model, _key_fields(request), length=32) for model in self._model_keys]
        key = free_key = keys[0]
        for candidate in () if key in self._in_flight else keys:
            saved = self._cache.get(candidate, parse)
            if saved is not None and await self._is_wrong(candidate, saved):
                saved = self._cache.get(candidate + _AGAIN, parse)
                free_key = key + _AGAIN if candidate == key else free_key
            if saved is not None:
                self._meter.usage.cached += 1
                return saved
        if isinstance(request, ScoreRequest) and self._checks_scoring:
            await self._checks_scoring.check_scoring()
        if key in self._in_flight:
            self._meter.usage.cached += 1
        else:
            task = self._in_flight[key] = asyncio.create_task(self._call(free_key, call, parse))
            task.add_done_callback(lambda _: self._finish(key))
        value: Value = await asyncio.shield(self._in_flight[key])
        return value

    def _finish(self, key: str) -> None:
        task = self._in_flight.pop(key)
        if not task.cancelled():
            task.exception()  # or asyncio logs it, when a stop has cancelled all who waited

    async def _call(
        self, key: str, call: Callable[[], Awaitable[Any]], parse: Callable[[Any], Value]
    ) -> Value:
        async with self._slots:
            if self._stopped:
                raise self._stopped
            self._meter.start_call()
            try:
                value = await call()
            except CallError as error:
                self._count_failure(error)
                raise
            except BaseException as error:
                self._meter.usage.calls -= 1  # it was refused or abandoned, not made
                self._stopped = error if isinstance(error, PkgxError) else self._stopped
                raise
        self._failures = 0
        # Where another run saved its reply first, both go on with that one.
        first = None if self._cache.put(key, value) else self._cache.get(key, parse)
        self._meter.on_call()
        return parse(value) if first is None else first

    async def _generate(self, request: Request) -> dict[str, Any]:
        reply = await self._backend.generate(request)
        if reply.served_as:
            self._check_name(reply.served_as)
        if len(reply.text) > _MAX_CHARACTERS:
            reply = replace(reply, text=reply.text[:_MAX_CHARACTERS], finish="length")
        self._count_tokens(
            reply.prompt_tokens or tokens_in(request.messages),
            reply.completion_tokens or tokens_of(reply.text),
        )
        if is_empty(reply) and not is_ready_prompt(request.messages):  # a next token may be blank
            raise CallError("the reply was empty")
        return {f.name: getattr(reply, f.name) for f in fields(reply)} | {
            "text": legible(reply.text),
            "tokens": [(start, end, round(logprob, 7)) for start, end, logprob in reply.tokens],
        }

    async def _score(self, request: ScoreRequest) -> tuple[float, ...]:
        scores = await self._backend.score(request)
        answer = Message("assistant", request.continuation)
        self._count_tokens(tokens_in([*request.messages, answer]), 0)
        return scores

    def _count_tokens(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Where the backend gives no counts, these are estimates, so that no call is free."""
        usage = self._meter.usage
        usage.prompt_tokens += prompt_tokens
        usage.completion_tokens += completion_tokens
        if self._prices:
            usage.cost += self._prices.cost(prompt_tokens, completion_tokens)

    def _count_failure(self, error: CallError) -> None:
        self._failures += error.transient
        if self._failures >= _FAILURES_IN_A_ROW:
            self._stopped = RunError(
                f"{self._failures} calls in a row failed, the last with: {error}. "
                "The work is kept; check the server and run the command again."
            )
            raise self._stopped


def _key_fields(request: Request | ScoreRequest) -> dict[str, object]:
    """Everything but the named exceptions, so that a new field is safe by default."""
    found = {part.name: getattr(request, part.name) for part in fields(request)}
    if isinstance(request, ScoreRequest) and request.temperature == 1:
        del found["temperature"]  # as in every stored key of raw scores
    if isinstance(request, Request) and not request.candidates:
        del found["candidates"]  # as in every stored key of a chat
    if isinstance(request, ScoreRequest) and not request.contrast:
        del found["contrast"]  # as in every stored key of plain scores
    if (contrast := request.contrast) and contrast.mix.rule == CAD.name:
        found["contrast"] = contrast.messages, contrast.alpha  # as under a framing's `alpha`
    return {name: value for name, value in found.items() if name not in _NOT_IN_KEY}
