"""The page as a document: its first screen, order, downloads, keyboard, contrast and fonts."""

import re
import shutil
from base64 import b64decode

import pytest
from reports import contents

import pkgx
from pkgx.core import progress

# WCAG's ratio for each text, against the nearest background behind it.
CONTRASTS = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    const light = (rgb) => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, at) => sum + weight * linear(rgb[at] / 255), 0.05);
    const behind = (element) => {
        const colour = channels(getComputedStyle(element).backgroundColor);
        return colour[3] === 0 ? behind(element.parentElement) : colour;
    };
    const hasText = (one) => [...one.childNodes].some((it) => it.nodeType === 3 && it.data.trim());
    return [...document.querySelectorAll("body :not(script)")].filter(hasText).map((one) => {
        const pair = [channels(getComputedStyle(one).color), behind(one)].map(light);
        return [Math.max(...pair) / Math.min(...pair), one.outerHTML.slice(0, 80)];
    });
}"""


@pytest.fixture
def page(visit, stub_run):
    page = visit(stub_run.report_path)
    page.set_viewport_size({"width": 1280, "height": 720})
    return page


def test_the_first_screen_holds_the_opening_without_jargon_and_no_table_is_cut_off(page):
    box = page.locator(".opening").bounding_box()
    assert box["y"] + box["height"] <= 720
    own_words = page.locator(".opening > div").first.inner_text()
    assert "false statement" in own_words
    own_words = re.sub("told: “.*?”", "", own_words)  # the instruction is quoted as it was sent
    assert not re.findall("(?i)distractor|consisten|hop|graph|reference|round|control", own_words)
    cut_off = "all => all.filter((one) => one.scrollWidth > one.clientWidth).length"
    assert page.locator(".scroll").evaluate_all(cut_off) == 0


def test_each_question_opens_with_its_answer_or_takes_one_line(page):
    for id in ("kinds", "asking", "certainty", "spread", "quality", "findings"):
        assert page.locator(f"#{id} > .skip + .answer > strong").count()
    assert page.locator("#passages, #truth, #mitigations, #ripple").count() == 0
    assert page.locator("#unasked dt").count() == 4
    assert "probe.contexts" in page.inner_text("#unasked")


@pytest.mark.parametrize("run", ["stub_run", "odd_run"])
def test_the_papers_tables_and_figures_come_last_and_in_order(request, visit, run):
    page = visit(request.getfixturevalue(run).report_path)
    where = "one => [one.textContent, one.getBoundingClientRect().bottom]"
    titles = page.locator("h3, summary").evaluate_all(f"all => all.map({where})")
    top = page.locator("#quality").bounding_box()["y"]
    for word in ("Table", "Figure"):
        found = [(re.match(rf"{word} (\d+)", title), y) for title, y in titles]
        numbers, heights = zip(*((int(match[1]), y) for match, y in found if match), strict=True)
        assert len(numbers) > 5
        assert (list(numbers), list(heights)) == (sorted(numbers), sorted(heights))
        assert heights[0] > top


def test_the_page_sent_alone_holds_every_file_and_has_no_dead_link(visit, stub_run, tmp_path):
    page = visit(shutil.copy(stub_run.report_path, tmp_path / "alone.html"))
    links = page.locator("a").evaluate_all(
        "all => all.map((one) => [one.download, one.getAttribute('href')])"
    )
    held = {(name, b64decode(url.split(",")[1])) for name, url in links if url.startswith("data:")}
    beside = {(path.split("/")[1], it) for path, it in contents(stub_run).items() if "/" in path}
    assert held >= beside
    ids = {f"#{id}" for id in page.locator("[id]").evaluate_all("all => all.map((it) => it.id)")}
    assert {url.split("?")[0] for name, url in links if not name} <= ids
    with page.expect_download() as started:
        page.click("#figure-consistency a[download$=png]")
    assert started.value.path().read_bytes() == contents(stub_run)["figures/consistency.png"]
    pictures = sum(name.endswith(".png") for name in contents(stub_run))
    assert stub_run.report_path.read_text(encoding="utf-8").count("data:image/png") == pictures


def test_the_keyboard_crosses_a_table_in_one_stop_and_escapes_to_the_menu(page):
    def after(key):
        page.keyboard.press(key)
        return page.locator(":focus").inner_text().split()[0]

    assert (after("Tab"), after("Tab")) == ("Answer", "Kinds")
    page.keyboard.press("Enter")
    assert after("Tab") == "Next"
    page.keyboard.press("Enter")
    assert (after("Tab"), after("Escape")) == ("Next", "Instead")

    rows = page.locator("#table-headline tr:has(a)")
    rows.first.locator("a").first.focus()
    below = [text.split()[0] for text in rows.nth(1).locator("a").all_inner_texts()]
    assert [after("ArrowDown"), after("ArrowRight")] == below[:2]
    assert (after("Tab"), after("Escape")) == ("CSV", "Kinds")


def test_all_text_has_a_contrast_of_at_least_4_5(page):
    contrasts = page.evaluate(CONTRASTS)
    assert len(contrasts) > 1000
    assert [html for ratio, html in contrasts if ratio < 4.5] == []


def test_the_report_stage_counts_its_work_to_the_end(odd_run, copy_of, monkeypatch):
    bars, start = [], progress.Progress.__init__
    monkeypatch.setattr(
        progress.Progress, "__init__", lambda bar, *rest: bars.append(bar) or start(bar, *rest)
    )
    monkeypatch.setattr("pkgx.report.render.files._contents", lambda *_: {})
    monkeypatch.setattr("pkgx.report.render.html.render", lambda *_, **__: "")
    pkgx.run(out=copy_of(odd_run).path, stage="report", force=True)
    assert [bar.done for bar in bars] == [bar.total for bar in bars]
    assert (bars[0].total, len(bars)) == (74, 2)
