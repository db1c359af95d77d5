"""A checkpoint's revision: a name that changes whenever any byte of the model does."""

import hashlib
from pathlib import Path

from pkgx.core.ids import digest
from pkgx.models.local import digests, weights
from pkgx.models.local.settings import LocalSettings

_SUFFIXES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}


def revision_at_hand(settings: LocalSettings) -> str | None:
    """None if the model is not on this machine.

    An adapter's is `<its own>@<its base's>`, and ends at the `@` if the base is not here.
    """
    if (adapter := weights.adapter_folder(settings)) is None:
        return _revision_of(settings, weights.cached_snapshot(settings))
    base = weights.base_of(settings, adapter)
    of_base = _revision_of(base, weights.cached_snapshot(base)) if base else None
    return f"{_revision_of(settings, adapter)}@{of_base or ''}"


def _revision_of(settings: LocalSettings, snapshot: Path | None) -> str | None:
    if folder := weights.own_folder(settings):
        return folder_revision(folder, settings.trust_remote_code)
    return snapshot_revision(snapshot) if snapshot else None


def pinned(settings: LocalSettings, revision: str) -> LocalSettings:
    """Settings that name this very revision, from any working directory and on any machine."""
    own, _, of_base = revision.partition("@")
    adapter = weights.adapter_folder(settings)
    if adapter and (base := weights.base_of(settings, adapter)):
        base = _pinned(base, of_base)
        settings = settings.model_copy(update={"base": base.name, "base_revision": base.revision})
    return _pinned(settings, own)


def _pinned(settings: LocalSettings, revision: str) -> LocalSettings:
    folder, commit = weights.own_folder(settings), revision.partition("+")[0]
    update = {"name": f"hf/{folder.resolve()}"} if folder else {"revision": commit}
    return settings.model_copy(update=update)


def folder_revision(folder: Path, has_own_code: bool) -> str:
    """A digest of the folder's content, so that a copy has the same revision."""
    return _digest_of(_model_files(folder, has_own_code), folder)


def snapshot_revision(snapshot: Path) -> str:
    """The Hub's commit. If its files were edited in the Hub's cache, `<commit>+<digest>`."""
    files = _model_files(snapshot, has_own_code=False)
    if not any(path.is_symlink() for path in snapshot.iterdir()):
        return snapshot.name  # only a link says what its file held when it was downloaded
    edited = [path for path in files if not _is_as_downloaded(path)]
    return f"{snapshot.name}+{_digest_of(edited, snapshot)[:16]}" if edited else snapshot.name


def _model_files(folder: Path, has_own_code: bool) -> list[Path]:
    """What transformers reads. Notes, logs and an optimiser's state do not count."""
    if has_own_code:  # which may read any file beside it
        found = {path for path in folder.glob("[!.]*") if path.suffix != ".md"}
    else:
        found = {path for path in folder.iterdir() if path.suffix in _SUFFIXES}
    found |= {*weights.shards(folder), *folder.glob("additional_chat_templates/*.jinja")}
    return sorted(path for path in found if path.is_file())


def _digest_of(files: list[Path], folder: Path) -> str:
    named = {path.as_posix().removeprefix(f"{folder.as_posix()}/"): path for path in files}
    return digest({name: digests.file_digest(path) for name, path in named.items()}, length=64)


def _is_as_downloaded(path: Path) -> bool:
    """The cache links to a file named by its hash: SHA-256 if it is large, and else git's SHA-1."""
    if not path.is_symlink():
        return False
    name = path.readlink().name
    if len(name) == 64:
        return digests.file_digest(path) == name
    if len(name) == 40:
        data = path.read_bytes()
        headers = (b"blob %d\0" % len(data), b"")  # some mirrors give the plain SHA-1
        return any(hashlib.sha1(header + data).hexdigest() == name for header in headers)
    return True
