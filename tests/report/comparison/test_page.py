"""Eighteen runs with long and awkward names stay legible in every format."""

import csv
import shutil
from types import SimpleNamespace

import pytest
from helpers import TINY, ok
from reports import assert_latex_fits, needs, pdf_text

import pkgx
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.render.latex import latex

LONG = [f"SmolLM2-360M-Instruct-checkpoint-{step}000,probe.temperature=0.3" for step in range(15)]
NAMES = ["<b>first", "=1+1", "北京 & $x$", *LONG]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eighteen")
    (config := folder / "tiny.yaml").write_text(TINY + "  methods: [object]\n  degrees: [match]\n")
    settings = {
        "chains.counts": {"1-hop": 25},
        "model.follow_object": 0,
        "probe.screen": True,
        "probe.controls": ["none"],
    }
    first = pkgx.run(config, out=folder / NAMES[0], stage="probe", overrides=settings)
    settings |= {"borrow": first, "model.follow_object": 1, "model.spread": 0}
    pkgx.run(config, out=folder / NAMES[1], stage="probe", overrides=settings)
    for name in NAMES[2:]:
        shutil.copytree(first, folder / name)
    printed = ok("compare", *(folder / name for name in NAMES), "--out", folder / "out").out
    return SimpleNamespace(out=folder / "out", printed=printed)


def test_the_terminal_fits_120_columns(compared):
    lines = compared.printed.partition("\nComparison:")[0].splitlines()
    assert max(map(len, lines)) <= 120
    assert all(any(line.startswith(name) for line in lines) for name in NAMES)


@needs("pdflatex", "pdftotext")
def test_its_tables_fit_a_page_and_its_figure_tells_the_runs_apart(compared, tmp_path):
    tables = assert_latex_fits([SimpleNamespace(report_path=compared.out / "x")], tmp_path)
    figure = "".join(pdf_text(compared.out / "figures/comparison.pdf").split())
    assert all(name in tables for name in LONG)
    # pdftotext drops a hyphen at the end of a line.
    assert all(name.replace("-", "") in figure.replace("-", "") for name in LONG)


@needs("pdflatex", "pdftotext")
def test_a_table_taller_than_a_page_goes_on_with_every_row(tmp_path):
    rows = [Row("", f"row{number}x", [number]) for number in range(150)]
    table = Table("tall", "Tall", "", "Fact", [Heading("Number")], rows)
    (tmp_path / "tall.tex").write_text(latex(table, ""))
    text = assert_latex_fits([SimpleNamespace(report_path=tmp_path / "x")], tmp_path)
    assert text.count("Table 1: Tall, continued.") == 2
    assert all(row.label in text for row in rows)


def test_the_page_opens_with_its_conclusion_and_has_every_caveat(compared, visit):
    page = visit(compared.out / "comparison.html")
    assert page.inner_text("h1") == "=1+1 is easier to mislead than <b>first."
    assert "made-up world" in page.inner_text(".caveat")
    assert "borrowed from the run <b>first" in page.inner_text("#runs")
    assert page.locator("#table-common-chains tbody th").all_inner_texts() == NAMES
    assert page.locator("a[href]:not([href^='data:'])").count() == 0  # no run has a report
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_spreadsheet_runs_no_name_and_each_table_is_written_once(compared):
    with (compared.out / "estimates.csv").open(encoding="utf-8") as file:
        assert "'=1+1" in {row["run"] for row in csv.DictReader(file)}
    tables = {path.stem for path in (compared.out / "tables").iterdir()}
    assert tables == {"common-chains", "further-measures", "all-chains"}
