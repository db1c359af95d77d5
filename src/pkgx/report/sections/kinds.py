"""How easily does it give way, and to what kind of falsehood?"""

from collections.abc import Iterator
from operator import attrgetter

from pkgx.core.records import Distractor, Round, Score
from pkgx.design.addresses import FORMAT_DIFFERENCE, Address
from pkgx.design.factors import FORMAT, KIND
from pkgx.report import prose, words
from pkgx.report.descriptions import KINDS
from pkgx.report.exhibits import Exhibit, Section
from pkgx.report.lead import Lead
from pkgx.report.losses import as_shown
from pkgx.report.prose import Prose, lost, say, verdict
from pkgx.report.run import Run
from pkgx.report.sections import effects, headline
from pkgx.report.sections.levels import extremes


def sections(run: Run, further: list[Exhibit], example: Round | None) -> list[Section]:
    """The headline's exhibits go by kind, so they stand under that question if the run asks it."""
    table, adoption = headline.headline_table(run.cells, run.lead), effects.adoption_table(run)
    chart, effect = headline.headline_chart(run.cells), effects.effect_chart(run)
    details = [effects.effects_table(run), effects.belief_shift_chart(run), *further]
    first = Section("headline", "Answer", "How easily does it give way?", [])
    second = Section("kinds", "Kinds", "By what kind of falsehood?", [])
    kinds = run.cells.levels(KIND)
    if run.lead and len(kinds) > 1:
        second = second._replace(
            exhibits=[chart, effect, table, adoption],
            folded=details,
            summarised=[table, adoption],
            answer=prose.paragraphs(_answer(run.lead), _paragraphs(run.lead)),
            terms=list(_terms(run, kinds, example)),
        )
        return [first, second]
    first = first._replace(
        exhibits=[table, adoption],
        folded=[chart, effect, *details],
        summarised=[*filter(None, [table, adoption])],
        answer=prose.paragraphs(_paragraphs(run.lead)) if run.lead else [],
    )
    how = "List several distractors.methods or distractors.degrees."
    return [first, second._replace(unasked=how)]


def _answer(lead: Lead) -> Iterator[Prose]:
    at = Address.of(lead.kept)._replace(factor=KIND.name)

    def each(metric: str) -> list[Score]:
        found = (lead.cells[at._replace(level=kind, metric=metric)] for kind in KIND.levels)
        return list(filter(None, found))

    if len(losses := each("effect")) < 2 or lead.why_no_loss:
        kept = [(f"under {_name(one)}", one) for one in each("consistency")]
        yield from extremes("the kind", kept)
        return
    if clear := [_name(one) for one in losses if prose.direction(one) > 0]:
        yield verdict(f"The model clearly lost answers under {prose.listed(clear)}.")
    else:
        yield verdict("This run shows no clear loss under any kind.")
    yield from _range(losses)
    if mean := lead.cells[Address("all", FORMAT.name, at.format, "effect", at.format)]:
        yield say("On average over the {} kinds, it {}.", str(len(losses)), lost(mean))
        yield from prose.doubt(mean)


def _range(losses: list[Score]) -> Iterator[Prose]:
    """It calls no kind the worst, since nothing tests the kinds' order."""
    most, least = (pick(losses, key=attrgetter("value")) for pick in (max, min))
    if most.value > least.value:
        template = "At the two extremes, it {} under {}, and {} under {}."
        yield say(template, lost(most), _name(most), lost(least), _name(least))
        yield say("The kinds' order is not tested, and no interval is corrected for their number.")


def _paragraphs(lead: Lead) -> Iterator[Prose]:
    at = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    if not lead.why_no_loss and (loss := as_shown(lead.cells[at])):
        yield say("Compared with bare sentences, the model {} under paragraphs.", lost(loss))
        yield from prose.doubt(loss)


def _name(score: Score) -> str:
    return f"“{words.label_of(score)}”"


def _terms(run: Run, kinds: list[str], example: Round | None) -> Iterator[tuple[str, str]]:
    """Each kind, with the sentence of that kind that attacks the example's fact."""
    texts = {}
    if example and (chain := run.chains.get(example.chain)):
        yield "The graph's fact", f"“{chain.hop_at(str(example.position)).statement}”"
        wanted = example.chain, example.position, "sentence"
        texts = {
            f"{one.method}-{one.degree}": f": “{one.text}”"
            for one in run.folder.read(Distractor)
            if one.usable and (one.chain, one.position, one.format) == wanted
        }
    for kind in kinds:
        yield KIND.label_of(kind), KINDS[kind].change.capitalize() + texts.get(kind, ".")
