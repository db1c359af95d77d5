"""What each stage would do under a command. No model is opened, and nothing is written."""

from dataclasses import dataclass, replace
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.pipeline.borrowing import source_to_copy
from pkgx.pipeline.command import Command
from pkgx.pipeline.imports import STIMULI
from pkgx.pipeline.preview import Preview
from pkgx.pipeline.status import Status, is_repair, status, statuses, what_changed
from pkgx.pipeline.survey import Survey
from pkgx.stages.stage import Stage
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import RunFolder

Action = Literal["skip", "run", "retry", "needs --force"]


@dataclass(frozen=True)
class Step:
    stage: Stage
    own: Status
    action: Action
    changes: list[str]  # since the stage last finished
    is_forced: bool
    is_repair: bool
    obstacle: str | None = None  # why its errors are not retried

    @property
    def refusal(self) -> str:
        name = self.stage.name
        return (
            f"{name} is stale: {'; '.join(self.changes)}. Undo the change or choose another "
            f"--out; or add --force to `pkgx {name}` or `pkgx run` to redo it. "
            "Cached replies are reused. Without --config and --set, a run keeps its own settings."
        )


@dataclass(frozen=True)
class Plan:
    source: RunFolder | None  # a run to borrow from first
    steps: list[Step]
    found: dict[str, Status]  # every stage, as it stands once that is borrowed
    preview: Preview
    weights: bool  # whether the weights on this machine matter


async def make_plan(surveyed: Survey, command: Command) -> Plan:
    experiment, found, weights = surveyed.experiment, surveyed.stages, surveyed.weights
    preview = Preview(surveyed.folder)
    if source := source_to_copy(surveyed.folder, experiment, command, found):
        for kind in STIMULI:
            preview.borrow(WRITER_OF[kind], source)
        found = statuses(preview, experiment, weights)
    steps = await _steps(preview, experiment, command, found, weights)
    return Plan(source, steps, found, preview, weights)


def step_for(
    stage: Stage, folder: RunFolder, experiment: Experiment, command: Command, weights: bool
) -> Step:
    own = status(stage, folder, experiment, weights)
    changes = what_changed(stage, folder, experiment, weights)
    is_forced = command.forces(stage, own)
    repairs = is_repair(stage, folder.manifest, experiment.config, changes)
    action: Action = "run"
    if own.is_usable and not is_forced:
        action = "retry" if own.state == "done" and own.errors and command.names(stage) else "skip"
    elif own.state == "stale" and _asked_a_model(own) and not (is_forced or repairs):
        action = "needs --force"
    return Step(stage, own, action, changes, is_forced, repairs)


async def _steps(
    preview: Preview,
    experiment: Experiment,
    command: Command,
    found: dict[str, Status],
    weights: bool,
) -> list[Step]:
    """Each stage's step, given what the steps before it will have changed."""
    stages, steps = command.stages(found), []
    causes: dict[str, list[str]] = {}
    for index, stage in enumerate(stages):
        step = step_for(stage, preview, experiment, command, weights)
        steps.append(step := replace(step, changes=_traced(step.changes, causes)))
        may_change = step.changes or stage.name not in preview.manifest.stages
        if step.action == "skip" or step.is_repair or not may_change or not stage.writes:
            continue
        causes[f"{preview.artifact(stage.writes).name} changed"] = step.changes
        # A changed setting need not change the artifact. Find out, if a refusal hangs on it.
        later = ((one, found[one.name]) for one in stages[index + 1 :])
        if any(_asked_a_model(own) and not command.forces(one, own) for one, own in later):
            await preview.rehearse(stage, experiment)
        else:
            preview.assume_changed(stage)
    return steps


def _asked_a_model(own: Status) -> bool:
    return bool(own.finished and own.finished.models)


def _traced(reasons: list[str], causes: dict[str, list[str]]) -> list[str]:
    """Replace a reason such as "chains.jsonl changed" by the changed setting that leads to it."""
    return list(dict.fromkeys(one for reason in reasons for one in causes.get(reason) or [reason]))
