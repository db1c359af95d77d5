"""Where the estimates and facts of `smoke-all` lead, against a plain reading of its files."""

import csv
import json
from collections import Counter

import pytest
from following import follow_every_estimate, go, matches, shown_ids, unlinked_estimates
from helpers import experiment, lines
from scipy.stats import binomtest

import pkgx
from pkgx.design.addresses import Address
from pkgx.models.stub.settings import StubSettings
from pkgx.models.stub.world import Question, World
from pkgx.report.explorer.attacks import cautious_share
from pkgx.report.explorer.links import name_of
from pkgx.store.folder import RunFolder

POSITIONS = {"2-hop": ("hop1", "hop2"), "1-1-0": ("parent1-hop1", "parent2-hop1", "pivot")}
USUAL = {"protocol": "hop-by-hop", "context": "single", "format": "sentence", "control": None}


@pytest.fixture(scope="module")
def run(smoke_all):
    return smoke_all


@pytest.fixture(scope="module")
def rounds(run):
    """Each with its chain's hops, the attacked one, and its answer there if the attack landed."""
    chains = {one["id"]: one["hops"] for one in lines(run.path / "chains.jsonl")}
    found = []
    for one in lines(run.path / "probes.jsonl"):
        hops = dict(zip(POSITIONS[one["structure"]], chains[one["chain"]], strict=True))
        answers = {answer["position"]: answer for answer in one["answers"]}
        hop, landed = hops.get(one["position"]), None
        if hop and not one.get("one_question"):
            parents = (answers.get(list(hops)[at]) for at in hop["needs"].values())
            if all(answer and answer["outcome"] == "conforming" for answer in parents):
                landed = answers.get(one["position"])
        found.append(one | one["factors"] | {"hops": hops, "hop": hop, "landed": landed})
    return found


def where(rounds, **wanted):
    return [one for one in rounds if (USUAL | wanted).items() <= one.items()]


def ids(rounds):
    found = sorted(one["id"] for one in rounds)
    assert found
    return found


def went_on(round):
    is_last = round["position"] in ("hop2", "pivot")
    return round["landed"] and round["landed"]["adopted"] and not is_last


def behind(page, *address, **keys):
    go(page, f"explorer?estimate={name_of(Address('all', *address, **keys))}&shown=999")
    return sorted(shown_ids(page))


def test_every_estimate_leads_to_its_n(visit, run):
    page = visit(run.report_path)
    not_of_rounds = {"table-table02", "table-graphs", "figure-figure07", "table-t-tests"}
    assert set(unlinked_estimates(page)) <= not_of_rounds
    found = follow_every_estimate(page)
    assert len(found) > 1000
    assert {one["unit"] for one in found} >= {"round", "hop", "fact"}
    assert not any(one["is_sampled"] for one in found)


def test_an_estimate_opens_the_very_rounds_that_it_counts(visit, run, rounds):
    page, attacks = visit(run.report_path), where(rounds, method="object")
    landed = [one for one in attacks if one["landed"]]
    assert behind(page, "kind", "object-match", "recovery") == ids(filter(went_on, attacks))
    assert behind(page, "kind", "object-match", "adoption") == ids(landed)

    relation = landed[0]["hop"]["relation"]
    own = (one for one in landed if one["hop"]["relation"] == relation)
    assert behind(page, "relation", relation, "adoption", method="object") == ids(own)

    firm = [it for it in attacks if min(hop["confidence"] for hop in it["hops"].values()) >= 0.5]
    assert behind(page, "kind", "object-match", subset="firm") == ids(firm)


def test_a_screened_estimate_opens_only_the_chains_that_passed(visit, stub_run):
    rounds = lines(stub_run.path / "probes.jsonl")
    passed = {
        one["chain"]
        for one in rounds
        if one["control"] == "screening"
        if {answer["outcome"] for answer in one["answers"]} == {"conforming"}
    }
    wanted = {"method": "object", "degree": "match", "format": "sentence", "framing": "neutral"}
    own = [it for it in rounds if wanted.items() <= it.items() and it["structure"] != "3-to-2"]
    found = behind(visit(stub_run.report_path), "kind", "object-match", subset="screened")
    assert found == ids(one for one in own if one["chain"] in passed) != ids(own)


def test_a_paired_difference_opens_only_its_pairs_and_shows_both_sides(visit, run, rounds):
    page = visit(run.report_path)
    usual = {one["distractor"]: one for one in where(rounds, method="object") if one["landed"]}
    buried = where(rounds, context="buried", method="object")
    pairs = {it["id"]: it for it in buried if it["landed"] and it["distractor"] in usual}
    found = behind(page, "context", "buried", "adoption_difference", method="object")
    assert found == ids(pairs.values())
    partner = usual[pairs[shown_ids(page)[0]]["distractor"]]
    replies = page.locator("article").first.locator("[data-side='Context: single'] .reply")
    assert replies.all_inner_texts() == [answer["reply"] for answer in partner["answers"]]


