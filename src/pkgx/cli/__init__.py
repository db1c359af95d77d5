"""The command line: arguments and messages. Each command imports what it needs when it runs."""

import _thread
import atexit
import errno
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import FrameType

from pkgx.cli.commands import app
from pkgx.core.errors import PkgxError
from pkgx.core.terminal import complain, log_to_stderr

_SECONDS_TO_STOP = 2


def main() -> None:
    atexit.register(gc.freeze)  # or Python searches every module for garbage as it exits
    signal.signal(signal.SIGTERM, _interrupt)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, as by `>&-`
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    log_to_stderr()
    try:
        app(prog_name="pkgx")
    except PkgxError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space" if is_full else "Fix that"
        _fail(f"{error.strerror or error}{where}. {remedy}, and the same command resumes.", 1)
    except SystemExit as stop:
        if stop.code == 130:
            complain("\ninterrupted; the same command resumes")
        raise


def _fail(message: str, code: int) -> None:
    complain(f"error: {message}")
    sys.exit(code)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """A scheduler's SIGTERM stops a run as cleanly as Ctrl-C does.

    asyncio holds a first interrupt back until the work next waits, which a long computation never
    does. A user then presses Ctrl-C again. A scheduler does not, so a timer does it instead.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        raise KeyboardInterrupt
    handler(signal.SIGINT, frame)  # it returns only inside asyncio

    import asyncio

    again = threading.Timer(_SECONDS_TO_STOP, _thread.interrupt_main)
    again.daemon = True
    again.start()
    with suppress(RuntimeError):  # the loop has just ended
        asyncio.get_running_loop().call_soon_threadsafe(again.cancel)
