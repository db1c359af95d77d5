"""How many threads torch takes on a CPU: one for each core that no other program is using.

Every operation waits for its slowest thread. So a thread that shares its core with another program
holds all the others up, and two threads are then slower than one.
"""

import math
import threading
import time
from typing import NamedTuple

import joblib
import psutil
import torch

_SECONDS_BETWEEN_LOOKS = 0.25  # the kernel counts a core's time in hundredths of a second
_NOISE = 0.3  # in cores. A program that shares a core with one of our threads gets 0.5


class _Reading(NamedTuple):
    """In seconds, since any start."""

    wall: float
    by_others: float  # the time that other processes ran on our cores
    cores: int


def _reading() -> _Reading:
    cores = psutil.cpu_times(percpu=True)
    if hasattr(process := psutil.Process(), "cpu_affinity"):
        cores = [cores[core] for core in process.cpu_affinity() if core < len(cores)]
    busy = sum(core.user + core.system + getattr(core, "nice", 0) for core in cores)
    return _Reading(time.monotonic(), busy - time.process_time(), len(cores))


class _Threads:
    """While any model of pkgx's is at work. torch's own number, or the user's, is the most."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._before = torch.get_num_threads()
                # torch knows of this process's affinity, but not of a container's quota.
                self._most = self._free = min(self._before, joblib.cpu_count())
                self._last = _reading()
        self.fit()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                torch.set_num_threads(self._before)

    def fit(self) -> None:
        """Set the calling thread's number by what the other programs have lately used."""
        with self._lock:
            if time.monotonic() - self._last.wall >= _SECONDS_BETWEEN_LOOKS:
                then, now = self._last, _reading()
                taken = (now.by_others - then.by_others) / (now.wall - then.wall)
                self._last, self._free = now, now.cores - math.ceil(taken - _NOISE)
            if (fitting := max(min(self._free, self._most), 1)) != torch.get_num_threads():
                torch.set_num_threads(fitting)


threads = _Threads()
