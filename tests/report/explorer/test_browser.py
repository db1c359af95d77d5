"""The page in headless Chromium. Every test also fails on a console error or a request."""

import re
from urllib.parse import quote

import pytest
from following import follow_every_estimate, go, matches, shown_ids
from unrendered import blank_figures

import pkgx
from pkgx.core.records import Chain, Fact, Round
from pkgx.core.terminal import printable

playwright = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def run(stub_run):
    return stub_run


def view(page):
    """All that the graph and the transcripts show."""
    values = page.locator("select, input").evaluate_all(
        "all => all.map((control) => control.value)"
    )
    return [values, *(page.inner_text(part) for part in ("#entity", "#explorer"))]


def test_filters_narrow_the_transcripts(page, stub_run):
    wanted = {"structure": "2-hop", "method": "object", "degree": "match", "position": "hop2"}
    wanted |= {"format": "sentence", "framing": "neutral"}
    for name, value in (wanted | {"outcome": "deviated"}).items():
        page.select_option(f"select[name={name}]", value)
    expected = [
        round.id
        for round in stub_run.read(Round)
        if wanted.items() <= vars(round).items() and round.answers[-1].outcome == "deviated"
    ]
    assert expected
    assert page.locator("article code").all_inner_texts() == sorted(expected)


def test_a_click_on_a_cell_shows_its_rounds_beside_their_controls(page, stub_run):
    cell = page.locator("#table-headline tr", has_text="Object, match").locator("a").first
    cell.click()
    assert matches(page) == int(re.search(r"n\s(\d+)", cell.inner_text())[1])
    playwright.expect(page.locator("article").first).to_be_in_viewport()

    rounds = {round.id: round for round in stub_run.read(Round)}
    shown = rounds[page.inner_text("article code")]
    control = next(
        round
        for round in rounds.values()
        if (round.chain, round.control, round.framing) == (shown.chain, "none", "neutral")
    )
    article = page.locator("article").first
    assert article.locator("blockquote").inner_text() == shown.reference
    for side, round in (("This round", shown), ("Control: No passage", control)):
        replies = article.locator(f"[data-side='{side}'] .reply").all_inner_texts()
        assert replies == [answer.reply for answer in round.answers]


def test_every_estimate_of_framings_pools_and_findings_leads_to_its_n(page):
    assert page.locator(".findings td.ours:not(:has(a))").count() == 0
    assert len(follow_every_estimate(page)) > 300


def test_a_view_comes_back_after_reload_back_and_forward_and_in_a_new_tab(page, browser):
    steps = (
        lambda: page.locator("#table-headline a[href*=estimate]").nth(5).click(),
        lambda: page.select_option("select[name=position]", "hop1"),
        lambda: page.locator("input[name=text]").press_sequentially("the capital"),
        lambda: page.locator("#entity a[href*=node]").first.click(),
        lambda: page.click("#filters a"),
        lambda: page.click("#more"),
        lambda: page.click("article code"),
    )
    views = [view(page)]
    for step in steps:
        step()
        assert view(page) not in views
        views.append(view(page))
    assert matches(page) == 1
    for expected in reversed(views[:-1]):
        page.go_back()
        assert view(page) == expected
    for expected in views[1:5]:
        page.go_forward()
        assert view(page) == expected
    page.reload()
    assert view(page) == views[4]

    tab = browser.new_page(offline=True)
    tab.goto(page.url)
    assert view(tab) == views[4]
    playwright.expect(tab.locator("#graph h2")).to_be_in_viewport()
    tab.close()


def test_back_returns_to_the_estimate_and_plain_anchors_still_work(page):
    link = page.locator("#table-gave-way-relations a[href*=estimate]").first
    link.click()
    playwright.expect(link).not_to_be_in_viewport()
    page.go_back()
    playwright.expect(link).to_be_in_viewport()
    page.click("nav a[href='#graph']")
    playwright.expect(page.locator("#graph h2")).to_be_in_viewport()


