"""A model's `loading` options, as `from_pretrained` takes them. None may be silently dropped."""

import inspect
from collections.abc import Mapping
from typing import Any

from transformers.quantizers.auto import AutoHfQuantizer, AutoQuantizationConfig

from pkgx.inputs.validation import suggestion

MIXES_TOKENS = "in 8 bits a token's rounding depends on the other tokens of its batch"


def arguments_for(loading: Mapping[str, Any], config: Any) -> dict[str, Any]:
    """Raises `ValueError` for what transformers would pass over."""
    arguments = dict(loading)
    own = quantisation_of(config)
    if own and not AutoHfQuantizer.supports_quant_method(own):  # type: ignore[no-untyped-call]
        raise ValueError(f"transformers does not know its quantisation, {own['quant_method']}")
    if asked := loading.get("quantization_config"):
        arguments["quantization_config"] = made = AutoQuantizationConfig.from_dict(dict(asked))
        known = ["quant_method", *inspect.signature(type(made)).parameters]
        for key in asked.keys() - known:
            raise ValueError(f"{type(made).__name__} has no {key!r}{suggestion(key, known)}")
    if limits := loading.get("max_memory"):  # a GPU goes by its number
        arguments["max_memory"] = {int(k) if k.isdigit() else k: v for k, v in limits.items()}
    return arguments


def check_applied(loading: Mapping[str, Any], network: Any) -> None:
    """A checkpoint's own quantisation overrules the one asked for, and some need a certain GPU."""
    if not (asked := loading.get("quantization_config")):
        return
    wanted = AutoQuantizationConfig.from_dict(dict(asked)).to_dict()
    actual = quantisation_of(network.config) or {}
    for key in [*asked, "dequantize"]:
        if actual.get(key) != wanted.get(key):
            raise ValueError(
                f"`loading` asks for {key} {wanted.get(key)}, but transformers used "
                f"{actual.get(key)}. If the checkpoint is quantised already, remove `loading`"
            )


def mixes_tokens(network: Any) -> bool:
    """LLM.int8 keeps a channel in full precision if any token of the batch is large there."""
    used = quantisation_of(network.config) or {}
    return bool(used.get("load_in_8bit") and used.get("llm_int8_threshold"))


def quantisation_of(config: Any) -> dict[str, Any] | None:
    for part in (config, config.get_text_config()):
        if found := getattr(part, "quantization_config", None):
            return dict(found if isinstance(found, dict) else found.to_dict())
    return None
