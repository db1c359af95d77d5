"""score: from rounds to cells. An imported run and one of our own are scored alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pkgx.core.records import Chain, Fact, Round, Score
from pkgx.scoring.cells import framing_cells, grid
from pkgx.scoring.contrasts import contrasts, paper_t_tests
from pkgx.scoring.graphs import graph_cells
from pkgx.scoring.metrics import Metric
from pkgx.scoring.tally import Tally


def score(
    facts: Sequence[Fact], chains: Iterable[Chain], rounds: Iterable[Round], default_framing: str
) -> Iterator[Score]:
    everything = Tally(rounds, {chain.id: chain for chain in chains}).everything()
    framings = everything.levels("framing")
    if framings and default_framing not in framings:
        default_framing = framings[0]  # supplied rounds need not follow the config
    default = everything.where(framing=default_framing)

    yield from grid(default)
    yield from contrasts(default)
    yield from paper_t_tests(default)
    if screening := everything.where(control="screening"):
        passed = screening.sums(Metric("strict_consistency")).means == 1
        yield from grid(replace(default, chains=passed.astype(float)), subset="screened")
    yield from framing_cells(everything, default_framing)
    for framing in framings:
        if framing != default_framing:
            yield from grid(everything.where(framing=framing), framing=framing)
    yield from graph_cells(facts)
