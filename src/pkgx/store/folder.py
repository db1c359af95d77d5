"""One run's folder: its artifacts, its manifest and its lock."""

import copy
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from pkgx.core.errors import InputError
from pkgx.core.files import contents, file_digest, write_file
from pkgx.core.items import Item
from pkgx.core.records import Chain, Distractor, Fact, Record, Round, Score
from pkgx.inputs.text import MEGABYTE, read_text
from pkgx.inputs.validation import describe
from pkgx.store import jsonl
from pkgx.store.jsonl import AnyRecord
from pkgx.store.manifest import Manifest
from pkgx.store.migrations import upgrade

ARTIFACTS: dict[type[Record], str] = {
    Fact: "graphs",
    Chain: "chains",
    Distractor: "distractors",
    Round: "probes",
    Score: "scores",
}


class RunFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, but a run needs a folder")
        self.path = path
        self.config_path = path / "config.yaml"
        self.manifest_path = path / "manifest.json"
        self.report_path = path / "report" / "index.html"
        self._lock_path = path / ".lock"
        self._bytes_as_read = contents(self.manifest_path)
        self.manifest = self._read_manifest()
        self._manifest_as_read = self.manifest.model_copy(deep=True)
        self._digests: dict[object, str] = {}

    def copy(self) -> Self:
        """The same folder, with a manifest in memory that can change without changing this one."""
        other = copy.copy(self)
        other.manifest = self.manifest.model_copy(deep=True)
        return other

    @property
    def is_used(self) -> bool:
        return self.manifest_path.exists()

    @property
    def is_read_only(self) -> bool:
        return self.path.exists() and not os.access(self.path, os.W_OK)

    def refuse_if_busy(self) -> None:
        """Like `locked`, for a command that may turn out to have nothing to write."""
        if self._lock_path.exists() and not self.is_read_only:
            with self.locked():
                pass

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system holds the lock, so it dies with its process."""
        if self.is_read_only:
            raise InputError(
                f"{self.path} is read-only, and this command has to write in it. "
                "Copy the folder, and run the command on the copy."
            )
        busy = InputError(
            f"another pkgx process is working in {self.path}; wait for it, or choose another --out"
        )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._lock_path).acquire(timeout=0)
        except Timeout:
            raise busy from None
        with lock:
            if contents(self.manifest_path) != self._bytes_as_read:
                raise busy  # it was here a moment ago, so what this process has read is outdated
            yield

    def artifact(self, kind: type[Record]) -> Path:
        return self.path / f"{ARTIFACTS[kind]}.jsonl"

    def digest_of(self, path: Path) -> str:
        """A large artifact is hashed once for each command, unless it is written to meanwhile."""
        stat = path.stat()
        key = (path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if key not in self._digests:
            self._digests[key] = file_digest(path)
        return self._digests[key]

    def read(self, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
        """An artifact's records; none if a later, supplied one made it unnecessary."""
        path = self.artifact(kind)
        if not path.exists():
            return iter(())
        as_written = {made.content_digest for made in self.manifest.stages.values()}
        if self.digest_of(path) in as_written:
            return jsonl.read_own(path, kind)
        return (line.record for line in jsonl.read_any(path, kind))

    @property
    def first_item(self) -> Item | None:
        """None unless the run asks items. All its chains are items then."""
        chain = next(self.read(Chain), None)
        return chain.item if chain else None

    @property
    def has_new_manifest(self) -> bool:
        return self.manifest != self._manifest_as_read

    def save_manifest(self) -> None:
        """An unchanged manifest keeps its bytes, even if they are of an older version."""
        if self._bytes_as_read and not self.has_new_manifest:
            write_file(self.manifest_path, self._bytes_as_read)
            return
        fields = json.loads(jsonl.encode(self.manifest))
        write_file(self.manifest_path, json.dumps(fields, indent=2, ensure_ascii=False) + "\n")

    def _read_manifest(self) -> Manifest:
        path = self.manifest_path
        if not path.exists():
            return Manifest()
        try:
            fields = json.loads(read_text(path, 16 * MEGABYTE))
            return Manifest.model_validate(upgrade(Manifest.KIND, fields)[1])
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error, Manifest)}") from None
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}: not valid JSON. Restore it if you can. If you "
                "delete it, the artifacts still open, but the record of their model is lost."
            ) from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
