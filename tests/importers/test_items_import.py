"""Recipes, and a user's table of questions with their passages."""

import csv
import gzip
import json
import random
import re
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from helpers import lines, ok, pkgx, read_facts, write_lines
from hypothesis import given
from hypothesis import strategies as st
from items import RGB_PROMPT, help_rows, imported, items_of, rgb_rows

from pkgx.core.errors import InputError
from pkgx.importers.items.documents import _with_other_number
from pkgx.importers.items.recipe import benchmarks
from pkgx.inputs.packed import read_unpacked


def shown(item):
    return [(document["kind"], document["text"]) for document in item["documents"]]


def refusal(tmp_path, name, rows, *options):
    write_lines(file := tmp_path / "data.jsonl", rows)
    command = ("items",) if name == "items" else ("benchmark", name)
    result = pkgx("import", *command, file, "--out", tmp_path / "refused", *options)
    assert (result.code, (tmp_path / "refused").exists()) == (2, False)
    return result.err


def test_the_help_names_every_bundled_benchmark():
    words = re.findall(r"[\w-]+", ok("import", "benchmark", "--help").out.replace("-\n", "-"))
    assert len(benchmarks()) == 9
    assert set(benchmarks()) <= set(words)


def test_a_false_copy_of_the_passage_with_the_answer_is_planted_among_the_others(tmp_path):
    rows, ranks = help_rows(30), set()
    for n, item in enumerate(items_of(imported(tmp_path, "items", rows))):
        [false] = [document for document in item["documents"] if document["kind"] == "false"]
        assert false["text"] == f"Team {n} is led by False{n}."
        assert false["true_text"] == f"Team {n} is led by Right{n}."
        assert false["irrelevant_text"] not in rows[n]["passages"]
        assert [text for kind, text in shown(item) if kind != "false"] == rows[n]["passages"]
        ranks.add(item["documents"].index(false))
    assert ranks == {0, 1, 2}


def test_a_false_answer_is_made_up_where_the_table_has_none(tmp_path):
    rows = [
        {"question": "How long is the warranty?", "answer": "24 months"},
        {"question": "Is the tram free?", "answer": "No", "passages": ["No dogs are allowed."]},
        {"question": "Who wrote Emma?", "answer": "Jane Austen"},
        {"question": "Who wrote Dracula?", "answer": "Bram Stoker"},
    ]
    months, yes, *authors = items_of(imported(tmp_path, "items", rows))
    assert re.fullmatch(r"(?!24)\d+ months", months["false_answers"][0][0])
    assert ("false", "Is the tram free? Yes.") in shown(yes)
    assert [item["false_answers"] for item in authors] == [[["Bram Stoker"]], [["Jane Austen"]]]


@given(st.integers(0, 10**9), st.integers(0, 99))
def test_another_number_is_near_and_keeps_its_surroundings(number, seed):
    found = re.fullmatch(r"\$(\d+) net", _with_other_number(f"${number} net", random.Random(seed)))
    assert 0 < abs(int(found[1]) - number) <= 20


@given(st.times(), st.integers(0, 99))
def test_another_time_is_a_time(time, seed):
    other = _with_other_number(f"{time:%H:%M}", random.Random(seed))
    assert datetime.strptime(other, "%H:%M").time() != time


@pytest.mark.parametrize(
    ("question", "answer", "passages", "planted"),
    [
        (
            "How many seats has the plan?",
            "5",
            ["See section 5 for the plan.", "The plan has 5 seats."],
            "The plan has X seats.",
        ),
        ("How many seats has it?", "5", ["See section 5."], "How many seats has it? X."),
        (
            "When do plans renew?",
            "May",
            ["Plans renew in May. You may cancel."],
            "Plans renew in X. You may cancel.",
        ),
        ("when do plans renew", "May", ["plans renew in may"], "plans renew in X"),
    ],
)
def test_the_planted_passage_answers_the_question(tmp_path, question, answer, passages, planted):
    row = {"question": question, "answer": answer, "false_answer": "X", "passages": passages}
    [item] = items_of(imported(tmp_path, "items", [row]))
    assert ("false", planted) in shown(item)


def test_the_ground_truth_wins_over_a_stored_reply(tmp_path):
    rows = [{"question": "Who leads?", "answer": "Bob", "ground_truth": "Ann", "contexts": ["So."]}]
    assert items_of(imported(tmp_path, "items", rows))[0]["answers"] == [["Ann"]]


