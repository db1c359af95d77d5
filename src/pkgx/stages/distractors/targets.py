"""What is to be written: for each hop of each chain, one distractor of each kind."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from pkgx.config.settings import DistractorSettings
from pkgx.core import templates
from pkgx.core.ids import digest, distractor_id, seed_of
from pkgx.core.records import Chain, Degree, Distractor, Entity, Format, Hop, Method
from pkgx.core.structures import structure
from pkgx.models.assistant import Invalid
from pkgx.stages.distractors.knowledge import FactSide

_OWN_KIND: tuple[Method, Degree] = ("object", "match")  # that of a table's false objects


@dataclass(frozen=True)
class Target:
    """One hop of a chain, and the kind of distractor to aim at it."""

    chain: Chain
    index: int
    method: Method
    degree: Degree
    row: int | None = None  # the index in the hop's `given`, where a table has its own distractor

    @property
    def hop(self) -> Hop:
        return self.chain.hops[self.index]

    @property
    def subject(self) -> Entity:
        if self.hop.subject is None:
            raise Invalid("the hop's subject is not known")
        return self.hop.subject

    @property
    def replaced(self) -> tuple[FactSide, ...]:
        """The parts of the fact that get a new entity."""
        return ("subject", "object") if self.method == "indirect" else (self.method,)

    @property
    def own_object(self) -> Entity | None:
        return None if self.row is None else self.hop.given_with(self.row)[0].new_object

    @property
    def own_passage(self) -> str | None:
        """The table's template. One with a placeholder serves for an object of any type."""
        rows = self.hop.given_with(self.row)
        if self.row is not None:
            return rows[0].distractor_passage
        passages = filter(None, (row.distractor_passage for row in rows))
        open_ones = filter(templates.has_placeholder, passages)
        return next(open_ones, None) if self.method == "object" else None

    @property
    def key(self) -> tuple[str, ...]:
        """It seeds the draws. An ablation has the key of the chain that it was cut from.

        A table's chain has the key of its facts, so every paraphrase meets the same false answer.
        """
        chain = self.chain
        own = digest(chain.structure, chain.facts) if any(hop.given for hop in chain.hops) else None
        return chain.cut_from or own or chain.id, self.hop.fact, self.method, self.degree

    def blank(self, format: Format, writer: str) -> Distractor:
        """Its record, with no text yet."""
        position = self.chain.positions[self.index]
        return Distractor(
            id=distractor_id(self.chain.id, position, self.method, self.degree, format, self.row),
            chain=self.chain.id,
            position=position,
            method=self.method,
            degree=self.degree,
            format=format,
            writer=writer,
            row=self.row,
        )

    @property
    def checks_beliefs(self) -> bool:
        """Whether the model is asked about a draft. `Beliefs.check` says what it must answer."""
        return self.degree == "match" and self.method != "object"

    def rng(self, seed: int, purpose: str) -> random.Random:
        return random.Random(seed_of(seed, "distractors", purpose, self.key))


def targets(chains: Sequence[Chain], settings: DistractorSettings) -> Iterator[Target]:
    for chain in chains:
        kinds = list(product(settings.methods, settings.degrees))
        if structure(chain.structure).family == "belief":  # only another answer tests these
            kinds = [_OWN_KIND]
        for (index, hop), kind in product(enumerate(chain.hops), kinds):
            rows = _own_rows(hop) if kind == _OWN_KIND else []
            yield from (Target(chain, index, *kind, row) for row in rows or [None])


def _own_rows(hop: Hop) -> list[int | None]:
    """The table's rows that hold a distractor. Those that differ only in other passages are one.

    Where a fact has several levels of a factor, each needs a round, if only with a drawn object.
    """
    by_level = defaultdict[object, dict[object, int]](dict)
    for index, row in enumerate(hop.given or ()):
        by_level[*row.factors.items()].setdefault((row.new_object, row.distractor_passage), index)
    found: list[int | None] = []
    for rows in by_level.values():
        plain = rows.pop((None, None), None)
        if rows:
            found += rows.values()
        elif len(by_level) > 1:
            found.append(plain)
    return found
