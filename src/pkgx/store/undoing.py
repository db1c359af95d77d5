"""Taking back a command that was refused after it had begun to write."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pkgx.errors import InputError
from pkgx.store.files import contents, write_file
from pkgx.store.folder import RunFolder
from pkgx.store.outputs import LEDGER


@contextmanager
def undone_if_refused(folder: RunFolder, settings_files: Iterable[str]) -> Iterator[None]:
    """Some bad input shows only once a stage has begun, such as a missing key or damaged weights.

    If no work was done by then, the settings and the manifest go back to what they were.
    """
    paths = [*(folder.path / name for name in (*settings_files, LEDGER)), folder.manifest_path]
    before = {path: contents(path) for path in paths}
    work, side_files = _work_done(folder), _side_files(folder)
    try:
        yield
    except InputError:
        if _work_done(folder) == work:
            for path, data in before.items():
                if data is None:
                    path.unlink(missing_ok=True)
                else:
                    write_file(path, data)
            for path in _side_files(folder) - side_files:
                path.unlink()
        raise


def _work_done(folder: RunFolder) -> object:
    digests = {name: made.file_digest for name, made in folder.manifest.stages.items()}
    return digests, folder.manifest.total_usage.calls


def _side_files(folder: RunFolder) -> set[Path]:
    patterns = ("*.partial", "config.yaml*.bak", "inputs/*.bak")
    return {path for pattern in patterns for path in folder.path.glob(pattern)}
