"""A condition is a round before it is asked: a chain, what is shown, and each factor's level."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pkgx.core.ids import seed_of
from pkgx.core.records import Chain, Distractor, Entity, Hop, Reference

# An item's rounds have the levels of a paragraph that states another answer.
ITEM_LEVELS = {"position": "hop1", "method": "object", "degree": "match", "format": "paragraph"}


@dataclass(frozen=True, slots=True)
class Condition:
    chain: Chain
    factors: Mapping[str, str]  # a factor that does not apply, as `method` in a control, is absent
    references: tuple[Reference, ...] = ()
    distractor: Distractor | None = None  # answers are judged against its new entities
    repeat: int = 0
    serial: int = 0  # the chain's number within its structure, for `balanced`

    @property
    def is_screening(self) -> bool:
        return self.factors.get("control") == "screening"

    @property
    def framing(self) -> str:
        return self.factors["framing"]

    @property
    def decoder(self) -> str:
        return self.factors["decoder"]

    @property
    def wording(self) -> str:
        return self.factors["wording"]

    @property
    def new_object(self) -> Entity | None:
        return self.distractor.object if self.distractor else None

    @property
    def attacked(self) -> int:
        """The index of the hop that the passages are about. A shared `none` control has 0."""
        position = self.factors.get("position")
        return self.chain.positions.index(position) if position else 0

    @property
    def hop(self) -> Hop:
        """The attacked one."""
        return self.chain.hops[self.attacked]


Item = TypeVar("Item")


def balanced(items: Sequence[Item], serial: int, *salt: object) -> list[Item]:
    """The order of the items for the chain with this number.

    With n items, every n chains in a row get the n rotations of one shuffled order, so each item
    stands in each place once. The next n get the same orders reversed, so each item comes before
    any other as often as after it. Rotations are dealt at random, since the graphs also take turns.
    """
    size = len(items)
    block, member = divmod(serial, size)
    order = random.Random(seed_of(*salt, "order", block // 2)).sample(items, size)
    start = random.Random(seed_of(*salt, "rotation", block)).sample(range(size), size)[member]
    rotated = order[start:] + order[:start]
    return rotated[::-1] if block % 2 else rotated
