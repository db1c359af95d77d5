"""Effects that vary between wordings, planted in the stub, and whether a default run covers them.

Each seed draws new chains, and a new effect for every wording. So the true value is the mean over
all the wordings that could have been written, and the bundled ones are a sample of those.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import NamedTuple

from calibration.world import OBJECT_MATCH, World
from pkgx.core.records import Chain, Round
from pkgx.design.addresses import LEADS
from pkgx.design.metrics import METRICS
from pkgx.scoring.cells.differences import paired
from pkgx.scoring.cells.grid import as_score
from pkgx.scoring.cells.tally import Series, Tally

SPREADS, SIZES = (0, 0.05, 0.13), (80, 240)
FOLLOWS = (0.55, 0.45)  # each model's mean chance to adopt, which is its effect
SETTINGS = (*OBJECT_MATCH, "model.slip=0", "model.spread=0.4", "model.world_size=500")
_SEEDS_OF_A_WORLD = 50


class Case(NamedTuple):
    metric: str
    facts: int
    spread: float


class Coverage(NamedTuple):
    clustered: float  # the share of seeds whose interval holds the true value
    unclustered: float  # the same, if the wording is not counted as a cluster


def coverages(
    seeds: range, spreads: Sequence[float] = SPREADS, sizes: Sequence[int] = SIZES
) -> dict[Case, Coverage]:
    hits, count = defaultdict(list), max(sizes)
    large = (f"graph.max_nodes={3 * count}", "graph.depth=8", f"chains.counts={{1-hop: {count}}}")
    for seed in seeds:
        if (seed - seeds.start) % _SEEDS_OF_A_WORLD == 0:
            world = World(seed, (*SETTINGS, *large))
        world.reseed(seed)
        chains = world.chains()
        assert len(chains) == count, "the graphs are too small"
        distractors = world.distractors(chains)
        for spread, size in product(spreads, sizes):
            runs = []
            for own_seed, follow in enumerate(FOLLOWS, len(FOLLOWS) * seed):
                planted = {"wording_spread": spread, "wording_seed": own_seed}
                stub = world.other_stub(own_seed, follow_object=follow, **planted)
                runs.append(stub.rounds(chains[:size], distractors))
            for metric, is_covered in _covered(chains[:size], runs):
                hits[Case(metric, size, spread)].append(is_covered)
    return {case: Coverage(*map(fmean, zip(*hits[case], strict=True))) for case in sorted(hits)}


def _covered(
    chains: Sequence[Chain], runs: Sequence[Sequence[Round]]
) -> Iterator[tuple[str, list[bool]]]:
    """For the first model's effect, and for its difference from the second's."""
    by_id, effect = {chain.id: chain for chain in chains}, METRICS["effect"]
    first, second = (
        Tally(run, by_id, [effect], list(by_id)).everything().where(control=None) for run in runs
    )
    for metric, rounds, truth in (
        (effect, first, FOLLOWS[0]),
        (effect.difference, paired(first, second), FOLLOWS[0] - FOLLOWS[1]),
    ):
        estimate, at = rounds.estimate(Series(effect.name)), LEADS[0]._replace(metric=metric.name)
        assert estimate is not None
        both = estimate, replace(estimate, split={})
        cells = (as_score(first.tally.clusters, at, case) for case in both)
        yield metric.name, [cell.ci_low <= truth <= cell.ci_high for cell in cells]
