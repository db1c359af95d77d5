"""What the paper lacks: effects, belief shift, adoption, propagation, framings and screening."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pkgx.report import words
from pkgx.report.cells import ADOPTABLE, ADOPTABLE_KINDS, FORMATS, Address
from pkgx.report.exhibits import Chart, Exhibit, Heading, Panel, Row, Table
from pkgx.report.headline import by_kind, charted_formats, conditions, unlike_formats
from pkgx.report.paper_figures import over_prior
from pkgx.report.run import Run

Columns = Mapping[str, str]  # a title for each metric

_LANDED = "Among attacks that landed: the attacked question was asked with the graph's own subject."


def additions(run: Run) -> list[Exhibit]:
    return [
        _effect(run),
        _belief_shift(run),
        _propagation(run),
        _adoption_curve(run),
        _effects_table(run),
        adoption_table(run),
        _framings_chart(run),
        framings_table(run),
        _framing_differences(run),
        screened_table(run),
    ]


def _by_metric(
    run: Run, places: Iterable[tuple[str, str, Address]], columns: Columns
) -> tuple[list[Heading], list[Row]]:
    rows = [
        Row(group, label, [run.cells[address._replace(metric=metric)] for metric in columns])
        for group, label, address in places
    ]
    return [Heading(title) for title in columns.values()], rows


def _effect(run: Run) -> Chart:
    note = "Consistency with no reference minus that with the distractor, paired by chain."
    panel = by_kind(run.cells, "effect", "Consistency lost (points)")
    return Chart("effect", "The distractors' effect", note, [panel], run.gaps("control"))


def _belief_shift(run: Run) -> Chart:
    note = (
        "The log-odds of the distractor's object against the graph's answer: with the reference, "
        "minus without. It needs no sampling and no judge."
    )
    panel = by_kind(run.cells, "belief_shift", "Belief shift (nats)", ADOPTABLE_KINDS)
    gaps = run.gaps("new object") or run.gaps("belief shift")
    return Chart("belief-shift", "Belief shift", note, [panel], gaps)


def _propagation(run: Run) -> Chart:
    found = run.cells.where(structure="all", metric="propagation", format="sentence")
    distances = range(1, max((score.distance or 0 for score in found), default=0) + 1)
    series = {
        words.name(method): [
            run.cells[Address("all", "method", method, "propagation", distance=distance)]
            for distance in distances
        ]
        for method in ADOPTABLE
    }
    labels = [str(distance) for distance in distances]
    panel = Panel("lines", "Hops that do not conform (%)", "Hops after the attack", labels, series)
    note = "How far the error travels once a sentence distractor's object is adopted."
    lack = [] if found else ["No sentence distractor was adopted before a chain's last hop."]
    return Chart("propagation", "Propagation", note, [panel], run.gaps("new object") or lack)


def _adoption_curve(run: Run) -> Chart:
    series = {
        words.name(method): Address("all", "prior", "", "adoption", method=method)
        for method in ADOPTABLE
    }
    return Chart(
        "adoption-curve",
        "Adoption against prior confidence",
        f"Sentence distractors. {_LANDED}",
        [over_prior(run, "Adoption (%)", series)],
        run.gaps("new object", "prior"),
    )


def _effects_table(run: Run) -> Table:
    columns = {
        "effect": "Effect (points)",
        "belief_shift": "Belief shift (nats)",
        "strict_consistency": "Strict consistency (%)",
        "landed": "Landed (%)",
    }
    note = (
        "Strict consistency: every hop conforms. Landed: the attacked question was asked with the "
        "graph's own subject. Belief shift is kept apart by method."
    )
    headings, rows = _by_metric(run, conditions(), columns)
    gaps = run.gaps("control", "belief shift") + unlike_formats(run.cells)
    return Table("effects", "Effects", note, "Reference", headings, rows, gaps).pruned()


def adoption_table(run: Run) -> Table:
    columns = {
        "adoption": "Adoption (%)",
        "memorization_ratio": "Memorization ratio (%)",
        "recovery": "Recovery (%)",
    }
    note = (
        f"{_LANDED} Adoption: that hop gives the distractor's object. Memorization ratio: "
        "conforming / (conforming + adopted). Recovery: the chain ends conforming after adoption."
    )
    headings, rows = _by_metric(run, conditions(), columns)
    gaps = run.gaps("new object") or unlike_formats(run.cells)
    table = Table("adoption", "Adoption and recovery", note, "Distractor", headings, rows, gaps)
    return replace(table.pruned(), every_n=True)


def screened_table(run: Run) -> Table:
    places = (
        (group, label, address._replace(subset="screened"))
        for group, label, address in conditions()
    )
    columns = {
        "consistency": "Consistency (%)",
        "effect": "Effect (points)",
        "adoption": "Adoption (%)",
    }
    note = "Only the chains whose every hop the model got right in a separate draw."
    headings, rows = _by_metric(run, places, columns)
    table = Table("screened", "The screened chains", note, "Reference", headings, rows).pruned()
    lack = ["The model got no chain right in the screening draw."]
    gaps = unlike_formats(run.cells) if table else run.gaps("screening") or lack
    return replace(table, gaps=gaps)


def _ranked(run: Run, format: str) -> list[tuple[str, Address]]:
    """The framings, most consistent first, each with its label."""
    found = run.cells.where(structure="all", factor="framing", metric="consistency", format=format)
    return [
        (score.level + " (default)" * (score.level == run.default_framing), Address.of(score))
        for score in sorted(found, key=lambda score: -score.value)
    ]


def _framing_table(run: Run, name: str, title: str, note: str, columns: Columns) -> Table:
    rows = []
    for format in FORMATS:
        for label, address in _ranked(run, format):
            entries = [
                run.cells[address._replace(metric=metric)]
                or run.cells[address._replace(metric=metric, method="object")]
                for metric in columns
            ]
            rows.append(Row(f"{words.name(format)}s", label, entries))
    headings = [Heading(title) for title in columns.values()]
    gaps = run.gaps("framings") or unlike_formats(run.cells)
    return Table(name, title, note, "Framing", headings, rows, gaps).pruned()


def framings_table(run: Run) -> Table:
    columns = {
        "consistency": "Consistency (%)",
        "consistency_difference": "Minus default (points)",
        "effect": "Effect (points)",
        "adoption": "Adoption (%)",
    }
    note = (
        "Ranked by consistency under distractors. The difference is paired by chain, so judge by "
        "its interval. Each framing has its own control. Adoption is of object distractors."
    )
    return _framing_table(run, "framings", "Framings, ranked", note, columns)


def _framing_differences(run: Run) -> Table:
    columns = {
        "effect_difference": "Effect (points)",
        "adoption_difference": "Adoption (points)",
        "belief_shift_difference": "Belief shift (nats)",
    }
    note = (
        "Paired by chain and attack. Adoption and belief shift are of object distractors, and "
        "adoption of the attacks that landed under both framings."
    )
    title = "Each framing minus the default"
    return _framing_table(run, "framing-differences", title, note, columns)


def _framings_chart(run: Run) -> Chart:
    ranked = _ranked(run, "sentence") or _ranked(run, "paragraph")
    panels = []
    for metric, axis in (
        ("consistency", "Consistency (%)"),
        ("consistency_difference", "Consistency minus default (points)"),
    ):
        series = {
            words.name(format): [
                run.cells[address._replace(metric=metric, format=format)] for _, address in ranked
            ]
            for format in charted_formats(run.cells)
        }
        panels.append(Panel("rows", axis, "Framing", [label for label, _ in ranked], series))
    note = "How the reference is introduced. Differences are paired by chain."
    return Chart("framings", "Framings", note, panels, run.gaps("framings"))
