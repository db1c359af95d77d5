import re

from items import gullible, help_rows, imported, run_on


def test_the_page_links_each_estimate_to_its_rounds(tmp_path, request):
    folder = run_on(imported(tmp_path, "items", help_rows(30)), gullible, None)
    # The browser keeps an event loop running, so it is started after the run.
    page = request.getfixturevalue("visit")(folder / "report" / "index.html")
    assert page.locator("#table-by-knowledge td.ours:not(:has(a))").count() == 0
    page.locator("#table-by-knowledge td.ours a").nth(1).click()
    page.locator("#rounds article").first.wait_for()
    assert page.locator("#rounds article").count() == 10
    text = page.locator("main").inner_text()
    assert re.findall(r"(?i)graph|\bhop|chain|distractor|conforming", text) == []
