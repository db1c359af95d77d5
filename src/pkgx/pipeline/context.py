"""What a running stage is handed: its inputs, and models that cache and count their calls."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from pkgx.config.models import ModelSettings
from pkgx.errors import InputError
from pkgx.experiment import Experiment
from pkgx.models import open_model
from pkgx.models.cache import ReplyCache
from pkgx.models.metered import BudgetSpent, Meter, MeteredModel
from pkgx.models.protocol import Model
from pkgx.stages.assistant import Assistant
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Usage

_SECONDS_BETWEEN_SAVES = 5


class Session:
    """One command's hold on a folder. Backends live as long, so weights load once."""

    def __init__(self, folder: RunFolder, experiment: Experiment) -> None:
        self.folder, self.experiment = folder, experiment
        self._backends: dict[str, Model] = {}
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> "Session":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    def settings(self, role: str) -> ModelSettings:
        config = self.experiment.config
        if (settings := config.model if role == "subject" else config.assistant) is None:
            raise InputError(
                "no model is set: add `model:` to the config, or pass --set model=NAME"
            )
        return settings

    def backend(self, role: str) -> Model:
        settings = self.settings(role)
        key = settings.model_dump_json()
        if key not in self._backends:
            self._backends[key] = open_model(settings, self.experiment.rules)
            self._closing.push_async_callback(self._backends[key].aclose)
        return self._backends[key]

    def identity(self, role: str) -> dict[str, JsonValue]:
        """As the manifest holds it."""
        identity = {**self.backend(role).identity, "name": self.settings(role).name}
        return dict(json.loads(json.dumps(identity)))

    @property
    def cache_path(self) -> Path:
        return self.experiment.config.cache or self.folder.path / "cache.sqlite"

    @cached_property
    def cache(self) -> ReplyCache:
        cache = ReplyCache(self.cache_path)
        self._closing.callback(cache.close)
        return cache

    @asynccontextmanager
    async def stage(self, name: str) -> AsyncIterator["Context"]:
        """Usage goes into the manifest as it grows, so that a budget holds across stops."""
        manifest = self.folder.manifest
        before, saved_at = manifest.usage.get(name, Usage()), time.monotonic()

        def save_now_and_then() -> None:
            nonlocal saved_at
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                saved_at, manifest.usage[name] = time.monotonic(), before + meter.usage
                self.folder.save_manifest()

        meter = Meter(
            self.experiment.config.budget, manifest.total_usage, on_call=save_now_and_then
        )
        context = Context(self, meter)
        try:
            yield context
        except BudgetSpent:
            for model in context.metered.values():
                await model.settle()
            raise
        finally:
            for model in context.metered.values():
                await model.abandon()
            if context.metered:
                manifest.usage[name] = before + meter.usage
                self.folder.save_manifest()


@dataclass
class Context:
    session: Session
    meter: Meter
    notes: list[str] = field(default_factory=list)  # for the user now, and for the report
    metered: dict[str, MeteredModel] = field(default_factory=dict)

    @property
    def experiment(self) -> Experiment:
        return self.session.experiment

    @property
    def folder(self) -> RunFolder:
        return self.session.folder

    @property
    def subject(self) -> Model:
        return self._model("subject")

    @cached_property
    def assistant(self) -> Assistant | None:
        config = self.experiment.config
        if config.assistant is None:
            return None
        model = self._model("assistant")
        return Assistant(model, self.experiment.prompts, config.seed, config.assistant_max_tokens)

    def models_asked(self) -> dict[str, dict[str, JsonValue]]:
        return {
            role: self.session.identity(role)
            for role in ("subject", "assistant")
            if role in self.metered and self.metered[role].was_asked
        }

    def _model(self, role: str) -> Model:
        if role not in self.metered:
            backend, prices = self.session.backend(role), self.session.settings(role).prices
            self.metered[role] = MeteredModel(backend, self.session.cache, self.meter, prices)
        return self.metered[role]
