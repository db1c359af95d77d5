"""The plain engine, for any architecture: left-padded batches through transformers' `generate`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from pkgx.models.local.jobs import Job
from pkgx.models.protocol import CallError


class PlainEngine:
    def __init__(self, network: Any) -> None:
        self._network = network
        # With no penalty or filter inherited, a logits processor is handed the raw logits.
        network.generation_config = GenerationConfig(do_sample=False, use_cache=True)  # type: ignore[no-untyped-call]
        self._can_pad = _ignores_padding(network)

    def step(self, jobs: Sequence[Job], budget: int) -> None:
        """Run a batch of about `budget` prompt tokens, or one job, until it ends."""
        batch = _first_batch(jobs, budget) if self._can_pad else jobs[:1]
        rows = [row for job in batch for row in job.rows]
        width = max(map(len, rows))
        if not self._can_pad and min(map(len, rows)) < width:
            batch[0].end(CallError("context-aware decoding needs padding, which this model reads"))
            return
        ids = [[0] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            own_logits = torch.split(logits, [len(job.rows) for job in batch])
            for job, own in zip(batch, own_logits, strict=True):
                if job.open:
                    job.advance(own.unbind())
            forced = torch.zeros_like(logits)
            forced[range(len(rows)), [row[-1] for row in rows]] = 1
            return forced

        def finished(ids: Tensor, *_: object, **__: object) -> Tensor:
            return torch.full((len(rows),), not any(job.open for job in batch), device=ids.device)

        # Padding can fill the context before a short row is done. It goes on in a later batch.
        room = batch[0].context - width + 1
        self._network.generate(
            input_ids=torch.tensor(ids, device=self._network.device),
            attention_mask=torch.tensor(mask, device=self._network.device),
            max_new_tokens=min(room, max(job.reasoning.room + job.max_tokens for job in batch)),
            logits_processor=[choose],
            stopping_criteria=[finished],
        )


def _ignores_padding(network: Any) -> bool:
    """Some recurrent models, such as RWKV, take a mask and read the masked tokens all the same."""
    ids = torch.tensor([[0, 0, 5], [6, 7, 5]], device=network.device)
    logits = network(input_ids=ids, attention_mask=(ids == 5).long(), use_cache=False).logits
    # NaN is no evidence of a leak, and each call reports it.
    return torch.allclose(logits[0, -1], logits[1, -1], rtol=0, atol=1e-5, equal_nan=True)


def _first_batch(jobs: Sequence[Job], budget: int) -> Sequence[Job]:
    rows = width = 0
    for count, job in enumerate(jobs):
        rows, width = rows + len(job.rows), max(width, job.longest)
        if count and rows * width > budget:
            return jobs[:count]
    return jobs
