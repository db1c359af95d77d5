"""The fast engine: each distinct prefix is computed once, and all new tokens share one pass."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pkgx.models.local.engine.attention import TreeAttention
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.network import TreeNetwork
from pkgx.models.local.engine.sampling import Draw, batch_key, choose, hand_over
from pkgx.models.local.engine.scheduler import Scheduler
from pkgx.models.local.engine.tiles import Branch, lay_out
from pkgx.models.local.hardware import send

_DRAWS_PER_HEAD_PASS = 128  # bounds the logits, which take a vocabulary's worth of floats a row
_KEYS_PER_STEP_TOKEN = 8  # bounds an attention batch
_FIRST_SLOTS, _MOST_SLOTS = 64, 2**19  # more than that would only take the host's memory


class PackedEngine:
    """It starts with a few slots, since only a pass shows how large one is. Then `reserve` more."""

    def __init__(self, network: Any) -> None:
        self._scheduler, self._attention = Scheduler(_FIRST_SLOTS), TreeAttention(_FIRST_SLOTS)
        self.network = TreeNetwork(network, self._attention)
        # With last hidden states kept too, a prompt that was asked before needs no pass at all.
        width = network.get_output_embeddings().in_features
        self._states = torch.empty(_FIRST_SLOTS, width, dtype=network.dtype, device=network.device)

    def reserve(self, cache_bytes: int) -> None:
        bytes_per_slot = self._attention.bytes_per_slot + self._states[0].nbytes
        slots = min(cache_bytes // bytes_per_slot, _MOST_SLOTS)
        self._attention.resize(slots)
        self._states = self._states.new_empty(slots, self._states.shape[1])
        self.forget()

    def forget(self) -> None:
        self._scheduler = Scheduler(len(self._states))

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Compute at most `budget` tokens, and advance each job that then can."""
        try:
            plan = self._scheduler.plan(jobs, budget)
            if plan.fresh:
                self._compute(plan.fresh, budget)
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

    def _compute(self, fresh: list[Branch], budget: int) -> None:
        layout = lay_out(fresh, budget * _KEYS_PER_STEP_TOKEN)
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


def _head_passes(draws: Sequence[Draw], size: int) -> list[list[Draw]]:
    """Draws that read the same slots go together. A job's own draws keep their order."""
    draws = sorted(draws, key=lambda draw: (draw.place, draw.sources))
    passes = (draws[at : at + size] for at in range(0, len(draws), size))
    return [sorted(some, key=lambda draw: batch_key(draw.job)) for some in passes]
