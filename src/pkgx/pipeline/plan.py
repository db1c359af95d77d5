"""What a command will do at each stage. No model is opened, and nothing is written."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NoReturn, cast

from pkgx.config.experiment import Experiment
from pkgx.config.load import find_config
from pkgx.config.overrides import Overrides
from pkgx.config.settings import ROLES
from pkgx.core.errors import InputError
from pkgx.core.records import Record
from pkgx.pipeline import provenance
from pkgx.pipeline.imports import source_to_borrow
from pkgx.pipeline.provenance import what_run_would_do
from pkgx.pipeline.status import RunState, Status, read_state
from pkgx.stages.stage import Stage, StageRun
from pkgx.stages.table import BY_NAME, STAGES, STIMULI, WRITER_OF, made_by
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.jsonl import AnyRecord
from pkgx.store.manifest import Finished
from pkgx.store.settings import stored_config

Action = Literal["skip", "run", "retry", "needs --force"]

_UNKNOWN = "not known yet"  # in place of a digest, so it equals none


@dataclass(frozen=True)
class Command:
    """What the user asked for: one stage and whatever it needs, or with no `target` all six."""

    target: str | None = None
    force: bool = False
    same_model: bool = False
    config: str | Path | None = None
    out: Path | None = None
    overrides: Overrides = ()
    last: str = "report"  # where it ends, if it has no `target`

    @property
    def stages(self) -> Sequence[Stage]:
        return STAGES[: STAGES.index(BY_NAME[self.target or self.last]) + 1]

    @property
    def only_reads(self) -> bool:
        """`score` and `report` are run on other people's folders, by users who expect no calls."""
        return self.target is not None and BY_NAME[self.target].is_derived

    def names(self, stage: Stage) -> bool:
        """Whether the user asked for this stage, rather than for a later one that needs it."""
        return self.target in (None, stage.name)

    def forces(self, status: Status) -> bool:
        """Supplied work is replaced only when its own stage is named."""
        if self.target:
            return self.force and self.target == status.stage.name
        return self.force and status.state != "supplied"


@dataclass(frozen=True)
class Step:
    stage: Stage
    status: Status
    action: Action
    changes: list[str]  # since the stage last finished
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
    command: Command
    state: RunState  # as the command finds it
    source: RunFolder | None  # a run to borrow from first
    steps: list[Step]
    preview: "Preview"  # the folder as the steps will leave it
    distrusted: set[str]  # the roles whose risky model a stored config names, and not the user
    warnings: list[str]

    @property
    def running(self) -> list[Stage]:
        return [step.stage for step in self.steps if step.action in ("run", "retry")]

    @property
    def writes(self) -> bool:
        """An edit that was only noticed can wait for a command that is meant to write."""
        folder, command = self.state.folder, self.command
        may_save = command.same_model or not (command.only_reads or folder.is_read_only)
        return bool(self.running or self.source or (may_save and folder.has_new_manifest))

    def check_settings(self, folder: RunFolder, running: Sequence[Stage]) -> None:
        """The checks that open no model, and so suit a dry run too. `folder` may be the preview."""
        experiment, config = self.state.experiment, self.state.experiment.config
        for stage in running:
            stage.check(folder, experiment)
            if self.distrusted.intersection(stage.roles(config)):
                raise InputError(
                    f"{stage.name} has to run first, and `pkgx {self.command.target}` does not ask "
                    f"this model just because a stored config names it. {what_run_would_do(config)}"
                    f" If you trust {folder.config_path}, run `pkgx run --out {folder.path}`."
                )
        provenance.refuse_moves(folder.manifest, config, running, self.command.force)


async def make_plan(command: Command, folder: RunFolder, experiment: Experiment) -> Plan:
    state = _state_for(command, folder, experiment)
    preview = Preview(state.folder)
    ahead = replace(state, folder=preview)
    if source := source_to_borrow(state, command.force, is_whole_run=command.target is None):
        preview.borrow(source)
    statuses = [status for status in ahead.statuses().values() if status.stage in command.stages]
    needed = _needed(statuses, command)

    steps, causes = [], dict[str, list[str]]()
    for index, stage in enumerate(status.stage for status in needed):
        step = step_for(stage, ahead, command)
        step = replace(step, changes=_traced(step.changes, causes))
        steps.append(step)
        may_change = step.changes or stage.name not in preview.manifest.stages
        if step.action == "skip" or step.is_repair or not may_change or not stage.writes:
            continue
        causes[f"{preview.artifact(stage.writes).name} changed"] = step.changes
        # A changed setting need not change the artifact. Find out, if a refusal hangs on it.
        if any(later.asked_a_model and not command.forces(later) for later in needed[index + 1 :]):
            await preview.rehearse(stage, experiment)
        else:
            preview.assume_changed(stage)

    warnings = list(_unused_settings(statuses, needed))
    return Plan(command, state, source, steps, preview, _distrusted(command, state), warnings)


