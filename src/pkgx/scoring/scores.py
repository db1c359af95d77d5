"""All the cells of one run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pkgx.core.records import Chain, Fact, Round, Score
from pkgx.design.factors import FRAMING, crossed_factors, default_levels
from pkgx.design.metrics import METRICS, Metric
from pkgx.scoring.cells import grid
from pkgx.scoring.crossed import crossed_cells
from pkgx.scoring.curves import BINNED
from pkgx.scoring.graphs import graph_cells
from pkgx.scoring.tally import Selection, Series, Tally


class Analysis(NamedTuple):
    """Further cells, computed from the rounds at the default levels."""

    cells: Callable[[Selection], Iterable[Score]]
    ingredients: Sequence[Metric] = ()


def score(
    facts: Sequence[Fact],
    chains: Iterable[Chain],
    rounds: Iterable[Round],
    wanted: Mapping[str, str],
    analyses: Sequence[Analysis] = (),
) -> Iterator[Score]:
    """`wanted` has the default level of each crossed factor that the config lists."""
    metrics = [*METRICS.values(), *BINNED, *(one for it in analyses for one in it.ingredients)]
    everything = Tally(rounds, {chain.id: chain for chain in chains}, metrics).everything()
    defaults = default_levels(wanted, everything.levels)
    default = everything.where(**defaults)

    yield from grid(default)
    for analysis in analyses:
        yield from analysis.cells(default)
    if screening := everything.where(control="screening"):
        passed = screening.sums(Series("strict_consistency")).means == 1
        yield from grid(replace(default, chains=passed.astype(float)), subset="screened")
    for factor in crossed_factors():
        yield from crossed_cells(everything, factor, defaults)
    # A cell has a `framing` key, so each further framing can repeat all of the cells above.
    for framing in everything.levels(FRAMING.name):
        if (levels := defaults | {FRAMING.name: framing}) != defaults:
            yield from grid(everything.where(**levels), framing=framing)
            for factor in (one for one in crossed_factors() if one is not FRAMING):
                yield from crossed_cells(everything, factor, levels, framing=framing)
    yield from graph_cells(facts)
