"""Measure what a language model does when its context contradicts what it knows.

The public API is the names in `__all__`, `answers.grade`, `answers.same_entity`, and what
`pkgx.plugins` exports. Everything else is internal, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pkgx.core.errors import InputError, PkgxError, RunError, UserCodeError

if TYPE_CHECKING:
    from pkgx import answers
    from pkgx.api import compare, load, run, status, sweep
    from pkgx.models.custom.wrapping import from_function, from_model, from_transformers
    from pkgx.models.protocol import CallError, Model, Reply, Request

__version__ = "0.2.0"
__all__ = [
    "CallError",
    "InputError",
    "Model",
    "PkgxError",
    "Reply",
    "Request",
    "RunError",
    "UserCodeError",
    "answers",
    "compare",
    "from_function",
    "from_model",
    "from_transformers",
    "load",
    "run",
    "status",
    "sweep",
]

_MODULES = {
    "pkgx.api": ("compare", "load", "run", "status", "sweep"),
    "pkgx.models.custom.wrapping": ("from_function", "from_model", "from_transformers"),
    "pkgx.models.protocol": ("CallError", "Model", "Reply", "Request"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `pkgx --help` stays quick."""
    if name == "answers":
        return import_module("pkgx.answers")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'pkgx' has no attribute {name!r}")
