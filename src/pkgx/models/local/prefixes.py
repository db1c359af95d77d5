"""The prefix tree: which slot of the cache holds each distinct token of every prompt."""

from collections.abc import Sequence

import numpy as np

_ROOT = -1


class PrefixTree:
    """One slot for each token in context. When slots run out, the longest unused go first.

    Nothing is reserved between steps: a job finds its path again at each, and recomputes whatever
    was evicted. So memory is bounded, and the first job of a step always has room.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._slots: dict[tuple[int, int], int] = {}  # by (the parent's slot, token)
        self._keys: list[tuple[int, int]] = []  # the reverse, by slot
        self._free: list[int] = []
        self._used = np.zeros(size, dtype=np.int64)  # the last step that touched each slot
        self._depth = np.zeros(size, dtype=np.int64)
        self._step = 0

    def begin_step(self) -> None:
        """From now on, the paths of earlier steps may be evicted."""
        self._step += 1

    def place(self, tokens: Sequence[int], budget: int) -> tuple[list[int], int]:
        """The slots of `tokens`, and how many of them, at the end, are new and must be computed.

        The path falls short if it would need more than `budget` new slots, or than there are.
        """
        path, slot = [], _ROOT
        for token in tokens:
            if (child := self._slots.get((slot, token))) is None:
                break
            path.append(slot := child)
        self._used[path] = self._step

        known = len(path)
        for token in tokens[known : known + budget]:
            if (child := self._take((slot, token))) is None:
                break
            self._used[child], self._depth[child] = self._step, len(path)
            path.append(slot := child)
        return path, len(path) - known

    def _take(self, key: tuple[int, int]) -> int | None:
        if len(self._keys) < self.size:
            slot = len(self._keys)
            self._keys.append(key)
        elif self._free or self._evict():
            slot = self._free.pop()
            self._keys[slot] = key
        else:
            return None
        self._slots[key] = slot
        return slot

    def _evict(self) -> bool:
        # A parent is touched whenever its child is, so in this order it never goes before it.
        oldest = np.lexsort((-self._depth, self._used))[: self.size // 16 + 1]
        self._free = oldest[self._used[oldest] < self._step].tolist()
        for slot in self._free:
            del self._slots[self._keys[slot]]
        return bool(self._free)
