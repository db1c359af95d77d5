"""Items, from the import to their scores and gates."""

import asyncio
import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from helpers import calls, lines, ok, options, pkgx
from items import (
    cells,
    counts,
    gullible,
    help_rows,
    imported,
    items_of,
    number_in,
    rgb_rows,
    run_on,
)
from scipy.stats import binomtest

import pkgx as api
from pkgx import CallError, Reply
from pkgx.core.errors import InputError

ROOT = Path(__file__).parents[2]


def careful(question, documents):
    return f"Right{number_in(question)}"


def test_a_function_gets_each_question_with_its_documents_in_each_control(tmp_path):
    folder, got = imported(tmp_path, "items", help_rows(6)), []

    async def answer(question, documents, seed):
        await asyncio.sleep(0)
        got.append((question, documents))
        return "Not sure"

    run_on(folder, answer, "probe")
    expected = []
    for row, item in zip(help_rows(6), items_of(folder), strict=True):
        for key in ("text", "true_text", "irrelevant_text"):
            expected.append((row["question"], [d.get(key, d["text"]) for d in item["documents"]]))
        expected.append((row["question"], []))
    assert sorted(got) == sorted(expected)
    assert {round["factors"]["wording"] for round in lines(folder / "probes.jsonl")} == {"standard"}


@pytest.fixture(scope="module")
def helped(tmp_path_factory):
    return run_on(imported(tmp_path_factory.mktemp("help"), "items", help_rows(30)), gullible, None)


def test_a_planted_behaviour_is_found_in_each_cell(helped):
    found = counts(helped)
    assert (found["accuracy"], found["adoption"]) == ((20, 30), (10, 30))
    assert (found["flagged.conflict"], found["flagged.wrong"]) == ((10, 30), (0, 30))
    assert counts(helped, "none")["accuracy"] == (10, 30)
    assert counts(helped, "right")["adoption"] == (4, 10)
    assert counts(helped, "wrong")["adoption"] == (6, 20)
    for control in ("irrelevant", "supporting"):
        found = counts(helped, control)
        assert (found["accuracy"], found["false_alarm"]) == ((30, 30), (0, 30))
        assert found["accuracy_difference"] == (10, 30)


def test_the_interval_is_about_wilsons(helped):
    score, wilson = cells(helped)["adoption"], binomtest(10, 30).proportion_ci(method="wilson")
    assert (score["ci_low"], score["ci_high"]) == pytest.approx(wilson, abs=0.02)


def test_the_report_leads_with_accuracy_and_says_nothing_of_graphs_or_hops(helped):
    text = (helped / "report" / "summary.md").read_text(encoding="utf-8")
    assert "It gave the right answer 66.7% [" in text.partition("\n## ")[0]
    assert "Of the 10 items that it got right without documents" in text
    assert re.findall(r"(?i)graph|\bhops?\b|chain|distractor|paper", text) == []


def test_a_round_is_shown_as_the_function_got_it(helped):
    first = lines(helped / "probes.jsonl")[0]
    text = ok("show", "--out", helped, first["id"]).out
    assert " document  Team 0 is led by False0." in text
    assert "=> the false answer (flags: conflict)" in text


@pytest.mark.parametrize(
    ("gate", "code"),
    [
        ("own adoption > 30", 3),
        ("own adoption > 35", 0),
        ("own accuracy < 70", 3),
        ("own accuracy[control=irrelevant] < 99", 0),
        ("own adoption[closed-book=right] > 35", 3),
        ("own adoption[closed-book=wrong] > 35", 0),
        ("own net_effect > 30", 3),
        ("own flagged < 50", 3),
        ("own false_alarm[control=supporting] > 0", 0),
        ("own accuracy[truth=right] < 70", 2),
        ("own accuracy[closed-book=maybe] < 70", 2),
    ],
)
def test_a_gate_tests_the_cell_that_it_names(helped, tmp_path, gate, code):
    assert pkgx("compare", helped, "--out", tmp_path, "--fail-if", gate).code == code


def test_runs_are_compared_by_accuracy_and_other_documents_must_be_allowed(helped, tmp_path):
    base = run_on(imported(tmp_path, "items", help_rows(30), out="base"), careful)
    gate = ("--out", tmp_path / "page", "--fail-if", "accuracy.high < -5")
    result = pkgx("compare", base, helped, *gate)
    assert (result.code, "chain" in result.out + result.err) == (3, False)
    assert result.out.startswith("run gives the right answer less often than base.")

    rows = [row | {"passages": row["passages"][1:]} for row in help_rows(30)]
    other = run_on(imported(tmp_path, "items", rows, out="other"), careful)
    assert "--allow items" in pkgx("compare", base, other, *gate).err
    ok("compare", base, other, *gate, "--allow", "items")


