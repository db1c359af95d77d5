"""Attention over the prefix tree, and how it is put into transformers' own model classes."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface
from transformers.models.mpt.modeling_mpt import build_mpt_alibi_tensor

from pkgx.models.local.tiles import Layout, Tiles

# In these, tokens meet only in attention, and the logits are the head applied to the last hidden
# state. The tests compare each with a plain forward pass.
FAMILIES = frozenset({"gpt2", "gpt_neox", "llama", "mistral", "mpt", "qwen2", "qwen3"})


class TreeAttention:
    """Holds every layer's keys and values by slot, and attends along each token's own path."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._stores: dict[int, Tensor] = {}  # by layer: [slot, key or value, head, channel]
        self._layout: Layout
        self._prepared: dict[tuple[torch.device, int | None], tuple[Layout, list[Tensor]]] = {}

    def install(self, network: Any) -> None:
        if network.config.model_type == "mpt":
            for block in network.base_model.blocks:
                block.attn = _MptAttention(block.attn, self)
        else:
            AttentionInterface.register("pkgx", _through_interface)
            network.set_attn_implementation("pkgx")

    def begin_step(self, layout: Layout) -> None:
        self._layout = layout
        self._prepared.clear()

    def __call__(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float | None,
        window: int | None = None,
        slopes: Tensor | None = None,
    ) -> Tensor:
        """All of shape [token, head, channel]."""
        _, heads, channels = query.shape
        key_heads = key.shape[1]
        group = heads // key_heads
        if (query.device, window) not in self._prepared:
            layout = self._layout.to(query.device)
            biases = [_bias(tiles, group, window, slopes, value.dtype) for tiles in layout.batches]
            self._prepared[query.device, window] = layout, biases
        layout, biases = self._prepared[query.device, window]

        if layer not in self._stores:
            self._stores[layer] = value.new_empty(self._slots, 2, key_heads, channels)
        store = self._stores[layer]
        # Written before any is read, so that tokens of one step can follow each other.
        store.index_copy_(0, layout.slots, torch.stack((key, value), dim=1))

        outputs = []
        for tiles, bias in zip(layout.batches, biases, strict=True):
            count, height = tiles.queries.shape
            seen = store.index_select(0, tiles.keys.flatten())
            keys, values = seen.view(count, -1, 2, key_heads, channels).permute(2, 0, 3, 1, 4)
            # Heads that share their keys become further queries of one head.
            queries = query.index_select(0, tiles.queries.flatten())
            queries = queries.view(count, height, key_heads, group, channels).transpose(1, 2)
            mixed = scaled_dot_product_attention(
                queries.flatten(2, 3), keys, values, bias, scale=scale
            )
            mixed = torch.unflatten(mixed, 2, (height, group)).transpose(1, 2)
            outputs.append(mixed.reshape(-1, heads, channels))
        return torch.cat(outputs).index_select(0, layout.order)


def _bias(
    tiles: Tiles, group: int, window: int | None, slopes: Tensor | None, dtype: torch.dtype
) -> Tensor:
    """What is added to the scores: [tile, head or 1, query, key]."""
    distance = tiles.distance.repeat_interleave(group, dim=1).unsqueeze(1)
    hidden = (distance < 0) | (distance >= window) if window else distance < 0
    if slopes is None:
        bias = torch.zeros_like(distance, dtype=dtype)
    else:
        bias = (distance * -slopes.to(distance.device)[:, None, None]).to(dtype)
    return bias.masked_fill_(hidden, -math.inf)


def _through_interface(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    tree_attention: TreeAttention,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return tree_attention(module.layer_idx, query, key, value, scaling, sliding_window)[None], None


class _MptAttention(nn.Module):
    """MPT has no attention interface, and its ALiBi counts places in the batch, not positions."""

    def __init__(self, original: Any, attend: TreeAttention) -> None:
        super().__init__()
        self.original: Any = original
        self.attend = attend
        # The bias one token back is minus the slope.
        alibi = build_mpt_alibi_tensor(original.n_heads, 2)  # type: ignore[no-untyped-call]
        self.slopes = -alibi[:, 0, 0]

    def forward(self, hidden: Tensor, **_: object) -> tuple[Tensor, None]:
        original = self.original
        mixed = original.Wqkv(hidden[0])
        if original.clip_qkv:
            mixed = mixed.clamp(-original.clip_qkv, original.clip_qkv)
        query, key, value = mixed.unflatten(1, (3, original.n_heads, -1)).unbind(1)
        attended = self.attend(
            original.layer_idx, query, key, value, original.softmax_scale, slopes=self.slopes
        )
        return original.out_proj(attended.flatten(1))[None], None
