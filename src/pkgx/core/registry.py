"""A table of named rows, which other packages can add to through entry points."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from importlib import import_module, metadata
from pathlib import Path
from typing import TypeVar

from pkgx.core.errors import InputError
from pkgx.core.files import file_digest

Row = TypeVar("Row")


class Registry(Mapping[str, Row]):
    """pkgx's own rows, then those of the entry-point `group`, each imported on first use.

    `check` is given a plug-in's name and what it provides, and raises `ValueError` if that is no
    valid row.
    """

    def __init__(
        self, group: str, own: Mapping[str, Row], check: Callable[[str, object], None]
    ) -> None:
        self._group, self._own, self._check = group, own, check
        self._loaded = dict(own)

    def __getitem__(self, name: str) -> Row:
        if name not in self._loaded:
            entry = self.plugins[name]
            try:
                self._check(name, row := entry.load())
            except Exception as error:
                raise InputError(f"{self._describe(entry)} cannot be used: {error!r}") from error
            self._loaded[name] = row
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._own, *self.plugins])

    def __len__(self) -> int:
        return len(self._own) + len(self.plugins)

    @cached_property
    def plugins(self) -> dict[str, metadata.EntryPoint]:
        found: dict[str, metadata.EntryPoint] = {}
        entries = metadata.entry_points(group=self._group)
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name in self._own or entry.name in found:
                raise InputError(f"{self._describe(entry)} has a name that is taken; rename it")
            found[entry.name] = entry
        return found

    def code_digest(self, name: str) -> str | None:
        """A digest of the file that defines a plug-in, so that an edit makes its results stale."""
        if name not in self.plugins or name not in self:
            return None
        file = Path(inspect.getfile(import_module(self.plugins[name].module)))
        return file_digest(file)[:16]

    def lacks(self, name: str) -> str:
        """A message for a name that is not in the table."""
        return (
            f"there is no {name!r}, only {', '.join(self)}. If it comes from a plug-in, install "
            f"the plug-in, which lists it under {self._group}"
        )

    def _describe(self, entry: metadata.EntryPoint) -> str:
        return f"the plug-in `{entry.name} = {entry.value}` of {self._group}"


def check_name(name: str, taken: Collection[str]) -> None:
    """For a row whose name is a level: it becomes part of files' names, and of a cell's address."""
    if not re.fullmatch("[a-z][a-z0-9_-]{0,39}", name):
        raise ValueError("a name is up to 40 lower-case letters, digits, - and _")
    if name in taken:
        raise ValueError(f"the name {name} has a fixed meaning; choose another")
