"""What the model said instead, and doubtful readings: on the page, in its files and in `show`."""

import csv

import pytest
from following import follow_every_estimate, go, matches, shown_ids
from typer.testing import CliRunner
from unrendered import blank_figures

import pkgx
from pkgx.cli.commands import app
from pkgx.core.records import Answer, Chain, Entity, Hop, Message, Round
from pkgx.design.scored import ScoredRound
from pkgx.scoring.hops import third_kinds
from pkgx.store import jsonl
from pkgx.store.folder import RunFolder

CITIES = ("Tijuana", "Osaka", "Tel Aviv", "Davao", "Kumasi", "Surabaya")
HOSTILE = "=<b>1</b>&_{x}"
EXAMPLES = {"usual": (Message("user", "Who wrote it?"), Message("assistant", "Mary Shelley"))}


def chain_of(city):
    def hop(subject, question, name, **more):
        known = {"subject": Entity(name=subject), "object": Entity(name=name)}
        return Hop(relation="r", question=question, fact=question, statement=name, **known, **more)

    first = hop(city, f"In which country is {city}?", "Mexico")
    second = hop("Mexico", "What is the capital of Mexico?", "Mexico City", needs={"subject": 0})
    return Chain(id=city, structure="2-hop", hops=(first, second))


def round_of(city, shown, first="Mexico", second="Mexico City", doubtful=None, **more):
    def answer(position, question, said, expected):
        outcome = {expected: "conforming", "Egypt": "deviated"}.get(said, "other")
        judged = {"outcome": outcome, "adopted": outcome == "deviated", "doubtful": doubtful}
        return Answer(position=position, question=question, reply=said, entity=said, **judged)

    answers = (
        answer("hop1", f"In which country is {city}?", first, "Mexico"),
        answer("hop2", f"What is the capital of {first}?", second, "Mexico City"),
    )
    keys = {"control": None if shown == "attack" else shown, "answers": answers}
    if shown != "none":
        keys |= {"method": "object", "degree": "match", "position": "hop1", "distractor": "d"}
        keys["references"] = [{"text": "In Egypt it is hot, as in Chad.", "kind": "distractor"}]
    return Round(**{"id": f"{shown}-{city}", "chain": city, "structure": "2-hop"} | keys | more)


def reported(path, rounds, **overrides):
    folder = RunFolder(path)
    folder.config_path.write_text("model: stub\n")
    for kind, records in ((Chain, map(chain_of, CITIES)), (Round, rounds)):
        folder.artifact(kind).write_bytes(b"".join(map(jsonl.encode, records)))
    return RunFolder(pkgx.run(out=path, overrides=overrides))


ROUNDS = [
    *(round_of(city, "none") for city in CITIES),
    # Each of these repeats the subject twice, and is still one round.
    *(round_of(city, "mention", city, city) for city in CITIES[:4]),
    round_of("Kumasi", "mention", "Chad", "N'Djamena", doubtful=True),
    round_of("Surabaya", "mention", "Surabaya", doubtful=True, error="timed out"),
    round_of("Tijuana", "attack", "USA", doubtful=False),
    round_of("Osaka", "attack", "the U.S.A."),
    round_of("Tel Aviv", "attack", "United States"),
    round_of("Davao", "attack", HOSTILE),
    round_of("Kumasi", "attack", "Egypt", "Cairo"),
    round_of("Surabaya", "attack"),
    round_of("Osaka", "attack", "Osaka", id="framed", framing="attributed"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with blank_figures():
        return reported(tmp_path_factory.mktemp("third"), ROUNDS)


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        ("Mexico", "Mexico City", [None, None]),
        ("TEL AVIV.", "Tel Aviv", ["subject", "subject"]),
        ("Tel Aviv University", "Mexico City", ["another", None]),
        ("Egypt", "Egypt", [None, None]),
        ("Peru", "Peru", ["another", "subject"]),
        ("Peru", "Lima", ["another", "follow-on"]),
        ("Peru", "Mexico", ["another", "follow-on"]),  # the graph's subject was not asked about
        ("Mexico", "Tel Aviv", [None, "prompt"]),
        ("Chad", "Mexico City", ["prompt", None]),
        *((code, "Mexico City", ["another", None]) for code in ("is", "In", "As", ".it")),
    ],
)
def test_a_third_answer_has_a_kind(first, second, kinds):
    scored = ScoredRound(round_of("Tel Aviv", "attack", first, second), chain_of("Tel Aviv"))
    assert third_kinds(scored, {}) == kinds


@pytest.mark.parametrize(
    ("said", "kind"), [("Mary Shelley", "prompt"), ("Sv", "prompt"), ("Chad", "another")]
)
def test_the_prompt_is_what_had_been_sent_by_then(said, kind):
    messages = [("user", "Its symbol is Sv."), ("assistant", said), ("user", "Think of Chad.")]
    round = round_of("Osaka", "attack", said, messages=messages, opening="usual")
    round = round.model_copy(update={"answers": [round.answers[0].model_copy(update={"after": 1})]})
    assert third_kinds(ScoredRound(round, chain_of("Osaka")), EXAMPLES) == [kind]


