import re
import runpy
import tomllib
from pathlib import Path

import pytest
from helpers import ok

import pkgx
from pkgx import plugins
from pkgx.core.records import Answer, Chain, Distractor, Entity, Fact, Hop, Reference, Round, Score

ROOT = Path(__file__).parents[2]
PAGES = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["PAGES"]
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]
# A source file or a script, or a folder in backticks.
CODE_PATH = re.compile(r"(?<=[`\s])\w[\w/-]*\.(?:py|sh)\b|(?<=`)\w[\w/]*/(?=`)")
NOT_OF_THE_CODE = {"rag.py", "my_rules.py", "hf/", "py/", "results/", "DIR/report/"}


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_reference_is_up_to_date(page):
    assert read(page) == PAGES[page](), "run scripts/write_reference.py"


@pytest.mark.parametrize(
    "kind", [Answer, Chain, Distractor, Entity, Fact, Hop, Reference, Round, Score]
)
def test_every_key_of_a_record_is_documented(kind):
    page = read("formats.md")
    assert [key for key in kind.model_fields if f"`{key}`" not in page] == []


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (
        *MANUAL,
        ROOT / "CHANGELOG.md",
        *ROOT.glob("data/*/*.md"),
        ROOT / "results/README.md",
    ):
        text = page.read_text(encoding="utf-8")
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_manuals_index_lists_every_page():
    index = read("README.md")
    unlisted = [page.name for page in ROOT.glob("docs/*.md") if f"({page.name})" not in index]
    assert unlisted == ["README.md"]


def test_the_page_on_passages_leads_to_its_figure(tmp_path, monkeypatch):
    page = read("passages.md")
    monkeypatch.chdir(tmp_path)
    Path("retrieved.yaml").write_text(page.split("```yaml\n")[1].partition("```")[0])
    ok(*re.search("^pkgx (run .*)", page, re.MULTILINE)[1].split(), "--set", "model=stub")
    assert Path("results/retrieved", re.search("`(report/figures/.*?)`", page)[1]).exists()


def test_the_page_on_extending_lists_the_layers_that_are_checked():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    table = read("extending.md").split("| layer | its job |\n|---|---|\n")[1].partition("\n\n")[0]
    layers = [re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines()]
    assert [" | ".join(layer) for layer in layers] == settings["contracts"][0]["layers"]


def test_the_examples_of_plugins_are_those_that_the_tests_install():
    extras = (ROOT / "tests" / "plugins" / "extras.py").read_text(encoding="utf-8")
    blocks = re.findall("```python\n(.*?)```", read("extending.md"), re.DOTALL)
    assert len(blocks) == 7
    assert [block for block in blocks if block not in extras] == []


def test_every_path_of_the_code_that_a_page_names_exists():
    """A page may leave out the start of a path, as in `render/` or `attention.py`."""
    folders = (ROOT / name for name in ("src", "tests", "scripts", "data", "results/study"))
    paths = [
        f"{path.as_posix()}/" if path.is_dir() else path.as_posix()
        for folder in folders
        for path in (folder, *folder.rglob("*"))
    ]
    missing = {
        (page.name, name)
        for page in MANUAL
        for name in CODE_PATH.findall(page.read_text(encoding="utf-8"))
        if name not in NOT_OF_THE_CODE and not any(path.endswith(f"/{name}") for path in paths)
    }
    assert missing == set()


def test_the_python_page_lists_every_public_name():
    page = read("python.md")
    assert [name for name in pkgx.__all__ if f"`pkgx.{name}" not in page] == []
    [row] = [line for line in page.splitlines() if line.startswith("| `pkgx.plugins`")]
    assert [name for name in plugins.__all__ if f"`{name}`" not in row] == []
