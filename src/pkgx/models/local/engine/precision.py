"""Turning off the shortcuts of torch and transformers that would move a probability."""

import threading
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

_WEIGHTS_AT_ONCE = 2**25  # bounds the float32 copy


class _ExactKernels:
    """While any model of pkgx's is at work. These switches belong to the whole process.

    A user or a container may have turned TF32 on, which rounds a float32 product's inputs to ten
    bits. And cuDNN's attention would plan each new shape of a batch, of which there are thousands.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._changes = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._switch(torch.backends)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._changes.close()

    def _switch(self, backends: Any) -> None:
        if torch.__version__ >= "2.9":
            for kernels in (backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul):
                self._changes.callback(setattr, kernels, "fp32_precision", kernels.fp32_precision)
                kernels.fp32_precision = "ieee"
        else:  # later versions refuse to read these once a user has set the others
            precision = torch.get_float32_matmul_precision()
            self._changes.callback(torch.set_float32_matmul_precision, precision)
            self._changes.callback(setattr, backends.cudnn, "allow_tf32", backends.cudnn.allow_tf32)
            torch.set_float32_matmul_precision("highest")
            backends.cudnn.allow_tf32 = False
        self._changes.callback(backends.cuda.enable_cudnn_sdp, backends.cuda.cudnn_sdp_enabled())
        backends.cuda.enable_cudnn_sdp(False)


exact_kernels = _ExactKernels()


def make_exact(network: Any) -> ExitStack:
    """Turn off the network's own shortcuts, until the result is closed."""
    changes = keep_logits_in_float32(network)
    has_cap = getattr(network.config.get_text_config(), "attn_logit_softcapping", None)
    if has_cap and network.config._attn_implementation == "sdpa":  # which leaves the cap out
        changes.callback(network.set_attn_implementation, "sdpa")
        network.set_attn_implementation("eager")
    return changes


def keep_logits_in_float32(network: Any) -> ExitStack:
    """A quantised head, or one that a user rewrote, is left alone.

    bfloat16 spaces its numbers 0.125 apart between 16 and 32, which is where the best logits lie.
    Rounding them would move a confidence by several percent, and make ties.
    """
    changes, whole = ExitStack(), network.get_output_embeddings()
    for head in whole.modules() if whole else ():  # an adapter wraps it
        is_plain = type(head) is nn.Linear and type(head.weight) is nn.Parameter
        # Under a device map, `forward` is a wrapper that moves tensors, around `_old_forward`.
        name = "_old_forward" if hasattr(head, "_old_forward") else "forward"
        if is_plain and head.weight.element_size() < 4 and _is_own(head, name):
            changes.enter_context(patch.object(head, name, partial(_in_float32, head)))
    return changes


def _is_own(head: nn.Module, name: str) -> bool:
    return getattr(getattr(head, name), "__func__", None) is nn.Linear.forward


def _in_float32(head: nn.Linear, states: Tensor) -> Tensor:
    states, pieces = states.float(), torch.split(head.weight, _WEIGHTS_AT_ONCE // head.in_features)
    logits = torch.cat([states @ piece.float().T for piece in pieces], dim=-1)
    return logits if head.bias is None else logits + head.bias
