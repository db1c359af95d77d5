"""Where a checkpoint's files are, without torch or transformers."""

import json
from contextlib import suppress
from pathlib import Path

from pkgx.models.local.settings import LocalSettings

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json", "tokenizer_config.json")
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")


def source_of(settings: LocalSettings) -> str:
    """The hub name or folder."""
    return settings.name.strip().removeprefix("hf/")


def own_folder(settings: LocalSettings) -> Path | None:
    """The folder that the settings name, if they name one."""
    folder = Path(source_of(settings)).expanduser()
    return folder if folder.is_dir() else None


def cached_snapshot(settings: LocalSettings, holding: str = "config.json") -> Path | None:
    """The folder in the Hub's local cache that the settings resolve to. Its name is the commit."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(source_of(settings), holding, revision=settings.revision)
    except ValueError:  # not the form of a hub name
        return None
    return Path(found).parent if isinstance(found, str) else None


def adapter_folder(settings: LocalSettings) -> Path | None:
    """Where the adapter's files are, if the settings name an adapter that is on this machine."""
    if (folder := own_folder(settings)) is None:
        return cached_snapshot(settings, ADAPTER_CONFIG)
    is_adapter = any((folder / name).is_file() for name in (ADAPTER_CONFIG, *ADAPTER_WEIGHTS))
    return folder if is_adapter else None


def base_of(settings: LocalSettings, adapter: Path) -> LocalSettings | None:
    """The settings of the checkpoint under an adapter. None if nothing says which that is."""
    name, revision = settings.base, None
    if not name and own_folder(settings) and not missing_part(adapter):
        name = settings.name  # it has whole weights too, which transformers also takes as the base
    if not name:
        with suppress(OSError, ValueError, AttributeError):
            written = json.loads((adapter / ADAPTER_CONFIG).read_bytes())
            source, revision = written.get("base_model_name_or_path"), written.get("revision")
            name = source and f"hf/{source}"
    if not name:
        return None
    base = settings.model_copy(update={"name": name, "base": None, "base_revision": None})
    revision = None if own_folder(base) else settings.base_revision or revision
    return base.model_copy(update={"revision": revision})


def missing_part(folder: Path) -> str | None:
    """What a checkpoint's folder lacks, in words."""
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any((folder / name).is_file() for name in TOKENIZERS):
        return "tokenizer files"
    if not any(_has_weights(folder, name) for name in _WEIGHTS):
        return f"complete weights ({' or '.join(_WEIGHTS)}, whole or in shards)"
    return None


def shards(folder: Path) -> set[Path]:
    """The files that the folder's indexes name. They may lie in other folders."""
    return {shard for name in _WEIGHTS for shard in _shards(folder, name)}


def _has_weights(folder: Path, name: str) -> bool:
    listed = _shards(folder, name)
    return (folder / name).is_file() or (bool(listed) and all(shard.is_file() for shard in listed))


def _shards(folder: Path, name: str) -> set[Path]:
    try:
        index = json.loads((folder / f"{name}.index.json").read_bytes())
        return {folder / shard for shard in set(index["weight_map"].values())}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()
