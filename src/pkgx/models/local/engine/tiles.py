"""Lays out a step's attention as a few dense batches, whatever the number of conversations.

A token attends in two parts. Its trunk is the start that it shares with many other tokens of the
step, such as the preamble: all of them read it in one product. The rest of its path is read in a
tile, with the other new tokens of its own row. Tiles of like shape are one batch.

A long row that shares nothing is cut into blocks. All that comes before a block is a further trunk,
which only that block reads.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pkgx.models.local.engine.prefixes import Indices

_TILE_QUERIES = 24  # at most
_HEIGHTS = (1, 6)  # the bounds between classes of tiles, in queries
_WIDTHS = 48 * 2 ** np.arange(16)  # and in keys
_TRUNK_LENGTHS = 32 * 2 ** np.arange(8)  # the least that a trunk's rows share: the best is taken
_TRUNK_COST = 256  # in keys: what a trunk must save from being read again, to be worth a product
_KEYS_PER_STEP_TOKEN = 8  # bounds a batch
_BLOCKS_PER_STEP = 8  # at most, of a long row's
_OUT_OF_SIGHT = 2**30  # as a position


class Branch(NamedTuple):
    """A path's slots, of which the last `new` are computed in this step."""

    path: Indices
    new: int


class Tiles(NamedTuple):
    """Tiles padded to one shape. Padding repeats a real query or key."""

    queries: Indices  # [tile, query]: the token's place in the step
    keys: Indices  # [tile, key]: slots
    key_positions: Indices  # [tile, key]


class StepLayout(NamedTuple):
    slots: Indices  # [token]
    positions: Indices  # [token]
    batches: list[Tiles]  # they hold every token once
    trunks: list[Tiles]  # each is one tile, of consecutive tokens


def lay_out(branches: Sequence[Branch], budget: int) -> StepLayout:
    """For the new tokens of `branches`. A batch's size is bounded by the step's `budget`."""
    most_keys = budget * _KEYS_PER_STEP_TOKEN
    branches = sorted(branches, key=lambda branch: branch.path.tobytes())
    ends = np.array([len(path) for path, _ in branches])
    new = np.array([branch.new for branch in branches])
    paths = np.full((len(branches), ends.max() + 1), -1)
    paths[np.arange(paths.shape[1]) < ends[:, None]] = np.concatenate([b.path for b in branches])

    rows, offsets = _spread(new)
    positions = (ends - new)[rows] + offsets
    firsts = np.append(0, new.cumsum())  # each row's first token in the step
    trunks, trunk_ends = [], np.zeros_like(ends)
    for first, last, length in _shared_starts(paths, ends - new):
        trunk_ends[first:last] = length
        trunks += _trunk(paths[first], range(firsts[first], firsts[last]), 0, length, most_keys)

    block_tokens = max(budget // _BLOCKS_PER_STEP, _TILE_QUERIES)
    block_rows, firsts, lasts = _cut(firsts[:-1], firsts[1:], block_tokens)
    starts, own_starts = trunk_ends[block_rows], positions[firsts]
    is_long = (2 * (lasts - firsts) > block_tokens) & (2 * (own_starts - starts) > block_tokens)
    for at in np.flatnonzero(is_long):
        tokens = range(firsts[at], lasts[at])
        trunks += _trunk(paths[block_rows[at]], tokens, starts[at], own_starts[at], most_keys)
        starts[at] = own_starts[at]

    blocks, firsts, lasts = _cut(firsts, lasts, _TILE_QUERIES)
    tiles = np.stack((block_rows[blocks], firsts, lasts, starts[blocks], positions[lasts - 1] + 1))
    batches = [_pad(paths, *tiles[:, some]) for some in _classes(tiles, most_keys)]
    return StepLayout(paths[rows, positions], positions, batches, trunks)


def _trunk(path: Indices, tokens: range, start: int, end: int, most_keys: int) -> list[Tiles]:
    """In which `tokens` read the path from `start` to `end`."""
    pieces = -(-len(tokens) * (end - start) // (most_keys * _TILE_QUERIES))
    keys = path[None, start:end], np.arange(start, end)[None]
    return [Tiles(some[None], *keys) for some in np.array_split(tokens, pieces) if len(some)]


def _cut(firsts: Indices, lasts: Indices, most: int) -> tuple[Indices, Indices, Indices]:
    """Runs of tokens, each cut evenly into pieces of at most `most`: their runs, and their ends."""
    sizes = lasts - firsts
    counts = -(-sizes // most)
    run, piece = _spread(counts)
    first, last = (firsts[run] + sizes[run] * at // counts[run] for at in (piece, piece + 1))
    return run, first, last


def _spread(counts: Indices) -> tuple[Indices, Indices]:
    """For counts [2, 1]: owners [0, 0, 1], and places [0, 1, 0] within them."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def _shared_starts(paths: Indices, old: Indices) -> list[tuple[int, int, int]]:
    """Runs of sorted rows, as (first, past the last, the length of the start that they share)."""
    shared = ((paths[1:] != paths[:-1]) | (paths[1:] < 0)).argmax(1)
    shared = np.minimum(shared, np.minimum(old[1:], old[:-1]))  # no trunk needs a causal mask
    best: list[tuple[int, int, int]] = []
    most = 0
    for least in _TRUNK_LENGTHS[shared.max(initial=0) >= _TRUNK_LENGTHS]:
        edges = np.flatnonzero(np.diff(shared >= least, prepend=False, append=False))
        firsts, lasts = edges[::2], edges[1::2]
        lengths = np.minimum.reduceat(np.append(shared, 0), edges)[::2]
        savings = lengths * (lasts - firsts) - _TRUNK_COST
        if (saved := savings.clip(min=0).sum()) > most:
            runs = np.stack((firsts, lasts + 1, lengths), axis=1)[savings > 0]
            best, most = list(map(tuple, runs.tolist())), saved
    return best


def _classes(tiles: Indices, most_keys: int) -> Iterator[Indices]:
    """Sizes are classed by ratio, which bounds both the padding and the number of batches."""
    _, first, last, start, end = tiles
    widths = end - start
    classes = np.searchsorted(_HEIGHTS, last - first) * len(_WIDTHS) + _WIDTHS.searchsorted(widths)
    for size_class in np.unique(classes):
        members = np.flatnonzero(classes == size_class)
        size = max(most_keys // widths[members].max(), 1)
        yield from np.split(members, range(size, len(members), size))


def _pad(
    paths: Indices, row: Indices, first: Indices, last: Indices, start: Indices, end: Indices
) -> Tiles:
    queries = np.minimum(first[:, None] + np.arange((last - first).max()), last[:, None] - 1)
    positions = start[:, None] + np.arange((end - start).max())
    # An unwritten slot may hold NaN, which no mask hides.
    keys = paths[row[:, None], np.minimum(positions, end[:, None] - 1)]
    return Tiles(queries, keys, np.where(positions < end[:, None], positions, _OUT_OF_SIGHT))
