"""Running stages as make would: what is missing runs, and what is finished is left alone."""

from pkgx.config.experiment import Experiment
from pkgx.core.errors import RunError
from pkgx.core.records import Fact
from pkgx.core.terminal import counted, log
from pkgx.importers.facts import summary_of
from pkgx.pipeline.backends import Backends
from pkgx.pipeline.borrowing import borrow
from pkgx.pipeline.checks import check_models, check_roles, check_settings
from pkgx.pipeline.command import Command
from pkgx.pipeline.deciding import Decision, decide, unless_obstructed
from pkgx.pipeline.executing import execute
from pkgx.pipeline.planning import Step, step_for
from pkgx.pipeline.session import Session
from pkgx.pipeline.supply import STIMULI
from pkgx.pipeline.survey import notice_edit, survey_for
from pkgx.pipeline.tables import save_skipped
from pkgx.stages.stage import Stage
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.saving import save_files
from pkgx.store.undoing import undone_if_refused


async def run_stages(
    folder: RunFolder, experiment: Experiment, command: Command, backends: Backends | None = None
) -> None:
    folder.refuse_if_busy()
    surveyed = survey_for(command, folder, experiment)
    async with Session(surveyed.folder, experiment, command.same_model, backends) as session:
        decision = await decide(surveyed, command, session)
        await _carry_out(decision, session)


async def _carry_out(decision: Decision, session: Session) -> None:
    folder, plan = session.folder, decision.plan
    if not decision.writes:
        for step in plan.steps:
            _say_skipped(step, decision.command)
        return
    remade = [kind for kind in STIMULI if plan.source or WRITER_OF[kind] in decision.running]
    names = [*decision.files, *(folder.artifact(kind).name for kind in remade)]
    with folder.locked(), undone_if_refused(folder, names):
        if plan.source:
            borrow(plan.source, folder, session.experiment)
        folder.save_manifest()
        save_files(decision.files, folder.path)
        if session.experiment.config.graph.facts and WRITER_OF[Fact] in decision.running:
            save_skipped(summary_of(session.experiment.config).skipped, folder.path)
        for step in plan.steps:
            await _run_if_needed(step.stage, decision, session)


async def _run_if_needed(stage: Stage, decision: Decision, session: Session) -> None:
    """The plan could not know what the models would say, so each stage is looked at again."""
    folder, experiment, command = session.folder, session.experiment, decision.command
    notice_edit(stage, folder, experiment)
    step = step_for(stage, folder, experiment, command, decision.plan.weights)
    if step.action == "needs --force":  # as when a lost artifact and its cache are made anew
        raise RunError(step.refusal)
    if (step := unless_obstructed(step, session)).action == "skip":
        _say_skipped(step, command)
        return
    check_settings(folder, experiment, [stage], command)
    check_models(session, folder, [stage])
    await check_roles(session, stage)
    if not command.names(stage):
        log.info("%s is %s, so it runs first", stage.name, step.own.state)
    elif step.own.state == "partial":
        log.info("%s: resuming", stage.name)
    await execute(session, step)


def _say_skipped(step: Step, command: Command) -> None:
    name, own = step.stage.name, step.own
    errors = f"{name} has {counted(own.errors, 'error')}, for which the intervals are widened"
    if step.obstacle:
        remedy = f"`pkgx {name} --force` would ask everything again"
        log.warning("%s. There is no retry, since %s; %s.", errors, step.obstacle, remedy)
    elif command.names(step.stage):
        log.info("%s: %s", name, "already done" if own.state == "done" else "supplied")
    elif own.errors:
        log.warning("%s", errors)
