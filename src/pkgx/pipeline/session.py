"""One command's models, which cache and count their calls."""

import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path

from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.usage import Usage
from pkgx.design.rules import Rules
from pkgx.judge.outcomes import JUDGE_VERSION
from pkgx.judge.reader import Reader
from pkgx.models.backend import ChecksRoles, ModelSettings
from pkgx.models.cache import ReplyCache, check_cache
from pkgx.models.metered import BudgetSpent, Meter, MeteredModel
from pkgx.models.protocol import Model
from pkgx.models.reader.model import ReaderModel, ReaderModels
from pkgx.models.reader.settings import ReaderSettings
from pkgx.models.registry import identity_of
from pkgx.pipeline.provenance import ServedNames, earlier_identities, refuse_other_weights
from pkgx.pipeline.status import RunState
from pkgx.stages.stage import Stage, StageRun
from pkgx.stages.table import roles_of
from pkgx.store.fingerprints import changes
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Identity, JudgeUsed, Work
from pkgx.store.releases import WrongReplies

_SECONDS_BETWEEN_SAVES = 5


class Backends:
    """The open models. The points of a sweep share them, so that weights load once."""

    def __init__(self) -> None:
        self._open: list[tuple[ModelSettings, Rules, Model]] = []
        self._readers: dict[tuple[ReaderSettings, bool], ReaderModels] = {}

    async def __aenter__(self) -> "Backends":
        return self

    async def __aexit__(self, *exception: object) -> None:
        for reader in self._readers.values():
            await reader.aclose()
        await self.close_all_but()

    def get(self, settings: ModelSettings, rules: Rules) -> Model:
        for own_settings, own_rules, model in self._open:
            if own_settings == settings and (not settings.USES_RULES or own_rules == rules):
                return model
        model = settings.open(rules)
        self._open.append((settings, rules, model))
        return model

    def reader(self, settings: ReaderSettings, is_english: bool) -> ReaderModels:
        return self._readers.setdefault((settings, is_english), ReaderModels(settings, is_english))

    async def close_all_but(self, *kept: ModelSettings | None) -> None:
        """The judge's readers are small, and stay."""
        closing = [model for settings, _, model in self._open if settings not in kept]
        self._open = [entry for entry in self._open if entry[0] in kept]
        for model in reversed(closing):
            await model.aclose()


class Session:
    """Its models are closed with it, unless they are among a sweep's `backends`."""

    def __init__(
        self, state: RunState, same_model: bool = False, backends: Backends | None = None
    ) -> None:
        self.state, self.same_model = state, same_model
        self.folder, self.config = state.folder, state.experiment.config
        self._closing = AsyncExitStack()
        self._backends = backends or self._closing.push_async_exit(Backends())

    async def __aenter__(self) -> "Session":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    def settings(self, role: str) -> ModelSettings:
        if (settings := self.config.model_as(role)) is None:
            raise InputError(
                "no model is set: add `model:` to the config, or pass --set model=NAME"
            )
        return settings

    def backend(self, role: str) -> Model:
        return self._backends.get(self.settings(role), self.state.experiment.rules)

    def identity(self, role: str) -> Identity:
        """As the manifest holds it."""
        settings = self.settings(role)
        identity = identity_of(settings, self.backend(role)) | {"name": settings.name}
        return dict(json.loads(json.dumps(identity)))

    @property
    def cache_path(self) -> Path:
        return self.config.cache_for(self.folder.path)

    def scope_of(self, role: str) -> dict[str, str]:
        """What a model's cache keys gain, if its replies must not serve another run."""
        is_shared = self.cache_path.resolve() != (self.folder.path / "cache.sqlite").resolve()
        scope = self.folder.manifest.cache_scope
        if scope and is_shared and not self.settings(role).may_share_replies:
            return {"run": scope}
        return {}

    @cached_property
    def cache(self) -> ReplyCache:
        cache = ReplyCache(self.cache_path)
        self._closing.callback(cache.close)
        return cache

    @property
    def reader_models(self) -> ReaderModels | None:
        settings = self.config.reader_in_use
        return self._backends.reader(settings, self.config.is_english) if settings else None

    def check_models(self, folder: RunFolder, running: Sequence[Stage]) -> None:
        """Open every model that these stages may ask. `folder` may be a plan's preview."""
        config, roles = self.config, roles_of(running, self.config)
        for role in roles:
            self.backend(role)
            check_cache(self.cache_path)
        for stage in running:
            stage.check_subject(config)
        if "subject" in roles and isinstance(subject := self.backend("subject"), ChecksRoles):
            probes = any(stage.name == "probe" for stage in running)
            contexts = config.contexts_in_use.values() if probes else ()
            subject.expect_passages({context.place for context in contexts})
        is_stub = config.model is not None and config.model.name == "stub"  # it is never wordy
        if roles and self.reader_models and (config.reader or not is_stub):
            self.reader_models.check()
        refuse_other_weights(folder.manifest, config, running)

    async def check_roles(self, stage: Stage) -> None:
        """Also where the cache holds every reply, since those prompts may have lost a passage."""
        if stage.name == "probe" and isinstance(subject := self.backend("subject"), ChecksRoles):
            await subject.check_roles()

    def allow_retry(self, made: Finished) -> None:
        """Note in the cache that it holds the replies behind this artifact."""
        self.cache.put(_retry_key(made), True)

    def obstacle_to_retry(self, made: Finished) -> str | None:
        """A retry runs the whole stage, and counts on the cache for every call that went well.

        With another cache or another model, it would replace all the results instead.
        """
        if not (self.cache_path.exists() and self.cache.get(_retry_key(made), bool)):
            return "the reply cache is not the one that it was made with"
        for role, then in made.models.items():
            now = self.identity(role)
            differing = self.folder.manifest.differing(then, now)
            if changed := changes(then, {key: now.get(key) for key in differing}):
                return f"the {role}'s {'; '.join(changed)}"
        return None

    @asynccontextmanager
    async def stage(
        self, name: str, result: Finished, earlier: Sequence[Work] = ()
    ) -> AsyncIterator[StageRun]:
        """What a started stage is handed. The models that it asks are noted in `result`.

        A server must go on calling its model what it called it in the `earlier` work.
        """
        models = _StageModels(self, name, result, earlier)
        try:
            yield StageRun(
                self.folder,
                self.state.experiment,
                result,
                models.get,
                models.reader,
                models.is_warming_up,
            )
        except BudgetSpent:
            for model in models.metered.values():
                await model.settle()
            raise
        finally:
            for model in models.metered.values():
                await model.abandon()
            if models.metered:
                models.save()


