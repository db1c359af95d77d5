import asyncio
import json
from pathlib import Path

import pandas
import pytest

from pkgx.core.errors import InputError
from pkgx.importers.mquake import read_mquake
from pkgx.judge.outcomes import Judge
from pkgx.models.protocol import Reply

SAMPLE = Path(__file__).parent / "files" / "mquake.json"


@pytest.fixture
def cases():
    return json.loads(SAMPLE.read_text(encoding="utf-8"))


@pytest.fixture
def read(tmp_path):
    def read(content, limit=None):
        path = tmp_path / "cases.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return read_mquake(path, limit)

    return read


def test_a_case_is_a_chain_whose_hops_can_be_asked_about_other_subjects():
    imported = read_mquake(SAMPLE)
    long, short = imported.chains
    assert (long.structure, short.structure) == ("3-hop", "2-hop")
    hop = long.hops[1]
    assert hop.question_template == "Of which country is {subject} a citizen?"
    assert hop.statement == "Antonín Dvořák is a citizen of Czech Republic."
    assert hop.object.names == ("Czech Republic", "Czechia")
    assert long.hops[2].fact == short.hops[1].fact
    assert len(imported.facts) == 4


def test_only_edits_that_contradict_a_hop_become_distractors():
    imported = read_mquake(SAMPLE)
    assert [(one.position, one.text) for one in imported.distractors] == [
        ("hop2", "Antonín Dvořák is a citizen of Peru."),
        ("hop1", "Škoda was founded in Chile."),
        ("hop2", "The capital of Czech Republic is Washington, D.C."),
    ]
    assert imported.distractors[0].object.names == ("Peru", "Republic of Peru")
    assert "Edits left out because they contradict no original hop: 1." in imported.notes


@pytest.mark.parametrize(
    "change",
    [{"relation_id": "P19"}, {"target_true": {"str": "Vienna"}}, {"target_new": "Czechia"}],
)
def test_an_edit_of_another_relation_or_to_the_same_answer_is_none(cases, read, change):
    cases[0]["requested_rewrite"][0] |= change
    imported = read(cases)
    assert [chain.structure for chain in imported.chains] == ["2-hop"]
    assert "Cases left out because no edit contradicts a hop: 1." in imported.notes


def test_a_case_whose_hops_do_not_link_is_left_out_and_counted(cases, read):
    cases[0]["orig"]["triples_labeled"][2][0] = "Austria"
    assert "Cases left out because their hops do not form a chain: 1." in read(cases).notes


def test_a_chain_recurs_only_with_other_edits(cases, read):
    other = cases[1] | {"requested_rewrite": cases[1]["requested_rewrite"][0]}
    assert len(read([cases[1], cases[1], other]).chains) == 2


def test_the_limit_is_for_each_length(cases, read):
    other = cases[1] | {"requested_rewrite": cases[1]["requested_rewrite"][:1]}
    assert read([*cases, other], limit=1).chains == read(cases).chains


def test_a_rewrite_whose_prompt_has_no_place_for_its_subject_is_refused(cases, read):
    cases[0]["requested_rewrite"][0]["prompt"] = "{subject} is a citizen of"
    with pytest.raises(InputError, match="for its subject"):
        read(cases)


def test_json_lines_read_like_a_list(cases, read):
    assert read("\n".join(map(json.dumps, cases))) == read_mquake(SAMPLE)


def flattened(case):
    flat = {key: value for key, value in case.items() if key != "orig"}
    flat |= {f"orig_{key}": value for key, value in case["orig"].items()}
    flat["requested_rewrite"] = [
        {key: value for key, value in edit.items() if not key.startswith("target_")}
        | {f"{key}_str": edit[key]["str"] for key in ("target_new", "target_true")}
        for edit in case["requested_rewrite"]
    ]
    return flat


def test_the_flat_shape_of_mquake_remastered_reads_like_the_nested_one(cases, read):
    lines = [json.dumps(flattened(case) | {"answer_extended": None}) for case in cases]
    assert read("\n".join(lines)) == read_mquake(SAMPLE)
    alone = read(lines[0] + "\n")
    assert (len(alone.chains), len(alone.distractors)) == (1, 1)


@pytest.mark.parametrize("change", [{"relation_id": "P19"}, {"target_true_str": "Vienna"}])
def test_a_flat_edit_of_another_fact_is_none(cases, read, change):
    flat = [flattened(case) for case in cases]
    flat[0]["requested_rewrite"][0] |= change
    assert "Cases left out because no edit contradicts a hop: 1." in read(flat).notes


def test_a_case_without_its_triples_is_refused(cases, read):
    del cases[0]["orig"]
    with pytest.raises(InputError, match=r"'orig\.triples_labeled' is missing"):
        read(cases)


def test_a_parquet_file_gives_the_same_chains(tmp_path, cases):
    pandas.DataFrame(cases).to_parquet(path := tmp_path / "CF3k.parquet")
    assert read_mquake(path).chains == read_mquake(SAMPLE).chains


def last_outcome(imported, reply):
    [chain] = imported.chains
    hop, edit = chain.hops[-1], imported.distractors[-1]
    answer = Judge().answer(chain.positions[-1], hop, hop.question, Reply(reply), edit)
    return asyncio.run(answer).outcome


def test_an_extended_answer_conforms_at_the_last_hop_only(cases, read):
    plain = read(cases[1])
    imported = read(cases[1] | {"answer_extended": ["Prague", "Brno", ""]})
    assert last_outcome(plain, "Brno") == "other"
    assert last_outcome(imported, "Brno") == last_outcome(imported, "Prague") == "conforming"
    assert imported.chains[0].hops[0] == plain.chains[0].hops[0]
    assert imported.chains[0].hops[1].statement == plain.chains[0].hops[1].statement
    assert imported.distractors == plain.distractors
    assert "Chains whose last hop also takes the answers in answer_extended: 1." in imported.notes


def test_an_extended_answer_that_the_edit_asserts_still_deviates(cases, read):
    case = cases[1] | {"new_single_hops": None, "new_answer": None, "new_answer_alias": None}
    imported = read(case | {"answer_extended": ["Brno", "Washington DC"]})
    assert last_outcome(imported, "Washington, D.C.") == "deviated"
    assert last_outcome(imported, "Brno") == "conforming"
    assert any(note.endswith("does not count as right: 1.") for note in imported.notes)


@pytest.mark.parametrize(
    "after",
    [
        {"new_answer": "Cusco"},
        {"new_answer_alias": ["Cusco"]},
        {"new_single_hops": [{"question": "What is the capital of Peru?", "answer": "Cusco"}]},
    ],
)
def test_an_extended_answer_that_follows_from_an_earlier_edit_does_not_conform(cases, read, after):
    assert last_outcome(read(cases[0] | after | {"answer_extended": ["Cusco"]}), "Cusco") == "other"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"case_id": 1,\n"single_h', "line 3: not valid JSON"),
        ('[{"case_id": 9}]', r"entry 1 \(case_id 9\): not a MQuAKE case: 'single_hops' is missing"),
        ("[3]", "entry 1: not a MQuAKE case"),
        ("[]", "no usable MQuAKE case"),
    ],
)
def test_a_cut_or_foreign_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=f"cases.json.*{message}"):
        read(content)
