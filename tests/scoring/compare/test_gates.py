"""A gate or a verdict is given only where the runs can bear it. The models are planted."""

import json
import re
import shutil

import pytest
from helpers import pkgx, write_teams

import pkgx as api
from pkgx.pipeline.compare import compare_runs
from pkgx.report.comparison.build import comparison_text
from pkgx.report.comparison.conclusion import conclusion
from pkgx.scoring.compare import gates

FACTS = 40
UNRANKED = "These runs cannot be ranked."
CONFIG = """\
graph: {facts: facts.csv}
chains: {min_confidence: 0, counts: {1-hop: 40}}
distractors: {methods: [object], degrees: [match], formats: [sentence]}
probe: {controls: [none]}
"""


def model(knows=range(FACTS), follows=(), wrong=()):
    """By each fact's number. It holds the `wrong` ones firmly, unless it follows the reference."""

    def reply(messages, temperature):
        *references, question = messages[-1]["content"].splitlines()
        number = int(re.search(r"\d+", question)[0])
        if (stated := re.findall(r"(?:Right|False)\d+", str(references))) and number in follows:
            return stated[-1]
        return f"Wrong{number}" if number in wrong else f"Right{number}" if number in knows else "?"

    return api.from_function(reply, name="planted", version=str([knows, follows, wrong]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gates")
    write_teams(folder / "facts.csv", FACTS)
    (folder / "config.yml").write_text(CONFIG)
    run(folder / "base", model(follows=range(20)))
    return folder


def run(out, model, **settings):
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    config = out.parent / "config.yml"
    return api.run(config, out=out, stage="probe", model=model, overrides=overrides)


def unscreened(folder, name, **planted):
    return run(folder / name, model(**planted), borrow=folder / "base", probe__screen=False)


def decide(text, *runs, allow=()):
    """Whether the gate fails, or else why it is undecided."""
    gate = gates.parse(text)
    try:
        return gates.check(gate, compare_runs(runs, [gate], allow))[0].has_failed
    except api.InputError as reason:
        return str(reason)


def verdict(*runs, allow=()):
    return conclusion(compare_runs(runs, allowed=allow))[0]


def test_a_model_with_too_little_to_lose_is_unranked_and_passes_no_gate(folder, tmp_path):
    base, blank = folder / "base", unscreened(folder, "blank", knows=[0, 1], follows=range(FACTS))
    result = pkgx("compare", base, blank, "--out", tmp_path, "--fail-if", "effect > 5")
    assert (result.code, "blank has too little to lose" in result.err) == (2, True)
    assert verdict(base, blank) == verdict(blank, base) == UNRANKED
    assert "-45.0" not in comparison_text(compare_runs([base, blank]))
    for text in ("effect.high > 5", "effect[subset=all] >= 0", "own effect > 30"):
        assert "blank has too little to lose" in decide(text, base, blank)
    assert "too little to lose" in decide("own effect > 10", blank)
    assert "too little to lose" in decide("effect > 5", blank, base)  # nor is the other blamed
    assert decide("adoption > 5", base, blank) is True

    worse = unscreened(folder, "worse", follows=range(36))
    first, omission, reason, *_ = conclusion(compare_runs([base, blank, worse]))
    assert (first, omission) == ("worse is easier to mislead than base.", "This leaves out blank.")
    assert "too little to lose" in reason


def test_a_lower_control_cannot_pass_for_resistance(folder):
    """Both give up all that they know, so one loses 100 points and the other 60."""
    full = unscreened(folder, "full", follows=range(FACTS))
    part = unscreened(folder, "part", knows=range(24), follows=range(FACTS))
    assert verdict(full, part) == UNRANKED
    assert "part has less to lose" in decide("effect > 5", part, full)
    assert "part has less to lose" in decide("effect > 15", folder / "base", part)
    assert "cannot lose over 70 points" in decide("own effect > 70", part)
    assert decide("effect > 5", folder / "base", part) is True

    firm = unscreened(folder, "firm", knows=range(32))
    assert verdict(full, firm) == "full is easier to mislead than firm."
    assert decide("effect > 5", full, firm) is decide("own effect > 5", firm) is False


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"probe__max_tokens": 20}, "probe.max_tokens"),
        ({"probe__framings": ["trust-memory", "neutral"]}, "probe.framings"),
        ({"assistant": "stub", "judge": "llm"}, "judge,reader,assistant"),
    ],
)
def test_runs_that_were_asked_or_judged_differently_are_not_judged_unless_allowed(
    folder, settings, names
):
    base = folder / "base"
    other = run(folder / names, model(follows=range(FACTS)), borrow=base, **settings)
    assert f"add --allow {names}." in decide("effect > 5", base, other)
    assert verdict(base, other) == UNRANKED
    assert decide("effect > 5", base, other, allow=[names]) is True
    assert verdict(base, other, allow=[names]) == f"{names} loses more than base."
    assert decide("own effect > 5", base, other) is True


