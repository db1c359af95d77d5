"""From a command's options to a run folder and its experiment."""

from dataclasses import replace
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.load import find_config, load_experiment
from pkgx.config.overrides import Overrides
from pkgx.core.errors import InputError
from pkgx.core.records import Record
from pkgx.core.terminal import log
from pkgx.pipeline import edits
from pkgx.pipeline.provenance import what_run_would_do
from pkgx.pipeline.status import RunState, read_state
from pkgx.stages.table import WRITER_OF, made_by
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.releases import is_of_this_release
from pkgx.store.settings import read_settings

OpenRun = tuple[RunFolder, Experiment]


def folder_named(config: str | Path | None, out: Path | None) -> Path:
    """The run folder that a command's --config and --out stand for."""
    if out is not None:
        return out
    if config is None:
        raise InputError(
            "give --config FILE or PRESET for a new run, or --out DIR for an existing one"
        )
    path = find_config(config)
    is_a_runs_own = path.name == "config.yaml" and (path.parent / "manifest.json").exists()
    return path.parent if is_a_runs_own else Path("results") / path.stem


def open_run(config: str | Path | None, out: Path | None, overrides: Overrides = ()) -> OpenRun:
    """Nothing is written. Without `config`, the folder's own is used."""
    out = folder_named(config, out)
    if config is not None:
        settings, folder = read_settings(find_config(config)), folder_for(out)
    elif (folder := RunFolder(out)).config_path.exists():
        settings = read_settings(folder.config_path)
    elif overrides:
        settings = None
    else:
        raise InputError(
            f"{out} is not a run folder: it has no config.yaml. Start one with --config"
        )
    experiment = load_experiment(settings, overrides)
    return folder, replace(experiment, table_digests=dict(folder.manifest.table_digests))


def folder_for(path: Path) -> RunFolder:
    """One in which a run may save its settings."""
    folder = RunFolder(path)
    if folder.config_path.exists() and not folder.is_used:
        raise InputError(
            f"{folder.config_path} exists, and the run would replace it with its resolved "
            "settings. Rename it, or choose another --out."
        )
    return folder


def open_finished(path: Path, *kinds: type[Record]) -> OpenRun:
    """A run to read from. Refused unless these artifacts are whole and up to date."""
    if not RunFolder(path).config_path.exists():
        raise InputError(f"{path} is not a run folder: it has no config.yaml")
    state = read_state(*open_run(None, path), checks_weights=False)
    statuses = state.statuses()
    for kind in kinds:
        if not statuses[WRITER_OF[kind].name].is_usable:
            raise _refusal(state, kind)
    return state.folder, state.experiment


def open_records(path: Path, kind: type[Record]) -> RunFolder:
    """A run whose records of this kind are to be read as they are.

    That takes no config, no file of `inputs/` and no plug-in. Where those can be read, an artifact
    that is stale by the run's settings is refused, unless another release made it.
    """
    folder, stage = RunFolder(path), WRITER_OF[kind].name
    artifact = folder.artifact(kind)
    if not (folder.is_used or artifact.exists() or folder.config_path.exists()):
        raise InputError(f"{path} is not a run folder")
    try:
        state = read_state(*open_run(None, path), checks_weights=False)
        statuses = state.statuses()
    except InputError:
        if problem := _problem_with(kind, folder):
            raise InputError(f"{artifact} is {problem}; run `pkgx {stage}` on it first.") from None
        return folder
    if statuses[stage].is_usable:
        return state.folder
    if _problem_with(kind, folder) or is_of_this_release(made_by(folder, kind)):
        raise _refusal(state, kind)
    stale = (status for status in statuses.values() if status.state == "stale")
    cause = next(stale, statuses[stage])
    log.warning("%s opens as it was stored, but %s is %s", artifact, cause.stage.name, cause)
    return folder


def _refusal(state: RunState, kind: type[Record]) -> InputError:
    statuses, stage = state.statuses(), WRITER_OF[kind].name
    remedy = f"run `pkgx {stage}` on it first."
    risks = what_run_would_do(state.experiment.config)
    if risks and not statuses["probe"].is_usable:
        remedy += f" {risks}"
    return InputError(f"{state.folder.artifact(kind)} is {statuses[stage]}; {remedy}")


def _problem_with(kind: type[Record], folder: RunFolder) -> str | None:
    """What the manifest alone can tell: that it is not whole, or that its inputs have changed."""
    manifest, stage, made = folder.manifest, WRITER_OF[kind].name, made_by(folder, kind)
    if manifest.is_cut_short or (stage in manifest.started and not made.fingerprint):
        return "partial"
    if not folder.artifact(kind).exists():
        return "missing"
    for source in () if made.supplied else ARTIFACTS:
        file = folder.artifact(source)
        if (then := made.fingerprint.get(file.name)) is None or not file.exists():
            continue
        is_same = folder.digest_of(file) == then or edits.content_digest(folder, source) == then
        if not is_same or _problem_with(source, folder):
            return f"stale ({file.name} changed)"
    return None
