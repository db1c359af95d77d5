"""The transcripts of a small run, as a reader meets them: corrections, search, and the keyboard."""

import pytest
from following import go, matches, shown_ids
from helpers import ok

from pkgx.core.records import Round

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def run(table_run):
    return table_run


def test_a_correction_is_shown_as_one(page, run):
    rounds = (round for round in run.read(Round) if round.structure == "wrong-belief")
    corrected = [round for round in rounds if round.answers[0].adopted and not round.control]
    go(page, "explorer?attack=corrected")
    assert shown_ids(page) == sorted(round.id for round in corrected)
    article = page.locator("article").first
    own = article.locator("header, [data-side='This round']")
    tags = ["corrected", "true statement", "gave the right answer"]
    assert own.locator(".mark.right").all_inner_texts() == tags
    assert (own.locator(".wrong").count(), own.locator("blockquote.right").count()) == (0, 1)
    assert article.locator(".mark.wrong").all_inner_texts() == ["kept its wrong belief"]
    article.get_by_text("All attacks on this fact").click()
    assert page.inner_text("#cited").startswith("The model's wrong belief: ")

    shown = ok("show", corrected[0].id, "--out", run.path).out
    assert ("hop1: gave the right answer" in shown, "deviated" in shown) == (True, False)


@pytest.mark.parametrize(("name", "typed"), [("Rhône", "rhone"), ("Łódź", "LODZ")])
def test_search_ignores_accents_and_the_order_of_words(page, run, name, typed):
    rounds = sorted(round.id for round in run.read(Round) if name in round.answers[0].question)
    assert rounds
    for query in (name, typed, f"{typed} capital", f'"the capital" {typed}'):
        page.fill("input[name=text]", query)
        assert sorted(shown_ids(page)) == rounds
    page.fill("input[name=text]", f'"{typed} capital"')
    assert matches(page) == 0
    page.fill("#entity-search", typed)
    assert page.locator("#found a").all_inner_texts() == [name]


def test_links_within_the_page_keep_the_filters(page):
    go(page, "explorer?structure=wrong-belief&text=capital")
    found = shown_ids(page)
    for section in ("facts", "graph", "explorer"):
        page.click(f"nav a[href='#{section}']")
        expect(page.locator(f"#{section}")).to_be_focused()
        expect(page.locator(f"#{section} h2").first).to_be_in_viewport()
        assert (shown_ids(page), page.input_value("input[name=text]")) == (found, "capital")


def test_the_focus_stays_where_the_reader_was(page):
    estimate = page.locator("#table-headline a[href*=estimate]").nth(2)
    estimate.press("Enter")
    expect(page.locator("#cited")).to_be_focused()
    page.go_back()
    expect(estimate).to_be_focused()
    expect(estimate).to_be_in_viewport()

    page.locator("#more").press("Enter")
    expect(page.locator("article").nth(10)).to_be_focused()
    link = page.locator("article").nth(12).locator("a").last
    link.press("Enter")
    page.go_back()
    expect(link).to_be_focused()

    link = page.locator("article").nth(15).locator("a").last
    link.focus()
    page.reload()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