def step_for(stage: Stage, state: RunState, command: Command) -> Step:
    status, changes = state.status(stage), state.what_changed(stage)
    is_forced, is_repair = command.forces(status), state.is_repair(stage, changes)
    action: Action = "run"
    if status.is_usable and not is_forced:
        has_errors = status.state == "done" and status.errors
        action = "retry" if has_errors and command.names(stage) else "skip"
    elif status.state == "stale" and status.asked_a_model and not (is_forced or is_repair):
        action = "needs --force"
    return Step(stage, status, action, changes, is_repair)


def _state_for(command: Command, folder: RunFolder, experiment: Experiment) -> RunState:
    if command.same_model:
        folder = folder.copy()
        provenance.accept_as_same(folder.manifest, experiment.config)
    if command.only_reads:
        state = read_state(folder, experiment, checks_weights=False)
        if state.statuses()["probe"].is_usable:
            return state
        folder = state.folder  # `probe` has to run after all
    return read_state(folder, experiment, may_ask=True)


def _needed(statuses: list[Status], command: Command) -> list[Status]:
    """The stages before the last supplied artifact are not needed, unless they are half done."""
    start = 0
    for index, status in enumerate(statuses):
        if status.state == "supplied" and not command.forces(status):
            start = index
    return [status for status in statuses[:start] if status.state == "partial"] + statuses[start:]


def _traced(reasons: list[str], causes: dict[str, list[str]]) -> list[str]:
    """Replace a reason such as "chains.jsonl changed" by the changed setting that leads to it."""
    traced = (cause for reason in reasons for cause in causes.get(reason) or [reason])
    return list(dict.fromkeys(traced))


def _unused_settings(statuses: list[Status], needed: list[Status]) -> Iterator[str]:
    for status in statuses:
        name = status.stage.name
        if status.state == "supplied" and status.reasons:
            yield (
                f"{name} is supplied, so it is kept although {'; '.join(status.reasons)}. "
                f"`pkgx {name} --force` would replace it."
            )
        elif status.state == "stale" and status not in needed:
            yield f"{name} is {status}, but a later artifact is supplied, so it is left as it is."


def _distrusted(command: Command, state: RunState) -> set[str]:
    path = state.folder.config_path
    if not (command.only_reads and path.exists()):
        return set()
    if command.config is not None and not find_config(command.config).samefile(path):
        return set()
    stored = stored_config(state.folder.path)
    risky = {role for role in ROLES if what_run_would_do(state.experiment.config, [role])}
    return {role for role in risky if not stored or what_run_would_do(stored, [role])}


class Preview(RunFolder):
    """A run folder as it would be after some stages have run, worked out in memory."""

    def __init__(self, folder: RunFolder) -> None:
        super().__init__(folder.path)
        self.manifest, self._digests = folder.manifest.model_copy(deep=True), folder._digests
        self._borrowed: dict[type[Record], Path] = {}
        self._rehearsed: dict[type[Record], list[Record] | None] = {}

    def artifact(self, kind: type[Record]) -> Path:
        return self._borrowed.get(kind) or super().artifact(kind)

    def read(self, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
        if (records := self._rehearsed.get(kind)) is None:
            return super().read(kind)
        return cast(Iterator[AnyRecord], iter(records))

    def is_known(self, kind: type[Record]) -> bool:
        """Whether `read` gives the artifact as it will be."""
        return self._rehearsed.get(kind, ()) is not None

    def borrow(self, source: RunFolder) -> None:
        for kind in STIMULI:
            self._borrowed[kind] = source.artifact(kind)
            self.manifest.started.pop(WRITER_OF[kind].name, None)
            self.manifest.stages[WRITER_OF[kind].name] = made_by(source, kind).model_copy(
                update={"supplied": "borrowed", "fingerprint": {}}
            )

    def assume_changed(self, stage: Stage) -> None:
        if stage.writes:
            self._rehearsed[stage.writes] = None
            self._entry(stage).content_digest = _UNKNOWN

    async def rehearse(self, stage: Stage, experiment: Experiment) -> None:
        """Find what the stage would write. If that takes a model, assume that it changes."""
        assert stage.writes is not None
        self.assume_changed(stage)
        if not all(map(self.is_known, stage.inputs(experiment.config))):
            return
        run = StageRun(self, experiment, Finished(), lambda role: _Absent(), lambda: None)
        try:
            async with aclosing(stage.produce(run)) as produced:
                records = self._rehearsed[stage.writes] = [record async for record in produced]
        except _ModelNeeded:
            return
        digest = hashlib.sha256()
        for record in records:
            digest.update(jsonl.encode(record))
        self._entry(stage).content_digest = digest.hexdigest()

    def _entry(self, stage: Stage) -> Finished:
        return self.manifest.stages.setdefault(stage.name, Finished())


class _ModelNeeded(Exception):
    pass


class _Absent:
    """Stands in for a model, and ends a rehearsal at its first call."""

    identity: Mapping[str, object] = {}
    capacity = 1

    async def generate(self, request: object) -> NoReturn:
        raise _ModelNeeded

    score = generate

    async def aclose(self) -> None:
        pass
