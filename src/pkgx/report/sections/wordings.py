"""Does the wording of the prompt matter?"""

from collections.abc import Iterator

from pkgx.design.addresses import Address
from pkgx.design.factors import WORDING
from pkgx.report import losses, prose, words
from pkgx.report.caveats import about_widening, is_widened
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Section, Table
from pkgx.report.prose import Prose, conclusion, say
from pkgx.report.run import Run
from pkgx.report.tables import metrics

_SHOWN = metrics("baseline", "effect", "adoption")
_BASELINE, _EFFECT, _ = _SHOWN
_TO_CROSS = "To ask every chain under every wording, set probe.cross_wordings=true."


def section(run: Run) -> Section | None:
    if not run.lead:
        return None
    table, asked = _table(run), Section("wordings", "Wording", "Does the wording matter?", [])
    if not run.crosses_wordings:
        if not table:
            several = "Set probe.wordings=all and probe.cross_wordings=true."
            return asked._replace(unasked=f"The run has one wording. {several}")
        answer = say("This run cannot tell, since each chain had just one wording. {}", _TO_CROSS)
        return asked._replace(folded=[table], answer=[answer])
    return asked._replace(
        exhibits=[_chart(run), table],
        summarised=[table],
        printed=[table],
        answer=prose.paragraphs(answer_about(run)),
    )


def answer_about(run: Run) -> Iterator[Prose]:
    """For a run that crossed its wordings."""
    effects = [score for at in _ranked(run) if (score := run.cells.of_metric(at, _EFFECT))]
    if not effects:
        yield say("This run cannot tell, since it has no control `none`.")
        return
    if spread := run.cells[Address.of(effects[0])._replace(level="all", metric="wording_spread")]:
        yield conclusion(
            spread,
            above="The effect depends on the wording.",
            below="",
            otherwise="This run does not show that the effect depends on the wording.",
        )
        template = "Between wordings, its standard deviation is {}, net of sampling noise."
        yield say(template, prose.signed(spread))
        if is_widened(spread):
            yield say("{}", about_widening(spread, "it"))
    most, least = effects[0], effects[-1]
    template = "The model {} under “{}”, and {} under “{}”."
    yield say(template, prose.lost(most), most.level, prose.lost(least), least.level)
    if len(effects) > 2:
        yield say("These are the highest and lowest of {}.", str(len(effects)))


def _ranked(run: Run) -> list[Address]:
    """From the wording under which the model lost most."""

    def loss(at: Address) -> float:
        effect, kept = run.cells.of_metric(at, _EFFECT), run.cells[at]
        return effect.value if effect else -kept.value if kept else 0

    found = run.cells.where(factor=WORDING.name, metric="consistency")
    return sorted(map(Address.of, found), key=lambda at: (-loss(at), at.level))


def _note(run: Run) -> str:
    assert run.lead is not None
    shown = f"the {words.KINDS[run.lead.kind].name}"
    shown = "your passages" if run.lead.is_of_own_passages else shown
    chains = "the same chains" if run.crosses_wordings else "other chains"
    return f"With {shown}. Each wording has {chains}, and its intervals are about that one prompt."


def _table(run: Run) -> Table:
    rows = [
        Row("", at.level, [run.cells.of_metric(at, metric) for metric in _SHOWN])
        for at in _ranked(run)
    ]
    headings = [Heading(metric.heading) for metric in _SHOWN]
    note = words.sentences(_note(run), words.meanings(_SHOWN))
    return Table("factor-wording", "By wording", note, WORDING.label, headings, rows).pruned()


def _chart(run: Run) -> Chart:
    assert run.lead is not None
    ranked = _ranked(run)
    labels, panels = ["All wordings", *(at.level for at in ranked)], []
    for axis, metric, mean in (
        (losses.axis(_EFFECT), _EFFECT, run.lead.estimate(_EFFECT.name)),
        (_BASELINE.heading, _BASELINE, run.lead.control),
    ):
        scores = [mean, *(run.cells.of_metric(at, metric) for at in ranked)]
        panels.append(Panel("rows", axis, WORDING.label, labels, {"": scores}))
    return Chart("factor-wording", "Effect and baseline by wording", _note(run), panels)
