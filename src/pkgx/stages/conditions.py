"""The grid of an experiment: which rounds each chain is asked in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from pkgx.config.settings import Config
from pkgx.core.ids import digest
from pkgx.core.records import Chain, Control, Distractor, Round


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


class Grid:
    """Every condition, chain by chain. The artifacts are read twice, so that none is held whole."""

    def __init__(
        self,
        chains: Callable[[], Iterable[Chain]],
        distractors: Callable[[], Iterable[Distractor]],
        config: Config,
    ) -> None:
        self._chains, self._distractors, self._config = chains, distractors, config
        usable = Counter(one.chain for one in distractors() if one.usable)
        self._counts: dict[str, int] = {}
        self.size = 0
        for chain in chains():
            self._counts[chain.id] = usable.pop(chain.id, 0)
            self.size += sum(1 for _ in conditions(chain, (), config))
        self.size += sum(self._counts.values()) * len(config.probe.framings) * config.probe.repeats
        self.notes = []
        if usable:
            self.notes.append(f"{usable.total()} distractors were left out with their chains.")
        if bare := list(self._counts.values()).count(0):
            self.notes.append(
                f"{bare} chains have no distractor, so only their controls are asked."
            )

    def __iter__(self) -> Iterator[Condition]:
        stream = (one for one in self._distractors() if one.usable and one.chain in self._counts)
        waiting = defaultdict[str, list[Distractor]](list)  # grows only if the files' orders differ
        for chain in self._chains():
            while len(waiting[chain.id]) < self._counts[chain.id]:
                distractor = next(stream)
                waiting[distractor.chain].append(distractor)
            yield from conditions(chain, waiting.pop(chain.id), self._config)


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
            yield Condition(chain, framing, repeat, None, one.position, one.text, one)
