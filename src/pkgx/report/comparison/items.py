"""What a comparison of runs of items says. They have no baseline to lose, so accuracy leads."""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import AS_GIVEN, Address
from pkgx.design.factors import CONTROL
from pkgx.design.metrics import METRICS, Metric
from pkgx.report import prose, words
from pkgx.report.comparison.tables import SideScores, about_minus, named, with_difference
from pkgx.report.exhibits import Chart, Panel, Table
from pkgx.report.source import ITEM_CONTROLS
from pkgx.scoring.cells.items import COMPARED
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side
from pkgx.scoring.verdicts import Verdict, verdict_of

METHOD = "An item is a question with its own documents, or a ready prompt. It is asked as given."


def conclusion(comparison: Comparison) -> list[str]:
    """Each run against the first. The first sentence can stand alone."""
    first, *others = comparison.sides
    if not comparison.shared.any():
        return ["These runs cannot be ranked.", "They were not all asked the same items."]
    found = [list(_against_first(comparison, side)) for side in others]
    shared = f"The runs share {counted(int(comparison.shared.sum()), 'item')}. Only those count."
    if len(others) == 1:
        return [*found[0], shared]
    headline = f"Each of {len(others)} runs is set against {named(first)}."
    uncorrected = f"No interval is corrected for the {len(others)} comparisons."
    return [headline, *(sentence for own in found for sentence in own), uncorrected, shared]


def _against_first(comparison: Comparison, side: Side) -> Iterator[str]:
    who, first = named(side), named(comparison.baseline)
    scores = SideScores(comparison, comparison.sides, COMMON)
    gaps: dict[str, Score] = {
        answer: gap
        for name, answer in words.ITEM_ANSWERS.items()
        if (gap := scores.of(side, AS_GIVEN, METRICS[name].difference))
    }
    if side in comparison.unranked or not gaps:
        yield f"{who} cannot be ranked against {first}."
        yield comparison.unranked.get(side, "They have no result for the same items.")
        return
    answer, gap = next(iter(gaps.items()))
    if often := {Verdict.ABOVE: "more", Verdict.BELOW: "less"}.get(verdict_of(gap)):
        yield f"{who} gives {answer} {often} often than {first}."
    else:
        yield f"Neither {who} nor {first} is shown to give {answer} more often."
    sizes = (f"{answer} {prose.more_or_less(gap)} often" for answer, gap in gaps.items())
    yield f"Compared with {first}, {who} gives {prose.listed(sizes)}."
    if differences := side.differences(comparison.baseline):
        yield f"They differ in {', '.join(differences)}, which is part of the gap."


def tables(comparison: Comparison) -> list[Table]:
    """As given, and then in each control."""
    scores = SideScores(comparison, comparison.sides, comparison.detailed)
    scope = "the items that the runs share" if comparison.detailed else "all of each run's items"

    def table(name: str, label: str, at: Address) -> Table:
        shown = [METRICS[name] for name in COMPARED if any(scores.each(at, METRICS[name]))]
        columns = [column for metric in shown for column in with_difference(at, metric)]
        note = f"{words.meanings(shown)} {about_minus(comparison)}"
        return scores.table(name, f"{label}, on {scope}", note, columns)

    controls = (
        table(f"control-{level}", label, AS_GIVEN._replace(factor=CONTROL.name, level=level))
        for level, label in ITEM_CONTROLS.items()
    )
    return [table("as-given", "As given", AS_GIVEN), *filter(None, controls)]


def chart(comparison: Comparison) -> Chart:
    scores = SideScores(comparison, comparison.sides, comparison.detailed)
    names = [side.label for side in comparison.sides]

    def panel(metric: Metric) -> Panel:
        return Panel("rows", metric.heading, "Run", names, {"": scores.each(AS_GIVEN, metric)})

    panels = [panel(METRICS[name]) for name in words.ITEM_ANSWERS]
    return Chart("comparison", "Each run on its items as given", "", panels)
