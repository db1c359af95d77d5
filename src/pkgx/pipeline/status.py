"""Where each stage of a run stands. Nothing is written."""

from dataclasses import dataclass, field, replace
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.terminal import log
from pkgx.pipeline import edits, provenance
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES, WRITER_OF
from pkgx.store import releases
from pkgx.store.fingerprints import changes, completed, differences
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Fingerprint, Finished, Started, Work
from pkgx.store.settings import stored_config

# An artifact is "supplied" if no stage of this run made it: it was imported, borrowed or edited.
State = Literal["missing", "partial", "stale", "done", "supplied"]


@dataclass(frozen=True)
class Status:
    stage: Stage
    state: State
    reasons: list[str] = field(default_factory=list)  # what changed, or why it is partial
    finished: Finished | None = None

    def __str__(self) -> str:
        return f"{self.state} ({'; '.join(self.reasons)})" if self.reasons else self.state

    @property
    def is_usable(self) -> bool:
        return self.state in ("done", "supplied")

    @property
    def errors(self) -> int:
        return self.finished.errors if self.finished else 0

    @property
    def asked_a_model(self) -> bool:
        return bool(self.finished and self.finished.models)


@dataclass(frozen=True)
class RunState:
    """A run's folder, held against the settings that the run has today."""

    folder: RunFolder
    experiment: Experiment
    checks_weights: bool = True  # not to read results, on a machine that may hold other weights

    def statuses(self) -> dict[str, Status]:
        """By name, in order. A stage that reads from an unfinished one is stale too."""
        found = [self.status(stage) for stage in STAGES]
        supplied = [index for index, status in enumerate(found) if status.state == "supplied"]
        blocker = None
        for index in range(max(supplied, default=0), len(found)):
            if blocker and found[index].state == "done":
                reason = f"it depends on {blocker.stage.name}, which is {blocker.state}"
                found[index] = replace(found[index], state="stale", reasons=[reason])
            elif not (blocker or found[index].is_usable):
                blocker = found[index]
        return {status.stage.name: status for status in found}

    def status(self, stage: Stage) -> Status:
        """One stage's own status. Any edit of its artifact must have been noticed."""
        path, finished = stage.output(self.folder), self.folder.manifest.stages.get(stage.name)
        if started := self._resumable(stage):
            return Status(stage, "partial", [started.note or "the same command resumes it"])
        if not (finished and path.exists()):
            return Status(stage, "missing")
        if stage.writes and self.folder.digest_of(path) != finished.file_digest:
            if stage.is_derived:
                return Status(stage, "stale", [f"{path.name} changed"], finished)
            return Status(stage, "partial", [f"the last line of {path.name} is torn"])
        reasons = self.what_changed(stage)
        if finished.supplied:
            return Status(stage, "supplied", reasons, finished)
        return Status(stage, "stale" if reasons else "done", reasons, finished)

    def fingerprint(self, stage: Stage) -> Fingerprint:
        """All that the stage would be made from."""
        manifest, inputs = self.folder.manifest, Fingerprint()
        for kind in stage.inputs(self.experiment.config):
            made = manifest.stages.get(WRITER_OF[kind].name)
            inputs[f"{ARTIFACTS[kind]}.jsonl"] = made.content_digest if made else None
        return stage.settings(self.experiment) | inputs | stage.circumstances(manifest)

    def what_changed(self, stage: Stage) -> list[str]:
        """In words, what is no longer as it was when the stage last finished."""
        manifest = self.folder.manifest
        made = manifest.stages.get(stage.name)
        if made is None or not (made.fingerprint or made.supplied):  # imported, not yet screened
            return []
        reasons = changes(*self._then_and_now(stage, made))
        reasons += [*made.doubts, *releases.faults_of(stage.name, self.folder)]
        if self.checks_weights and made.supplied in (None, "edited"):
            reasons += provenance.changed_weights(manifest, made, self.experiment.config)
        return reasons

    def is_repair(self, stage: Stage, changed: list[str]) -> bool:
        """Whether running the stage again only retries errors, its own or an earlier stage's.

        That is part of finishing a run, so it needs no --force.
        """
        manifest = self.folder.manifest
        if (made := manifest.stages.get(stage.name)) is None:
            return bool(manifest.started.get(stage.name, Started()).repairs)
        repaired = set()
        for kind in stage.inputs(self.experiment.config):
            file, writer = f"{ARTIFACTS[kind]}.jsonl", WRITER_OF[kind].name
            source = manifest.stages.get(writer) or manifest.started.get(writer) or Work()
            if made.fingerprint.get(file) in source.repairs:
                repaired.add(f"{file} changed")
        return bool(changed or made.errors) and repaired.issuperset(changed)

    def notice_edit(self, stage: Stage) -> None:
        """Enter an artifact in the manifest, unsaved, if somebody has edited or supplied it."""
        manifest, path = self.folder.manifest, stage.output(self.folder)
        if stage.is_derived or not path.exists():
            return
        if (old := manifest.stages.get(stage.name)) is None:
            if stage.name not in manifest.started:
                manifest.stages[stage.name] = edits.entry(stage, self.folder, self._presumed(stage))
            return
        if self.folder.digest_of(path) == old.file_digest or edits.is_torn(path, old):
            return
        started = self._resumable(stage)
        new = manifest.stages[stage.name] = edits.entry(stage, self.folder, old)
        if started and new.content_digest != old.content_digest:
            del manifest.started[stage.name]  # resuming would write over the edit
            if started.note:
                edited = f"{path.name} was edited before it was screened"
                new.notes = [*new.notes, f"{edited}."]
                log.warning("%s, so it is taken as it is", edited)

    def _presumed(self, stage: Stage) -> Finished:
        """The entry for an artifact of which the manifest knows nothing."""
        config = stored_config(self.folder.path)
        model = config.model.name if config and config.model else None
        return Finished(fingerprint=self.fingerprint(stage), presumed_model=model)

    def _resumable(self, stage: Stage) -> Started | None:
        """The stage's unfinished attempt. One to redo it lapses once the settings are others."""
        started = self.folder.manifest.started.get(stage.name)
        is_redo = stage.name in self.folder.manifest.stages and not stage.is_derived
        if not started or started.note or not is_redo:
            return started
        return None if differences(*self._then_and_now(stage, started)) else started

    def _then_and_now(self, stage: Stage, work: Work) -> tuple[Fingerprint, Fingerprint]:
        now = compared = self.fingerprint(stage)
        if isinstance(work, Finished) and work.supplied:  # only its own section can matter
            if not work.fingerprint:
                return {}, now
            compared = stage.own_section(now)
        return completed(work.fingerprint, compared, stage.settings, self.experiment), now


def read_state(
    folder: RunFolder, experiment: Experiment, checks_weights: bool = True, may_ask: bool = False
) -> RunState:
    """It has a copy of `folder`, whose unsaved manifest holds any edits that were noticed.

    `may_ask` is for a command that would go on to ask the models.
    """
    if any(not origin.complete for origin in folder.manifest.origins if origin.kind != "borrow"):
        raise InputError(f"the command that made {folder.path} did not finish; run it again")
    state = RunState(folder.copy(), experiment, checks_weights)
    provenance.notice_doubts(state.folder.manifest, experiment.config, may_ask)
    for stage in STAGES:
        state.notice_edit(stage)
    return state
