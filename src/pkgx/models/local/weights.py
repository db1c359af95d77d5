"""Where a checkpoint's files are and which revision they are, without torch or transformers."""

import hashlib
import json
from pathlib import Path

from pkgx.config.models import LocalSettings

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json", "tokenizer_config.json")
_READ_WHOLE = {".json", ".jinja", ".model", ".py", ".tiktoken", ".txt"}
_SAMPLED = {".safetensors", ".bin"}
_SAMPLES, _SAMPLE_BYTES = 256, 4096


def source_of(settings: LocalSettings) -> str:
    """The hub name or folder."""
    return settings.name.strip().removeprefix("hf/")


def own_folder(settings: LocalSettings) -> Path | None:
    """The folder that the settings name, if they name one."""
    folder = Path(source_of(settings)).expanduser()
    return folder if folder.is_dir() else None


def cached_snapshot(settings: LocalSettings) -> Path | None:
    """The folder in the Hub's local cache that the settings resolve to. Its name is the commit."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(
            source_of(settings), "config.json", revision=settings.revision
        )
    except ValueError:  # not the form of a hub name
        return None
    return Path(found).parent if isinstance(found, str) else None


def revision_at_hand(settings: LocalSettings) -> str | None:
    """The cached commit or the folder's digest; None if the model is not on this machine."""
    if folder := own_folder(settings):
        return folder_digest(folder)
    snapshot = cached_snapshot(settings)
    return snapshot.name if snapshot else None


def folder_digest(folder: Path) -> str:
    """Names a checkpoint by content, so that a copy has the same revision and a retrain does not.

    Weights are sampled, since reading 13 GB would make `pkgx status` take a minute.
    """
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix not in _READ_WHOLE | _SAMPLED or not path.is_file():
            continue
        size = path.stat().st_size
        digest.update(f"{path.name}:{size}:".encode())
        if path.suffix in _READ_WHOLE:
            digest.update(path.read_bytes())
            continue
        with path.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:40]


def missing_part(folder: Path) -> str | None:
    """What a checkpoint's folder lacks, in words."""
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any((folder / name).is_file() for name in _TOKENIZERS):
        return "tokenizer files"
    if not any(_has_weights(folder, name) for name in _WEIGHTS):
        return f"complete weights ({' or '.join(_WEIGHTS)}, whole or in shards)"
    return None


def _has_weights(folder: Path, name: str) -> bool:
    if (folder / name).is_file():
        return True
    try:
        shards = json.loads((folder / f"{name}.index.json").read_bytes())["weight_map"].values()
    except (OSError, ValueError, KeyError):
        return False
    return all((folder / shard).is_file() for shard in set(shards))
