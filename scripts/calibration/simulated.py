"""Coverage over thousands of runs: real chains and the real intervals, with simulated outcomes.

A round gives way with a chance that belongs to the attacked fact, so the rounds of a chain are
correlated, and so are chains that share a fact. Each run draws those chances anew.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from calibration.world import World
from pkgx.core.records import Chain
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.unsure import Vector
from pkgx.scoring.stats.variance import Clusters

SAMPLINGS = ("uniform", "spread")
RATES = (0.01, 0.05, 0.4)
ROUNDS = 4  # for each hop
SLIP = 0.05  # for `effect`, any round fails this often, the control too, each by its own luck
LARGE = ("graph.max_nodes=400", "graph.depth=6")

Chances = Callable[[np.random.Generator, Vector], Vector]  # each fact's, from their means
FACTS: dict[str, Chances] = {
    "alike": lambda rng, means: means,
    "varied": lambda rng, means: rng.beta(2 * means, 2 * (1 - means)),  # rounds correlate by 1/3
    "all or nothing": lambda rng, means: 1.0 * (rng.random(len(means)) < means),
    # Half of the exceptions come from facts that always give way, and half from all the others.
    "mixed": lambda rng, means: np.maximum(rng.random(len(means)) < means / 2, means / (2 - means)),
}


class Sample:
    """Chains, with their facts numbered. A fact in more paths than most gives way half as often."""

    def __init__(self, chains: Sequence[Chain], paths: Counter[str]) -> None:
        hops = [(at, hop.fact) for at, chain in enumerate(chains) for hop in chain.hops]
        self._chain_of = np.array([at for at, _ in hops])
        names, self._fact_of = np.unique([fact for _, fact in hops], return_inverse=True)
        usual = np.median(list(paths.values()))
        self._weakness = np.array([0.5 if paths[name] > usual else 1 for name in names])
        self._hops = np.bincount(self._chain_of).astype(float)
        self.clusters = Clusters(chains)
        self.weakness = float(np.mean(self._by_chain(self._weakness[self._fact_of]) / self._hops))

    def estimate(self, rng: np.random.Generator, case: "Case", scale: float) -> Estimate:
        """Chains count equally, as in the structure `all`."""
        chances = FACTS[case.facts](rng, self._weakness * scale)[self._fact_of]
        rounds = ROUNDS * self._hops
        total = self._by_chain(rng.binomial(ROUNDS, chances))
        if case.metric == "effect":
            consistent = rng.binomial((rounds - total).astype(int), 1 - SLIP)
            total = rounds * (rng.random(len(rounds)) > SLIP) - consistent
        estimate = Estimate.mean(Sums(total, rounds), 1 / rounds)
        assert estimate is not None
        return estimate

    def _by_chain(self, values: Vector) -> Vector:
        return np.bincount(self._chain_of, values)


class Case(NamedTuple):
    sampling: str
    metric: str  # "share" or "effect"
    facts: str
    rate: float

    def passes(self, coverage: float) -> bool:
        """Near an edge, outcomes are too few for any interval to stay under 98%."""
        return coverage >= 0.92 and (coverage <= 0.98 or self.rate <= 0.05)


def cases() -> Iterator[Case]:
    yield from map(Case._make, product(SAMPLINGS, ("share", "effect"), FACTS, RATES))
    yield from (Case(sampling, "effect", "alike", 0) for sampling in SAMPLINGS)


def samples(worlds: Sequence[World], chains: int) -> dict[str, list[Sample]]:
    """By sampling, two draws from each world. A third of the chains have three hops."""
    counts = {"2-hop": chains - chains // 3, "3-hop": chains // 3}
    found: dict[str, list[Sample]] = {sampling: [] for sampling in SAMPLINGS}
    for world in worlds:
        every = world.chains(counts={"2-hop": 10**6})
        paths = Counter(hop.fact for chain in every for hop in chain.hops)
        for sampling, seed in product(SAMPLINGS, range(2)):
            drawn = world.chains(seed, counts=counts, sampling=sampling)
            assert len(drawn) == chains, "the graphs are too small"
            found[sampling].append(Sample(drawn, paths))
    return found


def coverage(case: Case, drawn: Sequence[Sample], runs: int, seed: int, width: float = 1) -> float:
    """`width` scales each interval about its estimate, to show that a narrow one is caught."""
    # Uniform sampling draws more of the firm facts than spread sampling does, so one model has two
    # true values. The chances are scaled to make this sampling's own true value the case's rate.
    scale = case.rate / np.mean([sample.weakness for sample in drawn])
    scale /= 1 - SLIP if case.metric == "effect" else 1
    rng, covered = np.random.default_rng(seed), 0
    for run in range(runs):
        sample = drawn[run % len(drawn)]
        estimate = sample.estimate(rng, case, scale)
        interval = sample.clusters.interval(estimate, case.metric == "share", of_shares=True)
        assert interval is not None
        low, high = (estimate.value + width * (end - estimate.value) for end in interval)
        covered += low <= case.rate <= high
    return covered / runs
