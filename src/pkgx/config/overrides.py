"""Keys such as `probe.temperature`, after `--set` or at the top of a config."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.inputs.yaml import Document, parse_yaml
from pkgx.models.backend import ModelSettings


class Override(NamedTuple):
    dotted: str
    value: object  # as parsed from YAML, or a model's settings
    place: str  # where it was written, for errors
    base: Path = Path()  # what a path in it is relative to


Overrides = Sequence[str | Override]  # a string is KEY=VALUE, as `--set` takes it


def as_override(given: str | Override, flag: str = "--set") -> Override:
    if not isinstance(given, str):
        return given
    dotted, equals, value = given.partition("=")
    if not equals or not dotted.strip():
        raise InputError(f"{flag} {given}: write KEY=VALUE, as in {flag} probe.temperature=0")
    return Override(dotted.strip(), parse_yaml(value, f"{flag} {dotted}").data, f"{flag} {given}")


def apply_override(override: Override, document: Document) -> None:
    key = tuple(override.dotted.split("."))
    document.places = {at: old for at, old in document.places.items() if at[: len(key)] != key}
    _holder(key, document, override.place)[key[-1]] = override.value


def nest_dotted_keys(document: Document) -> None:
    for dotted in [name for name in document.data if "." in name]:
        key, place = tuple(dotted.split(".")), document.place((dotted,))
        if key in document.places:
            raise InputError(f"{place}: the key {dotted!r} appears twice")
        _holder(key, document, place)[key[-1]] = document.data.pop(dotted)


def _holder(key: tuple[str, ...], document: Document, place: str) -> dict[str, Any]:
    """The mapping that holds the key's last part, made where it is missing."""
    holder: dict[str, Any] = document.data
    for depth, parent in enumerate(key[:-1]):
        child = holder.get(parent)
        if child is None and key[: depth + 1] == ("chains", "counts"):
            child = dict(Config().chains.counts)  # one count changes; the others stay
        if depth == 0 and parent in ("model", "assistant") and isinstance(child, str):
            child = {"name": child}
        if isinstance(child, ModelSettings):
            raise InputError(f"{place}: give a model in memory its options where you wrap it")
        if child is not None and not isinstance(child, dict):
            raise InputError(f"{place}: {parent} holds a value, not further keys")
        holder[parent] = holder = child or {}
    for depth in range(1, len(key) + 1):
        document.places.setdefault(key[:depth], place)
    return holder
