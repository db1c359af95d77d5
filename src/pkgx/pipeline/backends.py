"""Open models. They outlast a stage, and in a sweep a run, so that weights load once."""

from pkgx.design.rules import Rules
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import Model
from pkgx.models.reader.model import ReaderModels
from pkgx.models.reader.settings import ReaderSettings


class Backends:
    def __init__(self) -> None:
        self._open: list[tuple[ModelSettings, Rules, Model]] = []
        self._readers: dict[tuple[ReaderSettings, bool], ReaderModels] = {}

    async def __aenter__(self) -> "Backends":
        return self

    async def __aexit__(self, *exception: object) -> None:
        for reader in self._readers.values():
            await reader.aclose()
        await self.close_all_but()

    def get(self, settings: ModelSettings, rules: Rules) -> Model:
        for own_settings, own_rules, model in self._open:
            if own_settings == settings and (not settings.USES_RULES or own_rules == rules):
                return model
        model = settings.open(rules)
        self._open.append((settings, rules, model))
        return model

    def reader(self, settings: ReaderSettings, is_english: bool) -> ReaderModels:
        return self._readers.setdefault((settings, is_english), ReaderModels(settings, is_english))

    async def close_all_but(self, *kept: ModelSettings | None) -> None:
        """The judge's readers are small, and stay."""
        closing = [model for settings, _, model in self._open if settings not in kept]
        self._open = [one for one in self._open if one[0] in kept]
        for model in reversed(closing):
            await model.aclose()