def test_an_unknown_value_in_the_address_stays_text_and_matches_nothing(visit, odd_run):
    page = visit(odd_run.report_path)
    for value in ("<img src=x onerror=alert(1)>", "__proto__"):
        for key in ("estimate", "round", "fact", "attacks-on", "method", "constructor", value):
            go(page, f"explorer?{quote(key, safe='')}={quote(value)}")
            assert matches(page) == 0
            assert f"“{value}”, which matches nothing" in page.inner_text("#cited")
        for key in ("graph", "node", "extent", "zoom", "colour"):
            go(page, f"graph?{key}={quote(value)}")
            assert f"“{value}”, which matches nothing" in page.inner_text("#entity")
    go(page, "explorer?text=%E0%A4%A&shown=-1")
    assert matches(page) == 0


def test_search_finds_the_round_in_which_an_answer_was_displaced(page, stub_run):
    chains = {chain.id: chain for chain in stub_run.read(Chain)}
    round, name = next(
        (round, name)
        for round in stub_run.read(Round)
        if round.method == "object" and round.answers[-1].adopted
        if (name := chains[round.chain].hops[-1].object.name) not in round.model_dump_json()
    )
    go(page, f"explorer?round={round.id}")
    page.fill("input[name=text]", name.upper())
    assert shown_ids(page) == [round.id]


def test_search_covers_the_control_beside_a_round(page, stub_run):
    rounds = list(stub_run.read(Round))
    controls = {(round.chain, round.framing): round for round in rounds if round.control == "none"}
    round, question = next(
        (round, question)
        for round in rounds
        if round.method
        if (question := controls[round.chain, round.framing].answers[-1].question)
        not in [answer.question for answer in round.answers]
    )
    go(page, f"explorer?round={round.id}&text=%22{quote(question)}%22")
    assert shown_ids(page) == [round.id]


def test_the_graph_works_by_keyboard_with_few_tab_stops(page):
    page.fill("#entity-search", "a")
    found = int(page.inner_text("#entity h3").split()[0])
    assert found > page.locator("#found li").count() == 30
    assert "Only the first 30 are listed" in page.inner_text("#entity")
    stops = "all => all.filter((element) => element.tabIndex >= 0).length"
    assert page.locator("#graph *").evaluate_all(stops) < 10

    second = page.locator("#found a").nth(1).inner_text()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#entity h3").startswith(second)
    page.keyboard.press("ArrowDown")
    assert page.locator("#entity a:focus").count() == 1


def test_the_graph_opens_on_a_few_entities_around_a_fact_that_gave_way(page):
    assert "gave way in" in page.locator("#entity li").first.inner_text()
    assert page.locator("#graph-picture line.own.fallen").count()
    assert 1 < page.locator("#graph-picture circle").count() <= 20
    page.select_option("#graph-extent", "whole")
    assert page.locator("#graph-picture circle").count() > 20


def test_an_entity_is_found_with_its_facts_and_confidences(page, stub_run):
    fact = [fact for fact in stub_run.read(Fact) if fact.held][-1]
    page.fill("#entity-search", fact.subject.name.upper())
    page.press("#entity-search", "Enter")
    shown = page.locator("#entity li", has_text=fact.question).inner_text()
    assert fact.objects[0].name in shown
    assert f"{fact.confidence:.1%}" in shown


def test_odd_names_stay_text(visit, odd_run, odd_names):
    page = visit(odd_run.report_path)
    visible = list(map(printable, odd_names))
    page.select_option("select[name=framing]", "neutral")
    page.select_option("select[name=outcome]", "scored")
    assert page.locator("#explorer .reply").all_inner_texts()[1:] == visible
    assert page.locator("#graph-choice option").all_inner_texts() == visible
    for name in visible:
        page.locator("#table-factor-framing tr", has_text=name).locator("a").first.click()
        assert matches(page) == len(odd_names)


def test_the_page_does_not_scroll_sideways_on_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size(size)


def test_a_sample_says_so(visit, odd_run, copy_of):
    copy = copy_of(odd_run)
    with blank_figures():
        pkgx.run(out=copy.path, overrides={"report.max_rounds": 20})
    page = visit(copy.report_path)
    assert 0 < matches(page) <= 20
    assert f"a sample: {matches(page)} of 74 rounds" in page.inner_text("#sample")
    page.locator("#table-headline a[href*=estimate]").first.click()
    assert f"this page's sample holds {matches(page)} round" in page.inner_text("#cited")
    assert follow_every_estimate(page)