def _retry_key(made: Finished) -> str:
    return digest("artifact", made.content_digest, made.models, length=32)


class _StageModels:
    """Usage goes into the manifest as it grows, so that a budget holds across stops."""

    def __init__(
        self, session: Session, stage: str, result: Finished, earlier: Sequence[Work]
    ) -> None:
        self._session, self._stage, self._result, self._earlier = session, stage, result, earlier
        self._manifest = manifest = session.folder.manifest
        self._usage_before, self._saved_at = manifest.usage.get(stage, Usage()), time.monotonic()
        budget = session.config.budget
        self._meter = Meter(budget, manifest.total_usage, on_call=self._on_new_reply)
        self._has_new_reply = False
        self._names: dict[str, ServedNames] = {}
        self.metered: dict[str, MeteredModel] = {}

    def get(self, role: str) -> Model:
        if role not in self.metered:
            session, identity = self._session, self._session.identity(role)
            self._names[role] = ServedNames(
                self._manifest, identity, self._earlier, session.same_model
            )
            settings, backend = session.settings(role), session.backend(role)
            own = identity_of(settings, backend)
            identities: list[Mapping[str, object]] = [
                own,
                *earlier_identities(self._manifest, identity),
            ]
            self.metered[role] = MeteredModel(
                backend,
                session.cache,
                self._meter,
                settings.prices,
                [{**known_as, **session.scope_of(role)} for known_as in identities],
                self._names[role].check,
                WrongReplies(session.cache, identity, backend).includes,
            )
        return self.metered[role]

    def reader(self) -> Reader | None:
        used = self._result.judge = JudgeUsed(rules=JUDGE_VERSION)
        if (models := self._session.reader_models) is None:
            return None

        async def read(model: ReaderModel, first: str, second: str) -> list[float]:
            setattr(used, "entailment" if model is models.entailment else "reader", model.identity)
            return await model.read(first, second, self._session.cache)

        return Reader.of(models, read)

    def is_warming_up(self) -> bool:
        usage = self._meter.usage
        return bool(usage.calls or usage.cached) and not self._has_new_reply

    def save(self) -> None:
        result, usage = self._result, self._meter.usage
        for role in ROLES:
            if role in self.metered and self.metered[role].was_asked:
                result.models[role] = self._session.identity(role)
                if heard := self._names[role].heard:
                    result.served_as[role] = heard
                if unset := self.metered[role].unset:
                    result.unset[role] = sorted(unset)
        if usage.calls or usage.cached:
            started = self._manifest.started[self._stage]
            started.models, started.served_as = result.models, result.served_as
            started.seconds += time.monotonic() - self._saved_at
        self._manifest.usage[self._stage] = self._usage_before + usage
        self._session.folder.save_manifest()
        self._saved_at = time.monotonic()

    def _on_new_reply(self) -> None:
        self._has_new_reply = True
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()
