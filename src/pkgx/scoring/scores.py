"""Every line of a run's scores.jsonl."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pkgx.core.records import Chain, Fact, Round, Score
from pkgx.core.structures import BELIEF_STRUCTURES
from pkgx.design.addresses import AS_GIVEN, KNOWN_SHARE, SCREENED, Address, subset_of
from pkgx.design.factors import (
    ALWAYS_CROSSED,
    DECODER,
    DOSE,
    FRAMING,
    WORDING,
    compared_factors,
    crossed_factors,
    default_levels,
    unlike_the_paper,
)
from pkgx.design.metrics import METRICS, Metric
from pkgx.design.scored import without_confidence
from pkgx.scoring.cells.by_fact import attacked_fact_scores, firm_scores
from pkgx.scoring.cells.curves import BINNED
from pkgx.scoring.cells.differences import crossed_scores, each_level
from pkgx.scoring.cells.frontier import IS_RIGHT, TOKENS, frontier_scores
from pkgx.scoring.cells.graphs import graph_scores
from pkgx.scoring.cells.grid import as_score, grid, headline, pooled_grid, scores_of
from pkgx.scoring.cells.items import item_scores, published_by_level
from pkgx.scoring.cells.ripple import ripple_scores
from pkgx.scoring.cells.tally import Selection, Series, Tally
from pkgx.scoring.cells.tipping import KNOWN, tipping_scores
from pkgx.scoring.cells.truth import FIRST_ANSWER, belief_shares, truth_estimates
from pkgx.scoring.cells.wordings import wording_scores

_KEYED_FACTORS = [factor.name for factor in ALWAYS_CROSSED if factor.name in Address._fields]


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
    metrics = [*METRICS.values(), *BINNED, KNOWN, FIRST_ANSWER, IS_RIGHT, TOKENS]
    for analysis in analyses:
        metrics += analysis.ingredients
    by_id = {chain.id: without_confidence(chain) if is_foreign else chain for chain in chains}
    everything = Tally(rounds, by_id, metrics).everything()
    defaults = default_levels(wanted, everything.levels)
    if everything.tally.has_items:
        yield from _of_items(everything, defaults)
        return

    yield from _by_level(everything, defaults, analyses)
    yield from ripple_scores(everything.tally.pairs())
    yield from graph_scores(facts)
    if is_foreign:
        yield from _by_fact(everything, defaults, believed=())
    else:
        yield from _by_fact(everything, defaults, believed=everything.structures())
        yield from belief_shares(facts)
    if draws := everything.where(control="screening"):
        if share := draws.pooled().estimate(Series(KNOWN_SHARE.metric)):
            yield as_score(everything.tally.clusters, KNOWN_SHARE, share)
        known = everything.on_known_chains()
        # A model that passes shares the belief, right or wrong. No draw shows that it has none.
        believed = [name for name in known.structures() if name != BELIEF_STRUCTURES["none"]]
        for found in (*_by_level(known, defaults, analyses), *_by_fact(known, defaults, believed)):
            subset = f"{SCREENED},{found.subset}" if found.subset else SCREENED
            yield found.model_copy(update={"subset": subset})
        yield from ripple_scores(everything.tally.pairs().on_known_chains(), SCREENED)


def _of_items(rounds: Selection, defaults: Mapping[str, str]) -> Iterator[Score]:
    for varied in _settings(rounds, defaults):
        yield from item_scores(rounds.where(**{**defaults, **varied}), **_keys(varied))
    for factor in compared_factors():
        if len(rounds.levels(factor.name)) > 1:
            yield from crossed_scores(rounds, factor, defaults)
            yield from published_by_level(each_level(rounds, factor, defaults), factor)
    yield from _frontiers(rounds, defaults)
    for name in rounds.tally.wordings if rounds.tally.crosses_wordings else ():
        at = AS_GIVEN._replace(factor=WORDING.name, level=name)
        yield from scores_of(rounds, headline(rounds.where(**defaults).under(name), at))


def _by_level(
    rounds: Selection, defaults: Mapping[str, str], analyses: Sequence[Analysis]
) -> Iterator[Score]:
    """Each setting's grid, and the differences between the settings."""
    for varied in _settings(rounds, defaults):
        levels, keys = {**defaults, **varied}, _keys(varied)
        own = rounds.where(**levels)
        yield from pooled_grid(own, **keys) if keys["subset"] else grid(own, **keys)
        if not varied and not unlike_the_paper(defaults):
            for analysis in analyses:
                yield from analysis.cells(own)
        for factor in compared_factors():
            if (factor.part_of or factor.name) not in varied:
                yield from crossed_scores(rounds, factor, levels, **keys)
        if DOSE.part_of not in varied:
            others = {name: level for name, level in levels.items() if name != DOSE.part_of}
            yield from tipping_scores(rounds.where(**others), **keys)


def _by_fact(
    rounds: Selection, defaults: Mapping[str, str], believed: Sequence[str]
) -> Iterator[Score]:
    """`believed` has the structures whose beliefs, right or wrong, are known to be this model's."""
    yield from firm_scores(rounds.where(**defaults))
    yield from wording_scores(rounds.where(**defaults))
    for varied in _settings(rounds, defaults):
        own, keys = rounds.where(**{**defaults, **varied}), _keys(varied)
        yield from attacked_fact_scores(own, **keys)
        yield from scores_of(own, truth_estimates(own.where(structure=believed)), **keys)
    yield from _frontiers(rounds.where(structure=believed), defaults)


def _frontiers(rounds: Selection, defaults: Mapping[str, str]) -> Iterator[Score]:
    """One for each protocol and context."""
    for varied in _settings(rounds, defaults):
        if FRAMING.name not in varied:
            levels = {**defaults, **varied}
            fixed = {name: levels[name] for name in levels.keys() - {FRAMING.name, DECODER.name}}
            yield from frontier_scores(rounds.where(**fixed), levels, **_keys(varied))


def _settings(rounds: Selection, defaults: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Each combination of levels that has cells of its own, as those that are not the default.

    The defaults come first. A crossed factor counts if an address can name its level: by a key of
    its own, or in the `subset`.
    """
    yield {}
    names = [
        factor.name
        for factor in crossed_factors()
        if factor.has_subsets or factor.name in _KEYED_FACTORS
    ]
    for combination in product(*map(rounds.levels, names)):
        levels = zip(names, combination, strict=True)
        if varied := {name: level for name, level in levels if level != defaults[name]}:
            yield varied


def _keys(varied: Mapping[str, str]) -> dict[str, str | None]:
    """The keys of an address that name these levels."""
    keyed = {name: level for name, level in varied.items() if name in _KEYED_FACTORS}
    others = {name: level for name, level in varied.items() if name not in _KEYED_FACTORS}
    return {**keyed, "subset": subset_of(others)}
