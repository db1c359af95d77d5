"""A condition is a round before it is asked: a chain, what is shown, and each factor's level."""

from collections.abc import Mapping
from dataclasses import dataclass

from pkgx.core.records import Chain, Distractor, Reference


@dataclass(frozen=True, slots=True)
class Condition:
    chain: Chain
    factors: Mapping[str, str]  # a factor that does not apply, as `method` in a control, is absent
    references: tuple[Reference, ...] = ()
    distractor: Distractor | None = None  # answers are judged against its new entities
    repeat: int = 0

    @property
    def is_screening(self) -> bool:
        return self.factors.get("control") == "screening"
