"""What must hold before stages run. A failure here leaves the folder as it was."""

from collections.abc import Sequence

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.models.backend import ChecksRoles
from pkgx.models.cache import check_cache
from pkgx.pipeline import provenance
from pkgx.pipeline.command import Command
from pkgx.pipeline.session import Session
from pkgx.pipeline.trust import what_run_would_do
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Manifest


def check_settings(
    folder: RunFolder, experiment: Experiment, running: Sequence[Stage], command: Command
) -> None:
    """The checks that open no model, and so suit a dry run too. `folder` may be a preview."""
    config = experiment.config
    for stage in running:
        stage.check(folder, experiment)
        distrusted = command.distrusted.intersection(stage.roles(config))
        if command.only_reads and what_run_would_do(config, distrusted):
            raise InputError(
                f"{stage.name} has to run first, and `pkgx {command.target}` does not ask this "
                f"model just because a stored config names it. {what_run_would_do(config)} "
                f"If you trust {folder.config_path}, run `pkgx run --out {folder.path}`."
            )
    kept, roles = _kept(folder.manifest, config, running), _roles(config, running)
    # --force cannot redo the stages before a supplied artifact. The report gets a caveat instead.
    binding = _redoable(kept) if command.force else kept
    for move in provenance.moves(folder.manifest, config):
        if move.stage in binding and move.role in roles:
            raise InputError(
                f"{move}. If it is the same model, add --same-model. If not, go back to the first "
                "address or choose another --out; or redo the run with `pkgx run --force`."
            )


def check_models(session: Session, folder: RunFolder, running: Sequence[Stage]) -> None:
    """Open every model now, so that a mistyped name is not found hours into the run."""
    config = session.experiment.config
    roles = _roles(config, running)
    for role in roles:
        session.backend(role)
        check_cache(session.cache_path)
    for stage in running:
        stage.check_subject(config)
    if "subject" in roles and isinstance(subject := session.backend("subject"), ChecksRoles):
        contexts = config.contexts_in_use if any(s.name == "probe" for s in running) else {}
        subject.expect_passages({context.place for context in contexts.values()})
    is_stub = config.model is not None and config.model.name == "stub"  # it is never wordy
    if roles and session.reader_models and (config.reader or not is_stub):
        session.reader_models.check()
    # Opening a Hub model may have downloaded it, at a newer commit than the earlier stages used.
    for name, made in _redoable(_kept(folder.manifest, config, running)).items():
        if reasons := list(provenance.changed_weights(folder.manifest, made, config)):
            raise InputError(
                f"{name} is stale: {'; '.join(reasons)}. Set the model's `revision` to the first "
                "or choose another --out; or redo the run with `pkgx run --force`."
            )


async def check_roles(session: Session, stage: Stage) -> None:
    """Also where the cache holds every reply, since they may be to prompts that lost a passage."""
    if stage.name == "probe" and isinstance(subject := session.backend("subject"), ChecksRoles):
        await subject.check_roles()


def _roles(config: Config, running: Sequence[Stage]) -> list[str]:
    return list(dict.fromkeys(role for stage in running for role in stage.roles(config)))


def _kept(manifest: Manifest, config: Config, running: Sequence[Stage]) -> dict[str, Finished]:
    """The finished stages on which the model calls of the `running` ones will build."""
    last = max((STAGES.index(stage) for stage in running if stage.roles(config)), default=0)
    names = (stage.name for stage in STAGES[:last] if stage not in running)
    return {name: manifest.stages[name] for name in names if name in manifest.stages}


def _redoable(kept: dict[str, Finished]) -> dict[str, Finished]:
    """Those after the last supplied artifact."""
    supplied = [index for index, made in enumerate(kept.values()) if made.supplied]
    return dict(list(kept.items())[max(supplied, default=-1) + 1 :])
