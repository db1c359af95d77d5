"""A comparison's tables and figure. Each side is a row, so that many of them fit a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import Address
from pkgx.design.factors import (
    CONTROL,
    FACTORS,
    OWN_PASSAGE,
    PROTOCOL,
    WORDING,
    Factor,
    further_factors,
)
from pkgx.design.metrics import METRICS, Metric, headline_metrics
from pkgx.design.passages import SUPPORTING
from pkgx.protocols import described
from pkgx.report import losses, prose, words
from pkgx.report.cells import UNAIDED, Cells
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.report.tables import leaves_little_to_lose
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side

CONSISTENCY, EFFECT = METRICS["consistency"], METRICS["effect"]
_FEW = 4  # names in a sentence


class _Column(NamedTuple):
    title: str
    at: Address
    metric: Metric


class SideScores:
    """The estimates of some sides, on the common chains or on all. The first is the baseline."""

    def __init__(self, comparison: Comparison, sides: Sequence[Side], subset: str | None) -> None:
        self.lead, self._unit = comparison.lead, comparison.unit
        self.cells = {side: Cells(comparison.scores(side, sides[0]), subset) for side in sides}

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
        for factor in FACTORS.values():
            if not factor.is_headline:
                continue
            prefix = f"{factor.label}: " if factor not in (CONTROL, OWN_PASSAGE) else ""
            found: list[Score] = []
            for cells in self.cells.values():
                found += cells.where(factor=factor.name)
            for level in factor.in_order(score.level for score in found):
                formats = {score.format for score in found if score.level == level}
                is_sentence = "sentence" in formats and factor is not OWN_PASSAGE
                format = "sentence" if is_sentence else "paragraph"
                at = Address("all", factor.name, level, format=format)
                yield prefix + self._label(factor, level), at

    def _label(self, factor: Factor, level: str) -> str:
        """The supporting control says whose answer it states, if the runs agree on that."""
        names = {run.supporting for side in self.cells for run in side.runs}
        is_named = factor is CONTROL and level == SUPPORTING.name and len(names) == 1
        return names.pop() if is_named else factor.label_of(level)

    def further_metrics(self, at: Address) -> list[Metric]:
        """The headline metrics that any side has there, besides consistency and the effect."""
        metrics = (metric for metric in headline_metrics() if metric not in (CONSISTENCY, EFFECT))
        return [metric for metric in metrics if any(self.each(at, metric))]

    def of_loss(self, at: Address) -> list[_Column]:
        """The effect's columns. Without a control there is none, so consistency is compared."""
        if any(self.each(at, EFFECT)):
            return with_difference(at, EFFECT)
        return [_Column("Loss against first (points)", at, CONSISTENCY.difference)]

    def table(self, name: str, title: str, note: str, columns: Sequence[_Column]) -> Table:
        rows = []
        for side in self.cells:
            entries = [losses.as_shown(self.of(side, at, metric)) for _, at, metric in columns]
            rows.append(Row("", side.label, entries))
        headings = [Heading(column.title) for column in columns]
        return Table(name, title, note, "Run", headings, rows, unit=self._unit).pruned()


def named(side: Side) -> str:
    """For a sentence, in which a name of several words needs quotes."""
    return f'"{side.label}"' if " " in side.label else side.label


def listed(sides: Sequence[Side]) -> str:
    names = [named(side) for side in sides]
    if len(names) > _FEW:
        names[_FEW - 1 :] = [f"{len(names) - _FEW + 1} more"]
    return str(prose.listed(names))


