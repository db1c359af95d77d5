"""`pkgx plan`."""

import json
import shlex
import shutil

import numpy as np
import pytest
from helpers import chains_of, fact, force_up_to, lines, ok, options, pkgx, snapshot
from scipy import stats

from pkgx.scoring.power import Noise, smallest_size
from pkgx.scoring.stats.estimates import Estimate, Sums

PILOT = (
    "model={name: stub, prices: {input: 1000, output: 1000}}",
    "graph={roots: [{name: France, type: country}], max_nodes: 100, companions: 0}",
    "chains={counts: {2-hop: 24}, sampling: uniform}",
    "distractors={formats: [sentence], methods: [object]}",
    "probe={controls: [none], belief_shift: false, framings: [neutral, trust-context]}",
)


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan") / "a pilot"
    ok("score", "--out", folder, *options(*PILOT))
    return folder


@pytest.fixture
def copy(pilot, tmp_path):
    return shutil.copytree(pilot, tmp_path / pilot.name)


def plan(folder, *arguments):
    return json.loads(ok("plan", "--out", folder, "--json", *arguments).out)


def value(folder, **keys):
    keys = {"structure": "all", "framing": None, "subset": None} | keys
    cells = lines(folder / "scores.jsonl")
    (found,) = (one for one in cells if all(one.get(key) == keys[key] for key in keys))
    return found["value"]


def test_it_plans_for_the_headline_effect_and_changes_nothing(pilot):
    before, found = snapshot(pilot), plan(pilot, "--detect", 20)
    assert snapshot(pilot) == before
    assert found["pilot_value"] == pytest.approx(
        value(pilot, level="object-match", metric="effect")
    )
    pooled = plan(pilot, "--detect", 20, "--where", "degree=any")
    assert pooled["pilot_value"] == pytest.approx(value(pilot, factor="format", metric="effect"))
    uniform, spread = found["options"]
    assert min(uniform["power"], spread["power"]) >= 0.8
    assert found["independent_chains"] <= spread["chains"] <= uniform["chains"]
    assert (
        plan(pilot, "--detect", 20, "--power", 90)["independent_chains"]
        > found["independent_chains"]
    )


def test_the_printed_command_runs_that_many_chains_at_about_the_predicted_cost(pilot, copy):
    planned = plan(copy, "--detect", 22)["options"][0]
    text = ok("plan", "--out", copy, "--detect", 22).out
    assert "effect against 0" in text
    assert "--between framing=" in text
    command = next(line for line in text.splitlines() if line.startswith("  pkgx run"))
    ok(*shlex.split(command)[1:])
    assert len(lines(copy / "chains.jsonl")) == planned["chains"] > 24
    for key in ("calls", "cost"):
        # Of the pilot's replies, those serve whose chain keeps its wording.
        further = spent(copy, key) - spent(pilot, key)
        assert 0.85 * planned[key] - spent(pilot, key) < further < planned[key]


def test_in_one_wording_a_pilot_and_its_extension_cost_what_was_predicted(tmp_path):
    ok("score", "--out", tmp_path, *options(*PILOT, "probe.wordings=1"))
    planned = plan(tmp_path, "--detect", 22)["options"][0]
    force_up_to("probe", tmp_path, *planned["set"])
    assert len(lines(tmp_path / "chains.jsonl")) == planned["chains"] > 24
    for key in ("calls", "cost"):
        assert planned[key] == pytest.approx(spent(tmp_path, key), rel=0.15)


def spent(folder, key):
    usage = json.loads((folder / "manifest.json").read_text())["usage"]
    return sum(usage[stage][key] for stage in usage.keys() - {"build-pkg"})


