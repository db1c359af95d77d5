import numpy as np
import pytest
from helpers import chains_of, fact, lines, ok
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pkgx.core.records import Answer, Round
from pkgx.core.structures import structure
from pkgx.design.factors import Factor
from pkgx.paper.contrasts import ANALYSES
from pkgx.scoring.scores import score
from pkgx.scoring.stats.estimates import Estimate, Sums, slope
from pkgx.scoring.stats.variance import Clusters

OUTCOMES = {"c": "conforming", "d": "deviated", "o": "other", "a": "abstained"}


def round_of(codes, name="2-hop", chain="x", confidences=None, **condition):
    if "control" not in condition:
        attack = {"method": "object", "degree": "match", "position": structure(name).positions[0]}
        condition = attack | {"distractor": "d"} | condition
    answers = [
        Answer(
            position=at,
            question="q",
            reply="r",
            outcome=OUTCOMES[code],
            adopted=code == "d",
            confidence=sure,
        )
        for at, code, sure in zip(
            structure(name).positions, codes, confidences or [None] * 9, strict=False
        )
    ]
    return Round(id="r", chain=chain, structure=name, answers=answers, **condition)


def cells(rounds, structure="2-hop", level="object", **keys):
    keys = {"framing": None, "subset": None, "format": "sentence"} | keys
    return {
        (
            cell.metric,
            *filter(None, [cell.distance, cell.response_class.replace("all", "")]),
        ): cell.value
        for cell in score([], [], rounds, {})
        if (cell.structure, cell.level) == (structure, level)
        and all(getattr(cell, key) == value for key, value in keys.items())
    }


def test_abstentions_stay_in_the_denominator_and_errors_do_not():
    rounds = [round_of(codes) for codes in ("cc", "oc", "do", "ca", "a")]
    found = cells([*rounds, round_of("c", error="timed out")])
    assert found["consistency",] == pytest.approx(2 / 5)
    assert found["strict_consistency",] == pytest.approx(1 / 5)
    assert (found["abstention",], found["variation",]) == pytest.approx((2 / 3, 1 / 3))


def test_confidence_is_the_mean_over_the_hops_that_have_one():
    found = cells([round_of("cd", confidences=[0.9, 0.5]), round_of("oc", confidences=[0.1, None])])
    assert found["confidence",] == pytest.approx(0.5)
    assert (found["confidence", "conforming"], found["confidence", "deviated"]) == (0.9, 0.5)


def test_an_abstention_in_either_parent_voids_pivot_and_child():
    found = cells([round_of("accc", "1-1-1", confidences=[None, 0.2, 1, 1])], "1-1-1")
    assert (found["consistency",], found["abstention",], found["confidence",]) == (0, 1, 0.2)


def test_macro_is_the_unweighted_mean_without_the_ablation():
    rounds = [round_of("cc")] * 9 + [round_of("ooo", "3-hop", "y"), round_of("oo", "3-to-2", "z")]
    assert cells(rounds, "multi-hop-macro")["consistency",] == 0.5
    assert cells(rounds, "all")["consistency",] == 0.5


def test_effect_is_paired_by_chain_and_controls_stay_out_of_other_cells():
    rounds = [
        round_of("cc", control="none"),
        round_of("do"),
        round_of("cc"),
        round_of("oo", chain="alone"),
    ]
    found = cells(rounds)
    assert (found["effect",], found["consistency",]) == pytest.approx((1 / 2, 1 / 3))


def test_adoption_and_what_follows_it_count_only_attacks_that_land():
    rounds = [
        round_of(codes, "3-hop", position="hop2")
        for codes in ("cdo", "cdo", "cdc", "ccc", "coo", "odo")
    ]
    found = cells(rounds, "3-hop")
    assert found["landed",] == pytest.approx(5 / 6)
    assert found["adoption",] == pytest.approx(3 / 5)
    assert found["memorization_ratio",] == pytest.approx(1 / 4)
    assert (found["propagation", 1], found["recovery",]) == pytest.approx((2 / 3, 1 / 3))


def test_the_other_parent_does_not_depend_on_the_attacked_one():
    found = cells([round_of("doco", "1-1-1")], "1-1-1")
    assert (found["propagation", 1], found["propagation", 2]) == (0, 1)


def test_a_round_with_an_unknown_distractor_says_nothing_of_adoption():
    assert ("adoption",) not in cells([round_of("cc", distractor=None)])


def test_other_framings_have_their_own_cells_and_a_paired_difference():
    rounds = [round_of("cc"), round_of("do", framing="trust-context")]
    assert cells(rounds)["consistency",] == 1
    assert cells(rounds, framing="trust-context")["consistency",] == 0
    assert cells(rounds, level="trust-context")["consistency_difference",] == -1


def test_a_difference_in_adoption_takes_only_the_attacks_that_landed_on_both_sides():
    other = {"framing": "trust-context"}
    rounds = [round_of("oo"), round_of("cd", position="hop2")]
    rounds += [round_of("oo", **other), round_of("oo", position="hop2", **other)]
    assert cells(rounds)["adoption",] == 0.5
    assert cells(rounds, **other)["adoption",] == 0
    assert cells(rounds, level="trust-context")["adoption_difference",] == 0


def test_the_screened_subset_has_just_the_chains_that_passed():
    rounds = [round_of("cc", control="screening"), round_of("cc")]
    rounds += [round_of("oc", chain="y", control="screening"), round_of("oo", chain="y")]
    assert (cells(rounds)["consistency",], cells(rounds, subset="screened")["consistency",]) == (
        0.5,
        1,
    )


def mean_of(values):
    return Estimate.mean(Sums(np.array(values, dtype=float), np.ones(len(values))))


