"""Where each stage stands. Nothing here writes to the folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.config.loading import stored_config
from pkgx.core.errors import InputError
from pkgx.core.terminal import counted, log
from pkgx.pipeline import edits, provenance
from pkgx.pipeline.fingerprints import changes, completed, differences
from pkgx.pipeline.table import STAGES, WRITER_OF, Stage
from pkgx.pipeline.writing import count
from pkgx.report.caveats import about_models
from pkgx.store import jsonl
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Fingerprint, Finished, Manifest, Work

State = Literal["missing", "partial", "stale", "done", "supplied"]


@dataclass(frozen=True)
class Status:
    stage: str
    state: State
    reasons: list[str] = field(default_factory=list)  # what changed, or why it is partial
    finished: Finished | None = None

    @property
    def is_usable(self) -> bool:
        return self.state in ("done", "supplied")

    @property
    def errors(self) -> int:
        return self.finished.errors if self.finished else 0


def fingerprint(stage: Stage, folder: RunFolder, experiment: Experiment) -> Fingerprint:
    inputs: Fingerprint = {}
    for kind in stage.reads:
        made = folder.manifest.stages.get(WRITER_OF[kind].name)
        inputs[f"{ARTIFACTS[kind]}.jsonl"] = made.content_digest if made else None
    if stage.writes is None:  # the report also prints what no artifact holds
        inputs["caveats"] = " ".join(about_models(folder.manifest)) or None
    return stage.settings(experiment) | inputs


def survey(folder: RunFolder, experiment: Experiment, weights: bool = True) -> dict[str, Status]:
    """Each stage's status, in order. A stage that reads from an unfinished one is stale too.

    With `weights` false, it does not matter which revision of a model this machine has. That suits
    a reader of finished results, whose laptop may hold any.
    """
    if any(not origin.complete for origin in folder.manifest.origins if origin.kind != "borrow"):
        raise InputError(f"the command that made {folder.path} did not finish; run it again")
    if weights:
        provenance.recognise_sampled_weights(folder.manifest, experiment.config)
    found: dict[str, Status] = {}
    for stage in STAGES:
        found[stage.name] = status(stage, folder, experiment, weights)
    first_needed = max(
        (n for n, one in enumerate(found.values()) if one.state == "supplied"), default=0
    )
    blocker = None
    for own in list(found.values())[first_needed:]:
        if blocker and own.state == "done":
            reason = f"it depends on {blocker.stage}, which is {blocker.state}"
            found[own.stage] = Status(own.stage, "stale", [reason], own.finished)
        blocker = blocker or (None if own.is_usable else own)
    return found


def status(stage: Stage, folder: RunFolder, experiment: Experiment, weights: bool) -> Status:
    """One stage's own status. An edit that it notices is entered in the manifest, unsaved."""
    manifest, name = folder.manifest, stage.name
    finished, started = manifest.stages.get(name), manifest.started.get(name)
    current = fingerprint(stage, folder, experiment)
    path = folder.artifact(stage.writes) if stage.writes else folder.report_path
    if started and (
        started.note
        or not finished
        or stage.is_derived
        or not differences(_recorded(stage, started, current, experiment), current)
    ):
        if not (finished and _was_edited(stage, folder, finished)):
            return Status(name, "partial", [started.note or "the same command resumes it"])
        del manifest.started[name]
        if started.note:
            finished.notes = [*finished.notes, f"{path.name} was edited before it was screened."]
            log.warning("%s was edited before it was screened, so it is taken as it is", path.name)

    if not path.exists() or (stage.is_derived and not finished):
        return Status(name, "missing")
    if stage.writes and (not finished or jsonl.file_digest(path) != finished.file_digest):
        if stage.is_derived:
            return Status(name, "stale", [f"{path.name} changed"], finished)
        if finished and _is_torn(path, finished):
            return Status(name, "partial", [f"the last line of {path.name} is torn"])
        finished = manifest.stages[name] = _take_edit(stage, folder, finished, current)
    assert finished is not None
    reasons = what_changed(stage, folder, experiment, weights)
    state: State = "supplied" if finished.supplied else "stale" if reasons else "done"
    return Status(name, state, reasons, finished)


def what_changed(
    stage: Stage, folder: RunFolder, experiment: Experiment, weights: bool
) -> list[str]:
    """In words, what is no longer as it was when the stage last finished."""
    if (made := folder.manifest.stages.get(stage.name)) is None:
        return []
    current = fingerprint(stage, folder, experiment)
    reasons = changes(_recorded(stage, made, current, experiment), current)
    if weights and made.supplied in (None, "edited"):
        reasons += provenance.changed_weights(folder.manifest, made, experiment.config)
    return reasons


def is_repair(stage: Stage, manifest: Manifest, changed: list[str]) -> bool:
    """Whether running the stage again only retries errors, its own or those of an earlier stage.

    That is part of finishing a run, so it needs no --force.
    """
    if (made := manifest.stages.get(stage.name)) is None:
        return stage.name in manifest.started and bool(manifest.started[stage.name].repairs)
    repaired = set()
    for kind in stage.reads:
        file, writer = f"{ARTIFACTS[kind]}.jsonl", WRITER_OF[kind].name
        source = manifest.stages.get(writer) or manifest.started.get(writer) or Work()
        if made.fingerprint.get(file) in source.repairs:
            repaired.add(f"{file} changed")
    return bool(changed or made.errors) and repaired.issuperset(changed)


def _recorded(
    stage: Stage, work: Work, current: Fingerprint, experiment: Experiment
) -> Fingerprint:
    if isinstance(work, Finished) and work.supplied:  # it answers for its own section alone
        current = {key: value for key, value in current.items() if key.startswith(stage.section)}
        if not work.fingerprint:
            return {}
    return completed(work.fingerprint, current, stage.settings, experiment)


def _is_torn(path: Path, made: Finished) -> bool:
    return not made.supplied and path.stat().st_size < made.size and jsonl.ends_mid_record(path)


def _was_edited(stage: Stage, folder: RunFolder, made: Finished) -> bool:
    if stage.writes is None or stage.is_derived:
        return False
    path = folder.artifact(stage.writes)
    if not path.exists() or jsonl.file_digest(path) == made.file_digest or _is_torn(path, made):
        return False
    return edits.content_digest(folder, stage.writes) != made.content_digest


def _take_edit(
    stage: Stage, folder: RunFolder, old: Finished | None, current: Fingerprint
) -> Finished:
    assert stage.writes is not None
    path = folder.artifact(stage.writes)
    content = edits.content_digest(folder, stage.writes)
    if old is None:
        config = stored_config(folder.path)
        old = Finished(
            fingerprint=current,
            presumed_model=config.model.name if config and config.model else None,
        )
    new = old.model_copy(
        update={"file_digest": jsonl.file_digest(path), "size": path.stat().st_size}
    )
    if content == new.content_digest:
        return new  # only saved again, perhaps in another encoding
    new.content_digest, new.supplied, new.repairs = content, "edited", []
    new.records, new.errors, new.counts = 0, 0, {}
    for record in edits.checked(folder, stage.writes):
        count(record, new)
    return new


def describe(finished: Finished) -> str:
    parts = [counted(finished.records, "record")] if finished.file_digest else []
    parts += [f"{number:,} {label}" for label, number in finished.counts.items()]
    return ", ".join([*parts, counted(finished.errors, "error")] if finished.errors else parts)
