"""The engine for models such as T5, which read the prompt in an encoder and reply in a decoder.

An encoder reads in both directions, so prompts that start alike share nothing. Only a whole prompt
can be reused, as when it is asked and then scored.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import count, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from pkgx.core.errors import InputError
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.sampling import Draw, batch_key, choose, hand_over
from pkgx.models.local.hardware import send

_Prompt = tuple[int, ...]


def check_runs(network: Any) -> None:
    """Those with experts, such as Switch Transformers, need more than the encoder's output."""
    try:
        EncoderDecoderEngine(network, 0).step([Job([[5, 6]], 2)], 1, meanwhile=lambda: None)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"pkgx cannot run this kind of encoder-decoder, {network.config.model_type}: {error}. "
            "Call its `generate` in a function, and name that as a `py/` model"
        ) from error


class EncoderDecoderEngine:
    def __init__(self, network: Any, cache_bytes: int, most_jobs: int | None = None) -> None:
        self._network, self._most_jobs = network, most_jobs
        self._room = cache_bytes
        self._encoded = OrderedDict[_Prompt, Tensor]()  # the longest unused first
        config = network.generation_config
        starts = (config.decoder_start_token_id, config.bos_token_id)
        # What comes before every reply. BART's decoder is made to say <s> first.
        self._opening = [next(token for token in starts if token is not None)]
        if config.forced_bos_token_id is not None:
            self._opening.append(config.forced_bos_token_id)

    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Run a batch of about `budget` prompt tokens until it ends."""
        batch = sorted(_first_batch(jobs[: self._most_jobs], budget), key=batch_key)
        owners = [job for job in batch for _ in job.rows]  # of each row
        prompts = [tuple(row[: len(row) - len(job.tokens)]) for job in batch for row in job.rows]
        encoded, mask = pad_sequence(self._encode(prompts), batch_first=True), self._mask(prompts)
        new, cache = [self._opening] * len(owners), None
        for place in count():
            output = self._network(
                encoder_outputs=BaseModelOutput(encoded),
                attention_mask=mask,
                decoder_input_ids=send(np.array(new), self._network.device),
                cache=cache,
                use_cache=True,
            )
            # A job has tokens from before if memory ran out in the middle of its reply.
            draws = [
                Draw(job, place, list(rows))
                for job, rows in groupby(range(len(owners)), owners.__getitem__)
                if len(job.tokens) == place
            ]
            chosen = choose(draws, output.logits[:, -1].float()) if draws else torch.empty(0)
            meanwhile()
            hand_over(draws, chosen)

            if not (going := [row for row, job in enumerate(owners) if not job.has_ended]):
                return
            cache = output.cache
            if len(going) < len(owners):
                kept = send(np.array(going), mask.device)
                cache.reorder_cache(kept)
                owners, encoded, mask = [owners[row] for row in going], encoded[kept], mask[kept]
            new = [[job.tokens[place]] for job in owners]

    def _encode(self, prompts: Sequence[_Prompt]) -> list[Tensor]:
        """Each one's [token, channel]."""
        known = self._encoded
        if new := [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]:
            width = max(map(len, new))
            ids = np.array([[*prompt, *[0] * (width - len(prompt))] for prompt in new])
            output = self._network.get_encoder()(
                input_ids=send(ids, self._network.device), attention_mask=self._mask(new)
            )
            for prompt, states in zip(new, output.last_hidden_state, strict=True):
                known[prompt] = states[: len(prompt)].to(self._network.device, copy=True)
                self._room -= known[prompt].nbytes
        for prompt in prompts:
            known.move_to_end(prompt)
        found = [known[prompt] for prompt in prompts]
        while self._room < 0:
            self._room += known.popitem(last=False)[1].nbytes
        return found

    def _mask(self, prompts: Sequence[_Prompt]) -> Tensor:
        """The padding is on the right."""
        lengths = np.array([[len(prompt)] for prompt in prompts])
        return send((np.arange(lengths.max()) < lengths).astype(np.int64), self._network.device)


def _first_batch(jobs: Sequence[Job], budget: int) -> Sequence[Job]:
    rows = width = 0
    for taken, job in enumerate(jobs):
        rows, width = rows + len(job.rows), max(width, job.longest)
        if taken and rows * width > budget:
            return jobs[:taken]
    return jobs
