"""For a hybrid model: after which slots of the prefix tree the recurrent states are kept.

A snapshot can take as much memory as a thousand slots, so there are few. One is taken wherever a
step leaves a row, and wherever two rows part. A row that parts from the tree anywhere else goes
back to the last snapshot on its path, and computes the tokens since then again.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.models.local.engine.prefixes import Indices, PrefixTree
from pkgx.models.local.engine.tiles import Branch

PER_BRANCH = 2  # the snapshots that it starts from and ends in
_NONE = -1


class Segment(NamedTuple):
    """Consecutive slots of a path, which a recurrent layer reads in one go."""

    slots: list[int]
    start: int | None  # the snapshot before them. None at the start of a prompt
    end: int  # the snapshot after them
    depth: int  # how many segments of this step lead up to it


class Snapshots:
    def __init__(self, size: int, tree: PrefixTree) -> None:
        self.size, self._tree = size, tree
        self._after = np.full(tree.size, _NONE)  # by slot: its snapshot
        self._slots = np.full(size, _NONE)  # by snapshot: its slot
        self._used = np.zeros(size, dtype=np.int64)  # the last step that read or wrote each
        self._is_in_reply = np.zeros(size, dtype=bool)
        self._step = 0

    def exist(self, slots: Indices) -> NDArray[np.bool_]:
        return self._after[slots] > _NONE

    def drop(self, slots: Indices) -> None:
        self._slots[self._of(slots)] = _NONE
        self._after[slots] = _NONE

    def segments(self, branches: Sequence[Branch]) -> list[Segment]:
        """Cut a step's branches where others part from them, and give each piece its snapshots.

        A branch must follow a snapshot, a slot of an earlier branch, or nothing.
        """
        self._step += 1
        parents = [int(path[-new - 1]) if len(path) > new else _NONE for path, new in branches]
        forks, pieces = set(parents), []
        for parent, (path, new) in zip(parents, branches, strict=True):
            slots = [parent, *path[-new:].tolist()]
            cuts = [0, *(at for at in range(1, new) if slots[at] in forks), new]
            pieces += [
                (slots[first], slots[first + 1 : last + 1]) for first, last in pairwise(cuts)
            ]

        # A slot that is computed again keeps its snapshot, which an earlier branch may start from.
        starts = self._of([parent for parent in parents if parent != _NONE])
        ends = np.array([slots[-1] for _, slots in pieces])
        self._used[starts] = self._used[self._of(ends)] = self._step
        self._take(ends[~self.exist(ends)])

        segments, depths = [], dict[int, int]()
        for parent, slots in pieces:
            depth = depths[slots[-1]] = depths.get(parent, -1) + 1
            start = None if parent == _NONE else int(self._after[parent])
            end = int(self._after[slots[-1]])
            self._is_in_reply[end] = len(slots) == 1 and slots[-1] not in forks
            segments.append(Segment(slots, start, end, depth))
        # A reply takes its snapshot along, or a long one would crowd out all the others.
        self.drop(self._slots[starts[self._is_in_reply[starts]]])
        return segments

    def _of(self, slots: Indices | list[int]) -> Indices:
        """The snapshots of those that have one."""
        snapshots = self._after[slots]
        return snapshots[snapshots > _NONE]

    def _take(self, slots: Indices) -> None:
        """Free snapshots go first, and then those of the paths that have been idle longest."""
        idle = np.flatnonzero(self._used < self._step)
        held = self._slots[idle]
        path_used = np.where(held == _NONE, _NONE, self._tree.last_used(held))
        taken = idle[np.lexsort((self._used[idle], path_used))[: len(slots)]]
        evicted = self._slots[taken]
        self.drop(evicted[evicted != _NONE])
        self._after[slots], self._slots[taken], self._used[taken] = taken, slots, self._step
