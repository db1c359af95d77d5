import json
from pathlib import Path

import pytest

from pkgx.core.errors import InputError
from pkgx.importers.mquake import read_mquake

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
