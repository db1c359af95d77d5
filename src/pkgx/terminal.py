"""The terminal: results on stdout, log lines and progress on stderr."""

import logging
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

log = logging.getLogger("pkgx")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 30


def printable(text: str) -> str:
    """Spell out control characters, so that a model's or a user's text cannot drive a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(text: str) -> None:
    """Print a result."""
    print(printable(text))


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A plain table. The first `left` columns align left, and the others right."""
    cells = [[printable(" ".join(cell.split("\n"))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = (
        (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in aligned)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + printable(record.getMessage()), file=sys.stderr)


def log_to_stderr() -> None:
    """Show the `pkgx` logger's lines without tearing a progress bar."""
    log.handlers = [_Handler()]
    log.setLevel(logging.INFO)


@contextmanager
def progress(label: str, total: int, unit: str) -> Iterator[Callable[[], object]]:
    """Yield a function to call after each item: a bar in a terminal, plain lines in a log file."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=total, desc=label, unit=f" {unit}", leave=False, smoothing=0.02) as bar:
            yield bar.update
        return

    done, started, is_over = 0, time.monotonic(), threading.Event()

    def advance() -> None:
        nonlocal done
        done += 1

    def keep_logging() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LOG_LINES):
            seconds = time.monotonic() - started
            log.info("%s: %d of %d %s after %.0f s", label, done, total, unit, seconds)

    threading.Thread(target=keep_logging, daemon=True).start()
    try:
        yield advance
    finally:
        is_over.set()
