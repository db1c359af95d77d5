"""Running one stage, and recording how it was made."""

from contextlib import aclosing

from pkgx.core.errors import RunError
from pkgx.core.terminal import log
from pkgx.pipeline import retrying, writing
from pkgx.pipeline.planning import Step
from pkgx.pipeline.session import Session
from pkgx.pipeline.state import describe, fingerprint
from pkgx.stages.table import STAGES
from pkgx.store.manifest import Finished, Manifest, Work


async def execute(session: Session, step: Step) -> None:
    folder, experiment, stage = session.folder, session.experiment, step.stage
    result = Finished(fingerprint=fingerprint(stage, folder, experiment))
    old = folder.manifest.stages.get(stage.name)
    if step.is_repair:
        earlier = old or folder.manifest.started[stage.name]
        result.repairs = [*earlier.repairs, *([old.content_digest] if old else [])]
    same = old if stage.is_derived and not step.changes else None
    builds_on = _builds_on(step, folder.manifest)
    with writing.output(folder, stage, result, same) as add:
        async with (
            session.stage(stage.name, result, builds_on) as run,
            aclosing(stage.produce(run)) as records,
        ):
            example = None
            async for record in records:
                add(record)
                example = example or getattr(record, "error", None)
        if result.errors:  # before the stage counts as finished, or a kill could come between
            retrying.allow(session, result)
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
