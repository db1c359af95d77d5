"""One command, from top to bottom. As with make, what is finished is left alone."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from pathlib import Path

from pkgx.core.errors import InputError, RunError
from pkgx.core.records import Fact
from pkgx.core.terminal import counted, log
from pkgx.importers.table import summary_of
from pkgx.pipeline import provenance
from pkgx.pipeline.imports import borrow, save_skipped
from pkgx.pipeline.open import OpenRun, open_run
from pkgx.pipeline.plan import Command, Plan, Step, make_plan, step_for
from pkgx.pipeline.record import recorded
from pkgx.pipeline.session import Backends, Session
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES, STIMULI, WRITER_OF
from pkgx.store.manifest import Finished
from pkgx.store.rollback import undone_if_refused
from pkgx.store.settings import save_files, unsaved_files


async def run_command(
    command: Command, opened: OpenRun | None = None, backends: Backends | None = None
) -> Path:
    """Returns the run folder. A sweep has `opened` its points already, and shares `backends`."""
    # 1. Resolve the config, with the rules and prompts that it names.
    folder, experiment = opened or open_run(command.config, command.out, command.overrides)

    # 2. Plan every stage, or refuse. Nothing is written yet.
    folder.refuse_if_busy()
    plan = await make_plan(command, folder, experiment)
    async with Session(plan.state, command.same_model, backends) as session:
        plan = _checked(plan, session)
        files = unsaved_files(experiment, folder.path)
        if not (plan.writes or files):
            for step in plan.steps:
                _say_skipped(step, command)
            return folder.path

        # 3. Run the stages, and 4. record each one as it goes.
        with _inputs_saved(plan, files):
            for planned in plan.steps:
                step = await _checked_again(planned.stage, plan, session)
                if step.action == "skip":
                    _say_skipped(step, command)
                else:
                    await _run_and_record(step, command, session)
    return folder.path


def _checked(plan: Plan, session: Session) -> Plan:
    """Refuse now whatever is sure to fail, and not hours into the run."""
    for warning in plan.warnings:
        log.warning("%s", warning)
    for step in plan.steps:
        if step.action == "needs --force":
            raise InputError(step.refusal)
    plan = replace(plan, steps=[_unless_obstructed(step, session) for step in plan.steps])
    plan.check_settings(plan.preview, plan.running)
    session.check_models(plan.preview, plan.running)
    if not (plan.command.only_reads or plan.command.force):
        for move in provenance.moves(session.folder.manifest, session.config)[-1:]:
            log.warning("%s. If it is the same model, --same-model says so.", move)
    return plan


async def _checked_again(stage: Stage, plan: Plan, session: Session) -> Step:
    """The plan could not know what the models would say in the stages before this one."""
    plan.state.notice_edit(stage)
    step = _unless_obstructed(step_for(stage, plan.state, plan.command), session)
    if step.action == "needs --force":  # as when a lost artifact and its cache are made anew
        raise RunError(step.refusal)
    if step.action != "skip":
        plan.check_settings(session.folder, [stage])
        session.check_models(session.folder, [stage])
        await session.check_roles(stage)
    return step


def _unless_obstructed(step: Step, session: Session) -> Step:
    """A retry is skipped if it would replace good records too. Only an open model can tell."""
    made = step.status.finished
    obstacle = session.obstacle_to_retry(made) if made and step.action == "retry" else None
    return replace(step, action="skip", obstacle=obstacle) if obstacle else step


@contextmanager
def _inputs_saved(plan: Plan, files: dict[str, bytes]) -> Iterator[None]:
    """Lock the folder, and put in it the config, the files that it names, and what is borrowed."""
    folder, config = plan.state.folder, plan.state.experiment.config
    remade = [kind for kind in STIMULI if plan.source or WRITER_OF[kind] in plan.running]
    names = [*files, *(folder.artifact(kind).name for kind in remade)]
    with folder.locked(), undone_if_refused(folder, names):
        if plan.source:
            borrow(plan.source, plan.state)
        folder.save_manifest()
        save_files(files, folder.path)
        if config.graph.facts and WRITER_OF[Fact] in plan.running:
            save_skipped(summary_of(config).skipped, folder.path)
        yield


async def _run_and_record(step: Step, command: Command, session: Session) -> None:
    stage, manifest = step.stage, session.folder.manifest
    if not command.names(stage):
        log.info("%s is %s, so it runs first", stage.name, step.status.state)
    elif step.status.state == "partial":
        log.info("%s: resuming", stage.name)

    old = manifest.stages.get(stage.name)
    result = Finished(fingerprint=session.state.fingerprint(stage))
    if step.is_repair and old:
        result.repairs = [*old.repairs, old.content_digest]
    elif step.is_repair:
        result.repairs = list(manifest.started[stage.name].repairs)
    same = old if stage.is_derived and not step.changes else None
    # It builds on the earlier stages, and unless it is forced, on its own work so far.
    builds_on = {earlier.name for earlier in STAGES[: STAGES.index(stage)]}
    if not command.forces(step.status):
        builds_on.add(stage.name)
    earlier = [work for name, work in manifest.own_work() if name in builds_on]

    first_error = None
    with recorded(session.state, stage, result, same) as add:
        async with (
            session.stage(stage.name, result, earlier) as stage_run,
            aclosing(stage.produce(stage_run)) as records,
        ):
            async for record in records:
                add(record)
                first_error = first_error or getattr(record, "error", None)
        if result.errors:  # before the stage counts as finished, or a kill could come between
            session.allow_retry(result)
    if stage.writes:
        _say_finished(stage.name, result, first_error, session.config.max_error_rate)


def _say_finished(name: str, result: Finished, first_error: str | None, max_rate: float) -> None:
    for note in result.notes:
        log.info("%s: %s", name, note)
    log.info("%s: %s (%.1f s)", name, result.describe(), result.seconds)
    if result.has_errors_over(max_rate):
        raise RunError(
            f"{name}: {result.errors} of {result.records} records are errors, which is over "
            f"max_error_rate. The first: {first_error}. The same command tries them again."
        )
    if result.errors:
        log.warning("%s: the first error: %s", name, first_error)


def _say_skipped(step: Step, command: Command) -> None:
    name, status = step.stage.name, step.status
    errors = f"{name} has {counted(status.errors, 'error')}, for which the intervals are widened"
    if step.obstacle:
        remedy = f"`pkgx {name} --force` would ask everything again"
        log.warning("%s. There is no retry, since %s; %s.", errors, step.obstacle, remedy)
    elif command.names(step.stage):
        log.info("%s: %s", name, "already done" if status.state == "done" else "supplied")
    elif status.errors:
        log.warning("%s", errors)
