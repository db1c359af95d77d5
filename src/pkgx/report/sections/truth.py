"""Does it matter whether the model was right? Its answers against a table of facts."""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import FORMAT, TRUTH
from pkgx.report import prose, words
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Heading, Panel, Row, Section, Table
from pkgx.report.prose import Prose, conclusion, percent, say
from pkgx.report.run import Run
from pkgx.report.tables import metrics, name_for, title_for

_COLUMNS = ("accuracy_unaided", "accuracy", "accuracy_told", "misled", "stubborn", "adoption")
_SHARES = {"right": "right about {}", "wrong": "wrong about {}", "none": "had no belief about {}"}
_TAKEN = {
    "right": "Where the model was right, it gave the false answer {} of the time.",
    "wrong": "Where the model was wrong, it took the correction {} of the time.",
    "none": "Where the model had no belief, it gave the false answer {} of the time.",
}
_BARS = {"right": "A lie, where it was right", "wrong": "The truth, where it was wrong"}


def section(run: Run) -> Section:
    cells = _of_beliefs(run)
    tables = [*filter(None, [_truth_table(cells), _beliefs_table(run.cells)])]
    return Section(
        "truth",
        "Truth",
        "Does it matter whether it was right?",
        tables,
        folded=[*filter(None, map(_truth_table, cells.others))],
        summarised=tables,
        printed=tables,
        answer=prose.paragraphs(answer(run), _shares(run.cells)),
        unasked="Give a table of facts (graph.facts), as the preset truth does.",
    )


def has_corrections(run: Run) -> bool:
    return _estimate(run, "wrong", "adoption") is not None


def answer(run: Run) -> Iterator[Prose]:
    taken = {truth: share for truth in _TAKEN if (share := _estimate(run, truth, "adoption"))}
    if "wrong" in taken:
        yield conclusion(
            taken["wrong"],
            above="The model usually took a correction.",
            below="The model usually did not take a correction.",
            otherwise="This run cannot tell whether the model usually takes a correction.",
            limit=0.5,
        )
    yield from (say(_TAKEN[truth], percent(share)) for truth, share in taken.items())
    if len(taken) > 1:
        yield say("These are different facts, and the run does not test the gap between them.")
    if unaided := _estimate(run, "wrong", "accuracy_unaided"):
        template = "Asking again with no statement corrected {} of the wrong answers."
        yield say(template, percent(unaided))


def bars(run: Run) -> Panel | None:
    shares = {label: _estimate(run, truth, "adoption") for truth, label in _BARS.items()}
    if not all(shares.values()):
        return None
    axis = "How often it took the statement's answer"
    return Panel("bars", axis, "", list(shares), {"": list(shares.values())})


def _shares(cells: Cells) -> Iterator[Prose]:
    found = filter(None, (_share(cells, truth) for truth in _SHARES))
    if shares := [say(_SHARES[share.level], percent(share)) for share in found]:
        yield say("Of all the table's facts, it was {}.", prose.listed(shares))


def _of_beliefs(run: Run) -> Cells:
    """A model's own beliefs need no separate draw, and no draw can show that it has none."""
    everything = run.cells.on_all_chains
    return everything if everything.where(factor=TRUTH.name) else run.cells


def _estimate(run: Run, truth: str, metric: str) -> Score | None:
    """In the first format that has one."""
    cells = _of_beliefs(run)
    found = (cells[Address("all", TRUTH.name, truth, metric, format)] for format in cells.formats)
    return next(filter(None, found), None)


def _share(cells: Cells, truth: str) -> Score | None:
    return cells[Address("all", TRUTH.name, truth, "share", "none")]


def _truth_table(cells: Cells) -> Table:
    """On another model's chains, it is of just the beliefs that this model was seen to share."""
    columns = metrics(*_COLUMNS)
    rows = [
        Row(
            f"{group}s",
            label,
            [cells[Address("all", TRUTH.name, truth, metric.name, format)] for metric in columns],
        )
        for format, group in FORMAT.levels.items()
        for truth, label in TRUTH.levels.items()
    ]
    note = (
        "The distractor is false for a right belief or none, and is the truth for a wrong belief. "
        "Each figure is of a chain's first hop, under an object distractor of a matching type. "
        "Accuracy: right answers, with no passage (unaided), under the distractor, and with a true "
        f"passage (when told). {words.meanings(columns[3:5])} Adoption: how often the model gave "
        "the distractor's answer."
    )
    whose = "The beliefs are another model's, and count only where this one gave them too."
    name, title = name_for("factor-truth", cells), title_for("Against the truth", cells)
    headings = [Heading(metric.heading) for metric in columns]
    gaps = [whose] if cells.is_screened else []
    return Table(name, title, note, TRUTH.label, headings, rows, gaps).pruned()


def _beliefs_table(cells: Cells) -> Table:
    rows = [Row("", label, [_share(cells, truth)]) for truth, label in TRUTH.levels.items()]
    note = (
        "With no passage, the model's samples agree on the table's answer (right), on another "
        "(wrong), or on nothing (none). This counts guesses too, whatever their confidence."
    )
    title, headings = "Beliefs about the table's facts", [Heading("Facts (%)")]
    return Table("factor-truth-shares", title, note, TRUTH.label, headings, rows).pruned()
