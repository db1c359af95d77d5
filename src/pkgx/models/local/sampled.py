"""Release 070ac38 named a folder by samples of its weights, and stored runs hold such names."""

import hashlib
from pathlib import Path

from pkgx.core.ids import digest
from pkgx.core.terminal import log
from pkgx.models.local import digests

_SAMPLED = {".safetensors", ".bin"}
_READ_WHOLE = {".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}
_SAMPLES, _SAMPLE_BYTES = 256, 4096


def sampled_digest(folder: Path) -> str:
    """This must never change."""
    found = hashlib.sha256()
    for path in _files(folder):
        size = path.stat().st_size
        found.update(f"{path.name}:{size}:".encode())
        if path.suffix in _READ_WHOLE:
            found.update(path.read_bytes())
            continue
        with path.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                found.update(file.read(_SAMPLE_BYTES))
    return found.hexdigest()[:40]


def seems_unedited(folder: Path, sampled: str, revision: str, run_time: float | None) -> bool:
    """Whether a folder that still has a run's `sampled` digest is likely that run's model.

    Weights that were saved after the run, beside files that were not, look edited. If every file
    is newer, the folder was copied. Once a `revision` has passed, no other does.
    """
    files = _files(folder)
    newer = [path for path in files if run_time and path.stat().st_mtime > run_time]
    if newer != files and any(path.suffix in _SAMPLED for path in newer):
        return False
    key = digest(str(folder.resolve()), sampled, run_time)
    if (digests.recall(key) or digests.remember(key, revision)) != revision:
        return False
    log.warning(
        "an earlier pkgx made this run, and checked only samples of the weights in %s. They are "
        "taken to be unchanged. If you have edited them since, start again with a new --out.",
        folder,
    )
    return True


def _files(folder: Path) -> list[Path]:
    suffixes = _SAMPLED | _READ_WHOLE
    return sorted(path for path in folder.iterdir() if path.suffix in suffixes and path.is_file())
