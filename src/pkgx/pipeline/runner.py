"""Running stages as make would: what is missing runs, and what is finished is left alone."""

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import counted, log
from pkgx.pipeline import provenance, retrying
from pkgx.pipeline.borrowing import borrow
from pkgx.pipeline.checks import check_models, check_settings
from pkgx.pipeline.command import Command
from pkgx.pipeline.executing import execute
from pkgx.pipeline.planning import Plan, Step, decide, step_for
from pkgx.pipeline.session import Session
from pkgx.pipeline.supply import STIMULI
from pkgx.pipeline.table import STAGES, WRITER_OF, Stage
from pkgx.store.folder import RunFolder
from pkgx.store.saving import save_files, unsaved_files
from pkgx.store.undoing import undone_if_refused


async def run_stages(folder: RunFolder, experiment: Experiment, command: Command) -> None:
    """Decide, check, and only then write. With nothing to do, the folder may be read-only."""
    folder.refuse_if_busy()
    plan = await decide(folder, experiment, command)
    _warn_of_unused_settings(plan)
    if refused := next((step for step in plan.steps if step.action == "needs --force"), None):
        raise InputError(refused.refusal)
    async with Session(folder, experiment, command.same_model) as session:
        running = [step.stage for step in plan.steps if _will_run(session, step)]
        check_settings(plan.preview, experiment.config, running, command)
        check_models(session, plan.preview, running)
        if not (command.only_reads or command.force):
            _warn_of_moves(session)
        files = unsaved_files(experiment, folder.path)
        # What the survey noticed can wait for a command that is meant to write.
        may_save = command.same_model or not (command.only_reads or folder.is_read_only)
        if not (running or plan.source or files or (may_save and folder.has_new_manifest)):
            for step in plan.steps:
                _say_skipped(session, step, command)
            return
        remade = [kind for kind in STIMULI if plan.source or WRITER_OF[kind] in running]
        names = [*files, *(folder.artifact(kind).name for kind in remade)]
        with folder.locked(), undone_if_refused(folder, names):
            if plan.source:
                borrow(plan.source, folder, experiment)
            folder.save_manifest()
            save_files(files, folder.path)
            for step in plan.steps:
                await _carry_out(session, step.stage, command, plan.weights)


async def _carry_out(session: Session, stage: Stage, command: Command, weights: bool) -> None:
    """The plan could not know what the models would say, so each stage is looked at again."""
    step = step_for(stage, session.folder, session.experiment, command, weights)
    if step.action == "needs --force":  # as when a lost artifact and its cache are made anew
        raise RunError(step.refusal)
    if not _will_run(session, step):
        _say_skipped(session, step, command)
        return
    check_settings(session.folder, session.experiment.config, [stage], command)
    check_models(session, session.folder, [stage])
    if not command.names(stage):
        log.info("%s is %s, so it runs first", stage.name, step.own.state)
    elif step.own.state == "partial":
        log.info("%s: resuming", stage.name)
    await execute(session, step)


def _will_run(session: Session, step: Step) -> bool:
    return step.action != "skip" and not _obstacle_to_retry(session, step)


def _obstacle_to_retry(session: Session, step: Step) -> str | None:
    made = step.own.finished
    return retrying.obstacle(session, made) if made and step.action == "retry" else None


def _say_skipped(session: Session, step: Step, command: Command) -> None:
    name, own = step.stage.name, step.own
    errors = f"{name} has {counted(own.errors, 'error')}, left out of every figure"
    if obstacle := _obstacle_to_retry(session, step):
        remedy = f"`pkgx {name} --force` would ask everything again"
        log.warning("%s. There is no retry, since %s; %s.", errors, obstacle, remedy)
    elif command.names(step.stage):
        log.info("%s: %s", name, "already done" if own.state == "done" else "supplied")
    elif own.errors:
        log.warning("%s", errors)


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