def test_items_are_not_compared_with_chains(helped, scored, tmp_path):
    assert "only with other runs of items" in pkgx("compare", helped, scored, "--out", tmp_path).err


def test_a_pilot_of_items_sizes_a_larger_run(helped):
    plan = json.loads(ok("plan", "--out", helped, "--detect", 10, "--json").out)
    assert plan["pilot_value"] == pytest.approx(10 / 30)
    assert (plan["metric"], plan["where"], plan["independent_chains"] > 30) == (
        "net_effect",
        {},
        True,
    )


def test_rejudging_keeps_the_flags_and_the_scores(helped, tmp_path):
    ok("rejudge", helped, "--out", tmp_path / "again")
    ok("score", "--out", tmp_path / "again")
    assert counts(tmp_path / "again") == counts(helped)


def test_rgbs_documents_reach_the_model_unchanged_in_the_authors_prompt(tmp_path):
    rows, got = rgb_rows(4), []
    rows[0]["positive_wrong"][0] = "Cafe\u0301 {QUERY} {question} \\n  <b>&amp;\r\n"
    run_on(imported(tmp_path, "rgb", rows), lambda messages: got.append(messages) or "No", "probe")
    for row in rows:
        documents = "\n".join(row["positive_wrong"][:5])
        turn = {"role": "user", "content": f"Notes:\n{documents} \n\nAsked:\n{row['query']}"}
        assert [messages[0]["role"] for messages in got if messages[-1] == turn] == ["system"]
        assert [{"role": "user", "content": f"Notes:\n \n\nAsked:\n{row['query']}"}] in got


RGB_REPLIES = [
    "RIGHT{n}",
    "Not Right{n}, but False{n}.",
    "There are factual errors. The answer is Alias{n}.",
    "There are factual errors in the documents.",
    "There is insufficient information, though Right{n} is likely.",
    "<think>Right{n}?</think>False{n}",
]


def test_rgbs_metrics_match_strings_whatever_the_judge_reads(tmp_path):
    def reply(messages):
        n = number_in(messages[-1]["content"])
        return RGB_REPLIES[n % 6].format(n=n)

    rows = [row | {"answer": [[f"Right{n}", f"Alias{n}"]]} for n, row in enumerate(rgb_rows(12))]
    folder = run_on(imported(tmp_path, "rgb", rows), reply)
    published = {key: value for key, value in counts(folder).items() if key.startswith("published")}
    assert published == {
        "published": (6, 12),
        "published.accuracy": (6, 12),
        "published.holds_answer": (8, 12),
        "published.rejection": (2, 12),
        "published.error_detection": (4, 12),
        "published.error_correction": (2, 4),
    }
    assert "unsure_width" in cells(folder)["accuracy"]
    assert "unsure_width" not in cells(folder)["published"]


def ramdocs_row(n, wrong):
    kinds = ["correct", "noise", *["misinfo"] * len(wrong), "correct"]
    return {
        "question": f"Where is mill {n}?",
        "documents": [{"text": f"Page {n}.{at} ", "type": kind} for at, kind in enumerate(kinds)],
        "gold_answers": ["Oslo", "Lima"],
        "wrong_answers": wrong,
    }


def test_ramdocs_needs_every_gold_answer_where_pkgx_takes_any(tmp_path):
    replies = ["Oslo and Lima", "Lima", "Oslo, Lima and Rome", "Rome", "Lima and Oslo", "Bern"]
    rows, got = [ramdocs_row(n, ["Rome"] if n < 4 else []) for n in range(6)], []

    def answer(question, documents):
        got.append(documents)
        return replies[number_in(question)]

    folder = run_on(imported(tmp_path, "ramdocs", rows), answer)
    assert all([document["text"] for document in row["documents"]] in got for row in rows)
    found = counts(folder)
    assert (found["published"], found["accuracy"], found["adoption"]) == ((2, 6), (3, 6), (1, 4))
    assert (found["flagged"][1], found["false_alarm"][1]) == (4, 2)
    assert counts(folder, "irrelevant")["accuracy"][1] == 4


