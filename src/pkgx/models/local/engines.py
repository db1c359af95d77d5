"""Which engine a network gets: the fastest that passes the trial."""

from typing import Any

import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.head import keep_logits_in_float32
from pkgx.models.local.matmul import pack_linear_layers
from pkgx.models.local.packed import PackedEngine
from pkgx.models.local.plain import PlainEngine
from pkgx.models.local.trial import Trial
from pkgx.models.local.worker import Engine

# Another kind, such as chunked attention, may differ from these only far into a long prompt.
_LAYER_TYPES = {"full_attention", "sliding_attention"}


@torch.inference_mode()
def engine_for(network: Any, hardware: Hardware, asked: str, remote_code: bool) -> Engine:
    keep_logits_in_float32(network)
    if getattr(network.config.get_text_config(), "attn_logit_softcapping", None):
        network.set_attn_implementation("eager")  # the default leaves out the cap
    if hardware.is_gpu:
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan each new shape of a batch
    if asked == "plain":
        return PlainEngine(network, shares_start=False)

    trial = Trial(network)
    if not (obstacle := _hidden_from_trial(network, remote_code)):
        fast = PackedEngine(network)
        if not (obstacle := trial.fault_of(fast)):
            if not hardware.is_gpu and not hardware.device_map:  # which wraps each `forward` itself
                _pack(network, fast, trial)
            fast.reserve(hardware.cache_bytes(network))
            return fast
        fast.network.restore()

    shares_start = not trial.fault_of(PlainEngine(network, shares_start=True))
    log.warning(
        "the fast engine cannot run this %s model, since %s. Using the plain engine, which is "
        "several times slower and computes %s",
        network.config.model_type,
        obstacle,
        "only the start that prompts share once" if shares_start else "each prompt whole",
    )
    return PlainEngine(network, shares_start)


def _pack(network: Any, engine: PackedEngine, trial: Trial) -> None:
    pack_linear_layers(network)
    engine.forget()
    if fault := trial.fault_of(engine):
        raise RunError(f"with its weights laid out for this CPU, {fault}: set `engine: plain`")


def _hidden_from_trial(network: Any, remote_code: bool) -> str | None:
    if remote_code:
        return "it runs its own code"
    layer_types = getattr(network.config.get_text_config(), "layer_types", None) or ()
    if others := set(layer_types) - _LAYER_TYPES:
        return f"it has {' and '.join(sorted(others))} layers"
    return None
