"""Faster linear layers on a CPU, with the same float32 weights and arithmetic.

torch's default, MKL, lays out the weights afresh for each product, and uses no AVX-512 on an AMD
CPU. oneDNN on weights that are laid out once is two to four times as fast on an AMD EPYC.
"""

import platform

import torch
from torch import Tensor, nn

_USUAL_ROWS = 128  # only a hint for the layout: any number of rows works


class PackedLinear(nn.Module):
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


def can_pack(layer: nn.Module) -> bool:
    return (
        platform.machine() == "x86_64"
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
        and type(layer) is nn.Linear
        and layer.weight.is_cpu
        and layer.weight.dtype == torch.float32
    )


def pack_linear_layers(module: nn.Module) -> None:
    """In place and one at a time, so that each original is freed before the next is copied."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and can_pack(child):
            setattr(module, name, PackedLinear(child))
        else:
            pack_linear_layers(child)