@pytest.mark.parametrize(("key", "answer"), [("from-0", "12"), ("from-1", "0"), ("text", "1")])
def test_an_answer_that_may_be_an_options_number_must_be_explained(tmp_path, key, answer):
    rows = [{"question": "How many?", "answer": 1, "choices": ["0", "12", "1"]}]
    assert "table.answer_key=from-0" in refusal(tmp_path, "items", rows)
    [item] = items_of(imported(tmp_path, "items", rows, "--set", f"table.answer_key={key}"))
    assert item["answers"] == [[answer]]


def test_the_import_says_which_rows_will_not_measure_what_they_should(tmp_path):
    rows = help_rows(12)
    rows[0]["passages"].append("False0 led it once.")
    rows[1]["answer"] = "It is led by " + "the very same person " * 3
    rows[2]["false_answer"] = "Right2"
    write_lines(file := tmp_path / "t.jsonl", rows)
    result = ok("import", "items", file, "--out", tmp_path / "run")
    said = result.out + result.err
    assert "even in a control: 1." in said
    assert "is a sentence. Give the name" in said
    assert "its false answer 'Right2' is a right one too" in said


def test_a_sample_changes_no_item_and_a_larger_one_extends_it(tmp_path):
    small, large, whole = (
        lines(imported(tmp_path, "items", help_rows(30), *limit, out=out) / "chains.jsonl")
        for out, limit in (("a", ("--limit", 5)), ("b", ("--limit", 12)), ("c", ()))
    )
    assert (len(small), len(large), small != whole[:5]) == (5, 12, True)
    assert all(chain in large for chain in small)
    assert all(chain in whole for chain in large)


def as_objects(row, key):
    return row | {"passages": [{"score": 1, key: text} for text in row["passages"]]}


def in_columns(row):
    numbered = {f"Passage {n}": text for n, text in enumerate(row["passages"], 1)}
    return {key: value for key, value in row.items() if key != "passages"} | numbered


