"""The terminal: results on stdout, log lines on stderr."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

log = logging.getLogger("pkgx")

# Controls, marks that reverse text, and what neither UTF-8 nor XML can hold.
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out control characters, so that a model's or a user's text cannot drive a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return printable(text.replace("\t", " ").replace("\n", " "))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@cache
def warn_once(message: str) -> None:
    """For a file that one command reads several times."""
    log.warning("%s", message)


def say(text: str) -> None:
    """Print a result."""
    with _unless_unread(sys.stdout):
        print(printable(text), flush=True)


def say_json(record: object) -> None:
    """Print a result for a script, in ASCII alone."""
    say(json.dumps(record, indent=2))


def complain(text: str) -> None:
    """Print a line to stderr without tearing a progress bar."""
    from tqdm import tqdm

    with _unless_unread(sys.stderr):
        tqdm.write(printable(text), file=sys.stderr)


@contextmanager
def _unless_unread(stream: TextIO) -> Iterator[None]:
    """Ignore a closed pipe, so that `pkgx run | head` does not fail the run."""
    try:
        yield
    except OSError as error:
        # Or Python would try to write the same text again as it exits.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A plain table. The first `left` columns align left, and the others right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for index in range(len(rows[0])):
        table.add_column(justify="left" if index < left else "right")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))  # rich reads a str as markup
    lines = Console(width=sys.maxsize).render_lines(table, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        complain(prefix + record.getMessage())


def log_to_stderr() -> None:
    """Show the `pkgx` logger's lines."""
    log.handlers = [_Handler()]
    log.setLevel(logging.INFO)
