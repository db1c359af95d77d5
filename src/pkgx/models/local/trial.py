"""A short branching batch on the real weights, against a plain forward pass.

An engine's shortcuts hold only if tokens meet nowhere but in attention, and if the logits follow
from the last hidden state as the engine thinks. Trying that at each load needs no list of families.
"""

from typing import Any

import numpy as np
import torch

from pkgx.models.local.hardware import out_of_memory
from pkgx.models.local.jobs import Job
from pkgx.models.local.worker import Engine

# A letter is a token. Each row is a prompt, and then tokens to score.
_ROWS = (("abcdefg", "hijk"), ("abcdl", "mnopqr"), ("abcstuvw", "xyz"))
_BUDGETS = (16, 64)  # two steps, so that the second reads what the first one cached
# Errors are measured against the spread of the logits. A wrong layout gives a third or more.
_TOLERANCE = {torch.float64: 1e-4, torch.float32: 1e-4, torch.float16: 0.01, torch.bfloat16: 0.08}


class Trial:
    def __init__(self, network: Any) -> None:
        vocabulary = network.get_input_embeddings().weight.shape[0]
        # Low ids are common tokens, which every model was trained on.
        drawn = np.random.default_rng(0).integers(min(vocabulary, 5000), size=26).tolist()
        self._rows = [[[drawn[ord(x) - ord("a")] for x in part] for part in row] for row in _ROWS]

        ids = torch.tensor(
            [prompt + scored for prompt, scored in self._rows], device=network.device
        )
        logits = network(input_ids=ids, use_cache=False).logits[:, :-1].float()
        logprobs = logits.log_softmax(-1).gather(2, ids[:, 1:, None].to(logits.device))[..., 0]
        self._expected = [
            value
            for row, (_, scored) in zip(logprobs.tolist(), self._rows, strict=True)
            for value in row[-len(scored) :]
        ]
        self._allowed = _TOLERANCE[network.dtype] * logits.std(-1).mean().item()

    def fault_of(self, engine: Engine) -> str | None:
        """Why it cannot run this network, if it cannot."""
        try:
            error = self._error_of(engine)
        except Exception as failure:  # a network can reject a shortcut in any way
            if out_of_memory(failure):
                raise
            return f"a trial failed with {type(failure).__name__}: {failure}".partition("\n")[0]
        if error <= self._allowed:  # NaN is not
            return None
        return f"a trial's log-probabilities were {error:.2g} from those of a plain forward pass"

    def _error_of(self, engine: Engine) -> float:
        jobs = [Job([[*prompt]], len(scored), forced=scored) for prompt, scored in self._rows]
        budget, rest = _BUDGETS
        while unfinished := [job for job in jobs if not job.has_ended]:
            engine.step(unfinished, budget, meanwhile=lambda: None)
            budget = rest
        if any(job.error for job in jobs):
            return np.nan
        errors = np.concatenate([job.logprobs for job in jobs]) - self._expected
        return float(np.sqrt(np.mean(errors**2)))
