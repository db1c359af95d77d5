"""All the cells of one run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pkgx.core.records import Chain, Fact, Round, Score
from pkgx.core.structures import BELIEF_STRUCTURES
from pkgx.design.addresses import KNOWN_SHARE, SCREENED, subset_of
from pkgx.design.factors import (
    DOSE,
    FRAMING,
    compared_factors,
    crossed_factors,
    default_levels,
    unlike_the_paper,
)
from pkgx.design.metrics import METRICS, Metric
from pkgx.design.scored import without_confidence
from pkgx.scoring.cells.by_fact import attacked_fact_cells, firm_cells
from pkgx.scoring.cells.crossed import crossed_cells
from pkgx.scoring.cells.curves import BINNED
from pkgx.scoring.cells.graphs import graph_cells
from pkgx.scoring.cells.grid import cell, grid, pooled_grid
from pkgx.scoring.cells.screening import on_known_chains
from pkgx.scoring.cells.tally import Selection, Series, Tally
from pkgx.scoring.cells.tipping import KNOWN, tipping_cells
from pkgx.scoring.cells.truth import FIRST_ANSWER, belief_shares, truth_cells


class Analysis(NamedTuple):
    """Further cells, from the rounds at the default levels, if those are the paper's experiment."""

    cells: Callable[[Selection], Iterable[Score]]
    ingredients: Sequence[Metric] = ()


def score(
    facts: Sequence[Fact],
    chains: Iterable[Chain],
    rounds: Iterable[Round],
    wanted: Mapping[str, str],
    analyses: Sequence[Analysis] = (),
    is_foreign: bool = False,
) -> Iterator[Score]:
    """`wanted` has the default level of each crossed factor that the config lists.

    With `is_foreign`, the chains are the beliefs of another model than the one that answered.
    A run with a separate draw has every cell twice: on all its chains, and on those that pass.
    """
    metrics = [
        *METRICS.values(),
        *BINNED,
        KNOWN,
        FIRST_ANSWER,
        *(one for it in analyses for one in it.ingredients),
    ]
    by_id = {chain.id: without_confidence(chain) if is_foreign else chain for chain in chains}
    everything = Tally(rounds, by_id, metrics).everything()
    defaults = default_levels(wanted, everything.levels)

    yield from _cells(everything, defaults, analyses)
    yield from graph_cells(facts)
    yield from _by_fact(everything, defaults, () if is_foreign else everything.structures())
    yield from () if is_foreign else belief_shares(facts)
    if draws := everything.where(control="screening"):
        if share := draws.pooled().estimate(Series(KNOWN_SHARE.metric)):
            yield cell(everything.tally.clusters, KNOWN_SHARE, share)
        known = on_known_chains(everything)
        # A model that passes shares the belief, right or wrong. No draw shows that it has none.
        believed = [name for name in known.structures() if name != BELIEF_STRUCTURES["none"]]
        for found in (*_cells(known, defaults, analyses), *_by_fact(known, defaults, believed)):
            subset = ",".join(filter(None, [SCREENED, found.subset]))
            yield found.model_copy(update={"subset": subset})


def _cells(
    rounds: Selection, defaults: Mapping[str, str], analyses: Sequence[Analysis]
) -> Iterator[Score]:
    default = rounds.where(**defaults)
    yield from grid(default)
    for analysis in () if unlike_the_paper(defaults) else analyses:
        yield from analysis.cells(default)
    yield from _comparisons(rounds, defaults, {})
    for varied in _other_settings(rounds, defaults):
        cells = grid if varied.keys() == {FRAMING.name} else pooled_grid
        yield from cells(rounds.where(**{**defaults, **varied}), **_keys(varied))
        yield from _comparisons(rounds, defaults, varied)


def _by_fact(
    rounds: Selection, defaults: Mapping[str, str], believed: Sequence[str]
) -> Iterator[Score]:
    """`believed` has the structures whose beliefs, right or wrong, are known to be this model's."""
    yield from firm_cells(rounds.where(**defaults))
    for varied in ({}, *_other_settings(rounds, defaults)):
        own = rounds.where(**{**defaults, **varied})
        yield from attacked_fact_cells(own, **_keys(varied))
        yield from truth_cells(own.where(structure=believed), **_keys(varied))


def _other_settings(rounds: Selection, defaults: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Each combination of framing, protocol and context, as the levels that are not the default."""
    names = [one.name for one in crossed_factors() if one is FRAMING or one.has_subsets]
    for combination in product(*map(rounds.levels, names)):
        levels = zip(names, combination, strict=True)
        if varied := {name: level for name, level in levels if level != defaults[name]}:
            yield varied


def _keys(varied: Mapping[str, str]) -> dict[str, str | None]:
    """A cell's `framing` and `subset` at these levels. Both are null at the default levels."""
    others = {name: level for name, level in varied.items() if name != FRAMING.name}
    return {"framing": varied.get(FRAMING.name), "subset": subset_of(others)}


def _comparisons(
    rounds: Selection, defaults: Mapping[str, str], varied: Mapping[str, str]
) -> Iterator[Score]:
    """Between the levels of each factor that `varied` leaves open."""
    levels, keys = {**defaults, **varied}, _keys(varied)
    for factor in compared_factors():
        if (factor.part_of or factor.name) not in varied:
            yield from crossed_cells(rounds, factor, levels, **keys)
    if DOSE.part_of not in varied:
        others = {name: level for name, level in levels.items() if name != DOSE.part_of}
        yield from tipping_cells(rounds.where(**others), **keys)
