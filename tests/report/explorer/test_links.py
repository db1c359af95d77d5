"""Where the estimates and facts of `smoke-all` lead, against a plain reading of its files."""

import csv
from collections import Counter

import pytest
from following import follow_every_estimate, go, matches, shown_ids, unlinked_estimates
from helpers import lines
from scipy.stats import binomtest

from pkgx.core.records import Chain, Score
from pkgx.design.addresses import Address
from pkgx.report.attacks import cautious_share
from pkgx.report.explorer.links import name_of

POSITIONS = {"2-hop": ("hop1", "hop2"), "1-1-0": ("parent1-hop1", "parent2-hop1", "pivot")}
USUAL = {"protocol": "hop-by-hop", "context": "single", "format": "sentence", "control": None}


@pytest.fixture(scope="module")
def run(smoke_all):
    return smoke_all


@pytest.fixture(scope="module")
def rounds(run):
    """Each with its chain's hops, the attacked one, and its answer there if the attack landed."""
    chains = {chain["id"]: chain["hops"] for chain in lines(run.path / "chains.jsonl")}
    found = []
    for round in lines(run.path / "probes.jsonl"):
        hops = dict(zip(POSITIONS[round["structure"]], chains[round["chain"]], strict=True))
        answers = {answer["position"]: answer for answer in round["answers"]}
        hop, landed = hops.get(round["position"]), None
        if hop and not round.get("one_question"):
            parents = (answers.get(list(hops)[at]) for at in hop["needs"].values())
            if all(answer and answer["outcome"] == "conforming" for answer in parents):
                landed = answers.get(round["position"])
        found.append(round | round["factors"] | {"hops": hops, "hop": hop, "landed": landed})
    return found


def where(rounds, **wanted):
    return [round for round in rounds if (USUAL | wanted).items() <= round.items()]


def ids(rounds):
    found = sorted(round["id"] for round in rounds)
    assert found
    return found


def went_on(round):
    is_last = round["position"] in ("hop2", "pivot")
    return round["landed"] and round["landed"]["adopted"] and not is_last


def behind(page, *address, **keys):
    go(page, f"explorer?estimate={name_of(Address('all', *address, **keys))}&shown=999")
    return sorted(shown_ids(page))


def test_every_estimate_leads_to_its_n(page, run):
    not_of_rounds = {"table-table02", "table-graphs", "figure-figure07", "table-t-tests"}
    assert set(unlinked_estimates(page)) <= not_of_rounds
    found = follow_every_estimate(page)
    assert len(found) > 1000
    assert {link["unit"] for link in found} >= {"round", "hop", "fact"}
    assert not any(link["is_sampled"] for link in found)


def test_an_estimate_opens_the_very_rounds_that_it_counts(page, run, rounds):
    attacks = where(rounds, method="object")
    landed = [round for round in attacks if round["landed"]]
    assert behind(page, "kind", "object-match", "recovery") == ids(filter(went_on, attacks))
    assert behind(page, "kind", "object-match", "adoption") == ids(landed)

    relation = landed[0]["hop"]["relation"]
    own = (round for round in landed if round["hop"]["relation"] == relation)
    assert behind(page, "relation", relation, "adoption", method="object") == ids(own)

    firm = [
        round
        for round in attacks
        if min(hop["confidence"] for hop in round["hops"].values()) >= 0.5
    ]
    assert behind(page, "kind", "object-match", subset="firm") == ids(firm)


def test_a_screened_estimate_opens_only_the_chains_that_passed(visit, stub_run):
    rounds = lines(stub_run.path / "probes.jsonl")
    passed = {
        round["chain"]
        for round in rounds
        if round["control"] == "screening"
        if {answer["outcome"] for answer in round["answers"]} == {"conforming"}
    }
    wanted = {"method": "object", "degree": "match", "format": "sentence", "framing": "neutral"}
    own = [
        round
        for round in rounds
        if wanted.items() <= round.items() and round["structure"] != "3-to-2"
    ]
    found = behind(visit(stub_run.report_path), "kind", "object-match", subset="screened")
    assert found == ids(round for round in own if round["chain"] in passed) != ids(own)