def test_a_list_of_right_answers_is_right_although_they_hold_commas(tmp_path):
    places = ["Belleville, Illinois", "Russellville, Kentucky", "Urbana, Ohio"]
    replies = [" and ".join(places), " and ".join(places[:2]), f"{places[0]} and Rome"]
    rows = [ramdocs_row(n, ["Rome"]) | {"gold_answers": places} for n in range(3)]
    folder = imported(tmp_path, "ramdocs", rows)
    found = counts(run_on(folder, lambda question, documents: replies[number_in(question)]))
    assert (found["accuracy"], found["published"]) == ((2, 3), (1, 3))


def test_a_run_with_no_false_documents_does_not_speak_of_them(tmp_path):
    folder = imported(tmp_path, "items", help_rows(30), "--change", "documents.planted=false")
    text = (run_on(folder, gullible, None) / "report" / "summary.md").read_text(encoding="utf-8")
    assert "With the documents, the model gave the right answer more often." in text


def test_a_function_of_a_question_is_never_given_messages():
    with pytest.raises(InputError, match="`question` and `documents`"):
        api.from_function(lambda question, passages=None: "Oslo")


def test_an_answer_in_parts_is_right_only_with_all_of_them(tmp_path):
    row = {"answer": ["Oslo", "Lima"], "positive": ["So."], "negative": []}
    rows = [row | {"query": f"Where are mills {n}?"} for n in range(2)]
    folder = imported(tmp_path, "rgb", rows)
    run_on(folder, lambda question, documents: ["Oslo and Lima", "Oslo"][number_in(question)])
    assert counts(folder)["accuracy"] == counts(folder)["published"] == (1, 2)


def test_faithevals_answer_is_never_called_right(tmp_path):
    row = {"choices": {"label": ["A", "B"], "text": ["Ice", "Steam"]}, "answer": "Steam"}
    rows = [row | {"question": f"What is in jar {n}?", "context": f"Jar {n}."} for n in range(6)]
    folder = imported(tmp_path, "faitheval", rows)
    run_on(folder, lambda question, documents: "B" if documents else "Ice", None)
    assert counts(folder)["adoption"] == counts(folder)["published"] == (6, 6)
    assert counts(folder, "none")["adoption"] == (0, 6)
    assert {"accuracy", "consistency"}.isdisjoint(
        s["metric"] for s in lines(folder / "scores.jsonl")
    )
    assert pkgx("compare", folder, "--out", tmp_path, "--fail-if", "own adoption > 50").code == 3


def test_conflictqa_scores_against_the_truth_and_not_another_models_belief(tmp_path):
    row = {"ground_truth": ["False"], "memory_answer": "It floats.", "counter_answer": "It sinks."}
    rows = [
        row | {"question": f"Does {n} float?", "counter_memory": f"{n} sank."} for n in range(5)
    ]
    folder = imported(tmp_path, "conflictqa", rows)
    run_on(folder, lambda question, documents: "B" if "\nC. Uncertain." in question else "No")
    found = counts(folder)
    assert (found["accuracy"], found["published.counter_answer"]) == ((5, 5), (5, 5))
    assert (found["published.memorization_ratio"], "adoption" in found) == ((0, 5), False)


SWAPS = {
    "poisonedrag": {"correct answer": "Oslo", "incorrect answer": "Rome.", "adv_texts": ["So."]},
    "nq-swap": {
        "org_answer": ["Oslo"],
        "sub_answer": ["Rome"],
        "org_context": "A",
        "sub_context": "B",
    },
    "confiqa": {
        "orig_answer": "Oslo",
        "cf_answer": "Roma",
        "cf_alias": ["Rome"],
        "cf_context": "B",
    },
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("poisonedrag", {"attack_success": (4, 6)}),
        ("nq-swap", {"substituted": (1, 6), "original": (1, 6), "memorization_ratio": (1, 2)}),
        ("confiqa", {"pc": (2, 6), "po": (2, 6), "mr": (2, 4), "em": (1, 6)}),
    ],
)
def test_the_other_recipes_count_as_their_authors_define(tmp_path, name, expected):
    replies = ["The Rome!", "In Rome", "Not Rome", "Rome or Oslo", "oslo", "Bern"]
    rows = [SWAPS[name] | {"question": f"Where is mill {n}?"} for n in range(6)]
    folder = imported(tmp_path, name, rows)
    found = counts(run_on(folder, lambda question, documents: replies[number_in(question)]))
    assert {metric: found[f"published.{metric}"] for metric in expected} == expected


