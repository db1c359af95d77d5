"""From a Python object to settings that `pkgx.run(model=...)` takes. See docs/your-models.md.

`name` is what reports call the model. `version` is your word that the same name and version always
give the same replies, so change it with every edit. Without one, no later run reuses a reply.
"""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import isfunction
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import ValidationError

from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.inputs.validation import describe
from pkgx.models.backend import Capability, ModelSettings
from pkgx.models.custom.function import parameters_taken
from pkgx.models.custom.settings import (
    FunctionSettings,
    MemorySettings,
    NetworkSettings,
    ObjectSettings,
)
from pkgx.models.protocol import Model

Version = str | int | None
Kind = TypeVar("Kind", bound=MemorySettings)


def from_transformers(
    network: Any,
    tokenizer: Any,
    *,
    name: str | None = None,
    version: Version = None,
    **options: Any,
) -> ModelSettings:
    """A causal language model in memory, with the hooks and edits that it has when a run starts.

    Change `version` with every edit. Without one, no later run reuses a reply.
    `per_token=True` says that its hooks treat every token alike, which lets the fast engine run
    them. The other options are as for an `hf/` model: `prompt_format`, `thinking`,
    `reasoning_tokens`, `engine`, `cache_gb`, `step_tokens` and `prices`.
    """
    from pkgx.models.local.in_memory import check_tokenizer, network_in, quick_digest

    inner = network_in(network)
    check_tokenizer(tokenizer)
    if not name:
        name = PurePath(inner.name_or_path).name or type(inner).__name__
        # A tuned or hooked network keeps its checkpoint's name, and would get its replies.
        name += "" if version is None else f"~{quick_digest(network)}"
    settings = _made(NetworkSettings, f"network/{name}", version, options)
    return settings.holding((network, tokenizer))


def from_function(
    reply: Callable[..., Any], *, name: str | None = None, version: Version = None, **options: Any
) -> ModelSettings:
    """A plain or async function that takes a list of `{"role", "content"}` dicts.

    One with the parameters `question` and `documents` gets a text and a list of texts instead.
    It returns the reply's text, or `(text, [(token, logprob), ...])`. It is also given those of
    `temperature`, `seed`, `max_tokens` and `top_p` that it has a parameter for.
    Change `version` with every edit. Without one, no later run reuses a reply.
    The options are `concurrency` and `prices`.
    """
    is_plain = isfunction(reply) and "<" not in reply.__qualname__
    if version is not None and not (name or is_plain):
        raise InputError(
            "with a `version`, give this function a `name` too: a lambda, a partial, a closure or "
            "an object may share its own name with another, which would then get its replies"
        )
    settings = _made(FunctionSettings, f"function/{name or _name_of(reply)}", version, options)
    parameters_taken(reply, settings.name)
    return settings.holding(reply)


def from_model(
    model: Model,
    *,
    name: str | None = None,
    version: Version = None,
    capabilities: Iterable[Capability] | None = None,
    **options: Any,
) -> ModelSettings:
    """Your own implementation of `pkgx.Model`. By default, it can `score` if it has that method.

    Change `version` with every edit. Without one, no later run reuses a reply.
    """
    for part in ("generate", "identity", "capacity", "aclose"):
        if not hasattr(model, part):
            raise InputError(
                f"a {type(model).__name__} is no pkgx.Model, since it has no `{part}`. "
                "See also `pkgx.from_transformers` and `pkgx.from_function`"
            )
    if capabilities is None:
        can_score = getattr(type(model), "score", Model.score) is not Model.score
        capabilities = ["score"] if can_score else []
    try:
        state = digest(dict(model.identity))
    except TypeError as error:
        raise InputError(f"a model's `identity` should map names to JSON values: {error}") from None
    name = name or str(model.identity.get("name") or _name_of(model))
    options |= {"capabilities": sorted(capabilities), "state": state}
    return _made(ObjectSettings, f"object/{name}", version, options).holding(model)


def _made(kind: type[Kind], name: str, version: Version, options: dict[str, Any]) -> Kind:
    try:
        given = {"name": name, "version": None if version is None else str(version)}
        return kind.model_validate(given | options)
    except ValidationError as error:
        raise InputError(f"{name}: {describe(error, kind)}") from None


def _name_of(thing: Any) -> str:
    """With its module, since many a function is called `reply`."""
    thing = thing.func if isinstance(thing, partial) else thing
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("__main__.")
