"""The command line: arguments and messages. Each command imports what it needs when it runs."""

import errno
import os
import signal
import sys
from types import FrameType

from pkgx.cli.commands import app
from pkgx.errors import PkgxError
from pkgx.terminal import log_to_stderr, printable


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log_to_stderr()
    try:
        app(prog_name="pkgx")
    except PkgxError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space" if is_full else "Mend that"
        _fail(f"{error.strerror or error}{where}. {remedy}, and the same command resumes.", 1)
    except SystemExit as stop:
        if stop.code == 130:
            print("\ninterrupted; the same command resumes", file=sys.stderr)
        raise


def _fail(message: str, code: int) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(code)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A scheduler's SIGTERM stops a run as cleanly as Ctrl-C does."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        raise KeyboardInterrupt
    handler(signal.SIGINT, frame)
