"""What a user has done to a network in memory, as far as that rules out an engine.

The fast one packs the tokens of many prompts into one row, and replaces the attention. Edited
weights are no obstacle. Code is, since it may single out a position or be passed by.
"""

import sys
from collections.abc import Iterator
from functools import partial
from inspect import ismethod
from typing import Any

from torch import nn
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from pkgx.models.local.adapters import is_beyond_layers
from pkgx.models.local.loading import MIXES_TOKENS, mixes_tokens

_LIBRARIES = ("torch", "transformers", "kernels", "peft", "bitsandbytes")
_DECODING = ("generate", "_sample", "_get_logits_processor")


def own_decoding(whole: Any) -> Iterator[str]:
    """The methods of decoding that were replaced. No engine calls them, so they rule out all."""
    for module in whole.modules():
        for name in _DECODING:
            method = getattr(module, name, None) if hasattr(module, "generate") else None
            if method is not None and not (ismethod(method) and _is_stock(method)):
                yield f"{type(module).__name__}.{name}"


def obstacles(whole: Any, network: Any, per_token: bool) -> Iterator[str]:
    """`per_token` is the user's word that their code treats every token alike."""
    torch_wide = nn.modules.module
    if torch_wide._global_forward_hooks or torch_wide._global_forward_pre_hooks:
        yield "torch has a hook on every module"
    if mixes_tokens(network):
        yield MIXES_TOKENS
    if adapts_beyond_layers(whole):
        yield "its adapter works only through peft's own model"
    if not all(map(_is_stock, _attention_functions(network))):
        yield "it has an attention function of its own"
    # The fast engine calls the decoder and the head, and for MPT computes the attention itself.
    called = {*network.base_model.modules(), *network.get_output_embeddings().modules()}
    for name, module in whole.named_modules():
        place = name or "the network itself"
        if vars(module).get("forward") or vars(module).get("_compiled_call_impl"):
            yield f"the `forward` of {place} was replaced"
        if per_token and module in called and type(module).__name__ != "MptAttention":
            continue
        hooks = [*module._forward_pre_hooks.values(), *module._forward_hooks.values()]
        if not all(map(_is_stock, hooks)) or (hooks and module not in called):
            yield f"{place} has a hook"
        if not _is_stock(type(module).forward):
            yield f"{place} runs code of its own"


def adapts_beyond_layers(whole: Any) -> bool:
    return any(map(is_beyond_layers, getattr(whole, "peft_config", {}).values()))


def _attention_functions(network: Any) -> list[Any]:
    """The registered one that its config names, or else that of each layer's own source file."""
    if (name := network.config._attn_implementation) in ALL_ATTENTION_FUNCTIONS:
        return [ALL_ATTENTION_FUNCTIONS[name]]
    files = {sys.modules.get(type(module).__module__) for module in network.modules()}
    return [found for file in files if (found := getattr(file, "eager_attention_forward", None))]


def _is_stock(function: Any) -> bool:
    """By where its code is, since `functools.wraps` copies a function's names."""
    function = function.func if isinstance(function, partial) else function
    module: str = getattr(function, "__globals__", {}).get("__name__", "")
    inner = getattr(function, "__wrapped__", None)
    return module.partition(".")[0] in _LIBRARIES and (inner is None or _is_stock(inner))
