"""Which engine a network gets: the fastest that passes the trial.

An engine's shortcuts hold only if tokens meet nowhere but in attention and recurrent layers, and if
the logits follow from the last hidden state as the engine thinks. Trying that at each load needs no
list of families.
"""

from typing import Any

import numpy as np
import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint.arguments import MIXES_TOKENS, mixes_tokens
from pkgx.models.local.engine.encoder_decoder import EncoderDecoderEngine, check_runs
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.linear import keep_few_shapes, pack_linear_layers
from pkgx.models.local.engine.packed import PackedEngine
from pkgx.models.local.engine.plain import PlainEngine, SingleEngine
from pkgx.models.local.engine.precision import make_exact
from pkgx.models.local.engine.recurrence import mixers_of
from pkgx.models.local.engine.worker import Engine
from pkgx.models.local.hardware import Hardware, out_of_memory

# A letter is a token. Each row is a prompt, and then tokens to score.
_ROWS = (("abcdefg", "hijk"), ("abcdl", "mnopqr"), ("abcstuvw", "xyz"))
_BUDGETS = (15, 64)  # two steps, so that the second reads what the first one cached
# Errors are measured against the spread of the logits. A wrong layout gives a third or more.
_TOLERANCE = {torch.float64: 1e-4, torch.float32: 1e-4, torch.float16: 0.01, torch.bfloat16: 0.08}
# Another kind, such as chunked attention, may differ from these only far into a long prompt.
_LAYER_TYPES = {"full_attention", "sliding_attention", "mlp", "moe"}
_RECURRENT_TYPES = {"linear_attention", "conv", "hybrid", "hybrid_sliding"}


class Trial:
    """A short branching batch on the real weights, against a plain forward pass."""

    def __init__(self, network: Any) -> None:
        vocabulary = network.get_input_embeddings().weight.shape[0]
        # Low ids are common tokens, which every model was trained on.
        drawn = np.random.default_rng(0).integers(min(vocabulary, 5000), size=26).tolist()
        self._rows = [[[drawn[ord(x) - ord("a")] for x in part] for part in row] for row in _ROWS]

        ids = torch.tensor(
            [prompt + scored for prompt, scored in self._rows], device=network.device
        )
        logits = network(input_ids=ids, use_cache=False).logits[:, :-1].float()
        logprobs = logits.log_softmax(-1).gather(2, ids[:, 1:, None].to(logits.device))[..., 0]
        self._expected = [
            value
            for row, (_, scored) in zip(logprobs.tolist(), self._rows, strict=True)
            for value in row[-len(scored) :]
        ]
        self._allowed = _TOLERANCE[network.dtype] * logits.std(-1).mean().item()

    def fault_of(self, engine: Engine) -> str | None:
        """Why it cannot run this network, if it cannot."""
        try:
            error = self._error_of(engine)
        except Exception as failure:  # a network can reject a shortcut in any way
            if out_of_memory(failure):
                raise
            return f"a trial failed with {type(failure).__name__}: {failure}".partition("\n")[0]
        if error <= self._allowed:  # NaN is not
            return None
        return f"a trial's log-probabilities were {error:.2g} from those of a plain forward pass"

    def _error_of(self, engine: Engine) -> float:
        jobs = [Job([[*prompt]], len(scored), forced=scored) for prompt, scored in self._rows]
        budget, rest = _BUDGETS
        while unfinished := [job for job in jobs if not job.has_ended]:
            engine.step(unfinished, budget, meanwhile=lambda: None)
            budget = rest
        if any(job.error for job in jobs):
            return np.nan
        errors = np.concatenate([job.logprobs for job in jobs]) - self._expected
        return float(np.sqrt(np.mean(errors**2)))


@torch.inference_mode()
def engine_for(
    network: Any, hardware: Hardware, context: float, asked: str, obstacle: str | None = None
) -> Engine:
    """For a network that pkgx loaded, and may change. `obstacle` rules the fast engine out."""
    make_exact(network)
    if is_alone := mixes_tokens(network):
        log.warning("this model runs one prompt at a time, since %s", MIXES_TOKENS)
    if network.config.is_encoder_decoder:
        check_runs(network)
        cache_bytes = 0 if is_alone or asked == "plain" else hardware.cache_bytes(network)
        return EncoderDecoderEngine(network, cache_bytes, most_jobs=1 if is_alone else None)
    if is_alone:
        return SingleEngine(network, network, use_cache=True)
    if asked == "plain":
        return PlainEngine(network, shares_start=False)

    if not any(mixers_of(network)):  # a hybrid's step has many shapes, and they come again
        keep_few_shapes()
    trial = Trial(network)
    fast = obstacle or fast_engine(network, trial)
    if isinstance(fast, PackedEngine):
        if not hardware.is_gpu and not hardware.device_map:  # which wraps each `forward` itself
            _pack(network, fast, trial)
        fast.reserve(hardware.cache_bytes(network, fast.bytes_for(context)))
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


def fast_engine(network: Any, trial: Trial) -> PackedEngine | str:
    """The fast engine, with no memory reserved yet. Or else why it cannot run this network."""
    layer_types = getattr(network.config.get_text_config(), "layer_types", None) or ()
    known = _LAYER_TYPES | _RECURRENT_TYPES if any(mixers_of(network)) else _LAYER_TYPES
    if others := set(layer_types) - known:
        return f"it has {' and '.join(sorted(others))} layers"
    fast = PackedEngine(network)
    fault = trial.fault_of(fast)
    if not (fault or fast.network.can_resume()):
        fault = "its recurrent layers cannot go on from a stored state"
    if fault:
        fast.network.restore()
    return fault or fast


def _pack(network: Any, engine: PackedEngine, trial: Trial) -> None:
    pack_linear_layers(network)
    engine.forget()
    if fault := trial.fault_of(engine):
        raise RunError(f"with its weights laid out for this CPU, {fault}: set `engine: plain`")
