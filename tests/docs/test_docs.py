import re
import runpy
import tomllib
from pathlib import Path

import pytest
from helpers import ok

from pkgx.core.records import Answer, Chain, Distractor, Entity, Fact, Hop, Reference, Round, Score

ROOT = Path(__file__).parents[2]
PAGES = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["PAGES"]


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_reference_is_up_to_date(page):
    written = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert written == PAGES[page](), "run scripts/write_reference.py"


@pytest.mark.parametrize(
    "kind", [Answer, Chain, Distractor, Entity, Fact, Hop, Reference, Round, Score]
)
def test_every_key_of_a_record_is_documented(kind):
    page = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    assert [key for key in kind.model_fields if f"`{key}`" not in page] == []


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "results" / "README.md"):
        text = page.read_text(encoding="utf-8")
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_manuals_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    unlisted = [page.name for page in ROOT.glob("docs/*.md") if f"({page.name})" not in index]
    assert unlisted == ["README.md"]


def test_the_page_on_passages_leads_to_its_figure(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "passages.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("retrieved.yaml").write_text(page.split("```yaml\n")[1].partition("```")[0])
    ok(*re.search("^pkgx (run .*)", page, re.MULTILINE)[1].split(), "--set", "model=stub")
    assert Path("results/retrieved", re.search("`(report/figures/.*?)`", page)[1]).exists()


def test_the_page_on_extending_lists_the_layers_that_are_checked():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    page = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    drawn = page.split("```text\n")[1].partition("\n```")[0].splitlines()
    assert drawn == settings["contracts"][0]["layers"]
