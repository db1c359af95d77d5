"""The table of backends. The start of a model's name, such as `hf` in `hf/gpt2`, picks one."""

from typing import Annotated, get_args

from pydantic import BeforeValidator, JsonValue, SerializeAsAny

from pkgx.core.registry import Registry
from pkgx.models.backend import Capability, ModelSettings
from pkgx.models.custom.settings import (
    FunctionSettings,
    ImportedSettings,
    MemorySettings,
    NetworkSettings,
    ObjectSettings,
)
from pkgx.models.local.backend import LocalBackend
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.protocol import Model
from pkgx.models.stub.backend import StubBackend


def _check(prefix: str, row: object) -> None:
    if not (isinstance(row, type) and issubclass(row, ModelSettings)):
        raise ValueError("it must be a subclass of ModelSettings")
    if row.__abstractmethods__:
        raise ValueError("it has no `open` method")
    if unknown := set(row.CAPABILITIES) - set(get_args(Capability)):
        raise ValueError(f"there is no capability {min(unknown)}")


_OWN: dict[str, type[ModelSettings]] = {
    "hf": LocalBackend,
    "openai": OpenAIBackend,
    "py": ImportedSettings,
    "stub": StubBackend,
    "network": NetworkSettings,
    "function": FunctionSettings,
    "object": ObjectSettings,
}
BACKENDS = Registry("pkgx.backends", _OWN, _check)

# Their models' identities hold every setting that matters, and stored caches are keyed by those.
# Add no backend here: any other is keyed by its name, settings and `VERSION`, which is safer.
_SELF_IDENTIFYING = ("hf", "openai", "py", "stub", "network", "function", "object")


def fingerprint_of(settings: ModelSettings) -> dict[str, JsonValue]:
    """What a run must keep the same about a model, as far as that is known without opening it."""
    code = {} if settings.prefix in _SELF_IDENTIFYING else {"VERSION": settings.VERSION}
    return settings.affecting_replies() | code


def identity_of(settings: ModelSettings, model: Model) -> dict[str, object]:
    """All that a model's replies depend on. It keys the cache.

    The settings always count. If a model left one out, two models would share their replies.
    """
    if settings.prefix in _SELF_IDENTIFYING:
        return dict(model.identity)
    return {
        "name": settings.name,
        "settings": fingerprint_of(settings),
        "state": dict(model.identity),
    }


def _by_name(value: object) -> object:
    """A model is written as its name, or as a mapping of `name` and its backend's settings."""
    options = {"name": value} if isinstance(value, str) else value
    if not isinstance(options, dict):
        return value
    name = str(options.get("name") or "").strip()
    prefix, _, rest = name.partition("/")
    if (backend := BACKENDS.get(prefix)) and (rest if backend.NAME_HINT else name == prefix):
        return backend.model_validate(options)
    problem = f"unknown model {name!r}" if name else "the model has no `name`"
    forms = ", ".join(
        prefix + backend.NAME_HINT
        for prefix, backend in BACKENDS.items()
        if not issubclass(backend, MemorySettings)  # only pkgx writes those into a config
    )
    raise ValueError(f"{problem}: write one of {forms}, or install the plug-in that provides it")


AnyModel = Annotated[SerializeAsAny[ModelSettings], BeforeValidator(_by_name)]
