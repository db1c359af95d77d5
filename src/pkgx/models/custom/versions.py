"""A model whose workings pkgx cannot see. Its user vouches for it with a `version`.

With none, it gets a random one for the length of a command. No reply or finished stage from
before is then taken for its own.
"""

import secrets
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from pkgx.core.terminal import log
from pkgx.design.rules import Rules
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import Model, Reply, Request, ScoreRequest
from pkgx.models.user_code import users_code

_given: ContextVar[dict[str, "VersionedSettings"]] = ContextVar("the random versions in use")


@contextmanager
def one_command() -> Iterator[None]:
    """For several runs, as in a sweep, between which the user's code cannot be changed."""
    token = _given.set({})
    try:
        yield
    finally:
        _given.reset(token)


class VersionedSettings(ModelSettings):
    USES_RULES = False

    version: str | None = None
    """Change it whenever the replies may change. Without it, no later command reuses a reply."""

    @abstractmethod
    def open_own(self) -> Model: ...

    def open(self, rules: Rules | None = None) -> Model:
        return _Versioned(self.open_own(), self)

    def vouches_for(self, identity: Mapping[str, object]) -> bool:
        return bool(self.version) or _given.get({}).get(str(identity.get("version"))) == self


class _Versioned:
    def __init__(self, model: Model, settings: VersionedSettings) -> None:
        self._model, self._settings = model, settings
        self._version = settings.version or _version_for_now(settings)

    @property
    def identity(self) -> Mapping[str, object]:
        own = {key: value for key, value in self._model.identity.items() if key != "name"}
        return self._settings.affecting_replies() | own | {"version": self._version}

    @property
    def capacity(self) -> int:
        return self._model.capacity

    async def generate(self, request: Request) -> Reply:
        with users_code(self._settings.name):
            return await self._model.generate(request)

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        with users_code(self._settings.name):
            return await self._model.score(request)

    async def aclose(self) -> None:
        await self._model.aclose()


def _version_for_now(settings: VersionedSettings) -> str:
    given = _given.get({})
    for version, other in given.items():
        if other == settings:
            return version
    log.info("%s has no `version`, so no later command can reuse this one's work", settings.name)
    given[version := f"unset-{secrets.token_hex(8)}"] = settings
    return version
