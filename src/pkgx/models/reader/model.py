"""Asking a reader's model: each distinct pair of texts once, in batches, off the event loop."""

import asyncio
from functools import cached_property
from itertools import islice
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue, TypeAdapter

from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.models.cache import ReplyCache
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint import files
from pkgx.models.reader.settings import ReaderSettings

if TYPE_CHECKING:
    from pkgx.models.reader.network import Network

_BATCH = 64

_as_numbers = TypeAdapter(list[float]).validate_python


class ReaderModel:
    """Nothing is downloaded or loaded until a text needs it."""

    def __init__(self, settings: LocalBackend, task: Literal["extractive", "entailment"]) -> None:
        self.settings, self._task = settings, task
        self._waiting: dict[tuple[str, str], asyncio.Future[list[float]]] = {}
        self._serving: asyncio.Task[None] | None = None

    @cached_property
    def _network(self) -> "Network":
        from pkgx.models.reader.network import Network  # torch is slow to load

        return Network(self.settings, self._task)

    @cached_property
    def identity(self) -> dict[str, JsonValue]:
        if self.settings.revision_at_hand() is None:
            self.load()
        return {"name": self.settings.name, "revision": self.settings.revision_at_hand()}

    def load(self) -> None:
        self._read([("What is this?", "This is a check.")])

    async def read(self, first: str, second: str, cache: ReplyCache | None = None) -> list[float]:
        key = digest(self._task, self.identity, first, second, length=32)
        if cache and (saved := cache.get(key, _as_numbers)) is not None:
            return saved
        if (first, second) not in self._waiting:
            self._waiting[first, second] = asyncio.get_running_loop().create_future()
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        result = await asyncio.shield(self._waiting[first, second])
        if cache:
            cache.put(key, result)
        return result

    async def aclose(self) -> None:
        if self._serving:
            self._serving.cancel()
        self._waiting.clear()

    def _read(self, pairs: list[tuple[str, str]]) -> list[list[float]]:
        """On a thread that then ends, and takes its OpenMP threads with it.

        Were they to stay, even idle, a local model would run a third slower on the same cores.
        """
        try:
            with ThreadPool(1) as thread:
                return thread.apply(self._network.read, [pairs])
        except InputError as error:
            key = "reader.entailment" if self._task == "entailment" else "reader.name"
            raise InputError(
                f"cannot open the judge's reader: {error}. On an offline machine, download it "
                f"elsewhere and set `{key}` to its folder. `--set judge=rules` needs no model, but "
                "every wordy reply is then doubtful."
            ) from None

    async def _serve(self) -> None:
        while batch := list(islice(self._waiting, _BATCH)):
            try:
                results = await asyncio.to_thread(self._read, batch)
            except Exception as error:
                for pair in batch:
                    (failed := self._waiting.pop(pair)).set_exception(error)
                    failed.exception()  # or asyncio logs it, when nobody waits any longer
            else:
                for pair, result in zip(batch, results, strict=True):
                    self._waiting.pop(pair).set_result(result)


class ReaderModels:
    """The entailment model, and the span model if there is one for the language."""

    def __init__(self, settings: ReaderSettings, is_english: bool) -> None:
        self._is_default = settings == ReaderSettings()
        self.entailment = ReaderModel(settings.entailment_model(is_english), "entailment")
        spans = settings.span_model(is_english)
        self.spans = ReaderModel(spans, "extractive") if spans else None

    def check(self) -> None:
        """Raise now if a model cannot be had. The default ones need only be on the disk."""
        for model in filter(None, (self.spans, self.entailment)):
            snapshot = files.cached_snapshot(model.settings)
            if not self._is_default or snapshot is None or files.missing_part(snapshot):
                model.load()

    async def aclose(self) -> None:
        for model in filter(None, (self.spans, self.entailment)):
            await model.aclose()
