"""The backend `stub`."""

from collections.abc import Iterator

from pkgx.design.rules import Rules
from pkgx.models.protocol import Model
from pkgx.models.stub.model import StubModel
from pkgx.models.stub.settings import StubSettings


class StubBackend(StubSettings):
    CAPABILITIES = frozenset({"score", "tool", "continue"})
    NAME_HINT = ""

    def open(self, rules: Rules) -> Model:
        return StubModel(self, rules)

    def risks(self) -> Iterator[str]:
        yield from ()

    def confidence_source(self) -> str:
        return "from raw logits"