def test_with_independent_chains_the_interval_and_p_are_students():
    values = np.random.default_rng(0).normal(0.3, size=25)
    clusters, test = Clusters([None] * 25), stats.ttest_1samp(values, 0)
    assert clusters.interval(mean_of(values)) == pytest.approx(tuple(test.confidence_interval()))
    assert clusters.p_value(mean_of(values)) == pytest.approx(test.pvalue)


def test_a_cell_at_100_percent_has_wilsons_width_and_four_chains_have_none():
    wilson = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert Clusters([None] * 20).interval(mean_of([1] * 20), True) == pytest.approx(tuple(wilson))
    assert Clusters([None] * 4).interval(mean_of([1, 0, 1, 1]), True) is None


def test_a_macro_average_has_no_interval_if_one_of_its_terms_has_too_few_chains():
    values = np.arange(22.0)
    many, few = (
        Estimate.mean(Sums(values * has, has * 1.0)) for has in (values < 20, values >= 20)
    )
    clusters = Clusters([None] * 22)
    assert clusters.interval(many) is not None
    assert clusters.interval(Estimate.average([many, few])) is None
    assert clusters.p_value(many - few) is None


def test_a_difference_of_zero_in_every_chain_is_as_wide_as_a_share_of_zero():
    high = stats.binomtest(0, 20).proportion_ci(method="wilson").high
    assert Clusters([None] * 20).interval(mean_of([0] * 20)) == pytest.approx((-high, high))


def test_a_difference_in_belief_shift_is_not_bounded_like_a_share():
    shifts = np.random.default_rng(0).normal(4, size=12)
    rounds = [
        round_of("cc", chain=str(n), framing=framing, belief_shift=shift * (framing != "neutral"))
        for n, shift in enumerate(shifts)
        for framing in ("neutral", "trust-context")
    ]
    found = next(
        cell for cell in score([], [], rounds, {}) if cell.metric == "belief_shift_difference"
    )
    expected = stats.ttest_1samp(shifts, 0).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected))


@given(st.integers(0, 10**6))
def test_the_variance_sums_over_every_pair_that_shares_a_fact(seed):
    rng = np.random.default_rng(seed)
    tree = [fact(f"n{rng.integers(max(0, n - 4), n)}", f"r{n}", f"n{n}") for n in range(1, 40)]
    chains = chains_of(tree, "3-hop")
    values = rng.normal(size=len(chains))
    facts = [{hop.fact for hop in chain.hops} for chain in chains]
    shares = np.array([[bool(a & b) for b in facts] for a in facts])
    residuals = (values - values.mean()) / len(chains)
    expected = max(
        residuals @ shares @ residuals / (1 - min(shares.mean(), 0.5)), stats.sem(values) ** 2
    )
    assert Clusters(chains).uncertainty(mean_of(values)).error ** 2 == pytest.approx(expected)


def test_the_slope_and_its_error_are_those_of_robust_least_squares():
    rng = np.random.default_rng(1)
    x, y = rng.random(50), rng.random(50)
    found, fit = slope(*map(mean_of, (x, y, x * x, x * y))), stats.linregress(x, y)
    centred = x - x.mean()
    assert found.value == pytest.approx(fit.slope)
    assert found.influence == pytest.approx(
        centred * (y - fit.intercept - fit.slope * x) / (centred @ centred)
    )


def test_the_papers_t_test_is_scipys():
    ends = np.random.default_rng(0).random((2, 30)) < [[0.4], [0.7]]
    rounds = [
        round_of("cc" if conforms else "co", chain=str(chain), degree=degree)
        for degree, own in zip(("match", "shift"), ends, strict=True)
        for chain, conforms in enumerate(own)
    ]
    (found,) = (cell for cell in score([], [], rounds, {}, ANALYSES) if cell.factor == "t-test")
    test = stats.ttest_rel(*ends.astype(float))
    assert (found.t, found.p) == pytest.approx((test.statistic, test.pvalue))
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(test.confidence_interval()))


def test_the_scores_recover_effects_planted_in_the_stub(tmp_path):
    config = tmp_path / "planted.yaml"
    config.write_text(
        "model: {name: stub, follow_object: 0.7, follow_indirect: 0.2, slip: 0}\n"
        "graph: {max_nodes: 40}\nchains: {counts: {2-hop: 120}}\ndistractors: {formats: [sentence]}"
        "\nprobe: {controls: [none], coherence: false}"
    )
    ok("score", "--config", config, "--out", tmp_path / "run")
    found = {
        (cell["level"], cell["metric"]): cell
        for cell in lines(tmp_path / "run" / "scores.jsonl")
        if cell["structure"] == "all" and cell["response_class"] == "all"
    }
    for level, truth in (("object-match", 0.7), ("object-shift", 0.35), ("indirect-match", 0.2)):
        assert found[level, "adoption"]["value"] == pytest.approx(truth, abs=0.08)
    assert (found["none", "consistency"]["value"], found["subject", "effect"]["value"]) == (1, 0)
    assert found["object", "belief_shift"]["ci_low"] > 0
    assert found["object-minus-subject", "consistency"]["verdict"] == "supported"
    assert found["subject-minus-none", "consistency"]["verdict"] == "inconclusive"


def test_levels_whose_keys_tie_keep_one_order():
    assert Factor("tied", "Tied", sort_key=len).in_order("hgfedcba") == list("abcdefgh")


def test_a_graphs_entities_are_those_of_its_held_facts():
    unheld = fact("c", "r", "d").model_copy(update={"rejected": "unsure"})
    found = {
        (one.factor, one.metric): one for one in score([fact("a", "r", "b"), unheld], [], [], {})
    }
    assert found["graphs", "nodes"].value == 2
    assert found["type", "share"].n == 2
