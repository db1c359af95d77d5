"""YAML without its surprises: no guessed types, no duplicate keys, and errors with a place."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from pkgx.core.errors import InputError
from pkgx.inputs.text import MEGABYTE, read_text

MAX_BYTES = 4 * MEGABYTE
MAX_DEPTH = 32
MAX_VALUES = 200_000  # with aliases expanded

Key = tuple[str | int, ...]


class Plain(str):
    """An unquoted scalar. It stays text, as `NO` and `1984` must, unless a field wants a number."""


def as_json(value: object) -> object:
    """Give unquoted scalars their JSON types, for free-form settings that have no schema."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if not isinstance(value, Plain):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", value)
    return json.loads(value) if is_number else str(value)


@dataclass
class Document:
    """Parsed YAML that remembers where each value came from."""

    source: str
    data: Any = None
    places: dict[Key, str] = field(default_factory=dict)

    def place(self, key: Key) -> str:
        """Where `key`, or else its nearest ancestor, was written."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, self.source)


def read_yaml(path: Path) -> Document:
    # Text pasted from a web page has no-break spaces, which look like any other.
    return parse_yaml(read_text(path, MAX_BYTES).replace("\u00a0", " "), str(path))


def parse_yaml(text: str, source: str) -> Document:
    document = Document(source)
    try:
        _check_depth(text, source)
        root = yaml.compose(text, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        problem = ", ".join(filter(None, (error.context, error.problem)))
        if mark and "\t" in "".join(text.split("\n")[mark.line : mark.line + 1]):
            problem += " (indent with spaces, not tabs)"
        raise InputError(f"{source}{line}: not valid YAML: {problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from None
    if root is not None:
        document.data = _Builder(document).build(root, ())
    return document


def _check_depth(text: str, source: str) -> None:
    """Composing recurses, so the depth is checked on the flat stream of events first."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise InputError(f"{source}: nested deeper than the limit of {MAX_DEPTH} levels")


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = 0

    def build(self, node: yaml.Node, key: Key) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or len(key) > MAX_DEPTH:
            raise InputError(
                f"{self.document.source}: with its aliases expanded, it is over the limit of "
                f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            )
        if key:
            self.document.places.setdefault(key, self._place(node))
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        assert isinstance(node, yaml.ScalarNode)
        if node.style:
            return node.value
        return None if node.value in ("", "~", "null") else Plain(node.value)

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            place = self._place(name_node)
            if not isinstance(name_node, yaml.ScalarNode):
                raise InputError(f"{place}: a key must be text; quote a value that starts with {{")
            name = name_node.value.strip()
            if name in own:
                raise InputError(f"{place}: the key {name!r} appears twice")
            self.document.places[(*key, name)] = place
            value = self.build(value_node, (*key, name))
            if name == "<<" and isinstance(value, dict):
                merged |= value
            else:
                own[name] = value
        return merged | own

    def _place(self, node: yaml.Node) -> str:
        return f"{self.document.source}, line {node.start_mark.line + 1}"
