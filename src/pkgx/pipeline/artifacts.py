"""Writing a stage's artifact so that a stop at any moment leaves a state that can be resumed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata

from pkgx import __version__
from pkgx.core.files import PartialFile, file_digest, keep_backup
from pkgx.core.records import Record
from pkgx.stages.stage import Stage
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Started

_LIBRARIES = ("torch", "transformers", "openai")


def count(stage: Stage, record: Record, into: Finished) -> None:
    """Add a record to the counts that `status` shows."""
    into.records += 1
    if getattr(record, "error", None):
        into.errors += 1
        return
    for label, number in stage.counts(record).items():
        if number:
            into.counts[label] = into.counts.get(label, 0) + number


@contextmanager
def _attempt(
    folder: RunFolder, stage: str, result: Finished, same: Finished | None = None
) -> Iterator[None]:
    """Mark the stage as started, and record `result` if the block ends well.

    `same` is an entry made from the same settings and inputs. If the stage comes out as it did
    then, that entry stays, so that remaking a report leaves a committed manifest unchanged.
    """
    manifest = folder.manifest
    so_far = manifest.started.get(stage, Started()).seconds
    began = time.monotonic() - so_far
    manifest.started[stage] = Started(
        fingerprint=result.fingerprint, repairs=result.repairs, seconds=so_far
    )
    folder.save_manifest()
    yield
    result.seconds = round(time.monotonic() - began, 2)
    result.finished_at = datetime.now(UTC).isoformat(timespec="seconds")
    libraries = _LIBRARIES if result.models else ()
    result.versions = {"pkgx": __version__} | {name: _version(name) for name in libraries}
    manifest.stages[stage] = same if same and same.file_digest == result.file_digest else result
    del manifest.started[stage]
    folder.save_manifest()


@contextmanager
def output(
    folder: RunFolder, stage: Stage, result: Finished, same: Finished | None = None
) -> Iterator[Callable[[Record], None]]:
    """Yield a function that adds a record. The old file stands until the new one is whole."""
    if stage.writes is None:
        with _attempt(folder, stage.name, result, same):
            yield lambda record: None
        return
    path = stage.output(folder)
    with _attempt(folder, stage.name, result, same), PartialFile(path) as file:

        def add(record: Record) -> None:
            file.write(jsonl.encode(record))
            count(stage, record, result)
            result.content_digest = file.digest

        yield add
        result.file_digest = result.content_digest = file.digest
        result.size = file.size
        old = folder.manifest.stages.pop(stage.name, None)
        ours = old.file_digest if old and not old.supplied else None
        if path.exists() and file_digest(path) not in (ours, file.digest):
            keep_backup(path)
        folder.save_manifest()  # or a stop here would make the new file look like an edit
        file.publish()


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"
