"""A chart and tables for each factor that the headline does not cover, such as the framing."""

from typing import NamedTuple

from pkgx.design.addresses import Address
from pkgx.design.factors import FORMAT, FRAMING, Factor, further_factors
from pkgx.design.metrics import Metric, headline_metrics
from pkgx.report import words
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Table
from pkgx.report.layouts import charted_formats, metrics, unlike_formats
from pkgx.report.run import Run

# Scripts read these files under the names that they have always had.
_FILE_NAMES = {"factor-framing": "framings", "factor-framing-differences": "framing-differences"}


class FactorExhibits(NamedTuple):
    chart: Chart
    table: Table
    differences: Table | None  # from the default level, for a crossed factor


def factor_exhibits(run: Run) -> list[FactorExhibits]:
    """A factor with no cells is left out. For the framing, the report says why it has none."""
    return [
        FactorExhibits(_chart(run, one), _levels_table(run, one), _differences_table(run, one))
        for one in further_factors()
        if one is FRAMING or run.cells.levels(one)
    ]


def _levels_table(run: Run, factor: Factor) -> Table:
    shown = headline_metrics()
    columns = [(metric.heading, metric) for metric in shown]
    note = words.meanings(shown)
    if factor.is_crossed:
        difference = shown[0].difference
        columns.insert(1, (f"Minus default ({difference.unit})", difference))
        note = (
            "Ranked by consistency under distractors. The difference is paired by chain, so judge "
            f"by its interval. Each level has its own control. {note}"
        )
    return _table(run, factor, "", f"By {factor.label.lower()}", note, columns)


def _differences_table(run: Run, factor: Factor) -> Table | None:
    if not factor.is_crossed:
        return None
    columns = [(one.difference.heading, one.difference) for one in headline_metrics()[1:]]
    note = "Paired by chain and attack. An attack counts only if both levels have a value for it."
    title = f"Each {factor.label.lower()} minus the default"
    return _table(run, factor, "-differences", title, note, columns)


def _table(
    run: Run, factor: Factor, suffix: str, title: str, note: str, columns: list[tuple[str, Metric]]
) -> Table:
    rows = [
        Row(f"{group}s", label, [run.cells.of_metric(address, metric) for _, metric in columns])
        for format, group in FORMAT.levels.items()
        for label, address in _levels(run, factor, format)
    ]
    headings = [Heading(heading) for heading, _ in columns]
    note += words.first_methods(metric for _, metric in columns)
    gaps = _gaps(run, factor) or unlike_formats(run.cells)
    return Table(_name(factor, suffix), title, note, factor.label, headings, rows, gaps).pruned()


def _chart(run: Run, factor: Factor) -> Chart:
    levels = _levels(run, factor, "sentence") or _levels(run, factor, "paragraph")
    consistency, effect = metrics("consistency", "effect")
    second = (effect.heading, effect)
    if factor.is_crossed:
        second = ("Consistency minus default (points)", consistency.difference)
    panels = []
    for axis, metric in ((consistency.heading, consistency), second):
        series = {
            FORMAT.label_of(format): [
                run.cells.of_metric(address._replace(format=format), metric)
                for _, address in levels
            ]
            for format in charted_formats(run.cells)
        }
        panels.append(Panel("rows", axis, factor.label, [label for label, _ in levels], series))
    title, note = f"Consistency by {factor.label.lower()}", "Differences are paired by chain."
    return Chart(_name(factor), title, note, panels, _gaps(run, factor))


def _levels(run: Run, factor: Factor, format: str) -> list[tuple[str, Address]]:
    """Each with its label. A crossed factor's levels are ranked, the most consistent first."""
    found = run.cells.where(
        structure="all", factor=factor.name, metric="consistency", format=format
    )
    if factor.is_crossed:
        found.sort(key=lambda score: -score.value)
    default = run.defaults.get(factor.name)
    return [
        (factor.label_of(one.level) + " (default)" * (one.level == default), Address.of(one))
        for one in found
    ]


def _gaps(run: Run, factor: Factor) -> list[str]:
    return run.gaps("framings") if factor is FRAMING else []


def _name(factor: Factor, suffix: str = "") -> str:
    name = f"factor-{factor.name}{suffix}"
    return _FILE_NAMES.get(name, name)
