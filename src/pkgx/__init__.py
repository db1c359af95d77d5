"""Measure what a language model does when its context contradicts what it knows.

The public API is `run`, `status`, `load`, the errors below, `answers.grade`,
`answers.same_entity`, and what `pkgx.plugins` exports. Everything else is internal, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pkgx.core.errors import InputError, PkgxError, RunError

if TYPE_CHECKING:
    from pkgx import answers
    from pkgx.api import load, run, status

__version__ = "0.1.0"
__all__ = ["InputError", "PkgxError", "RunError", "answers", "load", "run", "status"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `pkgx --help` stays quick."""
    if name == "answers":
        return import_module("pkgx.answers")
    if name in ("compare", "load", "run", "status", "sweep"):
        return getattr(import_module("pkgx.api"), name)
    raise AttributeError(f"module 'pkgx' has no attribute {name!r}")
