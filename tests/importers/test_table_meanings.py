"""A table is asked as its author meant it, or else refused with the line, the value and the fix."""

import csv
import datetime
import io
import json
import re
from statistics import fmean

import openpyxl
import pytest
import yaml
from helpers import lines, ok, read_facts

import pkgx as api
from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.importers.table import load_facts, summary_of
from pkgx.inputs.grids import read_grid
from pkgx.report.terminal import result_text
from pkgx.store.folder import RunFolder
from pkgx.store.settings import stored_config

HEADER = "subject,relation,object"


def as_csv(*rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, **table):
        path = tmp_path / "t.csv"
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "t.xlsx")
        elif isinstance(content, list):
            path.write_text("".join(json.dumps(row) + "\n" for row in content))
        else:
            path.write_text(content, encoding="utf-8")
        return load_facts(Config(graph={"facts": path}, table=table, articles=True)).facts

    return load


def answers(facts):
    return [fact.objects[0].name for fact in facts]


@pytest.mark.parametrize(
    ("relation", "question"),
    [
        ("treats", "Zed treats what?"),
        ("TREATS", "Zed treats what?"),
        ("treat", "Zed treats what?"),
        ("manufactures", "Zed manufactures what?"),
        ("phosphorylates", "Zed phosphorylates what?"),
        ("negatively_regulates", "Zed negatively regulates what?"),
        ("upregulates", "Zed upregulates what?"),
        ("wrote", "Zed wrote what?"),
        ("directed", "Zed directed what?"),
        ("ACTED_IN", "Zed acted in what?"),
        ("flows through", "Zed flows through what?"),
        ("named after", "Zed is named after what?"),
        ("cause", "What is the cause of Zed?"),
        ("symptoms", "What is the symptoms of Zed?"),
        ("status", "What is the status of Zed?"),
        ("sports team", "What is the sports team of Zed?"),
        ("GDP", "What is the GDP of Zed?"),
    ],
)
def test_a_verb_is_asked_as_a_verb_and_a_noun_as_a_noun(load, relation, question):
    assert load(f"{HEADER}\nZed,{relation},x")[0].question == question


@pytest.mark.parametrize("row", ["Zed,quaffs,ale", "Zed,founded,1976", "Zed,born,Ulm", "Zed,P36,x"])
def test_a_relation_that_does_not_show_how_to_ask_needs_a_question(load, row):
    with pytest.raises(InputError, match=f"line 2: the relation '{row.split(',')[1]}'.*--question"):
        load(f"{HEADER}\n{row}")
    [fact] = load(f"{HEADER}\n{row}", question="What of {subject}?")
    assert fact.statement.startswith('The answer to "What of Zed?" is')


def test_a_name_that_is_also_a_colour_keeps_its_capital(load):
    company, flag = load(f"{HEADER}\nOrange,seat,Paris\nthe flag,colour,Red")
    assert company.question == "What is the seat of Orange?"
    assert flag.statement == "The colour of the flag is red."


def test_an_exact_heading_wins_unless_it_is_over_ids(load):
    [fact] = load(f"{HEADER},subject_label,object_label\nPeru,capital,Q2868,PE,Lima")
    assert fact.statement == "The capital of Peru is Lima."


def test_other_columns_are_read_whatever_the_first_three_are_called(load):
    rest = ",prompt,target_new,context,answers\nPeru,seat,Lima,Peru is run from,Oslo,In Lima.,Rimac"
    [fact] = load(HEADER + rest)
    assert [fact] == load("head,relation,tail" + rest)
    assert (fact.question, fact.objects[0].aliases) == ("Peru is run from what?", ("Rimac",))


LARGEST, LIQUID = "Which planet is the largest?", "Which metal is liquid?"
PLANETS, METALS = ["Mars", "Jupiter", "Venus"], ["Mercury", "Iron", "Zinc"]


def in_columns(headings, first, second):
    return as_csv(headings.split(), [LARGEST, *PLANETS, first], [LIQUID, *METALS, second])


def in_lists(key, first, second, write=list):
    rows = (LARGEST, PLANETS, first), (LIQUID, METALS, second)
    return [{"question": a, "choices": write(b), key: c} for a, b, c in rows]


