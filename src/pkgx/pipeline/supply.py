"""Artifacts that no stage made: imported, or copied from another run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.files import keep_backup
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.core.terminal import log
from pkgx.importers import Imported
from pkgx.pipeline import writing
from pkgx.pipeline.state import describe, fingerprint
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Finished, Manifest, Origin
from pkgx.store.saving import save_files, unsaved_files

STIMULI: tuple[type[Record], ...] = (Fact, Chain, Distractor)


def made_by(folder: RunFolder, kind: type[Record]) -> Finished:
    return folder.manifest.stages.get(WRITER_OF[kind].name, Finished())


def stimuli_digests(folder: RunFolder) -> list[str]:
    return [made_by(folder, kind).content_digest for kind in STIMULI]


@contextmanager
def new_run(
    path: Path, experiment: Experiment, origins: list[Origin], force: bool
) -> Iterator[RunFolder]:
    """Start a folder from outside data. Until the block ends, no stage will run in it."""
    folder = RunFolder(path)
    folder.refuse_if_busy()
    was_cut_short = any(not origin.complete for origin in folder.manifest.origins)
    old = [folder.artifact(kind) for kind in ARTIFACTS if folder.artifact(kind).exists()]
    if (old or folder.config_path.exists()) and not (force or was_cut_short):
        raise InputError(f"{path} already holds a run; choose another --out, or add --force")
    files = unsaved_files(experiment, path)
    with folder.locked():
        folder.manifest = Manifest(origins=origins)
        folder.save_manifest()
        for artifact in () if was_cut_short else old:
            keep_backup(artifact)
            artifact.unlink()
        save_files(files, path)
        yield folder
        origins[-1].complete = True
        folder.save_manifest()
        for note in origins[-1].notes:
            log.info("%s", note)


def supply(
    folder: RunFolder,
    experiment: Experiment,
    kind: type[Record],
    records: Iterable[Record],
    like: Finished,
) -> None:
    """Write an artifact as supplied. `like` says how, and whose answers it holds."""
    stage = WRITER_OF[kind]
    # Only its own section is recorded. The model is left out, since another one may replay it.
    settings = fingerprint(stage, folder, experiment)
    result = Finished(
        supplied=like.supplied,
        notes=like.notes,
        models=like.models,
        served_as=like.served_as,
        tempered=like.tempered,
        judge=like.judge,
        beliefs_of=like.beliefs_of,
        presumed_model=like.presumed_model,
        fingerprint=stage.own_section(settings),
    )
    with writing.output(folder, stage, result) as add:
        for record in records:
            add(record)
    log.info("%s.jsonl: %s", ARTIFACTS[kind], describe(result))


def import_records(
    imported: Imported, origin: Origin, path: Path, experiment: Experiment, force: bool
) -> None:
    with new_run(path, experiment, [origin], force) as folder:
        parts = (imported.facts, imported.chains, imported.distractors, imported.rounds)
        kinds: tuple[type[Record], ...] = (*STIMULI, Round)
        for kind, records in zip(kinds, parts, strict=True):
            if records is not None:
                supply(folder, experiment, kind, records, Finished(supplied="imported"))
        origin.notes = list(imported.notes)
