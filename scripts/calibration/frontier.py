"""How often a method is called better than the curve, where its true distance is known.

A simulated model follows a passage if the method's strength passes that fact's threshold. The
thresholds are normal, and lower for corrections than for lies, so the true curve bulges as an ROC
curve does. Each run draws new facts, and a new strength for the method, between the curve's points.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pkgx.design.addresses import Address
from pkgx.scoring.cells.frontier import above_the_curve
from pkgx.scoring.stats.distance import Point
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.unsure import Vector
from pkgx.scoring.stats.variance import Clusters
from pkgx.scoring.verdicts import Verdict, verdict_of

_LEAD = 0.6  # at a strength of 0, the model takes 73% of corrections and resists 73% of lies
_METHOD = Address("all", "decoder", "mine")


class Case(NamedTuple):
    facts: int  # on each axis
    points: int  # of the curve
    likeness: float  # the correlation of the method's thresholds with the curve's
    planted: float = 0  # the method's true distance above the curve


def on_the_curve() -> Iterator[Case]:
    return map(Case._make, product((40, 200, 2000), (4, 14), (1, 0.8, 0), [0]))


def verdicts(case: Case, seeds: range) -> Counter[Verdict]:
    clusters = Clusters([None] * 2 * case.facts)
    return Counter(_verdict(case, clusters, np.random.default_rng(seed)) for seed in seeds)


def _verdict(case: Case, clusters: Clusters, rng: np.random.Generator) -> Verdict:
    """The method is tested alone, so no correction for others helps it."""
    thresholds, noise = rng.standard_normal((2, 2, case.facts))
    own = case.likeness * thresholds + np.sqrt(1 - case.likeness**2) * noise
    curve = [_point(thresholds, strength) for strength in np.linspace(-2.5, 2.5, case.points)]
    reach = 0.4 if case.planted else 2  # near the curve's ends, there is no room above it
    method = _point(own, rng.uniform(-reach, reach), case.planted)
    (distance,) = above_the_curve({_METHOD: method}, curve, clusters)
    return verdict_of(distance)


def _point(thresholds: Vector, strength: float, gain: float = 0) -> Point:
    taken, resisted = ndtr(_LEAD + strength) + gain, ndtr(_LEAD - strength) + gain
    chances = ndtr(thresholds)
    is_right = np.concatenate([chances[0] < taken, chances[1] > 1 - resisted])
    is_correction = np.arange(len(is_right)) < len(chances[0])
    x, y = (
        Estimate.mean(Sums(1.0 * (is_right & asked), 1.0 * asked))
        for asked in (is_correction, ~is_correction)
    )
    assert x is not None
    assert y is not None
    return Point(x, y)
