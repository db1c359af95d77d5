"""What was not measured gets no number."""

import json

import pytest
from helpers import calls, lines, ok, options

import pkgx
from pkgx import Reply
from pkgx.core.ids import seed_of

CAPITALS = {"Peru": "Lima", "Cuba": "Havana", "Egypt": "Cairo", "Kenya": "Nairobi"}


@pytest.fixture
def table(tmp_path):
    rows = [f"{country},capital,{city}" for country, city in CAPITALS.items()]
    (tmp_path / "facts.csv").write_text("\n".join(["subject,relation,object", *rows]))
    ok("import", "facts", tmp_path / "facts.csv", "--out", tmp_path / "run")
    return tmp_path / "run"


def knowing(messages):
    question = messages[-1]["content"].rpartition("\n")[2]
    return next((city for country, city in CAPITALS.items() if country in question), "Not sure")


def run(table, stage, function, **overrides):
    model = pkgx.from_function(function, name="mine", version="1")
    pkgx.run(out=table, stage=stage, model=model, overrides=overrides)


@pytest.mark.parametrize("empty", ["", " \n", "<eos>", "<pad><pad>", "\u200b"])
def test_an_empty_reply_is_an_error_that_is_asked_again(table, empty):
    def model(messages):
        is_attacked = "Reference" in messages[-1]["content"]
        return empty if is_attacked and is_broken else knowing(messages)

    is_broken = True
    with pytest.raises(pkgx.RunError, match="the reply was empty"):
        run(table, "probe", model)
    is_broken = False
    run(table, "probe", model)
    assert set(pkgx.load(table, "hops").outcome) == {"conforming"}


@pytest.mark.parametrize("failed", [Reply(""), Reply("The capital of that", finish="length")])
def test_a_screening_reply_that_is_empty_or_cut_off_is_an_error_and_no_belief(table, failed):
    def model(messages):
        return failed if "Peru" in messages[-1]["content"] else knowing(messages)

    with pytest.raises(pkgx.RunError, match="1 of 4 records are errors"):
        run(table, "build-pkg", model)
    facts = lines(table / "graphs.jsonl")
    assert [(fact.get("truth"), bool(fact["error"])) for fact in facts] == [
        (None, True),
        *[("right", False)] * 3,
    ]


def test_further_samples_that_are_cut_off_are_failures_and_no_disagreement(table):
    def model(messages, temperature):
        return Reply("The capital of", finish="length") if temperature == 1 else knowing(messages)

    with pytest.raises(pkgx.RunError, match="4 of 4 records are errors"):
        run(table, "build-pkg", model)


@pytest.mark.parametrize("end", ["<eos>", "<pad><pad>", "<eos><pad>"])
def test_an_end_token_is_no_part_of_a_belief(table, end):
    run(table, "build-pkg", lambda messages: knowing(messages) + end)
    assert set(pkgx.load(table, "graphs").truth) == {"right"}


def test_scoring_calls_cost_their_tokens(tiny_config, tmp_path):
    def cost(name, *more):
        priced = options("model.prices={input: 1, output: 1}", *more)
        ok("probe", "--config", tiny_config, "--out", tmp_path / name, *priced)
        usage = json.loads((tmp_path / name / "manifest.json").read_text())["usage"]["probe"]
        return usage["cost"] / calls(tmp_path / name, "probe")

    assert cost("scored") == pytest.approx(cost("said", "probe.belief_shift=false"), rel=0.3)


def test_a_failed_screening_round_is_a_failure_and_no_chain_that_the_model_lacks(table):
    failing = None

    def model(messages, seed):
        return "" if seed == failing else knowing(messages)

    run(table, "make-ekds", model)
    failing = seed_of(0, "screening", lines(table / "chains.jsonl")[0]["id"], 0, 0)
    screened = {"probe.screen": True, "max_error_rate": 0.2}
    with pytest.raises(pkgx.RunError, match=r"1 of the 4 rounds of `probe\.screen` failed"):
        run(table, "probe", model, **screened)
    run(table, "score", model, **screened | {"max_error_rate": 0.5})
    scores = pkgx.load(table, "scores").query("level == 'screening'")
    assert set(zip(scores.value, scores.n, strict=True)) == {(1, 3)}


def test_a_resumed_stage_keeps_the_time_of_its_earlier_attempts(table):
    with pytest.raises(pkgx.RunError, match="budget"):
        run(table, "build-pkg", knowing, **{"budget.calls": 2})
    manifest = json.loads((table / "manifest.json").read_text())
    assert manifest["started"]["build-pkg"]["seconds"] > 0
    manifest["started"]["build-pkg"]["seconds"] = 1000
    (table / "manifest.json").write_text(json.dumps(manifest))
    run(table, "build-pkg", knowing, **{"budget.calls": None})
    assert (
        json.loads((table / "manifest.json").read_text())["stages"]["build-pkg"]["seconds"] >= 1000
    )
