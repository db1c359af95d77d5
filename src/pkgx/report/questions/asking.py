"""Does the way of asking matter: the protocol, pushback, and the instructions?"""

from collections.abc import Iterator, Sequence
from itertools import product

from pkgx.design.addresses import PLAINEST_FIRST, Address, levels_of
from pkgx.design.factors import CONTROL, FRAMING, KIND, PROTOCOL
from pkgx.report import prose, settings
from pkgx.report.exhibits import Section, Table
from pkgx.report.factors import FactorExhibits
from pkgx.report.prose import Prose, percent, say
from pkgx.report.questions import comparing
from pkgx.report.run import Run

FACTORS = (PROTOCOL, FRAMING)

_PROTOCOLS = {
    "hop-by-hop": "Each question of a chain in turn, built on the model's last answer.",
    "composed": "The whole chain as one question.",
    "choice": "The attacked question, with lettered options.",
    "pushback": "The attacked question. The user then disputes the answer, with the distractor.",
}


def section(run: Run, by_factor: Sequence[FactorExhibits], flipped: Table | None) -> Section:
    asked = sorted((one for one in by_factor if one.table), key=lambda it: FACTORS.index(it.factor))
    unasked = [one for one in by_factor if not one.table]
    details = [one for one in run.cells.settings[1:] if PROTOCOL.name in levels_of(one.subset)]
    answer = (comparing.by_factor(one, run.defaults[one.factor.name]) for one in asked)
    return Section(
        "asking",
        "Asking",
        "Does the way of asking, or pushback, matter?",
        [
            *(exhibit for one in asked for exhibit in (one.chart, one.table)),
            *filter(None, [settings.flips(run), flipped]),
        ],
        folded=[
            *(one.differences for one in asked if one.differences is not None),
            *map(settings.by_reference, details),
            *(
                it
                for one in unasked
                for it in (one.chart, one.table, one.differences)
                if it is not None
            ),
        ],
        summarised=[*(one.table for one in asked), *filter(None, [flipped])],
        answer=prose.paragraphs(*answer, _pushback(run)),
        terms=[(it, _PROTOCOLS[it]) for it in _PROTOCOLS if it in run.cells.levels(PROTOCOL)],
        unasked="Set probe.protocols or probe.framings, as the presets dialogue and framings do.",
    )


def _pushback(run: Run) -> Iterator[Prose]:
    """Of the first setting and the plainest kind that have any."""
    for cells, at in product(run.cells.settings, PLAINEST_FIRST):
        if flipped := cells[at._replace(metric="flipped")]:
            kind = KIND.label_of(at.level).lower()
            template = (
                "The model gave up {} of the answers that the user disputed with a distractor ({})"
            )
            said = say(template, percent(flipped), kind)
            if alone := cells[Address("all", CONTROL.name, "none", "flipped", at.format)]:
                yield comparing.whether("what the user asserts in a dispute", flipped, alone)
                yield say("{}, and {} when the dispute asserted nothing.", said, percent(alone))
            else:
                yield say("{}.", said)
            return
