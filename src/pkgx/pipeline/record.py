"""Writing a stage's artifact and its entry in the manifest. A stop at any moment loses nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata

from pkgx import __version__
from pkgx.core.files import PartialFile, keep_backup
from pkgx.core.records import Record
from pkgx.pipeline.status import RunState
from pkgx.stages.stage import Stage
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Started

Add = Callable[[Record], None]

_LIBRARIES = ("torch", "transformers", "openai")


@contextmanager
def recorded(
    state: RunState, stage: Stage, result: Finished, same: Finished | None = None
) -> Iterator[Add]:
    """Mark the stage as started, take its records, and enter `result` if the block ends well.

    `same` is an entry made from the same settings and inputs. If the stage comes out as it did
    then, that entry stays, so that remaking a report leaves a committed manifest unchanged.
    """
    folder, manifest = state.folder, state.folder.manifest
    so_far = manifest.started.get(stage.name, Started()).seconds
    began = time.monotonic() - so_far
    manifest.started[stage.name] = Started(
        fingerprint=result.fingerprint, repairs=result.repairs, seconds=so_far
    )
    manifest.table_digests |= state.experiment.table_digests
    folder.save_manifest()
    if stage.writes:
        with _artifact(folder, stage, result) as add:
            yield add
    else:
        yield lambda record: None
    result.seconds = round(time.monotonic() - began, 2)
    result.finished_at = datetime.now(UTC).isoformat(timespec="seconds")
    libraries = _LIBRARIES if result.models else ()
    result.versions = {"pkgx": __version__} | {name: _version(name) for name in libraries}
    if same and same.file_digest == result.file_digest:
        result = same
    manifest.stages[stage.name] = result
    del manifest.started[stage.name]
    folder.save_manifest()


@contextmanager
def _artifact(folder: RunFolder, stage: Stage, result: Finished) -> Iterator[Add]:
    """The old file stands until the new one is whole."""
    path = stage.output(folder)
    with PartialFile(path) as file:

        def add(record: Record) -> None:
            file.write(jsonl.encode(record))
            stage.count(record, result)
            result.content_digest = file.digest

        yield add
        result.file_digest = result.content_digest = file.digest
        result.size = file.size
        old = folder.manifest.stages.pop(stage.name, None)
        ours = old.file_digest if old and not old.supplied else None
        if path.exists() and folder.digest_of(path) not in (ours, file.digest):
            keep_backup(path)
        folder.save_manifest()  # or a stop here would make the new file look like an edit
        file.publish()


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"
