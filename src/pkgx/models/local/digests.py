"""Digests of large files, remembered between commands so that each is read once."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from pkgx.core import files
from pkgx.core.ids import digest
from pkgx.core.terminal import log

WORTH_REMEMBERING = 32 * 2**20  # bytes
_CLOCK_TICK = 2  # seconds; some file systems keep no finer times

_unsaved: dict[str, str] = {}  # where the cache folder is read-only, these last for one command


def file_digest(path: Path) -> str:
    """The SHA-256 of every byte.

    A file counts as unchanged while its inode, size and times are. One of those times is set by
    the system at every write, and no program can put it back.
    """
    path, stat = path.resolve(), path.stat()
    if stat.st_size < WORTH_REMEMBERING:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    key = digest(str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if known := recall(key):
        return known
    log.info("reading %s once, to identify it (%.1f GB)", path, stat.st_size / 1e9)
    # A second write within the same tick would leave the times as they are.
    time.sleep(min(max(stat.st_ctime + _CLOCK_TICK - time.time(), 0), _CLOCK_TICK))
    return remember(key, files.file_digest(path))


def recall(key: str) -> str | None:
    with suppress(OSError, ValueError):
        if len(saved := (_memory() / key).read_text("ascii")) == 64:  # or it was cut short
            return saved
    return _unsaved.get(key)


def remember(key: str, sha256: str) -> str:
    try:
        _memory().mkdir(parents=True, exist_ok=True)
        (_memory() / key).write_text(sha256, "ascii")
    except OSError as error:
        if not _unsaved:
            log.warning(
                "cannot write in %s (%s), so every command reads the weights again. "
                "Set XDG_CACHE_HOME to a folder that you can write in.",
                _memory(),
                error.strerror,
            )
        _unsaved[key] = sha256
    return sha256


def _memory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "pkgx" / "digests"
