"""The power of the runs that `pkgx plan` asks for: pilot, plan, run and test, many times over."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from calibration.simulated import FACTS, LARGE, ROUNDS, SLIP
from calibration.world import FIRM, World
from pkgx.core.errors import InputError
from pkgx.core.records import Chain
from pkgx.design.addresses import Address
from pkgx.paper.contrasts import ANALYSES
from pkgx.pipeline.sample_size import option
from pkgx.scoring.power import Noise, Pilot, Target, smallest_size
from pkgx.scoring.scores import score
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.variance import Clusters

POWER = 0.8
_SEEDS_PER_WORLD = 20


class Outcome(NamedTuple):
    chains: int
    is_detected: bool


class Trial(NamedTuple):
    settings: tuple[str, ...]
    target: Target
    planted: float
    cell: Address  # where the full run's scores have the target


_PILOT = (*FIRM, *LARGE, "chains.counts={2-hop: 40}")
TRIALS = {
    "an effect of 10 points, uniform": Trial(
        (*_PILOT, "model.follow_object=0.1"),
        Target(),
        0.1,
        Address("all", "format", "sentence", "effect"),
    ),
    "10 points between degrees, spread": Trial(
        (
            *_PILOT,
            "chains.sampling=spread",
            "distractors.degrees=[match, shift]",
            "model.follow_object=0.4",
            "model.shift_factor=0.75",
        ),
        Target("consistency", between=("degree", "match", "shift")),
        0.1,
        Address("all", "contrast", "match-minus-shift"),
    ),
}


def on_the_stub(trial: Trial, seeds: Sequence[int]) -> Iterator[Outcome | None]:
    """Building graphs is slow, so a world serves several seeds."""
    for at, seed in enumerate(seeds):
        if at % _SEEDS_PER_WORLD == 0:
            world = World(seed, trial.settings)
        world.reseed(seed)
        yield _pilot_and_run(trial, world)


def _pilot_and_run(trial: Trial, world: World) -> Outcome | None:
    """None if the plan is that these graphs will not do, or the pilot gives no plan."""
    config, chains = world.experiment.config, world.chains()
    rounds, defaults = world.rounds(chains), config.probe.defaults
    try:
        noise = Pilot(trial.target, chains, rounds, defaults).noise(
            len(world.experiment.wordings_in_use)
        )
    except InputError:
        return None
    mix = Counter(chain.structure for chain in chains)
    plan = option(world.facts, config, config.chains.sampling, mix, noise, trial.planted, POWER)
    if not plan.is_enough:
        return None
    full = world.chains(counts=plan.counts)
    cells = score([], full, world.rounds(full), defaults, ANALYSES)
    cell = next(cell for cell in cells if Address.of(cell) == trial.cell)
    return Outcome(len(full), cell.ci_low > 0 or cell.ci_high < 0)


def simulated(
    ordered: Sequence[Chain], facts: str, planted: float, pilot: int, rng: np.random.Generator
) -> Outcome | None:
    """`ordered` are chains of one length as the sampler gives them. Facts matter more here than in
    the stub, and the control is noisy."""
    names, fact_of = np.unique(
        [[hop.fact for hop in chain.hops] for chain in ordered], return_inverse=True
    )
    chances = FACTS[facts](rng, np.full(len(names), planted / (1 - SLIP)))
    kept = rng.binomial(ROUNDS, (1 - chances[fact_of.reshape(len(ordered), -1)]) * (1 - SLIP))
    effects = (rng.random(len(ordered)) > SLIP) - kept.mean(axis=1) / ROUNDS

    def estimate(count: int) -> Estimate:
        found = Estimate.mean(Sums(effects[:count], np.ones(count)))
        assert found is not None
        return found

    noise = Noise.of(estimate(pilot), ordered[:pilot], of_shares=True)
    size = smallest_size(noise, lambda count: ordered[:count], planted, POWER)
    if size.power < POWER:
        return None
    interval = Clusters(size.chains).interval(estimate(len(size.chains)), of_shares=True)
    return Outcome(len(size.chains), interval is not None and interval[0] > 0)
