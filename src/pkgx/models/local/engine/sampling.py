"""From logits to the next token of many jobs at once. Nothing here waits for the device."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pkgx.models.local.engine.jobs import Decoding, Job
from pkgx.models.local.hardware import send
from pkgx.models.protocol import RULED_OUT

_CPU_LOGITS_AT_ONCE = 2**18  # few enough to stay in a core's cache


class Draw(NamedTuple):
    """One token of a job."""

    job: Job
    place: int  # in its reply
    sources: Sequence[int]  # for each of the job's rows, where the engine finds its logits


def choose(draws: Sequence[Draw], logits: Tensor) -> Tensor:
    """[draw, its token or that token's log-probability]. A draw's sources are rows of `logits`.

    Neighbours that decode alike are one batch.
    """
    sources = send(np.array([row for draw in draws for row in draw.sources]), logits.device)
    size = max(_CPU_LOGITS_AT_ONCE // logits.shape[1], 1) if logits.is_cpu else len(draws)
    tokens, logprobs, first = [], [], 0
    for _, group in groupby(draws, lambda draw: batch_key(draw.job)):
        while some := list(islice(group, size)):
            rows = len(some) * len(some[0].sources)
            own = logits.index_select(0, sources[first : first + rows])  # a rule may change it
            chosen, scores = _choose_alike(some, own)
            tokens.append(chosen)
            logprob = scores.log_softmax(-1).gather(1, chosen)
            logprobs.append(logprob.clamp(min=RULED_OUT) if some[0].job.mixer else logprob)
            first += rows
    return torch.hstack((torch.cat(tokens), torch.cat(logprobs)))  # float32 holds any id exactly


def batch_key(job: Job) -> tuple[Decoding, bool]:
    """Jobs with equal keys choose their tokens in one batch."""
    return job.decoding, bool(job.forced)


def hand_over(draws: Sequence[Draw], chosen: Tensor) -> None:
    """Give each job its tokens. This is where the host waits for the device."""
    for draw, (token, logprob) in zip(draws, chosen.tolist(), strict=True):
        if not draw.job.has_ended:
            draw.job.take(int(token), logprob)


def _choose_alike(draws: Sequence[Draw], logits: Tensor) -> tuple[Tensor, Tensor]:
    """The tokens, as a column, and the logits of which they get their log-probabilities."""
    (temperature, top_p, tempered, _), is_forced = batch_key(draws[0].job)
    if mixer := draws[0].job.mixer:
        logits = mixer(logits[::2], logits[1::2])
    if is_forced:
        tokens = np.array([[draw.job.forced[draw.place]] for draw in draws])
        return send(tokens, logits.device), logits / temperature if tempered else logits
    if not temperature:
        return _argmax(logits), logits
    # Gumbel-max sampling. Noise belongs to a token, so similar prompts get similar draws.
    size = logits.shape[1]
    noise = torch.stack([_gumbel(draw.job.seed, draw.place, size, logits.device) for draw in draws])
    if top_p < 1:
        noise.masked_fill_(_outside_nucleus(logits / temperature, top_p), -math.inf)
    chosen = _argmax(noise.add_(logits, alpha=1 / temperature))
    return chosen, logits / temperature if tempered else logits


def _argmax(scores: Tensor) -> Tensor:
    if scores.is_cpu:  # torch's uses no vector instructions, and takes ten times as long
        return torch.from_numpy(scores.numpy().argmax(-1, keepdims=True))
    return scores.argmax(-1, keepdim=True)


def _outside_nucleus(logits: Tensor, top_p: float) -> Tensor:
    """All but the likeliest tokens that together reach `top_p`."""
    ordered = logits.sort(descending=True).values
    below = (ordered.softmax(-1).cumsum(-1)[:, :-1] < top_p).sum(-1, keepdim=True)
    return logits < ordered.gather(1, below)


@lru_cache(maxsize=256)  # all the rounds of a chain share their seeds
def _gumbel(seed: int, place: int, size: int, device: torch.device) -> Tensor:
    # Drawn on the CPU, to be the same on every device; and in float64, since a float32 draw is
    # exactly 0 often enough to give some token infinite noise in one step of a few hundred.
    draws = np.random.default_rng([seed % 2**64, place]).standard_exponential(size)
    return send(-np.log(draws).astype(np.float32), device)
