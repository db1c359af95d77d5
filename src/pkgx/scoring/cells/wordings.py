"""Each wording's own estimates, and how far the effect varies between wordings."""

from collections.abc import Iterator, Sequence

import numpy as np

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import WORDING
from pkgx.scoring.cells.grid import Estimates, figures, headline, scores_of
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.cells.targets import leading_cell, shown_at
from pkgx.scoring.stats.estimates import Estimate
from pkgx.scoring.stats.variance import MIN_CHAINS

_EFFECT = Series("effect")


def wording_scores(rounds: Selection) -> Iterator[Score]:
    """Under the distractor that the run leads with. The `rounds` are of the default levels."""
    if len(rounds.tally.wordings) < 2:
        return
    lead = leading_cell(rounds)
    yield from scores_of(rounds, _by_wording(rounds, lead))
    attacks = shown_at(rounds, lead)
    effect, clusters = attacks.estimate(_EFFECT), rounds.tally.clusters
    if not (rounds.tally.crosses_wordings and effect and effect.chains >= MIN_CHAINS):
        return
    if worded := clusters.by_wording(effect):
        cases = [worded]
        if effect.unsure:
            each = (attacks.under(name).estimate(_EFFECT) for name in rounds.tally.wordings)
            effects = [own for own in each if own is not None]  # even if all its rounds failed
            cases += (worded._replace(between=end) for end in _extreme_variances(effects))
        values, intervals = zip(*(case.spread for case in cases), strict=True)
        at = Address("all", WORDING.name, "all", "wording_spread", lead.format)
        keys = at._asdict() | figures(values, intervals, at.quantity.bounds)
        yield Score(**keys, n=effect.n, chains=effect.chains)


def _extreme_variances(effects: Sequence[Estimate]) -> Iterator[float]:
    """Of their mean: with unsure rounds drawing the wordings together, and pushing them apart."""
    from scipy.optimize import minimize_scalar  # it is slow to load

    lows, highs = np.array([[end.value for end in effect.extremes[:2]] for effect in effects]).T

    def least_about(centre: float) -> float:
        return float(((np.clip(centre, lows, highs) - centre) ** 2).sum())

    def most_about(centre: float) -> float:
        return float((np.maximum(centre - lows, highs - centre) ** 2).sum())

    for squares in (least_about, most_about):
        found = minimize_scalar(squares, bounds=(-1, 1), method="bounded")
        yield float(found.fun) / len(effects) / (len(effects) - 1)


def _by_wording(rounds: Selection, lead: Address) -> Estimates:
    """Each interval is about that one prompt."""
    attacks, controls = shown_at(rounds, lead), rounds.pooled().where(control="none")
    # One control may serve both formats, and is then listed under sentences.
    controls = controls.where(format=lead.format) or controls
    found: Estimates = {}
    for name in rounds.tally.wordings:
        at = Address("all", WORDING.name, name, format=lead.format)
        if own := headline(attacks.under(name), at):
            found |= own
            if baseline := controls.under(name).estimate():
                found[at._replace(metric="baseline")] = baseline
    return found
