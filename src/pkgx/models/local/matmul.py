"""Faster linear layers on a CPU, with the same float32 weights and arithmetic."""

import platform
from functools import partial

import torch
from torch import Tensor, nn

# Up to here oneDNN is ahead of torch's default, MKL: by two times at a few rows, on an AMD EPYC.
_FEW_ROWS = 128


def speed_up_small_steps(network: nn.Module) -> None:
    if platform.machine() != "x86_64" or not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        return
    for layer in network.modules():
        if type(layer) is nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.forward = partial(_linear, layer.weight, layer.bias)  # type: ignore[method-assign]


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    if inputs.shape[:-1].numel() > _FEW_ROWS:
        return nn.functional.linear(inputs, weight, bias)
    output: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return output
