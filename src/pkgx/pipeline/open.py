"""From a command's options to a run folder and its experiment."""

from pathlib import Path

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.load import find_config, load_experiment
from pkgx.config.overrides import Overrides
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.files import file_digest
from pkgx.core.records import Record
from pkgx.core.terminal import log
from pkgx.pipeline import edits
from pkgx.pipeline.imports import made_by
from pkgx.pipeline.provenance import what_run_would_do
from pkgx.pipeline.status import Status
from pkgx.pipeline.survey import Survey, survey
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.saving import read_settings, stored_config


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


def open_run(
    config: str | Path | None, out: Path | None, overrides: Overrides
) -> tuple[RunFolder, Experiment]:
    """Nothing is written. Without `config`, the folder's own is used."""
    out = folder_named(config, out)
    if config is not None:
        settings = read_settings(find_config(config))
        return folder_for(out), load_experiment(settings, overrides)
    folder = RunFolder(out)
    if folder.config_path.exists():
        return folder, load_experiment(read_settings(folder.config_path), overrides)
    if not overrides:
        raise InputError(
            f"{out} is not a run folder: it has no config.yaml. Start one with --config"
        )
    return folder, load_experiment(None, overrides)


def folder_for(path: Path) -> RunFolder:
    """One in which a run may save its settings."""
    folder = RunFolder(path)
    if folder.config_path.exists() and not folder.is_used:
        raise InputError(
            f"{folder.config_path} exists, and the run would replace it with its resolved "
            "settings. Rename it, or choose another --out."
        )
    return folder


def distrusted_roles(config: str | Path | None, folder: RunFolder) -> frozenset[str]:
    """The roles for which the folder's config.yaml, not the user, names a model with risks."""
    if not folder.config_path.exists() or (
        config is not None and not find_config(config).samefile(folder.config_path)
    ):
        return frozenset()
    stored = stored_config(folder.path)
    return frozenset(role for role in ROLES if not stored or what_run_would_do(stored, [role]))


def open_finished(path: Path, *kinds: type[Record]) -> tuple[RunFolder, Experiment]:
    """A run to read from. Refused unless these artifacts are whole and up to date."""
    folder = RunFolder.existing(path)
    experiment = load_experiment(read_settings(folder.config_path))
    surveyed = survey(folder, experiment, weights=False)
    for kind in kinds:
        if not surveyed.stages[WRITER_OF[kind].name].is_usable:
            raise _refusal(surveyed, kind)
    return surveyed.folder, experiment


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
        surveyed = survey(*open_run(None, path, ()), weights=False)
    except InputError:
        surveyed = None
    if surveyed and surveyed.stages[stage].is_usable:
        return surveyed.folder
    problem = _problem_with(kind, folder)
    if surveyed and (problem or made_by(folder, kind).versions.get("pkgx") == __version__):
        raise _refusal(surveyed, kind)
    if problem:
        raise InputError(f"{artifact} is {problem}; run `pkgx {stage}` on it first.")
    if surveyed:
        stale = (own for own in surveyed.stages.values() if own.state == "stale")
        cause = next(stale, surveyed.stages[stage])
        log.warning(
            "%s opens as it was stored, but %s is %s", artifact, cause.stage, _in_words(cause)
        )
    return folder


def _refusal(surveyed: Survey, kind: type[Record]) -> InputError:
    own = surveyed.stages[WRITER_OF[kind].name]
    remedy = f"run `pkgx {own.stage}` on it first."
    risks = what_run_would_do(surveyed.experiment.config)
    if risks and not surveyed.stages["probe"].is_usable:
        remedy += f" {risks}"
    return InputError(f"{surveyed.folder.artifact(kind)} is {_in_words(own)}; {remedy}")


def _problem_with(kind: type[Record], folder: RunFolder) -> str | None:
    """What the manifest alone can tell: that it is not whole, or that its inputs have changed."""
    manifest, stage, made = folder.manifest, WRITER_OF[kind].name, made_by(folder, kind)
    is_cut_short = any(not origin.complete for origin in manifest.origins)
    if is_cut_short or (stage in manifest.started and not made.fingerprint):
        return "partial"
    if not folder.artifact(kind).exists():
        return "missing"
    for source in () if made.supplied else ARTIFACTS:
        file = folder.artifact(source)
        if (then := made.fingerprint.get(file.name)) is None or not file.exists():
            continue
        has_changed = file_digest(file) != then and edits.content_digest(folder, source) != then
        if has_changed or _problem_with(source, folder):
            return f"stale ({file.name} changed)"
    return None


def _in_words(own: Status) -> str:
    return f"{own.state} ({'; '.join(own.reasons)})" if own.reasons else own.state
