"""Running many coroutines at once, with their results in a fixed order."""

import asyncio
import atexit
import gc
import os
import signal
import threading
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from pkgx.core.progress import Advance, uncounted

Result = TypeVar("Result")

_PARTIAL_COLLECTIONS = 500  # between two full ones; Python's own number is 10
_BACKLOG = 8  # finished results that may wait behind a slow one, in windows
# By process, since a forked one cannot use its parent's. Each is locked while it has a job.
_loops = defaultdict[int, list[tuple[asyncio.AbstractEventLoop, threading.Lock]]](list)


async def in_order(
    jobs: Iterable[Coroutine[Any, Any, Result]], window: int, advance: Advance = uncounted
) -> AsyncGenerator[Result, None]:
    """Keep `window` jobs running, and yield their results in the jobs' order.

    A job is counted with `advance` when it ends, which may be long before its turn.
    """
    started: deque[asyncio.Task[Result]] = deque()
    free = asyncio.Semaphore(window)

    def on_end(_: object) -> None:
        free.release()
        advance(1)

    try:
        for job in jobs:
            started.append(task := asyncio.create_task(job))
            task.add_done_callback(on_end)
            await free.acquire()
            while started and (started[0].done() or len(started) >= window * _BACKLOG):
                yield await started.popleft()
        while started:
            yield await started.popleft()
    finally:
        await _cancel(started)


async def together(jobs: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Like `asyncio.gather`, but no job outlives a failure."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return [await task for task in tasks]
    except BaseException:
        await _cancel(tasks)
        raise


def wait_for(job: Coroutine[Any, Any, Result]) -> Result:
    """Like `asyncio.run`, but one job after another gets the same loop.

    A user's async function may hold a client, a semaphore or a task, which belongs to its loop.
    """
    with _idle_loop() as loop, seldom_collecting():
        task = loop.create_task(job)
        try:
            with _cancelled_by_ctrl_c(task):
                _run(loop, asyncio.wait([task]))
        finally:
            if left := [
                other for other in asyncio.all_tasks(loop) if other is task or _is_ours(other)
            ]:
                _run(loop, _cancel(left))
    return task.result()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A run keeps many records, and each full garbage collection would search them all again.

    Young objects are collected as often as ever, since a user's garbage may hold large tensors.
    """
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], _PARTIAL_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _idle_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """The first one. More are needed only for jobs that overlap, as `grade` inside a run does."""
    loops = _loops[os.getpid()]
    while not (idle := next((pair for pair in loops if pair[1].acquire(blocking=False)), None)):
        loops.append((new := asyncio.new_event_loop(), threading.Lock()))
        atexit.register(new.close)
    loop, lock = idle
    try:
        yield loop
    finally:
        if not loop.is_running():  # or Ctrl-C was pressed until its thread was left behind
            lock.release()


def _run(loop: asyncio.AbstractEventLoop, job: Coroutine[Any, Any, object]) -> None:
    if asyncio._get_running_loop() is None:
        loop.run_until_complete(job)
    else:  # a notebook has a loop of its own, and a thread can run only one
        with ThreadPoolExecutor(1) as pool:
            pool.submit(loop.run_until_complete, job).result()


@contextmanager
def _cancelled_by_ctrl_c(task: asyncio.Task[Any]) -> Iterator[None]:
    """The task saves its work, and then `KeyboardInterrupt` comes. A second press cuts in."""
    presses = 0

    def on_press(*_: object) -> None:
        nonlocal presses
        if (presses := presses + 1) > 1:
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(task.cancel)

    handler = signal.getsignal(signal.SIGINT)
    # A running loop's own handler would only cancel a task that is blocked until this one ends.
    is_free = handler is signal.default_int_handler or asyncio._get_running_loop()
    if not (
        is_free and callable(handler) and threading.current_thread() is threading.main_thread()
    ):
        yield
        return
    signal.signal(signal.SIGINT, on_press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if presses:
        raise KeyboardInterrupt


def _is_ours(task: asyncio.Task[Any]) -> bool:
    frame = getattr(task.get_coro(), "cr_frame", None)
    return frame is not None and str(frame.f_globals.get("__name__")).startswith("pkgx.")


async def _cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
