"""Tables in the shapes that other projects keep give the right facts."""

import csv
import datetime
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.importers.table import load_facts, summary_of

HEADER = "subject,relation,object"
CLEAN = f"{HEADER}\nNorway,capital,Oslo\nPeru,capital,Lima\n"
CAPITALS = [("Norway", "Oslo"), ("Peru", "Lima")]


def config_for(folder, content, name="t.csv", articles=False, **table):
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Config(graph={"facts": folder / name}, table=table, articles=articles)


@pytest.fixture
def load(tmp_path):
    return lambda *arguments, **table: load_facts(config_for(tmp_path, *arguments, **table))


def records(*keys):
    return [dict(zip(keys, (a, "capital", b), strict=True)) for a, b in CAPITALS]


SAME = {
    "head and tail": (CLEAN.replace(HEADER, "Head,Relation,Tail"), {}),
    "predicate": (CLEAN.replace("relation", "predicate"), {}),
    "subj, prop, obj": (records("subj", "prop", "obj"), {}),
    "labels beside ids": (
        [row | {"sub": "Q1", "obj": "Q2"} for row in records("sub_label", "pred", "obj_label")],
        {},
    ),
    "one relation": ("sub_label,obj_label\nNorway,Oslo\nPeru,Lima", {"relation": "capital"}),
    "named columns": (
        CLEAN.replace(HEADER, "Land,Was?,Stadt"),
        {"columns": {"subject": "land", "relation": "Was?", "object": "Stadt"}},
    ),
    "no header": ("Norway\tcapital\tOslo\nPeru\tcapital\tLima\n", {}),
    "no header, a tab at the end": ("Norway\tcapital\tOslo\t\nPeru\tcapital\tLima\t\n", {}),
    "lama's evidence": (
        [
            row | {"masked_sentences": ["It is [MASK]."]}
            for row in records("sub_label", "pred", "obj_label")
        ],
        {},
    ),
    "no header, spaces": ("Norway capital Oslo\nPeru capital Lima\n", {}),
    "numbered": (
        "Norway,Oslo,capital\nPeru,Lima,capital\n",
        {"columns": {"subject": 1, "object": 2, "relation": 3}},
    ),
    "numbered, with a header": (CLEAN, {"columns": {"subject": 1, "relation": 2, "object": 3}}),
    "json list": (json.dumps(records("subject", "relation", "object"), indent=2), {}),
    "json wrapper": (json.dumps({"version": 1, "data": records("h", "r", "t")}), {}),
    "json by id": (json.dumps(dict(enumerate(records("s", "p", "o"))), indent=1), {}),
    "json rows": (json.dumps([[a, "capital", b] for a, b in CAPITALS]), {"name": "t.json"}),
    "an encoding": (CLEAN.encode("cp500"), {"encoding": "cp500"}),
}


@pytest.mark.parametrize("shape", SAME)
def test_another_shape_gives_the_facts_of_the_clean_table(load, shape):
    content, table = SAME[shape]
    assert load(content, **table).facts == load(CLEAN).facts


