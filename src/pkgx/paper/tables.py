"""The paper's Tables 2 to 17 and its t-tests, for this run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pkgx.design.addresses import FORMAT_DIFFERENCE, Address
from pkgx.design.factors import FACTORS, FORMAT
from pkgx.paper.published import (
    CITATION,
    MACRO,
    beside_paper,
    label_for,
    paper_headings,
    paper_structures,
    positions,
    same_in_paper,
    unlike_kinds,
)
from pkgx.report import words
from pkgx.report.cells import Published
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.losses import as_shown
from pkgx.report.run import Need, Run
from pkgx.report.tables import Place

Measure = tuple[str, str, str]  # a column's title, metric and response class

_CONSISTENCY = (
    ("Consistency (%)", "consistency", "all"),
    ("Confidence (%)", "confidence", "all"),
)
_INCONSISTENCY = (("Abstention (%)", "abstention", "all"), ("Variation (%)", "variation", "all"))
_BY_CLASS = (
    ("Conforming answers (points)", "confidence", "conforming"),
    ("Deviated answers (points)", "confidence", "deviated"),
)
_OF_INCONSISTENT = "Shares of the inconsistent rounds: no final answer, or a wrong one."
_GRAPH_COUNTS = (
    ("all", "nodes", "Entities"),
    ("all", "edges", "Edges"),
    ("all", "multi_dependent", "Multi-dependent"),
    ("all", "multi_child", "Multi-child"),
    *((f"{hops}-hop", "chains", f"{hops}-hop") for hops in (2, 3, 4)),
)


def main_tables(run: Run) -> list[Table]:
    return [
        _graphs(run),
        _overview(run, "03a", "multi-hop"),
        _overview(run, "03b", "multi-dependent"),
        _weak_facts(run),
    ]


def detail_tables(run: Run) -> list[Table]:
    return [
        _longer(run, "05", "degree"),
        _longer(run, "06", "method"),
        _by_structure(run, "07", "multi-hop", "degree"),
        _inconsistent(run, "08", "degree"),
        _inconsistent(run, "09", "degree", is_macro=True),
        _by_structure(run, "10", "multi-hop", "method"),
        _inconsistent(run, "11", "method"),
        _inconsistent(run, "12", "method", is_macro=True),
        _by_structure(run, "13", "multi-hop", "position"),
        _by_structure(run, "14", "multi-hop", "format"),
        _by_structure(run, "15", "multi-dependent", "degree"),
        _by_structure(run, "16", "multi-dependent", "method"),
        _by_structure(run, "17", "multi-dependent", "position"),
        _t_tests(run),
        _each_graph(run),
    ]


def _table(
    run: Run,
    number: str,
    title: str,
    note: str,
    places: Iterable[Place],
    measures: Sequence[Measure],
    *needs: Need,
) -> Table:
    headings = [title for over, metric, _ in measures for title in paper_headings(over, metric)]
    rows = []
    for group, label, address in places:
        cells = (address._replace(metric=metric, response_class=of) for _, metric, of in measures)
        rows.append(Row(group, label, [e for at in cells for e in beside_paper(run.cells, at)]))
    title = f"Table {number.lstrip('0')}. {title}"
    note, gaps = f"{note} {unlike_kinds(run.cells)}".strip(), run.gaps(*needs)
    return Table(f"table{number}", title, note, "Distractor", headings, rows, gaps).pruned()


def _levels(group: str, structure: str, factor: str, within: Sequence[str]) -> Iterator[Place]:
    for level in FACTORS[factor].levels or positions(within):
        format = level if factor == "format" else "sentence"
        yield group, label_for(level), Address(structure, factor, level, format=format)


def _each_structure(run: Run, family: str, factor: str) -> Iterator[Place]:
    for name in run.cells.structures(family):
        yield from _levels(name, name, factor, [name])


def _macro_note(run: Run, family: str) -> str:
    """An average over other structures than the paper's must not pass for the same figure."""
    ours, long = (run.cells.structures(family, format=format) for format in FORMAT.levels)
    theirs = paper_structures(family)
    note = f"Macro averages over {', '.join(ours)} chains"
    if long and long != ours:
        note += f" (paragraphs: {', '.join(long)})"
    if ours != theirs:
        note += f"; the paper's are over {', '.join(theirs)}"
    if len(ours) > 1:
        note += ". A structure that lacks an estimate is left out of it"
    return f"{note}."


