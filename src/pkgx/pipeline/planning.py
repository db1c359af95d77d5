"""Deciding all that a command will do before it does any of it, so a refusal changes nothing."""

from dataclasses import dataclass, replace
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.pipeline import provenance
from pkgx.pipeline.borrowing import source_to_copy
from pkgx.pipeline.command import Command
from pkgx.pipeline.preview import Preview
from pkgx.pipeline.state import Status, is_repair, status, survey, what_changed
from pkgx.pipeline.supply import STIMULI
from pkgx.pipeline.table import WRITER_OF, Stage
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

    @property
    def refusal(self) -> str:
        name = self.stage.name
        return (
            f"{name} is stale: {'; '.join(self.changes)}. Undo the change or choose another "
            f"--out; or add --force to `pkgx {name}` or `pkgx run` to redo it. "
            "Cached replies are reused."
        )


@dataclass(frozen=True)
class Plan:
    source: RunFolder | None  # a run to borrow from first
    steps: list[Step]
    found: dict[str, Status]  # every stage, as it stands once that is borrowed
    preview: RunFolder
    weights: bool  # whether the weights on this machine matter


async def decide(folder: RunFolder, experiment: Experiment, command: Command) -> Plan:
    if command.same_model:
        provenance.accept_as_same(folder.manifest, experiment.config)
    found = survey(folder, experiment, weights=False)
    source = source_to_copy(folder, experiment, command, found)
    if weights := bool(source) or not (command.only_reads and found["probe"].is_usable):
        found = survey(folder, experiment)
    preview = Preview(folder)
    if source:
        for kind in STIMULI:
            preview.borrow(WRITER_OF[kind], source)
        found = survey(preview, experiment)

    steps = await _steps(preview, experiment, command, found, weights)
    return Plan(source, steps, found, preview, weights)


def step_for(
    stage: Stage, folder: RunFolder, experiment: Experiment, command: Command, weights: bool
) -> Step:
    own = status(stage, folder, experiment, weights)
    changes = what_changed(stage, folder, experiment, weights)
    is_forced, repairs = command.forces(stage, own), is_repair(stage, folder.manifest, changes)
    action: Action = "run"
    if own.is_usable and not is_forced:
        action = "retry" if own.state == "done" and own.errors and command.names(stage) else "skip"
    elif own.state == "stale" and _cost_calls(own) and not (is_forced or repairs):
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
        if any(_cost_calls(own) and not command.forces(one, own) for one, own in later):
            await preview.rehearse(stage, experiment)
        else:
            preview.assume_changed(stage)
    return steps


def _cost_calls(own: Status) -> bool:
    return bool(own.finished and own.finished.models)


def _traced(reasons: list[str], causes: dict[str, list[str]]) -> list[str]:
    """Put "chains.counts.2-hop changed from 10 to 5" for the "chains.jsonl changed" it leads to."""
    return list(dict.fromkeys(one for reason in reasons for one in causes.get(reason) or [reason]))
