"""The fast engine: each distinct prefix is computed once, and all new tokens share one pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from pkgx.models.local.attention import TreeAttention
from pkgx.models.local.hardware import send
from pkgx.models.local.jobs import Job
from pkgx.models.local.network import TreeNetwork
from pkgx.models.local.prefixes import NO_PATH, Indices, Path, PrefixTree
from pkgx.models.local.sampling import Draw, choose, hand_over, manner
from pkgx.models.local.tiles import Branch, lay_out
from pkgx.models.protocol import CallError

_DRAWS_PER_HEAD_PASS = 128  # bounds the logits, which take a vocabulary's worth of floats a row
_KEYS_PER_STEP_TOKEN = 8  # bounds an attention batch
# Of the cache, for the jobs of one step. The rest keeps the rounds that are between two questions.
_WORKING_SHARE = 0.5
_FIRST_SLOTS, _MOST_SLOTS = 64, 2**19  # more than that would only take the host's memory


@dataclass
class _Plan:
    budget: int  # the tokens that the step can still take
    fresh: list[Branch] = field(default_factory=list)  # what to compute
    draws: list[Draw] = field(default_factory=list)  # what can then be chosen, after which slots

    def compute(self, branch: Branch) -> None:
        self.fresh.append(branch)
        self.budget -= branch.new


class PackedEngine:
    """It starts with a few slots, since only a pass shows how large one is. Then `reserve` more."""

    def __init__(self, network: Any) -> None:
        self._attention = TreeAttention(_FIRST_SLOTS)
        self.network = TreeNetwork(network, self._attention)
        # With last hidden states kept too, a prompt that was asked before needs no pass at all.
        width = network.get_output_embeddings().in_features
        self._states = torch.empty(0, width, dtype=network.dtype, device=network.device)
        self._paths: WeakKeyDictionary[Job, list[Path]] = WeakKeyDictionary()
        self._resize(_FIRST_SLOTS)

    def reserve(self, cache_bytes: int) -> None:
        bytes_per_slot = self._attention.bytes_per_slot + self._states[0].nbytes
        self._resize(min(cache_bytes // bytes_per_slot, _MOST_SLOTS))

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Compute at most `budget` tokens, and advance each job that then can."""
        try:
            plan = self._schedule(jobs, budget)
            if plan.fresh:
                self._compute(plan.fresh, budget)
            draws = sorted(plan.draws, key=lambda draw: manner(draw.job))
            size = min(budget, _DRAWS_PER_HEAD_PASS)
            chosen = [self._choose(draws[at : at + size]) for at in range(0, len(draws), size)]
        except BaseException:
            self._tree.clear()  # it names slots that were never written
            raise
        meanwhile()
        if draws:
            hand_over(draws, torch.cat(chosen))

    def _resize(self, slots: int) -> None:
        self._tree = PrefixTree(slots)
        self._attention.resize(slots)
        self._states = self._states.new_empty(slots, self._states.shape[1])
        self._has_state = np.zeros(slots, dtype=bool)  # or gets it in this step
        self._paths.clear()

    def _schedule(self, jobs: Sequence[Job], budget: int) -> _Plan:
        """The first jobs that fit. The others wait, so that the cache does not thrash."""
        tree, plan = self._tree, _Plan(budget)
        tree.begin_step()
        for job in jobs:
            ahead = job.ahead
            if (needed := sum(map(len, job.rows)) + len(ahead)) > tree.size:
                job.end(CallError(f"{needed} tokens do not fit in the cache: raise `cache_gb`"))
                continue
            if tree.in_use > tree.size * _WORKING_SHARE:
                break
            paths, ends = self._paths.setdefault(job, [NO_PATH] * len(job.rows)), []
            for at, row in enumerate(job.rows):
                paths[at] = self._place(row + ahead, paths[at], plan)
                ends.append(list(self._with_states(paths[at].slots, len(row) - 1, plan)))
            for place, slots in enumerate(zip(*ends, strict=False), len(job.tokens)):
                plan.draws.append(Draw(job, place, slots))
            if min(map(len, ends)) <= len(ahead):
                break
        return plan

    def _place(self, tokens: list[int], earlier: Path, plan: _Plan) -> Path:
        path, new = self._tree.place(tokens, plan.budget, earlier)
        if new:
            self._has_state[path.slots[-new:]] = False
            plan.compute(Branch(path.slots, new))
        return path

    def _with_states(self, path: Indices, first: int, plan: _Plan) -> Iterator[int]:
        """The slots from `first` on, as far as this step can give them their last hidden states."""
        for end, slot in enumerate(path[first:].tolist(), first + 1):
            # An earlier step computed it in the middle of a prompt, where its state was of no use.
            if not (self._has_state[slot] or self._tree.is_new(slot)):
                if not plan.budget:
                    return
                plan.compute(Branch(path[:end], 1))
            self._has_state[slot] = True
            yield slot

    def _compute(self, fresh: list[Branch], budget: int) -> None:
        layout = lay_out(fresh, budget * _KEYS_PER_STEP_TOKEN)
        wanted = np.flatnonzero(self._has_state[layout.slots])
        states = self.network.states(self._tree.tokens(layout.slots), layout, wanted)
        self._states.index_copy_(0, send(layout.slots[wanted], states.device), states)

    def _choose(self, draws: Sequence[Draw]) -> Tensor:
        slots = send(np.array([slot for one in draws for slot in one.sources]), self._states.device)
        return choose(draws, self.network.logits(self._states.index_select(0, slots)))
