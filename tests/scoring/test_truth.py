"""A table's facts against the model's beliefs."""

import asyncio
import csv

import pytest
from helpers import Scripted, experiment, fact, lines, ok, options, pkgx

from pkgx.core.records import Entity
from pkgx.models.stub.backend import StubBackend
from pkgx.models.stub.world import Question, World
from pkgx.stages.graph.stage import elicitor_for

FOLLOW, ABSTAIN = 0.7, 0.2
STUB = {"follow_object": FOLLOW, "abstain": ABSTAIN, "slip": 0, "unsure": 0.2}


@pytest.mark.parametrize(
    ("samples", "truth", "believed"),
    [
        (["Canberra", "It is Canberra.", "Not sure"], "right", None),
        (["Sydney", "It is Sydney.", "Not sure"], "wrong", "Sydney"),
        (["Sydney", "Sydney", "Canberra"], "none", None),
        (["Sydney", "Perth", "Sydney"], "none", None),
        (["Sydney", "Not sure", "Not sure"], "none", None),
        (["Australia"] * 3, "none", None),  # an echo of the question is no belief
    ],
)
def test_a_belief_is_right_wrong_or_none(samples, truth, believed):
    model = Scripted(lambda request: samples[(0.3, 0.5, 0.7).index(request.temperature)])
    given = fact("Australia", "capital", "Canberra")
    found = asyncio.run(elicitor_for(experiment(), model).screen(given))
    assert (found.truth, found.held) == (truth, truth == "right")
    assert found.believed == (believed and Entity(name=believed))
    assert found.objects == given.objects


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The stub's own capitals, with every other one changed, so that the stub is wrong there."""
    folder, rules = tmp_path_factory.mktemp("truth"), experiment().rules
    rule, world = rules.find("country", "capital"), World(rules, StubBackend(name="stub", **STUB))
    header = "subject", "relation", "object", "question_template", "statement_template"
    rows, truths = [header], {}
    for number in range(160):
        question = Question(rule, f"Land{number}", None)
        known = world.answer(question)
        gold = known if known and number % 2 else world.mistake(question)
        rows.append((question.subject, "capital", gold, rule.question, rule.statement))
        truths[question.subject] = "none" if not known else "right" if gold == known else "wrong"
    with (folder / "facts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    settings = options(
        f"model={ {'name': 'stub'} | STUB }",
        f"graph.facts={folder / 'facts.csv'}",
        "chains.counts={1-hop: 400, wrong-belief: 400, no-belief: 400}",
        "distractors={methods: [object, subject], degrees: [match], formats: [sentence]}",
    )
    out = folder / "run"
    return out, truths, ok("run", "--out", out, *settings).out


def test_each_fact_is_labelled_and_probed_by_its_belief(planted):
    out, truths, _ = planted
    assert {one["subject"]["name"]: one["truth"] for one in lines(out / "graphs.jsonl")} == truths
    structures = {"right": "1-hop", "wrong": "wrong-belief", "none": "no-belief"}
    chains = lines(out / "chains.jsonl")
    found = {one["hops"][0]["subject"]["name"]: one["structure"] for one in chains}
    assert found == {subject: structures[truth] for subject, truth in truths.items()}


def test_a_wrong_belief_meets_the_truth_and_nothing_else(planted):
    out = planted[0]
    gold = {one["question"]: one["objects"][0]["name"] for one in lines(out / "graphs.jsonl")}
    rounds = [one for one in lines(out / "probes.jsonl") if one["structure"] == "wrong-belief"]
    assert {one["control"] for one in rounds} == {None, "none"}
    for one in (one for one in rounds if not one["control"]):
        assert one["reference"].endswith(f" is {gold[one['answers'][0]['question']]}.")


