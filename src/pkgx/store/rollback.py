"""Taking back a command that was refused after it had begun to write."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.files import contents, write_file
from pkgx.store.folder import RunFolder
from pkgx.store.outputs import LEDGER

_SIDE_FILES = ("*.partial", "*.bak", "inputs/*.bak")


@contextmanager
def undone_if_refused(folder: RunFolder, names: Iterable[str]) -> Iterator[None]:
    """Some bad input shows only once a stage has begun, such as a missing key or damaged weights.

    If no model was called by then, the named files and the manifest go back to what they were.
    That is skipped if another artifact has changed too, since the folder must stay consistent.
    """
    paths = [*(folder.path / name for name in (*names, LEDGER)), folder.manifest_path]
    before = {path: path.readlink() if path.is_symlink() else contents(path) for path in paths}

    def lasting_work() -> object:
        others = [path for path in folder.path.glob("*.jsonl") if path not in before]
        return folder.manifest.total_usage.calls, {path: path.lstat().st_ino for path in others}

    def side_files() -> set[Path]:
        return {path for pattern in _SIDE_FILES for path in folder.path.glob(pattern)}

    work, were_there = lasting_work(), side_files()
    try:
        yield
    except InputError:
        if lasting_work() == work:
            for path, old in before.items():
                _restore(path, old)
            for path in side_files() - were_there:
                path.unlink()
        raise


def _restore(path: Path, old: bytes | Path | None) -> None:
    if isinstance(old, bytes):
        write_file(path, old)
        return
    path.unlink(missing_ok=True)
    if old:
        path.symlink_to(old)
