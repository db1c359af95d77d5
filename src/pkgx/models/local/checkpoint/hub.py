"""Fetching the small files that say what a name on the Hub stands for."""

import os
from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError

from pkgx.core.errors import InputError
from pkgx.models.local.checkpoint import files
from pkgx.models.local.settings import LocalSettings

_BESIDE_AN_ADAPTER = (
    *files.ADAPTER_WEIGHTS,
    *files.TOKENIZERS,
    "merges.txt",
    "added_tokens.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "generation_config.json",
)


def fetch_config(settings: LocalSettings) -> Path:
    """The snapshot that the Hub resolves the settings to."""
    source = files.source_of(settings)
    no_folder = f"there is no folder {Path(source).expanduser().absolute()}"
    if source.startswith((".", "~", os.sep)):
        raise InputError(f"unknown model {settings.name}: {no_folder}")
    try:
        config = huggingface_hub.hf_hub_download(source, "config.json", revision=settings.revision)
    except HFValidationError as error:
        raise InputError(f"unknown model {settings.name}: {no_folder}") from error
    except GatedRepoError as error:
        raise InputError(
            f"{settings.name} is gated: accept its terms on the Hub, then run `hf auth login`"
        ) from error
    except (HfHubHTTPError, OSError) as error:
        wanted = f"revision {settings.revision} of it" if settings.revision else "it"
        answer = "does not offer" if isinstance(error, HfHubHTTPError) else "cannot be reached for"
        raise InputError(
            f"unknown model {settings.name}: {no_folder}, and the Hub {answer} {wanted}. "
            "Check the name and the connection; a private model needs `hf auth login`"
        ) from error
    return Path(config).parent


def fetch_adapter(settings: LocalSettings) -> None:
    """If the name is an adapter's on the Hub, bring it into the cache, with its tokenizer."""
    source, snapshot = files.source_of(settings), files.cached_snapshot(settings)
    if files.own_folder(settings) or source.startswith((".", "~", os.sep)):
        return
    if snapshot is None or files.missing_part(snapshot):  # a whole checkpoint needs no network
        _fetch_once(source, files.ADAPTER_CONFIG, snapshot.name if snapshot else settings.revision)
    if snapshot := files.adapter_folder(settings):
        for name in _BESIDE_AN_ADAPTER:
            _fetch_once(source, name, snapshot.name)


def _fetch_once(source: str, name: str, revision: str | None) -> None:
    """The Hub's cache also remembers that a commit has no such file."""
    with suppress(HfHubHTTPError, OSError, ValueError):  # a needed file is missed later, by name
        if huggingface_hub.try_to_load_from_cache(source, name, revision=revision) is None:
            huggingface_hub.hf_hub_download(source, name, revision=revision)
