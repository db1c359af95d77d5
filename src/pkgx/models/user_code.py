"""Importing and calling the functions that a config names as `py/<module>:<function>`."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader
from pathlib import Path
from traceback import StackSummary, TracebackException
from types import ModuleType
from typing import Any

from pkgx.core.errors import InputError, PkgxError, UserCodeError
from pkgx.models.protocol import CallError, Unsupported

_PACKAGE = Path(__file__).parents[1]
_sources: dict[ModuleType, bytes] = {}  # of each module, when it last ran


def imported(name: str, what: str) -> Any:
    """`what` says in a message what the name was taken for, as in "model"."""
    module, _, path = name.removeprefix("py/").partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)  # it stays, since the function may import more as it runs
    invalidate_caches()
    with users_code(name):
        try:
            found: Any = outside_the_loop(partial(_as_it_is_now, module))
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise  # the module is there, and one that it imports is not
            raise InputError(
                f"unknown {what} {name}: there is no module {module} in {here}, nor installed"
            ) from None
    for attribute in path.split("."):
        if (found := getattr(found, attribute, None)) is None:
            raise InputError(f"unknown {what} {name}: {module} has no {path}")
    return found


def risk_of(name: str) -> str:
    """What a stored config would do by naming it."""
    return f"import and run the Python code {name.removeprefix('py/')}"


def _as_it_is_now(name: str) -> ModuleType:
    """In a notebook, an edit would otherwise be ignored, and old replies get the new `version`."""
    module = import_module(name)
    if isinstance(loader := module.__loader__, SourceFileLoader):
        source = loader.get_data(loader.path)
        if _sources.setdefault(module, source) != source:
            # Not `reload`: its bytecode cache misses an edit of the same size in the same second.
            exec(loader.source_to_code(source, loader.path), vars(module))
            _sources[module] = source
    return module


def outside_the_loop(call: Callable[[], Any]) -> Any:
    """Call it as a script would: on this thread, and free to use `asyncio.run` itself.

    Another thread would do for the second, but could not use a SQLite connection from this one.
    """
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        return call()
    finally:
        asyncio._set_running_loop(loop)


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """An exception stops the run, and is shown with the part of its traceback that is not ours."""
    try:
        yield
    except (CallError, Unsupported, PkgxError):
        raise
    except (Exception, SystemExit) as error:
        trace = TracebackException.from_exception(error)
        theirs = [frame for frame in trace.stack if _PACKAGE not in Path(frame.filename).parents]
        while theirs and _is_plumbing(theirs[0].filename):
            del theirs[0]
        trace.stack = StackSummary.from_list(theirs) or trace.stack
        raise UserCodeError(f"{name} failed:\n{''.join(trace.format()).rstrip()}") from error


def _is_plumbing(file: str) -> bool:
    return Path(file).name == "contextlib.py" or "importlib" in file
