"""A checkpoint's revision: a name that changes whenever any byte of the model does."""

import hashlib
from pathlib import Path

from pkgx.config.models import LocalSettings
from pkgx.hashing import digest
from pkgx.models.local import digests, weights
from pkgx.terminal import log

_WEIGHT_SUFFIXES = {".safetensors", ".bin"}
_OTHER_SUFFIXES = {".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}
_SAMPLES, _SAMPLE_BYTES = 256, 4096


def revision_at_hand(settings: LocalSettings) -> str | None:
    """None if the model is not on this machine."""
    if folder := weights.own_folder(settings):
        return folder_revision(folder, settings.trust_remote_code)
    snapshot = weights.cached_snapshot(settings)
    return snapshot_revision(snapshot) if snapshot else None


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


def commit_of(revision: str) -> str:
    return revision.partition("+")[0]


def had_revision(settings: LocalSettings, old: str, revision: str) -> bool:
    """Whether `old` is what release 070ac38 called this folder, whose revision is `revision`.

    That release only sampled the weights, so an edit made since then may pass. The first revision
    that is matched with `old` is remembered, and no later edit passes.
    """
    folder = weights.own_folder(settings)
    if folder is None or _sampled_digest(folder) != old:
        return False
    key = digest(str(folder.resolve()), old, settings.trust_remote_code)
    if first := digests.recall(key):
        return first == revision
    log.warning(
        "an earlier pkgx made this run, and checked only samples of the weights in %s. They are "
        "taken to be unchanged. If you have edited them since, start again with a new --out.",
        folder,
    )
    digests.remember(key, revision)
    return True


def _model_files(folder: Path, has_own_code: bool) -> list[Path]:
    """What transformers reads. Notes, logs and an optimiser's state do not count."""
    if has_own_code:  # which may read any file beside it
        found = {path for path in folder.glob("[!.]*") if path.suffix != ".md"}
    else:
        suffixes = _WEIGHT_SUFFIXES | _OTHER_SUFFIXES
        found = {path for path in folder.iterdir() if path.suffix in suffixes}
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


def _sampled_digest(folder: Path) -> str:
    """Stored runs name their weights by this, so it must never change."""
    found = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix not in _WEIGHT_SUFFIXES | _OTHER_SUFFIXES or not path.is_file():
            continue
        size = path.stat().st_size
        found.update(f"{path.name}:{size}:".encode())
        if path.suffix in _OTHER_SUFFIXES:
            found.update(path.read_bytes())
            continue
        with path.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                found.update(file.read(_SAMPLE_BYTES))
    return found.hexdigest()[:40]
