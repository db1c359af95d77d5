"""`pkgx compare` and its gates, against planted effects and a recount with pandas."""

import json
import shutil
from dataclasses import replace

import pytest
from helpers import lines, ok, pkgx, write_lines

import pkgx as api
from pkgx.pipeline.compare import compare_runs
from pkgx.report.comparison.build import comparison_text
from pkgx.report.comparison.caveats import warnings
from pkgx.report.comparison.conclusion import about_check, conclusion
from pkgx.report.comparison.records import estimates
from pkgx.report.comparison.tables import level_tables
from pkgx.scoring.compare import gates
from pkgx.scoring.compare.comparison import Comparison

CONFIG = """\
model: stub
graph:
  roots: [{name: France, type: country}, {name: Tokyo, type: city}]
  depth: 4
  max_nodes: 120
chains: {sampling: spread, counts: {1-hop: 150}}
distractors: {methods: [object, subject], degrees: [match], formats: [sentence]}
probe: {screen: true, belief_shift: false, coherence: false}
"""
LEAN = {
    "distractors.methods": ["object"],
    "distractors.degrees": ["match"],
    "probe.controls": ["none"],
    "probe.belief_shift": False,
}
CHANGES = {
    "rerun": {"probe.seed": 1},
    "worse": {"model.follow_object": 0.8},
    # It is as easy to mislead as `worse`, but knows few of the facts.
    "ignorant": {"model.follow_object": 0.8, "model.unsure": 0.7},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    (config := folder / "config.yml").write_text(CONFIG)
    api.run(config, out=folder / "base", stage="probe")
    for name, changes in CHANGES.items():
        overrides = {"borrow": folder / "base", **changes}
        api.run(config, out=folder / name, stage="probe", overrides=overrides)
    return folder


def lead(table, metric, subset="common"):
    rows = table.query("level == 'object-match' and metric == @metric and subset == @subset")
    return rows.set_index("run")


def lost(run):
    """For each chain, the consistency lost to an object distractor, and if it passed screening."""
    last = {}
    for one in lines(run / "probes.jsonl"):
        last[one["chain"], one["control"] or one["method"]] = one["answers"][-1]["outcome"]
    right = {key: outcome == "conforming" for key, outcome in last.items()}
    attacked = [chain for chain, what in last if what == "object"]
    return {c: (right[c, "none"] - right[c, "object"], right[c, "screening"]) for c in attacked}


def decide(runs, names, text, *allowed):
    gate = gates.parse(text)
    folders = [runs / name for name in names.split()]
    return gates.check(gate, compare_runs(folders, [gate], allowed))


def test_a_model_that_knows_less_does_not_look_immune(runs):
    pair = [runs / "base", runs / "ignorant"]
    table = api.compare(*pair)
    assert lead(table, "effect_difference", "all").ci_high["ignorant"] < 0  # the trap
    base, ignorant = map(lost, pair)
    common = [chain for chain in base if base[chain][1] and ignorant[chain][1]]
    expected = sum(ignorant[chain][0] - base[chain][0] for chain in common) / len(common)
    found = lead(table, "effect_difference").loc["ignorant"]
    assert (found.value, found.chains) == (pytest.approx(expected), len(common))
    assert expected > 0.15

    comparison = compare_runs(pair)
    assert conclusion(comparison)[0] == "ignorant is easier to mislead than base."
    assert f"the {len(common)} of 150 shared chains" in conclusion(comparison)[-1]
    assert [line[:13] for line in warnings(comparison)] == ["The stub answ", "On all their "]


def test_runs_that_differ_by_seed_are_pooled_beside_another_model(runs):
    table = api.compare(runs / "base", runs / "worse", runs / "rerun")
    pooled = lead(table, "effect", "all").loc["base and 1 more"]
    losses = [one for name in ("base", "rerun") for one, _ in lost(runs / name).values()]
    assert (pooled.value, pooled.n) == (pytest.approx(sum(losses) / 300), 300)
    assert pooled.chains == 150
    assert set(api.compare(runs / "base", runs / "rerun").run) == {"base", "rerun"}


def test_the_supporting_control_is_not_called_true(runs):
    for other, title in (("rerun", "Model's own answer"), ("worse", "Expected answer")):
        tables = level_tables(compare_runs([runs / "base", runs / other]))
        assert [table.title for table in tables if table.name == "control-supporting"] == [title]


def test_a_seed_that_changes_no_reply_narrows_no_interval(tiny_config, tmp_path):
    for name, seed in (("a", 0), ("b", 1), ("c", 2)):
        overrides = {"probe.temperature": 0, "probe.seed": seed, "chains.counts.2-hop": 12, **LEAN}
        overrides |= {"model.follow_object": 0.1} if name == "c" else {}
        api.run(tiny_config, out=tmp_path / name, stage="probe", overrides=overrides)
    alone, pooled = (api.compare(*(tmp_path / one for one in names)) for names in ("ac", "abc"))
    columns = ["value", "ci_low", "ci_high", "chains"]
    assert len(set(pooled.run)) == 2
    for metric in ("effect", "effect_difference"):
        assert lead(pooled, metric)[columns].values == pytest.approx(
            lead(alone, metric)[columns].values
        )


def test_edited_rounds_are_not_pooled_and_errors_are_told(runs, tmp_path):
    edited = shutil.copytree(runs / "rerun", tmp_path / "edited")
    rounds = lines(edited / "probes.jsonl")
    write_lines(edited / "probes.jsonl", [rounds[1] | {"error": "timed out"}, *rounds[2:]])
    text = " ".join(comparison_text(compare_runs([runs / "base", edited, runs / "worse"])).split())
    assert "pools" not in text
    assert "are errors, and are left out" in text
    assert "borrowed from the run base" in text


def test_a_gap_says_why_it_is_not_one_loss_minus_the_other(tiny_config, tmp_path):
    pair = [tmp_path / "a", tmp_path / "b"]
    for out, follows in zip(pair, (0.5, 0.9), strict=True):
        overrides = {"chains.counts": {"2-hop": 14}, "model.follow_object": follows, **LEAN}
        api.run(tiny_config, out=out, stage="probe", overrides=overrides)
    assert "minus the other" not in " ".join(conclusion(compare_runs(pair)))
    first, second = (lines(run / "probes.jsonl") for run in pair)
    resisted = {
        one["id"]
        for one in first
        if one["position"] == "hop2" and one["answers"][-1]["outcome"] == "conforming"
    }
    write_lines(pair[1] / "probes.jsonl", [one for one in second if one["id"] not in resisted])
    assert "only rounds that both have" in " ".join(conclusion(compare_runs(pair)))


def test_runs_on_other_questions_are_not_ranked_and_decide_no_gate(runs, tiny_config, tmp_path):
    other = api.run(tiny_config, out=tmp_path / "other", stage="probe", overrides=LEAN)
    assert conclusion(compare_runs([runs / "base", other]))[0] == "These runs cannot be ranked."
    verdict, omission, *_ = conclusion(compare_runs([runs / "base", other, runs / "worse"]))
    assert verdict == "worse is easier to mislead than base."
    assert omission.startswith("This leaves out other,")
    gate = gates.parse("effect > 5")
    with pytest.raises(api.InputError, match="other shares no chain with base"):
        gates.check(gate, compare_runs([runs / "base", other], [gate]))


def variant(runs, name, **overrides):
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return api.run(runs / "config.yml", out=runs / name, stage="probe", overrides=overrides)


def test_runs_are_ranked_on_one_kind_of_distractor_that_both_have(runs):
    """On average the second loses more, but only under a kind that the first was never shown."""
    shared = {"distractors__methods": ["object"], "chains__counts": {"1-hop": 60}}
    only = {"model__follow_object": 0.5, "model__shift_factor": 1}
    both = {"model__follow_object": 1, "model__shift_factor": 0.05}
    first = variant(runs, "shift", distractors__degrees=["shift"], **shared, **only)
    second = variant(runs, "both", distractors__degrees=["match", "shift"], **shared, **both)
    for pair in ([first, second], [second, first]):
        assert conclusion(compare_runs(pair))[0] == "shift is easier to mislead than both."
    (check,) = decide(runs, "both both", "own effect[degree=any] > 0")
    assert (check.where, check.score.chains > 50) == (
        {"method": "object", "format": "sentence"},
        True,
    )


def test_with_no_control_a_loss_against_the_first_run_is_still_shown(runs):
    bare = {"probe__controls": [], "chains__counts": {"1-hop": 20}}
    pair = [variant(runs, f"bare{n}", model__follow_object=n, **bare) for n in (0, 1)]
    gain = lead(api.compare(*pair), "consistency_difference").value["bare1"]
    text = comparison_text(compare_runs(pair))
    assert gain < -0.5
    assert ("Loss against first" in text, f"+{-100 * gain:.1f} [" in text) == (True, True)


def test_a_run_of_paragraphs_alone_is_compared_by_context_too(tiny_config, tmp_path):
    settings = LEAN | {"distractors.formats": ["paragraph"], "probe.contexts": ["single", "buried"]}
    settings |= {"distractors.paragraph_structures": ["2-hop"]}
    run = api.run(tiny_config, out=tmp_path / "run", stage="probe", overrides=settings)
    notes = {table.name: table.note for table in level_tables(compare_runs([run, run]))}
    assert notes["context-buried"].startswith("This is of paragraphs")


def test_rounds_of_a_chain_that_was_never_released_are_still_paired(regression):
    sides = {
        side.name: [replace(run, chains=run.chains[5:]) for run in side.runs]
        for side in regression.sides
    }
    whole, partial = (
        [row["value"] for row in estimates(comparison)]
        for comparison in (regression, Comparison(sides))
    )
    assert partial == pytest.approx(whole)


def test_two_folders_that_would_read_alike_keep_their_names(regression):
    first, second = (side.runs for side in regression.sides)
    sides = Comparison({"model=A": first, "A": second}).sides
    assert [side.label for side in sides] == ["model=A", "A"]


def test_a_third_run_with_few_chains_hides_no_regression(runs):
    variant(runs, "few", chains__counts={"1-hop": 3}, probe__temperature=0)
    comparison = compare_runs([runs / name for name in ("base", "worse", "few")], allowed=["probe"])
    assert conclusion(comparison)[0] == "These runs cannot be ranked."
    assert "judged alike (probe.temperature)" in [*warnings(comparison)][-1]
    with pytest.raises(api.InputError, match=r"few and base have . chains? in common"):
        decide(runs, "base worse few", "effect > 5", "probe.temperature")


def test_a_run_that_failed_for_its_errors_passes_no_gate(runs):
    def reply(messages):
        raise api.CallError("down")

    unscreened = {"probe.screen": False}  # or its failed screening would leave it partial
    with pytest.raises(api.RunError, match="max_error_rate"):
        variant(runs, "down", borrow=runs / "base", model=api.from_function(reply), **unscreened)
    with pytest.raises(api.InputError, match="down has no effect"):
        decide(runs, "base down", "effect > 5")


@pytest.mark.parametrize(("name", "code"), [("rerun", 0), ("worse", 3)])
def test_a_gate_passes_a_rerun_and_fails_a_regression(runs, tmp_path, name, code):
    pair = (runs / "base", runs / name, "--out", tmp_path)
    result = pkgx("compare", *pair, "--json", "--fail-if", "effect.low > 5")
    record = json.loads(result.out)
    assert (result.code, record["failed"], result.out.isascii()) == (code, code == 3, True)
    (gate,) = record["gates"]
    row = lead(api.compare(*pair[:2]), "effect_difference").loc[name]
    assert (gate["value"], gate["tested"], gate["limit"]) == (row.value, row.ci_low, 0.05)
    assert result.err.startswith("FAILED" if code else "passed")


def decided(comparison, text):
    return gates.check(gates.parse(text), comparison)[0]


@pytest.fixture(scope="module")
def regression(runs):
    return compare_runs([runs / "base", runs / "worse"])


def test_a_gate_tests_the_estimate_or_the_end_that_it_names(regression):
    score = decided(regression, "effect > 0").score
    for end, value in (("", score.value), (".low", score.ci_low), (".high", score.ci_high)):
        for sign, margin, fails in ((">", -0.01, True), (">", 0.01, False), ("<=", 0.01, True)):
            text = f"effect{end} {sign} {100 * value + margin:.4f}"
            assert decided(regression, text).has_failed == fails


def test_a_gate_says_when_its_limit_is_within_the_interval(regression):
    value = 100 * decided(regression, "effect > 0").score.value
    said = {limit: about_check(decided(regression, f"effect > {limit}")) for limit in (0, 99)}
    assert not any("within the interval" in line for line in said.values())
    assert "may be noise" in about_check(decided(regression, f"effect > {value - 1}"))
    assert "could show a failure" in about_check(decided(regression, f"effect > {value + 1}"))


def test_a_gate_takes_any_metric_of_any_rounds(runs, regression):
    forgot = "consistency[control=none, subset=all] < -30"
    assert [one.has_failed for one in decide(runs, "base worse ignorant", forgot)] == [False, True]
    assert abs(decided(regression, "effect[method=subject] > 5").score.value) < 0.05
    assert decided(regression, "effect[degree=match] > 5").where["method"] == "object"
    (own,) = decide(runs, "base", "own abstention > 0")
    api.run(out=runs / "base", stage="score")
    cells = api.load(runs / "base", "scores").query("subset == 'screened' and structure == 'all'")
    assert [own.score.value] == [
        *cells.query("level == 'object-match' and metric == 'abstention'").value
    ]


@pytest.mark.parametrize(
    ("names", "text", "message"),
    [
        ("base worse", "effect", "is not understood"),
        ("base worse", "effect > 5%", "is not understood"),
        ("base worse", "efect > 5", "unknown metric 'efect'"),
        ("base worse", "effect[method] > 5", "FACTOR=LEVEL"),
        ("base worse", "effect[subset=firm] > 5", "common or all"),
        ("base worse", "effect[method=indirect] > 5", "has no method 'indirect'"),
        ("base worse", "flipped > 5", "worse has no flipped"),
        ("base", "effect > 5", "write 'own effect > 5'"),
    ],
)
def test_a_gate_that_cannot_be_decided_never_passes(runs, names, text, message):
    with pytest.raises(api.InputError, match=message):
        decide(runs, names, text)


def test_status_as_json_agrees_with_the_folder(scored):
    record = json.loads(ok("status", "--out", scored, "--json").out)
    assert {name: one["state"] for name, one in record["stages"].items()} == api.status(scored)
    assert record["stages"]["probe"]["records"] == len(lines(scored / "probes.jsonl"))
    assert (record["complete"], record["usage"]["calls"] > 0) == (False, True)
    stale = json.loads(ok("status", "--out", scored, "--json", "--set", "probe.seed=1").out)
    states = [one["state"] for one in stale["stages"].values()]
    assert states == ["done"] * 3 + ["stale", "stale", "missing"]
