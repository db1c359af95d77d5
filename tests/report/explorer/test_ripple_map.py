"""The map of a planted statement, in headless Chromium."""

import pytest
from following import follow_every_estimate, shown_ids
from unrendered import blank_figures

import pkgx
from pkgx.core.records import Round
from pkgx.store.folder import RunFolder

playwright = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = [
        "model={name: stub, leak: {subject: 0.95}, follow_indirect: 0}",
        "graph.roots=[{name: France, type: country}, {name: <b>Peru, type: country}]",
        "chains.counts={1-hop: 12}",
        "probe.protocols=[hop-by-hop, ripple]",
    ]
    with blank_figures():
        return RunFolder(
            pkgx.run("ripple", out=tmp_path_factory.mktemp("ripple"), overrides=settings)
        )


def planted_with(run, page):
    chosen = page.input_value("#ripple-choice")
    return [round for round in run.read(Round) if round.pair and round.distractor == chosen]


def test_every_estimate_leads_to_its_rounds(page):
    assert page.locator("#ripple td.ours").count() > 20
    assert page.locator("#ripple td.ours:not(:has(a))").count() == 0
    assert follow_every_estimate(page)


def test_each_asked_fact_is_an_edge_whose_colour_is_its_shift(page, run):
    in_all = 0
    for index in range(12):
        page.select_option("#ripple-choice", index=index)
        rounds = planted_with(run, page)
        levels = [round.factors["neighbour"] for round in rounds if not round.control]
        assert page.locator("#ripple-frame a line").count() == len(levels)
        assert page.locator("#ripple-facts li").count() == len(levels)
        true = {r.chain: r.expected_logprob for r in rounds if r.control == "supporting"}
        fallen = sum(r.expected_logprob < true[r.chain] - 2 for r in rounds if not r.control)
        assert page.locator("#ripple-frame line.fallen").count() == fallen
        in_all += fallen
        assert page.inner_text("#ripple-facts h3") == rounds[0].reference
    assert in_all > 12
    assert page.locator("#ripple b b, #ripple option b").count() == 0


def test_the_keyboard_goes_from_a_statement_to_a_fact_to_its_rounds_and_back(page, run):
    page.focus("#ripple-choice")
    first = page.input_value("#ripple-choice")
    for key in ("ArrowDown", "Tab", "Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert page.input_value("#ripple-choice") != first
    link = page.locator("#ripple-facts a").nth(2)
    playwright.expect(link).to_be_focused()
    question = page.locator("#ripple-facts li div").nth(2).inner_text()

    page.keyboard.press("Enter")
    own = [r for r in planted_with(run, page) if question.startswith(r.answers[0].question)]
    assert set(shown_ids(page)) == {round.id for round in own if round.control != "supporting"}
    passages = page.locator("article").first.locator("blockquote").all_inner_texts()
    assert passages == [round.reference for round in own[:2]]
    playwright.expect(page.locator("article").first).to_be_in_viewport()

    page.go_back()
    playwright.expect(link).to_be_focused()
    page.reload()
    assert page.input_value("#ripple-choice") == own[0].distractor