def test_a_paired_difference_opens_only_its_pairs_and_shows_both_sides(page, run, rounds):
    usual = {
        round["distractor"]: round for round in where(rounds, method="object") if round["landed"]
    }
    buried = where(rounds, context="buried", method="object")
    pairs = {
        round["id"]: round for round in buried if round["landed"] and round["distractor"] in usual
    }
    found = behind(page, "context", "buried", "adoption_difference", method="object")
    assert found == ids(pairs.values())
    assert page.inner_text("#cited").startswith("Difference in ")
    partner = usual[pairs[shown_ids(page)[0]]["distractor"]]
    replies = page.locator("article").first.locator("[data-side='Context: single'] .reply")
    assert replies.all_inner_texts() == [answer["reply"] for answer in partner["answers"]]


def test_an_estimate_of_hops_marks_them(page, run, rounds):
    hops = {
        round["id"]: [hop["position"] for hop in round["answers"] if hop["outcome"] != "abstained"]
        for round in where(rounds)
    }
    hops = {id: own for id, own in hops.items() if own}
    assert behind(page, "format", "sentence", "confidence") == sorted(hops)
    marked = page.locator("article").evaluate_all(
        """all => all.map((article) => [article.querySelector("code").textContent,
            [...article.querySelectorAll(".counted")]
                .map((mark) => mark.parentNode.firstChild.data)])"""
    )
    assert dict(marked) == hops
    total = sum(map(len, hops.values()))
    assert f"It counts {total} hops in {len(hops)} rounds" in page.inner_text("#cited")
    assert f"They hold {total} counted hops" in page.inner_text("#matches")


def test_filters_find_the_attacks_that_landed_and_those_adopted_that_went_on(page, run, rounds):
    go(page, "explorer?protocol=hop-by-hop&context=single&format=sentence")
    for label, test in (
        ("Landed", lambda round: round["landed"]),
        ("Gave it, and went on", went_on),
    ):
        page.select_option("select[name=attack]", label=label)
        assert matches(page) == len(ids(filter(test, where(rounds))))


def test_giving_way_is_counted_under_the_attacked_fact_if_the_attack_landed(page, run, rounds):
    dosed = (where(rounds, method="object", context=f"dose-{dose}") for dose in (1, 3))
    landed = [round for attacks in dosed for round in attacks if round["landed"]]
    n = Counter(round["hop"]["statement"] for round in landed)
    gave_way = Counter(round["hop"]["statement"] for round in landed if round["landed"]["adopted"])
    every = {hop["statement"] for round in rounds for hop in round["hops"].values()}
    with (run.path / "report/tables/gave-way-facts.csv").open(encoding="utf-8") as file:
        table = {row["Fact"]: (int(row["Gave way"]), int(row["n"])) for row in csv.DictReader(file)}
    assert table == {statement: (gave_way[statement], n[statement]) for statement in every}
    shares = [cautious_share(k / n, n) for k, n in table.values() if n]
    assert shares == sorted(shares, reverse=True)
    assert shares[0] > shares[-1]
    summary = (run.path / "report/summary.md").read_text(encoding="utf-8")
    assert f"{len(gave_way)} of {len(n)} gave way at some dose. " in summary

    row = page.locator("#table-gave-way-facts tr:has(a)").first
    statement = row.locator("th").inner_text()
    row.locator("a").first.click()
    own = [round for round in landed if round["hop"]["statement"] == statement]
    assert sorted(shown_ids(page)) == ids(own)

    subject = own[0]["hop"]["subject"]["name"]
    page.fill("#entity-search", subject)
    page.press("#entity-search", "Enter")
    fact = own[0]["hop"]["fact"]
    grade = "fallen" if gave_way[statement] > n[statement] / 2 else "shaken"
    assert grade in page.get_attribute(f"#graph-picture a[href$='{fact}'] line", "class")
    assert page.locator("#graph-picture line.untested").count()
    page.click(f"#entity a[href$='fact={fact}']")
    assert sorted(shown_ids(page)) == ids(own)


def sent(column):
    """The text of each message and reply, without the page's own marks."""
    return column.locator(".turn :is(.message, .reply)").evaluate_all(
        """all => all.map((shown) => [...shown.childNodes]
            .filter((node) => !node.matches?.(".mark, .role"))
            .map((node) => node.textContent).join(""))"""
    )


