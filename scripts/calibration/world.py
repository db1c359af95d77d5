"""One world of the stub, with the real stages run on it in memory."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from copy import copy
from typing import TypeVar

from pkgx.config.load import load_experiment
from pkgx.core.records import Chain, Distractor, Round
from pkgx.judge.outcomes import Judge
from pkgx.protocols.prober import Prober
from pkgx.stages.chains import extract_chains
from pkgx.stages.distractors.stage import write_distractors
from pkgx.stages.graph.stage import draw_graphs
from pkgx.stages.probe.grid import Grid, pairings_for
from pkgx.stages.probe.passages import held_facts

Item = TypeVar("Item")

COMMON = (
    "model=stub",
    "model.world_size=200",
    "model.abstain=0",
    "model.follow_indirect=0",
    "graph.roots=[{name: France, type: country}, {name: Peru, type: country}]",
    "graph.companions=0",
    "graph.order=breadth-first",
    "graph.depth=4",
    "graph.max_nodes=60",
    "articles=false",
    "chains.min_confidence=0",
    "chains.sampling=uniform",
    "distractors.formats=[sentence]",
    "probe.controls=[none]",
    "probe.belief_shift=false",
)
OBJECT_MATCH = ("distractors.methods=[object]", "distractors.degrees=[match]")
# The stub never slips here. With `spread`, its chance to adopt is 0 to twice the mean, by fact.
FIRM = (*OBJECT_MATCH, "model.slip=0", "model.spread=1")


class World:
    def __init__(self, seed: int, settings: Sequence[str]) -> None:
        self._overrides = [*COMMON, *settings, f"model.world_seed={seed}"]
        self.reseed(seed)
        assert self.experiment.config.model is not None
        self._model = self.experiment.config.model.open(self.experiment.rules)
        self.facts = _listed(draw_graphs(self.experiment, self._model))

    def reseed(self, seed: int) -> None:
        """The same graphs then give other chains, distractors and replies."""
        self.experiment = load_experiment(None, [*self._overrides, f"seed={seed}"])

    def chains(self, seed: int | None = None, **changes: object) -> list[Chain]:
        config = self.experiment.config
        settings = config.chains.model_copy(update=changes)
        return list(extract_chains(self.facts, settings, config.seed if seed is None else seed, []))

    def other_stub(self, seed: int, **planted: object) -> "World":
        """A stub with the same knowledge, these other settings, and its own sampling noise."""
        other, model = copy(self), self.experiment.config.model
        assert model is not None
        model = model.model_copy(update=planted)
        other.experiment = self.experiment.with_config(model=model).with_probe(seed=seed)
        other._model = model.open(self.experiment.rules)
        return other

    def distractors(self, chains: Sequence[Chain]) -> list[Distractor]:
        return _listed(write_distractors(self.experiment, self.facts, chains))

    def rounds(self, chains: Sequence[Chain], written: Sequence[Distractor] = ()) -> list[Round]:
        experiment, distractors = self.experiment, written or self.distractors(chains)
        held, pairings = held_facts(self.facts, chains), pairings_for(self.facts, experiment)
        grid = Grid(lambda: chains, lambda: distractors, experiment, held, pairings)
        return _listed(Prober(experiment, self._model, Judge()).rounds(grid))


def _listed(stream: AsyncIterator[Item]) -> list[Item]:
    items = []

    async def drain() -> None:
        items.extend([item async for item in stream])

    asyncio.run(drain())
    return items