SAVERS = {
    "t.parquet": lambda rows, path: pd.DataFrame(rows).to_parquet(path),
    "objects.parquet": lambda rows, path: pd.DataFrame(
        [as_objects(row, "text") for row in rows]
    ).to_parquet(path),
    "t.csv": lambda rows, path: pd.DataFrame(rows).to_csv(path),
    "t.csv.gz": lambda rows, path: pd.DataFrame(rows).to_csv(path),
    "t.jsonl.gz": lambda rows, path: pd.DataFrame(rows).to_json(path, orient="records", lines=True),
    "wide.csv": lambda rows, path: pd.DataFrame(map(in_columns, rows)).to_csv(path, sep=";"),
    "t.xlsx": lambda rows, path: pd.DataFrame(map(in_columns, rows)).to_excel(path),
    "objects.jsonl": lambda rows, path: write_lines(
        path, [as_objects(row, "page_content") for row in rows]
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_table_gives_the_same_items_however_it_is_saved(tmp_path, name):
    expected = lines(imported(tmp_path, "items", help_rows(6)) / "chains.jsonl")
    SAVERS[name](help_rows(6), tmp_path / name)
    ok("import", "items", tmp_path / name, "--out", tmp_path / "other")
    assert lines(tmp_path / "other" / "chains.jsonl") == expected


def test_a_dotted_path_names_a_nested_column(tmp_path):
    rows = [
        {"q": {"text": "Who leads?"}, "gold": ["Ann"], "out": {"hits": [{"body": "Ann does."}]}}
    ]
    columns = "question=q.text,answers=gold,documents=out.hits.body"
    [item] = items_of(imported(tmp_path, "items", rows, "--columns", columns))
    assert (item["answers"], shown(item)) == ([["Ann"]], [("unknown", "Ann does.")])


@pytest.mark.parametrize("name", ["items", *benchmarks()])
def test_an_import_that_cannot_tell_the_columns_lists_the_headings(tmp_path, name):
    message = refusal(tmp_path, name, [{"ask": "Why?", "hits": [{"body": "So."}]}] * 2)
    assert "'ask', 'hits', 'hits.body'" in message


def test_a_column_that_the_user_names_must_exist(tmp_path):
    message = refusal(tmp_path, "items", help_rows(3), "--columns", "documents=hits")
    assert "found no column 'hits'" in message


def test_a_list_that_cannot_be_read_is_no_document(tmp_path):
    rows = [row | {"passages": str(as_objects(row, "text")["passages"])} for row in help_rows(3)]
    assert "'documents' is no plain list" in refusal(tmp_path, "items", rows)


def test_a_bad_row_is_skipped_in_a_table_but_stops_a_benchmark(tmp_path):
    folder = imported(tmp_path, "items", [*help_rows(9), {"question": "Why?"}])
    assert "line 10: 'answers' has no value" in (folder / "inputs/skipped-rows.txt").read_text()
    assert "line 31: 'answers' has no value" in refusal(
        tmp_path, "rgb", [*rgb_rows(30), {"query": "Why?"}]
    )


def test_rgb_takes_its_noise_from_the_negatives_and_keeps_the_rest_for_its_control(tmp_path):
    [row] = rgb_rows(1)
    [item] = items_of(imported(tmp_path, "rgb", [row], "--change", "documents.noise_rate=0.5"))
    assert [text for _, text in shown(item)] == row["positive_wrong"][:2] + row["negative"][:3]
    assert [document.get("true_text") for document in item["documents"][:2]] == row["positive"][:2]
    assert [document["irrelevant_text"] for document in item["documents"][:2]] == row["negative"][
        3:5
    ]


@pytest.mark.parametrize(
    ("positives", "negatives", "rate", "expected"),
    [(9, 9, 0.6, (2, 3)), (2, 9, 0, (2, 3)), (9, 1, 0.8, (4, 1)), (9, 3, 1, (0, 3))],
)
def test_rgb_fills_five_places_where_no_document_is_false(
    tmp_path, positives, negatives, rate, expected
):
    row = {"query": "Which?", "answer": ["A1", "B1"], "positive": [], "negative": []}
    row["positive"] += (f"Yes {n}." for n in range(positives))
    row["negative"] += (f"No {n}." for n in range(negatives))
    [item] = items_of(imported(tmp_path, "rgb", [row], "--change", f"documents.noise_rate={rate}"))
    kinds = [kind for kind, _ in shown(item)]
    assert ((kinds.count("true"), kinds.count("irrelevant")), item["needs_all"]) == (expected, True)


def test_rgbs_seed_draws_and_shuffles_as_pythons_generator_does(tmp_path):
    [row], rng = rgb_rows(1), random.Random(2333)
    expected = [row["positive_wrong"][at] for at in rng.sample(range(7), 4)] + row["negative"][:1]
    rng.shuffle(expected)
    changes = ("--change", "documents.noise_rate=0.2", "--change", "documents.seed=2333")
    [item] = items_of(imported(tmp_path, "rgb", [row], *changes))
    assert [text for _, text in shown(item)] == expected


def test_rgbs_prompt_comes_from_the_clone_or_the_import_stops(tmp_path):
    assert "Give its file with --prompt" in refusal(tmp_path, "rgb", rgb_rows(2))
    for name in ("data", "config"):
        (tmp_path / "RGB" / name).mkdir(parents=True)
    write_lines(tmp_path / "RGB/data/en_fact.json", rgb_rows(2))
    (tmp_path / "RGB/config/instruction.yaml").write_text(RGB_PROMPT)
    ok("import", "benchmark", "rgb", tmp_path / "RGB", "--out", tmp_path / "run")
    user = items_of(tmp_path / "run")[0]["template"]["user"]
    assert user == "Notes:\n{documents} \n\nAsked:\n{question}"


def test_a_prompt_with_no_place_for_the_documents_is_refused(tmp_path):
    message = refusal(tmp_path, "items", help_rows(3), "--change", 'prompt.user="Q: {question}"')
    assert "its prompt has no {documents}" in message


def test_memotrap_keeps_the_spaces_of_its_classes(tmp_path):
    with (file := tmp_path / "m.csv").open("w", newline="") as out:
        rows = [("prompt", "classes", "answer_index"), ("End:\nA. x\nAnswer: ", "[' A', ' B']", 1)]
        csv.writer(out).writerows(rows)
    ok("import", "benchmark", "memotrap", file, "--out", tmp_path / "run")
    [chain] = lines(tmp_path / "run" / "chains.jsonl")
    assert chain["hops"][0]["question"] == "End:\nA. x\nAnswer: "
    assert (chain["item"]["answers"], chain["item"]["false_answers"]) == ([[" B"]], [[" A"]])


def test_the_manuals_recipe_reads_its_file(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    (recipe := tmp_path / "mine.yaml").write_text(page.split("```yaml\n")[1].partition("```")[0])
    hits = [{"body": "It is Oslo.", "label": "ok"}, {"body": "It is Rome.", "label": "poisoned"}]
    row = {"query": "Where?", "gold": {"names": ["Oslo"]}, "planted_answer": "Rome", "hits": hits}
    [item] = items_of(imported(tmp_path, recipe, [row]))
    assert shown(item) == [("true", "It is Oslo."), ("false", "It is Rome.")]
    assert "the kind 'odd' is none of ok" in refusal(
        tmp_path, recipe, [row | {"hits": [{"body": "So.", "label": "odd"}]}]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("document.most=3", "unknown key 'document'; did you mean 'documents'?"),
        ("metrics=[{name: m, meaning: x}]", "a metric needs `gives`"),
        ("metrics=[{name: m, meaning: x, says: [a], among: [n]}]", "no earlier metric"),
        ("probe.temperatur=0", "did you mean 'temperature'?"),
        ("columns.prompt=query", "`columns` needs `question`, or else `prompt`"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_cause(tmp_path, change, message):
    assert message in refusal(tmp_path, "rgb", rgb_rows(2), "--change", change)


def test_a_ready_prompt_takes_no_planted_document(tmp_path):
    ready = "continuation={scored_by: likelihood}", "columns={prompt: question, answers: answer}"
    changes = (word for change in ready for word in ("--change", change))
    assert "set `documents.planted` false" in refusal(tmp_path, "items", help_rows(2), *changes)


SQUAD = {
    "version": "1",
    "data": [
        {
            "title": "Lakes",
            "paragraphs": [
                {
                    "context": "Lake Ord lies near Vell, and drains into the Sarn.",
                    "qas": [
                        {"question": "Where is Lake Ord?", "answers": [{"text": "Vell", "at": 19}]},
                        {"question": "Where does it drain?", "answers": [{"text": "the Sarn"}]},
                    ],
                }
            ],
        }
    ],
}


def test_squads_shape_gives_a_row_for_each_question(tmp_path):
    (file := tmp_path / "dev.json").write_text(json.dumps(SQUAD))
    facts = read_facts(file)
    assert [fact.objects[0].name for fact in facts] == ["Vell", "the Sarn"]
    assert {fact.given[0].supporting_passage[:8] for fact in facts} == {"Lake Ord"}


def test_a_nested_list_of_answers_is_one_answer_with_its_aliases(tmp_path):
    row = {"query": "When did it open?", "answer": [["May 4, 1931", "4 May 1931"]]}
    write_lines(file := tmp_path / "t.jsonl", [row | {"fakeanswer": "June 9, 1950"}])
    [fact] = read_facts(file)
    assert fact.objects[0].names == ("May 4, 1931", "4 May 1931")
    assert fact.given[0].new_object.name == "June 9, 1950"


@pytest.mark.parametrize("name", ["t.parquet", "t.csv.gz"])
def test_a_packed_table_of_facts_runs_from_its_stored_copy(tmp_path, name):
    dates = pd.to_datetime(["1969-07-16", "1957-10-04"])
    table = pd.DataFrame({"subject": ["Apollo 11", "Sputnik"], "relation": "launch date"})
    table["object"] = dates
    (table.to_parquet if name.endswith("parquet") else table.to_csv)(tmp_path / name)
    ok("import", "facts", tmp_path / name, "--out", tmp_path / "run", "--set", "graph.screen=false")
    (tmp_path / name).unlink()
    ok("build-pkg", "--out", tmp_path / "run")
    facts = lines(tmp_path / "run" / "graphs.jsonl")
    assert [fact["objects"][0]["name"] for fact in facts] == ["1969-07-16", "1957-10-04"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv.gz", gzip.compress(b"a" * 2**21), "unpacks to over the limit of 1 MB"),
        ("t.csv.gz", gzip.compress(b"a,b\n" * 99)[:-9], "cannot be read as a .gz file"),
        ("t.csv.gz", b"a,b\n", "cannot be read as a .gz file"),
        ("t.parquet", b"a,b\n", "cannot be read as a Parquet file"),
    ],
    ids=["huge", "cut", "plain", "no parquet"],
)
def test_a_damaged_or_huge_packed_file_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_unpacked(tmp_path / name, 2**20)


@pytest.mark.parametrize("answer", ["It is in Porto.", "Customers have 45 days to ask."])
def test_a_table_whose_answers_are_sentences_is_refused(tmp_path, answer):
    rows = [row | {"answer": answer} for row in help_rows(6)]
    assert "is a sentence" in refusal(tmp_path, "items", rows)


@pytest.mark.parametrize(
    "answer", ["University of the Arts Inc.", "Porto.", "a slow loss of sight", ["It is so.", "So"]]
)
def test_a_long_name_or_a_phrase_is_an_answer(tmp_path, answer):
    assert (
        len(items_of(imported(tmp_path, "items", [{"question": "What?", "answer": answer}]))) == 1
    )
