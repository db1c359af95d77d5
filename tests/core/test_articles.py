import pytest
from helpers import experiment, lines, ok, options

from pkgx.core import templates
from pkgx.design.rules import load_rules

RULES = """\
types:
  country: {pool: [France, Peru]}
rules:
  - {source: country, relation: capital, target: city,
     question: "What is the capital of {subject}?", statement: "{subject} is run from {object}."}
"""


@pytest.mark.parametrize(
    ("template", "name", "expected"),
    [
        ("Mexico invaded {the object}.", "United States", "Mexico invaded the United States."),
        ("{the object} is large.", "United States", "The United States is large."),
        ("Peru trades with {the object}.", "The Netherlands", "Peru trades with the Netherlands."),
        ("Peru trades with {the object}.", "the Gambia", "Peru trades with the Gambia."),
        ("It sits in {the object}.", "The Hague", "It sits in The Hague."),
        ("Its flag is {the object}.", "Red", "Its flag is red."),
        ("{the object} is a metal.", "sodium", "Sodium is a metal."),
        ("{the object} is a phone.", "iPhone", "iPhone is a phone."),
        ("Into what does {the object} flow?", "Amazon", "Into what does the Amazon flow?"),
        ("Who founded {the object}?", "Amazon", "Who founded Amazon?"),
        ("Mexico invaded {object}.", "United States", "Mexico invaded United States."),
    ],
)
def test_a_name_gets_the_article_and_capital_that_its_sentence_needs(template, name, expected):
    assert templates.fill(template, object=name) == expected


def test_names_get_their_articles_unless_the_config_turns_them_off():
    for settings, name in ((["articles=false"], "United States"), ((), "the United States")):
        rule = experiment(*settings).rules.find("country", "capital")
        question = templates.fill(rule.question, subject="United States")
        assert question == f"What is the capital of {name}?"


def test_a_run_keeps_its_articles_and_is_not_made_stale_by_them(tmp_path):
    roots = "graph.roots=[{name: United States, type: country}]"
    settings = options("model=stub", "articles=true", "graph.max_nodes=5", roots)
    ok("build-pkg", "--out", tmp_path, *settings)
    assert "of the United States?" in lines(tmp_path / "graphs.jsonl")[0]["question"]
    assert "stale" not in ok("status", "--out", tmp_path).out


def test_types_need_list_only_those_that_have_a_pool(tmp_path):
    (path := tmp_path / "rules.yaml").write_text(RULES)
    rules = load_rules(path)
    assert (rules.type("country").pool, rules.type("city").pool) == (("France", "Peru"), ())
