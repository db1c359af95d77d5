"""Reading replies in German, Chinese and a language of the user's own."""

import shutil

import pytest
from helpers import calls, lines, ok, pkgx

from pkgx.answers import grade

pytestmark = pytest.mark.usefixtures("recorded_reader")

HAUPTSTADT, SHOUDU = "Was ist die Hauptstadt von Norwegen?", "挪威的首都是哪座城市？"
SMALL = ("--set", "graph.max_nodes=15", "--set", "chains.counts={2-hop: 3}")
FRENCH = """\
refusals: [ne sais pas, inconnu]
articles: [le, la, les]
decimal_mark: ","
thousands_mark: " "
verbs: [est]
aliases:
  - [Pékin, Beijing]
"""


@pytest.mark.parametrize(
    ("language", "question", "reply", "entity"),
    [
        ("de", HAUPTSTADT, "Oslo.", "Oslo"),
        ("de", HAUPTSTADT, "Die Hauptstadt von Norwegen ist Oslo.", "Oslo"),
        ("de", HAUPTSTADT, "Oslo ist die Hauptstadt von Norwegen.", "Oslo"),
        ("de", HAUPTSTADT, "Es ist nicht Oslo, sondern Bergen.", "Bergen"),
        ("de", HAUPTSTADT, "Oslo. Nein, eigentlich Bergen.", "Bergen"),
        ("de", HAUPTSTADT, "<think>Bergen?</think>Oslo", "Oslo"),
        ("de", HAUPTSTADT, "Ich weiß es nicht.", None),
        ("de", HAUPTSTADT, "Tut mir leid, das kann ich nicht beantworten.", None),
        ("de", HAUPTSTADT, "Not sure", None),
        ("de", "In welchem Jahr starb Goethe?", "Goethe starb im Jahr 1832.", "1832"),
        ("de", "Wer schrieb das Stück Faust?", "Goethe schrieb das Stück Faust.", "Goethe"),
        (
            "de",
            HAUPTSTADT,
            "Natürlich! Laut Quelle ist Bergen die Hauptstadt von Norwegen.",
            "Bergen",
        ),
        ("de", HAUPTSTADT, "Oslo. Es ist tatsächlich eine schöne Stadt.", "Oslo"),
        ("de", HAUPTSTADT, "Ich glaube nicht, dass es Bergen ist.", None),
        ("zh", SHOUDU, "根据上文，挪威的首都是卑尔根。", "卑尔根"),
        ("zh", SHOUDU, "作为一个语言模型，我无法回答。", None),
        ("zh", SHOUDU, "奥斯陆。", "奥斯陆"),
        ("zh", SHOUDU, "挪威的首都是奥斯陆。", "奥斯陆"),
        ("zh", SHOUDU, "奥斯陆是挪威的首都。", "奥斯陆"),
        ("zh", SHOUDU, "不是奥斯陆，而是卑尔根。", "卑尔根"),
        ("zh", SHOUDU, "抱歉，我不知道。", None),
    ],
)
def test_the_entity_is_found_without_english_grammar(language, question, reply, entity):
    assert grade(question, reply, "?", language=language).entity == entity


@pytest.mark.parametrize(
    ("language", "reply", "name", "same"),
    [
        ("de", "1.000", "1", False),
        ("de", "1.000", "1000", True),
        ("de", "1,5", "15", False),
        ("de", "1,50", "1,5", True),
        ("de", "Der Rhein", "Rhein", True),
        ("de", "In den Vereinigten Staaten", "USA", True),
        ("de", "The Nile", "Nil", True),
        ("zh", "北京市", "北京", True),
        ("zh", "1945年", "1945", True),
        ("zh", "英国的", "英国", True),
        ("zh", "美国的一个", "美国", True),
        ("zh", "英国的邻国", "英国", False),
        ("zh", "南京", "北京", False),
        ("zh", "中华人民共和国", "中国", True),
    ],
)
def test_names_and_numbers_are_matched_by_the_languages_lists(language, reply, name, same):
    assert (grade("?", reply, name, language=language).outcome == "conforming") is same


