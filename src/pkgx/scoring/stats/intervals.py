"""From an estimate's uncertainty to its 95% interval and its p-value.

A standard error knows only the chains that were drawn. Near 0% and 100% that is not enough: most of
the exceptions may belong to a rare kind of fact that the sample missed. So an interval there also
reaches as far as such facts could move the value.

scipy is slow to load, so only the functions that need it import it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

Interval = tuple[float, float]

NO_ERROR = 1e-12  # a standard error below this is rounding
_FEW = 3  # chains with exceptions; whatever the weights, a single one counts as under 2.2
_Z = 1.959963984540054  # 95% of a normal distribution lies within so many standard deviations


class Uncertainty(NamedTuple):
    error: float  # the standard error
    freedom: float  # its degrees of freedom
    chains: float  # their number, or fewer if their weights are unequal
    independent: float  # how many those are worth, if all that share a fact behave as one
    dissenters: float  # how many chains carry the variance, as Kish's effective number
    skew: float  # how fast the variance grows with the value: the third cumulant over the second


def of_share(value: float, found: Uncertainty, observations: int) -> Interval:
    """Wilson's interval at the effective size (Korn and Graubard, 1998)."""
    reach = _near_an_edge(value, found.independent)
    low, high = value - reach * value, value + reach * (1 - value)
    if (binomial := value * (1 - value)) < 1e-12:
        return max(0.0, low), min(1.0, high)
    size, t = min(binomial / max(found.error**2, 1e-18), observations), t_quantile(found.freedom)
    below, above = wilson(value, size, t)
    return (
        max(0.0, min(low, below, _exact_low(value, size))),
        min(1.0, max(high, above, 1 - _exact_low(1 - value, size))),
    )


def wilson(value: float, size: float, t: float) -> Interval:
    centre = (value + t * t / (2 * size)) / (1 + t * t / size)
    margin = t * math.sqrt(value * (1 - value) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
    return centre - margin, centre + margin


def of_difference(value: float, found: Uncertainty) -> Interval:
    """Between shares. Student's interval, stretched as Wilson's is on the side of a long tail."""
    reach, t = allowance(value, found), t_quantile(found.freedom)

    def margin(skew: float) -> float:  # it solves margin² = t² (error² + margin * skew)
        lean = t * t * max(skew, 0) / 2
        return max(reach, lean + math.hypot(lean, t * found.error))

    return value - margin(-found.skew), value + margin(found.skew)


def of_mean(value: float, found: Uncertainty, outlier: float | None) -> Interval | None:
    """Student's interval. If all chains agree, missed ones are taken to lie `outlier` away."""
    if found.error > NO_ERROR:
        margin = t_quantile(found.freedom) * found.error
    elif outlier is None:
        return None
    else:
        margin = outlier * missed_share(found.independent)
    return value - margin, value + margin


def p_value(value: float, found: Uncertainty, of_shares: bool) -> float:
    """Two-sided, against 0. It is under 0.05 exactly when the interval leaves 0 out."""
    from scipy import special

    distance, variance, p = abs(value), found.error**2, 0.0
    if of_shares:
        variance += max(-value * found.skew, 0)
    if found.error > NO_ERROR:
        p = 2 * float(special.stdtr(found.freedom, -distance / math.sqrt(variance)))
    if of_shares or found.error <= NO_ERROR:  # the allowance grows with the square of z
        reach = allowance(value, found)
        p = max(p, 2 * float(special.ndtr(-_Z * math.sqrt(distance / reach))))
    return p


def missed_share(trials: float) -> float:
    """How common a kind of chain can be and yet be missed: Wilson's bound for none in `trials`."""
    return _Z**2 / (trials + _Z**2)


def allowance(value: float, found: Uncertainty) -> float:
    """The least margin of a difference between shares.

    While the exceptions lie in a few chains, it is the same as with none. Once they lie in many,
    the variance shows how alike the chains are, and each of them counts as a trial.
    """
    in_few_chains = missed_share(found.independent) * (_FEW / max(found.dissenters, _FEW)) ** 2
    return max(in_few_chains, _near_an_edge(value, found.chains))


def _near_an_edge(value: float, trials: float) -> float:
    """The missed share, within that distance of 0 or 100%. It fades out by twice the distance."""
    missed = missed_share(trials)
    return min(missed, max(2 * missed - abs(value - round(value)), 0))


@lru_cache(maxsize=4096)
def _exact_low(value: float, size: float) -> float:
    """The one-sided 95% binomial bound. Under about ten events, Wilson's stops short of it."""
    from scipy import special

    return float(special.betaincinv(value * size, (1 - value) * size + 1, 0.05))


@lru_cache(maxsize=4096)
def t_quantile(freedom: float) -> float:
    from scipy import special

    return float(special.stdtrit(freedom, 0.975))


def freedom_for(t: float) -> float:
    """The degrees of freedom at which Student's 95% interval is `t` standard errors wide."""
    from scipy import special

    return float(special.stdtridf(0.975, max(t, _Z + 1e-4)))
