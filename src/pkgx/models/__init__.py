"""Backends that implement `protocol.Model`. Each is imported only when a run names it."""

from pkgx.config.models import LocalSettings, ModelSettings, OpenAISettings, StubSettings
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
    """The revision of a local model on this machine, if it is here. Quick, and offline."""
    if not isinstance(settings, LocalSettings):
        return None
    from pkgx.models.local.weights import revision_at_hand

    return revision_at_hand(settings)
