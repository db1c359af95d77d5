"""Attention over the prefix tree, in float32.

The parts of a path are merged by the weight that each took, which torch's public attention does not
give. So a GPU gets plain products, which also keeps cuDNN from planning thousands of shapes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from pkgx.models.local.engine.tiles import StepLayout, Tiles
from pkgx.models.local.hardware import send

_FUSED_ON_CPU = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
_HIDING = 1e20  # taken from a score. It is finite, since a window can hide the whole of a trunk


@dataclass(frozen=True)
class Scoring:
    """How a layer turns the products of queries and keys into scores."""

    scale: float
    window: int | None = None
    cap: float | None = None
    slopes: Tensor | None = None  # ALiBi's, by head
    sinks: Tensor | None = None  # by head: the score of a key that has no value


class _Batch(NamedTuple):
    """Tiles on a device. A row is one key head of one token, or of one slot."""

    query_rows: Tensor  # [tile, key head, query]
    key_rows: Tensor  # [tile, key head, key]
    bias: Tensor | None  # [tile, key head or 1, query and head in its group or 1, key]
    offset: Tensor | None  # what a query's scores all lack: [tile, key head, query, 1, 1]


class _Prepared(NamedTuple):
    slots: Tensor
    batches: list[_Batch]
    order: Tensor  # [row]: its place among the rows of all the batches, padding included
    trunks: list[tuple[slice, _Batch]]


class TreeAttention:
    """Holds every layer's keys and values by slot, and attends along each token's own path."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._stores: list[list[Tensor]] = []  # [layer][keys or values][slot, key head, channel]
        self._layout: StepLayout
        self._prepared: dict[object, _Prepared] = {}
        self.layers_done = 0  # in this step

    @property
    def bytes_per_slot(self) -> int:
        return sum(store[0].nbytes for layer in self._stores for store in layer)

    def resize(self, slots: int) -> None:
        """What the slots held is lost."""
        self._slots = slots
        self._stores = [[self._store_for(old) for old in layer] for layer in self._stores]

    def begin_step(self, layout: StepLayout) -> None:
        self._layout, self.layers_done = layout, 0
        self._prepared.clear()

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        """The next layer's attention. All are of shape [token, head, channel]."""
        tokens, key_heads, _ = key.shape
        group = query.shape[1] // key_heads
        if (kind := (query.device, key_heads, group, scoring.window)) not in self._prepared:
            self._prepared[kind] = _prepare(self._layout, *kind, scoring.slopes)
        step = self._prepared[kind]

        if self.layers_done == len(self._stores):
            self._stores.append([self._store_for(key), self._store_for(value)])
        keys, values = self._stores[self.layers_done]
        self.layers_done += 1
        # Written before any is read, so that tokens of one step can follow each other.
        keys.index_copy_(0, step.slots, key)
        values.index_copy_(0, step.slots, value)

        # Heads that share their keys become further queries of one key head.
        queries = (query.float() * scoring.scale).reshape(tokens * key_heads, group, -1)
        stores = keys.flatten(0, 1), values.flatten(0, 1)
        parts = [_attend(queries, *stores, batch, scoring.cap) for batch in step.batches]
        mixed, weight = (
            torch.cat([batch.flatten(0, 2) for batch in part])
            .index_select(0, step.order)
            .view(tokens, key_heads, group, -1)
            for part in zip(*parts, strict=True)
        )
        for own, trunk in step.trunks:
            shared, its_weight = (
                part[0].transpose(0, 1) for part in _attend(queries, *stores, trunk, scoring.cap)
            )
            mixed[own].lerp_(shared, (its_weight - weight[own]).sigmoid_())
            weight[own] = torch.logaddexp(weight[own], its_weight)
        if scoring.sinks is not None:
            mixed *= (weight - scoring.sinks.view(key_heads, -1, 1)).sigmoid_()
        return mixed.flatten(1, 2).to(value.dtype)

    def _store_for(self, states: Tensor) -> Tensor:
        return states.new_empty(self._slots, *states.shape[1:])


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, batch: _Batch, cap: float | None
) -> tuple[Tensor, Tensor]:
    """The mixed values, and the log of the weight that these keys took before it was normalised.

    Both are [tile, key head, query, head in its group, channel or 1].
    """
    queries = _rows(queries, batch.query_rows)
    by_head = (*queries.shape[:4], -1)
    states = queries.flatten(2, 3), _rows(keys, batch.key_rows), _rows(values, batch.key_rows)
    if queries.is_cpu and not cap and keys.shape[1] == values.shape[1]:
        mixed, weight = _FUSED_ON_CPU(*states, attn_mask=batch.bias, scale=1)
    else:
        mixed, weight = _by_products(*states, batch.bias, cap)
    weight = weight.view(by_head)
    return mixed.view(by_head), weight if batch.offset is None else weight + batch.offset


def _by_products(
    queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, cap: float | None
) -> tuple[Tensor, Tensor]:
    scores = queries @ keys.mT
    if cap:
        scores.div_(cap).tanh_().mul_(cap)
    if bias is not None:
        scores += bias
    shares = scores.softmax(-1)
    return shares @ values, scores.amax(-1) - shares.amax(-1).log_()  # which is `logsumexp`


def _rows(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.view(-1)).view(*rows.shape, *table.shape[1:]).float()


def _prepare(
    layout: StepLayout,
    device: torch.device,
    key_heads: int,
    group: int,
    window: int | None,
    slopes: Tensor | None,
) -> _Prepared:
    """What the layers of a step share."""
    positions = send(layout.positions, device).float()
    heads = torch.arange(key_heads, device=device)[:, None]
    window = window if window and window <= layout.positions.max() else None

    def batch(tiles: Tiles, is_causal: bool) -> _Batch:
        queries, keys, key_positions = (send(part, device)[:, None] for part in tiles)
        own = positions[queries].repeat_interleave(group, dim=2)[..., None]
        bias = offset = None
        if is_causal or window:
            distance = own - key_positions[:, :, None]
            bias = distance.clamp(max=0).mul_(_HIDING)
            if window:
                bias.masked_fill_(distance >= window, -_HIDING)
        if slopes is not None:  # only MPT has them, and it has no groups
            # Measured from a tile's last key, a distance is the key's part plus the query's.
            last = positions[queries[..., -1:]] if is_causal else key_positions[..., -1:]
            behind = ((key_positions - last) * slopes[:, None])[:, :, None]
            bias = behind if bias is None else bias + behind
            offset = ((last[..., None] - own) * slopes[:, None, None])[..., None]
        return _Batch(queries * key_heads + heads, keys * key_heads + heads, bias, offset)

    batches = [batch(tiles, is_causal=True) for tiles in layout.batches]
    rows = torch.cat([batch.query_rows.view(-1) for batch in batches])
    order = rows.new_empty(len(positions) * key_heads)
    order.scatter_(0, rows, torch.arange(len(rows), device=device))
    trunks = [
        (slice(tile.queries[0, 0], tile.queries[0, -1] + 1), batch(tile, is_causal=False))
        for tile in layout.trunks
    ]
    return _Prepared(send(layout.slots, device), batches, order, trunks)