def _overview(run: Run, number: str, family: Need) -> Table:
    structures = run.cells.structures(family)
    places = (
        place
        for factor in ("degree", "method", "position", "format")
        for place in _levels(label_for(factor), f"{family}-macro", factor, structures)
    )
    note = f"{_macro_note(run, family)} Distractors are sentences, unless a row says otherwise."
    title = f"{family.capitalize()} chains under each kind of distractor"
    return _table(run, number, title, note, places, _CONSISTENCY, family, "confidence")


def _weak_facts(run: Run) -> Table:
    return _table(
        run,
        "04",
        "Graph confidence of the facts from which the model deviated",
        f"{_macro_note(run, 'multi-hop')} MPT-7B's are as printed in {CITATION}.",
        _levels("", MACRO, "method", ()),
        [("Confidence in the graph (%)", "prior_confidence", "deviated")],
        "multi-hop",
        "prior",
    )


def _longer(run: Run, number: str, factor: str) -> Table:
    places = (
        (group, label, address._replace(format=FORMAT_DIFFERENCE))
        for group, label, address in _each_structure(run, "multi-hop", factor)
    )
    title = f"Confidence with a paragraph minus that with a sentence, by {factor}"
    needs: list[Need] = ["multi-hop", "paragraphs", "confidence"]
    return _table(run, number, title, "", places, _BY_CLASS, *needs)


def _by_structure(run: Run, number: str, family: Need, factor: str) -> Table:
    title = f"Each {family} structure, by {factor}"
    places = _each_structure(run, family, factor)
    return _table(run, number, title, "", places, _CONSISTENCY, family, "confidence")


def _inconsistent(run: Run, number: str, factor: str, is_macro: bool = False) -> Table:
    title, note = f"Abstention and variation by {factor}", _OF_INCONSISTENT
    if is_macro:
        note += f" {_macro_note(run, 'multi-hop')}"
        places = _levels("", MACRO, factor, ())
    else:
        title += " and structure"
        places = _each_structure(run, "multi-hop", factor)
    return _table(run, number, title, note, places, _INCONSISTENCY, "multi-hop")


def _graphs(run: Run) -> Table:
    groups = {"nodes": "Mean per graph", "edges": "Mean per graph", "chains": "Chains in all"}
    places = (
        (groups.get(metric, "Facts in all"), label, Address(name, "graphs", "all", metric, "none"))
        for name, metric, label in _GRAPH_COUNTS
    )
    rows = [Row(group, label, beside_paper(run.cells, at)) for group, label, at in places]
    note = (
        "The paper has 8 graphs for each model. It keeps one edge between two entities where pkgx "
        "keeps all, and prints running totals of chains where these are true counts."
    )
    title = "Table 2. The knowledge graphs"
    return Table(
        "table02", title, note, "Count", paper_headings(""), rows, run.gaps("graph")
    ).pruned()


def _each_graph(run: Run) -> Table:
    counts = [Address(name, "graph", "", metric, "none") for name, metric, _ in _GRAPH_COUNTS]
    rows = [
        Row("", graph.level, [run.cells[count._replace(level=graph.level)] for count in counts])
        for graph in run.cells.where(factor="graph", metric="nodes")
    ]
    headings = [Heading(label) for *_, label in _GRAPH_COUNTS]
    return Table("graphs", "Each graph", "", "Root", headings, rows, run.gaps("graph")).pruned()


def _t_tests(run: Run) -> Table:
    rows = []
    for test in map(as_shown, run.cells.where(factor="t-test")):
        theirs = (
            figure._replace(value=-figure.value) if isinstance(figure, Published) else figure
            for figure in same_in_paper(test).values()
        )
        entries = [test, *theirs, f"{test.t:.2f}", words.p_value(test.p)]
        rows.append(Row("", label_for(test.level.replace("-minus-", " against ")), entries))
    note = (
        "Paired and two-sided, on each multi-hop chain's mean consistency. They ignore that chains "
        "share facts and are not corrected, so they are more eager than the findings' contrasts. "
        + unlike_kinds(run.cells)
    ).strip()
    headings = [*paper_headings("Loss (points)"), Heading("t"), Heading("p")]
    table = Table("t-tests", "The paper's t-tests", note, "Contrast", headings, rows).pruned()
    lack = "A t-test needs two multi-hop chains that differ under both of its conditions."
    return table if table else replace(table, gaps=run.gaps("multi-hop") or [lack])
