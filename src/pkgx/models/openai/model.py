"""A served model: paced calls, with bounded and visible retries."""

import asyncio
import random
from asyncio import sleep
from collections.abc import AsyncIterator, Callable, Mapping, Set
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, TypeVar, get_args

from openai import APIConnectionError, APIError, APIStatusError, AsyncOpenAI, RequestOptions

from pkgx.core.errors import InputError, PkgxError, RunError
from pkgx.core.reasoning import is_unfinished
from pkgx.core.records import Message
from pkgx.core.terminal import log
from pkgx.models.backend import Role
from pkgx.models.openai.endpoint import Endpoint
from pkgx.models.openai.failures import Refused, Retry, diagnose
from pkgx.models.openai.ollama import OllamaChecks
from pkgx.models.openai.parameters import (
    Dialect,
    check_thinking,
    insisting,
    not_in_effect,
    parameters,
    with_harmless_prompt,
)
from pkgx.models.openai.replies import Malformed, Received, parse_reply
from pkgx.models.openai.roles import check_role
from pkgx.models.openai.scoring import SAMPLE, Misaligned, Scorer, Server, kind_of
from pkgx.models.openai.settings import OpenAISettings, is_openrouter
from pkgx.models.protocol import CallError, Reply, Request, ScoreRequest, Unsupported, first_line
from pkgx.models.thinking import ThinkingWatch

Parsed = TypeVar("Parsed")

FIRST_BACKOFF = 0.5  # seconds; it doubles with each retry
MAX_BACKOFF = 30
RETRIES_LOGGED = 10  # after these, every hundredth
REFUSALS_IN_A_ROW = 3  # after these, a harmless prompt shows whether the prompts are at fault

_NO_CONNECTION = "the connection to the server failed"
_TEMPERED = "SGLang's log-probabilities are raw only at temperature 0, or at 1 with `top_p` 1"
_NO_SCORER = "this server cannot score a given answer, as hf/, vLLM and SGLang can"
_REASONS = "it is not defined for an answer that follows reasoning; set `thinking: false`"
_SAMPLE_TOKENS = 16
_STAY: RequestOptions = {"follow_redirects": False}


