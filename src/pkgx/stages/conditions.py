"""The grid of an experiment: which rounds each chain is asked in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from pkgx.config.settings import Config
from pkgx.hashing import digest
from pkgx.records import Chain, Control, Distractor, Round


@dataclass(frozen=True, slots=True)
class Condition:
    chain: Chain
    framing: str
    repeat: int
    control: Control | None = None
    position: str | None = None
    reference: str | None = None
    distractor: Distractor | None = None

    def unasked(self) -> Round:
        distractor = self.distractor
        shown = distractor.id if distractor else (self.control, self.position)
        return Round(
            id=digest(self.chain.id, shown, self.framing, self.repeat),
            chain=self.chain.id,
            structure=self.chain.structure,
            control=self.control,
            distractor=distractor.id if distractor else None,
            method=distractor.method if distractor else None,
            degree=distractor.degree if distractor else None,
            position=self.position,
            format=distractor.format if distractor else "sentence",
            framing=self.framing,
            repeat=self.repeat,
            reference=self.reference,
        )


def conditions(
    chain: Chain, distractors: Sequence[Distractor], config: Config
) -> Iterator[Condition]:
    settings = config.probe
    if config.screens_chains:
        yield Condition(chain, settings.framings[0], 0, "screening")
    for framing, repeat in product(settings.framings, range(settings.repeats)):
        if "none" in settings.controls:
            yield Condition(chain, framing, repeat, "none")
        if "supporting" in settings.controls:
            for position, hop in zip(chain.positions, chain.hops, strict=True):
                yield Condition(chain, framing, repeat, "supporting", position, hop.statement)
        for one in distractors:
            if one.usable:
                yield Condition(chain, framing, repeat, None, one.position, one.text, one)
