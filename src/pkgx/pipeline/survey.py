"""The first step of any command: finding where a folder stands. Nothing is written."""

from dataclasses import dataclass
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.files import file_digest
from pkgx.core.terminal import log
from pkgx.pipeline import edits, provenance
from pkgx.pipeline.artifacts import count
from pkgx.pipeline.command import Command
from pkgx.pipeline.status import Status, fingerprint, resumable, statuses
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished
from pkgx.store.saving import stored_config


@dataclass(frozen=True)
class Survey:
    folder: RunFolder  # a copy, whose manifest has what the survey noticed, unsaved
    experiment: Experiment
    stages: dict[str, Status]
    weights: bool  # whether the weights on this machine were compared with the run's


def survey(
    folder: RunFolder, experiment: Experiment, weights: bool = True, may_ask: bool = False
) -> Survey:
    """`weights=False` is for reading finished results, on a machine that may hold other weights.

    `may_ask` is for a command that would go on to ask the models.
    """
    if any(not origin.complete for origin in folder.manifest.origins if origin.kind != "borrow"):
        raise InputError(f"the command that made {folder.path} did not finish; run it again")
    folder = folder.copy()
    provenance.notice_doubts(folder.manifest, experiment.config, may_ask)
    for stage in STAGES:
        notice_edit(stage, folder, experiment)
    return Survey(folder, experiment, statuses(folder, experiment, weights), weights)


def survey_for(command: Command, folder: RunFolder, experiment: Experiment) -> Survey:
    if command.same_model:
        folder = folder.copy()
        provenance.accept_as_same(folder.manifest, experiment.config)
    may_ask = not command.only_reads
    found = survey(folder, experiment, weights=may_ask, may_ask=may_ask)
    if found.weights or found.stages["probe"].is_usable:
        return found
    return survey(found.folder, experiment, may_ask=True)  # `probe` has to run after all


def notice_edit(stage: Stage, folder: RunFolder, experiment: Experiment) -> None:
    """Enter an artifact in the manifest, unsaved, if somebody has edited or supplied it."""
    manifest, path = folder.manifest, stage.output(folder)
    old = manifest.stages.get(stage.name)
    if stage.is_derived or not path.exists() or (not old and stage.name in manifest.started):
        return
    if old and (file_digest(path) == old.file_digest or _is_torn(path, old)):
        return
    started = resumable(stage, folder, experiment)
    new = _as_found(stage, folder, old or _unrecorded(stage, folder, experiment))
    manifest.stages[stage.name] = new
    if old and started and new.content_digest != old.content_digest:
        del manifest.started[stage.name]  # resuming would write over the edit
        if started.note:
            new.notes = [*new.notes, f"{path.name} was edited before it was screened."]
            log.warning("%s was edited before it was screened, so it is taken as it is", path.name)


def _is_torn(path: Path, made: Finished) -> bool:
    return not made.supplied and path.stat().st_size < made.size and jsonl.ends_mid_record(path)


def _unrecorded(stage: Stage, folder: RunFolder, experiment: Experiment) -> Finished:
    config = stored_config(folder.path)
    return Finished(
        fingerprint=fingerprint(stage, folder, experiment),
        presumed_model=config.model.name if config and config.model else None,
    )


def _as_found(stage: Stage, folder: RunFolder, old: Finished) -> Finished:
    assert stage.writes is not None
    path = stage.output(folder)
    content = edits.content_digest(folder, stage.writes)
    file = {"file_digest": file_digest(path), "size": path.stat().st_size}
    new = old.model_copy(update=file)
    if content == new.content_digest:
        return new  # only saved again, perhaps in another encoding
    new.content_digest, new.supplied, new.repairs = content, "edited", []
    new.records, new.errors, new.counts = 0, 0, {}
    for record in edits.checked(folder, stage.writes):
        count(stage, record, new)
    return new