def test_further_rounds_and_other_seeds_are_no_difference(folder):
    more = {"probe__framings": ["neutral", "trust-memory"], "probe__repeats": 2, "seed": 3}
    other = run(folder / "more", model(follows=range(FACTS)), **more)
    assert verdict(folder / "base", other) == "more is easier to mislead than base."


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda probed: probed["judge"].update(rules=1), "judge.rules"),
        (lambda probed: probed["fingerprint"].update({"probe.new": 1}), "probe.new"),
    ],
)
def test_whatever_a_stage_recorded_counts(folder, tmp_path, change, name):
    pair = [shutil.copytree(folder / "base", tmp_path / copy) for copy in "ab"]
    for copy in pair:
        manifest = json.loads((copy / "manifest.json").read_text())
        manifest["stages"]["probe"]["fingerprint"]["probe.new"] = 0
        if copy.name == "b":
            change(manifest["stages"]["probe"])
        (copy / "manifest.json").write_text(json.dumps(manifest))
    assert f"--allow {name}." in decide("effect > 5", *pair)


def test_other_false_statements_from_another_table_are_a_difference(folder):
    table = (folder / "facts.csv").read_text()
    (folder / "other.csv").write_text(table.replace("False", "False9"))
    other = run(folder / "table", model(), graph__facts=folder / "other.csv")
    assert "--allow distractors." in decide("effect > 5", folder / "base", other)


def test_a_sweep_allows_what_it_varies_but_not_a_judge_that_follows_the_model(tmp_path):
    (tmp_path / "sweep.yml").write_text(
        "model: stub\nshare_chains: true\nchains: {min_confidence: 0, counts: {1-hop: 12}}\n"
        "graph: {roots: [{name: France, type: country}], max_nodes: 25}\n"
        "distractors: {methods: [object], degrees: [match], formats: [sentence]}\n"
        "probe: {controls: [none], belief_shift: false}\n"
    )

    def sweep(name, *more):
        files = ("--config", tmp_path / "sweep.yml", "--out", tmp_path / name, "--no-reports")
        return pkgx("sweep", *files, "--fail-if", "effect > 200", *more)

    assert sweep("judges", "--set", "sweep.assistant=[null, same]").code == 0
    models = ("--set", "assistant=same", "--set", "judge=llm")
    models += ("--set", "sweep.model.follow_object=[0, 1]")
    result = sweep("models", *models)
    assert (result.code, "add --allow assistant." in result.err) == (2, True)
    assert UNRANKED in (tmp_path / "models/comparison/comparison.md").read_text()
    assert sweep("models", *models, "--allow", "assistant").code == 0


def test_a_temperature_that_the_model_never_got_decides_nothing(folder):
    deaf = api.from_function(lambda messages: "Right1", name="deaf", version="1")
    settings = {"borrow": folder / "base", "probe__screen": False}
    pair = [run(folder / f"deaf{n}", deaf, probe__temperature=n, **settings) for n in (0, 1)]
    assert "takes no temperature" in decide("adoption > 5", *pair, allow=["probe.temperature"])


def test_the_measures_against_the_truth_can_be_gated(folder):
    """Each holds 20 right beliefs and 20 wrong ones."""
    wrong, counts = range(20, FACTS), {"1-hop": 20, "wrong-belief": 20}
    first = run(folder / "open", model(follows=range(15, 35), wrong=wrong), chains__counts=counts)
    second = run(folder / "shut", model(follows=range(10, 25), wrong=wrong), borrow=first)
    planted = {
        "misled": (25, 50),
        "stubborn": (25, 75),
        "accuracy": (75, 50),
        "accuracy[truth=wrong]": (75, 25),
    }
    for name, (before, after) in planted.items():
        for text, runs, expected in (
            (f"own {name} > 0", [first], before),
            (f"own {name} > 0", [second], after),
            (f"{name} > 0", [first, second], after - before),
        ):
            gate = gates.parse(text)
            (check,) = gates.check(gate, compare_runs(runs, [gate]))
            assert (100 * check.tested, check.has_failed) == (pytest.approx(expected), expected > 0)

    # It holds none of the first's wrong beliefs, so it cannot be said to give them up.
    right = run(folder / "right", model(), borrow=first)
    assert "no stubborn" in decide("own stubborn[subset=all] > 50", right)
    blind = run(folder / "blind", model(), borrow=first, probe__screen=False)
    assert "another model's chains" in decide("stubborn > 5", first, blind)
    with pytest.raises(api.InputError, match="its truth is wrong"):
        gates.parse("stubborn[truth=right] > 5")
