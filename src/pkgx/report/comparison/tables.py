"""A comparison's tables and figure. Each side is a row, so that many of them fit a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import Address
from pkgx.design.factors import CONTROL, FACTORS, FORMAT, OWN_PASSAGE, Factor, further_factors
from pkgx.design.metrics import METRICS, Metric, headline_metrics
from pkgx.report import losses, prose, words
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.report.tables import leaves_little_to_lose
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side

CONSISTENCY, EFFECT = METRICS["consistency"], METRICS["effect"]


class _Column(NamedTuple):
    title: str
    at: Address
    metric: Metric


class Figures:
    """The cells of some sides, on the common chains or on all. The first side is the baseline."""

    def __init__(self, comparison: Comparison, sides: Sequence[Side], subset: str | None) -> None:
        self.lead = comparison.lead
        self.cells = {side: Cells(comparison.cells(side, sides[0]), subset) for side in sides}

    def of(self, side: Side, at: Address, metric: Metric) -> Score | None:
        if metric is EFFECT.difference:
            controls = (self.cells[whose][UNAIDED] for whose in (side, next(iter(self.cells))))
            if any(map(leaves_little_to_lose, controls)):
                return None  # it would read as a ranking
        if FACTORS[at.factor] in further_factors() or at == self.lead:
            return self.cells[side].of_metric(at, metric)
        return self.cells[side][at._replace(metric=metric.name)]

    def each(self, at: Address, metric: Metric) -> list[Score | None]:
        return [self.of(side, at, metric) for side in self.cells]

    def places(self) -> Iterator[tuple[str, Address]]:
        """Each level that any side has, of each factor that runs are compared by."""
        for factor in (one for one in FACTORS.values() if one.is_headline):
            prefix = f"{factor.label}: " * (factor in further_factors())
            levels = (level for cells in self.cells.values() for level in cells.levels(factor))
            for level in factor.in_order(levels):
                format = {FORMAT: level, OWN_PASSAGE: "paragraph"}.get(factor, "sentence")
                at = Address("all", factor.name, level, format=format)
                yield prefix + self._label(factor, level), at

    def _label(self, factor: Factor, level: str) -> str:
        """The supporting control says whose answer it states, if the runs agree on that."""
        names = {run.supporting for side in self.cells for run in side.runs}
        is_named = factor is CONTROL and level == "supporting" and len(names) == 1
        return names.pop() if is_named else factor.label_of(level)

    def of_loss(self, at: Address) -> list[_Column]:
        """The effect's columns. Without a control there is none, so consistency is compared."""
        if any(self.each(at, EFFECT)):
            return _with_difference(at, EFFECT)
        return [_Column("Loss against first (points)", at, CONSISTENCY.difference)]

    def table(self, name: str, title: str, note: str, columns: Sequence[_Column]) -> Table:
        rows = [
            Row(
                "",
                side.name,
                [losses.as_shown(self.of(side, at, metric)) for _, at, metric in columns],
            )
            for side in self.cells
        ]
        headings = [Heading(column.title) for column in columns]
        return Table(name, title, note, "Run", headings, rows).pruned()


def named(side: Side) -> str:
    """For a sentence, in which a name of several words needs quotes."""
    return f'"{side.name}"' if " " in side.name else side.name


def listed(sides: Sequence[Side]) -> str:
    names = [*map(named, sides)] if len(sides) <= 3 else [named(sides[0]), f"{len(sides) - 1} more"]
    return str(prose.listed(names)) if names else ""


def main_tables(comparison: Comparison) -> list[Table]:
    """On the common chains, the same with further metrics, and on all chains."""
    common, every = (Figures(comparison, comparison.sides, one) for one in (COMMON, None))
    lead, count = comparison.lead, counted(int(comparison.common.sum()), "chain")
    columns = [
        _Column("No reference (%)", UNAIDED, CONSISTENCY),
        _Column("Contradicted (%)", lead, CONSISTENCY),
        *every.of_loss(lead),
    ]
    note = (
        "No reference and Contradicted are the consistency in each case. "
        "Effect is the consistency lost, so a larger one means easier to mislead. "
        f"{_minus(comparison)}"
    )
    which = "that every run gets right" if comparison.screened else "that the runs share"
    further = [one for one in headline_metrics() if one not in (CONSISTENCY, EFFECT)]
    first = common if comparison.detailed else every
    further = [one for one in further if any(first.each(lead, one))]
    on_common = f"the {count} {which}"
    return [
        common.table("common-chains", f"On {on_common}", note, columns),
        first.table(
            "further-measures",
            f"Further measures on {on_common if first is common else 'all chains'}",
            f"{words.meanings(further)} {_minus(comparison)}",
            [column for metric in further for column in _with_difference(lead, metric)],
        ),
        every.table(
            "all-chains",
            "On all of each run's chains",
            f"{note} A model cannot lose what it never knew, so here a run that starts low looks "
            "hard to mislead.",
            columns,
        ),
    ]


def level_tables(comparison: Comparison) -> list[Table]:
    """One for each control, sort of distractor, context and the like."""
    figures, tables = Figures(comparison, comparison.sides, comparison.detailed), []
    scope = "the common chains" if comparison.detailed else "all of each run's chains"
    for label, at in figures.places():
        metrics = [one for one in headline_metrics() if any(figures.each(at, one))]
        further = (one for one in metrics if one not in (CONSISTENCY, EFFECT))
        columns = [_Column(CONSISTENCY.heading, at, CONSISTENCY), *figures.of_loss(at)]
        columns += (column for metric in further for column in _with_difference(at, metric))
        note = f"This is of {at.format}s, on {scope}. {words.meanings(metrics)}"
        note += words.first_methods(metrics) * (FACTORS[at.factor] in further_factors())
        tables.append(figures.table(f"{at.factor}-{at.level}", label, note, columns))
    return [table for table in tables if table]


def chart(comparison: Comparison) -> Chart:
    has_common = bool(comparison.detailed)
    sides = comparison.comparable if has_common else comparison.sides
    figures = Figures(comparison, sides, comparison.detailed)
    lead, names = comparison.lead, [side.name for side in sides]
    consistency = {
        "No reference": figures.each(UNAIDED, CONSISTENCY),
        "Contradicted": figures.each(lead, CONSISTENCY),
    }
    panels = [
        Panel("rows", CONSISTENCY.heading, "Run", names, consistency),
        Panel("rows", losses.axis(EFFECT), "Run", names, {"": figures.each(lead, EFFECT)}),
    ]
    note = "Each run is on all its own chains, so the runs cannot be ranked by this."
    if has_common:
        note = f"Every run was asked the same {counted(int(comparison.common.sum()), 'chain')}."
    return Chart("comparison", "What a contradiction costs each run", note, panels)


def _with_difference(at: Address, metric: Metric) -> list[_Column]:
    return [
        _Column(metric.heading, at, metric),
        _Column(f"{metric.label} minus first", at, metric.difference),
    ]


def _minus(comparison: Comparison) -> str:
    return (
        f"Minus first is the difference from {named(comparison.baseline)}, paired on the "
        "rounds that both were asked."
    )
