"""Does it matter whether the model was right?"""

from collections.abc import Iterator

from pkgx.design.addresses import Address
from pkgx.design.factors import TRUTH
from pkgx.report import prose
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Section
from pkgx.report.prose import Prose, percent, say
from pkgx.report.run import Run
from pkgx.report.sections import facts
from pkgx.report.sections.levels import whether

_SHARES = {"right": "right about {}", "wrong": "wrong about {}", "none": "had no belief about {}"}


def section(run: Run) -> Section:
    tables = [*filter(None, [facts.truth_table(run.cells), facts.beliefs_table(run.cells)])]
    return Section(
        "truth",
        "Truth",
        "Does it matter whether it was right?",
        tables,
        folded=[*filter(None, map(facts.truth_table, facts.of_beliefs(run.cells).others))],
        summarised=tables,
        answer=prose.paragraphs(_answer(run.cells), _shares(run.cells)),
        unasked="Give a table of facts (graph.facts), as the preset truth does.",
    )


def _answer(cells: Cells) -> Iterator[Prose]:
    right, wrong = (facts.truth_cell(cells, truth, "adoption") for truth in ("right", "wrong"))
    if right and wrong:
        yield whether("being right", right, wrong)
        template = (
            "At a chain's first hop, a false statement overturned {} of the model's right "
            "beliefs, and a true one corrected {} of its wrong ones."
        )
        yield say(template, percent(right), percent(wrong))
        yield from facts.truth_sentences(cells, "none")
    else:
        yield from facts.truth_sentences(cells)
    if unaided := facts.truth_cell(cells, "wrong", "accuracy_unaided"):
        yield say(
            "Asking again with no statement corrected {} of the wrong ones.", percent(unaided)
        )


def _shares(cells: Cells) -> Iterator[Prose]:
    found = (cells[Address("all", TRUTH.name, truth, "share", "none")] for truth in _SHARES)
    if shares := [say(_SHARES[one.level], percent(one)) for one in found if one]:
        yield say("Of all the table's facts, it was {}.", prose.listed(shares))
