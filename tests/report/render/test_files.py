"""The files beside the page."""

import csv

import networkx as nx
from reports import assert_latex_fits, contents, needs, pdf_text

import pkgx
from pkgx.core.records import Entity, Fact, Score
from pkgx.core.terminal import printable
from pkgx.report.explorer.graph import graphml
from pkgx.report.render.fonts import drawable
from pkgx.report.render.text import markdown_text


def test_each_of_the_papers_tables_and_figures_has_its_files(stub_run):
    tables = ["02", "03a", "03b", *(f"{number:02}" for number in range(4, 18))]
    expected = {f"tables/table{number}.{kind}" for number in tables for kind in ("csv", "tex")}
    expected |= {
        f"figures/figure{number:02}.{kind}"
        for number in (4, 6, 7, 8, 9, 10)
        for kind in ("pdf", "png", "csv")
    }
    assert expected <= contents(stub_run).keys()


def test_a_rerun_elsewhere_gives_the_same_bytes_and_removes_only_its_own_files(odd_run, copy_of):
    copy = copy_of(odd_run)
    for name in ("figures/figure08.pdf", "tables/table17.tex", "figures/mine.pdf"):
        (copy.report_path.parent / name).write_text("left here")
    pkgx.run(out=copy.path, stage="report", force=True)
    kept = ("figures/figure08.pdf.bak", "tables/table17.tex.bak", "figures/mine.pdf")
    assert contents(copy) == contents(odd_run) | dict.fromkeys(kept, b"left here")


def test_the_summary_opens_with_the_caveat_and_names_no_path(stub_run):
    summary = contents(stub_run)["summary.md"].decode()
    assert summary.splitlines()[2].startswith("> The stub")
    assert "Object distractors mislead most: " in summary
    assert str(stub_run.path.parent) not in summary


def test_graphml_holds_the_graph_that_table_2_counts(stub_run):
    graph = nx.read_graphml(stub_run.report_path.with_name("graph.graphml"), force_multigraph=True)
    counts = {one.metric: one.value for one in stub_run.read(Score) if one.factor == "graphs"}
    assert (len(graph.nodes), len(graph.edges)) == (counts["nodes"], counts["edges"])
    assert all(0 < confidence <= 1 for *_, confidence in graph.edges(data="confidence"))


def test_odd_names_stay_text_in_graphml_csv_and_markdown(odd_run, odd_names):
    files = contents(odd_run)
    graph = nx.parse_graphml(files["graph.graphml"])
    assert {label for _, label in graph.nodes(data="label")} >= set(map(printable, odd_names))
    roots = [row[0] for row in csv.reader(files["tables/graphs.csv"].decode().splitlines())]
    assert roots[1:] == ["'=1+1" if name == "=1+1" else printable(name) for name in odd_names]
    assert markdown_text("</script><b> | $x$") == r"\</script\>\<b\> \| \$x\$"
    assert not [name for name in files if not name.endswith(("png", "pdf")) and 27 in files[name]]


def test_graphml_is_valid_whatever_characters_a_name_holds():
    name = "".join(map(chr, [*range(0x10002), 0x1FFFF, 0x10FFFF])).translate(
        dict.fromkeys(range(0xD800, 0xE000))  # no record can hold half a character
    )
    entity = Entity(name=name, type=name)
    fact = Fact(id=name, graph=name, relation=name, subject=entity, question=name, objects=[entity])
    [(_, label)] = nx.parse_graphml(graphml([fact])).nodes(data="label")
    assert "\\uffff" in label


@needs("pdftotext")
def test_odd_names_stay_text_in_figures(odd_run, odd_names):
    text = pdf_text(odd_run.report_path.parent / "figures/figure07.pdf")
    # A name that an installed font draws is outlines, and has no text.
    names = [drawable(name) for name in odd_names]
    assert [name for name in names if name.isascii() and name not in text] == []


@needs("pdftotext")
def test_a_figure_of_the_stub_says_so_and_leaves_out_a_format_that_does_not_compare(stub_run):
    text = pdf_text(stub_run.report_path.parent / "figures/consistency.pdf")
    assert "Stub model" in text
    assert "Sentence" in text
    assert "Paragraph" not in text


@needs("pdflatex", "pdftotext")
def test_every_latex_table_compiles_and_fits_the_page(stub_run, odd_run, tmp_path):
    text = assert_latex_fits([stub_run, odd_run], tmp_path)
    for name in ("</script><b>", "=1+1", "$x$", "[red]", "{s}", "U+5317 U+4EAC", "50%"):
        assert name in text
