"""Logits that are never rounded to half precision.

bfloat16 spaces its numbers 0.125 apart between 16 and 32, which is where the best logits lie.
Rounding them would move a confidence by several percent, and make ties.
"""

from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

_WEIGHTS_AT_ONCE = 2**25  # bounds the float32 copy


def keep_logits_in_float32(network: Any) -> ExitStack:
    """Until the result is closed. A quantised head, or one that a user rewrote, is left alone."""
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