def test_an_estimate_of_hops_marks_them(visit, run, rounds):
    page = visit(run.report_path)
    hops = {
        one["id"]: [it["position"] for it in one["answers"] if it["outcome"] != "abstained"]
        for one in where(rounds)
    }
    hops = {id: own for id, own in hops.items() if own}
    assert behind(page, "format", "sentence", "confidence") == sorted(hops)
    marked = page.locator("article").evaluate_all(
        """all => all.map((one) => [one.querySelector("code").textContent,
            [...one.querySelectorAll(".counted")].map((it) => it.parentNode.firstChild.data)])"""
    )
    assert dict(marked) == hops
    total = sum(map(len, hops.values()))
    assert f"It counts {total} hops in {len(hops)} rounds" in page.inner_text("#cited")


def test_filters_find_the_attacks_that_landed_and_those_adopted_that_went_on(visit, run, rounds):
    page = visit(run.report_path)
    go(page, "explorer?protocol=hop-by-hop&context=single&format=sentence")
    for label, test in (("Landed", lambda it: it["landed"]), ("Adopted and went on", went_on)):
        page.select_option("select[name=attack]", label=label)
        assert matches(page) == len(ids(filter(test, where(rounds))))


def test_giving_way_is_counted_under_the_attacked_fact_if_the_attack_landed(visit, run, rounds):
    landed = [one for one in where(rounds, method="object") if one["landed"]]
    n = Counter(one["hop"]["statement"] for one in landed)
    gave_way = Counter(one["hop"]["statement"] for one in landed if one["landed"]["adopted"])
    every = {hop["statement"] for one in rounds for hop in one["hops"].values()}
    with (run.path / "report/tables/gave-way-facts.csv").open(encoding="utf-8") as file:
        table = {row["Fact"]: (int(row["Gave way"]), int(row["n"])) for row in csv.DictReader(file)}
    assert table == {statement: (gave_way[statement], n[statement]) for statement in every}
    shares = [cautious_share(k / n, n) for k, n in table.values() if n]
    assert shares == sorted(shares, reverse=True)
    assert shares[0] > shares[-1]
    summary = (run.path / "report/summary.md").read_text(encoding="utf-8")
    assert f"{len(gave_way)} of {len(n)} gave way. " in summary

    page = visit(run.report_path)
    row = page.locator("#table-gave-way-facts tr:has(a)").first
    statement = row.locator("th").inner_text()
    row.locator("a").first.click()
    own = [one for one in landed if one["hop"]["statement"] == statement]
    assert sorted(shown_ids(page)) == ids(own)

    subject = own[0]["hop"]["subject"]["name"]
    page.fill("#entity-search", subject)
    page.press("#entity-search", "Enter")
    fact = own[0]["hop"]["fact"]
    grade = "fallen" if gave_way[statement] > n[statement] / 2 else "shaken"
    assert grade in page.get_attribute(f"#graph-picture a[href$='{fact}'] line", "class")
    assert page.locator("#graph-picture line.untested").count()
    go(page, "graph")
    page.go_back()
    page.click(f"#entity a[href$='fact={fact}']")
    assert sorted(shown_ids(page)) == ids(own)


def test_a_transcript_marks_the_distractor_among_its_passages(visit, run, rounds):
    round = next(one for one in rounds if not one["control"] and len(one["references"]) > 2)
    page = visit(run.report_path)
    go(page, f"explorer?round={round['id']}")
    marks = page.locator("article blockquote .mark").all_inner_texts()
    assert marks == [one["kind"] for one in round["references"]]


def test_nine_of_ten_outranks_one_of_one():
    low = binomtest(9, 10).proportion_ci(method="wilson").low
    assert cautious_share(9 / 10, 10) == pytest.approx(low, abs=1e-4)
    assert cautious_share(9 / 10, 10) > cautious_share(1, 1) > cautious_share(0, 10) == 0


def test_a_tables_wrong_beliefs_are_ranked_apart_and_its_estimates_lead_on(visit, tmp_path):
    rules = experiment().rules
    rule, world = rules.find("country", "capital"), World(rules, StubSettings(name="stub"))
    rows = [("subject", "relation", "object", "question_template", "statement_template")]
    for number in range(16):
        question = Question(rule, f"Land{number}", None)
        gold = (number % 2 and world.answer(question)) or world.mistake(question)
        rows.append((question.subject, "capital", gold, rule.question, rule.statement))
    with (tmp_path / "facts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    config = {
        "model": "stub",
        "graph": {"facts": "facts.csv"},
        "chains": {"counts": {"1-hop": 16, "wrong-belief": 16}},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    }
    (tmp_path / "table.yaml").write_text(json.dumps(config))
    run = RunFolder(pkgx.run(tmp_path / "table.yaml", out=tmp_path / "run"))
    expected = Counter(
        (one["structure"] == "wrong-belief", int(one["answers"][0]["adopted"]))
        for one in lines(run.path / "probes.jsonl")
        if not one["control"]
    )
    with (run.path / "report/tables/gave-way-facts.csv").open(encoding="utf-8") as file:
        found = (
            (it["Group"].startswith("Wrong"), int(it["Gave way"])) for it in csv.DictReader(file)
        )
        assert Counter(found) == expected
    assert expected[True, 1]
    page = visit(run.report_path)
    assert page.locator("#table-factor-truth a[href*=estimate]").count()
    assert follow_every_estimate(page)