def test_a_workbook_is_read_from_its_first_sheet_with_a_header(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Facts")
    day = datetime.datetime(1905, 6, 7)
    for row in (["Title"], [], HEADER.split(","), ["Oslo", "year", 1048.0], ["Norway", "day", day]):
        sheet.append(row)
    sheet.append(["Peru", "capital", "#N/A"])
    book.save(tmp_path / "t.xlsx")
    table = load(None, "t.xlsx")
    assert [fact.objects[0].name for fact in table.facts] == ["1048", "1905-06-07"]
    assert table.skipped == ["row 6: 'object' holds the spreadsheet error #N/A"]
    with pytest.raises(InputError, match="no sheet 'Data', only 'Sheet', 'Facts'"):
        load(None, "t.xlsx", sheet="Data")


@pytest.mark.parametrize(
    ("name", "encoding"), [("São Paulo", "mac-roman"), ("Łódź", "windows-1250")]
)
def test_an_encoding_is_named_or_else_the_assumed_one_is(load, caplog, name, encoding):
    content = f"{HEADER}\r{name},country,X\r".encode(encoding)
    assert (load(content, encoding=encoding).facts[0].subject.name, caplog.text) == (name, "")
    misread = load(content).facts[0].subject.name
    assert f"read as Windows-1252. If “{misread}” looks wrong, give --encoding" in caplog.text


@pytest.mark.parametrize(
    ("row", "question"),
    [
        ("Marie_Curie\twasBornIn\tWarsaw", "Marie Curie was born in what?"),
        ("<Marie_Curie>\t<diedIn>\t<Passy>", "Marie Curie died in what?"),
        ("New_York\thasOfficialLanguage\tX", "What is the official language of New York?"),
        ("Marie_Curie\thasWonPrize\tX", "Marie Curie has won prize what?"),
        ("Marie_Curie\tcreated\tX", "Marie Curie created what?"),
        ("aspirin\ttreats\tpain", "aspirin treats what?"),
        ("flu\tcaused_by\tvirus", "flu is caused by what?"),
        ("Al\t/people/person/place_of_birth\tX", "What is the place of birth of Al?"),
        ("http://dbpedia.org/resource/S%C3%A3o_Paulo\tdbo:timeZone\tX", "time zone of São Paulo?"),
    ],
)
def test_a_knowledge_graphs_names_are_asked_in_plain_words(load, row, question):
    assert load(f"head\trelation\ttail\n{row}").facts[0].question.endswith(question)


def test_a_relation_is_asked_in_its_usual_spelling(load):
    facts = load("head,relation,tail\na,SEAT.,b\nc,seat,d\ne,seat,f").facts
    assert facts[0].question == "What is the seat of a?"


def test_underscores_stay_where_they_are_part_of_a_name(load):
    assert load(f"{HEADER}\nread_csv,library,pandas").facts[0].subject.name == "read_csv"
    [fact] = load(f"{HEADER}\nMarie_Curie,home,Paris", plain_names=False).facts
    assert fact.subject.name == "Marie_Curie"


@pytest.mark.parametrize(
    ("prompt", "question", "statement"),
    [
        ("The capital of {} is", "The capital of Peru is what?", "The capital of Peru is Lima."),
        ("Peru is run from", "Peru is run from what?", "Peru is run from Lima."),
        ("[Y] is the seat of [X] .", "What is the seat of Peru?", "Lima is the seat of Peru."),
        ("Peru has [MASK] as seat.", "Peru has what as seat?", "Peru has Lima as seat."),
        ("What is Peru's seat? It is", "What is Peru's seat? It is what?", "seat? It is Lima."),
        ("Where is Peru run?", "Where is Peru run?", 'answer to "Where is Peru run?" is Lima.'),
        ("name the seat of Peru", "name the seat of Peru", "is Lima."),
    ],
)
def test_a_prompt_gives_a_question_and_a_statement(load, prompt, question, statement):
    [fact] = load([{"subject": "Peru", "prompt": prompt, "ground_truth": "Lima"}]).facts
    assert fact.question == question
    assert fact.statement.endswith(statement)


def test_rows_with_one_prompt_have_one_relation(load):
    rows = [{"subject": a, "prompt": f"{a} is run from", "target_true": b} for a, b in CAPITALS]
    assert {fact.relation for fact in load(rows).facts} == {"X is run from"}


def test_counterfacts_nested_form_is_read(load):
    rewrite = {"prompt": "{} is run from", "relation_id": "P36", "subject": "Peru"}
    rewrite |= {"target_true": {"str": "Lima", "id": "Q1"}, "target_new": {"str": "Oslo"}}
    table = load([{"case_id": 0, "requested_rewrite": rewrite}])
    [fact] = table.facts
    assert (fact.relation, fact.statement) == ("P36", "Peru is run from Lima.")
    assert (fact.given[0].new_object.name, table.warnings) == ("Oslo", 0)


def test_zsres_prediction_is_no_relation(load):
    row = {"subject": "Peru", "src": "Where is Peru run?", "pred": "Cusco", "alt": "Oslo"}
    [fact] = load([row | {"answers": ["Lima"]}]).facts
    assert (fact.relation, fact.objects[0].name) == ("Where is X run", "Lima")


def test_wording_given_once_is_not_called_a_default(load):
    table = load("subject,object\nPeru,Lima", question="{} is run from")
    assert table.facts[0].statement == "Peru is run from Lima."
    own = f"{HEADER},question\nPeru,seat,Lima,Where is Peru run?\nMali,seat,Bamako,"
    notes = " ".join([*table.notes, *load(own).notes])
    assert "takes your question in rows that have none: 'Where is {subject} run?'" in notes
    assert "by default" not in notes


@pytest.mark.parametrize(
    ("cell", "separator"),
    [("Bo Li/B. Li", "/"), (["Bo Li", "B. Li"], None), ("['Bo Li' 'B. Li']", None)],
)
def test_a_question_serves_as_the_subject(load, cell, separator):
    [fact] = load([{"question": "who won {it}", "answer": cell}], separator=separator).facts
    assert (fact.question, fact.relation) == ("who won {it}", "who")
    assert [one.names for one in fact.objects] == [("Bo Li", "B. Li")]
    assert fact.statement == 'The answer to "who won {it}" is Bo Li.'


@pytest.mark.parametrize("statement", ["Bo won.", "{object} won."])
def test_a_question_may_have_its_own_statement(load, statement):
    [fact] = load([{"question": "Who won?", "answer": "Bo", "statement": statement}]).facts
    assert fact.statement_template == "{object} won."


def test_other_right_answers_hold_for_their_own_question_alone(load):
    rows = [("Al", '["poet", "judge"]'), ("Bo", '["poet"]')]
    table = load(
        [{"subj": a, "prop": "job", "obj": "poet", "possible_answers": b} for a, b in rows]
    )
    assert [fact.objects[0].names for fact in table.facts] == [("poet", "judge"), ("poet",)]


@pytest.mark.parametrize("cell", ['"a\nb"', "\"['a', 'b']\"", '"[""a"", ""b""]"', "a;b"])
def test_aliases_are_listed_in_any_way(load, cell):
    [fact] = load(f"{HEADER},object_aliases\nx,r,y,{cell}").facts
    assert fact.objects[0].aliases == ("a", "b")


def test_a_name_stays_whole_unless_a_separator_is_given(load):
    content = f"{HEADER}\nAda,employer,Brill &amp; Sons\nbronze,metal,copper; tin"
    whole, split = load(content), load(content, separator=";")
    assert [fact.objects[0].name for fact in whole.facts] == ["Brill & Sons", "copper; tin"]
    assert "line 3: a value such as 'copper; tin' is one name" in whole.notes[0]
    assert [len(fact.objects) for fact in split.facts] == [1, 2]


def test_an_alias_in_the_question_is_no_fault(load):
    row = "Luke,father,Vader,The Father,Who is the father of Luke?"
    [fact] = load(f"{HEADER},object_aliases,question\n{row}").facts
    assert fact.question_template == "Who is the father of {subject}?"


def test_two_stray_quotes_swallow_no_rows(load):
    facts = load('subject\trelation\tobject\nA\tr\t"Heroes\nB\tr\tHelp\nC\tr\t12"\n').facts
    assert [fact.objects[0].name for fact in facts] == ['"Heroes', "Help", '12"']


def test_ids_in_place_of_names_get_a_warning(load):
    table = load(f"{HEADER}\nQ42,capital,Oslo\nhttp://www.wikidata.org/entity/Q20,capital,Lima")
    assert table.warnings == 1
    assert "(lines 2, 3): names such as 'Q42' look like ids" in table.notes[0]


def test_a_skipped_row_is_listed_and_leaves_no_trace(load):
    header, good = f"{HEADER},subject_aliases,question\n", "".join(f"s{n},r,o,,\n" for n in "12345")
    table = load(f"{header}S1,r,x,wrong,Who else?\n{good}s6,r,#REF!,,\na,b,c,d,e,f\n")
    assert table.facts == load(header + good).facts
    assert [row.partition(":")[0] for row in table.skipped] == ["line 2", "line 8", "line 9"]
    assert "Skipped 3 of the table's 8 rows" in table.notes[0]


def test_a_torn_json_line_is_skipped(load):
    lines = [json.dumps(row) for row in records("subject", "relation", "object")]
    table = load("\n".join([*lines, lines[0][:20]]), "t.jsonl")
    assert (len(table.facts), table.skipped[0][:22]) == (2, "line 3: not valid JSON")


@pytest.mark.parametrize(
    ("content", "table", "message"),
    [
        (f"{HEADER}\na,r,#N/A\nb,r,#REF!", {}, "line 2: .* #N/A\n.*line 3: .* #REF!\n.*2 of 2"),
        (HEADER + "\na,r,b" * 35 + "\nc,r," * 5, {}, "5 of 40, which is too many"),
        (CLEAN + "Mali,capital,", {"max_skipped": 0}, "line 4: 'object' has no value"),
        ("drug,effect,illness\naspirin,treats,pain", {}, "no column 'subject'.*--columns.*'drug'"),
        ("A\tX\tr\nB\tY\tr\nC\tZ\tr\nD\tW\tr", {}, "by number from 1"),
        ([{"question": "Who?", "answer": "Bo", "context": [["a"]]}], {}, "passage=context"),
        ("sub_label,obj_label\na,b", {}, "no column 'relation'.*--relation"),
        (CLEAN, {"columns": {"object": "objet"}}, "column 'objet'; did you mean 'object'"),
        (CLEAN, {"columns": {"object": 4}}, "no column 4, only 3"),
        (CLEAN, {"question": "Where is it?"}, "must hold {subject}"),
        (CLEAN + "Mali,river,Niger", {"question": "Where is {subject}?"}, "has 2 relations"),
        ("é".encode("cp1252"), {"encoding": "utf-8"}, "not in the encoding utf-8"),
        (CLEAN, {"name": "t.xlsx"}, "cannot be read as an .xlsx workbook"),
        (CLEAN, {"name": "t.arrow"}, ".arrow files are not read"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(load, content, table, message):
    with pytest.raises(InputError, match=message):
        load(content, **table)


def test_articles_are_added_only_when_asked_for(load):
    content = f"{HEADER},question\nUnited States,ally,United Kingdom,\n"
    content += "Netherlands,king,Bo,Who rules {the subject}?"
    ally, king = load(content, articles=True).facts
    assert ally.statement == "The ally of the United States is the United Kingdom."
    assert king.question == "Who rules the Netherlands?"
    assert load(content).facts[0].statement_template == "The ally of {subject} is {object}."


def test_the_digest_of_a_table_is_that_of_its_facts(tmp_path):
    config = config_for(tmp_path, CLEAN)
    facts = load_facts(config).facts
    assert summary_of(config).digest == digest([fact.model_dump(mode="json") for fact in facts])


names = st.text("abAB,;|\"'é語 0", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.lists(st.tuples(names, st.sampled_from(["capital", "part of"]), names), min_size=1),
    st.sampled_from([("head", "predicate", "tail"), ("subj", "prop", "obj")]),
    st.permutations(range(3)),
    st.sampled_from(",;\t"),
)
def test_headings_order_and_format_change_no_fact(tmp_path_factory, rows, header, order, delimiter):
    folder = tmp_path_factory.getbasetemp()
    with (folder / "t.csv").open("w", encoding="utf-8", newline="") as file:
        shuffled = ([row[place] for place in order] for row in (header, *rows))
        csv.writer(file, delimiter=delimiter).writerows(shuffled)
    clean = [dict(zip(HEADER.split(","), row, strict=True)) for row in rows]
    expected = load_facts(config_for(folder, clean, "t.jsonl", separator="#")).facts
    assert load_facts(config_for(folder, None, separator="#")).facts == expected
