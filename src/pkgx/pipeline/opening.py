"""From a command's options to a run folder and its experiment."""

from pathlib import Path

from pkgx.config.dotted import Overrides
from pkgx.config.experiment import Experiment
from pkgx.config.loading import find_config, load_experiment, stored_config
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.records import Record
from pkgx.pipeline.survey import survey
from pkgx.pipeline.trust import what_run_would_do
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import RunFolder


def open_run(
    config: str | Path | None, out: Path | None, overrides: Overrides
) -> tuple[RunFolder, Experiment]:
    """Nothing is written. Without `config`, the folder's own is used."""
    if config is not None:
        path = find_config(config)
        is_a_runs_own = path.name == "config.yaml" and (path.parent / "manifest.json").exists()
        folder = folder_for(out or (path.parent if is_a_runs_own else Path("results") / path.stem))
        return folder, load_experiment(path, overrides)
    if out is None:
        raise InputError(
            "give --config FILE or PRESET for a new run, or --out DIR for an existing one"
        )
    folder = RunFolder(out)
    if folder.config_path.exists():
        return folder, load_experiment(folder.config_path, overrides)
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
    experiment = load_experiment(folder.config_path)
    surveyed = survey(folder, experiment, weights=False)
    found = surveyed.stages
    for kind in kinds:
        own = found[WRITER_OF[kind].name]
        if not own.is_usable:
            why = f" ({'; '.join(own.reasons)})" if own.reasons else ""
            remedy = f"run `pkgx {own.stage}` on it first."
            if not found["probe"].is_usable and (risks := what_run_would_do(experiment.config)):
                remedy += f" {risks}"
            raise InputError(f"{folder.artifact(kind)} is {own.state}{why}; {remedy}")
    return surveyed.folder, experiment
