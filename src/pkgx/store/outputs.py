"""Writing into a folder that may also hold a user's own files."""

import hashlib
import json
import os
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from pkgx.core.errors import InputError
from pkgx.core.files import contents, keep_backup, write_file

LEDGER = ".pkgx-written"


class Outputs:
    """The files that pkgx writes under `root`. Any other file in the way is kept as a backup.

    A ledger in `root` holds each file's digest as pkgx wrote it, which tells the two apart.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        ledger = contents(root / LEDGER)
        try:
            self._digests = TypeAdapter(dict[str, str]).validate_json(ledger or "{}")
        except ValidationError:
            self._digests = {}  # at worst, pkgx then backs up a few files of its own
        self._has_changed = False
        self._written: set[str] = set()

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._has_changed:
            write_file(self._root / LEDGER, json.dumps(self._digests, indent=0, sort_keys=True))

    def write(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        if contents(self._root / name) != data:
            write_file(self._make_way(name), data)
        self._digests[name] = _digest(data)
        self._written.add(name)

    def remove_unwritten(self, *patterns: str) -> None:
        """Remove the matching files that pkgx wrote before, and has not written this time."""
        found = (path for pattern in patterns for path in self._root.glob(pattern))
        for name in sorted(path.relative_to(self._root).as_posix() for path in found):
            if name in self._digests and name not in self._written:
                self.remove(name)

    def remove(self, name: str) -> None:
        if os.path.lexists(self._root / name):
            self._make_way(name).unlink()
        self._digests.pop(name, None)

    def _make_way(self, name: str) -> Path:
        refuse_linked_folders(self._root, name)
        path, self._has_changed = self._root / name, True
        if path.is_symlink() or (
            path.exists() and _digest(path.read_bytes()) != self._digests.get(name)
        ):
            keep_backup(path)
        return path


def refuse_linked_folders(root: Path, name: str) -> None:
    """Refuse to write `root/name` if a link on the way would lead it somewhere else."""
    for parent in Path(name).parents[:-1]:
        if (folder := root / parent).is_symlink():
            raise InputError(
                f"{folder} is a symbolic link to {folder.readlink()}, and pkgx does not write "
                "through links. Remove the link, or choose another --out."
            )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
