"""Files and their digests. A file gets its name only once it is whole, and no link is followed."""

import filecmp
import hashlib
import os
import shutil
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pkgx.core.terminal import log


class PartialFile:
    """A file being written beside its final place."""

    def __init__(self, path: Path) -> None:
        self._final, self._path = path, partial_path(path)
        self._hash = hashlib.sha256()
        self.size = 0

    def __enter__(self) -> "PartialFile":
        self._path.unlink(missing_ok=True)  # it might be a link to another file
        self._file: BinaryIO = self._path.open("xb")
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


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_file(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if contents(path) == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with PartialFile(path) as file:
        file.write(data)
        file.publish()


def keep_backup(path: Path) -> None:
    """Copy a file to NAME.bak. If that holds something else, then to NAME.2.bak, and so on."""
    for number in count(1):
        backup = path.with_name(f"{path.name}.{number}.bak" if number > 1 else f"{path.name}.bak")
        if not os.path.lexists(backup):
            shutil.copy2(path, backup, follow_symlinks=False)
            break
        is_comparable = all(file.is_file() and not file.is_symlink() for file in (path, backup))
        if is_comparable and filecmp.cmp(path, backup, shallow=False):
            break
    log.warning("%s is being replaced; the old file is kept as %s", path, backup.name)
