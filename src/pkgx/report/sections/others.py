"""What else matters: a table's own columns, and the factors and metrics of plug-ins."""

from collections.abc import Sequence

from pkgx.report import prose
from pkgx.report.exhibits import Section, Table
from pkgx.report.run import Run
from pkgx.report.sections import levels
from pkgx.report.sections.factors import FactorExhibits


def section(run: Run, by_factor: Sequence[FactorExhibits], by_metric: Sequence[Table]) -> Section:
    answers = (levels.by_factor(one, run.defaults.get(one.factor.name)) for one in by_factor)
    return Section(
        "others",
        "Other",
        "What else matters?" if by_factor else "What else was measured?",
        [*(exhibit for one in by_factor for exhibit in (one.chart, one.table)), *by_metric],
        folded=[*filter(None, (one.differences for one in by_factor))],
        summarised=[*(one.table for one in by_factor), *by_metric],
        answer=prose.paragraphs(*answers),
    )