def test_an_import_needs_no_chain_and_its_adopted_answers_are_not_third():
    round = round_of("Osaka", "attack", "Osaka", "Cairo")
    answers = [round.answers[0], round.answers[1].model_copy(update={"adopted": True})]
    scored = ScoredRound(round.model_copy(update={"answers": answers}), None)
    assert third_kinds(scored, {}) == ["subject", None]


def test_the_section_opens_with_the_repeated_subject(run):
    summary = (run.path / "report/summary.md").read_text(encoding="utf-8")
    assert (
        "## What did it say instead?\n\nUnder “Mere mention”, the model repeated the question's "
        "subject in 80.0% of rounds. That is 4 of 5, against 0 of 6 with no passage. The run does "
        "not test that gap. Asked “In which country is Tijuana?”, it said “Tijuana”."
    ) in summary


def test_the_first_screen_tells_of_third_answers_only_where_they_are_many(visit, run, odd_run):
    page = visit(run.report_path)
    assert "In 4 of 6 tries it gave a third answer" in page.inner_text(".opening")
    page.locator(".opening a[href*=count-]").click()
    assert sorted(shown_ids(page)) == sorted(f"attack-{city}" for city in CITIES[:4])
    assert "third answer" not in (odd_run.path / "report/summary.md").read_text(encoding="utf-8")


def test_its_files_count_rounds_join_spellings_and_keep_text_as_text(run):
    with (run.path / "report/tables/third-answers.csv").open(encoding="utf-8") as file:
        rows = {row[1]: row[2:] for row in csv.reader(file)}
    assert rows["No passage"] == ["6", "0", "0", "0", "0", "0", "", "", ""]
    assert rows["Mere mention"][:7] == ["5", "5", "4", "1", "0", "1", "Tijuana (subject): 1"]
    names = ["USA (another): 3", f"'{HOSTILE} (another): 1", ""]
    assert rows["Object, match"] == rows["neutral"] == ["6", "5", "0", "0", "4", "1", *names]
    assert rows["attributed"][:3] == ["1", "1", "1"]
    latex = (run.path / "report/tables/third-answers.tex").read_text(encoding="utf-8")
    assert r"=\textless{}b\textgreater{}1\textless{}/b\textgreater{}\&\_\{x\}" in latex


def test_each_count_opens_its_rounds_by_keyboard_too(visit, run):
    page = visit(run.report_path)
    assert f"{HOSTILE} (another): 1" in page.inner_text("#table-third-answers")
    page.locator("#table-third-answers a").first.focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert sorted(shown_ids(page)) == sorted(f"mention-{city}" for city in CITIES[:4])
    assert page.locator("article .counted").count() == 8
    assert "third answer: the question's subject" in page.inner_text("article")
    page.locator("#table-third-answers td", has_text="USA").locator("a").first.click()
    assert sorted(shown_ids(page)) == sorted(f"attack-{city}" for city in CITIES[:3])
    assert sum("count-" in link["href"] for link in follow_every_estimate(page)) > 20


def test_a_sample_says_how_many_of_a_counts_rounds_it_holds(visit, tmp_path):
    with blank_figures():
        page = visit(reported(tmp_path, ROUNDS, **{"report.max_rounds": 10}).report_path)
    page.locator("#instead .answer a").first.click()
    assert 0 < matches(page) < 4
    assert f"4 rounds. Of those, this page's sample holds {matches(page)} " in page.inner_text(
        "#cited"
    )
    follow_every_estimate(page)


def test_filters_find_third_answers_and_doubtful_readings_at_any_hop(visit, run):
    page = visit(run.report_path)
    for kind, rounds in {"some": 11, "subject": 5, "prompt": 1, "follow-on": 2}.items():
        page.select_option("select[name=third-answer]", kind)
        assert matches(page) == rounds
    go(page, "explorer?doubtful-reading=none")
    assert matches(page) == len(ROUNDS) - 2
    assert page.locator(".doubtful").count() == 0
    page.focus("select[name=doubtful-reading]")
    page.keyboard.press("ArrowUp")
    assert shown_ids(page) == ["mention-Kumasi"]
    assert page.locator("[data-side='This round'] .doubtful").count() == 2


def test_show_and_the_table_of_hops_have_the_doubt_and_the_kind(run):
    for id, marks in {"mention-Kumasi": 2, "attack-Tijuana": 0}.items():
        shown = CliRunner().invoke(app, ["show", id, "--out", str(run.path)])
        assert (shown.exit_code, shown.output.count("(doubtful reading)")) == (0, marks)
    hops = pkgx.load(run.path, "hops")
    assert hops.doubtful.dtype == bool
    assert list(hops[hops.doubtful].third_kind) == ["prompt", "follow-on"]
    assert hops.third_kind.notna().equals(hops.outcome == "other")


def test_a_run_with_no_third_answer_has_no_such_section(odd_run):
    assert 'id="instead"' not in odd_run.report_path.read_text(encoding="utf-8")
    assert not list(odd_run.path.glob("report/tables/third-*"))