class OpenAIModel:
    def __init__(self, settings: OpenAISettings) -> None:
        check_thinking(settings)  # not in the settings, so that a run stored with them opens
        self._settings = settings
        self._endpoint = Endpoint(settings)
        usual: Dialect = "openai" if self._endpoint.is_openai else "compatible"
        self._dialect = settings.dialect or usual
        self._client: AsyncOpenAI | None = None
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._next_start = 0.0
        self._retries = 0
        self._refusals = 0
        self._weighing_refusal = asyncio.Lock()
        self._ollama = OllamaChecks(settings, self._fetch_from_root, self._reply_to)
        self._places: Set[str] = set()
        self._checked_roles: set[Role] = set()
        self._checking_roles = asyncio.Lock()
        # Or why there is none. A server that had not yet replied may have been down: ask again.
        self._scorers: dict[bool, Scorer | str] = {}
        self._finding_scorer = asyncio.Lock()
        self._is_openrouter = is_openrouter(self._endpoint.url)
        self._watch = ThinkingWatch(settings)
        self._has_replied = self._has_warned = False
        self._fatal: PkgxError | None = None

    @property
    def identity(self) -> Mapping[str, object]:
        resolved = {"base_url": self._endpoint.url, "dialect": self._dialect}
        identity: dict[str, object] = {**self._settings.affecting_replies(), **resolved}
        if not self._settings.version:
            del identity["version"]
        return self._settings.with_thinking(identity)

    @property
    def capacity(self) -> int:
        return self._settings.concurrency

    def expect_passages(self, places: Set[str]) -> None:
        self._places = places

    async def generate(self, request: Request) -> Reply:
        body = parameters(request, self._settings, self._dialect)
        async with self._slot():
            await self.check_roles()
            return await self._checked_reply(body)

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        scorer = await self.check_scoring()
        async with self._slot():
            await self.check_roles()
            return await scorer.score(request)

    async def check_scoring(self) -> Scorer:
        async with self._finding_scorer:
            if (scorer := self._scorers.get(self._has_replied)) is None:
                async with self._slot():
                    scorer = await self._find_scorer()
                self._scorers[self._has_replied] = scorer
        if isinstance(scorer, str):
            raise Unsupported(scorer)
        return scorer

    async def is_ollama_or_sglang(self) -> bool:
        """By what the server says of itself. This asks no model."""
        models = await self._fetch_from_root("/v1/models", None)
        return kind_of(models) == "sglang" or await self._ollama.answers()

    async def aclose(self) -> None:
        if self._retries:
            log.info("%s: %d retries in all", self._settings.name, self._retries)
        if self._client:
            await self._client.close()

    async def check_roles(self) -> None:
        async def ask(request: Request) -> Reply:
            return await self._reply_to(parameters(request, self._settings, self._dialect))

        async with self._checking_roles:
            for role in get_args(Role):
                if role in self._places and role not in self._checked_roles:
                    await check_role(role, ask, self._settings.name)
                    self._checked_roles.add(role)

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        """A call keeps its slot while it backs off, so a struggling server is sent less."""
        async with self._slots:
            try:
                yield
            except PkgxError as error:
                self._fatal = error
                raise

    async def _find_scorer(self) -> Scorer | str:
        """Whatever keeps a server from scoring, it can still be asked its questions."""

        def body_for(messages: tuple[Message, ...]) -> dict[str, Any]:
            request = Request(messages, temperature=0, max_tokens=_SAMPLE_TOKENS, seed=0)
            return parameters(request, self._settings, self._dialect)

        kind = None
        try:
            # A run whose replies are all cached needs no server, and should not wait for one.
            send = self._send_until_answered if self._has_replied else self._send
            if (kind := await send(None, "/models", kind_of)) is None:
                return _NO_SCORER
            if (await self._receive(body_for(SAMPLE))).has_reasoned:
                return _REASONS
            server = Server(kind, self._endpoint.root, self._send_until_answered, body_for)
            return await Scorer.of(server)
        except Misaligned:
            raise
        except Unsupported as reason:
            return str(reason)
        except (PkgxError, CallError, Retry) as failure:
            if kind is None and isinstance(failure, PkgxError | Refused):  # it lists no models
                return _NO_SCORER
            log.warning(
                "%s: no belief shift, since a trial failed: %s. `pkgx probe --force` tries again",
                self._settings.name,
                failure,
            )
            return "the server failed a trial of scoring a given answer"

    async def _checked_reply(self, body: dict[str, Any]) -> Reply:
        try:
            reply, has_reasoned, server = await self._whole_turn(body)
        except Refused:
            await self._stop_if_every_prompt_is_refused(body)
            raise
        self._refusals = 0
        if server == "ollama":
            await self._ollama.check(body, reply)
            reply = replace(
                reply, unset=tuple(sorted(self._ollama.ignored.union(reply.unset or ())))
            )
        if server == "anthropic" and self._settings.thinking and "thinking" not in body:
            raise InputError(
                f"{self._settings.name}: Anthropic ignores what `thinking: true` sends. Add its "
                "own switch, such as `extra: {thinking: {type: enabled, budget_tokens: 1024}}`"
            )
        self._watch.see(has_reasoned)
        if server == "sglang" and reply.tokens and not _samples_raw_logits(body):
            reply = replace(reply, tokens=(), no_logprobs=_TEMPERED)
        if not self._has_warned:
            self._has_warned = True
            self._warn_of_surprises(body, reply)
        return reply

    async def _whole_turn(self, body: dict[str, Any]) -> Received:
        """A completion that starts with a line break is stopped there, so it is asked for again.

        Without the stop, every reply would run on to its token limit.
        """
        first = await self._receive(body)
        if first.reply.text.strip() or "stop" not in body or "stop" in self._settings.extra:
            return first
        again = await self._receive({key: body[key] for key in body if key != "stop"})
        reply = replace(
            first_line(again.reply),
            prompt_tokens=first.reply.prompt_tokens + again.reply.prompt_tokens,
            completion_tokens=first.reply.completion_tokens + again.reply.completion_tokens,
        )
        return again._replace(reply=reply)

    async def _stop_if_every_prompt_is_refused(self, body: dict[str, Any]) -> None:
        async with self._weighing_refusal:
            self._refusals += 1
            if self._refusals < REFUSALS_IN_A_ROW:
                return
            try:
                await self._receive(with_harmless_prompt(body))
            except Refused as refusal:
                raise RunError(
                    f"{self._endpoint.url} refuses every request, even one with a harmless prompt "
                    f"{refusal.said}: {refusal}. "
                    "The work is kept; remove the cause, then run this again"
                ) from None
            self._refusals = 0

    async def _reply_to(self, body: dict[str, Any]) -> Reply:
        return (await self._receive(body)).reply

    async def _receive(self, body: dict[str, Any]) -> Received:
        """Behind another address, OpenRouter is known by its first reply, which is thrown away."""
        path = "/chat/completions" if self._settings.api == "chat" else "/completions"
        sent = insisting(body) if self._is_openrouter else body
        parse = partial(parse_reply, thinking=bool(self._settings.thinking))
        received = await self._send_until_answered(sent, path, parse)
        if received.server == "openrouter" and sent != insisting(body):
            self._is_openrouter = True
            return await self._receive(body)
        unset = not_in_effect(sent, received.server, self._endpoint.is_openai)
        return received._replace(reply=replace(received.reply, unset=tuple(sorted(unset))))

    async def _fetch_from_root(self, path: str, body: dict[str, Any] | None) -> bytes:
        """A server's own API lies beside its /v1. This gives b"" if the call fails."""
        with suppress(TimeoutError, APIError):
            return await self._fetch(self._endpoint.root + path, body)
        return b""

    async def _fetch(self, path: str, body: dict[str, Any] | None) -> bytes:
        self._client = self._client or self._endpoint.connect()
        async with asyncio.timeout(self._settings.timeout):
            if body is None:
                return await self._client.get(path, cast_to=bytes, options=_STAY)
            return await self._client.post(path, body=body, cast_to=bytes, options=_STAY)

    async def _send_until_answered(
        self, body: dict[str, Any] | None, path: str, parse: Callable[[bytes], Parsed]
    ) -> Parsed:
        backoff = FIRST_BACKOFF
        for _ in range(self._settings.retries):
            try:
                return await self._send(body, path, parse)
            except Retry as failure:
                wait = max(failure.wait, backoff * random.uniform(0.75, 1))
                self._note_retry(failure, wait)
            await sleep(wait)
            backoff = min(2 * backoff, MAX_BACKOFF)
        try:
            return await self._send(body, path, parse)
        except Retry as failure:
            if failure.reason == _NO_CONNECTION and not self._has_replied:
                raise RunError(
                    f"cannot reach {self._endpoint.url}: {failure}; "
                    "check the address and that the server is up, then run this again"
                ) from None
            log.warning("%s: giving up on a call: %s", self._settings.name, failure)
            raise CallError(failure.reason, transient=True) from None

    async def _send(
        self, body: dict[str, Any] | None, path: str, parse: Callable[[bytes], Parsed]
    ) -> Parsed:
        await self._wait_for_turn()
        if self._fatal:
            raise self._fatal
        try:
            content = await self._fetch(path, body)
            received = parse(content)
        except TimeoutError:
            raise Retry("no reply came within `timeout`") from None
        except APIConnectionError as error:
            raise Retry(_NO_CONNECTION, self._endpoint.quote(str(error.__cause__ or ""))) from None
        except APIStatusError as error:
            raise diagnose(error, body or (), self._settings, self._endpoint) from None
        except Malformed:
            words = self._endpoint.quote(content.decode(errors="replace"))
            raise Retry("the server's reply was malformed", words) from None
        self._has_replied = True
        return received

    async def _wait_for_turn(self) -> None:
        """Starts are evenly spaced: providers enforce a minute's limit over shorter stretches."""
        if rate := self._settings.requests_per_minute:
            now = monotonic()
            start = max(now, self._next_start)
            self._next_start = start + 60 / rate
            await sleep(start - now)

    def _note_retry(self, failure: Retry, wait: float) -> None:
        self._retries += 1
        if self._retries <= RETRIES_LOGGED or self._retries % 100 == 0:
            name = self._settings.name
            log.warning(
                "%s: %s; retrying in %.1f s (%d so far)", name, failure, wait, self._retries
            )

    def _warn_of_surprises(self, body: dict[str, Any], reply: Reply) -> None:
        name = self._settings.name
        for parameter in ("temperature", "top_p"):
            if parameter not in body:
                log.warning("%s: `extra` leaves %s to the server's default", name, parameter)
        has_answer = reply.text and not is_unfinished(reply.text)
        if self._settings.logprobs and has_answer and not reply.tokens and reply.no_logprobs:
            log.warning("%s: %s, so confidences may be null", name, reply.no_logprobs)


def _samples_raw_logits(body: dict[str, Any]) -> bool:
    """SGLang's log-probabilities are those that it samples from. A greedy reply's are raw."""
    return body.get("temperature") == 0 or body.get("temperature") == body.get("top_p") == 1
