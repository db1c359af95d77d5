"""How many chains a test needs, from the noise that a pilot shows.

Part of a chain's noise is its own, and part comes from its facts. More chains average the first
part away. Only more facts average away the second. A third part comes from the wordings, and only
more wordings average that away.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Round
from pkgx.design.factors import FACTORS, RANK, WORDING, compared_factors, default_levels
from pkgx.design.metrics import METRICS, Metric
from pkgx.scoring.cells.differences import paired
from pkgx.scoring.cells.grid import is_of_shares
from pkgx.scoring.cells.tally import Selection, Series, Tally
from pkgx.scoring.cells.targets import check_names, leading_cell, levels_for, rounds_at
from pkgx.scoring.stats import intervals
from pkgx.scoring.stats.estimates import Estimate
from pkgx.scoring.stats.intervals import NO_ERROR, Uncertainty
from pkgx.scoring.stats.unsure import Vector
from pkgx.scoring.stats.variance import MIN_CHAINS, ByWording, Clusters

MIN_PILOT = 20  # chains; the variance of fewer is little more than a guess
MIN_PLANNED, MAX_PLANNED = 10, 50_000
_GROWTH = 1.5  # from one size that is tried to the next
_MAX_WORDINGS = 10_000
_ENDLESS = 10**9  # chains
# Before the pilot is seen, the standard deviation between wordings is taken to be half-normal, with
# this scale in units of that between chains. For an effect near 50 points, the scale is 10 points.
_USUAL_SPREAD = 0.2

Draw = Callable[[int], Sequence[Chain]]  # the chains that a run would get, if it asked for so many


class Size(NamedTuple):
    asked: int
    chains: Sequence[Chain]
    power: float


class WordingNoise(NamedTuple):
    """The part of the noise that all the chains of one wording share."""

    wordings: int  # in the planned run
    variance: float  # between their true values
    is_crossed: bool

    @staticmethod
    def of(
        found: ByWording | None, of_one_chain: float, wordings: int, is_crossed: bool
    ) -> "WordingNoise":
        """The variance is its posterior mean. Unless it is crossed, a pilot shows little of it."""
        deviations = np.linspace(0, 5, 500)  # in units of the prior's scale
        of_one_unit = found.of_one_unit if found else of_one_chain
        variances = (deviations * _USUAL_SPREAD) ** 2 * of_one_unit
        log_density = -(deviations**2) / 2
        if found:  # `between` is chi-square about what it is expected to be
            expected = np.maximum(found.noise + found.leverage * variances, NO_ERROR**2)
            log_density -= (found.wordings - 1) / 2 * (np.log(expected) + found.between / expected)
        variance = np.average(variances, weights=np.exp(log_density - log_density.max()))
        return WordingNoise(wordings, float(variance), is_crossed)

    def added_to(self, error: float, count: int) -> float:
        """A chain that has one wording has that one's variance in its own already."""
        share = 1 / self.wordings - (0 if self.is_crossed else 1 / count)
        return math.sqrt(error**2 + self.variance * max(share, 0))


