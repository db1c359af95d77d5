"""What must hold before stages run. A failure here leaves the folder as it was."""

from collections.abc import Sequence

from pkgx.config.loading import stored_config
from pkgx.errors import InputError
from pkgx.models.cache import check_cache
from pkgx.pipeline import provenance
from pkgx.pipeline.command import Command
from pkgx.pipeline.session import Session
from pkgx.pipeline.table import BY_NAME, STAGES, Stage
from pkgx.pipeline.trust import what_run_would_do
from pkgx.store.folder import RunFolder
from pkgx.store.outputs import refuse_linked_folders


def check_stages(
    session: Session, folder: RunFolder, running: Sequence[Stage], command: Command
) -> None:
    """`folder` may be a preview. An unknown model must not be found only after hours of work."""
    if BY_NAME["report"] in running:
        for name in ("tables", "figures"):
            refuse_linked_folders(folder.path, f"report/{name}/*")
    for stage in running:
        for role in stage.roles(session.experiment.config):
            if command.only_reads and not command.has_own_config:
                _refuse_a_strangers_model(session, stage, role, command)
            session.backend(role)
    if asking := [stage for stage in running if stage.roles(session.experiment.config)]:
        check_cache(session.cache_path)
        earlier = STAGES[: STAGES.index(asking[-1])]
        _refuse_to_mix(session, folder, [one for one in earlier if one not in running], command)


def _refuse_a_strangers_model(session: Session, stage: Stage, role: str, command: Command) -> None:
    stored, path = stored_config(session.folder.path), session.folder.path
    is_users_own = stored and not what_run_would_do(stored, [role])  # then --set named it
    if not is_users_own and what_run_would_do(session.experiment.config, [role]):
        raise InputError(
            f"{stage.name} has to run first, and `pkgx {command.target}` does not ask this model "
            f"on the word of a stored config. {what_run_would_do(session.experiment.config)} "
            f"If you trust {session.folder.config_path}, run `pkgx run --out {path}`."
        )


def _refuse_to_mix(
    session: Session, folder: RunFolder, kept: Sequence[Stage], command: Command
) -> None:
    """Refuse to build on the `kept` stages with another model of the same name.

    Stages up to a supplied artifact are never redone. Going on from them with another model is
    allowed, as `borrow` is, and the report then says so.
    """
    manifest, config = folder.manifest, session.experiment.config
    made = {one.name: manifest.stages[one.name] for one in kept if one.name in manifest.stages}
    supplied = [index for index, one in enumerate(made.values()) if one.supplied]
    redoable = list(made)[max(supplied, default=-1) + 1 :]
    for move in provenance.moves(manifest, config):
        if move.stage in (redoable if command.force else made):
            raise InputError(
                f"{move}. If it is the same model, add --same-model. If not, go back to the first "
                "address or choose another --out; or redo the run with `pkgx run --force`."
            )
    for name in redoable:  # weights that were not on this machine have been looked up by now
        if reasons := list(provenance.changed_weights(manifest, made[name], config)):
            raise InputError(
                f"{name} is stale: {'; '.join(reasons)}. Set the model's `revision` to the first "
                "or choose another --out; or redo the run with `pkgx run --force`."
            )
