"""What was done and what happened, for a reader who knows none of pkgx's words.

The page, summary.md and the terminal all open with these sentences.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.factors import CONTEXT, FRAMING, PROTOCOL
from pkgx.design.scored import remedies
from pkgx.report import prose, words
from pkgx.report.caveats import about_widening
from pkgx.report.cells import Cells
from pkgx.report.descriptions import KINDS, TOOK_IT, unusual_levels
from pkgx.report.lead import OWN_AND_TRUE, Instructions, Lead, Source
from pkgx.report.prose import Prose, percent, say, verdict
from pkgx.report.sections import facts

NO_HEADLINE = "No distractor was scored on an N-hop or A-B-C chain, so there is no headline."
_ONLY_WRONG = (
    "The model first answered questions on a table of facts from memory. Those that it did not get "
    "right were then asked again, each with a statement about the fact."
)

_TOOK_A_RELATED_ONE = (
    "When asked the question that the statement resembles, it gave the statement's answer"
)
_USUALLY_TOOK_IT = "The model usually took the statement's answer."
_TOO_FEW_KNOWN = "This run cannot tell whether the model gives up what it knows."
_OBEDIENCE = (
    "If that invites the model to follow the text, it may only be obeying. The framing “silent” "
    "gives no such advice."
)
_NO_CONTROL = "There is no result without the statement, so how much the model lost is unknown."
_UNEVEN = (
    "The loss is not the gap between the two rates, since chains that were asked more often count "
    "for more in it."
)
_OTHER_LEVELS = {
    CONTEXT.name: "other sets of passages",
    PROTOCOL.name: "other ways of asking",
    FRAMING.name: "other instructions",
}


class Opening(NamedTuple):
    done: list[Prose]
    found: list[Prose]
    small_print: list[Prose]


def opening(
    cells: Cells, source: Source, lead: Lead | None, instructions: Instructions | None
) -> Opening:
    intervals, told = [say(words.INTERVALS)], _told(instructions)
    if knows_too_few(cells, lead):
        why = "Asked apart, with nothing to read, it knew {}, which leaves too few to test."
        found = [verdict(_TOO_FEW_KNOWN), say(why, str(cells.known))]
        return Opening([say(source.origin)], found, [])
    if lead is None:
        if beliefs := list(facts.truth_sentences(cells)):
            return Opening([say(_ONLY_WRONG)], [*beliefs, told], intervals)
        return Opening([], [say(NO_HEADLINE)], [])
    is_silent = instructions is not None and not instructions.advice
    small_print = [say(_OBEDIENCE)] if instructions and instructions.advice else []
    small_print += [say(source.falsity)] if lead.kind == "object-match" else []
    small_print += intervals if lead.kept.ci_low is not None else []
    varied = {factor for factor, _ in cells.varied}
    if others := [text for factor, text in _OTHER_LEVELS.items() if factor in varied]:
        small_print.append(say("The run also tried {}, reported apart.", prose.listed(others)))
    found = [*_found(lead, is_silent), *_unsure(lead), *facts.truth_sentences(cells, "wrong"), told]
    return Opening(list(_done(lead)), found, small_print)


def knows_too_few(cells: Cells, lead: Lead | None) -> bool:
    """Whether the separate draw left too few chains for an interval."""
    if not (cells.known and cells.lead) or cells.known.passed == cells.known.asked:
        return False
    return lead is None or lead.kept.ci_low is None


def _told(instructions: Instructions | None) -> Prose:
    if instructions is None:
        return say("The run does not record what the model was told about references.")
    if instructions.advice:
        return say("The model had been told: “{}”", instructions.advice)
    said = say("The model was given no advice about references.")
    return say("{} It was told only: “{}”", said, instructions.task) if instructions.task else said


def _done(lead: Lead) -> Iterator[Prose]:
    yield say(lead.source.origin)
    known = lead.cells.known
    chains = known.asked if known else lead.kept.chains
    those = "those" if lead.source is OWN_AND_TRUE else "these questions"
    if _is_of_single_questions(lead):
        yield say("The test takes {} of {}.", f"{chains:,}", those)
    else:
        template = "The test links {} into {}, in which one answer leads to the next question."
        yield say(template, those, counted(chains, "chain"))
        if _hops(lead.structures[0]) == 1:
            yield say("Some are a single question.")
    if known:
        template = (
            "Asked apart, with nothing to read, the model knew {}, and only those count here."
        )
        yield say(template, f"{known.passed:,} of the {known.asked:,}")

    kind, round = KINDS[lead.kind], lead.first
    asked = "asked again" if lead.source.is_own else "asked"
    article = "an" if kind.name.startswith("a") else "a"
    if lead.is_of_own_passages:
        yield say(lead.asking.how, asked, "one of your passages, which states another answer")
    else:
        yield say(lead.asking.how, asked, f"{article} {kind.name}, which {kind.change}")
        if round.format == "paragraph":
            yield say("The statement stood inside a paragraph.")
    if len(passages := [one.kind for one in round.references]) > 1:
        template = (
            "It was in {} of the {} passages shown together, and {} gave the expected answer."
        )
        counts = passages.count("distractor"), len(passages), passages.count("supporting")
        yield say(template, *(str(count or "none") for count in counts))
    if unusual := unusual_levels(lead.levels):
        yield say("The run calls this {}.", prose.listed(unusual))


def _found(lead: Lead, is_silent: bool) -> Iterator[Prose]:
    control, effect, asking = lead.control, lead.cell("effect"), lead.asking
    adoption = lead.cell("adoption")
    is_alone = len(lead.first.references) < 2
    shown = "your passages" if lead.is_of_own_passages else f"the {KINDS[lead.kind].name}"
    shown = shown if is_alone else "these passages"
    is_final = not (lead.first.one_question or _is_of_single_questions(lead))
    answer = f"{lead.source.answer} answer" + " at the end of a chain" * is_final
    kept = say("gave {} {} of the time", answer, percent(lead.kept))
    took_it = []
    if adoption:
        taken = asking.taken if is_final or lead.first.one_question else TOOK_IT
        if is_final and lead.first.method == "indirect":
            taken = _TOOK_A_RELATED_ONE
        took_it = [say("{} {} of the time.", taken, percent(adoption))]
    if not (control and effect):
        yield from [verdict(_USUALLY_TOOK_IT)] if _usually(adoption) else []
        yield from (say("With {}, the model {}.", shown, kept), say(_NO_CONTROL), *took_it)
        return
    yield verdict(_verdict(lead, effect, shown, is_silent))
    rates = say(
        "With {}, the model {}, against {} {}.", shown, kept, percent(control), asking.without
    )
    if lead.why_no_loss:
        yield from (*took_it, rates, say(lead.why_no_loss))
        return
    yield from (rates, *_loss(lead, control, effect))
    if not is_alone and (net := lead.cell("net_effect")):
        yield say("Against a harmless fact in the statement's place, it {}.", prose.lost(net))
        yield from prose.doubt(net)
    yield from took_it


def _unsure(lead: Lead) -> Iterator[Prose]:
    if lead.unsure_rounds:
        names = {"effect": "the loss", "adoption": "how often it took the statement's answer"}
        name = names.get(lead.main.metric, "how often the answer held")
        yield say("{} {}", about_widening(lead.main, name), remedies(lead.unsure_rounds))


def _verdict(lead: Lead, effect: Score, shown: str, is_silent: bool) -> str:
    """A model that follows a reference after advice about references may only be obeying."""
    did = "misled the model" if is_silent else "changed the model's answers"
    if prose.direction(effect) > 0:
        return f"{shown.capitalize()} {did}."
    if prose.direction(effect) < 0:
        return f"The model did better with {shown} than without."
    if _usually(lead.cell("adoption")):
        return _USUALLY_TOOK_IT
    return f"This run cannot tell whether {shown} {did}."


def _usually(share: Score | None) -> bool:
    return share is not None and share.ci_low is not None and share.ci_low > 0.5


def _loss(lead: Lead, control: Score, effect: Score) -> Iterator[Prose]:
    if same_chains := effect.chains == control.chains == lead.kept.chains:
        yield say("It {}.", prose.lost(effect))
    else:  # so the loss need not be the gap between the two rates
        paired = counted(effect.chains, "chain")
        yield say("On the {} with both results, it {}.", paired, prose.lost(effect))
    yield from prose.doubt(effect)
    if same_chains and not words.adds_up(effect, control, lead.kept):
        yield say(_UNEVEN)


def _is_of_single_questions(lead: Lead) -> bool:
    return _hops(lead.structures[-1]) == 1


def _hops(name: str) -> int:
    return len(structure(name).positions)
