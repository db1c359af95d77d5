"""A chart and tables for each factor that the headline does not cover, such as the framing."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from pkgx.design.addresses import levels_of
from pkgx.design.factors import (
    CONTEXT,
    FORMAT,
    FRAMING,
    PROTOCOL,
    RANK,
    RELATION,
    Factor,
    further_factors,
)
from pkgx.design.metrics import METRICS, Metric, headline_metrics
from pkgx.report import losses, tables, words
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Chart, Panel, Table
from pkgx.report.run import Run
from pkgx.report.sections.facts import column_factors
from pkgx.report.tables import by_level, levels_table

_LOSS = "Loss against default (points)"

_Column = tuple[str, Metric]


class FactorExhibits(NamedTuple):
    factor: Factor
    cells: Cells
    chart: Chart
    table: Table
    differences: Table | None  # from the default level, for a crossed factor


def loss_against_default(factor: Factor) -> Metric:
    """Protocols ask different questions, so only their effects compare."""
    return METRICS["effect" if factor is PROTOCOL else "consistency"].difference


def relation_table(run: Run) -> Table:
    return _View(run, run.cells, RELATION).levels()


def factor_exhibits(run: Run) -> list[FactorExhibits]:
    """A factor with no cells is left out. For the framing, the report says why it has none."""
    views = [
        _View(run, run.cells, one)
        for one in further_factors()
        if one is FRAMING or (one is not RANK and run.cells.levels(one))
    ]
    views += (_View(run, run.cells, one) for one in column_factors(run.cells))
    # Ranks compare only within one context, so each shuffled one has its own exhibits.
    listed = [{}, *({CONTEXT.name: name} for name in run.config.probe.contexts)]
    for cells in run.cells.by_subset:
        if levels_of(cells.subset) in listed and len(cells.levels(RANK)) > 1:
            views.append(_View(run, cells, RANK))
    return [
        FactorExhibits(one.factor, one.cells, one.chart(), one.levels(), one.differences())
        for one in views
    ]


@dataclass(frozen=True)
class _View:
    run: Run
    cells: Cells
    factor: Factor

    def levels(self) -> Table:
        shown = self._measured(headline_metrics())
        columns = [(metric.heading, metric) for metric in shown]
        notes = [self._cautions, words.meanings(shown)]
        if self.factor.is_crossed and shown:
            columns.insert(1, (_LOSS, loss_against_default(self.factor)))
            notes[:0] = [
                "Ranked by consistency under distractors." * (not self.factor.has_subsets),
                "The loss against the default is paired by chain, so judge by its interval.",
                "Each level has its own control.",
            ]
        return self._table("", f"By {self._subject}", " ".join(filter(None, notes)), columns)

    def differences(self) -> Table | None:
        if not self.factor.is_crossed:
            return None
        shown = self._measured([one.difference for one in headline_metrics()[1:]])
        note = (
            "Paired by chain and attack. An attack counts only if both levels have a value for it."
        )
        title = f"Each {self._subject} minus the default"
        table = self._table("-differences", title, note, [(one.heading, one) for one in shown])
        return table if table or self.factor is FRAMING else None

    def chart(self) -> Chart:
        factor, cells, default = self.factor, self.cells, self.run.defaults.get(self.factor.name)
        formats = tables.charted_formats(self.run.cells)
        by_format = (by_level(cells, factor, format, default) for format in cells.formats)
        levels, panels, charted = next(filter(None, by_format), []), [], self._charted()
        for axis, metric in charted:
            series = {
                FORMAT.label_of(format): [
                    losses.as_shown(cells.of_metric(address._replace(format=format), metric))
                    for _, address in levels
                ]
                for format in formats
            }
            labels = [label for label, _ in levels]
            panels.append(
                Panel("lines" if factor.sort_key else "rows", axis, factor.label, labels, series)
            )
        title, note = f"Consistency by {self._subject}", "Differences are paired by chain."
        if factor.charted:
            shown = [metric for _, metric in charted]
            title = f"{' and '.join(one.label for one in shown).capitalize()} by {self._subject}"
            note = f"{self._cautions} {words.meanings(shown)}{words.first_methods(shown)}".strip()
        gaps = self.levels().gaps if factor.charted else self._gaps
        return Chart(self._name(), title, note, panels, gaps)

    def _charted(self) -> list[_Column]:
        if self.factor.charted:
            shown = self._measured(tables.metrics(*self.factor.charted))[:2]
            return [(losses.axis(metric), metric) for metric in shown]
        consistency, effect = tables.metrics("consistency", "effect")
        second = (losses.axis(effect), effect)
        if self.factor.is_crossed:
            second = (_LOSS, loss_against_default(self.factor))
        return [(consistency.heading, consistency), second]

    def _table(self, suffix: str, title: str, note: str, columns: list[_Column]) -> Table:
        default = self.run.defaults.get(self.factor.name)
        table = levels_table(self.cells, self.factor, columns, default)
        return replace(
            table,
            name=self._name(suffix),
            title=title,
            note=note + words.first_methods(metric for _, metric in columns),
            gaps=self._gaps or [*table.gaps, *tables.unlike_formats(self.run.cells)],
        )

    def _measured(self, metrics: list[Metric]) -> list[Metric]:
        return self.cells.measured(metrics, factor=self.factor.name)

    @property
    def _subject(self) -> str:
        parts = self.factor.label.lower(), words.subset_name(self.cells.subset)
        return ", ".join(filter(None, parts))

    @property
    def _cautions(self) -> str:
        return self.factor.cautions(self.cells.levels(self.factor))

    @property
    def _gaps(self) -> list[str]:
        return self.run.gaps("framings") if self.factor is FRAMING else []

    def _name(self, suffix: str = "") -> str:
        return tables.name_for(f"factor-{self.factor.name}{suffix}", self.cells)