@dataclass(frozen=True)
class Noise:
    """Of one chain's part in an estimate."""

    value: float
    variances: Mapping[str, float]  # by structure
    likeness: float  # two chains' correlation, over the share of their facts that both have
    skew: float  # how fast the variance grows as the value moves away from 0
    counting: float  # the share of chains that count; adoption, for one, needs an attack to land
    dissenting: float  # the share of chains that carry the variance
    freedom: float  # how well the pilot knows the variance, in degrees of freedom
    of_shares: bool
    unsure: float = 0  # how far unsure rounds could move the value, which more chains do not lessen
    by_wording: WordingNoise | None = None  # None if the test is about one prompt

    @staticmethod
    def of(estimate: Estimate, chains: Sequence[Chain | None], of_shares: bool) -> "Noise":
        """`chains` are the estimate's columns."""
        if estimate.chains < MIN_PILOT:
            raise InputError(
                f"the pilot has {estimate.chains} chains with this figure, and a plan needs "
                f"{MIN_PILOT}. Raise chains.counts, and run it again. In a screened run, only the "
                "chains that the model knew count."
            )
        if float(np.abs(estimate.influence).max()) <= NO_ERROR:
            raise InputError(
                f"all {estimate.chains} of the pilot's chains give the same value, so it shows no "
                "variance to plan from. Run a larger pilot, or choose another figure."
            )
        counted = [chains[at] for at in np.flatnonzero(estimate.share).tolist()]
        if not all(counted):
            raise InputError(
                "chains.jsonl lacks some of the pilot's chains, so the facts that they share are "
                "unknown. Plan from a run of your own."
            )
        present = {chain.structure for chain in counted if chain}
        kept = {n: chain for n, chain in enumerate(chains) if chain and chain.structure in present}
        own, count = list(kept.values()), len(kept)
        residuals = estimate.influence[list(kept)] * count
        squares, names = residuals**2, [chain.structure for chain in own]
        variances = {}
        for name in present:
            mine = squares[np.array(names) == name]
            variances[name] = float((mine if len(mine) >= MIN_CHAINS else squares).mean())
        facts = _facts_of(own)
        likeness = _likeness(facts, residuals / math.sqrt(squares.mean()))
        # Residuals are taken from the pilot's own mean, which hides what its chains have in common.
        hidden = min(_variance_of_sum(facts, np.ones(count), likeness) / count**2, 0.5)
        dissenting = float(squares.mean() ** 2 / (squares**2).mean())
        return Noise(
            estimate.value,
            {name: variance / (1 - hidden) for name, variance in variances.items()},
            likeness,
            skew=math.copysign(1, estimate.value) * float(squares @ residuals / squares.sum()),
            counting=1 / float(estimate.share @ estimate.share) / count,
            dissenting=dissenting,
            # Satterthwaite's, which are few if the variance rests on a few chains.
            freedom=2 * count / max(1 / dissenting - 1, 2),
            of_shares=of_shares,
            unsure=float(np.ptp([case.value for case in estimate.cases])),
        )

    def power(self, chains: Sequence[Chain], difference: float) -> float:
        """The chance that these chains give an interval which leaves 0 out."""
        if (count := len(chains)) < MIN_CHAINS:
            return 0
        variances = np.array([self._variance(chain.structure, difference) for chain in chains])
        total = _variance_of_sum(_facts_of(chains), np.sqrt(variances), self.likeness)
        worth = Clusters(chains).independent(np.full(count, 1 / count))
        return self._power(math.sqrt(total) / count, count, worth, difference)

    def unshared(self, mix: Mapping[str, int], difference: float, power: float) -> int | None:
        """How many chains it takes if no two share a fact. None if over `MAX_PLANNED`."""
        variance = sum(self._variance(name, difference) * count for name, count in mix.items())
        variance /= sum(mix.values())
        for count in range(MIN_PLANNED, MAX_PLANNED + 1):
            if self._power(math.sqrt(variance / count), count, count, difference) >= power:
                return count
        return None

    def wordings_needed(self, difference: float, power: float) -> int | None:
        """The fewest with which enough chains have that power. None if the run's own will do."""
        if not (own := self.by_wording):
            return None
        for count in range(own.wordings, _MAX_WORDINGS + 1):
            endless = self.with_wordings(count)._power(NO_ERROR, _ENDLESS, _ENDLESS, difference)
            if endless >= power:
                break
        return count if count > own.wordings else None

    def with_wordings(self, count: int) -> "Noise":
        assert self.by_wording is not None
        return replace(self, by_wording=self.by_wording._replace(wordings=count))

    def _variance(self, structure: str, difference: float) -> float:
        """A rare outcome varies less than a common one, so a larger difference is noisier."""
        beyond = max(difference - abs(self.value), 0) if self.of_shares else 0
        return self.variances[structure] + max(self.skew, 0) * beyond

    def _power(self, error: float, count: int, worth: float, difference: float) -> float:
        counted, difference = max(count * self.counting, 2), difference - self.unsure
        worth = max(1 / (1 / worth + 1 / counted - 1 / count), 2)
        freedom = worth - 1
        if self.by_wording:
            error = self.by_wording.added_to(error, count)
            freedom = min(freedom, self.by_wording.wordings - 1)
        # The pilot only estimates the error. This is the mean power over the errors that it allows.
        power = special.nctdtr(self.freedom, intervals.t_quantile(freedom), difference / error)
        if self.of_shares:  # the estimate must also clear the allowance for missed chains
            found = Uncertainty(error, worth - 1, counted, worth, count * self.dissenting, skew=0)
            room = difference - intervals.allowance(0, found)
            power = min(power, special.stdtr(self.freedom, room / error))
        return float(power)


@dataclass(frozen=True)
class Target:
    """The difference that a plan is for: a metric against 0, or between two conditions."""

    metric: str = "effect"
    where: Mapping[str, str] = field(default_factory=dict)  # a level, by factor
    between: tuple[str, str, str] | None = None  # a factor, and its first level minus its second

    def __post_init__(self) -> None:
        check_names(self.metric, [*self.where, *(self.between or ())[:1]])
        if self.between and self.between[0] in self.where:
            raise InputError(f"--where and --between both name {self.between[0]}; drop one")
        if self.between and self.between[1] == self.between[2]:
            raise InputError(f"--between needs two different levels of {self.between[0]}")
        if not self.between and METRICS[self.metric].bounds[0] >= 0:
            raise InputError(
                f"{self.metric} is never negative, so there is no test of it against 0. Name two "
                "conditions, as in --between degree=match,shift"
            )

    @property
    def quantity(self) -> Metric:
        metric = METRICS[self.metric]
        return metric.difference if self.between else metric


