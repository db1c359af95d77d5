"""Lays out a step's attention as a few dense batches, whatever the number of conversations.

A tile is a few new tokens with the union of their paths as keys. Neighbours in the prefix tree
share most of a path, so the preamble is read once for each tile, not once for each conversation.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_QUERIES = 32  # in a tile, at most
_SPARE_KEYS = 96  # how far a tile's keys may outnumber those that one of its queries needs
_ALIGNMENT = 16


class Branch(NamedTuple):
    """A path's slots, of which the last `new` are computed in this step."""

    path: list[int]
    new: int


class Tiles(NamedTuple):
    """Tiles padded to one shape."""

    queries: Tensor  # [tile, query]: the token's place in the step
    keys: Tensor  # [tile, key]: slots
    distance: Tensor  # [tile, query, key]: how far back the key is; negative if out of sight


class Layout(NamedTuple):
    slots: Tensor  # [token]: where its key and value go
    batches: list[Tiles]
    order: Tensor  # [token]: its place among the queries of all the batches, padding included

    def to(self, device: torch.device) -> "Layout":
        batches = [Tiles(*(part.to(device) for part in tiles)) for tiles in self.batches]
        return Layout(self.slots.to(device), batches, self.order.to(device))


@dataclass
class _Tile:
    first: int  # its first token's place in the step
    branches: list[Branch] = field(default_factory=list)
    queries: int = 0
    keys: set[int] = field(default_factory=set)


def lay_out(branches: Sequence[Branch]) -> Layout:
    """For the new tokens of `branches`, in that order. Sorted branches make the smallest tiles."""
    by_shape = defaultdict(list)
    for tile in _cut(branches):
        # Sizes are classed by ratio, which bounds both the padding and the number of batches.
        by_shape[int(math.log(tile.queries, 1.4)), int(math.log(len(tile.keys), 1.2))].append(tile)

    slots = [slot for path, new in branches for slot in path[-new:]]
    order = np.empty(len(slots), dtype=np.int64)
    batches, place = [], 0
    for tiles in by_shape.values():
        batches.append(_pad(tiles))
        for tile in tiles:
            order[tile.first : tile.first + tile.queries] = range(place, place + tile.queries)
            place += batches[-1].queries.shape[1]
    return Layout(torch.tensor(slots), batches, torch.from_numpy(order))


def _cut(branches: Sequence[Branch]) -> Iterator[_Tile]:
    tile = _Tile(first=0)
    for path, new in branches:
        while new:
            taken = min(new, _QUERIES - tile.queries)
            seen = path[: len(path) - new + taken]
            keys = tile.keys.union(seen)
            if not taken or len(keys) > len(seen) + _SPARE_KEYS:
                yield tile
                tile = _Tile(first=tile.first + tile.queries)
                continue
            tile.branches.append(Branch(seen, taken))
            tile.keys = keys
            tile.queries += taken
            new -= taken
    yield tile


def _pad(tiles: Sequence[_Tile]) -> Tiles:
    height = max(tile.queries for tile in tiles)
    width = -(-max(len(tile.keys) for tile in tiles) // _ALIGNMENT) * _ALIGNMENT
    queries = np.empty((len(tiles), height), dtype=np.int64)
    keys = np.empty((len(tiles), width), dtype=np.int64)
    distance = np.full((len(tiles), height, width), -1, dtype=np.int32)
    for index, tile in enumerate(tiles):
        # Padding repeats a real query or key: an unwritten slot may hold NaN, which no mask hides.
        slots = np.array(sorted(tile.keys))
        queries[index] = tile.first + np.arange(height).clip(max=tile.queries - 1)
        keys[index] = slots[np.arange(width).clip(max=len(slots) - 1)]
        row = 0
        for path, new in tile.branches:
            positions = np.arange(len(path))
            columns = slots.searchsorted(path)
            distance[index, row : row + new][:, columns] = positions[-new:, None] - positions
            row += new
        distance[index, row:] = distance[index, row - 1]
    return Tiles(torch.from_numpy(queries), torch.from_numpy(keys), torch.from_numpy(distance))
