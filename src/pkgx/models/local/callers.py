"""The coroutines that wait for jobs, as the engine's thread sees them."""

import asyncio
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pkgx.models.local.jobs import Job

_LINGER_SECONDS = 0.004
_TURNS = 16  # of the event loop: more than it takes from a reply to the round's next question
_PATIENCE_SECONDS = 2  # for a loop that is blocked, or was left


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