def test_time_is_the_pilots_in_proportion(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    for stage, seconds in {"build-pkg": 5000, "make-ekds": 40, "probe": 200}.items():
        manifest["stages"][stage]["seconds"] = seconds
    (copy / "manifest.json").write_text(json.dumps(manifest))
    planned = plan(copy, "--detect", 20)["options"][0]
    assert planned["seconds"] == pytest.approx(planned["chains"] * 240 / 24)


def test_a_pilot_replayed_from_the_cache_gives_no_time(copy):
    ok("probe", "--out", copy, "--force")
    assert plan(copy, "--detect", 20)["options"][0]["seconds"] is None
    assert "replies came from the cache" in ok("plan", "--out", copy, "--detect", 20).out


def test_a_pilot_that_is_large_enough_is_not_told_to_shrink(pilot):
    text = ok("plan", "--out", pilot, "--detect", 60).out
    assert "already has that many" in text
    assert "pkgx run" not in text


def test_it_says_when_the_graphs_cannot_give_the_power(pilot):
    text = ok("plan", "--out", pilot, "--detect", 8).out
    assert "These graphs cannot give that power" in text
    assert "Grow the graphs" in text
    assert "pkgx run" not in text


def test_a_difference_between_conditions_is_the_one_that_is_scored(pilot):
    for between, metric, cell in [
        ("degree=match,shift", "consistency", {"level": "match-minus-shift"}),
        ("framing=trust-context,neutral", "adoption", {"level": "trust-context"}),
    ]:
        found = pkgx(
            "plan", "--out", pilot, "--detect=20", "--metric", metric, "--between", between
        )
        if metric == "adoption":  # the stub ignores framings
            assert value(pilot, metric="adoption_difference", **cell) == 0
            assert "shows no variance" in found.err
        else:
            assert f"Pilot: {100 * value(pilot, metric=metric, **cell):+.1f} points" in found.out
            assert "consistency at degree match minus that at shift" in found.out


def test_a_pilot_with_too_few_chains_is_refused(copy):
    ok("probe", "--out", copy, "--force", "--set", "chains.counts={2-hop: 8}")
    assert (
        "has 8 chains with this figure, and a plan needs 20"
        in pkgx("plan", "--out", copy, "--detect", 5).err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--detect 0", "must be over 0 and under 100 points"),
        ("--detect nan", "must be over 0"),
        ("--power 0.8", "a percentage from 50"),
        ("--metric efect", "unknown metric 'efect'"),
        ("--metric adoption", "no test of it against 0"),
        ("--metric net_effect", "needs irrelevant in probe.controls"),
        ("--where method", "FACTOR=LEVEL"),
        ("--where colour=red", "unknown factor 'colour'"),
        ("--where method=subject", "no method 'subject'; it has object"),
        ("--between degree=match", "FACTOR=A,B"),
        ("--between degree=match,match", "two different levels"),
        ("--between degree=match,shift --where degree=match", "both name degree"),
    ],
)
def test_bad_options_are_named(pilot, arguments, message):
    result = pkgx("plan", "--out", pilot, "--detect", 5, *arguments.split())
    assert result.code == 2
    assert message in result.err


def noise_of(values, chains):
    return Noise.of(Estimate.mean(Sums(values, np.ones(len(values)))), chains, of_shares=False)


def test_with_independent_chains_and_a_large_pilot_the_size_is_that_of_a_t_test():
    chains = chains_of([fact(f"s{n}", "r", f"o{n}") for n in range(1000)], "1-hop")
    values = np.random.default_rng(0).normal(size=1000)
    noise, difference = noise_of(values, chains), 0.3
    textbook = next(
        n
        for n in range(5, 1000)
        if stats.nct.sf(stats.t.ppf(0.975, n - 1), n - 1, difference * n**0.5 / values.std(ddof=1))
        >= 0.8
    )
    assert smallest_size(noise, lambda n: chains[:n], difference, 0.8).asked == pytest.approx(
        textbook, abs=1
    )
    assert noise.unshared({"1-hop": 1}, difference, 0.8) == pytest.approx(textbook, abs=1)


def test_more_chains_through_the_same_facts_add_no_power():
    hubs = [fact(f"hub{n}", "r", f"end{n}") for n in range(10)]
    chains = chains_of(hubs + [fact(f"s{n}", "r", f"hub{n % 10}") for n in range(600)], "2-hop")
    by_hub = dict(zip((hub.id for hub in hubs), np.linspace(-1, 1, 10), strict=True))
    noise = noise_of(np.array([by_hub[one.hops[1].fact] for one in chains[:40]]), chains[:40])
    assert noise.unshared({"2-hop": 1}, 0.3, 0.8) < 100
    assert smallest_size(noise, lambda n: chains[:n], 0.3, 0.8).power < 0.5
