"""What a cell counts. Each estimate carries this along, so that the report can link to it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pydantic import Field, SkipValidation

from pkgx.core.records import Score


class Seen(NamedTuple):
    """Where an observation was made."""

    round: int  # counted from 0, in the order in which the tally was given its rounds
    position: str | None  # the hop, unless it is of the round as a whole


Counted = Callable[[], Iterable[Seen]]  # few cells are ever asked, so none keeps a list


class Cell(Score):
    """A score as it is computed. What it adds is not stored."""

    counted: SkipValidation[tuple[Counted, ...]] = Field((), exclude=True, repr=False)
    """Empty if it is not of rounds, as a graph's size is not."""
    counts: str | None = Field(None, exclude=True, repr=False)
    """What `n` counts, such as a `fact`, if that is not an observation."""

    def observations(self) -> list[Seen]:
        return [seen for part in self.counted for seen in part()]
