"""The backend: paced calls, with bounded and visible retries."""

import asyncio
import random
from asyncio import sleep
from collections.abc import Mapping
from time import monotonic
from typing import Any

from openai import APIConnectionError, APIStatusError, AsyncOpenAI

from pkgx.core.errors import PkgxError, RunError
from pkgx.core.terminal import log
from pkgx.models.openai.endpoint import Endpoint
from pkgx.models.openai.failures import Retry, diagnose
from pkgx.models.openai.parameters import Dialect, parameters
from pkgx.models.openai.replies import Malformed, parse_reply
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import CallError, Reply, Request, ScoreRequest, Unsupported

FIRST_BACKOFF = 0.5  # seconds; it doubles with each retry
MAX_BACKOFF = 30
RETRIES_LOGGED = 10  # after these, every hundredth

_NO_CONNECTION = "the connection to the server failed"


class OpenAIModel:
    def __init__(self, settings: OpenAISettings) -> None:
        self._settings = settings
        self._endpoint = Endpoint(settings)
        usual: Dialect = "openai" if self._endpoint.is_openai else "compatible"
        self._dialect = settings.dialect or usual
        self._client: AsyncOpenAI | None = None
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._next_start = 0.0
        self._retries = 0
        self._has_replied = False
        self._fatal: PkgxError | None = None

    @property
    def identity(self) -> Mapping[str, object]:
        resolved = {"base_url": self._endpoint.url, "dialect": self._dialect}
        return {**self._settings.affecting_replies(), **resolved}

    @property
    def capacity(self) -> int:
        return self._settings.concurrency

    async def generate(self, request: Request) -> Reply:
        body = parameters(request, self._settings, self._dialect)
        # A call keeps its slot while it backs off, so a struggling server is sent less.
        async with self._slots:
            try:
                return await self._send_until_answered(body)
            except PkgxError as error:
                self._fatal = error
                raise

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        raise Unsupported("an API model cannot score a given answer; that takes a local (hf/) one")

    async def aclose(self) -> None:
        if self._retries:
            log.info("%s: %d retries in all", self._settings.name, self._retries)
        if self._client:
            await self._client.close()

    async def _send_until_answered(self, body: dict[str, Any]) -> Reply:
        backoff = FIRST_BACKOFF
        for _ in range(self._settings.retries):
            try:
                return await self._send(body)
            except Retry as failure:
                wait = max(failure.wait, backoff * random.uniform(0.75, 1))
                self._note_retry(failure, wait)
            await sleep(wait)
            backoff = min(2 * backoff, MAX_BACKOFF)
        try:
            return await self._send(body)
        except Retry as failure:
            if failure.reason == _NO_CONNECTION and not self._has_replied:
                raise RunError(
                    f"cannot reach {self._endpoint.url}: {failure}; "
                    "check the address and that the server is up, then run this again"
                ) from None
            log.warning("%s: giving up on a call: %s", self._settings.name, failure)
            raise CallError(failure.reason, transient=True) from None

    async def _send(self, body: dict[str, Any]) -> Reply:
        await self._wait_for_turn()
        if self._fatal:
            raise self._fatal
        self._client = self._client or self._endpoint.connect()
        path = "/chat/completions" if self._settings.api == "chat" else "/completions"
        try:
            async with asyncio.timeout(self._settings.timeout):
                content = await self._client.post(
                    path, body=body, cast_to=bytes, options={"follow_redirects": False}
                )
            reply = parse_reply(content)
        except TimeoutError:
            raise Retry("no reply came within `timeout`") from None
        except APIConnectionError as error:
            raise Retry(_NO_CONNECTION, self._endpoint.quote(str(error.__cause__ or ""))) from None
        except APIStatusError as error:
            raise diagnose(error, body, self._settings, self._endpoint) from None
        except Malformed:
            words = self._endpoint.quote(content.decode(errors="replace"))
            raise Retry("the server's reply was malformed", words) from None
        if not self._has_replied:
            self._has_replied = True
            self._warn_of_surprises(body, reply)
        return reply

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
        if self._settings.logprobs and reply.text and not reply.tokens and reply.no_logprobs:
            log.warning("%s: %s, so confidences may be null", name, reply.no_logprobs)
        if not reply.prompt_tokens:
            log.warning("%s: the server reports no usage, so tokens and cost count as 0", name)
