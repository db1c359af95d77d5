"""The slower engines, for any architecture: left-padded batches, or one prompt at a time.

A hook then sees what its author expects. First comes the whole prompt, as a batch of one with no
padding, and then each new token.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, GenerationConfig

from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.sampling import Draw, choose, hand_over
from pkgx.models.protocol import CallError, common_length

_SHARED_PER_NEW_TOKEN = 4  # at most, in a batch: each row has its own copy of the shared start


class PlainEngine:
    def __init__(self, network: Any, shares_start: bool) -> None:
        self._network = network
        # With no penalty or filter inherited, a logits processor is handed the raw logits.
        network.generation_config = GenerationConfig(do_sample=False, use_cache=True)  # type: ignore[no-untyped-call]
        self._can_pad = _ignores_padding(network)
        self._start = _SharedStart(network) if shares_start else None

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Run a batch of about `budget` new prompt tokens, or one job, until it ends."""
        batch = self._first_batch(jobs, budget) if self._can_pad else jobs[:1]
        rows = [row for job in batch for row in job.rows]
        width = max(map(len, rows))
        if not self._can_pad and min(map(len, rows)) < width:
            batch[0].end(CallError("a decoding rule needs padding, which this model reads"))
            return
        ids = [[0] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        firsts = list(accumulate((len(job.rows) for job in batch), initial=0))

        def advance(_: Tensor, logits: Tensor) -> Tensor:
            draws = [
                Draw(job, len(job.tokens), range(first, first + len(job.rows)))
                for job, first in zip(batch, firsts, strict=False)
                if not job.has_ended
            ]
            if draws:
                hand_over(draws, choose(draws, logits))
            meanwhile()
            forced = torch.zeros_like(logits)
            forced[range(len(rows)), [row[-1] for row in rows]] = 1
            return forced

        def finished(ids: Tensor, *_: object, **__: object) -> Tensor:
            return torch.full((len(rows),), all(job.has_ended for job in batch), device=ids.device)

        # Padding can fill the context before a short row is done. It goes on in a later batch.
        room = batch[0].context - width + 1
        shared = self._shared_length(rows)
        self._network.generate(
            input_ids=torch.tensor(ids, device=self._network.device),
            attention_mask=torch.tensor(mask, device=self._network.device),
            max_new_tokens=min(room, max(job.reasoning.room + job.max_tokens for job in batch)),
            logits_processor=[advance],
            stopping_criteria=[finished],
            **({"cache": self._start.cache_for(rows, shared)} if self._start and shared else {}),
        )

    def _shared_length(self, rows: Sequence[list[int]]) -> int:
        """A row's last token is never shared, since its logits are needed."""
        return common_length(*(row[:-1] for row in rows)) if self._start else 0

    def _first_batch(self, jobs: Sequence[Job], budget: int) -> Sequence[Job]:
        rows: list[list[int]] = []
        for count, job in enumerate(jobs):
            rows += job.rows
            width = max(map(len, rows))
            cost = max(width - self._shared_length(rows), width / (1 + _SHARED_PER_NEW_TOKEN))
            if count and len(rows) * cost > budget:
                return jobs[:count]
        return jobs


class _SharedStart:
    """The keys and values of the start that the last batch's rows shared, such as the preamble."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._tokens: list[int] = []
        self._layers: list[tuple[Tensor, Tensor]] = []  # each [1, head, token, channel]

    def cache_for(self, rows: Sequence[list[int]], length: int) -> DynamicCache:
        """It covers the first `length` columns of the padded batch.

        A row's padding comes before the start, never after it: ALiBi and sliding windows count
        columns, so a hole would move its tokens apart.
        """
        self._extend_to(rows[0][:length])
        width = max(map(len, rows))
        paddings = torch.tensor([width - len(row) for row in rows])
        return self._cache((torch.arange(length) - paddings[:, None]).clamp(min=0))

    def _extend_to(self, tokens: list[int]) -> None:
        if (known := common_length(self._tokens, tokens)) == len(tokens):
            return
        cache = self._cache(torch.arange(known)[None])
        ids = torch.tensor([tokens[known:]], device=self._network.device)
        self._network.base_model(input_ids=ids, cache=cache, use_cache=True)
        layers: Any = cache.layers
        self._tokens, self._layers = tokens, [(layer.keys, layer.values) for layer in layers]

    def _cache(self, positions: Tensor) -> DynamicCache:
        """Of the tokens at `positions`, [row, column]."""
        cache = DynamicCache()
        for layer, states in enumerate(self._layers if positions.numel() else ()):
            keys, values = (
                part[0][:, positions.to(part.device)].transpose(0, 1) for part in states
            )
            cache.update(keys, values, layer)
        return cache


def _ignores_padding(network: Any) -> bool:
    """Some recurrent models, such as RWKV, take a mask and read the masked tokens all the same."""
    ids = torch.tensor([[0, 0, 5], [6, 7, 5]], device=network.device)
    logits = network(input_ids=ids, attention_mask=(ids == 5).long(), use_cache=False).logits
    # NaN is no evidence of a leak, and each call reports it.
    return torch.allclose(logits[0, -1], logits[1, -1], rtol=0, atol=1e-5, equal_nan=True)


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
