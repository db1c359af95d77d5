"""The fast engine: each distinct prefix is computed once, and all new tokens share one pass."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pkgx.models.local.attention import TreeAttention
from pkgx.models.local.jobs import Job
from pkgx.models.local.prefixes import PrefixTree
from pkgx.models.local.tiles import Branch, lay_out
from pkgx.models.protocol import CallError

_JOBS_PER_HEAD_PASS = 128  # bounds the logits, which take a vocabulary's worth of floats a row


class _Plan(NamedTuple):
    fresh: list[tuple[Branch, list[int]]]  # what to compute, each with its new tokens
    ready: list[tuple[Job, list[int]]]  # who can then advance, with each row's last slot


def bytes_per_token(config: Any, dtype: torch.dtype) -> int:
    """Its key and value in every layer, and its last hidden state."""
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    channels = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    floats: int = 2 * config.num_hidden_layers * heads * channels + config.hidden_size
    return floats * dtype.itemsize


class PackedEngine:
    def __init__(self, network: Any, cache_bytes: int) -> None:
        self._network = network
        self._head = network.get_output_embeddings()
        slots = cache_bytes // bytes_per_token(network.config, network.dtype)
        self._tree = PrefixTree(slots)
        self._attention = TreeAttention(slots)
        self._attention.install(network)
        # With these kept too, a prompt that is wholly cached needs no pass at all.
        self._hidden: Tensor = torch.empty(
            slots, network.config.hidden_size, dtype=network.dtype, device=network.device
        )

    def step(self, jobs: Sequence[Job], budget: int) -> None:
        """Compute at most `budget` tokens, and advance by one token each job that then can."""
        try:
            plan = self._schedule(jobs, budget)
            if plan.fresh:
                self._compute(plan.fresh)
        except BaseException:
            self._tree = PrefixTree(self._tree.size)  # it names slots that were never written
            raise
        ready = iter(plan.ready)
        while some := list(islice(ready, min(budget, _JOBS_PER_HEAD_PASS))):
            self._advance(some)

    def _schedule(self, jobs: Sequence[Job], budget: int) -> _Plan:
        self._tree.begin_step()
        plan = _Plan([], [])
        for job in jobs:
            if (needed := sum(map(len, job.rows))) > self._tree.size:
                job.end(CallError(f"{needed} tokens do not fit in the cache: raise `cache_gb`"))
                continue
            ends = []
            for row in job.rows:
                path, new = self._tree.place(row, budget)
                budget -= new
                if new:
                    plan.fresh.append((Branch(path, new), row[len(path) - new : len(path)]))
                if len(path) < len(row):
                    return plan
                ends.append(path[-1])
            plan.ready.append((job, ends))
        return plan

    def _compute(self, fresh: list[tuple[Branch, list[int]]]) -> None:
        fresh = sorted(fresh)
        branches = [branch for branch, _ in fresh]
        layout = lay_out(branches)
        self._attention.begin_step(layout)
        device = self._hidden.device
        tokens = [token for _, new_tokens in fresh for token in new_tokens]
        positions = [at for path, new in branches for at in range(len(path) - new, len(path))]
        output = self._network.base_model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            # transformers passes a 4D mask through, instead of building one of tokens x tokens.
            attention_mask=torch.zeros(1, 1, 1, 1, device=device),
            use_cache=False,
            tree_attention=self._attention,
        )
        self._hidden[layout.slots] = output.last_hidden_state[0].to(device)

    def _advance(self, ready: list[tuple[Job, list[int]]]) -> None:
        slots = sorted({slot for _, ends in ready for slot in ends})
        logits = dict(zip(slots, self._head(self._hidden[slots]).float(), strict=True))
        for job, ends in ready:
            job.advance([logits[slot] for slot in ends])
