"""Open models. They outlast a stage, and in a sweep a run, so that weights load once."""

from pkgx.design.rules import Rules
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import Model


class Backends:
    def __init__(self) -> None:
        self._open: list[tuple[ModelSettings, Rules, Model]] = []

    async def __aenter__(self) -> "Backends":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close_all_but()

    def get(self, settings: ModelSettings, rules: Rules) -> Model:
        for own_settings, own_rules, model in self._open:
            if (own_settings, own_rules) == (settings, rules):
                return model
        model = settings.open(rules)
        self._open.append((settings, rules, model))
        return model

    async def close_all_but(self, *kept: ModelSettings | None) -> None:
        closing = [model for settings, _, model in self._open if settings not in kept]
        self._open = [one for one in self._open if one[0] in kept]
        for model in reversed(closing):
            await model.aclose()
