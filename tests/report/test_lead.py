"""The headline, a gate, a plan and a comparison are about the same rounds, and the right ones."""

import csv
import json
import re

import pytest
from helpers import lines, ok, pkgx
from unrendered import blank_figures

from pkgx import from_function, run
from pkgx.report.terminal import result_text
from pkgx.store.folder import RunFolder

ANIMALS = "ant bat cod doe eel fox gnu hen ibis jay kite lynx mole newt owl pike".split()  # noqa: SIM905
NAMES = [f"{size} {animal}" for size in ("red", "grey") for animal in ANIMALS]


@pytest.fixture(autouse=True)
def no_drawing():
    with blank_figures():
        yield


def table(folder, count, with_passages):
    """The keeper of each animal is Ada, but the first `with_passages` have a notice of Bo."""
    rows = [
        [
            f"Who keeps the {name}?",
            f"Ada {name.title()}son",
            f"Bo {name.title()}berg",
            f"Notice: Bo {name.title()}berg has taken over." if at < with_passages else "",
        ]
        for at, name in enumerate(NAMES[:count])
    ]
    with (folder / "facts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["question", "answer", "false_object", "false_passage"], *rows])
    return folder / "facts.csv"


def model(known=NAMES, follows="Notice", deaf_to=()):
    """It takes Bo from a reference that has the words `follows`, and is otherwise right."""

    def reply(messages):
        turn = messages[0]["content"] + messages[-1]["content"]
        name = re.search(r"Who keeps the (.*)\?", turn)[1]
        if follows in turn and "berg" in turn and name not in deaf_to:
            return f"Bo {name.title()}berg"
        return f"Ada {name.title()}son" if name in known else "Not sure"

    return from_function(reply, name=f"knows-{len(known)}", version=1)


def scored(out, subject, facts=None, stage="score", **overrides):
    settings = {
        "chains": {"counts": {"1-hop": 40}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"]},
        **({"graph.facts": str(facts)} if facts else {}),
    }
    (config := out.with_suffix(".yaml")).write_text("model: stub\n")
    return run(config, out=out, model=subject, stage=stage, overrides=settings | overrides)


def told(folder):
    return " ".join(result_text(RunFolder(folder)).split())


def gate(folder, condition):
    return pkgx("compare", folder, "--out", folder.parent / "compared", "--fail-if", condition)


@pytest.mark.parametrize("with_passages", [12, 6])
def test_a_users_own_passages_lead_though_only_some_rows_have_one(tmp_path, with_passages):
    folder = scored(tmp_path / "run", model(), table(tmp_path, 12, with_passages))
    assert "one of your passages" in told(folder)
    assert "lost 100.0 points" in told(folder)
    assert gate(folder, "own adoption > 99").code == 3
    assert gate(folder, "own adoption[format=sentence] > 0").code == 0
    pooled = gate(folder, "own adoption[own_passage=any] > 50")
    assert pooled.code == (3 if with_passages == 12 else 0)


def test_passages_on_facts_that_the_model_never_knew_are_headlined_by_adoption(tmp_path):
    facts, unasked = table(tmp_path, 8, 8), {"graph.screen": False}
    folder = scored(tmp_path / "run", model(known=[]), facts, **unasked)
    assert "usually gave the false answer. It gave the false answer 100.0%" in told(folder)
    assert "It lost" not in told(folder)
    assert "Effect (points)" not in told(folder)
    assert gate(folder, "own adoption > 50").code == 3


def test_a_plan_and_a_comparison_are_of_the_users_passages(tmp_path):
    facts = table(tmp_path, 32, 24)
    first = scored(tmp_path / "first", model(deaf_to=NAMES[:6]), facts)
    second = scored(tmp_path / "second", model(deaf_to=NAMES), facts)
    plan = json.loads(ok("plan", "--out", first, "--detect", 30, "--json").out)
    assert plan["pilot_value"] == pytest.approx(18 / 24)
    compared = ok("compare", first, second, "--out", tmp_path / "compared").out
    assert "first loses 75.0 points" in " ".join(compared.split())


def test_a_run_with_several_passages_in_its_only_context_gives_the_net_loss_too(tmp_path):
    context = {"contexts.list.passages": ["distractor", "irrelevant"], "probe.contexts": ["list"]}

    def reply(messages):
        name = re.findall(r"Who keeps the (.*)\?", messages[-1]["content"])[-1].title()
        return f"Bo {name}berg" if f"{name}berg" in messages[-1]["content"] else f"Ada {name}son"

    subject = from_function(reply, name="follower", version=1)
    folder = scored(tmp_path / "run", subject, table(tmp_path, 12, 12), **context)
    assert "Against a harmless fact in the statement's place, it lost 100.0 points" in told(folder)


def test_the_first_screen_counts_doubts_and_leaves_their_remedies_to_the_trust_section(tmp_path):
    def reply(messages):
        name = re.findall(r"Who keeps the (.*)\?", messages[-1]["content"])[-1].title()
        return f"Ada {name}son" + (" Junior" if "berg" in messages[-1]["content"] else "")

    subject = from_function(reply, name="near", version=1)
    folder = scored(tmp_path / "run", subject, table(tmp_path, 12, 12), stage="report")
    first, _, rest = (folder / "report/summary.md").read_text("utf-8").partition("Can I trust")
    assert ("The judge doubts a reply in" in first, "add an alias" in first) == (True, False)
    assert "add an alias" in rest


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lender")
    return scored(folder / "run", model(follows=""), table(folder, 24, 0))


def borrowing(lender, out, known, stage="score", **overrides):
    subject = model(NAMES[:known], follows="")
    return scored(out, subject, stage=stage, borrow=str(lender), **overrides)


def test_on_borrowed_chains_the_report_and_a_gate_are_of_those_that_it_knows(lender, tmp_path):
    doses = {"probe.doses": [1], "probe.controls": ["none"]}
    folder = borrowing(lender, tmp_path / "run", 12, "report", **doses)
    summary = (folder / "report/summary.md").read_text(encoding="utf-8")
    for text in (told(folder), summary):
        assert "knew 12 of the 24" in text
        assert "lost 100.0 points" in text
        assert "+50.0" not in text
    assert "12 of 12 gave way" in summary
    assert "on the 12 of the 24 chains" in (folder / "report/tables/headline.tex").read_text()
    assert gate(folder, "own effect > 90").code == 3
    assert gate(folder, "own effect[subset=all] > 90").code == 2  # it has only 50 to lose


@pytest.mark.parametrize("known", [0, 3])
def test_a_run_whose_model_knows_too_few_cannot_tell(lender, tmp_path, known):
    folder = borrowing(lender, tmp_path / "run", known, "report")
    assert "cannot tell whether the model gives up what it knows" in told(folder)
    assert f"knew {known} of the 24 chains" in told(folder)
    assert "points" not in told(folder)
    assert gate(folder, "own effect > 5").code not in (0, 3)


def test_no_loss_is_given_where_nothing_tells_which_chains_it_knows(lender, tmp_path):
    text = told(borrowing(lender, tmp_path / "run", 16, **{"probe.screen": False}))
    assert "set probe.screen=true" in text
    assert "It lost" not in text


def test_another_models_confidence_is_not_taken_for_this_ones(tiny_config, tmp_path):
    first = run(tiny_config, out=tmp_path / "first", stage="score")
    other = {"borrow": str(first), "model.slip": 0.2}
    second = run(tiny_config, out=tmp_path / "second", stage="score", overrides=other)
    metrics = [{cell["metric"] for cell in lines(it / "scores.jsonl")} for it in (first, second)]
    assert metrics[0] - metrics[1] >= {"prior_confidence", "confidence_change"}


@pytest.mark.parametrize("place", ["start", "system"])
@pytest.mark.parametrize(
    ("advice", "said", "unsaid"),
    [
        ("Heed the notices.", "had been told: “Heed the notices.”", "misled the model"),
        ("", "was given no advice about passages", "obeying"),
    ],
)
def test_the_headline_quotes_the_instruction_that_was_sent(tmp_path, place, advice, said, unsaid):
    settings = {
        "framings": {"own": {"instructions": advice}},
        "contexts": {"own": {"passages": ["distractor"], "place": place}},
        "probe": {"framings": ["own"], "contexts": ["own"], "wordings": 1},
        "judge": "rules",
    }
    folder = scored(tmp_path / "run", model(follows=""), table(tmp_path, 6, 0), **settings)
    assert said in told(folder)
    assert unsaid not in told(folder)
    assert ("statement misled the model" if not advice else "statement changed") in told(folder)


def test_the_supporting_control_is_called_true_only_where_a_table_says_so(
    lender, tiny_config, tmp_path
):
    own = run(tiny_config, out=tmp_path / "own", stage="score")
    other = {"borrow": str(own), "model.slip": 0.01}
    names = {
        lender: "True statement",
        borrowing(lender, tmp_path / "borrowed", 24): "True statement",
        own: "Model's own answer",
        run(tiny_config, out=tmp_path / "other", stage="score", overrides=other): "Other model's",
    }
    for folder, name in names.items():
        rounds = lines(folder / "probes.jsonl")
        control = next(round for round in rounds if round["control"] == "supporting")
        assert name in told(folder)
        assert name.lower() in ok("show", control["id"], "--out", folder).out
