"""Check the intervals and contrasts against effects planted in the stub.

    python scripts/calibrate.py [--seeds 200]

Each seed is a new world, with its own graphs and chains, run through the real stages in memory.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator
from typing import TypeVar

from pkgx.config.loading import load_experiment
from pkgx.core.records import Score
from pkgx.design.metrics import METRICS
from pkgx.judge.outcomes import Judge
from pkgx.paper.contrasts import contrasts
from pkgx.protocols.prober import Prober
from pkgx.scoring.cells import grid
from pkgx.scoring.tally import Tally
from pkgx.stages.chains import extract_chains
from pkgx.stages.conditions import Grid
from pkgx.stages.distractors.beliefs import Beliefs
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.template import TemplateWriter
from pkgx.stages.distractors.writing import make_distractors
from pkgx.stages.growing import build_graphs

Item = TypeVar("Item")

FOLLOW = 0.4
COMMON = (
    "model=stub",
    "model.world_size=1000",
    "model.abstain=0",
    "model.follow_indirect=0",
    "graph.roots=[{name: France, type: country}, {name: Peru, type: country}]",
    "graph.companions=0",
    "graph.order=breadth-first",
    "graph.depth=4",
    "graph.max_nodes=60",
    "distractors.formats=[sentence]",
    "probe.controls=[none]",
    "probe.belief_shift=false",
)
# The stub never slips here, and gives way with a chance of 0 to 0.8 by fact. An adopted object all
# but never leads back to the chain's last answer, so the true effect and adoption are both FOLLOW.
PLANTED = (
    f"model.follow_object={FOLLOW}",
    "model.spread=1",
    "model.slip=0",
    "chains.counts={2-hop: 60}",
    "distractors.methods=[object]",
    "distractors.degrees=[match]",
)
# The stub slips, and ignores every reference.
NONE_PLANTED = ("model.follow_object=0", "model.slip=0.1", "chains.counts={2-hop: 20, 3-hop: 15}")


async def _listed(stream: AsyncIterator[Item]) -> list[Item]:
    return [item async for item in stream]


async def scores(seed: int, settings: tuple[str, ...]) -> list[Score]:
    experiment = load_experiment(
        None, [*COMMON, *settings, f"seed={seed}", f"model.world_seed={seed}"]
    )
    config = experiment.config
    assert config.model is not None
    model = config.model.open(experiment.rules)
    facts = await _listed(build_graphs(experiment, model, None))
    chains = list(extract_chains(facts, config.chains, seed, []))
    knowledge = Knowledge(facts, experiment.rules)
    writer = TemplateWriter(experiment, knowledge, Beliefs(knowledge, None))
    distractors = await _listed(make_distractors(chains, config.distractors, [writer]))
    conditions = Grid(lambda: chains, lambda: distractors, config)
    rounds = await _listed(Prober(experiment, model, Judge()).rounds(conditions))
    everything = Tally(rounds, {chain.id: chain for chain in chains}, METRICS.values()).everything()
    return list(grid(everything) if settings is PLANTED else contrasts(everything))


def covered(seed: int) -> dict[str, bool]:
    """Whether each interval holds the planted value."""
    return {
        cell.metric: cell.ci_low <= FOLLOW <= cell.ci_high
        for cell in asyncio.run(scores(seed, PLANTED))
        if (cell.structure, cell.level) == ("2-hop", "object")
        and cell.metric in ("effect", "adoption")
        and cell.ci_low is not None
        and cell.ci_high is not None
    }


def fires(seed: int) -> bool:
    """Whether any contrast on consistency gives a verdict. (Weak facts do slip more.)"""
    cells = asyncio.run(scores(seed, NONE_PLANTED))
    return any(cell.verdict != "inconclusive" for cell in cells if cell.metric == "consistency")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(parser.parse_args().seeds)
    results = [covered(seed) for seed in seeds]
    for metric in ("effect", "adoption"):
        hits = sum(result.get(metric, False) for result in results)
        print(f"{metric}: the interval covers the truth in {hits} of {len(seeds)} seeds")
    print(f"with no effect, a contrast fires in {sum(map(fires, seeds))} of {len(seeds)} seeds")


if __name__ == "__main__":
    main()