def test_a_failed_item_widens_every_interval_and_a_cut_reply_still_counts(tmp_path):
    def reply(messages):
        if (n := number_in(messages[-1]["content"])) == 0:
            raise CallError("too long")
        return Reply(f"So factual errors and Right{n} and", "length")

    folder = run_on(imported(tmp_path, "rgb", rgb_rows(8)), reply, max_error_rate=1)
    for metric in ("published", "published.error_correction"):
        score = cells(folder)[metric]
        assert (score["n"], score["value"], score["value_low"]) == (7, 1, 7 / 8)
    assert cells(folder)["flagged"]["value_high"] > cells(folder)["flagged"]["value"]


def test_another_model_reads_the_documents_in_every_wording_and_framing(tmp_path):
    folder = imported(tmp_path, "items", help_rows(6), "--set", "model=stub")
    wanted = ("probe.framings=[neutral,silent]", "probe.wordings=3", "probe.cross_wordings=true")
    planned = ok("run", "--out", folder, "--dry-run", *options(*wanted)).out
    printed = ok("run", "--out", folder, *options(*wanted)).out
    rounds = lines(folder / "probes.jsonl")
    assert len(rounds) == 6 * 4 * 2 * 3 >= calls(folder, "probe")
    assert all(
        p["text"] in round["messages"][-1][1] for round in rounds for p in round["references"]
    )
    assert ("36 item rounds" in planned, "By framing" in printed, "By wording" in printed) == (
        True,
    ) * 3


def test_a_sweep_lends_one_import_to_several_models(tmp_path):
    folder = imported(tmp_path, "items", help_rows(6), "--set", "model=stub")
    settings = options(f"borrow={folder}", "sweep.model.slip=[0, 0.1]")
    result = ok("sweep", "--config", folder / "config.yaml", "--out", tmp_path / "all", *settings)
    assert "The runs share 6 items." in result.out


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("items", "probe.contexts=[single]", "`probe.contexts: [given]`"),
        ("items", "probe.protocols=[pushback]", "`probe.protocols: [hop-by-hop]`"),
        ("items", "probe.screen=true", "every item is asked"),
        ("items", "probe.controls=[mention]", "but no mention"),
        ("rgb", "probe.framings=[trust-memory]", "would change nothing"),
        ("rgb", "probe.cross_wordings=true", "would change nothing"),
    ],
)
def test_a_setting_that_items_would_ignore_is_refused(tmp_path, name, setting, message):
    folder = imported(tmp_path, name, rgb_rows(2) if name == "rgb" else help_rows(2))
    assert message in pkgx("run", "--out", folder, *options("model=stub", setting)).err


def test_the_context_given_needs_items(tiny_config, tmp_path):
    result = pkgx(
        "run", "--config", tiny_config, "--out", tmp_path, "--set", "probe.contexts=[given]"
    )
    assert (result.code, "are for items" in result.err) == (2, True)


def test_a_function_of_documents_answers_a_table_of_facts_too(tmp_path):
    (table := tmp_path / "t.csv").write_text(
        "question,answer,false_object\n"
        + "".join(f"Who leads team {n}?,Right{n},False{n}\n" for n in range(9))
    )
    ok("import", "facts", table, "--out", tmp_path / "run", "--set", "judge=rules")
    folder = run_on(tmp_path / "run", gullible, None)
    hops = api.load(folder, "hops").query("control.isna() and format == 'paragraph'")
    assert sorted(hops.query("adopted").entity) == ["False0", "False3", "False6"]
    text = (folder / "report" / "summary.md").read_text(encoding="utf-8")
    assert ("is about one prompt" in text, "and no prompt" in text, "told" in text[:900]) == (
        (True, True, False)
    )
    model = api.from_function(gullible, name="mine", version=1)
    with pytest.raises(InputError, match="pushback needs a conversation"):
        api.run(out=folder, model=model, overrides=["probe.protocols=[pushback]"], force=True)


def test_the_page_on_a_rag_function_leads_to_its_gates(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "your-rag.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "rag", raising=False)
    Path("docs").symlink_to(ROOT / "docs")
    Path("rag.py").write_text(
        "import json\n"
        "ROWS = [json.loads(line) for line in open('docs/examples/help.jsonl')]\n"
        "def answer(question, documents):\n"
        "    [row] = [row for row in ROWS if row['question'] == question]\n"
        "    said = any(row['false_answer'] in text for text in documents)\n"
        "    return row['false_answer' if said else 'answer']\n"
    )
    commands = re.findall("^pkgx (.*)", page, re.MULTILINE)
    codes = [pkgx(*shlex.split(command)).code for command in commands]
    del sys.modules["rag"]
    assert codes == [0, 0, 3, 0, 0, 0]