class Pilot:
    """A run's rounds, as far as they bear on one target."""

    def __init__(
        self,
        target: Target,
        chains: Iterable[Chain],
        rounds: Iterable[Round],
        wanted: Mapping[str, str],
    ) -> None:
        """`wanted` has the default level of each crossed factor that the config lists."""
        self._target, metric = target, METRICS[target.metric]
        tally = Tally(rounds, {chain.id: chain for chain in chains}, [metric])
        self.unsure_rounds = tally.unsure_rounds
        self._all = tally.everything().on_known_chains()
        self._defaults = default_levels(wanted, self._all.levels)
        lead, named = leading_cell(self._all.where(**self._defaults)), [dict(target.where)]
        if target.between:
            factor, *levels = target.between
            named = [{**target.where, factor: level} for level in levels]
        self._conditions = [
            levels if tally.has_items else levels_for(metric, levels, lead) for levels in named
        ]
        first, last = self._conditions[0], self._conditions[-1]
        self.where = {name: level for name, level in first.items() if last.get(name) == level}
        passed, self.known = self._all.passes_screening(), None
        if passed is not None:
            self.known = [*filter(None, compress(tally.chains, np.asarray(passed.as_read)))]

    def noise(self, wordings: int = 1) -> Noise:
        """`wordings` is how many the planned run has. A small pilot may not have asked them all."""
        series = Series(self._target.metric)
        if self._target.between:
            first, second = map(self._rounds, self._conditions)
            if FACTORS.get(self._target.between[0]) in compared_factors():
                estimate = paired(first, second).estimate(series)
            else:
                estimate = first.minus(second, series)
            why = "under both conditions"
        else:
            estimate, why = self._rounds(self.where).estimate(series), "in these rounds"
            if against := METRICS[series.metric].against:
                why += f"; it needs {against.control} in probe.controls"
        if not estimate:
            raise InputError(f"no chain of the pilot has {series.metric} {why}")
        tally = self._all.tally
        noise = Noise.of(estimate, tally.chains, is_of_shares(series.metric))
        if wordings < 2 or not estimate.split:
            return noise
        found, of_one_chain = tally.clusters.by_wording(estimate), max(noise.variances.values())
        by_wording = WordingNoise.of(found, of_one_chain, wordings, tally.crosses_wordings)
        return replace(noise, by_wording=by_wording)

    def comparable(self) -> dict[str, list[str]]:
        """The factors that have several levels within a chain."""
        shown = self._all.where(control=None)
        found = {
            name: factor.in_order(shown.levels(name))
            for name, factor in FACTORS.items()
            if factor not in (RANK, WORDING) and not factor.parts and not factor.level_of
        }
        return {name: levels for name, levels in found.items() if len(levels) > 1}

    def _rounds(self, levels: Mapping[str, str]) -> Selection:
        return rounds_at(self._all, self._defaults, levels, "the pilot")


def smallest_size(noise: Noise, draw: Draw, difference: float, power: float) -> Size:
    """The fewest chains with that power; or, if the graphs have none such, their best."""

    def size(asked: int) -> Size:
        chains = draw(asked)
        return Size(asked, chains, noise.power(chains, difference))

    tried = [size(MIN_PLANNED)]
    while (last := tried[-1]).power < power:
        is_exhausted = len(tried) > 2 and len(last.chains) == len(tried[-3].chains)
        if is_exhausted or last.asked == MAX_PLANNED:
            return max(tried, key=lambda found: round(found.power, 2))
        tried.append(size(min(round(last.asked * _GROWTH), MAX_PLANNED)))
    too_few, enough = tried[-2:][0].asked, tried[-1]
    while enough.asked - too_few > max(1, enough.asked // 100):
        if (middle := size((too_few + enough.asked) // 2)).power >= power:
            enough = middle
        else:
            too_few = middle.asked
    return enough


def _facts_of(chains: Sequence[Chain]) -> sparse.csr_array:
    """Facts by chains. The product of two columns is the share of facts that both chains have."""
    rows: dict[str, int] = {}
    entries = [
        (len(chain.hops) ** -0.5, rows.setdefault(hop.fact, len(rows)), column)
        for column, chain in enumerate(chains)
        for hop in chain.hops
    ]
    weights, *where = map(np.array, zip(*entries, strict=True))
    return sparse.csr_array((weights, (where[0], where[1])))


def _variance_of_sum(facts: sparse.csr_array, deviations: Vector, likeness: float) -> float:
    alone = float(deviations @ deviations)
    return alone + likeness * max(float(((facts @ deviations) ** 2).sum()) - alone, 0)


def _likeness(facts: sparse.csr_array, residuals: Vector) -> float:
    """The slope of two chains' correlation on the share of facts that both have.

    It is 1 if all the noise comes from facts, and more if the shared facts are the noisier ones.
    A pilot with few shared facts cannot rule out 1, so the slope is raised towards that.
    """
    count, overlaps = len(residuals), facts.T @ facts
    if (information := float((overlaps.data**2).sum()) - count) < 1e-6:
        return 1
    alike = float(residuals @ (overlaps @ residuals) - residuals @ residuals)
    total = float(overlaps.sum())
    # Residuals sum to 0, which makes any two of them look a little unlike.
    seen = max((alike + (total - count) * total / count**2) / information, 0)
    return max(seen, min(seen + information**-0.5, 1))
