"""What `from_pretrained` is given: the user's `loading` options, and no kernel from the Hub.

They are code that the user has not chosen to trust, and a GPU box may have no network.
"""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn
from unittest.mock import patch

from transformers.integrations import hub_kernels
from transformers.quantizers.auto import AutoHfQuantizer, AutoQuantizationConfig

from pkgx.inputs.validation import suggestion

MIXES_TOKENS = "in 8 bits a token's rounding depends on the other tokens of its batch"
# Any other choice is a kernel on the Hub, or falls back on one, as `flash_attention_2` does.
_IN_TORCH = {
    "_attn_implementation": ("eager", "sdpa", "flex_attention"),
    "_experts_implementation": ("eager", "batched_mm", "grouped_mm"),
}


def arguments_for(
    loading: Mapping[str, Any], config: Any, dtype: str = "float32"
) -> dict[str, Any]:
    """Raises `ValueError` for what transformers would pass over."""
    arguments = dict(loading)
    own = quantisation_of(config)
    if own and not AutoHfQuantizer.supports_quant_method(own):  # type: ignore[no-untyped-call]
        raise ValueError(f"transformers does not know its quantisation, {own['quant_method']}")
    asked = dict(loading.get("quantization_config") or {})
    if asked.get("load_in_4bit"):  # which would compute in float32, whatever the dtype
        asked.setdefault("bnb_4bit_compute_dtype", dtype)
    if own and own.get("quant_method") == "mxfp4":  # as gpt-oss is. Its kernel is on the Hub
        asked = {"quant_method": "mxfp4", "dequantize": True} | asked
    if asked:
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
    if asked.get("dequantize") and not actual:
        return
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


def drop_kernel_choices(config: Any) -> None:
    """A config.json may name a kernel, which `use_kernels=False` does not overrule."""
    for setting, choices in _IN_TORCH.items():
        if getattr(config, setting, None) not in (None, *choices):
            setattr(config, setting, None)
    for name in config.sub_configs:
        if hasattr(part := getattr(config, name, None), "sub_configs"):
            drop_kernel_choices(part)


@contextmanager
def no_hub_kernels() -> Iterator[None]:
    """RWKV and some quantised formats fetch a kernel of their own accord, with no switch."""

    def refuse(name: str, *_: object, **__: object) -> NoReturn:
        # On this error, those that can do without their kernel do.
        raise FileNotFoundError(
            f"it needs the kernel {name} from the Hub, and pkgx runs no such code. "
            "Use a checkpoint that is not quantised, or a server"
        )

    with (
        patch.object(hub_kernels, "get_kernel_hub", refuse, create=True),
        patch("kernels.get_kernel", refuse),  # bitsandbytes calls it as it is imported
    ):
        yield
