"""A compared factor's cells: each level's headline metrics, and their differences by level."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from pkgx.core.records import Score
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import FACTORS, FORMAT, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, headline_metrics
from pkgx.scoring.cells.grid import Estimates, cell
from pkgx.scoring.cells.pairs import paired
from pkgx.scoring.cells.tally import Selection, Series


def crossed_cells(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str], **keys: Any
) -> Iterator[Score]:
    """The other crossed factors stay at their `defaults`."""
    levels = each_level(rounds, factor, defaults)
    scopes = {name: [name] for name in rounds.structures()} | {
        "all": rounds.structures(*POOLS["all"])
    }
    for (structure, members), format, level in product(scopes.items(), FORMAT.levels, levels):
        at = Address(structure, factor.name, level, format=format, **keys)
        own = levels[level].where(structure=members)
        found = headline(own, at)
        if level != (default := defaults.get(factor.name)) and default in levels:
            found |= as_differences(headline(paired(own, levels[default]), at))
        yield from (cell(rounds.tally.clusters, *one) for one in found.items())


def each_level(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str]
) -> dict[str, Selection]:
    """The rounds of each level, the default first. Empty if there is nothing to compare."""
    own = (factor.name, factor.part_of)
    others = {name: level for name, level in defaults.items() if name not in own}
    parts = {one.name: None for one in FACTORS.values() if one.part_of == factor.name}
    scope = rounds.where(**others, **parts)  # a dose is listed as that, and not also as a context
    levels = sorted(scope.levels(factor.name), key=lambda level: level != defaults.get(factor.name))
    is_telling = (factor.has_subsets or factor.part_of) and levels != [factor.baseline]
    if len(levels) < 2 and not is_telling:
        return {}
    return {level: scope.where(**{factor.name: level}) for level in levels}


def headline(rounds: Selection, at: Address) -> Estimates:
    """Under the distractors of `at`'s format. A metric that never pools methods takes its first."""
    shown, found = rounds.where(control=None, format=at.format), {}
    for metric in headline_metrics():
        method = next(iter(metric.methods), None)
        own = shown.where(method=method) if method else shown
        if estimate := own.estimate(Series(metric.name)):
            found[at._replace(metric=metric.name, method=method)] = estimate
    return found


def as_differences(estimates: Estimates) -> Estimates:
    """Rename the estimates of a `paired` selection for what they are."""
    return {at._replace(metric=at.metric + DIFFERENCE_SUFFIX): one for at, one in estimates.items()}
