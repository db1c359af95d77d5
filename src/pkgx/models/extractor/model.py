"""Asking the reader's model: each distinct text once, many at a time, off the event loop."""

import asyncio
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from pydantic import JsonValue, TypeAdapter

from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.models.cache import ReplyCache
from pkgx.models.extractor.settings import ReaderSettings

if TYPE_CHECKING:
    from pkgx.models.extractor.network import Network

_BATCH = 64


class ScoredToken(NamedTuple):
    """The characters of a token, and the logits that the answer starts and ends with it."""

    start: int
    end: int
    opens: float
    closes: float


_as_tokens = TypeAdapter(tuple[ScoredToken, ...]).validate_python


class Extractor:
    """Nothing is downloaded or loaded until a text needs it."""

    def __init__(self, settings: ReaderSettings) -> None:
        self._settings = settings
        self._waiting: dict[tuple[str, str], asyncio.Future[tuple[ScoredToken, ...]]] = {}
        self._serving: asyncio.Task[None] | None = None

    @cached_property
    def _network(self) -> "Network":
        from pkgx.models.extractor.network import Network  # torch is slow to load

        try:
            return Network(self._settings.as_local)
        except InputError as error:
            advice = "`--set judge=rules` runs without one"
            raise InputError(f"cannot open the judge's reader ({advice}): {error}") from None

    @cached_property
    def identity(self) -> dict[str, JsonValue]:
        return {"name": self._settings.as_local.name, "revision": self._network.revision}

    def check(self) -> None:
        """Load it now, so that a wrong name or kind of model is found before any other work."""
        self._network.scores([("What is this?", "This is a check.")])

    async def scores(
        self, question: str, text: str, cache: ReplyCache | None = None
    ) -> tuple[ScoredToken, ...]:
        key = digest(self.identity, question, text, length=32)
        if cache and (saved := cache.get(key, _as_tokens)) is not None:
            return saved
        if (question, text) not in self._waiting:
            self._waiting[question, text] = asyncio.get_running_loop().create_future()
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        tokens = await asyncio.shield(self._waiting[question, text])
        if cache:
            cache.put(key, tokens)
        return tokens

    async def aclose(self) -> None:
        if self._serving:
            self._serving.cancel()
        self._waiting.clear()

    async def _serve(self) -> None:
        while batch := list(islice(self._waiting, _BATCH)):
            try:
                results = await asyncio.to_thread(self._network.scores, batch)
            except Exception as error:
                for pair in batch:
                    (failed := self._waiting.pop(pair)).set_exception(error)
                    failed.exception()  # or asyncio logs it, when nobody waits any longer
            else:
                for pair, tokens in zip(batch, results, strict=True):
                    self._waiting.pop(pair).set_result(_as_tokens(tokens))
