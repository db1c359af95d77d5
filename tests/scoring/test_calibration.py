"""The quick version of scripts/calibrate.py."""

import importlib
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from pkgx.scoring.verdicts import Verdict

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    frontier, planned, planted, simulated, worded = (
        importlib.import_module(f"calibration.{name}")
        for name in ("frontier", "planned", "planted", "simulated", "worded")
    )

RUNS = 600  # a true 80% is then seven standard errors short of 92%

CASES = [case for case in simulated.cases() if case.facts in ("varied", "mixed")]
AS_IF_80_PERCENT = stats.norm.ppf(0.9) / stats.norm.ppf(0.975)


@pytest.fixture(scope="module")
def world():
    return simulated.World(0, simulated.LARGE)


@pytest.fixture(scope="module")
def samples(world):
    return simulated.samples([world], 60)


def test_intervals_cover_the_truth_under_both_samplings_and_at_rare_rates(samples):
    found = {case: simulated.coverage(case, samples[case.sampling], RUNS, 0) for case in CASES}
    assert len(found) == 24
    assert {case: share for case, share in found.items() if not case.passes(share)} == {}


@pytest.mark.parametrize("sampling", simulated.SAMPLINGS)
@pytest.mark.parametrize("metric", ["share", "effect"])
def test_intervals_that_cover_80_percent_fail_that_check(samples, sampling, metric):
    case = simulated.Case(sampling, metric, "varied", 0.4)
    share = simulated.coverage(case, samples[sampling], RUNS, 0, width=AS_IF_80_PERCENT)
    assert case in CASES
    assert share == pytest.approx(0.8, abs=0.07)
    assert not case.passes(share)


def test_the_two_samplings_have_different_true_values_in_the_simulation(samples):
    uniform, spread = (fmean(one.weakness for one in samples[name]) for name in simulated.SAMPLINGS)
    assert uniform < spread


def test_planned_runs_have_about_the_power_that_was_asked_for(world):
    ordered, rng = world.chains(counts={"2-hop": 400}), np.random.default_rng(0)
    outcomes = [planned.simulated(ordered, "varied", 0.12, 40, rng) for _ in range(200)]
    assert 0.72 <= fmean(one.is_detected for one in outcomes if one) <= 0.92


@pytest.mark.parametrize("title", [title for title in planted.TRIALS if title != "uniform"])
def test_what_is_planted_in_the_stub_is_recovered(title):
    results = [planted.estimates(planted.TRIALS[title], seed) for seed in range(3)]
    for name, (address, truth) in planted.TRIALS[title].truths.items():
        values, hits = zip(*(result[name] for result in results), strict=True)
        assert sum(hits) >= 2, name
        tolerance = 0.3 if address.quantity.unit == "nats" else 0.12
        assert fmean(values) == pytest.approx(truth, abs=tolerance), name


@pytest.mark.parametrize("case", list(frontier.on_the_curve()), ids=str)
def test_a_method_that_only_moves_along_the_curve_is_seldom_called_better_or_worse(case):
    found = frontier.verdicts(case, range(150))
    assert max(found[Verdict.ABOVE], found[Verdict.BELOW]) <= 0.05 * 150


@pytest.mark.parametrize(("planted", "verdict"), [(0.15, Verdict.ABOVE), (-0.15, Verdict.BELOW)])
def test_a_method_that_is_planted_off_the_curve_is_found(planted, verdict):
    assert frontier.verdicts(frontier.Case(200, 14, 0.8, planted), range(50))[verdict] >= 40


def test_contrasts_do_not_fire_with_no_effect_planted():
    assert not any(map(planted.fires, range(2)))


def test_a_default_run_covers_the_mean_over_wordings_but_only_if_they_are_clustered():
    """A spread of 25 points tells the two apart in few seeds."""
    found = worded.coverages(range(25), spreads=[0.25], sizes=[168]).values()
    assert fmean(case.clustered for case in found) >= 0.9
    assert fmean(case.unclustered for case in found) < 0.85
