"""Running many coroutines at once, with their results in a fixed order."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pkgx.core.progress import Advance, uncounted

Result = TypeVar("Result")

_BACKLOG = 8  # finished results that may wait behind a slow one, in windows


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
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook has a loop of its own, which cannot be entered twice
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, job).result()
    return asyncio.run(job)


async def _cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
