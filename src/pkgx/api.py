"""pkgx from Python."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pkgx.config.dotted import Override
from pkgx.core.concurrency import wait_for
from pkgx.core.errors import InputError
from pkgx.models.backend import ModelSettings
from pkgx.pipeline.command import Command
from pkgx.pipeline.opening import distrusted_roles, open_finished, open_run
from pkgx.pipeline.runner import run_stages
from pkgx.pipeline.survey import survey
from pkgx.stages.table import BY_NAME
from pkgx.store import jsonl
from pkgx.store.folder import ARTIFACTS

if TYPE_CHECKING:
    import pandas as pd

Overrides = Mapping[str, object] | Sequence[str]


def run(
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    stage: str | None = None,
    overrides: Overrides = (),
    force: bool = False,
    same_model: bool = False,
    model: str | ModelSettings | None = None,
) -> Path:
    """Run all six stages, or one `stage` and what it needs, and return the run folder.

    `overrides` maps dotted keys to values, or lists `KEY=VALUE` strings as `--set` takes them.
    `same_model` says that a served model is the same one, although its address or name changed.
    `model` replaces the config's: a name, or what `from_transformers` or `from_function` returns.
    """
    if stage is not None and stage not in BY_NAME:
        raise InputError(f"unknown stage {stage!r}; there are {', '.join(BY_NAME)}")
    settings = [*_listed(overrides), *_listed({} if model is None else {"model": model})]
    folder, experiment = open_run(config, None if out is None else Path(out), settings)
    command = Command(stage, force, same_model, distrusted_roles(config, folder))
    wait_for(run_stages(folder, experiment, command))
    return folder.path


def _listed(overrides: Overrides) -> Sequence[str | Override]:
    if not isinstance(overrides, Mapping):
        return overrides
    return [
        Override(key, value, key)
        if isinstance(value, ModelSettings)
        else f"{key}={json.dumps(value, default=str, ensure_ascii=False)}"
        for key, value in overrides.items()
    ]


def status(out: str | Path) -> dict[str, str]:
    """Each stage's state: `done`, `supplied`, `partial`, `stale` or `missing`."""
    found = survey(*open_run(None, Path(out), ()))
    return {name: own.state for name, own in found.stages.items()}


def load(out: str | Path, artifact: str) -> "pd.DataFrame":
    """`graphs`, `chains`, `distractors`, `probes` or `scores`, a row for each record."""
    import pandas as pd

    kinds = {name: kind for kind, name in ARTIFACTS.items()}
    if artifact not in kinds:
        raise InputError(f"unknown artifact {artifact!r}; there are {', '.join(kinds)}")
    kind = kinds[artifact]
    folder, _ = open_finished(Path(out), kind)
    rows = [json.loads(jsonl.encode(record)) for record in folder.read(kind)]
    return pd.DataFrame(rows, columns=["schema", *kind.model_fields])
