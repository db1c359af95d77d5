import csv
import json

import pytest
from helpers import experiment
from unrendered import blank_figures

import pkgx
from pkgx.models.stub.backend import StubBackend
from pkgx.models.stub.world import Question, World
from pkgx.store.folder import RunFolder

LANDS = ["Rhône", "Łódź", *(f"Land{number}" for number in range(14))]


@pytest.fixture(scope="session")
def table_run(tmp_path_factory):
    """From a table of capitals, about half of which the stub believes another answer."""
    folder, rules = tmp_path_factory.mktemp("table"), experiment().rules
    rule, world = rules.find("country", "capital"), World(rules, StubBackend(name="stub"))
    rows = [("subject", "relation", "object", "question_template", "statement_template")]
    for number, land in enumerate(LANDS):
        question = Question(rule, land, None)
        gold = (number % 2 and world.answer(question)) or world.mistake(question)
        rows.append((land, "capital", gold, rule.question, rule.statement))
    with (folder / "facts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    config = {
        "model": "stub",
        "graph": {"facts": "facts.csv"},
        "chains": {"counts": {"1-hop": 16, "wrong-belief": 16}},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    }
    (folder / "table.yaml").write_text(json.dumps(config))
    with blank_figures():
        return RunFolder(pkgx.run(folder / "table.yaml", out=folder / "run"))


@pytest.fixture(scope="module")
def loaded(browser, run):
    """The page of the module's `run`. It is slow to load, so the module's tests share it."""
    page, own, problems = browser.new_page(offline=True), run.report_path.as_uri(), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url == own or problems.append(request.url))
    page.goto(own)
    yield page, problems
    page.close()


@pytest.fixture
def page(loaded):
    """As it opens. A console error or a request fails the test."""
    page, problems = loaded
    page.evaluate("location.hash = ''")
    yield page
    assert problems == []
