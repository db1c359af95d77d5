"""The paper's part of the report."""

from pathlib import Path

from pkgx.design.factors import unlike_the_paper
from pkgx.paper.figures import paper_figures
from pkgx.paper.findings import answer, findings_table
from pkgx.paper.published import CITATION, unlike_kinds
from pkgx.paper.tables import detail_tables, main_tables
from pkgx.report.exhibits import Section
from pkgx.report.prose import paragraphs
from pkgx.report.run import Run

_QUESTION = "Do the paper's findings hold for this model?"
_STRUCTURES = (
    "An N-hop chain is a path of N facts. In an A-B-C chain, paths of A and B hops meet in a pivot "
    "question, and C hops follow."
)


def paper_sections(run: Run) -> list[Section]:
    if unlike := unlike_the_paper(run.defaults):
        needs = " and ".join(f"the {factor.name} {factor.baseline}" for factor in unlike)
        why = f"The paper's findings, tables and figures are of {needs}, which this run lacks."
        return [Section("findings", "Findings", _QUESTION, [], unasked=why)]
    findings, caution = findings_table(run), unlike_kinds(run.cells)
    return [
        Section(
            "findings",
            "Findings",
            _QUESTION,
            [findings],
            introduction=f"The paper is {CITATION}. {caution}".strip(),
            template=Path(__file__).with_name("findings.html"),
            summarised=[findings],
            answer=paragraphs(answer(findings.findings)),
        ),
        Section(
            "tables",
            "Tables",
            "The paper's tables, for this run",
            main_tables(run),
            folded=detail_tables(run),
            introduction=f"{_STRUCTURES} {caution}".strip(),
        ),
        Section(
            "figures",
            "Figures",
            "The paper's figures, for this run",
            paper_figures(run),
            introduction=caution,
        ),
    ]
