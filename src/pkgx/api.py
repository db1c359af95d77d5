"""pkgx from Python."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pkgx.config.overrides import Override, as_override
from pkgx.core.concurrency import wait_for
from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Distractor, Round
from pkgx.core.terminal import log
from pkgx.inputs.yaml import parse_yaml
from pkgx.models.backend import ModelSettings
from pkgx.models.custom.wrapping import from_model
from pkgx.models.protocol import Model
from pkgx.pipeline.open import open_records, open_run
from pkgx.pipeline.plan import Command
from pkgx.pipeline.run import run_command
from pkgx.pipeline.status import read_state
from pkgx.stages.table import BY_NAME, made_by
from pkgx.store import jsonl
from pkgx.store.folder import ARTIFACTS, RunFolder

if TYPE_CHECKING:
    import pandas as pd

    from pkgx.scoring.compare.comparison import Comparison

Overrides = Mapping[str, object] | Sequence[str]


def run(
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    stage: str | None = None,
    overrides: Overrides = (),
    force: bool = False,
    same_model: bool = False,
    model: str | ModelSettings | Model | None = None,
) -> Path:
    """Run all six stages, or one `stage` and what it needs, and return the run folder.

    `overrides` maps dotted keys to values, or lists `KEY=VALUE` strings as `--set` takes them.
    `same_model` says that a served model is the same one, although its address or name changed.
    `model` replaces the config's: a name, a `Model`, or what `from_transformers` or
    `from_function` returns.
    """
    if stage is not None and stage not in BY_NAME:
        raise InputError(f"unknown stage {stage!r}; there are {', '.join(BY_NAME)}")
    changes = _listed(overrides)
    if model is not None:
        if any(as_override(change).dotted == "model" for change in changes):
            raise InputError("`model` is given twice: as an argument, and in `overrides`")
        changes = [*_listed({"model": model}), *changes]
    folder = None if out is None else Path(out)
    return wait_for(run_command(Command(stage, force, same_model, config, folder, changes)))


def _listed(overrides: Overrides) -> Sequence[str | Override]:
    if not isinstance(overrides, Mapping):
        return overrides
    return [Override(key, _as_setting(value, key), key) for key, value in overrides.items()]


def _as_setting(value: object, key: str) -> object:
    """As if it were written in a config. A model stays as it is."""
    if isinstance(value, ModelSettings):
        return value
    if hasattr(value, "generate") or callable(value):
        return from_model(cast(Model, value))  # which tells a network or a function what to use
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return [_as_setting(item, key) for item in value]
    return parse_yaml(json.dumps(value, default=str, ensure_ascii=False), key).data


def status(out: str | Path) -> dict[str, str]:
    """Each stage's state: `done`, `supplied`, `partial`, `stale` or `missing`."""
    statuses = read_state(*open_run(None, Path(out))).statuses()
    return {name: status.state for name, status in statuses.items()}


def load(out: str | Path, artifact: str) -> "pd.DataFrame":
    """`graphs`, `chains`, `distractors`, `probes` or `scores`, a row for each record.

    `hops` is `probes` made flat: a row for each hop asked, with its fact and its round's factors.
    """
    import pandas as pd

    kinds = {name: kind for kind, name in ARTIFACTS.items()}
    if artifact == "hops":
        return _hops(open_records(Path(out), Round))
    if artifact not in kinds:
        raise InputError(f"unknown artifact {artifact!r}; there are {', '.join(kinds)}, hops")
    kind = kinds[artifact]
    folder = open_records(Path(out), kind)
    rows = [json.loads(jsonl.encode(record)) for record in folder.read(kind)]
    return pd.DataFrame(rows, columns=["schema", *kind.model_fields])


def _hops(folder: RunFolder) -> "pd.DataFrame":
    import pandas as pd

    from pkgx.scoring.hops import COLUMNS, hop_rows

    rounds = partial(folder.read, Round)
    openings = made_by(folder, Round).openings
    found = pd.DataFrame(hop_rows(folder.read(Chain), folder.read(Distractor), rounds, openings))
    factors = [name for name in found.columns if name not in COLUMNS]
    return found.reindex(columns=[*COLUMNS, *factors]).astype(
        {name: kind for name, kind in COLUMNS.items() if kind}
    )


def compare(
    *runs: str | Path, out: str | Path | None = None, allow: str | Sequence[str] = ()
) -> "pd.DataFrame":
    """A row for each estimate of each run, and for each difference from the first run.

    With `out`, the comparison's page and files are written there. Its conclusion ranks runs that
    were asked or judged differently only if `allow` names the settings that differ.
    """
    import pandas as pd

    from pkgx.pipeline.compare import compare_runs
    from pkgx.report.comparison.build import write_comparison
    from pkgx.report.comparison.records import estimates

    if not all(isinstance(run, str | os.PathLike) for run in runs):
        raise InputError("give each run folder as an argument of its own: pkgx.compare(*folders)")
    comparison = compare_runs([Path(run) for run in runs], allowed=_names(allow))
    if out is not None:
        write_comparison(comparison, Path(out))
    _warn_about(comparison)
    return pd.DataFrame(estimates(comparison))


def sweep(
    config: str | Path,
    values: Mapping[str, Iterable[object]] | None = None,
    *,
    out: str | Path | None = None,
    overrides: Overrides = (),
    force: bool = False,
    same_model: bool = False,
    reports: bool = True,
    allow: str | Sequence[str] = (),
) -> "pd.DataFrame":
    """Run every point, and return a row for each estimate of each, with the swept keys as columns.

    `values` adds to the config's `sweep`, as in `{"model": [base, tuned]}`. If a point fails, the
    others still run and are compared, and then a `RunError` is raised.
    """
    import pandas as pd

    from pkgx.pipeline.sweep import open_sweep, run_sweep
    from pkgx.report.comparison.records import estimates_by_run

    axes = {f"sweep.{key}": listed for key, listed in (values or {}).items()}
    settings = [*_listed(overrides), *_listed(axes)]
    jobs, path = open_sweep(config, None if out is None else Path(out), settings, force)
    command = Command(None, force, same_model, last="report" if reports else "score")
    comparison, _, failure = wait_for(run_sweep(jobs, path, command, allowed=_names(allow)))
    if failure:
        raise failure
    _warn_about(comparison)
    return pd.DataFrame(estimates_by_run(comparison))


def _names(allow: str | Sequence[str]) -> Sequence[str]:
    return [allow] if isinstance(allow, str) else allow


def _warn_about(comparison: "Comparison") -> None:
    from pkgx.report.comparison.caveats import warnings

    for line in warnings(comparison):
        log.warning("%s", line)
