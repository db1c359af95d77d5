"""What a planted statement does to the facts that are asked after it, by class of neighbour."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

from pkgx.core.records import Score
from pkgx.core.structures import PAIR
from pkgx.design.addresses import Address
from pkgx.design.factors import FORMAT, NEIGHBOUR, SHOULD_CHANGE
from pkgx.design.metrics import METRICS
from pkgx.scoring.cells.grid import as_score, is_of_shares
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.verdicts import with_holm

RIPPLE_METRICS = ("kept", "changed", "logprob_change", "net_spillover", "pull")


def ripple_scores(pairs: Selection, subset: str | None = None) -> Iterator[Score]:
    """The classes that should change are one family of tests, and the others are another."""
    for format in FORMAT.levels:
        shown = pairs.where(control=None, format=format)
        scores = list(
            _by_class(shown, Address(PAIR, NEIGHBOUR.name, "", "", format, subset=subset))
        )
        yield from with_holm([score for score in scores if score.level in SHOULD_CHANGE])
        yield from with_holm([score for score in scores if score.level not in SHOULD_CHANGE])


def _by_class(rounds: Selection, at: Address) -> Iterator[Score]:
    clusters, levels = rounds.tally.clusters, NEIGHBOUR.in_order(rounds.levels(NEIGHBOUR.name))
    for level, metric in product(levels, RIPPLE_METRICS):
        if estimate := rounds.where(neighbour=level).estimate(Series(metric)):
            # Many pairs with one planted fact, or with one asked fact, show no more than that fact.
            pairs = filter(None, compress(rounds.tally.chains, estimate.share))
            facts = map(set, zip(*(pair.facts for pair in pairs), strict=True))
            estimate = replace(estimate, fewest_chains=min(map(len, facts)))
            score = as_score(clusters, at._replace(level=level, metric=metric), estimate)
            p = (
                clusters.p_value(estimate, is_of_shares(metric))
                if METRICS[metric].against
                else None
            )
            yield score.model_copy(update={"p": p and round(p, 10)})
