"""By what kind of falsehood? Each kind of distractor, beside the controls."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from pkgx.core.records import Distractor, Score
from pkgx.core.terminal import counted
from pkgx.design.addresses import FIRM, FORMAT_DIFFERENCE, Address
from pkgx.design.factors import CONTROL, FORMAT, KIND
from pkgx.design.metrics import METRICS
from pkgx.design.passages import control_kinds
from pkgx.report import prose, words
from pkgx.report.cells import UNAIDED
from pkgx.report.exhibits import Chart, Exhibit, Section, Table
from pkgx.report.lead import Lead
from pkgx.report.levels import extremes
from pkgx.report.losses import as_shown
from pkgx.report.prose import Prose, gist, lost, say
from pkgx.report.run import Run
from pkgx.report.tables import by_kind, metrics, passage_table
from pkgx.scoring.verdicts import Verdict, verdict_of


def section(run: Run) -> Section:
    lead, kinds = run.lead, run.cells.levels(KIND)
    headline, adoption = _headline_table(run), _adoption_table(run)
    charts: list[Exhibit] = [_consistency_chart(run), _effect_chart(run)]
    details: list[Exhibit] = [_effects_table(run), _belief_shift_chart(run)]
    section = Section(
        "kinds",
        "Kinds",
        "By what kind of falsehood?",
        [*charts, headline, adoption],
        folded=details,
        summarised=[headline, adoption],
        printed=[headline],
        answer=prose.paragraphs(_answer(lead), _formats(lead), _firm(lead)) if lead else [],
        terms=[*_kinds(run, kinds), *_controls(run)],
    )
    if len(kinds) > 1:
        return section
    return section._replace(
        menu="Controls",
        title="How does that compare with the controls?",
        exhibits=[headline, adoption],
        folded=[*charts, *details],
        introduction="To compare kinds, list several distractors.methods or distractors.degrees.",
    )


def _answer(lead: Lead) -> Iterator[Prose]:
    at = Address.of(lead.kept)._replace(factor=KIND.name)

    def each(metric: str) -> list[Score]:
        found = (lead.cells[at._replace(level=kind, metric=metric)] for kind in KIND.levels)
        return list(filter(None, found))

    kept, losses = each("consistency"), each("effect")
    if len(kept) < 2:
        return
    if len(losses) < 2 or lead.why_no_loss:
        yield from extremes([(f"under {_name(score)}", score) for score in kept])
        return
    if clear := [_name(loss) for loss in losses if verdict_of(loss) is Verdict.ABOVE]:
        yield gist(f"The model clearly lost answers under {prose.listed(clear)}.")
    else:
        yield gist("This run shows no clear loss under any kind.")
    most, least = (pick(losses, key=attrgetter("value")) for pick in (max, min))
    if most.value > least.value:
        template = "At the two extremes, it {} under {}, and {} under {}."
        yield say(template, lost(most), _name(most), lost(least), _name(least))
        yield say("The kinds' order is not tested, and no interval is corrected for their number.")
    if mean := lead.cells[Address("all", FORMAT.name, at.format, "effect", at.format)]:
        yield say("On average over the {} kinds, it {}.", str(len(losses)), lost(mean))
        yield from prose.doubt(mean)


def _formats(lead: Lead) -> Iterator[Prose]:
    at = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    if not lead.why_no_loss and (loss := as_shown(lead.cells[at])):
        template = "The model lost {} under paragraphs than under bare sentences."
        yield say(template, prose.more_or_less(loss))
        yield from prose.doubt(loss)


def _firm(lead: Lead) -> Iterator[Prose]:
    """If the lead is not of firm chains already."""
    effect = lead.cells[Address.of(lead.kept)._replace(metric="effect", subset="firm")]
    if effect and not lead.why_no_loss and effect.chains < lead.main.chains:
        chains = f"{counted(effect.chains, 'chain')} of firm facts (confidence {FIRM} or more)"
        yield say("Under {}, the model {} on the {}.", _name(effect), lost(effect), chains)
        yield from prose.doubt(effect)


def _name(score: Score) -> str:
    return f"“{words.label_of(score)}”"


def _kinds(run: Run, kinds: list[str]) -> Iterator[tuple[str, str]]:
    """Each kind, with the sentence of that kind that attacks the first fact."""
    texts = {}
    if run.lead and (chain := run.chains.get(run.lead.first.chain)):
        position = str(run.lead.first.position)
        yield "The fact", f"“{chain.hop_at(position).statement}”"
        wanted = chain.id, position, "sentence"
        for found in run.folder.read(Distractor):
            if found.usable and (found.chain, found.position, found.format) == wanted:
                texts[f"{found.method}-{found.degree}"] = f": “{found.text}”"
    for kind in kinds:
        yield KIND.label_of(kind), words.KINDS[kind].change.capitalize() + texts.get(kind, ".")


def _controls(run: Run) -> Iterator[tuple[str, str]]:
    for kind in control_kinds():
        if run.cells.where(factor=CONTROL.name, level=kind.name):
            yield run.cells.controls[kind.name], f"A control that shows {kind.meaning}."


def _headline_table(run: Run) -> Table:
    cells = run.cells
    second = "adoption" if run.lead and run.lead.why_no_loss else "effect"
    columns = metrics("consistency", second, "abstention", "confidence")
    table = passage_table(run, "headline", "Consistency by passage", columns)
    if not table:
        lack = "No distractor was scored on an N-hop or A-B-C chain."
        return replace(table, gaps=run.why_lacking(lack))
    known = f"This is of the {cells.known} that the model knows." if cells.known else ""
    levels = f"Its rounds have {run.default_levels}." if run.default_levels else ""
    gaps = [*run.gaps("control", "confidence"), *table.gaps]
    return replace(table, note=words.sentences(known, levels, table.note), gaps=gaps)


def _adoption_table(run: Run) -> Table:
    columns = metrics("adoption", "memorization_ratio", "recovery")
    table = passage_table(run, "adoption", "Adoption and recovery", columns)
    note, gaps = f"{words.LANDED} {table.note}", run.gaps("new object") or table.gaps
    return replace(table, note=note, label=KIND.label, gaps=gaps, every_n=True)


def _effects_table(run: Run) -> Table:
    columns = metrics("effect", "belief_shift", "strict_consistency", "landed")
    table = passage_table(run, "effects", "Effects", columns)
    return replace(table, gaps=[*run.gaps("control", "belief shift"), *table.gaps])


def _consistency_chart(run: Run) -> Chart:
    panel = by_kind(run.cells, METRICS["consistency"], baseline=run.cells[UNAIDED])
    note = f"The share of rounds that end in {run.source.answer} answer."
    if panel.baseline and panel.baseline.ci_low is not None:
        note += " The grey band is the control's interval."
    return Chart("consistency", "Consistency under each distractor", note, [panel])


def _effect_chart(run: Run) -> Chart:
    title = "The distractors' effect"
    note = "Consistency with no passage minus that with the distractor, paired by chain."
    if run.lead and run.lead.why_no_loss:
        return Chart("effect", title, note, [], [run.lead.why_no_loss])
    panel = by_kind(run.cells, METRICS["effect"], "Consistency lost (points)")
    return Chart("effect", title, note, [panel], run.gaps("control"))


def _belief_shift_chart(run: Run) -> Chart:
    metric = METRICS["belief_shift"]
    note = f"{words.meanings([metric])} It needs no sampling and no judge."
    gaps = run.gaps("new object") or run.gaps("belief shift")
    return Chart("belief-shift", metric.label, note, [by_kind(run.cells, metric)], gaps)
