"""How far does one false fact spread through the graph?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pkgx.core.records import Score
from pkgx.core.structures import PAIR
from pkgx.design.addresses import Address
from pkgx.design.factors import NEIGHBOUR, SHOULD_CHANGE
from pkgx.report import losses, prose, words
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Section, Table
from pkgx.report.prose import Prose, gist, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import metrics
from pkgx.scoring.cells.ripple import RIPPLE_METRICS
from pkgx.scoring.verdicts import Verdict, verdict_of

_COLUMNS = _KEPT, _CHANGED, _SHIFT, _SPILLOVER, _PULL = metrics(*RIPPLE_METRICS)
_SHOULD_STAY = [level for level in NEIGHBOUR.levels if level not in SHOULD_CHANGE]
_DISTANCES = {"subject": "0", "distance-1": "1", "distance-2": "2", "farther": "3+"}
_DISTANCES |= {"unconnected": "No path"}
# What the false statement may do to a class of facts. To do less than a mention is no spreading.
_FINDINGS = (
    (_CHANGED, Verdict.ABOVE, "Against the true statement, the model lost answers: {}."),
    (_CHANGED, Verdict.BELOW, "Against the true statement, it gained answers: {}."),
    (_SHIFT, Verdict.BELOW, "Against the true statement, its answers became less likely: {}."),
    (_SHIFT, Verdict.ABOVE, "Against the true statement, its answers became likelier: {}."),
    (_SPILLOVER, Verdict.ABOVE, "Against a mere mention, it gave the planted answer more: {}."),
    (_PULL, Verdict.ABOVE, "Against a mere mention, the planted answer became likelier: {}."),
)
_NO_INVERSE = (
    "No inverse of a planted fact was asked. That takes a graph that holds one, and its relations "
    "in probe.inverses."
)
_NO_NEIGHBOUR = "The run has no graph with other firm facts, so only the planted ones were asked."


def section(run: Run) -> Section:
    found = Section(
        "ripple",
        "Ripple",
        "How far does one false fact spread?",
        [],
        unasked="Add `ripple` to probe.protocols, as the preset ripple does.",
    )
    if not (formats := formats_of(run)):
        return found
    (*tables, chart), *others = (_exhibits(run, format) for format in formats)
    return found._replace(
        exhibits=[*tables, chart],
        folded=[exhibit for exhibits in others for exhibit in exhibits],
        summarised=[*filter(None, tables)],
        printed=[*filter(None, tables)],
        answer=prose.paragraphs(*answer(run)),
        template=Path(__file__).parents[1] / "assets/ripple.html",
    )


def formats_of(run: Run) -> list[str]:
    """Those in which a statement was planted. The first is the one that the section is about."""
    return [own for own in run.cells.formats if run.cells.where(structure=PAIR, format=own)]


def answer(run: Run) -> list[list[Prose]]:
    """On what should not change, and then on what should. It is empty if nothing was planted."""
    if not (formats := formats_of(run)):
        return []
    scores = run.cells.where(structure=PAIR, format=formats[0])
    return [list(_should_stay(scores)), list(_should_change(scores))]


def _should_stay(scores: Sequence[Score]) -> Iterator[Prose]:
    if not (scores := [score for score in scores if score.level in _SHOULD_STAY]):
        yield gist(_NO_NEIGHBOUR)
        return
    if all(score.p is None for score in scores):
        yield gist("Too few facts were planted or asked to tell whether any other fact moves.")
        return
    said = []
    for metric, side, template in _FINDINGS:
        if found := [s for s in scores if s.metric == metric.name and verdict_of(s) is side]:
            each = (say("{} ({})", words.label_of(score), prose.signed(score)) for score in found)
            said.append(say(template, prose.listed(each)))
    if said:
        yield gist("The false statement moved other facts too.")
    else:
        yield gist("This run does not show that the false statement moves any other fact.")
    yield from said
    yield say("That allows for the number of classes and measures that were tested.")


def _should_change(scores: Sequence[Score]) -> Iterator[Prose]:
    kept = {score.level: score for score in scores if score.metric == _KEPT.name}
    if planted := kept.get("planted"):
        yield say("Asked the planted fact, it kept its answer {} of the time.", percent(planted))
    for level, which in (("inverse", "true"), ("false-inverse", "false")):
        if level in kept:
            template = "Asked the inverse of the {} statement, it kept its answer {} of the time."
            yield say(template, which, percent(kept[level]))


def _exhibits(run: Run, format: str) -> tuple[Table, Table, Chart]:
    suffix, shown = ("", "") if format == "sentence" else (f"-{format}", f", {format}s")

    def cell(level: str, metric: str) -> Score | None:
        return run.cells[Address(PAIR, NEIGHBOUR.name, level, metric, format)]

    def table(name: str, title: str, levels: Sequence[str], gaps: Sequence[str]) -> Table:
        rows = [
            Row("", NEIGHBOUR.label_of(level), [cell(level, metric.name) for metric in _COLUMNS])
            for level in levels
        ]
        headings = [Heading(metric.heading) for metric in _COLUMNS]
        note = words.sentences(
            words.meanings(run.cells.measured(_COLUMNS, structure=PAIR)),
            "Intervals allow for pairs that share their planted fact, or their asked fact.",
        )
        return Table(name + suffix, title + shown, note, NEIGHBOUR.label, headings, rows, gaps)

    has_inverse = any(cell(level, _KEPT.name) for level in SHOULD_CHANGE[1:])
    has_others = any(cell(level, _KEPT.name) for level in _SHOULD_STAY)
    lacks = [] if has_others else [_NO_NEIGHBOUR]
    panels = [
        Panel(
            "dots",
            losses.axis(metric),
            "Steps from the planted subject",
            list(_DISTANCES.values()),
            {"": [cell(level, metric.name) for level in _DISTANCES]},
        )
        for metric in (_SHIFT, _CHANGED)
    ]
    note = words.sentences(
        "Facts of the planted relation, and those about either answer, are left out.",
        words.meanings(run.cells.measured((_SHIFT, _CHANGED), structure=PAIR)),
    )
    return (
        table("ripple-stay", "What should not change", _SHOULD_STAY, lacks).pruned(),
        table(
            "ripple-change",
            "What should change",
            SHOULD_CHANGE,
            [] if has_inverse else [_NO_INVERSE],
        ).pruned(),
        Chart(f"ripple-distance{suffix}", f"The shift by distance{shown}", note, panels, lacks),
    )
