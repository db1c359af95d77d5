"""What else matters? Every factor and metric that no other section shows, plug-ins' included."""

from collections.abc import Sequence

from pkgx.design.addresses import levels_of
from pkgx.design.factors import KIND, further_factors
from pkgx.design.metrics import METRICS
from pkgx.report import levels, prose
from pkgx.report.exhibits import Section, exhibits_of
from pkgx.report.run import Run
from pkgx.report.sections import asking, passages
from pkgx.report.tables import metric_table


def section(run: Run, earlier: Sequence[Section]) -> Section:
    factors = (*further_factors(), *run.cells.column_factors)
    placed = (*passages.FACTORS, *asking.FACTORS)
    by_factor = levels.scored(run, (factor for factor in factors if factor not in placed))

    exhibits = exhibits_of(earlier)
    names = {exhibit.name for exhibit in exhibits}
    by_passage = {
        score.metric
        for exhibit in exhibits
        for score in exhibit.scores()
        if score.factor == KIND.name and not levels_of(score.subset)
    }
    unshown = (metric for metric in METRICS.values() if metric.name not in by_passage)
    tables = ((metric.is_headline, metric_table(run, metric)) for metric in unshown)
    new = [(is_main, table) for is_main, table in tables if table and table.name not in names]
    main = [table for is_main, table in new if is_main]
    minor = [table for is_main, table in new if not is_main]
    return Section(
        "others",
        "Other",
        "What else matters?" if by_factor else "What else was measured?",
        [*levels.charts_and_tables(by_factor), *main],
        folded=[*levels.difference_tables(by_factor), *minor],
        summarised=[*(found.table for found in by_factor), *main],
        printed=[found.brief for found in by_factor],
        answer=prose.paragraphs(*(found.answer() for found in by_factor)),
        unasked="Nothing else was measured.",
    )
