"""The keys under `model:` for an `openai/` model. `backend.py` opens it."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from pkgx.inputs.yaml import as_json
from pkgx.models.thinking import ThinkingSettings

_Extra = Annotated[dict[str, JsonValue], BeforeValidator(as_json)]


def check_url(url: str) -> str:
    """An API's address is stored and shown, so it may hold no secret. Nor does an error echo it."""
    if re.search("[@?#]", url):
        raise ValueError("may hold no password or query; name a key's variable in `api_key_env`")
    found = re.fullmatch(r"(?a)https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?(/[!-~]*)?", url)
    if not found or int(found[1] or 0) > 65535:
        raise ValueError("should be an address such as http://localhost:8000/v1")
    return url.rstrip("/")


def is_openrouter(url: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(".openrouter.ai")


def _check_variable(name: str) -> str:
    if not re.fullmatch("[A-Z_][A-Z0-9_]*|[a-z_]+", name):
        raise ValueError("should be a variable's name, such as MY_SERVER_KEY, and not the key")
    return name


def _check_extra(extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """The run's settings must describe what was sent, and its replies must be readable."""
    for name, value in extra.items():
        if name in ("model", "messages", "prompt", "stream", "echo", "n", "best_of"):
            raise ValueError(f"`{name}` is pkgx's to set")
        if name in ("temperature", "top_p", "seed") and value is not None:
            raise ValueError(f"`{name}` can only be null here; the run's own settings give it")
        if name.lower().replace("-", "_") in ("api_key", "authorization", "extra_headers"):
            raise ValueError(f"`{name}` would be stored with the run; use `api_key_env`")
    return extra


class OpenAISettings(ThinkingSettings):
    TRANSPORT = {
        "api_key_env",
        "concurrency",
        "requests_per_minute",
        "retries",
        "timeout",
    }

    version: str | None = None
    """Your name for the weights that are served. Runs share cached replies only under one."""
    api: Literal["chat", "completions"] = "chat"
    """`chat` sends messages. `completions` sends plain text, as for a base model."""
    base_url: Annotated[str, AfterValidator(check_url)] | None = None
    """An OpenAI-compatible server's address. It gets no key unless `api_key_env` names one."""
    api_key_env: Annotated[str, AfterValidator(_check_variable)] | None = None
    """The environment variable that holds the key. Without `base_url`, `OPENAI_API_KEY`."""
    dialect: Literal["openai", "compatible"] | None = None
    """`compatible` turns off the server's top-k and penalties. Only OpenAI's API defaults to
    `openai`, which sends no such parameters.
    """
    logprobs: bool = True
    """Ask for log-probabilities, which confidences need."""
    extra: Annotated[_Extra, AfterValidator(_check_extra)] = Field(default_factory=dict)
    """Further request parameters, sent as they are. `null` leaves one of pkgx's own out."""
    concurrency: PositiveInt = 16
    """Calls in flight at once."""
    requests_per_minute: PositiveFloat | None = None
    """A limit on the rate of calls, retries included."""
    retries: int = Field(6, ge=0)
    """Further tries after a transient failure, such as a 429 or a time-out."""
    timeout: PositiveFloat = 120
    """Seconds to wait for one reply."""

    @model_validator(mode="after")
    def _thinks_only_in_chat(self) -> Self:
        if self.thinking is not None and self.api != "chat":
            raise ValueError("`thinking` works through the chat template, so it needs `api: chat`")
        return self

    @property
    def key_variable(self) -> str | None:
        return self.api_key_env or (None if self.base_url else "OPENAI_API_KEY")