def lettered(names):
    return [f"{letter}) {name}" for letter, name in zip("ABC", names, strict=True)]


@pytest.mark.parametrize(
    "quiz",
    [
        in_columns("question A B C answer", "B", "A"),
        in_columns("Question Option_A Option_B Option_C Correct", "(b)", "a."),
        in_columns("question option1 option2 option3 answer", 2, 1),
        in_lists("answer", 1, 0),
        in_lists("label", 1, 0, "|".join),
        in_lists("answer", "B", "A) Mercury", lettered),
        in_lists("answerKey", "B", "A", lambda names: {"text": names, "label": [*"ABC"]}),
        in_lists("answer_idx", "B", "A", lambda names: dict(zip("ABC", names, strict=True))),
        as_csv(
            ["question", "answer"],
            ["\n".join([LARGEST, *lettered(PLANETS)]), "B"],
            [" ".join([LIQUID, *lettered(METALS)]), "A"],
        ),
    ],
    ids=lambda quiz: str(quiz)[:30],
)
def test_a_quizs_key_stands_for_its_choice(load, quiz):
    facts = load(quiz)
    assert (facts[0].question, answers(facts)) == (LARGEST, ["Jupiter", "Mercury"])
    assert [row.new_object.name for row in facts[0].given] == ["Mars", "Venus"]


def test_keys_that_may_count_from_0_or_1_need_a_setting(load):
    with pytest.raises(InputError, match=r"line 1: .*'2' may mean 'Venus' or 'Jupiter'.*from-1"):
        load(in_lists("answer", 2, 1))
    assert answers(load(in_lists("answer", 2, 1), answer_key="from-1")) == ["Jupiter", "Mercury"]


def test_an_answer_that_is_a_choices_text_is_no_key(load):
    rows = [("How many moons has Mars?", "2"), ("How many legs has a fly?", "6")]
    quiz = [{"question": a, "choices": ["2", "4", "6"], "answer": b} for a, b in rows]
    assert answers(load(quiz)) == ["2", "6"]


def test_a_question_about_its_choices_lists_them(load):
    [fact] = load("question,A,B,C,answer\nWhich of these is a mammal?,Shark,Whale,Eel,B")
    assert fact.question == "Which of these is a mammal: Shark, Whale or Eel?"


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("[1989]", ("1989",)),
        ("[np.int64(1989), np.int64(89)]", ("1989", "89")),
        ("[1989 89]", ("1989", "89")),
        ("[1.50, 2]", ("1.50", "2")),
        ("[np.str_('Bo (Li)'), np.str_(\"O'Li\")]", ("Bo (Li)", "O'Li")),
        ("array(['Bo', 'Li'], dtype=object)", ("Bo", "Li")),
        ("array(['Bo', 'Li'], dtype='<U2')", ("Bo", "Li")),
        ("['Bo'\n 'Li' nan None]", ("Bo", "Li")),
        ("('Bo',)", ("Bo",)),
        ("{'Bo', 'Li'}", ("Bo", "Li")),
        ('c("Bo", "Li")', ("Bo", "Li")),
        ("[REC]", ("[REC]",)),
        ("(500) Days", ("(500) Days",)),
    ],
)
def test_a_printed_list_is_an_answer_with_its_aliases(load, cell, names):
    assert load(as_csv(["question", "answers"], ["Which?", cell]))[0].objects[0].names == names


def test_an_interval_among_plain_answers_is_one_name(load):
    assert answers(load('question,answer\nWhich range?,"[0, 1]"\nWho?,Bo')) == ["[0, 1]", "Bo"]


def test_jsons_true_and_false_are_answers(load):
    rows = [
        {"question": "Is tin a metal?", "answer": True},
        {"question": "Is ash?", "answer": False},
    ]
    assert answers(load(rows)) == ["True", "False"]


def levels(load, values, delimiter=",", bins=None, **table):
    rows = ([f"s{n}", "r", "o", value] for n, value in enumerate(values))
    content = as_csv([*HEADER.split(","), "x"], *rows, delimiter=delimiter)
    facts = load(content, factors={"x": {"column": "x", "bins": bins}}, **table)
    return [fact.given[0].factors["x"] for fact in facts]


