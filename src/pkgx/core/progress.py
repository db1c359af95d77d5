"""How far a stage is, and how long the rest may take: a bar in a terminal, lines in a log file."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from pkgx.core.terminal import log

Advance = Callable[[int], None]  # told how many more units of work are done

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_LOG_LINES = 30
_SMOOTHING = 0.01  # the pace is that of about the last hundred looks that found more work done
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:,} of {total:,} {unit} [{elapsed}{postfix}]"


def uncounted(units: int) -> None:
    """The `Advance` of a caller that shows no progress."""


@contextmanager
def progress(
    label: str, total: int, unit: str, is_warming_up: Callable[[], bool] = lambda: False
) -> Iterator[Advance]:
    """A thread shows the count, so that it is seen even while the event loop is busy."""
    with Path(os.devnull).open("w") as nowhere:
        screen = sys.stderr if sys.stderr.isatty() else nowhere
        work, is_over = Progress(label, total, unit, is_warming_up, screen), threading.Event()

        def keep_looking() -> None:
            while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
                work.look()

        thread = threading.Thread(target=keep_looking, name="pkgx-progress", daemon=True)
        thread.start()
        try:
            yield work.advance
        finally:
            is_over.set()
            thread.join()
            work.bar.close()


class Progress:
    """A count of finished work. Its bar measures the pace, even where it is not on a screen."""

    def __init__(
        self, label: str, total: int, unit: str, is_warming_up: Callable[[], bool], screen: TextIO
    ) -> None:
        self.label, self.total, self.done = label, total, 0
        self._is_warming_up, self._is_logged = is_warming_up, screen is not sys.stderr
        self._last_log_line = 0.0
        self.bar = tqdm(
            desc=label,
            total=max(total, 1),  # with 0, tqdm would give the format None for it
            unit=unit,
            file=screen,
            leave=False,
            miniters=1,
            smoothing=_SMOOTHING,
            bar_format=_BAR,
            disable=False,  # whatever TQDM_DISABLE says, which is meant for other libraries' bars
        )

    def advance(self, units: int) -> None:
        self.done += units

    def look(self) -> None:
        """Show how far the work is, and the time left once the pace is known."""
        bar, done = self.bar, min(self.done, self.total)  # past its total, tqdm forgets it
        if not bar.n or self._is_warming_up():
            # These do not set the pace. Cached replies are far quicker than what follows, loading
            # weights is far slower, and a local model's first batch ends all at once.
            bar.n = bar.last_print_n = done
            bar.last_print_t = time.time()
        bar.update(done - bar.n)
        rate, seconds = bar.format_dict["rate"], bar.format_dict["elapsed"]
        left = ""
        if rate and done < self.total:
            left = f"about {duration(max((self.total - done) / rate, 1))} left"
        bar.set_postfix_str(left)
        if self._is_logged and seconds - self._last_log_line >= _SECONDS_BETWEEN_LOG_LINES:
            self._last_log_line = seconds
            line = f"{self.label}: {done:,} of {self.total:,} {bar.unit} after {duration(seconds)}"
            log.info("%s", f"{line}, {left}" if left else line)


def duration(seconds: float) -> str:
    if seconds < 300:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
