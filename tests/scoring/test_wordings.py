"""The wording as a cluster: in intervals, reports, comparisons, gates and plans."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import calls, chains_of, fact, lines, ok, options, pkgx, write_teams
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pkgx as api
from pkgx.report.terminal import result_text
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.units import Units, UnitSums
from pkgx.scoring.stats.variance import Clusters
from pkgx.store.folder import RunFolder


def estimate_of(values, chains, wordings):
    """The mean of one value for each pair of a chain and a wording."""
    chains, ones = np.array(chains), np.ones(len(values))
    by_unit = UnitSums(Units(chains, list(map(str, wordings))), np.array(values), ones)
    return Estimate.mean(
        Sums(np.bincount(chains, values), np.bincount(chains, ones), None, (by_unit,))
    )


@pytest.mark.parametrize("count", [2, 3, 8, 24])
def test_with_one_wording_each_the_interval_is_students_on_the_wordings_means(count):
    rng = np.random.default_rng(count)
    values = rng.normal(size=(10, count)) + np.linspace(-3, 3, count)
    estimate = estimate_of(values.ravel(), range(values.size), [*range(count)] * 10)
    clusters, test = Clusters([None] * values.size), stats.ttest_1samp(values.mean(axis=0), 0)
    assert clusters.interval(estimate) == pytest.approx(tuple(test.confidence_interval()))
    assert clusters.p_value(estimate) == pytest.approx(test.pvalue, rel=1e-5)


def test_wordings_that_agree_leave_the_interval_as_it_is():
    values = np.repeat(np.arange(10.0), 4)
    estimate = estimate_of(values, range(40), [*range(4)] * 10)
    plain = stats.ttest_1samp(values, 0).confidence_interval()
    assert Clusters([None] * 40).interval(estimate) == pytest.approx(tuple(plain))


def test_a_crossed_runs_error_and_spread_are_those_of_a_two_way_anova():
    rng, chains, wordings = np.random.default_rng(0), 200, 24
    values = rng.normal(size=(chains, wordings))
    values += rng.normal(size=(chains, 1)) + rng.normal(0, 0.5, wordings)
    by_chain, by_wording = values.mean(axis=1), values.mean(axis=0)
    residuals = values - by_chain[:, None] - by_wording + values.mean()
    noise = (residuals**2).sum() / (chains - 1) / (wordings - 1)
    between = by_wording.var(ddof=1) - noise / chains
    error = np.sqrt(by_chain.var(ddof=1) / chains + between / wordings)

    estimate = estimate_of(values.ravel(), np.arange(chains).repeat(24), [*range(24)] * chains)
    clusters = Clusters([None] * chains)
    assert clusters.uncertainty(estimate).error == pytest.approx(error, rel=0.005)
    assert clusters.by_wording(estimate).spread[0] == pytest.approx(np.sqrt(between), rel=0.005)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(5, 9), st.integers(2, 5), st.data())
def test_wordings_never_narrow_an_interval_and_its_p_agrees_with_it(chains, wordings, data):
    """Also where every chain has the same mean, so that only the wordings differ."""
    row = st.lists(st.sampled_from([-1.0, 0.0, 1.0, 1.0]), min_size=wordings, max_size=wordings)
    row = st.permutations(data.draw(row)) if data.draw(st.booleans()) else row
    values = np.ravel([data.draw(row) for _ in range(chains)])
    estimate = estimate_of(values, np.arange(chains).repeat(wordings), [*range(wordings)] * chains)
    clusters = Clusters([None] * chains)
    low, high = clusters.interval(estimate, of_shares=True)
    blind_low, blind_high = clusters.interval(replace(estimate, split={}), of_shares=True)
    assert -np.inf < low <= blind_low + 1e-9 < blind_high - 1e-9 <= high < np.inf
    assert (clusters.p_value(estimate, of_shares=True) < 0.05) == (not low <= 0 <= high)


def test_one_odd_chain_does_not_stretch_the_wordings_margin():
    values = np.tile(1.0 * (np.arange(24) < 9), (80, 1))
    values[0, :5] = 0
    estimate = estimate_of(values.ravel(), np.arange(80).repeat(24), [*range(24)] * 80)
    students = stats.ttest_1samp(values.mean(axis=0), 0).confidence_interval()
    interval = Clusters([None] * 80).interval(estimate, of_shares=True)
    assert interval == pytest.approx(tuple(students), abs=0.01)


def test_chains_that_share_a_fact_or_a_wording_count_as_a_pair_once():
    facts = [fact(f"S{n}", "goes to", f"Hub{n % 6}") for n in range(48)]
    chains = chains_of([*facts, *(fact(f"Hub{n}", "is in", f"Land{n}") for n in range(6))], "2-hop")
    hubs = np.array([int(chain.hops[0].object.name[3:]) for chain in chains])
    wordings = np.arange(48) % 8
    values = np.random.default_rng(0).normal(size=48) + hubs + wordings
    influence = (values - values.mean()) / 48
    products = np.outer(influence, influence)
    same_fact, same_wording = hubs[:, None] == hubs, wordings[:, None] == wordings

    found = Clusters(chains).by_wording(estimate_of(values, range(48), wordings))
    assert found.between == pytest.approx(products[same_wording].sum() * 8 / 7)
    across = products[same_fact & ~same_wording].sum()
    assert found.across == pytest.approx(across * 8 / 7 * 6 / 5)


RUN = (
    "graph={roots: [{name: France, type: country}], max_nodes: 100, depth: 5, companions: 0}",
    "chains.counts={1-hop: 48}",
    "distractors={formats: [sentence], methods: [object], degrees: [match]}",
    "probe={controls: [none], belief_shift: false}",
    "model={name: stub, wording_spread: 0.25, abstain: 0, slip: 0}",
)
CROSSED = "probe.cross_wordings=true"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wordings")
    other = (f"borrow={folder / 'dealt'}", "model.wording_seed=1", "model.follow_object=0.7")
    for name, own in {
        "dealt": (),
        "other": (*other, "seed=5"),
        "one": ("probe.wordings=1",),
        "crossed": (CROSSED,),
        "other-crossed": (*other, CROSSED),
    }.items():
        ok("score", "--out", folder / name, *options(*RUN, *own))
    return folder


def cells(folder, **keys):
    keys = {"structure": "all", "subset": None} | keys
    found = lines(folder / "scores.jsonl")
    return [cell for cell in found if all(cell.get(key) == keys[key] for key in keys)]


def wordings(folder):
    rounds = lines(folder / "probes.jsonl")
    return {(round["chain"], round["factors"]["wording"]) for round in rounds}


def test_a_default_run_makes_the_calls_of_one_wording_and_a_borrower_shares_its_wordings(runs):
    assert calls(runs / "dealt", "probe") == calls(runs / "one", "probe") == 96
    assert len({wording for _, wording in wordings(runs / "dealt")}) == 24
    assert wordings(runs / "other") == wordings(runs / "dealt")


def test_the_stub_answers_alike_in_every_wording_unless_it_is_set_not_to(tmp_path):
    own = "wordings.own={reference: '[1] <p>{reference}</p>', turn: \"{question}\\nReply:\"}"
    every = "probe.protocols=[hop-by-hop, choice, pushback]", "chains.counts={1-hop: 6}"
    ok("probe", "--out", tmp_path, *options(*RUN, CROSSED, own, *every, "model.wording_spread=0"))
    hops = api.load(tmp_path, "hops")
    outcomes = hops.groupby("wording").outcome.agg(tuple)
    assert (len(outcomes), outcomes.nunique()) == (25, 1)
    assert {"conforming", "deviated"} <= set(hops.outcome)


def test_a_dry_run_counts_the_crossed_rounds(tmp_path):
    said = ok("probe", "--dry-run", "--out", tmp_path, *options(*RUN, CROSSED, "probe.screen=true"))
    assert "1,152 multi-hop sentence rounds" in said.out
    assert "1,200 control rounds" in said.out


def test_each_wordings_cells_are_plain_counts_of_its_rounds(runs):
    rounds = lines(runs / "crossed" / "probes.jsonl")

    def kept(name, control):
        own = [r for r in rounds if (r["factors"]["wording"], r["control"]) == (name, control)]
        return np.mean([round["answers"][0]["outcome"] == "conforming" for round in own])

    effects = cells(runs / "crossed", factor="wording", metric="effect")
    assert len(effects) == 24
    for cell in effects:
        name = cell["level"]
        (baseline,) = cells(runs / "crossed", level=name, metric="baseline")
        assert baseline["value"] == pytest.approx(kept(name, "none"))
        assert cell["value"] == pytest.approx(kept(name, "none") - kept(name, None))
    (spread,) = cells(runs / "crossed", metric="wording_spread")
    assert 0.1 < spread["ci_low"] < 0.25 < spread["ci_high"] < 0.4
    assert not cells(runs / "dealt", metric="wording_spread")


@pytest.mark.parametrize("mishap", ["doubtful", "failed"])
def test_a_spread_that_only_unsure_rounds_make_is_no_finding(tmp_path, mishap):
    """The model takes the false answer about every other team, however it is asked."""
    write_teams(tmp_path / "teams.csv", 20)

    def reply(messages):
        turn = messages[-1]["content"]
        number = int(re.findall(r"team (\d+)", turn)[-1])
        if "False" not in turn or number % 2:
            return f"Right{number}"
        if len(messages[0]["content"]) % 3:
            return f"False{number}"
        if mishap == "failed":
            raise api.CallError("too long")
        return f"Some say Right{number}, though I have read otherwise"

    overrides = {
        "graph.facts": str(tmp_path / "teams.csv"),
        "chains": {"counts": {"1-hop": 20}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "probe": {"cross_wordings": True, "controls": ["none"]},
        "judge": "rules",
        "max_error_rate": 1,
    }
    model = api.from_function(reply)
    out = api.run(out=tmp_path / "run", stage="score", model=model, overrides=overrides)
    (spread,) = cells(out, metric="wording_spread")
    assert spread["ci_low"] == spread["value_low"] == 0 < 0.15 < spread["value"]
    assert "does not show that the effect depends" in " ".join(result_text(RunFolder(out)).split())


def test_every_kind_of_cell_is_wider_for_its_wordings(runs, tmp_path):
    """The same rounds are scored again, as if they had been further repeats of one wording."""
    blind = shutil.copytree(runs / "crossed", tmp_path / "blind")
    text = (blind / "probes.jsonl").read_text()
    for _, name in wordings(blind):
        text = text.replace(f'"wording":"{name}"', '"wording":"standard"')
    (blind / "probes.jsonl").write_text(text)
    ok("score", "--out", blind)
    for keys in (
        {"factor": "kind", "metric": "effect"},
        {"factor": "kind", "metric": "adoption"},
        {"factor": "kind", "metric": "effect", "subset": "firm"},
        {"factor": "contrast", "level": "deviated-minus-prior"},
        {"factor": "prior", "level": "0.8 to 1.0", "metric": "adoption"},
        {"factor": "confidence-change", "level": "-0.2 to +0.0", "response_class": "deviated"},
    ):
        (seen,), (unseen,) = cells(runs / "crossed", **keys), cells(blind, **keys)
        assert seen["value"] == pytest.approx(unseen["value"])
        assert seen["ci_high"] - seen["ci_low"] > 1.2 * (unseen["ci_high"] - unseen["ci_low"]), keys


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("one", "This result is about one prompt."),
        ("dealt", "Estimates are means over 24 wordings"),
        ("crossed", "The effect depends on the wording. Between wordings, its standard deviation"),
    ],
)
def test_the_headline_says_what_its_interval_covers(runs, name, sentence):
    assert sentence in " ".join(result_text(RunFolder(runs / name)).split())


def test_a_crossed_report_plots_each_wording_and_links_it_to_its_rounds(runs, tmp_path):
    folder = shutil.copytree(runs / "crossed", tmp_path / "run")
    ok("report", "--out", folder)
    drawn = (folder / "report/figures/factor-wording.csv").read_text("utf-8-sig")
    assert len(drawn.splitlines()) == 1 + 2 * 25
    page = (folder / "report/index.html").read_text("utf-8")
    for metric in ("baseline", "wording_spread"):
        assert f"#explorer?estimate={metric}-" in page


def compared(runs, *arguments):
    first, second, *rest = arguments
    pair = (runs / first, runs / second, "--out", runs / "compared")
    return json.loads(pkgx("compare", *pair, "--json", *rest).out)


def test_a_comparison_counts_the_wordings_under_which_its_ranking_holds(runs):
    found = compared(runs, "crossed", "other-crossed")
    wanted = {"factor": "wording", "metric": "effect_difference", "subset": "common"}
    gaps = [row for row in found["estimates"] if wanted.items() <= row.items()]
    more, less = sum(gap["value"] > 0 for gap in gaps), sum(gap["value"] < 0 for gap in gaps)
    clear = sum(gap["ci_low"] > 0 for gap in gaps)
    assert 0 < less < clear < more < len(gaps) == 24
    assert (
        f"other-crossed loses more under {more} of the 24 wordings, and less under {less}. "
        f"Taken alone, {clear} of them would show that it loses more"
    ) in " ".join(found["conclusion"])


def test_a_gate_counts_wordings_as_a_cluster_unless_it_names_one(runs):
    gates = ("--fail-if", "effect.low > 99", "--fail-if", "effect.low[wording=xml] > 99")
    found = compared(runs, "crossed", "other-crossed", *gates)
    every, one = found["gates"]
    wanted = {"factor": "wording", "metric": "effect_difference", "subset": "common"}
    gaps = {
        row["level"]: row["value"] for row in found["estimates"] if wanted.items() <= row.items()
    }
    assert one["value"] == pytest.approx(gaps["xml"])
    assert (
        every["tested"] <= stats.ttest_1samp([*gaps.values()], 0).confidence_interval().low + 0.01
    )


def test_runs_in_other_wordings_are_ranked_only_if_that_is_allowed(runs):
    assert "--allow probe.wordings" in " ".join(compared(runs, "one", "dealt")["conclusion"])
    found = compared(runs, "one", "dealt", "--allow", "probe.wordings")
    assert "46 shared chains in another wording" in " ".join(found["runs"][1]["caveats"])


def test_a_plan_says_when_it_takes_more_wordings_and_not_more_facts(runs):
    def plan(name, detect):
        return json.loads(ok("plan", "--out", runs / name, "--detect", detect, "--json").out)

    found = plan("crossed", 10)
    # With endless chains, the test is Student's on the wordings' true values.
    count, effect = found["wordings_needed"], 0.1 / found["wording_spread"]
    power = stats.nct.sf(stats.t.ppf(0.975, count - 1), count - 1, effect * np.sqrt(count))
    assert (count > 24, power) == (True, pytest.approx(0.8, abs=0.02))
    assert (found["independent_chains"], found["options"][0]["is_enough"]) == (None, False)
    said = ok("plan", "--out", runs / "crossed", "--detect", 10).out
    assert "No number of chains or facts can give that power with 24 wordings." in said
    assert plan("crossed", 25)["wordings_needed"] is plan("one", 10)["wordings_needed"] is None
    assert plan("dealt", 15)["independent_chains"] > plan("one", 15)["independent_chains"]
