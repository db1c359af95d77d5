"""The comparison of the study's three models, as a new reader meets it."""

import csv
import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import ok
from unrendered import blank_figures

from pkgx.scoring.compare.sides import label_of

STUDY = Path(__file__).parents[3] / "results" / "study"
MODELS = ["SmolLM2-360M-Instruct", "SmolLM2-1.7B-Instruct", "OLMo-2-0425-1B-Instruct"]
FOLDERS = [f"model={model}" for model in MODELS]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The first run alone has a report, in a folder whose name a link must escape."""
    folder = tmp_path_factory.mktemp("study")
    with tarfile.open(STUDY / "runs.tar.xz") as archive:
        wanted = (member for member in archive if member.name.startswith("runs/effect/"))
        archive.extractall(folder, wanted, filter="data")
    sweep = (folder / "runs/effect").rename(folder / "my #1 runs")
    (sweep / FOLDERS[0] / "report").mkdir()
    (sweep / FOLDERS[0] / "report/index.html").write_text("<h1>The report</h1>")
    out, runs = folder / "out", [sweep / name for name in FOLDERS]
    with blank_figures():
        result = ok("compare", *runs, "--out", out, "--json", "--fail-if", "effect > 90")
    return SimpleNamespace(out=out, record=json.loads(result.out), gates=result.err)


def test_it_links_to_the_reports_that_exist_and_names_the_runs_that_have_none(compared, browser):
    page = browser.new_page(offline=True)
    page.goto((compared.out / "comparison.html").as_uri())
    (link,) = page.locator("#runs a").all()
    assert (link.inner_text(), link.get_attribute("href")[:3]) == (MODELS[0], "../")
    assert f"no report of {MODELS[1]}, {MODELS[2]}." in page.inner_text("#runs")
    link.click()
    assert page.inner_text("h1") == "The report"
    page.close()


def test_readers_see_a_models_name_and_scripts_see_its_folders(compared, visit):
    page = visit(compared.out / "comparison.html")
    assert page.locator("#table-common-chains tbody th").all_inner_texts() == MODELS
    assert "model=" not in page.text_content("main")
    for name in ("comparison.md", "tables/common-chains.tex"):
        assert "model=" not in (compared.out / name).read_text()
    assert [run["run"] for run in compared.record["runs"]] == FOLDERS
    for name, column in (("estimates.csv", "run"), ("tables/common-chains.csv", "Run")):
        with (compared.out / name).open(encoding="utf-8") as file:
            assert {row[column] for row in csv.DictReader(file)} == set(FOLDERS)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("model=A,probe.temperature=0.3", "A, probe.temperature 0.3"),
        ("runs/doses/model.name=A", "runs/doses/A"),
        ("model=A,seed=0 and 2 more", "A, seed 0 and 2 more"),
        ("=1+1", "=1+1"),
        ("a=b=c", "a=b=c"),
    ],
)
def test_any_point_of_a_sweep_is_spelled_out(name, label):
    assert label_of(name) == label


def test_the_conclusion_names_every_run_and_says_what_else_differed(compared, visit):
    page = visit(compared.out / "comparison.html")
    assert page.inner_text("h1") == f"{MODELS[2]} is easier to mislead than {MODELS[0]}."
    answer = page.inner_text("#conclusion .answer")
    assert "read different false statements on 61 of the 75 common chains" in answer.split(". ")[0]
    assert f"{MODELS[1]} loses 24.0 points, which lies between those two" in answer
    assert " ".join(compared.gates.split()).count("read different false statements") == 2
