"""Short names for a sweep's values, fit for a folder's name and for a page that is shared."""

import re
from collections.abc import Sequence

from pkgx.config.dotted import Override
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.models.backend import ModelSettings

_MODELS = [key + suffix for key in ROLES.values() for suffix in ("", ".name")]
_LONGEST_LABEL = 40
_DEEPEST = 4  # the most parts of a path in a label
_HOST = re.compile(r"\w+://(?:[^/]*@)?([^/?#]*)")


def labels_of(key: str, values: Sequence[Override]) -> list[str]:
    """A path or a model goes by its last part, or by as many as set it apart from the others.

    Where nothing that may be shown does, the label ends in the value's place in the list.
    """
    given = [value.value for value in values]
    described = [_described(value) for value in given]
    if len({digest(value) for value in described}) < len(values):
        raise InputError(
            f"{values[0].place}: sweep {key} lists a value twice"
            + (", or two models of one name" if key in _MODELS else "")
        )
    names = [value.name if isinstance(value, ModelSettings) else value for value in given]
    attempts = [
        [_label(_without_shared(value, own), key in _MODELS, depth) for value in own]
        for depth in range(1, _DEEPEST + 1)
        for own in (names, described)
    ]
    labels = [
        next(
            (own[index] for own in attempts if _is_distinct(own[index], own)),
            f"{attempts[0][index]}~{index + 1}",
        )
        for index in range(len(values))
    ]
    return [
        label if _is_distinct(label, labels) else f"{label}~{place}"
        for place, label in enumerate(labels, 1)
    ]


def slug(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)


def _is_distinct(label: str, labels: Sequence[str]) -> bool:
    """Some file systems ignore case."""
    return bool(label) and [other.casefold() for other in labels].count(label.casefold()) == 1


def _described(value: object) -> object:
    if isinstance(value, ModelSettings):
        return value.model_dump(mode="json", exclude_defaults=True)
    return value


def _without_shared(value: object, values: Sequence[object]) -> object:
    """An entry that every mapping has tells nothing, and may be a credential."""
    if not isinstance(value, dict):
        return value
    mappings = [other if isinstance(other, dict) else {} for other in values]
    return {
        name: _without_shared(item, [other.get(name) for other in mappings])
        for name, item in value.items()
        if name == "name" or not all((name, item) in other.items() for other in mappings)
    }


def _label(value: object, is_model: bool, depth: int) -> str:
    label, half = slug(_words(value, is_model, depth)), _LONGEST_LABEL // 2 - 1
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}..{label[-half:]}"


def _words(value: object, is_model: bool, depth: int) -> str:
    if isinstance(value, dict):
        return "+".join(
            ("" if is_model and name == "name" else f"{name}-") + _words(item, False, depth)
            for name, item in value.items()
        )
    if isinstance(value, list):
        return "+".join(_words(item, False, depth) for item in value)
    if address := _HOST.match(str(value)):
        return address[1]  # a gateway's path may hold an account or a token
    return "null" if value is None else "/".join(str(value).rstrip("/").split("/")[-depth:])
