"""The thread that runs an engine, so that the event loop stays free to save replies and to stop."""

import asyncio
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Protocol

import torch

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.precision import exact_kernels
from pkgx.models.local.hardware import out_of_memory
from pkgx.models.local.threads import threads

_LINGER_SECONDS = 0.004
_TURNS = 16  # of the event loop: more than it takes from a reply to the round's next question
_PATIENCE_SECONDS = 2  # for a loop that is blocked, or was left
_CLOSING_SECONDS = 5
_FIRST_PATIENCE = 16  # steps


class Callers:
    def __init__(self) -> None:
        self._arrivals: deque[tuple[Job, asyncio.Future[None]]] = deque()
        self._waiting: dict[Job, asyncio.Future[None]] = {}
        self._called = threading.Event()
        self._expecting = False  # more calls
        self._busy_until = 0.0  # the event loop, with the replies that it was given

    async def wait_for(self, job: Job) -> None:
        """This and `wake` are for the event loop's thread."""
        ended = asyncio.get_running_loop().create_future()
        self._arrivals.append((job, ended))
        self.wake()
        try:
            await ended
        finally:
            job.has_ended = True  # the caller may cancel at any moment
        if job.error:
            raise job.error

    def wake(self) -> None:
        self._called.set()

    def open_jobs(self, stop_if_closing: Callable[[], None]) -> list[Job]:
        """Wait until there are some, and the burst that brought them is over.

        One large step is cheaper than two small ones.
        """
        while True:
            self._called.clear()
            stop_if_closing()
            if self._expecting:
                time.sleep(_LINGER_SECONDS)
                if self._called.is_set() or time.monotonic() < self._busy_until:
                    continue
            self._expecting = False
            self._take_arrivals()
            if jobs := [job for job in self._waiting if not job.has_ended]:
                return jobs
            self.deliver()
            self._expecting = self._called.wait()

    def deliver(self) -> None:
        """Tell the callers of the jobs that have ended. Their next questions are then expected."""
        if ended := [job for job in self._waiting if job.has_ended]:
            self._expecting, self._busy_until = True, time.monotonic() + _PATIENCE_SECONDS
            self._tell(ended, lambda caller: caller.set_result(None))

    def dismiss(self) -> None:
        self.deliver()
        self._take_arrivals()
        self._tell(list(self._waiting), lambda caller: caller.cancel())

    def _take_arrivals(self) -> None:
        while self._arrivals:
            job, caller = self._arrivals.popleft()
            self._waiting[job] = caller

    def _tell(self, jobs: list[Job], news: Callable[[asyncio.Future[None]], object]) -> None:
        """Each event loop is woken once for all its callers."""

        def tell_all(callers: list[asyncio.Future[None]]) -> None:
            for caller in callers:
                if not caller.done():
                    news(caller)
            self._settle(_TURNS)

        by_loop = defaultdict(list)
        for caller in map(self._waiting.pop, jobs):
            by_loop[caller.get_loop()].append(caller)
        for loop, callers in by_loop.items():
            with suppress(RuntimeError):  # the loop is closed, so nobody waits
                loop.call_soon_threadsafe(partial(tell_all, callers))

    def _settle(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._settle, turns - 1)
        else:
            self._busy_until = 0


class Engine(Protocol):
    def step(self, jobs: Sequence[Job], budget: int, meanwhile: Callable[[], None]) -> None:
        """Bring the first jobs nearer to their end. If it raises, it can be called again.

        It calls `meanwhile` once the device has its work, and before it waits for the results.
        """


class StepBudget:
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
        self._load, self._budget, self._overlap = load, StepBudget(budget), overlap
        self._callers = Callers()
        self._closing = False
        # A daemon, since nothing can interrupt a download of weights.
        self._thread = threading.Thread(target=self._run, name="pkgx-model", daemon=True)
        self._thread.start()

    async def submit(self, job: Job) -> None:
        """Return when the job has ended."""
        await self._callers.wait_for(job)

    def close(self, patience: float | None = _CLOSING_SECONDS) -> None:
        self._closing = True
        self._callers.wake()
        self._thread.join(patience)

    def stop_if_closing(self, *_: object) -> None:
        """As a hook on the network's layers, this ends even a long step at once."""
        if self._closing:
            raise _Closed

    def _run(self) -> None:
        try:
            with suppress(_Closed), exact_kernels, threads:
                self._serve()
        except Exception as error:
            with suppress(_Closed):
                self._fail_every_job(error)
        self._callers.dismiss()

    def _serve(self) -> None:
        engine = self._load(self)
        with torch.inference_mode():
            while True:
                jobs = self._callers.open_jobs(self.stop_if_closing)
                threads.fit()
                self._step(engine, sorted(jobs, key=attrgetter("ticket")))
                if not self._overlap:
                    self._callers.deliver()

    def _fail_every_job(self, error: Exception) -> None:
        while True:
            for job in self._callers.open_jobs(self.stop_if_closing):
                job.end(error)

    def _step(self, engine: Engine, jobs: Sequence[Job]) -> None:
        budget = self._budget
        try:
            engine.step(jobs, budget.tokens, meanwhile=self._callers.deliver)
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
