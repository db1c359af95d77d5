"""What else matters? Every factor and metric that no other section shows, plug-ins' included."""

from collections.abc import Sequence
from dataclasses import replace

from pkgx.design.addresses import levels_of
from pkgx.design.factors import CAD_ALPHA, DECODER, KIND, NEIGHBOUR, WORDING, further_factors
from pkgx.design.metrics import METRICS
from pkgx.report import levels, prose
from pkgx.report.exhibits import Section, exhibits_of
from pkgx.report.run import Run
from pkgx.report.sections import asking, passages
from pkgx.report.tables import metric_table
from pkgx.scoring.cells.by_fact import first_paraphrases


def section(run: Run, earlier: Sequence[Section]) -> Section:
    firsts = first_paraphrases(run.chains.values())  # the other levels are set against these
    columns = (replace(own, baseline=firsts.get(own.name)) for own in run.cells.column_factors)
    factors = (*further_factors(), *columns)
    placed = (*passages.FACTORS, *asking.FACTORS, DECODER, CAD_ALPHA, WORDING, NEIGHBOUR)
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
