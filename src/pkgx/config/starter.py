"""Every setting as a list, for the config that `pkgx init` writes and for the reference."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from pkgx.config.load import find_config, load_experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.files import write_file
from pkgx.core.resources import bundled
from pkgx.design.languages import bundled_file


class Setting(NamedTuple):
    key: str
    default: str
    meaning: str


def settings_of(kind: type[BaseModel], prefix: str = "") -> Iterator[Setting]:
    for name, field in kind.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings_of(type(field.default), f"{prefix}{name}.")
            continue
        default = "(required)"
        if not field.is_required():
            listed = yaml.safe_dump(
                [to_jsonable_python(field.get_default(call_default_factory=True))],
                default_flow_style=True,
                width=10_000,
                sort_keys=False,
            )
            default = listed.strip()[1:-1]
        yield Setting(f"{prefix}{name}", default, " ".join((field.description or "").split()))


def write_starter(preset: str, out: Path, rules: bool, prompts: bool, force: bool) -> list[Path]:
    source = find_config(preset)
    config, settings = source.read_text(encoding="utf-8"), load_experiment(source).config
    files = {}
    if (table := settings.graph.facts) and table.is_relative_to(bundled("data")):
        files[out / table.name] = table.read_text(encoding="utf-8")
        config = config.replace(f"../data/facts/{table.name}", table.name)
    for name, is_wanted in (("rules", rules), ("prompts", prompts)):
        if is_wanted:
            files[out / f"{name}.yaml"] = bundled_file(settings.language, name).read_text("utf-8")
            config += f"{name}: {name}.yaml\n"
    config += "\n# Every setting, with its default. A key works here, or after --set, as it is.\n"
    for setting in settings_of(Config):
        config += f"#\n# {setting.key}: {setting.default}\n#     {setting.meaning}\n"
    files = {out / "pkgx.yaml": config} | files
    for path in files:
        if path.exists() and not force:
            raise InputError(f"{path} exists; add --force to replace it")
    for path, text in files.items():
        write_file(path, text)
    return list(files)
