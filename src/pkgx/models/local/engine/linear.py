"""Faster linear layers on an x86 CPU, with the same float32 weights and arithmetic.

By default torch lays out the weights afresh for each product. Here they are laid out once: for MKL
on an Intel CPU, and for oneDNN on any other, where MKL uses no AVX-512.
"""

import os
import platform
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

_USUAL_ROWS = 128  # only a hint for the layout: any number of rows works


class OneDnnLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        self.bias = None if layer.bias is None else layer.bias.detach()

    @property
    def weight(self) -> Tensor:
        """Slow, for the few networks that read a layer's weights themselves."""
        weight: Tensor = self._weight.to_dense()
        return weight

    def forward(self, inputs: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        output: Tensor = product(inputs, self._weight, self.bias, "none", [], "")
        return output


class MklLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkl._mkl_reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        self._shape = torch.full((), torch.nan).expand_as(layer.weight)  # stands for the original
        self.bias = None if layer.bias is None else layer.bias.detach()

    @property
    def weight(self) -> Tensor:
        """Slow, as above."""
        return self._times(torch.eye(self._shape.shape[1]), bias=None).T

    def forward(self, inputs: Tensor) -> Tensor:
        return self._times(inputs, self.bias)

    def _times(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        rows = inputs.shape[:-1].numel()
        output: Tensor = torch.ops.mkl._mkl_linear(inputs, self._weight, self._shape, bias, rows)
        return output


@cache
def _mkl_is_faster() -> bool:
    has_mkl = platform.system() == "Linux" and hasattr(torch.ops.mkl, "_mkl_linear")
    return has_mkl and "GenuineIntel" in Path("/proc/cpuinfo").read_text()


def can_pack(layer: nn.Module) -> bool:
    return (
        platform.machine() == "x86_64"
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
        and type(layer) is nn.Linear
        and type(layer.weight) is nn.Parameter  # not a quantised tensor that poses as one
        and "forward" not in vars(layer)
        and layer.weight.is_cpu
        and layer.weight.dtype == torch.float32
    )


def packed(layer: nn.Linear) -> nn.Module:
    return MklLinear(layer) if _mkl_is_faster() else OneDnnLinear(layer)


def keep_few_shapes() -> None:
    """Before its first product. oneDNN would keep the code for 1,024 shapes, which takes 0.3 GB."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def pack_linear_layers(module: nn.Module) -> None:
    """In place and one at a time, so that each original is freed before the next is copied."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and can_pack(child):
            setattr(module, name, packed(child))
        elif not isinstance(child, nn.ModuleDict):  # where peft keeps layers whose weights it reads
            pack_linear_layers(child)