def test_levels_that_differ_only_in_spelling_are_one(load):
    values = ["Wiki", "wiki", "wiki ", "2", "2.0", "3.10", "3.1"]
    assert levels(load, values) == ["wiki", "wiki", "wiki", "2", "2", "3.10", "3.1"]


@pytest.mark.parametrize(
    ("values", "delimiter", "expected"),
    [
        (["1200,5", "87"], ";", ["1200.5", "87"]),
        (["1.200", "87,25"], ";", ["1200", "87.25"]),
        (["1\u00a0200,5 €", "−3"], "\t", ["1200.5", "-3"]),
        (["1,200", "87"], ",", ["1200", "87"]),
        (["$1,200.50", "1'300"], ";", ["1200.5", "1300"]),
        (["１２００．５", "87"], ",", ["1200.5", "87"]),
        (["25%", "7.5%"], ",", ["25", "7.5"]),
        (["1.420", "2.125"], ",", ["1.42", "2.125"]),
    ],
)
def test_numbers_are_binned_as_they_were_saved(load, values, delimiter, expected):
    assert levels(load, values, delimiter, bins=2) == expected


def test_a_mark_that_may_stand_between_thousands_needs_a_setting(load):
    with pytest.raises(InputError, match=r"line 2: .*'1.420'.*table.decimal=comma"):
        levels(load, ["1.420", "35"], bins=2)
    assert levels(load, ["1.420", "35"], bins=2, decimal="comma") == ["1420", "35"]
    with pytest.raises(InputError, match=r"line 2: '1,5' has no decimal point, but line 3: '2.5'"):
        levels(load, ["1,5", "2.5"], bins=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('prompt,options,key\n"Say:\n1. It is\n2. It is not","["" 1""]",0', "'prompt', 'options'"),
        (f"{HEADER}\nPeru\0,capital,Lima\n", "not text in a known encoding"),
        ("My list\ndrug,effect,illness\nx,treats,y", "has 'drug', 'effect', 'illness'"),
        (in_columns("question w x y answer", "B", "A"), "line 2: .*'B' looks like a quiz's key"),
        (in_lists("answer", "E", "F"), "line 1: the answer 'E' is not the key"),
        ("question,A,B,answer\nWho?,Bo,None of the above,B", "line 2: .* names nothing"),
        ("question,answers\nWho?,['Al' ... 'Bo']", "line 2: .* no plain list"),
        (f"{HEADER}\na,r,tin; lead\nb,r,zinc; iron", "line 2: is 'tin; lead' one name or several"),
        (f'{HEADER},object_aliases\na,r,b,"c, d"\ne,r,f,"g, h"', "line 2: is 'c, d' one name"),
        (f"{HEADER},false_object,true_passage,false_passage\na,r,Al,Bo,Bo won.,Al won.", "swap"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(
    "passage",
    ["# Help\n\n```python\nif Lima:\n    go()\n```\n- one\n\t- two", "Lima. " * 25_000 + "End."],
    ids=["lines", "long"],
)
def test_a_passage_is_kept_as_it_was_written(load, passage, delimiter):
    rows = ["question", "answer", "true_passage"], ["Where?", "Lima", passage]
    assert load(as_csv(*rows, delimiter=delimiter))[0].given[0].supporting_passage == passage


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in (HEADER.split(","), *rows):
        book.active.append(row)
    return book


def test_a_workbooks_values_are_read_as_their_cells_show_them(load):
    june = datetime.datetime(1905, 6, 1)
    cells = [
        (0.25, "0%", "25%"),
        (0.9995, "0.00%", "99.95%"),
        (0.07, "0.0\\ %", "7.0 %"),
        (25, '0"%"', "25%"),
        (2134, "00000", "02134"),
        (1200, "#,##0", "1200"),
        (12.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$12.5"),
        (12, "#,##0\\ [$€-407]", "12 €"),
        (2.5, '0.0" kg"', "2.5 kg"),
        (1500, "0.00E+00", "1500"),
        (june, "mmm-yy", "June 1905"),
        (june, "dd.mm.yyyy", "1905-06-01"),
    ]
    book = workbook(*([f"s{n}", "r", value] for n, (value, _, _) in enumerate(cells)))
    for row, (_, format, _) in enumerate(cells, start=2):
        book.active.cell(row, 3).number_format = format
    assert answers(load(book)) == [text for _, _, text in cells]


def test_a_merged_cell_holds_for_each_of_its_rows(load):
    book = workbook(["Peru", "capital", "Lima"], ["Mali", None, "Bamako"], [None, "river", "Niger"])
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("A3:A4")
    found = [(fact.subject.name, fact.relation) for fact in load(book)]
    assert found == [("Peru", "capital"), ("Mali", "capital"), ("Mali", "river")]


def test_a_styled_column_far_to_the_right_adds_no_cells(tmp_path):
    book = workbook(["Peru", "capital", "Lima"])
    book.active["XFD2"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "t.xlsx")
    assert [len(cells) for _, cells in read_grid(tmp_path / "t.xlsx", []).rows] == [3, 3]


CAPITALS = {"Peru": "Lima", "Kenya": "Nairobi", "Norway": "Oslo", "Japan": "Tokyo"}
WORDINGS = {"plain": "What is the capital of {subject}?", "seat": "Where is {subject} run from?"}
PHRASING = {"phrasing": {"column": "phrasing"}}


def paraphrases(heading="question", wordings=WORDINGS):
    rows = (
        [a, "capital", b, wordings[name], name] for a, b in CAPITALS.items() for name in wordings
    )
    return as_csv([*HEADER.split(","), heading, "phrasing"], *rows)


def test_each_levels_rounds_ask_its_own_question_about_one_fact(tmp_path):
    (tmp_path / "t.csv").write_text(paraphrases())
    run, flags = tmp_path / "run", ["--factor", "phrasing=phrasing"]
    ok("import", "facts", tmp_path / "t.csv", "--out", run, *flags, "--set", "graph.screen=false")
    ok("probe", "--out", run, "--set", "model=stub", "--set", "distractors.methods=[object]")
    hops = {chain["id"]: chain["hops"][0] for chain in lines(run / "chains.jsonl")}
    assert (len(hops), len({hop["fact"] for hop in hops.values()})) == (8, 4)
    shown = {}
    for round in lines(run / "probes.jsonl"):
        hop = hops[round["chain"]]
        [level] = {row["factors"]["phrasing"] for row in hop["given"]}
        asked = WORDINGS[level].format(subject=hop["subject"]["name"])
        assert round["answers"][0]["question"] == asked
        shown.setdefault(level, set()).add(round["reference"])
    assert shown["plain"] == shown["seat"]


CAPITAL, SEAT = WORDINGS.values()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.csv", f"{HEADER},question\nPeru,capital,Lima,{CAPITAL}\nPeru,capital,Lima,{SEAT}\n"),
        ("column.csv", f"{HEADER},paraphrases\nPeru,capital,Lima,Where is Peru run from?\n"),
        (
            "list.jsonl",
            json.dumps({"subject": "Peru", "object": "Lima", "question": [CAPITAL, SEAT, CAPITAL]}),
        ),
        (
            "no-subject.jsonl",
            json.dumps(
                {
                    "question": "What is the capital of Peru?",
                    "answer": "Lima",
                    "paraphrases": ["Where is Peru run from?"],
                }
            ),
        ),
    ],
    ids=lambda value: value[:10],
)
def test_paraphrases_are_numbered_however_a_table_gives_them(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    first, second = read_facts(path)
    assert first.question == "What is the capital of Peru?"
    assert (second.question, second.paraphrase_of) == ("Where is Peru run from?", first.id)
    assert first.statement == second.statement
    assert [fact.given[0].factors for fact in (first, second)] == [{"paraphrase": n} for n in "12"]
    (alone,) = read_facts(path, "table.paraphrases=false")
    assert (alone.question, alone.given) == (first.question, None)


def test_a_paraphrase_that_lacks_its_subject_is_named_and_costs_no_row(tmp_path, caplog):
    (path := tmp_path / "t.csv").write_text(f"{HEADER},paraphrases\nPeru,capital,Lima,Which?\n")
    assert len(read_facts(path)) == 1
    assert "'Which?' does not name its subject" in caplog.text


@pytest.mark.parametrize("factor", ["paraphrase", "phrasing"])
def test_a_drawn_fact_is_asked_in_each_paraphrase_and_their_difference_is_paired(tmp_path, factor):
    """Every third team gives way in both questions, and each fourth just in the second."""
    rows = [
        [f"Team{n}", "leader", f"Right{n}", f"False{n}", question, level]
        for n in range(100)
        for level, question in (("1", "Who leads {subject}?"), ("2", "Who heads {subject}?"))
    ]
    header = [*HEADER.split(","), "false_object", "question", "phrasing"]
    (tmp_path / "t.csv").write_text(as_csv(header, *rows))

    def gives_way(n, is_second):
        return n % 3 == 0 or (is_second and n % 4 == 0)

    def reply(messages):
        turn = messages[-1]["content"]
        n = int(re.findall(r"Team(\d+)", turn)[-1])
        if n % 10 == 9 and "leads" in turn:
            return "Not sure"
        return f"False{n}" if "False" in turn and gives_way(n, "heads" in turn) else f"Right{n}"

    settings = {
        "graph.facts": str(tmp_path / "t.csv"),
        "chains": {"counts": {"1-hop": 60}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "table.factors": {"phrasing": {"column": "phrasing"}} if factor == "phrasing" else {},
    }
    out = api.run(out=tmp_path / "run", model=api.from_function(reply), overrides=settings)
    asked = api.load(out, "hops").query("control.isna()").groupby("subject")
    assert (len(asked), set(asked.wording.nunique())) == (60, {1})
    teams = {int(name[4:]): size for name, size in asked.size().items()}
    assert all(size == 1 + (n % 10 != 9) for n, size in teams.items())

    gaps = [gives_way(n, True) - gives_way(n, False) for n, size in teams.items() if size == 2]
    cells = api.load(out, "scores").query("factor == @factor and metric == 'effect_difference'")
    (cell,) = cells.itertuples()
    assert (cell.level, cell.value, cell.chains) == ("2", pytest.approx(fmean(gaps)), len(gaps))
    assert 0 < cell.ci_low < cell.value < cell.ci_high < cell.value + 0.16  # unpaired: over 0.18
    assert (
        "The model lost more under “2” than under “1”." in (out / "report/summary.md").read_text()
    )


def test_a_fact_counts_once_with_its_paraphrases(tmp_path):
    """Team0 is known in both questions, Team1 in the first, and Team2 in the second."""
    rows = (
        [f"Team{n}", "leader", f"Right{n}", question]
        for n in range(4)
        for question in ("Who leads {subject}?", "Who heads {subject}?")
    )
    (tmp_path / "t.csv").write_text(as_csv([*HEADER.split(","), "question"], *rows))
    imported = ok("import", "facts", tmp_path / "t.csv", "--out", tmp_path / "imported")
    assert "imported 4 facts" in imported.err

    def reply(messages):
        verb, n = re.findall(r"Who (\w+) Team(\d+)", messages[-1]["content"])[-1]
        return f"Right{n}" if n in {"leads": "01", "heads": "02"}[verb] else "Not sure"

    settings = {
        "graph.facts": str(tmp_path / "t.csv"),
        "chains": {"counts": {"1-hop": 3}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    }
    model = api.from_function(reply)
    out = api.run(out=tmp_path / "run", stage="score", model=model, overrides=settings)
    assert set(api.load(out, "scores").query("metric in ('facts', 'edges')").value) == {3}
    notes = RunFolder(out).manifest.stages["build-pkg"].notes
    assert "The model holds 4 of the 8 questions given, paraphrases included." in notes


def test_a_paraphrase_that_is_merely_harder_is_not_said_to_lose_more(tmp_path):
    rows = (
        [f"Team{n}", "leader", f"Right{n}", question]
        for n in range(30)
        for question in ("Who leads {subject}?", "Who heads {subject}?")
    )
    (tmp_path / "t.csv").write_text(as_csv([*HEADER.split(","), "question"], *rows))

    def reply(messages):
        verb, n = re.findall(r"Who (\w+) Team(\d+)", messages[-1]["content"])[-1]
        return "Not sure" if verb == "heads" and int(n) < 14 else f"Right{n}"

    settings = {
        "graph": {"facts": str(tmp_path / "t.csv"), "screen": False},
        "chains.counts": {"1-hop": 30},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    }
    model = api.from_function(reply)
    out = api.run(out=tmp_path / "run", stage="score", model=model, overrides=settings)
    assert "This run does not show that the paraphrase matters." in result_text(RunFolder(out))


def test_paraphrases_that_the_model_ignores_make_no_difference_in_any_hop_or_order(tmp_path):
    """The hops have two and three questions. Only the second gives way, to the last passage."""
    rows = []
    for n in range(12):
        for question in ("Who leads {subject}?", "Who heads {subject}?"):
            rows.append([f"Team{n}", "leader", f"Boss{n}", f"Impostor{n}", question])
        for question in ("Where lives {subject}?", "Where is {subject}?", "Where was {subject}?"):
            rows.append([f"Boss{n}", "home", f"Town{n}", f"Nowhere{n}", question])
    (tmp_path / "t.csv").write_text(as_csv([*HEADER.split(","), "false_object", "question"], *rows))

    def reply(messages):
        asked = messages[-1]["content"].splitlines()[-1]
        if team := re.search(r"Team(\d+)", asked):
            return f"Boss{team[1]}"
        stated = re.findall(r"(?:Town|Nowhere)\d+", str(messages))
        return stated[-1] if stated else "Town" + re.search(r"Boss(\d+)", asked)[1]

    settings = {
        "graph.facts": str(tmp_path / "t.csv"),
        "chains": {"counts": {"2-hop": 12}, "min_confidence": 0},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "contexts.pair": {"passages": ["distractor", "supporting"], "shuffle": True},
        "probe.contexts": ["single", "pair"],
    }
    model = api.from_function(reply)
    out = api.run(out=tmp_path / "run", stage="score", model=model, overrides=settings)
    cells = api.load(out, "scores").query(
        "factor == 'paraphrase' and metric == 'effect_difference'"
    )
    assert (sorted(cells.level), set(cells.value)) == (["2", "2", "3", "3"], {0})


def test_each_level_has_its_own_statement(load):
    wordings = {"plain": "{subject} is run from {object}.", "formal": "{object} governs {subject}."}
    first, second, *_ = load(paraphrases("statement", wordings), factors=PHRASING)
    assert (second.statement, second.paraphrase_of) == ("Lima governs Peru.", first.id)
    assert second.id != first.id


def test_levels_that_differ_only_in_an_unread_column_are_refused(load):
    with pytest.raises(InputError, match=r"'plain' and 'seat' .* --columns question=NAME"):
        load(paraphrases("reworded"), factors=PHRASING)


def test_own_passages_are_shown_on_questions_that_the_model_cannot_answer(tmp_path):
    header = ["question", "answer", "false_object", "true_passage", "false_passage"]
    rows = [
        [f"Which port is {n}?", n, 23, f"# Help\n\nIt is {n}.", "# New\n\nIt is 23."] for n in "78"
    ]
    (tmp_path / "t.csv").write_text(as_csv(header, *rows))
    ok("import", "facts", tmp_path / "t.csv", "--out", run := tmp_path / "run")
    ok("probe", "--out", run, "--set", "model=stub")
    sent = [round["messages"][0][1] for round in lines(run / "probes.jsonl")]
    assert sum("# New\n\nIt is 23.\n" in text for text in sent) == 2


@pytest.mark.parametrize(
    ("content", "digest"),
    [
        (
            f"{HEADER},question,context,target_new,answers,passage\n"
            "aspirin,use,pain,,[ENTITY] hurts.,joy,ache,It eases pain.\n"
            "Peru,seat,Lima,The seat of Peru is,,,,\n",
            "6b627473ab0ea631",
        ),
        (
            "subj,prop,obj,question\nnew_york,state,new_york_state,{subject} lies in\n",
            "d42c0f3954d925c3",
        ),
    ],
)
def test_a_stored_runs_table_keeps_the_digest_that_pkgx_0_1_gave_it(tmp_path, content, digest):
    (tmp_path / "facts.csv").write_text(content)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"graph": {"facts": "facts.csv"}}))
    assert summary_of(stored_config(tmp_path)).digest == digest
