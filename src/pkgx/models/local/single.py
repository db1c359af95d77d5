"""The engine that runs one prompt at a time, as `generate` would run it alone.

A hook then sees what its author expects. First comes the whole prompt, as a batch of one with no
padding, and then each new token.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from pkgx.models.local.jobs import Job
from pkgx.models.local.sampling import Draw, choose, hand_over


class SingleEngine:
    def __init__(self, whole: Any, network: Any, use_cache: bool) -> None:
        """`whole` is what is called: the `network` itself, or a wrapper of it such as peft's."""
        self._whole, self._device, self._use_cache = whole, network.device, use_cache
        can_trim = "logits_to_keep" in inspect.signature(type(network).forward).parameters
        self._options = {"use_cache": use_cache} | ({"logits_to_keep": 1} if can_trim else {})

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Run the first job until it ends."""
        job = jobs[0]
        rows = [self._next_logits(row) for row in job.rows]
        while not job.has_ended:
            draws = [Draw(job, len(job.tokens), range(len(rows)))]
            chosen = choose(draws, torch.stack([next(row) for row in rows]))
            meanwhile()
            hand_over(draws, chosen)

    def _next_logits(self, row: list[int]) -> Iterator[Tensor]:
        """Each time that the row has grown. A network that gives no cache reads it all again."""
        cache, known = None, 0
        while True:
            output = self._whole(
                input_ids=torch.tensor([row[known:]], device=self._device),
                attention_mask=torch.ones((1, len(row)), dtype=torch.long, device=self._device),
                **self._options,
                **({"cache": cache} if known else {}),
            )
            cache = getattr(output, "cache", None) if self._use_cache else None
            known = 0 if cache is None else len(row)
            yield output.logits[0, -1].float()
