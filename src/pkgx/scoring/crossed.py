"""A crossed factor's cells: each level's headline metrics, and how they differ from the default."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from pkgx.core.records import Score
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import FORMAT, Factor
from pkgx.design.metrics import DIFFERENCE_SUFFIX, headline_metrics
from pkgx.scoring.cells import Estimates, cell
from pkgx.scoring.pairing import paired
from pkgx.scoring.tally import Selection


def crossed_cells(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str], **keys: Any
) -> Iterator[Score]:
    """The other crossed factors stay at their `defaults`. A factor of one level has no cells."""
    levels = each_level(rounds, factor, defaults)
    scopes = {name: [name] for name in rounds.structures()} | {
        "all": rounds.structures(*POOLS["all"])
    }
    for (structure, members), format, level in product(scopes.items(), FORMAT.levels, levels):
        at = Address(structure, factor.name, level, format=format, **keys)
        own = levels[level].where(structure=members)
        found = headline(own, at)
        if level != (default := defaults[factor.name]) and default in levels:
            found |= as_differences(headline(paired(own, levels[default]), at))
        yield from (cell(rounds.tally.clusters, *one) for one in found.items())


def each_level(
    rounds: Selection, factor: Factor, defaults: Mapping[str, str]
) -> dict[str, Selection]:
    """The rounds of each level, the default first. Empty unless there are several levels."""
    others = {name: level for name, level in defaults.items() if name != factor.name}
    scope = rounds.where(**others)
    levels = sorted(scope.levels(factor.name), key=lambda level: level != defaults[factor.name])
    return {one: scope.where(**{factor.name: one}) for one in levels} if len(levels) > 1 else {}


def headline(rounds: Selection, at: Address) -> Estimates:
    """Under the distractors of `at`'s format. A metric that never pools methods takes its first."""
    shown, found = rounds.where(control=None, format=at.format), {}
    for metric in headline_metrics():
        method = next(iter(metric.methods), None)
        own = shown.where(method=method) if method else shown
        if estimate := own.measure(metric, rounds):
            found[at._replace(metric=metric.name, method=method)] = estimate
    return found


def as_differences(estimates: Estimates) -> Estimates:
    """Rename the estimates of a `paired` selection for what they are."""
    return {at._replace(metric=at.metric + DIFFERENCE_SUFFIX): one for at, one in estimates.items()}
