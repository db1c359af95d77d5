"""One list of sections, in the terminal, in Markdown and as a page."""

from reports import cell
from rich.cells import cell_len

from pkgx.core.terminal import columns
from pkgx.report.exhibits import Heading, Row, Section, Table
from pkgx.report.prose import say
from pkgx.report.render.html import render
from pkgx.report.render.spreadsheet import csv_text
from pkgx.report.render.text import WIDTH, markdown, terminal

ODD = "[red]<b>:smile:\x1b[2J"


def table(name, labels=("Paris",), width=1):
    headings = [Heading(f"column{number}x") for number in range(width)]
    rows = [Row("", label, [cell(ci_low=0.4, ci_high=0.6)] * width) for label in labels]
    return Table(name, name.title(), "A shared note.", "City", headings, rows)


SECTIONS = [
    Section("top", "Top", "The title", [], answer=[say("It held. " * 30)]),
    Section(
        "cities", "Cities", "Cities", [table("first", [ODD])], summarised=[table("first", [ODD])]
    ),
    Section("more", "", "More", [], notes=["A remark."], summarised=[table("second")]),
    Section("unasked", "Unasked", "Not asked", [], notes=["Hidden."], unasked="Ask it."),
]


def test_the_terminal_wraps_paragraphs_and_prints_a_shared_note_once():
    printed = terminal(SECTIONS)
    assert printed.startswith("The title\n\nIt held.")
    assert max(map(len, printed.splitlines())) <= WIDTH
    assert printed.count("A shared note.") == printed.count("Brackets hold") == 1
    assert "[red]<b>:smile:\\x1b[2J  50.0 [40.0, 60.0]" in printed
    assert "Hidden" not in printed


def test_a_wide_table_goes_on_below_with_every_column():
    wide = table("wide", ["北京" * 15], width=12)
    printed = terminal([Section("top", "", "", [], summarised=[wide])])
    assert max(map(cell_len, printed.splitlines())) <= WIDTH
    assert all(printed.count(heading.title) == 1 for heading in wide.headings)


def test_columns_align_whatever_the_script():
    assert columns([["北京", "1"], ["  Rome", "10"]]) == "北京     1\n  Rome  10"


def test_markdown_has_the_same_sections():
    lines = markdown(SECTIONS).splitlines()
    headings = [line for line in lines if line.startswith("#")]
    assert headings == ["# The title", "## Cities", "### First", "## More", "### Second"]
    assert r"| \[red\]\<b\>:smile:\\x1b\[2J | 50.0 [40.0, 60.0] | 40 |" in lines


def test_the_page_has_the_same_sections():
    page = render("base.html", {}, sections=SECTIONS)
    assert page.startswith("<!doctype html>")
    assert "<h1>The title</h1>" in page
    assert '<a href="#cities">Cities</a>' in page
    assert "[red]&lt;b&gt;:smile:\\x1b[2J" in page
    assert "Hidden" not in page


def test_a_csv_says_how_far_unsure_rounds_could_move_an_estimate():
    unsure = cell(ci_low=0.3, ci_high=0.7, value_low=0.45, value_high=0.55, unsure_width=0.1)
    rows = [Row("", "Paris", [unsure, cell()])]
    header, line = csv_text(Table("t", "", "", "City", [Heading("A"), Heading("B")], rows)).split(
        "\n"
    )[:2]
    assert "A chains,A value_low,A value_high,A unsure_width,B," in header
    assert line == "Paris,50.0,30.0,70.0,40,10,45.0,55.0,10.0,50.0,,,40,10"
