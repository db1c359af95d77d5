"""The settings of each kind of model."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from pkgx.config.base import Settings
from pkgx.inputs.yaml import as_json

Probability = Annotated[float, Field(ge=0, le=1)]


class Prices(Settings):
    input: NonNegativeFloat
    """Per million prompt tokens, in any one currency."""
    output: NonNegativeFloat
    """Per million reply tokens."""

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


class ModelSettings(Settings):
    # Only the settings named here leave replies alone, so a new one makes results stale by default.
    TRANSPORT: ClassVar[frozenset[str]] = frozenset({"prices"})

    name: str
    """`hf/<hub name or folder>`, `openai/<name>` or `stub`."""
    prices: Prices | None = None
    """For cost estimates and `budget.cost`."""

    def affecting_replies(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude=set(self.TRANSPORT))

    def risks(self) -> Iterator[str]:
        """What asking it does that a user may not want of a stranger's config, as verb phrases."""
        yield from ()


class StubSettings(ModelSettings):
    world_size: int = Field(60, ge=4, le=100_000)
    """Entities of each type in its made-up world."""
    world_seed: int = 0
    """Which world it is."""
    unsure: Probability = 0.1
    """The share of questions that it cannot answer."""
    slip: Probability = 0.03
    """How often a sampled answer is wrong with no reference at all."""
    follow_object: Probability = 0.5
    """How often it adopts a reference that contradicts the fact that it is asked for."""
    follow_indirect: Probability = 0.1
    """How often it adopts the object of a reference about another subject."""
    shift_factor: Probability = 0.5
    """Scales both of those where the reference's object is of the wrong type."""
    abstain: Probability = 0.1
    """How often it declines when it does not adopt a contradicting reference."""
    spread: Probability = 0.5
    """How far the chance to adopt varies from fact to fact, around the same mean."""


class LocalSettings(ModelSettings):
    TRANSPORT = ModelSettings.TRANSPORT | {
        "device",
        "device_map",
        "engine",
        "cache_gb",
        "step_tokens",
        "replicas",
        "ray_address",
    }

    revision: str | None = None
    """A branch, tag or commit on the Hub. The commit that it resolves to is recorded."""
    device: str = "auto"
    """`auto` (CUDA where present), `cpu`, `cuda` or `cuda:N`."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is bfloat16 on a GPU that has it, and float32 on a CPU."""
    device_map: str | None = None
    """`auto` spreads a model that is too large for one GPU over several."""
    trust_remote_code: bool = False
    """Run the Python code that comes with the checkpoint."""
    prompt_format: Literal["auto", "template", "chatml", "plain"] = "auto"
    """`auto` is the checkpoint's chat template; with none, ChatML for a chat MPT, else plain."""
    engine: Literal["auto", "plain"] = "auto"
    """`plain` runs padded batches with no prefix reuse: slower, for comparison."""
    cache_gb: PositiveFloat | None = None
    """Memory for keys and values. By default 1.5 on a CPU, and half of what is free on a GPU."""
    step_tokens: PositiveInt | None = None
    """The most tokens in one forward pass. By default 1,024 on a CPU and 8,192 on a GPU."""
    replicas: PositiveInt = 1
    """Copies of the model, one for each GPU, on Ray."""
    ray_address: str | None = None
    """An existing Ray cluster. Without it, Ray starts on this machine."""

    def risks(self) -> Iterator[str]:
        if self.trust_remote_code:
            yield f"run the Python code that comes with {self.name} (`trust_remote_code`)"
        if self.ray_address:
            yield f"join the Ray cluster at {self.ray_address}, which can run code on this machine"


_Extra = Annotated[dict[str, JsonValue], BeforeValidator(as_json)]


def check_url(url: str) -> str:
    """An API's address is stored and shown, so it may hold no secret. Nor does an error echo it."""
    if re.search("[@?#]", url):
        raise ValueError("may hold no password or query; name a key's variable in `api_key_env`")
    found = re.fullmatch(r"(?a)https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?(/[!-~]*)?", url)
    if not found or int(found[1] or 0) > 65535:
        raise ValueError("should be an address such as http://localhost:8000/v1")
    return url.rstrip("/")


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


class OpenAISettings(ModelSettings):
    TRANSPORT = ModelSettings.TRANSPORT | {
        "api_key_env",
        "concurrency",
        "requests_per_minute",
        "retries",
        "timeout",
    }

    api: Literal["chat", "completions"] = "chat"
    """Which endpoint to call."""
    base_url: Annotated[str, AfterValidator(check_url)] | None = None
    """A compatible server. It is sent only the key that `api_key_env` names."""
    api_key_env: Annotated[str, AfterValidator(_check_variable)] | None = None
    """The environment variable that holds the key. Without `base_url`, `OPENAI_API_KEY`."""
    dialect: Literal["openai", "compatible"] | None = None
    """`compatible`, the default away from OpenAI, turns off the server's top-k and penalties."""
    logprobs: bool = True
    """Ask for log-probabilities, which confidences need."""
    extra: Annotated[_Extra, AfterValidator(_check_extra)] = Field(default_factory=dict)
    """Further request parameters, sent as they are. `null` leaves one of pkgx's own out."""
    concurrency: PositiveInt = 16
    """Calls in flight at once."""
    requests_per_minute: PositiveFloat | None = None
    """A limit on the rate of calls, retries included."""
    retries: int = Field(6, ge=0)
    """Further tries for a call that fails for a passing reason."""
    timeout: PositiveFloat = 120
    """Seconds to wait for one reply."""

    @property
    def key_variable(self) -> str | None:
        return self.api_key_env or (None if self.base_url else "OPENAI_API_KEY")

    def risks(self) -> Iterator[str]:
        ambient = "OpenAI, or to the server in OPENAI_BASE_URL if that is set"
        key = f" and the value of {self.key_variable}" if self.key_variable else ""
        yield f"send prompts{key} to {self.base_url or ambient}"


def _by_name(value: object) -> object:
    """A model is its name, or a mapping with that name; the name's prefix picks the options."""
    options = {"name": value} if isinstance(value, str) else value
    if not isinstance(options, dict):
        return value
    name = str(options.get("name") or "").strip()
    provider, _, rest = name.partition("/")
    if name == "stub":
        return StubSettings.model_validate(options)
    if provider == "hf" and rest:
        return LocalSettings.model_validate(options)
    if provider == "openai" and rest:
        return OpenAISettings.model_validate(options)
    problem = f"unknown model {name!r}" if name else "the model has no `name`"
    raise ValueError(f"{problem}: write hf/<hub name or folder>, openai/<name> or stub")


AnyModel = Annotated[StubSettings | LocalSettings | OpenAISettings, BeforeValidator(_by_name)]
