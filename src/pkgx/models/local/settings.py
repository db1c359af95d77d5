"""The keys under `model:` for a model that runs in this process."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, PositiveFloat, PositiveInt

from pkgx.inputs.validation import suggestion
from pkgx.inputs.yaml import as_json
from pkgx.models.backend import Capability
from pkgx.models.thinking import ThinkingSettings

# The others would load files that no revision covers, run code, or overrule a setting of ours.
_PASSED_ON = [
    "quantization_config",
    "attn_implementation",
    "experts_implementation",
    "max_memory",
    "offload_folder",
    "offload_buffers",
    "use_safetensors",
]
_OF_BITSANDBYTES = ("load_in_", "bnb_4bit_", "llm_int8_")


def _check_loading(options: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """bitsandbytes' keys may stand at the top, where transformers took them for years."""
    short = {key: value for key, value in options.items() if key.startswith(_OF_BITSANDBYTES)}
    options = {key: value for key, value in options.items() if key not in short}
    for key in options.keys() - _PASSED_ON:
        known = [*_PASSED_ON, "load_in_4bit", "load_in_8bit"]
        hint = suggestion(key, known) or f", only {', '.join(known)}"
        raise ValueError(f"pkgx passes on no {key!r}{hint}")
    if not isinstance(quantisation := options.get("quantization_config", {}), dict):
        raise ValueError("quantization_config should hold `key: value` pairs")
    switches = [value for key, value in short.items() if key.startswith("load_in_")]
    if not short or (switches and not any(switches)):
        return options  # so that a sweep can turn it off
    return options | {"quantization_config": quantisation | short}


def _as_local_name(name: str) -> str:
    return f"hf/{name.removeprefix('hf/')}"


_Loading = Annotated[dict[str, JsonValue], BeforeValidator(as_json), AfterValidator(_check_loading)]


class EngineSettings(ThinkingSettings):
    """Of any network that pkgx's own engines run, whether it is in files or in memory."""

    CAPABILITIES = frozenset({"score", "contrast", "mix", "tempered", "continue"})
    TRANSPORT = {"engine", "cache_gb", "step_tokens"}

    prompt_format: Literal["auto", "template", "chatml", "plain"] = "auto"
    """`auto` is the checkpoint's chat template; with none, ChatML for a chat MPT, else plain."""
    engine: Literal["auto", "plain"] = "auto"
    """`auto` is the fastest engine that is exact for the model. `plain` reuses no prefix."""
    cache_gb: PositiveFloat | None = None
    """Memory for keys, values and recurrent states. On a GPU, it is by default half of what is
    free. On a CPU, it is what the model's context takes, but between 0.6 and 1.5.
    """
    step_tokens: PositiveInt | None = None
    """The most tokens in one forward pass. By default 1,024 on a CPU and 8,192 on a GPU."""

    def can(self, capability: Capability) -> bool:
        """An answer that follows reasoning has no probability apart from that reasoning."""
        return super().can(capability) and not (capability == "score" and self.thinking)

    def confidence_source(self) -> str:
        return "from raw logits"


class LocalSettings(EngineSettings):
    """Of a checkpoint in files. `backend.py` opens it."""

    TRANSPORT = {*EngineSettings.TRANSPORT, "device", "device_map", "replicas", "ray_address"}

    revision: str | None = None
    """A branch, tag or commit on the Hub. The commit that it resolves to is recorded."""
    base: Annotated[str, AfterValidator(_as_local_name)] | None = None
    """For a PEFT adapter, `hf/<hub name or folder>` of its base, if not the one that it names."""
    base_revision: str | None = None
    """For a PEFT adapter, the `revision` of its base."""
    loading: _Loading = Field(default_factory=dict)
    """Options for transformers' `from_pretrained`, such as `{load_in_4bit: true}`."""
    device: str = "auto"
    """`auto` (CUDA where present), `cpu`, `cuda` or `cuda:N`."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is bfloat16 on a GPU that has it, and float32 on a CPU."""
    device_map: str | None = None
    """`auto` spreads a model that is too large for one GPU over several."""
    trust_remote_code: bool = False
    """Run the Python code that comes with the checkpoint."""
    replicas: PositiveInt = 1
    """Copies of the model, one for each GPU, on Ray."""
    ray_address: str | None = None
    """An existing Ray cluster. Without it, Ray starts on this machine."""
