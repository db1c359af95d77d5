"""The second step of a command: settling all that it will do, or refusing. Nothing is written.

A retry runs the whole stage, and counts on the cache to answer every call that went well. With
another cache or another model, it would replace all the results instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.terminal import log
from pkgx.models.backend import ChecksRoles
from pkgx.models.cache import check_cache
from pkgx.pipeline import provenance
from pkgx.pipeline.command import Command
from pkgx.pipeline.plan import Plan, Step, make_plan
from pkgx.pipeline.provenance import what_run_would_do
from pkgx.pipeline.session import Session
from pkgx.pipeline.status import changes
from pkgx.pipeline.survey import Survey
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Manifest
from pkgx.store.saving import unsaved_files


def allow(session: Session, made: Finished) -> None:
    """Note in the cache that it holds the replies behind this artifact."""
    session.cache.put(_key(made), True)


def obstacle(session: Session, made: Finished) -> str | None:
    if not (session.cache_path.exists() and session.cache.get(_key(made), bool)):
        return "the reply cache is not the one that it was made with"
    for role, then in made.models.items():
        now = session.identity(role)
        differing = session.folder.manifest.differing(then, now)
        if changed := changes(then, {key: now.get(key) for key in differing}):
            return f"the {role}'s {'; '.join(changed)}"
    return None


def _key(made: Finished) -> str:
    return digest("artifact", made.content_digest, made.models, length=32)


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


@dataclass(frozen=True)
class Decision:
    command: Command
    plan: Plan
    running: list[Stage]
    files: dict[str, bytes]  # the config and its inputs, where the folder's copies differ
    writes: bool  # if not, the folder may be read-only


async def decide(surveyed: Survey, command: Command, session: Session) -> Decision:
    folder, experiment = surveyed.folder, surveyed.experiment
    plan = await make_plan(surveyed, command)
    _warn_of_unused_settings(plan)
    if refused := next((step for step in plan.steps if step.action == "needs --force"), None):
        raise InputError(refused.refusal)
    plan = replace(plan, steps=[unless_obstructed(step, session) for step in plan.steps])
    running = [step.stage for step in plan.steps if step.action != "skip"]
    check_settings(plan.preview, experiment, running, command)
    check_models(session, plan.preview, running)
    if not (command.only_reads or command.force):
        _warn_of_moves(session)
    files = unsaved_files(experiment, folder.path)
    # What the survey noticed can wait for a command that is meant to write.
    may_save = command.same_model or not (command.only_reads or folder.is_read_only)
    writes = running or plan.source or files or (may_save and folder.has_new_manifest)
    return Decision(command, plan, running, files, bool(writes))


def unless_obstructed(step: Step, session: Session) -> Step:
    """A retry is skipped if it would replace good records too. Only an open model can tell."""
    made = step.own.finished
    why = obstacle(session, made) if made and step.action == "retry" else None
    return replace(step, action="skip", obstacle=why) if why else step


def _warn_of_unused_settings(plan: Plan) -> None:
    stages = [step.stage for step in plan.steps]
    for stage in STAGES[: STAGES.index(stages[-1]) + 1]:
        own = plan.found[stage.name]
        if own.state == "supplied" and own.reasons:
            kept = f"{stage.name} is supplied, so it is kept although {'; '.join(own.reasons)}"
            log.warning("%s. `pkgx %s --force` would replace it.", kept, stage.name)
        elif own.state == "stale" and stage not in stages:
            stale = f"{stage.name} is stale ({'; '.join(own.reasons)})"
            log.warning("%s, but a later artifact is supplied, so it is left as it is.", stale)


def _warn_of_moves(session: Session) -> None:
    if moves := provenance.moves(session.folder.manifest, session.experiment.config):
        log.warning("%s. If it is the same model, --same-model says so.", moves[-1])
