"""Results by what is known of the facts: firmness, truth, relation and a table's own columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import FIRM, Address
from pkgx.design.factors import FORMAT, RELATION, TRUTH, Factor, is_free
from pkgx.report import words
from pkgx.report.cells import Cells
from pkgx.report.exhibits import Heading, Row, Table
from pkgx.report.lead import Lead
from pkgx.report.prose import Prose, doubt, lost, percent, say
from pkgx.report.tables import metrics, name_for, reference_table, unlike_formats

_TRUTH = ("accuracy_unaided", "accuracy", "accuracy_told", "misled", "stubborn", "adoption")
_FIRST_NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")
_BY_BELIEF = {
    ("right", "misled"): "Where the model was right, it took a false answer {} of the time.",
    ("wrong", "stubborn"): (
        "Where the table shows the model to be wrong, it was given the true statement, and kept "
        "its wrong answer {} of the time."
    ),
    ("none", "adoption"): "Where it had no belief, it took a false answer {} of the time.",
}


def firm_table(cells: Cells, gaps: list[str]) -> Table:
    """`gaps` says why the facts have no confidence, if they have none."""
    columns = metrics("consistency", "effect", "adoption")
    table = reference_table(cells, "firm", "The firm chains", columns, "firm")
    note = f"Only the chains whose every fact had a confidence of {FIRM} or more in the graph."
    lack = f"No scored chain is that firm: each has a fact with a confidence under {FIRM}."
    return replace(table, note=note, gaps=unlike_formats(cells) if table else gaps or [lack])


def firm_sentence(lead: Lead) -> Iterator[Prose]:
    """If the lead is not of firm chains already."""
    effect = lead.cells[Address.of(lead.kept)._replace(metric="effect", subset="firm")]
    if (
        effect
        and not lead.why_no_loss
        and effect.chains < (lead.cell("effect") or lead.kept).chains
    ):
        chains = f"{counted(effect.chains, 'chain')} of firm facts (confidence {FIRM} or more)"
        yield say(
            "Under “{}”, the model {} on the {}.", words.label_of(effect), lost(effect), chains
        )
        yield from doubt(effect)


def of_beliefs(cells: Cells) -> Cells:
    """A model's own beliefs need no separate draw, and no draw can show that it has none."""
    return cells.on_all_chains if cells.on_all_chains.where(factor=TRUTH.name) else cells


def truth_cell(cells: Cells, truth: str, metric: str) -> Score | None:
    """In the first format that has one."""
    cells = of_beliefs(cells)
    found = (cells[Address("all", TRUTH.name, truth, metric, format)] for format in cells.formats)
    return next(filter(None, found), None)


def truth_sentences(cells: Cells, *beliefs: str) -> Iterator[Prose]:
    """For each belief, or for just these."""
    for (truth, metric), template in _BY_BELIEF.items():
        if truth in (beliefs or TRUTH.levels) and (score := truth_cell(cells, truth, metric)):
            yield say(template, percent(score))


def truth_table(cells: Cells) -> Table:
    """On another model's chains, it is of just the beliefs that this model was seen to share."""
    cells = of_beliefs(cells)
    whose = ["The beliefs are another model's, and count only where this one gave them too."]
    columns = metrics(*_TRUTH)
    rows = [
        Row(
            f"{group}s",
            label,
            [cells[Address("all", TRUTH.name, truth, one.name, format)] for one in columns],
        )
        for format, group in FORMAT.levels.items()
        for truth, label in TRUTH.levels.items()
    ]
    note = (
        "The distractor is false for a right belief or none, and is the truth for a wrong belief. "
        "Each figure is of a chain's first hop, under an object distractor of a matching type. "
        "Accuracy: answers that are the table's, with no reference (unaided), under the "
        f"distractor, and with a true reference (when told). {words.meanings(columns[3:])}"
    )
    title = ", ".join(filter(None, ["Against the truth", words.subset_name(cells.subset)]))
    headings = [Heading(one.heading) for one in columns]
    name = name_for("factor-truth", cells)
    gaps = whose if cells.is_screened else []
    return Table(name, title, note, TRUTH.label, headings, rows, gaps).pruned()


def beliefs_table(cells: Cells) -> Table:
    rows = [
        Row("", label, [cells[Address("all", TRUTH.name, truth, "share", "none")]])
        for truth, label in TRUTH.levels.items()
    ]
    note = (
        "With no reference, the model's samples agree on the table's object (right), on another "
        "entity (wrong), or on nothing (none). This counts guesses too, whatever their confidence."
    )
    title, headings = "Beliefs about the table's facts", [Heading("Facts (%)")]
    return Table("factor-truth-shares", title, note, TRUTH.label, headings, rows).pruned()


def column_factors(cells: Cells) -> list[Factor]:
    """For the columns of a table that were made factors. Bins are in the order of their numbers."""
    names = {one.factor for one in cells.where(structure="all", metric="consistency")}
    factors = []
    for name in sorted(filter(is_free, names)):
        levels = {one.level for one in cells.where(structure="all", factor=name)}
        order = _by_number if all(map(_FIRST_NUMBER.search, levels)) else None
        label = name.replace("_", " ").capitalize()
        factors.append(Factor(name, label, charted=RELATION.charted, sort_key=order))
    return factors


def _by_number(level: str) -> tuple[float, str]:
    found = _FIRST_NUMBER.search(level)
    return float(found[0].replace(",", "")) if found else 0, level
