"""Running stages as make would: what is missing runs, and what is finished is left alone."""

from collections.abc import Mapping, Sequence
from contextlib import aclosing

from pkgx.config.loading import save_experiment
from pkgx.errors import InputError, RunError
from pkgx.experiment import Experiment
from pkgx.pipeline import retrying, writing
from pkgx.pipeline.borrowing import borrow
from pkgx.pipeline.context import Session
from pkgx.pipeline.state import Status, describe, fingerprint, status, survey
from pkgx.pipeline.table import BY_NAME, STAGES, Stage
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished
from pkgx.terminal import counted, log

_CALL_MODELS = ("build-pkg", "make-ekds", "probe")


class Request:
    """One stage and whatever it needs, or with no `target` all six."""

    def __init__(self, target: str | None, force: bool) -> None:
        self.target, self._force = target, force
        self.obstacles: dict[str, str] = {}  # by stage, why its errors cannot be retried

    @property
    def is_derived(self) -> bool:
        return self.target is not None and BY_NAME[self.target].is_derived

    def names(self, stage: Stage) -> bool:
        return self.target in (None, stage.name)

    def forces(self, stage: Stage, own: Status) -> bool:
        """Supplied work is replaced only when its own stage is named."""
        return self._force and (
            self.target == stage.name or (not self.target and own.state != "supplied")
        )

    def stages(self, found: Mapping[str, Status]) -> Sequence[Stage]:
        """Up to the target, from the last supplied artifact: that has no earlier stage to run."""
        wanted = STAGES[: STAGES.index(BY_NAME[self.target or "report"]) + 1]
        supplied = [
            index
            for index, stage in enumerate(wanted)
            if found[stage.name].state == "supplied" and not self.forces(stage, found[stage.name])
        ]
        start = max(supplied, default=0)
        return [s for n, s in enumerate(wanted) if n >= start or found[s.name].state == "partial"]

    def retries(self, stage: Stage, own: Status) -> bool:
        is_wanted = self.names(stage) and own.state == "done" and own.errors > 0
        return is_wanted and stage.name not in self.obstacles

    def runs(self, stage: Stage, own: Status) -> bool:
        return not own.is_usable or self.forces(stage, own) or self.retries(stage, own)


async def run_stages(
    folder: RunFolder, experiment: Experiment, target: str | None, force: bool
) -> None:
    with folder.locked():
        borrow(folder, experiment, force, refresh=force and target is None)
        async with Session(folder, experiment) as session:
            await _run_needed(session, Request(target, force))


async def _run_needed(session: Session, request: Request) -> None:
    folder, experiment = session.folder, session.experiment
    found = survey(folder, experiment, weights=False)
    if weights := not (request.is_derived and found["probe"].is_usable):
        found = survey(folder, experiment)
    stages = request.stages(found)
    _warn_of_unused_settings(found, stages)
    for stage in stages:  # refuse before anything has changed
        if found[stage.name].state == "stale" or found[stage.name].errors:
            own = status(stage, folder, experiment, weights)
            _refuse_if_costly(stage, own, request)
            _check_retry(session, stage, own, request)
    _check_models(session, [stage for stage in stages if request.runs(stage, found[stage.name])])
    folder.save_manifest()
    save_experiment(experiment, folder.path)

    is_repairing = False
    for stage in stages:
        own = status(stage, folder, experiment, weights)
        if not request.runs(stage, own):
            _say_skipped(stage, own, request)
            continue
        # What a retried call changes downstream is part of finishing, and needs no consent.
        if not is_repairing:
            _refuse_if_costly(stage, own, request)
        is_repairing = is_repairing or request.retries(stage, own)
        if not request.names(stage):
            log.info("%s is %s, so it runs first", stage.name, own.state)
        elif own.state == "partial":
            log.info("%s: resuming", stage.name)
        await _run(session, stage)


def _refuse_if_costly(stage: Stage, own: Status, request: Request) -> None:
    if own.state == "stale" and own.cost_calls and not request.forces(stage, own):
        raise InputError(
            f"{stage.name} is stale: {'; '.join(own.reasons)}. Undo the change or choose another "
            f"--out; or add --force to `pkgx {stage.name}` or `pkgx run` to redo it. "
            "Cached replies are reused."
        )


def _check_retry(session: Session, stage: Stage, own: Status, request: Request) -> None:
    made = own.finished
    if made and request.retries(stage, own) and (obstacle := retrying.obstacle(session, made)):
        request.obstacles[stage.name] = obstacle


def _say_skipped(stage: Stage, own: Status, request: Request) -> None:
    errors = f"{stage.name} has {counted(own.errors, 'error')}, left out of every figure"
    if obstacle := request.obstacles.get(stage.name):
        remedy = f"`pkgx {stage.name} --force` would ask everything again"
        log.warning("%s. There is no retry, since %s; %s.", errors, obstacle, remedy)
    elif request.names(stage):
        log.info("%s: %s", stage.name, "already done" if own.state == "done" else "supplied")
    elif own.errors:
        log.warning("%s", errors)


def _warn_of_unused_settings(found: Mapping[str, Status], stages: Sequence[Stage]) -> None:
    last = STAGES.index(stages[-1])
    for stage in STAGES[: last + 1]:
        own = found[stage.name]
        if own.state == "supplied" and own.reasons:
            kept = f"{stage.name} is supplied, so it is kept although {'; '.join(own.reasons)}"
            log.warning("%s. `pkgx %s --force` would replace it.", kept, stage.name)
        elif own.state == "stale" and stage not in stages:
            stale = f"{stage.name} is stale ({'; '.join(own.reasons)})"
            log.warning("%s, but a later artifact is supplied, so it is left as it is.", stale)


def _check_models(session: Session, stages: Sequence[Stage]) -> None:
    """An unknown model must not wait to be found until another has run for hours."""
    config, names = session.experiment.config, {stage.name for stage in stages}
    asks_for_facts = "build-pkg" in names and (config.graph.screen or not config.graph.facts)
    if asks_for_facts or "probe" in names:
        session.backend("subject")
    if config.assistant and names.intersection(_CALL_MODELS):
        session.backend("assistant")


async def _run(session: Session, stage: Stage) -> None:
    folder, experiment = session.folder, session.experiment
    result = Finished(fingerprint=fingerprint(stage, folder, experiment))
    if stage.writes is None or stage.produce is None:
        from pkgx.report import write_report

        with writing.attempt(folder, stage.name, result):
            write_report(folder, experiment)
        return

    with writing.artifact(folder, stage.name, stage.writes, result) as add:
        async with (
            session.stage(stage.name) as context,
            aclosing(stage.produce(context)) as records,
        ):
            example = None
            async for record in records:
                add(record)
                example = example or getattr(record, "error", None)
        result.notes, result.models = context.notes, context.models_asked()
        # Again, since the weights may have arrived meanwhile.
        result.fingerprint = fingerprint(stage, folder, experiment)
    if result.errors:
        retrying.allow(session, result)
    for note in result.notes:
        log.info("%s: %s", stage.name, note)
    log.info("%s: %s (%.1f s)", stage.name, describe(result), result.seconds)
    if result.errors > experiment.config.max_error_rate * result.records:
        raise RunError(
            f"{stage.name}: {result.errors} of {result.records} records are errors, which is over "
            f"max_error_rate. The first: {example}. The same command tries them again."
        )
    if result.errors:
        log.warning("%s: the first error: %s", stage.name, example)
