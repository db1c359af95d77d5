"""Backends that implement `protocol.Model`. Each is imported only when a run names it."""

from pathlib import Path

from pkgx.config.models import LocalSettings, ModelSettings, OpenAISettings, StubSettings
from pkgx.models.local import revisions, weights
from pkgx.models.protocol import Model
from pkgx.rules import Rules


def open_model(settings: ModelSettings, rules: Rules | None = None) -> Model:
    """The backend for these settings. The stub's world follows `rules`, or the bundled ones."""
    if isinstance(settings, LocalSettings):
        from pkgx.models.local import open_local

        return open_local(settings)
    if isinstance(settings, OpenAISettings):
        from pkgx.models.openai import OpenAIModel

        return OpenAIModel(settings)
    from pkgx.models.stub import StubModel

    assert isinstance(settings, StubSettings)
    return StubModel(settings, rules)


def weights_at_hand(settings: ModelSettings) -> str | None:
    """The revision of a local model on this machine, if it is here. Offline, and with no torch."""
    return revisions.revision_at_hand(settings) if isinstance(settings, LocalSettings) else None


def folder_at_hand(settings: ModelSettings) -> Path | None:
    """The folder that holds a local model, unless it comes from the Hub."""
    return weights.own_folder(settings) if isinstance(settings, LocalSettings) else None


def address_at_hand(settings: ModelSettings) -> str | None:
    """Where a served model's calls would go, given this process's environment."""
    if not isinstance(settings, OpenAISettings):
        return None
    from pkgx.models.openai.endpoint import address_of

    return address_of(settings)
