"""Running stages as make would: what is missing runs, and what is finished is left alone."""

from contextlib import aclosing

from pkgx.config.experiment import Experiment
from pkgx.core.errors import RunError
from pkgx.core.records import Fact
from pkgx.core.terminal import counted, log
from pkgx.importers.facts import summary_of
from pkgx.pipeline import artifacts, decision
from pkgx.pipeline.borrowing import borrow
from pkgx.pipeline.command import Command
from pkgx.pipeline.decision import (
    Decision,
    check_models,
    check_roles,
    check_settings,
    decide,
    unless_obstructed,
)
from pkgx.pipeline.imports import STIMULI, save_skipped
from pkgx.pipeline.plan import Step, step_for
from pkgx.pipeline.session import Backends, Session
from pkgx.pipeline.status import describe, fingerprint
from pkgx.pipeline.survey import notice_edit, survey_for
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES, WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Manifest, Work
from pkgx.store.saving import save_files
from pkgx.store.undoing import undone_if_refused


async def execute(session: Session, step: Step) -> None:
    folder, experiment, stage = session.folder, session.experiment, step.stage
    result = Finished(fingerprint=fingerprint(stage, folder, experiment))
    old = folder.manifest.stages.get(stage.name)
    if step.is_repair:
        earlier = old or folder.manifest.started[stage.name]
        result.repairs = [*earlier.repairs, *([old.content_digest] if old else [])]
    same = old if stage.is_derived and not step.changes else None
    builds_on = _builds_on(step, folder.manifest)
    with artifacts.output(folder, stage, result, same) as add:
        async with (
            session.stage(stage.name, result, builds_on) as run,
            aclosing(stage.produce(run)) as records,
        ):
            example = None
            async for record in records:
                add(record)
                example = example or getattr(record, "error", None)
        if result.errors:  # before the stage counts as finished, or a kill could come between
            decision.allow(session, result)
    if stage.writes is None:
        return
    for note in result.notes:
        log.info("%s: %s", stage.name, note)
    log.info("%s: %s (%.1f s)", stage.name, describe(result), result.seconds)
    if result.has_errors_over(experiment.config.max_error_rate):
        raise RunError(
            f"{stage.name}: {result.errors} of {result.records} records are errors, which is over "
            f"max_error_rate. The first: {example}. The same command tries them again."
        )
    if result.errors:
        log.warning("%s: the first error: %s", stage.name, example)


def _builds_on(step: Step, manifest: Manifest) -> list[Work]:
    """The earlier stages, and unless it is forced, the stage's own work so far."""
    end = STAGES.index(step.stage) + (not step.is_forced)
    names = [stage.name for stage in STAGES[:end]]
    return [work for name, work in manifest.own_work() if name in names]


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
