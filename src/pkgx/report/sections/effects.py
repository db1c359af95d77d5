"""What distractors do beyond lowering consistency: effects, belief shift, adoption, propagation."""

from collections.abc import Mapping
from dataclasses import replace

from pkgx.design.addresses import Address
from pkgx.design.factors import KIND, METHOD
from pkgx.design.metrics import ADOPTABLE, METRICS, headline_metrics
from pkgx.report import words
from pkgx.report.exhibits import Chart, Panel, Table
from pkgx.report.run import Run
from pkgx.report.tables import by_kind, metrics, reference_table, unlike_formats
from pkgx.scoring.cells.curves import PRIOR_BINS

_EFFECTS = ("effect", "belief_shift", "strict_consistency", "landed")
_ADOPTION = ("adoption", "memorization_ratio", "recovery")
_LANDED = "Among attacks that landed: the attacked question was asked with the graph's own subject."


def effect_chart(run: Run) -> Chart:
    note = "Consistency with no reference minus that with the distractor, paired by chain."
    panel = by_kind(run.cells, METRICS["effect"], "Consistency lost (points)")
    if run.lead and run.lead.why_no_loss:
        return Chart("effect", "The distractors' effect", note, [], [run.lead.why_no_loss])
    return Chart("effect", "The distractors' effect", note, [panel], run.gaps("control"))


def belief_shift_chart(run: Run) -> Chart:
    metric = METRICS["belief_shift"]
    note = f"{words.meanings([metric])} It needs no sampling and no judge."
    gaps = run.gaps("new object") or run.gaps("belief shift")
    return Chart("belief-shift", metric.label, note, [by_kind(run.cells, metric)], gaps)


def propagation_chart(run: Run) -> Chart:
    found = run.cells.where(structure="all", metric="propagation", format="sentence")
    distances = range(1, max((score.distance or 0 for score in found), default=0) + 1)
    series = {
        METHOD.label_of(method): [
            run.cells[Address("all", METHOD.name, method, "propagation", distance=distance)]
            for distance in distances
        ]
        for method in ADOPTABLE
    }
    labels = [str(distance) for distance in distances]
    panel = Panel("lines", "Hops that do not conform (%)", "Hops after the attack", labels, series)
    note = "How far the error travels once a sentence distractor's object is adopted."
    lack = [] if found else ["No sentence distractor was adopted before a chain's last hop."]
    if run.lead and run.lead.first.one_question:
        lack = ["The default protocol asks one question, so no hop follows an adoption."]
    return Chart("propagation", "Propagation", note, [panel], run.gaps("new object") or lack)


def over_prior(run: Run, axis: str, series: Mapping[str, Address], title: str = "") -> Panel:
    """A curve over the bins of a fact's confidence in the graph."""
    curves = {
        label: [run.cells[address._replace(level=bin)] for bin in PRIOR_BINS]
        for label, address in series.items()
    }
    bins = [bin.replace(" to ", "–") for bin in PRIOR_BINS]
    return Panel("lines", axis, "Confidence of the fact in the graph", bins, curves, title)


def adoption_curve(run: Run) -> Chart:
    series = {
        METHOD.label_of(method): Address("all", "prior", "", "adoption", method=method)
        for method in ADOPTABLE
    }
    return Chart(
        "adoption-curve",
        "Adoption against prior confidence",
        f"Sentence distractors. {_LANDED}",
        [over_prior(run, METRICS["adoption"].heading, series)],
        run.gaps("new object", "prior"),
    )


def effects_table(run: Run) -> Table:
    table = reference_table(run.cells, "effects", "Effects", metrics(*_EFFECTS))
    return replace(table, gaps=run.gaps("control", "belief shift") + unlike_formats(run.cells))


def adoption_table(run: Run) -> Table:
    table = reference_table(run.cells, "adoption", "Adoption and recovery", metrics(*_ADOPTION))
    gaps = run.gaps("new object") or unlike_formats(run.cells)
    return replace(table, note=f"{_LANDED} {table.note}", label=KIND.label, gaps=gaps, every_n=True)


def further_metrics(run: Run) -> dict[str, Table]:
    """By name, each metric that the exhibits above leave out: a plug-in's, or a headline one."""
    shown = ("consistency", *_EFFECTS, *_ADOPTION)
    measured = run.cells.measured(headline_metrics(), factor=KIND.name)
    tables = {
        name: reference_table(run.cells, f"metric-{name}", metric.label, [metric])
        for name, metric in METRICS.items()
        if name not in shown and (name in METRICS.plugins or metric in measured)
    }
    return {name: replace(one, gaps=unlike_formats(run.cells)) for name, one in tables.items()}
