"""The thread that runs an engine, so that the event loop stays free to save replies and to stop."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, Queue
from typing import Protocol

import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.hardware import out_of_memory
from pkgx.models.local.jobs import Job

_LINGER_SECONDS = 0.004  # calls come in bursts, and one large step is cheaper than two small
_CLOSING_SECONDS = 5


class Engine(Protocol):
    def step(self, jobs: Sequence[Job], budget: int) -> None:
        """Bring the first jobs nearer to their end. If it raises, it can be called again."""


class _Closed(Exception):
    """Unwinds the thread from wherever it is."""


class Worker:
    def __init__(self, load: Callable[["Worker"], Engine], budget: int) -> None:
        self._load = load
        self._budget = budget
        # Not a SimpleQueue: in Python 3.11 its `get` waits for ever if a short timeout has already
        # passed when it looks, which happens on a busy machine.
        self._arrivals: Queue[Job | None] = Queue()
        self._jobs: list[Job] = []
        self._closing = False
        # A daemon, since nothing can interrupt a download of weights.
        self._thread = threading.Thread(target=self._run, name="pkgx-model", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._arrivals.put(job)

    def close(self) -> None:
        self._closing = True
        self._arrivals.put(None)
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
        while not self._arrivals.empty():
            self._receive(timeout=None)
        for job in self._jobs:
            job.outcome.cancel()

    def _serve(self) -> None:
        engine = self._load(self)
        with torch.inference_mode():
            while True:
                self._collect()
                self._step(engine)

    def _fail_every_job(self, error: Exception) -> None:
        while True:
            for job in self._jobs:
                job.end(error)
            self._collect()

    def _collect(self) -> None:
        """Wait until there are open jobs, and the burst that brought them is over."""
        # The callers of jobs that have just ended are about to ask their next questions.
        expecting = not all(job.open for job in self._jobs)
        while True:
            self.stop_if_closing()
            if self._receive(_LINGER_SECONDS if expecting else 0):
                continue
            self._jobs = [job for job in self._jobs if job.open]
            if self._jobs:
                return
            expecting = self._receive(timeout=None)

    def _receive(self, timeout: float | None) -> bool:
        try:
            job = self._arrivals.get(timeout=timeout)
        except Empty:
            return False
        if job:
            self._jobs.append(job)
        return True

    def _step(self, engine: Engine) -> None:
        try:
            engine.step(self._jobs, self._budget)
        except Exception as error:
            if not out_of_memory(error):
                raise
            if self._budget == 1:
                raise RunError(
                    "out of memory even with the smallest batch: lower `cache_gb`, choose a "
                    "smaller `dtype`, or set `device_map: auto`"
                ) from error
            self._budget //= 2
            log.warning("out of memory: going on with %d tokens a step", self._budget)
