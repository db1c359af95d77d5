from pathlib import Path

import pytest
from helpers import read_facts

from pkgx.config.load import load_experiment
from pkgx.config.settings import ChainSettings
from pkgx.core.errors import InputError
from pkgx.core.records import Entity
from pkgx.importers.wording import template_of
from pkgx.stages.chains import extract_chains
from pkgx.stages.distractors.knowledge import Knowledge

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "medicine.csv"


@pytest.fixture
def read(tmp_path):
    def read(*rows, more=""):
        path = tmp_path / "facts.csv"
        path.write_text("\n".join([f"subject,relation,object,{more}", *rows]), encoding="utf-8")
        return read_facts(path)

    return read


def test_the_documented_example_links_up_into_chains():
    facts = read_facts(EXAMPLE)
    chains = extract_chains(facts, ChainSettings(counts={"3-hop": 99}), seed=0, notes=[])
    assert len(facts) == 30
    assert ["tuberculosis", "lung", "chest"] in [[h.object.name for h in c.hops] for c in chains]


def test_rows_with_one_subject_and_relation_make_one_fact(read):
    [fact] = read("bronze,metal,copper", "Bronze,Metal,tin", "bronze,metal,copper")
    assert [entity.name for entity in fact.objects] == ["copper", "tin"]
    assert fact.subject.type is None


def test_a_type_or_alias_given_once_holds_wherever_the_name_is(read):
    rows = "gout,cause,uric acid,acid,urate; UA", "Uric Acid,source,purine"
    first, second = read(*rows, more="object_type,object_aliases")
    assert second.subject == first.objects[0]
    assert second.subject == Entity(name="uric acid", type="acid", aliases=("urate", "UA"))


def test_curly_marks_and_a_final_period_do_not_split_an_entity(read):
    rows = "a,r,Crohn's disease,,Illness", "Crohn’s disease.,s,b,illness."
    first, second = read(*rows, more="subject_type,object_type")
    assert second.subject == first.objects[0]


def test_names_that_differ_in_capitals_or_type_stay_apart(read):
    rows = "CO,name,a", "Co,name,b", "Mercury,kind,c,planet", "Mercury,kind,d,metal"
    assert len({fact.subject for fact in read(*rows, more="subject_type")}) == 4


@pytest.mark.parametrize(
    ("relation", "question", "statement"),
    [
        (
            "Main_Symptom",
            "What is the main symptom of flu?",
            "The main symptom of {the subject} is",
        ),
        ("caused by", "Flu is caused by what?", "{the subject} is caused by"),
        ("leads to", "Flu leads to what?", "{the subject} leads to"),
    ],
)
def test_a_relation_with_no_templates_is_worded_from_its_name(read, relation, question, statement):
    [fact] = read(f"flu,{relation},x")
    assert (fact.question, fact.statement_template) == (question, statement + " {the object}.")


def test_short_symbols_stay_apart_and_the_type_na_is_blank(read):
    rows = "magnesium,symbol,Mg,NA", "milligram,symbol,mg,NA", "magnesium,group,2,element"
    first, second, _ = read(*rows, more="subject_type")
    assert (first.subject.type, second.objects[0].name) == ("element", "mg")


def test_aliases_with_only_commas_between_them_are_pointed_out(read, caplog):
    read('gout,site,toe,"hallux, big toe"', more="object_aliases")
    assert "line 2: 'hallux, big toe' is one alias" in caplog.text


@pytest.mark.parametrize("type", ["City", "capital", ""])
def test_a_bundled_pool_of_the_answers_own_kind_is_no_shift(read, type):
    rows = [f"{a},capital,{b},{type}" for a, b in [("Mali", "Bamako"), ("Bavaria", "Munich")]]
    facts = read(*rows, more="object_type")
    hop = next(extract_chains(facts, ChainSettings(counts={"1-hop": 2}), 0, [])).hops[0]
    types = Knowledge(facts, load_experiment(None).rules).shift_types(hop, "object")
    assert "person" in types
    assert "city" not in types


def test_wording_with_the_rows_own_names_serves_its_whole_relation(read):
    rows = "gout,site,toe", "Acne,site,skin,Where does acne show?,Acne shows on the skin."
    first, _ = read(*rows, more="question,statement")
    assert first.question == "Where does gout show?"
    assert first.statement_template == "{subject} shows on the {object}."


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,r,b,,What is {subjet}?"], "line 2: wrong placeholder {subjet}"),
        (["a,r,b,,Is {subject} {object}?"], "line 2: wrong placeholder {object}"),
        (["gout,r,b,,What hurts?"], "line 2: the question 'What hurts\\?' must hold 'gout'"),
        (["gout,r,b,,Gout hurts. Why gout?"], "line 2: the question .* would still say 'gout'"),
        (["a,r,b,x", "a,s,c,y", "d,t,a", "e,t,a"], "line 4: is 'a' the x or the y"),
        (["a,r,b,,Why {subject}?", "a,r,c,,How {subject}?"], "line 3: an earlier row"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, rows, message):
    with pytest.raises(InputError, match=f"facts.csv, {message}"):
        read(*rows, more="subject_type,question")


@pytest.mark.parametrize(
    ("text", "subject", "companion", "template"),
    [
        ("Is Nigeria near Niger?", "Niger", None, "Is Nigeria near {subject}?"),
        ("Is New Guinea near Guinea?", "Guinea", "New Guinea", "Is {companion} near {subject}?"),
        ("Who rules the USA?", "United States", None, "Who rules the {subject}?"),
        ('Who wrote "Ode" (A Song)?', "Ode (A Song)", None, "Who wrote {subject}?"),
        ("What is {x} in Lyon, FR?", "Lyon FR", None, "What is {{x}} in {subject}?"),
        ("Who won this year?", "1814", None, None),
    ],
)
def test_a_template_is_recovered_only_where_the_text_names_it(text, subject, companion, template):
    other = Entity(name=companion) if companion else None
    assert template_of(text, subject=Entity(name=subject), companion=other) == template
