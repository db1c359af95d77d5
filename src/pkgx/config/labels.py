"""Short names for a sweep's values, fit for a folder's name."""

import re
from collections.abc import Sequence

from pkgx.config.dotted import Override
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.models.backend import ModelSettings

_MODELS = [key + suffix for key in ROLES.values() for suffix in ("", ".name")]
_LONGEST_LABEL = 40


def labels_of(key: str, values: Sequence[Override]) -> list[str]:
    """Where a short label would be cut, or would stand for two values, it ends in a digest."""
    labels = [slug(_words(one.value, key in _MODELS)) for one in values]
    folded = [label.casefold() for label in labels]  # as some file systems take names
    found = [
        label
        if folded.count(label.casefold()) == 1 and 0 < len(label) <= _LONGEST_LABEL
        else f"{label[: _LONGEST_LABEL - 7]}~{digest(_described(one.value), length=6)}"
        for label, one in zip(labels, values, strict=True)
    ]
    if len(set(found)) < len(found):
        raise InputError(
            f"{values[0].place}: sweep {key} lists a value twice"
            + ", or two models of one name" * (key in _MODELS)
        )
    return found


def _described(value: object) -> object:
    return value.model_dump(mode="json") if isinstance(value, ModelSettings) else value


def _words(value: object, is_model: bool) -> str:
    if isinstance(value, ModelSettings):
        value = value.name
    if isinstance(value, dict):
        parts = (
            _words(item, True) if is_model and name == "name" else f"{name}-{_words(item, False)}"
            for name, item in value.items()
        )
        return "+".join(parts)
    if isinstance(value, list):
        return "+".join(_words(item, False) for item in value)
    return "null" if value is None else str(value).rstrip("/").rpartition("/")[2]


def slug(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)
