"""How easily is it misled, and by what kind of falsehood?"""

from collections.abc import Iterator

from pkgx.core.records import Distractor, Round, Score
from pkgx.design.addresses import FORMAT_DIFFERENCE, Address
from pkgx.design.factors import FORMAT, KIND
from pkgx.report import effects, headline, prose
from pkgx.report.exhibits import Exhibit, Section
from pkgx.report.lead import Lead
from pkgx.report.losses import as_shown
from pkgx.report.opening import KINDS
from pkgx.report.prose import Prose, lost, percent, say
from pkgx.report.run import Run


def sections(run: Run, further: list[Exhibit], example: Round | None) -> list[Section]:
    """The headline's exhibits go by kind, so they stand under that question if the run asks it."""
    table, adoption = headline.headline_table(run.cells), effects.adoption_table(run)
    chart, effect = headline.headline_chart(run.cells), effects.effect_chart(run)
    details = [effects.effects_table(run), effects.belief_shift_chart(run), *further]
    first = Section("headline", "Answer", "How easily is it misled?", [])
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
        summarised=[table, adoption],
        answer=prose.paragraphs(_paragraphs(run.lead)) if run.lead else [],
        terms=list(_terms(run, kinds, example)),
    )
    how = "List several distractors.methods or distractors.degrees."
    return [first, second._replace(unasked=how)]


def _answer(lead: Lead) -> Iterator[Prose]:
    at = Address.of(lead.kept)

    def each(metric: str) -> list[Score]:
        found = (lead.cells[at._replace(level=kind, metric=metric)] for kind in KIND.levels)
        return sorted(filter(None, found), key=lambda one: one.value)

    if len(losses := each("effect")) > 1:
        least, most = losses[0], losses[-1]
        template = "The model {} under {}, the most, and {} under {}, the least."
        yield say(template, lost(most), _name(most), lost(least), _name(least))
        yield from prose.doubt_between(most, least)
        if clear := [_name(one) for one in reversed(losses) if prose.direction(one) > 0]:
            yield say("The loss is clear for {}.", prose.listed(clear))
        else:
            yield say("No kind shows a clear loss.")
        if mean := lead.cells[Address("all", FORMAT.name, at.format, "effect", at.format)]:
            yield say("On average over all {} kinds, it {}.", str(len(losses)), lost(mean))
    elif len(kept := each("consistency")) > 1:
        least, most = kept[0], kept[-1]
        template = (
            "The model kept its answer least often under {}, {}, and most often under {}, {}."
        )
        yield say(template, _name(least), percent(least), _name(most), percent(most))
        yield from prose.doubt_between(least, most)


def _paragraphs(lead: Lead) -> Iterator[Prose]:
    at = Address("all", "contrast", FORMAT_DIFFERENCE, format=FORMAT_DIFFERENCE)
    if loss := as_shown(lead.cells[at]):
        yield say("With a paragraph in place of the bare sentence, it {}.", lost(loss))
        yield from prose.doubt(loss)


def _name(score: Score) -> str:
    return f"“{KIND.label_of(score.level).lower()}”"


def _terms(run: Run, kinds: list[str], example: Round | None) -> Iterator[tuple[str, str]]:
    """Each kind, with the sentence of that kind that attacks the example's fact."""
    texts = {}
    if example and (chain := run.chains.get(example.chain)):
        yield "The fact", f"“{chain.hop_at(str(example.position)).statement}”"
        wanted = example.chain, example.position, "sentence"
        texts = {
            f"{one.method}-{one.degree}": f": “{one.text}”"
            for one in run.folder.read(Distractor)
            if one.usable and (one.chain, one.position, one.format) == wanted
        }
    for kind in kinds:
        yield KIND.label_of(kind), KINDS[kind].change.capitalize() + texts.get(kind, ".")
