"""A config's `sweep`: a point for each combination of the values that it lists."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import combinations, product
from math import prod
from pathlib import Path
from typing import Any

from pkgx.config.dotted import Override, Overrides, apply_override, as_override
from pkgx.config.experiment import Experiment
from pkgx.config.loading import experiment_from, read_config
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.terminal import log
from pkgx.inputs.settings import Settings
from pkgx.inputs.validation import validate
from pkgx.inputs.yaml import Document, Key, as_json
from pkgx.models.backend import ModelSettings

MAX_POINTS = 500
SEEDS = ("seed", "probe.seed")
_MODELS = [key + suffix for key in ROLES.values() for suffix in ("", ".name")]
_LONGEST_LABEL = 40


class SweepSettings(Settings):
    sweep: dict[str, Any] = {}
    """A list of values for each of some dotted keys. `pkgx sweep` runs every combination."""
    share_chains: bool = False
    """Ask every model the chains and distractors of the first, so that they can be compared."""


@dataclass(frozen=True)
class Point:
    values: Mapping[str, object]  # by swept key, for a table
    labels: Mapping[str, str]  # the same in a few characters, unlike the key's other labels
    experiment: Experiment

    @property
    def name(self) -> str:
        """That of its folder. It has no number, so it stays when the sweep gains a value."""
        return ",".join(f"{_slug(key)}={label}" for key, label in self.labels.items())

    @property
    def side(self) -> str:
        """Its name in the comparison, which the points that differ only by seed share."""
        last_words = [key.rpartition(".")[2] for key in self.labels]
        parts = (
            label
            if key in ("model", "model.name")
            else f"{word if last_words.count(word) == 1 else key} {label}"
            for (key, label), word in zip(self.labels.items(), last_words, strict=True)
            if key not in SEEDS
        )
        return ", ".join(parts)


@dataclass(frozen=True)
class Sweep:
    points: Sequence[Point]
    shares_chains: bool


def load_sweep(path: Path, overrides: Overrides = ()) -> Sweep:
    """Every point's settings are checked, so that a typo is not found hours into the sweep."""
    document, changes = read_config(path), [as_override(one) for one in overrides]
    own = Document(str(path), {}, dict(document.places))
    for key in SweepSettings.model_fields:
        if (value := document.data.pop(key, None)) is not None:
            own.data[key] = value
    axes = _axes(validate(SweepSettings, own).sweep, own, path.parent)
    for change in [
        one for one in changes if one.dotted.split(".")[0] in SweepSettings.model_fields
    ]:
        changes.remove(change)
        alone = Document(change.place, {})
        apply_override(change, alone)
        kept = {} if change.dotted == "sweep" else axes
        axes = kept | _axes(validate(SweepSettings, alone).sweep, alone, change.base)
        own.data |= alone.data
    _check(axes, changes, path)
    if "model" in axes and isinstance(model := document.data.get("model"), dict):
        dropped = ", ".join(f"model.{key}" for key in model if key != "name")
        log.warning("sweeping `model` drops %s; to keep them, sweep `model.name`", dropped)
    labels = {key: _labels(key, values) for key, values in axes.items()}
    points = []
    for indices in product(*(range(len(values)) for values in axes.values())):
        chosen = {key: axes[key][index] for key, index in zip(axes, indices, strict=True)}
        # `model` comes before `model.dtype`, which it would otherwise replace.
        ordered = sorted([*changes, *chosen.values()], key=lambda one: one.dotted.count("."))
        fresh = [one._replace(value=_copy(one.value)) for one in ordered]
        points.append(
            Point(
                {key: _for_table(one.value) for key, one in chosen.items()},
                {key: labels[key][index] for key, index in zip(axes, indices, strict=True)},
                experiment_from(deepcopy(document), fresh),
            )
        )
    for one, other in combinations(points, 2):
        if one.experiment.config == other.experiment.config:
            raise InputError(f"{path}: the points {one.name} and {other.name} are the same")
    return Sweep(points, validate(SweepSettings, own).share_chains)


def _axes(block: Mapping[str, Any], document: Document, base: Path) -> dict[str, list[Override]]:
    axes: dict[str, list[Override]] = {}
    for key, values in _leaves(block, ("sweep",)):
        dotted, place = ".".join(map(str, key[1:])), document.place(key)
        if not isinstance(values, list) or not values:
            raise InputError(f"{place}: sweep {dotted} needs a list of values, as in [0, 0.3]")
        if dotted in axes:
            raise InputError(f"{place}: the sweep has the key {dotted!r} twice")
        axes[dotted] = [Override(dotted, value, place, base) for value in values]
    return axes


def _leaves(block: Mapping[str, Any], above: Key) -> Iterator[tuple[Key, object]]:
    for name, value in block.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _check(axes: Mapping[str, list[Override]], changes: Sequence[Override], path: Path) -> None:
    if not axes:
        raise InputError(
            f"{path} has no `sweep`. Add one, as in `sweep: {{probe.temperature: [0, 0.3]}}`"
        )
    if (count := prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"{path}: the sweep has {count:,} points, over the limit of {MAX_POINTS}")
    for change in changes:
        if change.dotted in axes:
            raise InputError(
                f"{change.place}: {change.dotted} is swept. To change its values, set "
                f"sweep.{change.dotted} to a list."
            )


def _copy(value: object) -> object:
    """Loading a config changes its mappings. A model in memory must stay the very same."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _for_table(value: object) -> object:
    value = value.name if isinstance(value, ModelSettings) else as_json(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _labels(key: str, values: Sequence[Override]) -> list[str]:
    """Where a short label would be cut, or would stand for two values, it ends in a digest."""
    labels = [_slug(_words(one.value, key in _MODELS)) for one in values]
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


def _slug(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)
