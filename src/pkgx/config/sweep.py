"""A config's `sweep`: a point for each combination of the values that it lists."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pkgx.config.experiment import Experiment
from pkgx.config.load import experiment_from
from pkgx.config.overrides import Override, Overrides, apply_override, as_override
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
_DEEPEST = 4  # the most parts of a path in a label
_HOST = re.compile(r"\w+://(?:[^/]*@)?([^/?#]*)")


class SweepSettings(Settings):
    sweep: dict[str, Any] = {}
    """The values to try, as in `{probe.temperature: [0, 0.3]}`. Every combination is one run."""
    share_chains: bool = False
    """Give every model the first model's chains and distractors, so that results can be paired."""


@dataclass(frozen=True)
class Point:
    values: Mapping[str, object]  # by swept key, for a table
    labels: Mapping[str, str]  # a short, distinct name for each of those values
    experiment: Experiment

    @property
    def name(self) -> str:
        """That of its folder, unless it has one already."""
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


def load_sweep(document: Document, overrides: Overrides = ()) -> Sweep:
    """Every point's settings are checked, so that a typo is not found hours into the sweep."""
    path = Path(document.source)
    axes, changes, shares_chains = _take_sweep(document, overrides, path.parent)
    _check(axes, changes, path)
    for key, values in axes.items():
        _check_dropped(key, values, document, {*axes, *(change.dotted for change in changes)})
    labels = {key: _labels(key, values) for key, values in axes.items()}
    points = []
    for indices in product(*(range(len(values)) for values in axes.values())):
        chosen = {key: axes[key][index] for key, index in zip(axes, indices, strict=True)}
        # `model` comes before `model.dtype`, which it would otherwise replace.
        ordered = sorted([*changes, *chosen.values()], key=lambda change: change.dotted.count("."))
        fresh = [change._replace(value=_copy(change.value)) for change in ordered]
        experiment = experiment_from(deepcopy(document), fresh)
        if shares_chains and experiment.config.probe.screen is None:
            experiment = experiment.with_probe(screen=True)
        points.append(
            Point(
                {key: _for_table(swept.value) for key, swept in chosen.items()},
                {key: labels[key][index] for key, index in zip(axes, indices, strict=True)},
                experiment,
            )
        )
    return Sweep(points, shares_chains)


def _take_sweep(
    document: Document, overrides: Overrides, base: Path
) -> tuple[dict[str, list[Override]], list[Override], bool]:
    """The swept values, the overrides that are for every point, and `share_chains`."""
    own, changes = Document(document.source, {}, dict(document.places)), []
    for key in SweepSettings.model_fields:
        if (value := document.data.pop(key, None)) is not None:
            own.data[key] = value
    axes = _axes(validate(SweepSettings, own).sweep, own, base)
    for change in map(as_override, overrides):
        if change.dotted.partition(".")[0] not in SweepSettings.model_fields:
            changes.append(change)
            continue
        apply_override(change, alone := Document(change.place, {}))
        kept = {} if change.dotted == "sweep" else axes
        axes = kept | _axes(validate(SweepSettings, alone).sweep, alone, change.base)
        own.data |= alone.data
    return axes, changes, validate(SweepSettings, own).share_chains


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
    for dotted, values in axes.items():
        inside = (key for swept in values for key, _ in _leaves({dotted: swept.value}, ()))
        owned = {dotted, *(".".join(map(str, key)) for key in inside)}
        for other in [*changes, *(own[0] for key, own in axes.items() if key != dotted)]:
            if other.dotted in owned:
                raise InputError(
                    f"{other.place}: {other.dotted} is swept already. To change its values, "
                    f"change the list sweep.{dotted}."
                )


def _check_dropped(
    dotted: str, values: Sequence[Override], document: Document, set_again: Set[str]
) -> None:
    """A swept value replaces the config's whole mapping, as it does after --set."""
    old = document.data
    for key in dotted.split("."):
        old = old.get(key) if isinstance(old, dict) else None
    if not isinstance(old, dict):
        return
    old = {key: value for key, value in old.items() if f"{dotted}.{key}" not in set_again}
    given = [swept.value for swept in values]
    kept = [value if isinstance(value, dict) else {"name": value} for value in given]
    for own in kept if old.get("base_url") else ():
        if str(own.get("name")).startswith("openai/") and "base_url" not in own:
            raise InputError(
                f"{values[0].place}: sweeping `{dotted}` drops the config's {dotted}.base_url, so "
                f"{own['name']} would be asked at OpenAI. Sweep `{dotted}.name` instead, or give "
                "that value its own `base_url`, which is null for OpenAI."
            )
    if dropped := sorted(key for key in old if not all(key in own for own in kept)):
        names = ", ".join(f"{dotted}.{key}" for key in dropped)
        log.warning("sweeping `%s` drops the config's %s; sweep its keys instead", dotted, names)


def _copy(value: object) -> object:
    """Loading a config changes its mappings. A model in memory must stay the very same."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _for_table(value: object) -> object:
    value = value.name if isinstance(value, ModelSettings) else as_json(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _labels(key: str, values: Sequence[Override]) -> list[str]:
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


def _slug(text: str) -> str:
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
    label, half = _slug(_words(value, is_model, depth)), _LONGEST_LABEL // 2 - 1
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
