"""A run keeps its settings, and copies of the files that they name, so that its folder can move."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import yaml

from pkgx.config.experiment import Experiment
from pkgx.config.load import config_from, read_config
from pkgx.config.settings import ROLES, Config
from pkgx.core.errors import InputError
from pkgx.core.files import contents, file_digest
from pkgx.core.resources import bundled
from pkgx.design.languages import bundled_file, load_language
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.inputs.grids import MAX_BYTES
from pkgx.inputs.packed import suffix_of
from pkgx.inputs.text import read_bytes
from pkgx.inputs.yaml import Document
from pkgx.store.migrations import FIRST_DEFAULTS, schema_of, upgrade
from pkgx.store.outputs import Outputs, refuse_linked_folders

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def read_settings(path: Path) -> Document:
    """Any config file. One that a run has saved keeps the defaults of the pkgx that saved it."""
    marks_of_a_run = (path.parent / "manifest.json", path.parent / "inputs" / "prompts.yaml")
    is_stored = path.name == "config.yaml" and any(mark.exists() for mark in marks_of_a_run)
    return _upgraded(read_config(path), is_stored)


def stored_config(folder: Path) -> Config | None:
    """The settings that a run folder holds, if it holds any that can be read."""
    try:
        return config_from(_upgraded(read_config(folder / "config.yaml"), is_stored=True))
    except InputError:
        return None


def with_first_defaults(config: Config) -> Experiment:
    """The same models, with every setting at the value that pkgx used before it existed."""
    models = {  # not validated, since a plug-in's backend may have settings with no default
        key: type(model).model_construct(name=model.name)
        for role, key in ROLES.items()
        if (model := config.model_as(role))
    }
    return _first_defaults().with_config(**models)


@cache
def _first_defaults() -> Experiment:
    config = config_from(_upgraded(read_config(None), is_stored=True))
    rules = load_rules(bundled("data/rules.yaml"), config.articles)
    return Experiment(config, rules, load_prompts())


def with_defaults_of(stored: Config, experiment: Experiment) -> Experiment:
    """An earlier release's prompts, and its value wherever a changed default was left to apply."""
    config = experiment.config
    kept: dict[str, Any] = {
        key: getattr(stored, key) for key in {"articles", "judge"} - config.model_fields_set
    }
    for name, keys in FIRST_DEFAULTS.items():
        section = getattr(config, name)
        old = getattr(stored, name).model_dump(include=set(keys) - section.model_fields_set)
        kept[name] = section.model_copy(update=old)
    table, facts = config.table, config.graph.facts
    if facts and stored.graph.facts and file_digest(facts) == file_digest(stored.graph.facts):
        chosen = {key: getattr(table, key) for key in table.model_fields_set}
        columns = stored.table.columns | table.columns
        kept["table"] = stored.table.model_copy(update=chosen | {"columns": columns})
    config = config.model_copy(update=kept)
    rules = load_rules(config.rules or bundled_file(config.language, "rules"), config.articles)
    return Experiment(
        config, rules, load_prompts(stored.prompts, config.prompts), experiment.language
    )


def _upgraded(document: Document, is_stored: bool) -> Document:
    """Version 1 has no `schema`. Nor has a user's own config, which gets today's defaults."""
    assumed = "pkgx.config/1" if is_stored else schema_of("config")
    try:
        _, document.data = upgrade("config", {"schema": assumed} | document.data)
    except ValueError as error:
        raise InputError(f"{document.place(('schema',))}: {error}") from None
    return document


def save_experiment(experiment: Experiment, folder: Path) -> None:
    save_files(unsaved_files(experiment, folder), folder)


def save_files(files: Mapping[str, bytes], folder: Path) -> None:
    with Outputs(folder) as outputs:
        for name, text in files.items():
            outputs.write(name, text)


def unsaved_files(experiment: Experiment, folder: Path) -> dict[str, bytes]:
    """The contents of each file that the folder lacks, or that says something else there.

    A file that says the same in other words is left alone, comments and all.
    """
    config, files = experiment.config, {}

    def copy(name: str, text: str, meaning: object, read: Callable[[Path], object]) -> Path:
        path = folder / name
        with suppress(InputError):
            if contents(path) == text.encode() or (path.is_file() and read(path) == meaning):
                return path
        refuse_linked_folders(folder, name)
        files[name] = text.encode()
        return path

    read_rules = partial(load_rules, articles=config.articles)
    rules = _as_yaml(experiment.rules.model_dump(mode="json", exclude_defaults=True))
    # Whole, since the bundled prompts stand in for whatever a file leaves out.
    prompts = _as_yaml(experiment.prompts.model_dump(mode="json"))
    copies: dict[str, object] = {
        "rules": copy("inputs/rules.yaml", rules, experiment.rules, read_rules),
        "prompts": copy("inputs/prompts.yaml", prompts, experiment.prompts, load_prompts),
    }
    if experiment.language and isinstance(config.language, Path):
        words = _as_yaml(experiment.language.model_dump(mode="json", exclude_defaults=True))
        copies["language"] = copy("inputs/language.yaml", words, experiment.language, load_language)
    if source := config.graph.facts:
        # Byte for byte, since the settings in `table` say how to read those bytes.
        name, table = f"inputs/facts{suffix_of(source)}", read_bytes(source, MAX_BYTES)
        if contents(folder / name) != table:
            refuse_linked_folders(folder, name)
            files[name] = table
        copies["graph"] = config.graph.model_copy(update={"facts": folder / name})
    data = _portable(config.model_copy(update=copies), folder)
    text = _as_yaml({"schema": schema_of("config")} | data)
    copy("config.yaml", text, data, lambda _: _portable(stored_config(folder), folder))
    return files


def _portable(config: Config | None, folder: Path) -> dict[str, Any]:
    """The settings, with each path relative to the folder."""
    if config is None:
        return {}
    data = config.model_dump(mode="json")
    if config.assistant and config.assistant is config.model:
        data["assistant"] = "same"
    for holder, key in ((data, "rules"), (data, "prompts"), (data["graph"], "facts")):
        holder[key] = holder[key] and Path(os.path.relpath(holder[key], folder)).as_posix()
    if isinstance(config.language, Path):
        data["language"] = Path(os.path.relpath(config.language, folder)).as_posix()
    for key in ("borrow", "cache"):
        data[key] = data[key] and os.path.relpath(Path(data[key]).resolve(), folder.resolve())
    return data


def _as_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
