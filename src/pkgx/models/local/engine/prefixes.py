"""The prefix tree: which slot of the cache holds each distinct token of every prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

_ROOT = -1
_EMPTY = np.iinfo(np.int64).max
_TOKENS = 2**24  # more than any vocabulary has


class SlotPath(NamedTuple):
    """The slots of a row's first tokens, as they were in some step."""

    slots: Indices = np.empty(0, dtype=np.int64)
    step: int = 0


NO_PATH = SlotPath()


class PrefixTree:
    """One slot for each token in context. When slots run out, the longest unused go first.

    Nothing is reserved between steps: a row whose path was evicted computes it again. So memory is
    bounded, and the first row of a step always has room.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.in_use = 0  # by the paths of this step
        self._keys = np.zeros(size, dtype=np.int64)
        self._used = np.zeros(size, dtype=np.int64)  # the last step that touched each slot
        self._depth = np.zeros(size, dtype=np.int64)
        self._step = 0
        self._slots: dict[int, int] = {}  # by key: the parent's slot x _TOKENS + the token
        self._free = list(reversed(range(size)))
        self._born = np.full(size, _EMPTY)  # the step in which each slot got its token

    def begin_step(self) -> None:
        """From now on, the paths of earlier steps may be evicted."""
        self._step += 1
        self.in_use = 0

    def last_used(self, slots: Indices) -> Indices:
        """The last step in which each was on a path."""
        return self._used[slots]

    def tokens(self, slots: Indices) -> Indices:
        return self._keys[slots] % _TOKENS

    def place(
        self, tokens: Sequence[int], budget: int, earlier: SlotPath = NO_PATH
    ) -> tuple[SlotPath, int]:
        """The path of `tokens`, and how many slots at its end are new and must be computed.

        It falls short if it would need more than `budget` new slots, or than there are. The search
        goes on from `earlier`, a path of the first of these tokens.
        """
        slots = earlier.slots
        # A parent never goes before its child, so the last slot speaks for the whole path.
        if len(slots) and self._born[slots[-1]] > earlier.step:
            slots = NO_PATH.slots
        last, found, children = int(slots[-1]) if len(slots) else _ROOT, [], self._slots
        for token in tokens[len(slots) :]:
            if (child := children.get(last * _TOKENS + token)) is None:
                break
            found.append(last := child)
        if found:
            slots = np.concatenate((slots, found))
        self.in_use += int(np.count_nonzero(self._used[slots] != self._step))
        self._used[slots] = self._step

        new = self._add(last, len(slots), tokens[len(slots) : len(slots) + budget])
        return SlotPath(np.concatenate((slots, new)), self._step), len(new)

    def _add(self, parent: int, depth: int, tokens: Sequence[int]) -> Indices:
        if len(self._free) < len(tokens):
            self._evict(max(len(tokens), self.size // 16))
        if not (tokens := tokens[: len(self._free)]):
            return NO_PATH.slots
        taken = self._free[-len(tokens) :]
        del self._free[-len(tokens) :]
        parents = [parent, *taken[:-1]]
        keys = [slot * _TOKENS + token for slot, token in zip(parents, tokens, strict=True)]
        self._slots.update(zip(keys, taken, strict=True))
        new = np.array(taken)
        self._keys[new], self._depth[new] = keys, np.arange(depth, depth + len(new))
        self._used[new] = self._born[new] = self._step
        self.in_use += len(new)
        return new

    def _evict(self, count: int) -> None:
        idle = np.flatnonzero((self._used < self._step) & (self._born != _EMPTY))
        # A parent is touched whenever its child is, so in this order it never goes before it.
        oldest = idle[np.lexsort((-self._depth[idle], self._used[idle]))[:count]]
        self._born[oldest] = _EMPTY
        self._free += map(self._slots.pop, self._keys[oldest].tolist())
