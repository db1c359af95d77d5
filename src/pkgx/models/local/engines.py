"""Which engine a network gets: the fastest that passes the trial."""

from contextlib import ExitStack
from typing import Any

import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.head import keep_logits_in_float32
from pkgx.models.local.loading import MIXES_TOKENS, mixes_tokens
from pkgx.models.local.matmul import pack_linear_layers
from pkgx.models.local.packed import PackedEngine
from pkgx.models.local.plain import PlainEngine
from pkgx.models.local.single import SingleEngine
from pkgx.models.local.trial import Trial
from pkgx.models.local.worker import Engine

# Another kind, such as chunked attention, may differ from these only far into a long prompt.
_LAYER_TYPES = {"full_attention", "sliding_attention"}


@torch.inference_mode()
def engine_for(network: Any, hardware: Hardware, asked: str, obstacle: str | None = None) -> Engine:
    """For a network that pkgx loaded, and may change. `obstacle` rules the fast engine out."""
    make_exact(network)
    if hardware.is_gpu:
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan each new shape of a batch
    if mixes_tokens(network):
        log.warning("this model runs one prompt at a time, since %s", MIXES_TOKENS)
        return SingleEngine(network, network, use_cache=True)
    if asked == "plain":
        return PlainEngine(network, shares_start=False)

    trial = Trial(network)
    fast = obstacle or fast_engine(network, trial)
    if isinstance(fast, PackedEngine):
        if not hardware.is_gpu and not hardware.device_map:  # which wraps each `forward` itself
            _pack(network, fast, trial)
        fast.reserve(hardware.cache_bytes(network))
        return fast

    shares_start = not trial.fault_of(PlainEngine(network, shares_start=True))
    log.warning(
        "the fast engine cannot run this %s model, since %s. Using the plain engine, which is "
        "several times slower and computes %s",
        network.config.model_type,
        fast,
        "only the start that prompts share once" if shares_start else "each prompt whole",
    )
    return PlainEngine(network, shares_start)


def make_exact(network: Any) -> ExitStack:
    """Turn off transformers' shortcuts that move the logits, until the result is closed."""
    changes = keep_logits_in_float32(network)
    has_cap = getattr(network.config.get_text_config(), "attn_logit_softcapping", None)
    if has_cap and network.config._attn_implementation == "sdpa":  # which leaves the cap out
        changes.callback(network.set_attn_implementation, "sdpa")
        network.set_attn_implementation("eager")
    return changes


def fast_engine(network: Any, trial: Trial) -> PackedEngine | str:
    """The fast engine, with no memory reserved yet. Or else why it cannot run this network."""
    layer_types = getattr(network.config.get_text_config(), "layer_types", None) or ()
    if others := set(layer_types) - _LAYER_TYPES:
        return f"it has {' and '.join(sorted(others))} layers"
    fast = PackedEngine(network)
    if fault := trial.fault_of(fast):
        fast.network.restore()
    return fault or fast


def _pack(network: Any, engine: PackedEngine, trial: Trial) -> None:
    pack_linear_layers(network)
    engine.forget()
    if fault := trial.fault_of(engine):
        raise RunError(f"with its weights laid out for this CPU, {fault}: set `engine: plain`")
