"""Logits that are never rounded to half precision.

bfloat16 spaces its numbers 0.125 apart between 16 and 32, which is where the best logits lie.
Rounding them would move a confidence by several percent, and make ties.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_WEIGHTS_AT_ONCE = 2**25  # bounds the float32 copy


def keep_logits_in_float32(network: Any) -> None:
    head = network.get_output_embeddings()
    if type(head) is nn.Linear and head.weight.dtype != torch.float32:
        # Under a device map, `forward` is a wrapper that moves tensors, around `_old_forward`.
        name = "_old_forward" if hasattr(head, "_old_forward") else "forward"
        setattr(head, name, partial(_in_float32, head))


def _in_float32(head: nn.Linear, states: Tensor) -> Tensor:
    states, pieces = states.float(), torch.split(head.weight, _WEIGHTS_AT_ONCE // head.in_features)
    logits = torch.cat([states @ piece.float().T for piece in pieces], dim=-1)
    return logits if head.bias is None else logits + head.bias
