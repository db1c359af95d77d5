"""What a run took and gave."""

import resource
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from unittest.mock import patch

import torch

from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.worker import Worker

Item = TypeVar("Item")

_KEPT = {"question", "reply", "entity", "confidence"}


@dataclass
class Run:
    answers: dict[str, list[dict[str, Any]]]  # by round
    seconds: float
    cpu_seconds: float
    peak_gb: float
    tokens: dict[str, int]  # counted only for pkgx's own engines

    @property
    def hops(self) -> int:
        return sum(map(len, self.answers.values()))

    @property
    def hops_per_second(self) -> float:
        return self.hops / self.seconds


class Tally:
    """Make one in a new process, before the model loads: peak memory is the process's."""

    def __init__(self) -> None:
        self._start()
        load, submit, close = Checkpoint.load, Worker.submit, Worker.close

        def count(_: object, inputs: Sequence[torch.Tensor]) -> None:
            self._computed += inputs[0].numel()

        def counted_load(*arguments: Any) -> Any:
            network = load(*arguments)
            network.get_input_embeddings().register_forward_pre_hook(count)
            return network

        def counted_submit(worker: Worker, job: Any) -> Any:
            self._jobs.append(job)
            return submit(worker, job)

        def timed_close(worker: Worker) -> None:
            self._closed = time.process_time()
            close(worker)

        patch.object(Checkpoint, "load", counted_load).start()
        patch.object(Worker, "submit", counted_submit).start()
        patch.object(Worker, "close", timed_close).start()

    def from_first(self, grid: Iterable[Item]) -> Iterator[Item]:
        """Counting starts when the first condition is taken, so loading is left out."""
        self._start()
        yield from grid

    def run(self, rounds: Sequence[Any], seconds: float) -> Run:
        cpu_seconds = (self._closed or time.process_time()) - self._cpu
        peak_gb = _peak_bytes() / 1e9
        tree: dict[tuple[int, int], int] = {}
        for row in (row for job in self._jobs for row in job.rows):
            node = -1
            for token in row[:-1]:
                node = tree.setdefault((node, token), len(tree))
        chosen = sum(len(job.tokens) for job in self._jobs)
        tokens = {
            "prompt": sum(len(job.rows[0]) for job in self._jobs) - chosen,
            "chosen": chosen,
            "distinct": len(tree),
            "computed": self._computed,
        }
        return Run(
            {one.id: [hop.model_dump(include=_KEPT) for hop in one.answers] for one in rounds},
            seconds,
            cpu_seconds,
            peak_gb,
            tokens if self._jobs else {},
        )

    def _start(self) -> None:
        self._cpu, self._closed, self._computed = time.process_time(), 0.0, 0
        self._jobs: list[Any] = []


def _peak_bytes() -> int:
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        return torch.cuda.max_memory_allocated()
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
