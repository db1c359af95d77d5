"""A checkpoint's revision: a name that changes whenever any byte of the model does."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from pkgx.core.files import file_digest
from pkgx.core.ids import digest
from pkgx.core.terminal import log
from pkgx.models.local.checkpoint import files
from pkgx.models.local.settings import LocalSettings

WORTH_REMEMBERING = 32 * 2**20  # bytes
_CLOCK_TICK = 2  # seconds; some file systems keep no finer times
_SUFFIXES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}


_unsaved: dict[str, str] = {}  # where the cache folder is read-only, these last for one command


def weights_digest(path: Path) -> str:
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
    return remember(key, file_digest(path))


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


def revision_at_hand(settings: LocalSettings) -> str | None:
    """None if the model is not on this machine.

    An adapter's is `<its own>@<its base's>`, and ends at the `@` if the base is not here.
    """
    if (adapter := files.adapter_folder(settings)) is None:
        return _revision_of(settings, files.cached_snapshot(settings))
    base = files.base_of(settings, adapter)
    of_base = _revision_of(base, files.cached_snapshot(base)) if base else None
    return f"{_revision_of(settings, adapter)}@{of_base or ''}"


def _revision_of(settings: LocalSettings, snapshot: Path | None) -> str | None:
    if folder := files.own_folder(settings):
        return folder_revision(folder, settings.trust_remote_code)
    return snapshot_revision(snapshot) if snapshot else None


def pinned(settings: LocalSettings, revision: str) -> LocalSettings:
    """Settings that name this very revision, from any working directory and on any machine."""
    own, _, of_base = revision.partition("@")
    adapter = files.adapter_folder(settings)
    if adapter and (base := files.base_of(settings, adapter)):
        base = _pinned(base, of_base)
        settings = settings.model_copy(update={"base": base.name, "base_revision": base.revision})
    return _pinned(settings, own)


def _pinned(settings: LocalSettings, revision: str) -> LocalSettings:
    folder, commit = files.own_folder(settings), revision.partition("+")[0]
    update = {"name": f"hf/{folder.resolve()}"} if folder else {"revision": commit}
    return settings.model_copy(update=update)


def folder_revision(folder: Path, has_own_code: bool) -> str:
    """A digest of the folder's content, so that a copy has the same revision."""
    return _digest_of(_model_files(folder, has_own_code), folder)


def snapshot_revision(snapshot: Path) -> str:
    """The Hub's commit. If its files were edited in the Hub's cache, `<commit>+<digest>`."""
    paths = _model_files(snapshot, has_own_code=False)
    if not any(path.is_symlink() for path in snapshot.iterdir()):
        return snapshot.name  # only a link says what its file held when it was downloaded
    edited = [path for path in paths if not _is_as_downloaded(path)]
    return f"{snapshot.name}+{_digest_of(edited, snapshot)[:16]}" if edited else snapshot.name


def _model_files(folder: Path, has_own_code: bool) -> list[Path]:
    """What transformers reads. Notes, logs and an optimiser's state do not count."""
    if has_own_code:  # which may read any file beside it
        found = {path for path in folder.glob("[!.]*") if path.suffix != ".md"}
    else:
        found = {path for path in folder.iterdir() if path.suffix in _SUFFIXES}
    found |= {*files.shards(folder), *folder.glob("additional_chat_templates/*.jinja")}
    return sorted(path for path in found if path.is_file())


def _digest_of(paths: list[Path], folder: Path) -> str:
    named = {path.as_posix().removeprefix(f"{folder.as_posix()}/"): path for path in paths}
    return digest({name: weights_digest(path) for name, path in named.items()}, length=64)


def _is_as_downloaded(path: Path) -> bool:
    """The cache links to a file named by its hash: SHA-256 if it is large, and else git's SHA-1."""
    if not path.is_symlink():
        return False
    name = path.readlink().name
    if len(name) == 64:
        return weights_digest(path) == name
    if len(name) == 40:
        data = path.read_bytes()
        headers = (b"blob %d\0" % len(data), b"")  # some mirrors give the plain SHA-1
        return any(hashlib.sha1(header + data).hexdigest() == name for header in headers)
    return True