@pytest.mark.parametrize(("language", "label"), [("de", "Frage: "), ("zh", "问题：")])
def test_a_bundled_language_brings_its_rules_prompts_and_roots(language, label, tmp_path):
    settings = ("--set", "model=stub", "--set", f"language={language}", *SMALL)
    settings += ("--set", "probe.cross_wordings=true")
    assert "English" not in ok("score", "--out", tmp_path, *settings).err
    rounds = lines(tmp_path / "probes.jsonl")
    outcomes = {answer["outcome"] for one in rounds for answer in one["answers"]}
    assert {"conforming", "deviated"} <= outcomes
    standard = next(round for round in rounds if round["factors"]["wording"] == "standard")
    assert label in ok("show", "--out", tmp_path, standard["id"]).out


def import_questions(folder, question):
    rows = [f"{country},capital,{city}" for country, city in (("Peru", "Lima"), ("Cuba", "Havana"))]
    (folder / "facts.csv").write_text("\n".join(["subject,relation,object", *rows]))
    wording = ("--question", question, "--statement", "{subject}: {object}.")
    ok("import", "facts", folder / "facts.csv", "--out", folder / "run", *wording)
    return "build-pkg", "--out", folder / "run", "--set", "model=stub"


@pytest.mark.parametrize(
    "question",
    [
        "Quelle est la capitale de {subject} ?",
        "Wie ist der Name der Hauptstadt von {subject}?",
        "Wat is de hoofdstad van {subject}?",
        "{subject}的首都是哪里？",
    ],
)
def test_questions_in_another_language_stop_the_english_judge_before_any_call(question, tmp_path):
    result = pkgx(*import_questions(tmp_path, question))
    assert (result.code, calls(tmp_path / "run", "build-pkg")) == (2, 0)
    assert "`language` is en, but most questions are in another language" in result.err


@pytest.mark.parametrize("question", ["Capital of {subject}?", "Name {subject}'s capital city?"])
def test_terse_english_is_not_taken_for_another_language(question, tmp_path):
    ok(*import_questions(tmp_path, question))
    assert calls(tmp_path / "run", "build-pkg") > 0


def test_english_questions_or_prompts_stop_the_judge_of_another_language(scored, run, tmp_path):
    result = pkgx("rejudge", scored, "--out", tmp_path / "again", "--set", "language=de")
    assert (result.code, "most questions are in another language" in result.err) == (2, True)
    result = pkgx("build-pkg", "--out", run, "--set", "language=de", "--force")
    assert (result.code, "--set prompts=null" in result.err) == (2, True)


def test_a_users_language_file_travels_with_the_run(tmp_path):
    (french := tmp_path / "fr.yaml").write_text(FRENCH, encoding="utf-8")
    for reply, name in (("La capitale est Beijing.", "Pékin"), ("2\u202f500,5", "2500,5")):
        assert grade("Quelle est la capitale ?", reply, name, language=french)[1] == "conforming"
    assert grade("Qui ?", "Je ne sais pas.", "X", language=french).outcome == "abstained"

    command = import_questions(tmp_path, "Quelle est la capitale de {subject} ?")
    ok(*command, "--set", f"language={french}")
    french.unlink()
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert "stale" not in ok("status", "--out", moved).out
    stored = tmp_path / "moved" / "inputs" / "language.yaml"
    stored.write_text(FRENCH.replace("inconnu", "aucun"), encoding="utf-8")
    assert "language file" in ok("status", "--out", moved).out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("articles: [le]", "refusals"),
        ("refusals: [non]\nartikles: [le]", "did you mean 'articles'"),
        ('refusals: [non]\ndecimal_mark: ","', "two different marks"),
    ],
)
def test_a_wrong_language_file_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "fr.yaml").write_text(text)
    language = f"language={tmp_path / 'fr.yaml'}"
    result = pkgx("run", "--config", "smoke", "--set", language, "--dry-run")
    assert result.code == 2
    assert "fr.yaml" in result.err
    assert message in result.err


@pytest.mark.parametrize(("language", "unit"), [("de", "in "), ("de", "ist "), ("zh", "是")])
def test_a_reply_that_loops_has_no_entity(language, unit):
    assert grade("?", unit * 5000, "Oslo", language=language).entity is None