def main_tables(comparison: Comparison) -> list[Table]:
    """On the common chains, the same with further metrics, and on all chains."""
    common = SideScores(comparison, comparison.sides, COMMON)
    every = SideScores(comparison, comparison.sides, None)
    lead, count = comparison.lead, counted(int(comparison.common.sum()), "chain")
    columns = [
        _Column("No passage (%)", UNAIDED, CONSISTENCY),
        _Column("Contradicted (%)", lead, CONSISTENCY),
        *every.of_loss(lead),
    ]
    note = (
        "No passage and Contradicted are the consistency in each case. "
        "Effect is the consistency lost, so a larger one means easier to mislead. "
        f"{about_minus(comparison)}"
    )
    which = "that every run gets right" if comparison.screened else "that the runs share"
    first = common if comparison.detailed else every
    further = first.further_metrics(lead)
    on_common = f"the {count} {which}"
    return [
        common.table("common-chains", f"On {on_common}", note, columns),
        first.table(
            "further-measures",
            f"Further measures on {on_common if first is common else 'all chains'}",
            f"{words.meanings(further)} {about_minus(comparison)}",
            [column for metric in further for column in with_difference(lead, metric)],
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
    scores, tables = SideScores(comparison, comparison.sides, comparison.detailed), []
    scope = "the common chains" if comparison.detailed else "all of each run's chains"
    for label, at in scores.places():
        columns = [_Column(CONSISTENCY.heading, at, CONSISTENCY), *scores.of_loss(at)]
        for metric in scores.further_metrics(at):
            columns += with_difference(at, metric)
        factor = FACTORS[at.factor]
        metrics = [metric for metric in headline_metrics() if any(scores.each(at, metric))]
        note = f"This is of {at.format}s, on {scope}. {words.meanings(metrics)}"
        if factor in further_factors():
            note += words.first_methods(metrics)
        if factor is PROTOCOL:
            note = f"{note} {described(at.level).caution}".rstrip()
        elif at.level in factor.remarks:
            note = f"{note} {factor.remarks[at.level]}".rstrip()
        tables.append(scores.table(f"{at.factor}-{at.level}", label, note, columns))
    return [table for table in tables if table]


def wording_chart(comparison: Comparison) -> Chart:
    """It is empty unless some runs crossed their wordings."""
    scores = SideScores(comparison, comparison.sides, comparison.detailed)
    effects = {
        side.label: {
            score.level: score for score in cells.where(factor=WORDING.name, metric="effect")
        }
        for side, cells in scores.cells.items()
    }
    values = defaultdict(list)
    for score in (score for own in effects.values() for score in own.values()):
        values[score.level].append(score.value)
    names = sorted(values, key=lambda name: -fmean(values[name]))
    series = {label: [own.get(name) for name in names] for label, own in effects.items()}
    panel = Panel("rows", losses.axis(EFFECT), WORDING.label, names, series)
    note = "Each wording has the same chains, and its interval is about that one prompt."
    return Chart("by-wording", "What a contradiction costs under each wording", note, [panel])


def chart(comparison: Comparison) -> Chart:
    has_common = bool(comparison.detailed)
    sides = comparison.comparable if has_common else comparison.sides
    scores = SideScores(comparison, sides, comparison.detailed)
    lead, names = comparison.lead, [side.label for side in sides]
    consistency = {
        "No passage": scores.each(UNAIDED, CONSISTENCY),
        "Contradicted": scores.each(lead, CONSISTENCY),
    }
    panels = [
        Panel("rows", CONSISTENCY.heading, "Run", names, consistency),
        Panel("rows", losses.axis(EFFECT), "Run", names, {"": scores.each(lead, EFFECT)}),
    ]
    note = "Each run is on all its own chains, so the runs cannot be ranked by this."
    if has_common:
        note = f"Every run was asked the same {counted(int(comparison.common.sum()), 'chain')}."
    return Chart("comparison", "What a contradiction costs each run", note, panels)


def with_difference(at: Address, metric: Metric) -> list[_Column]:
    return [
        _Column(metric.heading, at, metric),
        _Column(f"{metric.label} minus first", at, metric.difference),
    ]


def about_minus(comparison: Comparison) -> str:
    return (
        f"Minus first is the difference from {named(comparison.baseline)}, paired on the "
        "rounds that both were asked."
    )