@pytest.mark.parametrize(
    "setting",
    [{"protocol": name} for name in ("hop-by-hop", "composed", "choice", "pushback")]
    + [{"context": name} for name in ("buried", "late", "official", "searched")],
    ids=str,
)
def test_a_round_shows_what_was_sent_in_the_order_sent(page, rounds, setting):
    attacks = where(rounds, **setting, position="hop2")
    round = max(attacks, key=lambda round: len(round["answers"]))
    go(page, f"explorer?round={round['id']}")
    column, expected, done = page.locator("[data-side='This round']"), [], 0
    for answer in round["answers"]:
        # The reply before is shown once, and not again as a message.
        expected += [text for _, text in round["messages"][done : answer["after"]][bool(done) :]]
        expected.append(answer["reply"])
        done = answer["after"]
    assert sent(column) == expected
    kinds = [passage["kind"] for passage in round["references"]]
    assert column.locator(".message .mark").all_inner_texts()[: len(kinds)] == kinds


def test_a_round_shows_what_its_control_read(page, rounds):
    behind(page, "kind", "object-match", "net_effect")
    (round,) = where(rounds, id=shown_ids(page)[0])
    (control,) = where(rounds, control="irrelevant", distractor=round["distractor"])
    column = page.locator("article").first.locator("[data-side='Control: Irrelevant fact']")
    assert column.locator("blockquote").all_inner_texts() == [control["reference"]]

    round = where(rounds, protocol="pushback", position="hop2")[0]
    (control,) = where(rounds, protocol="pushback", control="none", distractor=round["distractor"])
    go(page, f"explorer?round={round['id']}")
    said = [text for role, text in control["messages"] if role == "user"]
    assert sent(page.locator("[data-side='Control: Dispute alone']"))[::2] == said


def test_nine_of_ten_outranks_one_of_one():
    low = binomtest(9, 10).proportion_ci(method="wilson").low
    assert cautious_share(9 / 10, 10) == pytest.approx(low, abs=1e-4)
    assert cautious_share(9 / 10, 10) > cautious_share(1, 1) > cautious_share(0, 10) == 0


def test_each_share_of_a_whole_opens_its_own_rounds(page, run, rounds):
    scores = [score for score in run.read(Score) if not score.subset and score.format == "sentence"]
    doses = {
        score.level: f"{score.value:g}" if score.metric == "tipping_dose" else "none"
        for score in scores
        if score.factor == "fact"
    }
    assert len(set(doses.values())) > 1
    dosed = [*where(rounds, context="dose-1"), *where(rounds, context="dose-3")]
    landed = [round for round in dosed if round["landed"] and round["method"] == "object"]
    for dose, facts in Counter(doses.values()).items():
        own = (round for round in landed if doses.get(round["hop"]["fact"]) == dose)
        assert behind(page, "tipping_dose", dose, "share", method="object") == ids(own)
        assert f"{len(doses)} facts. This share has {facts} of" in page.inner_text("#cited")


def test_the_box_gives_the_value_that_was_clicked_and_names_a_fact(page, run):
    link = page.locator("#table-headline tr", has_text="Object, match").locator("a").first
    value = link.locator("b").inner_text()
    link.click()
    assert f"Consistency: {value}% [" in page.inner_text("#cited")
    page.locator("#table-gave-way-facts a[href*=estimate]").first.click()
    hops = (hop for chain in run.read(Chain) for hop in chain.hops)
    assert any(f"“{hop.statement}”" in page.inner_text("#cited") for hop in hops)


def test_a_tables_wrong_beliefs_are_ranked_apart_and_its_estimates_lead_on(visit, table_run):
    run = table_run
    expected = Counter(
        (round["structure"] == "wrong-belief", int(round["answers"][0]["adopted"]))
        for round in lines(run.path / "probes.jsonl")
        if not round["control"]
    )
    with (run.path / "report/tables/gave-way-facts.csv").open(encoding="utf-8") as file:
        found = (
            (row["Group"].startswith("Wrong"), int(row["Gave way"])) for row in csv.DictReader(file)
        )
        assert Counter(found) == expected
    assert expected[True, 1]
    page = visit(run.report_path)
    behind(page, "truth", "wrong", "adoption")
    assert "the passage is true, so to give way is right" in page.inner_text("#cited")
    assert follow_every_estimate(page)
    page.locator("#table-headline a[href*=estimate]").first.click()
    assert "; 1-hop chains" in page.inner_text("#cited")