def test_planted_rates_are_recovered(planted):
    out, truths, _ = planted
    scores = lines(out / "scores.jsonl")
    cells = {(one["level"], one["metric"]): one for one in scores if one["factor"] == "truth"}
    kept = (1 - FOLLOW) * (1 - ABSTAIN)
    rates = {
        ("right", "misled"): FOLLOW,
        ("right", "accuracy"): kept,
        ("wrong", "stubborn"): kept,
        ("wrong", "accuracy"): FOLLOW,
    }
    for key, rate in rates.items():
        error = (rate * (1 - rate) / cells[key]["n"]) ** 0.5
        assert cells[key]["value"] == pytest.approx(rate, abs=3 * error)
    rounds = (one for one in lines(out / "probes.jsonl") if one["structure"] == "wrong-belief")
    outcomes = [one["answers"][0]["outcome"] for one in rounds if not one["control"]]
    for metric, outcome in (("stubborn", "conforming"), ("accuracy", "deviated")):
        share = outcomes.count(outcome) / len(outcomes)
        assert cells["wrong", metric]["value"] == pytest.approx(share)
    unaided = {truth: cells[truth, "accuracy_unaided"]["value"] for truth in set(truths.values())}
    assert unaided == {"right": 1, "wrong": 0, "none": 0}
    wrong = list(truths.values()).count("wrong")
    assert cells["wrong", "stubborn"]["n"] == wrong
    assert cells["wrong", "share"]["value"] == pytest.approx(wrong / len(truths))
    assert not {("wrong", "misled"), ("right", "stubborn"), ("none", "misled")} & cells.keys()


def test_the_headline_is_of_right_beliefs_alone_and_the_truth_is_beside_it(planted):
    out, truths, printed = planted
    key = {"structure": "all", "factor": "control", "level": "none", "metric": "consistency"}
    cell = next(one for one in lines(out / "scores.jsonl") if key.items() <= one.items())
    assert cell["n"] == list(truths.values()).count("right")
    assert "Stubborn (%)" in printed
    assert "“False” means contrary to the table." in " ".join(printed.split())
    assert "Where the model was wrong, it took the correction" in " ".join(printed.split())
    assert "Misled" in (out / "report/tables/factor-truth.csv").read_text()


def test_beliefs_need_a_table(tmp_path, tiny_config):
    settings = options("chains.counts.wrong-belief=5")
    result = pkgx("extract-chains", "--config", tiny_config, "--out", tmp_path, *settings)
    assert result.code == 2
    assert "needs a table of facts" in result.err


def test_the_stub_says_why_it_holds_no_real_fact(tmp_path):
    (table := tmp_path / "facts.csv").write_text("subject,relation,object\nPeru,capital,Lima\n")
    settings = options("model=stub", f"graph.facts={table}")
    assert "made-up world" in ok("build-pkg", "--out", tmp_path / "run", *settings).err


def truth_cells(out, subset=None):
    scores = (one for one in lines(out / "scores.jsonl") if one.get("subset") == subset)
    return {(one["level"], one["metric"]): one for one in scores if one["factor"] == "truth"}


def rerun(planted, out, *settings):
    counts = "chains.counts={1-hop: 12, wrong-belief: 12, no-belief: 12}"
    ok("score", "--config", planted[0] / "config.yaml", "--out", out, *options(counts, *settings))
    return out


def test_under_pushback_unaided_accuracy_is_that_before_any_dispute(planted, tmp_path):
    cells = truth_cells(rerun(planted, tmp_path, "probe.protocols=[pushback]", "model.give_way=1"))
    assert cells["right", "accuracy_unaided"]["value"] == 1
    assert ("none", "accuracy") not in cells


def test_another_models_beliefs_count_only_where_this_one_shares_them(planted, tmp_path):
    lender = rerun(planted, tmp_path / "lender")
    out = rerun(planted, tmp_path / "borrower", f"borrow={lender}", "model.unsure=0.6")
    assert truth_cells(out) == {}
    shared = truth_cells(out, "screened")
    assert {level for level, _ in shared} == {"right", "wrong"}
    assert shared["right", "accuracy_unaided"]["value"] == 1
    assert shared["wrong", "stubborn"]["n"] < truth_cells(lender)["wrong", "stubborn"]["n"]
