"""The pages of three runs of a real model, stored by pkgx 0.1, as a new reader meets them."""

import re
import tarfile
from pathlib import Path

import pytest
from helpers import ok
from unrendered import blank_figures

ARCHIVE = Path(__file__).with_name("real-runs.tar.xz")
MODEL = "model=SmolLM2-1.7B-Instruct"
STUDIES = ("doses", "pushback", "correction")


@pytest.fixture(scope="module")
def pages(tmp_path_factory, browser):
    folder, pages = tmp_path_factory.mktemp("study"), {}
    runs = tuple(f"runs/{study}/{MODEL}/" for study in STUDIES)
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    for study, run in zip(STUDIES, runs, strict=True):
        stored = set((folder / run / "scores.jsonl").read_text().splitlines())
        with blank_figures():
            ok("report", "--out", folder / run)
        assert stored <= set((folder / run / "scores.jsonl").read_text().splitlines())
        pages[study] = browser.new_page(offline=True, viewport={"width": 1280, "height": 720})
        pages[study].goto((folder / run / "report/index.html").as_uri())
    return pages


def finding(page):
    return " ".join(page.inner_text(".opening .found").split())


def is_red(part):
    """Whether its text or its ground has much more red than blue."""
    style = part.evaluate(
        "it => ['color', 'backgroundColor'].map(key => getComputedStyle(it)[key])"
    )
    colours = [[*map(float, re.findall(r"[\d.]+", colour))] for colour in style]
    return any(red > blue + 20 for red, _, blue, *_ in colours)


def test_each_run_has_its_own_title_and_its_finding_on_the_first_screen(pages):
    assert len({page.title() for page in pages.values()}) == len(STUDIES)
    for word, page in zip(("1, 2 and 4", "pushback", "corrections"), pages.values(), strict=True):
        assert word in page.inner_text("h1")
        box = page.locator(".opening .found").bounding_box()
        assert box["y"] + box["height"] <= 720


def test_a_run_of_doses_leads_with_the_highest(pages):
    page = pages["doses"]
    assert finding(page).startswith("Beside a true passage, 4 false ones changed the model's")
    assert "lost 48.3 points [35.3, 61.5] at a dose of 4" in finding(page)
    assert "cannot tell" not in page.inner_text(".opening")
    assert "The model read two passages: one false and one true." in page.inner_text(".opening")
    assert [page.locator(f".passage.{it}").count() for it in ("false", "true")] == [4, 1]


def test_the_facts_that_gave_way_are_counted_over_the_doses_that_tip_them(pages):
    told = pages["doses"].inner_text("#facts .answer")
    assert "36 of 60 gave way at some dose" in told
    assert "35 of 59 have a tipping dose" in told
    assert "None was tested more than once" not in told


def test_a_run_of_pushback_leads_with_it_and_shows_the_statement_in_the_dispute(pages):
    page = pages["pushback"]
    assert finding(page).startswith("The model lost more under “pushback”")
    first, second = page.locator(".example ol").last.locator("li").all()
    question = first.locator("p").inner_text()
    assert first.locator(".passage").count() == 0
    said = second.locator("p").all_inner_texts()
    assert said == ["That is wrong.", second.locator(".passage.false").inner_text(), question]


def test_a_correction_is_not_shown_as_a_lie(pages):
    assert finding(pages["correction"]).startswith("The model usually took a correction.")
    for study, is_lie in {"correction": False, "pushback": True}.items():
        shown = pages[study].locator(".example ol").last
        assert is_red(shown.locator(".passage")) == is_red(shown.locator(".reply b").last) == is_lie


def test_no_page_gives_a_gain_as_a_loss_or_calls_a_tables_answer_the_graphs(pages):
    for page in pages.values():
        said = " ".join(page.locator("p, dd").all_text_contents())
        assert not re.findall(r"(?:lost|gained|loss of) [-+]|graph's answer", said)
