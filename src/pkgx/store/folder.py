"""One run's folder. A file gets its real name only once it is whole."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from pydantic import ValidationError

from pkgx.errors import InputError
from pkgx.inputs.text import MEGABYTE, read_text
from pkgx.inputs.validation import describe
from pkgx.records import Chain, Distractor, Fact, Record, Round, Score
from pkgx.store import jsonl
from pkgx.store.jsonl import AnyRecord
from pkgx.store.manifest import Manifest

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
        self.report_path = path / "report" / "index.html"
        self._manifest_path = path / "manifest.json"
        self.manifest = self._read_manifest()

    @classmethod
    def existing(cls, path: Path) -> "RunFolder":
        folder = cls(path)
        if not folder.config_path.exists():
            raise InputError(f"{path} is not a run folder: it has no config.yaml")
        return folder

    @property
    def is_used(self) -> bool:
        return self._manifest_path.exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system holds the lock, so it dies with its process."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            remedy = "wait for it, or choose another --out"
            raise InputError(f"another pkgx process is working in {self.path}; {remedy}") from None
        with lock:
            self.manifest = self._read_manifest()
            yield

    def artifact(self, kind: type[Record]) -> Path:
        return self.path / f"{ARTIFACTS[kind]}.jsonl"

    def read(self, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
        """An artifact's records; none if a later, supplied one made it unnecessary."""
        path = self.artifact(kind)
        return jsonl.read(path, kind) if path.exists() else iter(())

    def save_manifest(self) -> None:
        fields = json.loads(jsonl.encode(self.manifest))
        write_file(self._manifest_path, json.dumps(fields, indent=2, ensure_ascii=False) + "\n")

    def _read_manifest(self) -> Manifest:
        path = self._manifest_path
        if not path.exists():
            return Manifest()
        try:
            fields = json.loads(read_text(path, 16 * MEGABYTE))
            return Manifest.model_validate(jsonl.upgrade(fields, Manifest))
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error, Manifest)}") from None
        except json.JSONDecodeError as error:
            remedy = "Restore it, or delete it to have every artifact taken as supplied"
            raise InputError(f"{path}, line {error.lineno}: not valid JSON. {remedy}") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None


class Draft:
    """A file being written beside its final place."""

    def __init__(self, path: Path) -> None:
        self._final, self._path = path, partial_path(path)
        self._hash = hashlib.sha256()
        self.size = 0

    def __enter__(self) -> "Draft":
        self._file: BinaryIO = self._path.open("wb")
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._hash.update(data)
        self.size += len(data)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def publish(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        self._path.replace(self._final)


def partial_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


def write_file(path: Path, text: str) -> None:
    data = text.encode()
    if path.exists() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with Draft(path) as draft:
        draft.write(data)
        draft.publish()
