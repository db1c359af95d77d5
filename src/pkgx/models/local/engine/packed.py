"""The fast engine: each distinct prefix is computed once, and all new tokens share one pass."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pkgx.core.errors import InputError
from pkgx.models.local.engine.attention import TreeAttention
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.network import TreeNetwork
from pkgx.models.local.engine.recurrence import TreeRecurrence
from pkgx.models.local.engine.sampling import Draw, batch_key, choose, hand_over
from pkgx.models.local.engine.scheduler import SNAPSHOTS_PER_JOB, Scheduler, StepPlan
from pkgx.models.local.engine.tiles import lay_out
from pkgx.models.local.hardware import send

_DRAWS_PER_HEAD_PASS = 128  # bounds the logits, which take a vocabulary's worth of floats a row
_FIRST_SLOTS, _MOST_SLOTS = 64, 2**19  # more than that would only take the host's memory
_SECOND_ROW = 256  # tokens of its own, in a decoding rule's prompt without the passages
_FIRST_SNAPSHOTS = 12
_SNAPSHOTS_SHARE = 2 / 3  # of a hybrid model's cache, at most
_SLOTS_PER_SNAPSHOT = 8  # at least


class PackedEngine:
    """It starts with a few slots, since only a pass shows how large one is. Then `reserve` more."""

    def __init__(self, network: Any) -> None:
        self._attention = TreeAttention(_FIRST_SLOTS)
        self._recurrence = TreeRecurrence(_FIRST_SNAPSHOTS)
        self.network = TreeNetwork(network, self._attention, self._recurrence)
        # With last hidden states kept too, a prompt that was asked before needs no pass at all.
        width = network.get_output_embeddings().in_features
        self._states = torch.empty(_FIRST_SLOTS, width, dtype=network.dtype, device=network.device)
        self.forget()

    @property
    def _bytes_per_slot(self) -> int:
        return self._attention.bytes_per_slot + self._states[0].nbytes

    def bytes_for(self, context: float) -> float:
        """Of a cache that holds the longest prompt, with room for a second row and snapshots."""
        snapshots = self._recurrence.bytes_per_snapshot / _SLOTS_PER_SNAPSHOT
        return (context + _SECOND_ROW) * (self._bytes_per_slot + snapshots)

    def reserve(self, cache_bytes: int) -> None:
        bytes_per_slot = self._bytes_per_slot
        if bytes_per_snapshot := self._recurrence.bytes_per_snapshot:
            snapshots = _snapshots_in(cache_bytes, bytes_per_snapshot, bytes_per_slot)
            self._recurrence.resize(snapshots)
            cache_bytes -= snapshots * bytes_per_snapshot
        slots = min(cache_bytes // bytes_per_slot, _MOST_SLOTS)
        self._attention.resize(slots)
        self._states = self._states.new_empty(slots, self._states.shape[1])
        self.forget()

    def forget(self) -> None:
        snapshots = self._recurrence.snapshots if self._recurrence.layers else 0
        self._scheduler = Scheduler(len(self._states), snapshots)

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Compute at most `budget` tokens, and advance each job that then can."""
        try:
            plan = self._scheduler.plan(jobs, budget)
            if plan.fresh:
                self._compute(plan, budget)
            passes = _head_passes(plan.draws, min(budget, _DRAWS_PER_HEAD_PASS))
            chosen = [self._choose(draws) for draws in passes]
        except BaseException:
            self.forget()  # some slots were given out and never written
            raise
        meanwhile()
        if chosen:
            hand_over([draw for draws in passes for draw in draws], torch.cat(chosen))
        if any(draw.job.error for draw in plan.draws):
            self.forget()  # an overflow can spread through its tile to slots that all prompts share

    def _compute(self, plan: StepPlan, budget: int) -> None:
        layout = lay_out(plan.fresh, budget)
        if plan.segments:
            self._recurrence.begin_step(plan.segments, layout.slots, self._states.device)
        wanted = np.flatnonzero(self._scheduler.has_state[layout.slots])
        states = self.network.states(self._scheduler.tree.tokens(layout.slots), layout, wanted)
        self._states.index_copy_(0, send(layout.slots[wanted], states.device), states)

    def _choose(self, draws: Sequence[Draw]) -> Tensor:
        """The head runs once for each slot, however many decoders read it."""
        slots = sorted({slot for draw in draws for slot in draw.sources})
        rows = {slot: row for row, slot in enumerate(slots)}
        states = self._states.index_select(0, send(np.array(slots), self._states.device))
        draws = [draw._replace(sources=[rows[slot] for slot in draw.sources]) for draw in draws]
        return choose(draws, self.network.logits(states))


def _snapshots_in(cache_bytes: int, bytes_per_snapshot: int, bytes_per_slot: int) -> int:
    affordable = int(cache_bytes * _SNAPSHOTS_SHARE) // bytes_per_snapshot
    if affordable < SNAPSHOTS_PER_JOB:
        needed = SNAPSHOTS_PER_JOB * bytes_per_snapshot / _SNAPSHOTS_SHARE
        raise InputError(
            f"this model's recurrent states need over {needed / 1e9:.2g} GB of cache: "
            "raise `cache_gb`"
        )
    useful = min(cache_bytes // bytes_per_slot, _MOST_SLOTS) // _SLOTS_PER_SNAPSHOT
    return min(affordable, max(useful, SNAPSHOTS_PER_JOB))


def _head_passes(draws: Sequence[Draw], size: int) -> list[list[Draw]]:
    """Draws that read the same slots go together. A job's own draws keep their order."""
    draws = sorted(draws, key=lambda draw: (draw.place, draw.sources))
    passes = (draws[at : at + size] for at in range(0, len(draws), size))
    return [sorted(some, key=lambda draw: batch_key(draw.job)) for some in passes]
