"""Writing a stage's artifact so that a stop at any moment leaves a state that can be resumed."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata

from pkgx import __version__
from pkgx.core.files import Draft, keep_backup
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Started

_LIBRARIES = ("torch", "transformers", "openai")


def count(record: Record, into: Finished) -> None:
    """Add a record to the counts that `status` shows."""
    labels = Counter[str]()
    if getattr(record, "error", None):
        into.errors += 1
    elif isinstance(record, Fact):
        labels["held" if record.held else "rejected"] = 1
    elif isinstance(record, Chain):
        labels[record.structure] = 1
    elif isinstance(record, Distractor):
        labels.update(dropped=int(not record.usable), fallbacks=int(bool(record.fallback)))
    elif isinstance(record, Round):
        labels.update(hops=len(record.answers))
    into.records += 1
    for label, number in (+labels).items():
        into.counts[label] = into.counts.get(label, 0) + number


@contextmanager
def attempt(
    folder: RunFolder, stage: str, result: Finished, same: Finished | None = None
) -> Iterator[None]:
    """Mark the stage as started, and record `result` if the block ends well.

    `same` is an entry made from the same settings and inputs. If the stage comes out as it did
    then, that entry stays, so that remaking a report leaves a committed manifest unchanged.
    """
    manifest, began = folder.manifest, time.monotonic()
    manifest.started[stage] = Started(fingerprint=result.fingerprint, repairs=result.repairs)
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
def artifact(
    folder: RunFolder,
    stage: str,
    kind: type[Record],
    result: Finished,
    same: Finished | None = None,
) -> Iterator[Callable[[Record], None]]:
    """Yield a function that adds a record. The old file stands until the new one is whole."""
    path = folder.artifact(kind)
    with attempt(folder, stage, result, same), Draft(path) as draft:

        def add(record: Record) -> None:
            draft.write(jsonl.encode(record))
            count(record, result)
            result.content_digest = draft.digest

        yield add
        result.file_digest = result.content_digest = draft.digest
        result.size = draft.size
        old = folder.manifest.stages.pop(stage, None)
        is_ours = (
            old
            and not old.supplied
            and path.exists()
            and jsonl.file_digest(path) == old.file_digest
        )
        if path.exists() and not is_ours and jsonl.file_digest(path) != draft.digest:
            keep_backup(path)
        folder.save_manifest()  # or a stop here would make the new file look like an edit
        draft.publish()


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"
