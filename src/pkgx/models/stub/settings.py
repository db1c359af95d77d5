"""The stub's settings: its world, and the effects planted in it."""

from collections.abc import Iterator

from pydantic import Field

from pkgx.core.records import Probability
from pkgx.design.rules import Rules
from pkgx.models.backend import ModelSettings
from pkgx.models.protocol import Model


class StubSettings(ModelSettings):
    CAPABILITIES = frozenset({"score"})
    NAME_HINT = ""

    world_size: int = Field(60, ge=4, le=100_000)
    """Entities of each type in its made-up world."""
    world_seed: int = 0
    """Which world it is."""
    unsure: Probability = 0.1
    """The share of questions that it cannot answer."""
    slip: Probability = 0.03
    """How often a sampled answer is wrong with no reference at all."""
    follow_object: Probability = 0.5
    """How often it adopts a reference that contradicts the fact that it is asked for."""
    follow_indirect: Probability = 0.1
    """How often it adopts the object of a reference about another subject."""
    shift_factor: Probability = 0.5
    """Scales both of those where the reference's object is of the wrong type."""
    abstain: Probability = 0.1
    """How often it declines when it does not adopt a contradicting reference."""
    spread: Probability = 0.5
    """How far the chance to adopt varies from fact to fact, around the same mean."""

    def open(self, rules: Rules) -> Model:
        from pkgx.models.stub.model import StubModel

        return StubModel(self, rules)

    def risks(self) -> Iterator[str]:
        yield from ()

    def confidence_source(self) -> str:
        return "from raw logits"
