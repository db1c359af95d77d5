"""The thread that runs an engine, so that the event loop stays free to save replies and to stop."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Protocol

import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.hardware import out_of_memory
from pkgx.models.local.jobs import Job

_LINGER_SECONDS = 0.004  # calls come in bursts, and one large step is cheaper than two small
_CLOSING_SECONDS = 5
_FIRST_PATIENCE = 16  # steps


class Engine(Protocol):
    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Bring the first jobs nearer to their end. If it raises, it can be called again.

        It calls `meanwhile` once the device has its work, and before it waits for the results.
        """


class Budget:
    """The tokens of a step. It halves when memory runs out, and grows back when it has not."""

    def __init__(self, most: int) -> None:
        self.tokens = self._most = most
        self._patience = self._wait = _FIRST_PATIENCE
        self._has_grown = False

    def shrink(self) -> None:
        if self._has_grown:  # in vain, so the next try waits longer
            self._patience *= 4
        self.tokens, self._wait, self._has_grown = self.tokens // 2, self._patience, False

    def count_step(self) -> None:
        self._wait -= 1
        if not self._wait and self.tokens < self._most:
            self.tokens = min(2 * self.tokens, self._most)
            self._wait, self._has_grown = self._patience, True


class _Closed(Exception):
    """Unwinds the thread from wherever it is."""


class Worker:
    """With `overlap`, callers get their replies while the device runs the next step.

    They then judge them and write their next prompts at no cost in time. That suits a GPU; on a
    CPU they would only take cores from the step.
    """

    def __init__(self, load: Callable[["Worker"], Engine], budget: int, overlap: bool) -> None:
        self._load, self._budget, self._overlap = load, Budget(budget), overlap
        self._arrivals: deque[Job] = deque()
        self._called = threading.Event()
        self._jobs: list[Job] = []
        self._expecting = self._closing = False
        # A daemon, since nothing can interrupt a download of weights.
        self._thread = threading.Thread(target=self._run, name="pkgx-model", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._arrivals.append(job)
        self._called.set()

    def close(self) -> None:
        self._closing = True
        self._called.set()
        self._thread.join(_CLOSING_SECONDS)

    def stop_if_closing(self, *_: object) -> None:
        """As a hook on the network's layers, this ends even a long step at once."""
        if self._closing:
            raise _Closed

    def _run(self) -> None:
        try:
            with suppress(_Closed):
                self._serve()
        except Exception as error:
            with suppress(_Closed):
                self._fail_every_job(error)
        self._deliver()
        for job in (*self._jobs, *self._arrivals):
            job.outcome.cancel()

    def _serve(self) -> None:
        engine = self._load(self)
        with torch.inference_mode():
            while True:
                self._step(engine, self._collect())
                if not self._overlap:
                    self._deliver()

    def _fail_every_job(self, error: Exception) -> None:
        while True:
            for job in self._collect():
                job.end(error)

    def _collect(self) -> list[Job]:
        """Wait until there are open jobs, and the burst that brought them is over."""
        while True:
            self._called.clear()
            self.stop_if_closing()
            if self._expecting:
                time.sleep(_LINGER_SECONDS)
                if self._called.is_set():
                    continue
            self._expecting = False
            while self._arrivals:
                self._jobs.append(self._arrivals.popleft())
            if jobs := [job for job in self._jobs if job.open]:
                return sorted(jobs, key=attrgetter("rank"))
            self._deliver()
            self._expecting = self._called.wait()

    def _deliver(self) -> None:
        ended = [job for job in self._jobs if job.has_ended]
        self._jobs = [job for job in self._jobs if job.open]
        for job in ended:
            job.deliver()
        self._expecting |= bool(ended)  # their callers are about to ask their next questions

    def _step(self, engine: Engine, jobs: Sequence[Job]) -> None:
        budget = self._budget
        try:
            engine.step(jobs, budget.tokens, meanwhile=self._deliver)
            budget.count_step()
        except Exception as error:
            if not out_of_memory(error):
                raise
            if budget.tokens == 1:
                raise RunError(
                    "out of memory even with the smallest batch: lower `cache_gb`, choose a "
                    "smaller `dtype`, or set `device_map: auto`"
                ) from error
            budget.shrink()
            log.warning("out of memory: going on with %d tokens a step for now", budget.tokens)
