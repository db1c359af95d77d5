"""Intervals near 0% and 100%, and their p-values."""

import numpy as np
import pytest
from helpers import chains_of, fact
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pkgx.design.addresses import Address
from pkgx.scoring.cells.grid import as_score
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.variance import Clusters

seeds = st.integers(0, 10**6)


def design(rng):
    """Chains that share facts, more or less, with unequal numbers of rounds."""
    reach, size = rng.integers(2, 12), rng.integers(12, 60)
    tree = [
        fact(f"n{rng.integers(max(0, n - reach), n)}", f"r{n}", f"n{n}") for n in range(1, size)
    ]
    chains = chains_of(tree, "2-hop") + chains_of(tree, "1-hop", 5)
    return Clusters(chains), rng.integers(1, rng.integers(2, 30), len(chains)).astype(float)


def scored(clusters, totals, rounds, metric):
    estimate = Estimate.mean(Sums(np.array(totals, dtype=float), np.array(rounds, dtype=float)))
    return as_score(clusters, Address("all", "format", "sentence", metric), estimate)


def width(found):
    return found.ci_high - found.ci_low


@given(seeds)
def test_one_exception_never_gives_a_narrower_interval_than_none(seed):
    rng = np.random.default_rng(seed)
    clusters, rounds = design(rng)
    odd = np.arange(len(rounds)) == rng.integers(len(rounds))
    exception = odd * rng.choice([1, rounds[odd][0]])  # one round, or all of one chain's
    for metric, usual, sign in [
        ("consistency", 0, 1),
        ("consistency", 1, -1),
        ("effect", 0, 1),
        ("effect", 0, -1),
        ("effect", 1, -1),
        ("effect", 0.5, -0.5),
        ("adoption_difference", 0, 1),
    ]:
        none = scored(clusters, usual * rounds, rounds, metric)
        one = scored(clusters, usual * rounds + sign * exception, rounds, metric)
        assert width(one) >= width(none) - 1e-9 > 0, (metric, usual)


@given(seeds)
def test_no_number_of_exceptions_makes_a_high_share_less_plausible_than_none_does(seed):
    rng = np.random.default_rng(seed)
    clusters, rounds = design(rng)
    totals = rng.binomial(rounds.astype(int), rng.random() ** 3)
    none, some = (scored(clusters, one, rounds, "adoption") for one in (0 * rounds, totals))
    assert some.ci_high >= none.ci_high
    assert some.ci_low <= some.value <= some.ci_high
    mirrored = scored(clusters, rounds - totals, rounds, "adoption")
    assert (1 - mirrored.ci_high, 1 - mirrored.ci_low) == pytest.approx(
        (some.ci_low, some.ci_high), abs=1e-8
    )


@given(seeds, st.booleans())
def test_p_is_under_5_percent_exactly_when_the_interval_leaves_zero_out(seed, of_shares):
    rng = np.random.default_rng(seed)
    clusters, rounds = design(rng)
    for _ in range(10):
        gains, losses = rng.binomial(rounds.astype(int), rng.random((2, 1)) ** 3)
        estimate = Estimate.mean(Sums(1.0 * gains - losses, rounds))
        low, high = clusters.interval(estimate, of_shares=of_shares)
        assert (clusters.p_value(estimate, of_shares) < 0.05) == (low > 0 or high < 0)


def test_the_interval_grows_by_small_steps_as_exceptions_are_added():
    clusters, rounds = Clusters([None] * 60), np.full(60, 12)
    totals = (np.bincount(np.arange(count) % 60, minlength=60) for count in range(200))
    steps = np.diff([scored(clusters, one, rounds, "adoption").ci_high for one in totals])
    assert steps.min() >= 0
    assert steps.max() < 2 / 720


@pytest.mark.parametrize("count", [20, 60, 300])
def test_with_independent_rounds_a_share_lies_between_wilsons_interval_and_the_exact_one(count):
    clusters = Clusters([None] * count)
    for hits in (0, 1, 2, 3, 5, 10, count // 2, count - 1, count):
        found = scored(clusters, np.arange(count) < hits, np.ones(count), "adoption")
        test = stats.binomtest(hits, count)
        wilson, exact = test.proportion_ci(method="wilson"), test.proportion_ci(method="exact")
        slack = 0.25 / count  # Student's t for z
        assert min(exact.low, wilson.low) - slack <= found.ci_low <= wilson.low + 1e-9
        assert wilson.high - 1e-9 <= found.ci_high <= max(exact.high, wilson.high) + 2 * slack


@pytest.mark.parametrize("metric", ["adoption", "effect"])
@pytest.mark.parametrize("rate", [0.01, 0.05])
def test_the_exact_coverage_of_a_rare_rate_is_at_least_92_percent_at_any_size(metric, rate):
    for count in (10, 17, 35, 50, 100, 160, 250, 400):
        clusters, covered = Clusters([None] * count), 0
        for hits in range(min(count, 45)):
            found = scored(clusters, np.arange(count) < hits, np.ones(count), metric)
            covered += stats.binom.pmf(hits, count, rate) * (found.ci_low <= rate <= found.ci_high)
        assert covered >= 0.92, count


def test_away_from_the_edges_an_effect_has_about_students_interval():
    rng, rounds = np.random.default_rng(0), np.full(80, 12)
    totals = rng.binomial(12, rng.beta(2, 3, 80))
    found = scored(Clusters([None] * 80), totals, rounds, "effect")
    students = stats.ttest_1samp(totals / 12, 0).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(students), abs=0.003)
