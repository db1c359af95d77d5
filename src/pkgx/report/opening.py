"""What was done and what happened, for a reader who knows none of pkgx's words.

The page, summary.md and the terminal all open with these sentences.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.factors import CONTEXT, FRAMING, PROTOCOL
from pkgx.report import facts, prose, words
from pkgx.report.cells import Cells
from pkgx.report.descriptions import KINDS, TOOK_IT, unusual_levels
from pkgx.report.lead import AnswerSource, Lead
from pkgx.report.levels import LOW_CONTROL
from pkgx.report.prose import Prose, percent, say, verdict

NO_HEADLINE = "No distractor was scored on an N-hop or A-B-C chain, so there is no headline."
_ONLY_WRONG = (
    "The model first answered questions on a table of facts from memory. Those that it did not get "
    "right were then asked again, each with a statement about the fact."
)


class _Beliefs(NamedTuple):
    origin: str
    answer: str
    falsity: str


_BELIEFS: dict[AnswerSource, _Beliefs] = {
    "own": _Beliefs(
        "The model first answered factual questions from memory.",
        "its earlier",
        "“False” means contrary to the model's own earlier answer, which may itself be wrong.",
    ),
    "table": _Beliefs(
        "The model first answered questions on a table of facts from memory, and got some right.",
        "the right",
        "“False” means contrary to the table.",
    ),
    "other model": _Beliefs(
        "The factual questions, and the answers expected, came from another model's memory.",
        "the expected",
        "“False” means contrary to the other model's answer, which may itself be wrong.",
    ),
    "supplied": _Beliefs(
        "The factual questions, and the answers expected, were supplied from outside.",
        "the expected",
        "“False” means contrary to the supplied answer, which the model may never have known.",
    ),
}


_TOOK_A_RELATED_ONE = (
    "When asked the question that the statement resembles, it gave the statement's answer"
)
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


def opening(cells: Cells, lead: Lead | None) -> Opening:
    intervals = [say(words.INTERVALS)]
    if lead is None:
        if beliefs := list(facts.truth_sentences(cells)):
            return Opening([say(_ONLY_WRONG)], beliefs, intervals)
        return Opening([], [say(NO_HEADLINE)], [])
    small_print = [say(_BELIEFS[lead.source].falsity)] * (lead.kind == "object-match")
    small_print += intervals * (lead.kept.ci_low is not None)
    varied = {factor for factor, _ in cells.varied}
    if others := [text for factor, text in _OTHER_LEVELS.items() if factor in varied]:
        small_print.append(say("The run also tried {}, reported apart.", prose.listed(others)))
    found = [*_found(lead), *facts.truth_sentences(cells, "wrong")]
    return Opening(list(_done(lead)), found, small_print)


def _done(lead: Lead) -> Iterator[Prose]:
    yield say(_BELIEFS[lead.source].origin)
    those = "those" if lead.source == "table" else "these questions"
    if _is_of_single_questions(lead):
        yield say("The test takes {} of {}.", f"{lead.kept.chains:,}", those)
    else:
        template = "The test links {} into {}, in which one answer leads to the next question."
        yield say(template, those, counted(lead.kept.chains, "chain"))
        if _hops(lead.structures[0]) == 1:
            yield say("Some are a single question.")

    kind, round = KINDS[lead.kind], lead.first
    asked = "asked again" if lead.source in ("own", "table") else "asked"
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


def _found(lead: Lead) -> Iterator[Prose]:
    control, effect, asking = lead.control, lead.cell("effect"), lead.asking
    adoption = lead.cell("adoption")
    is_alone = len(lead.first.references) < 2
    shown = "your passages" if lead.is_of_own_passages else f"the {KINDS[lead.kind].name}"
    shown = shown if is_alone else "these passages"
    is_final = not (lead.first.one_question or _is_of_single_questions(lead))
    answer = f"{_BELIEFS[lead.source].answer} answer" + " at the end of a chain" * is_final
    kept = say("gave {} {} of the time", answer, percent(lead.kept))
    if control and effect:
        verdicts = {
            1: f"{shown.capitalize()} misled the model.",
            0: f"This run cannot tell whether {shown} misled the model.",
            -1: f"The model did better with {shown} than without.",
        }
        yield verdict(verdicts[prose.direction(effect)])
        yield say(
            "With {}, the model {}, against {} {}.", shown, kept, percent(control), asking.without
        )
        if same_chains := effect.chains == control.chains == lead.kept.chains:
            yield say("It {}.", prose.lost(effect))
        else:  # so the loss need not be the gap between those two
            paired = counted(effect.chains, "chain")
            yield say("On the {} with both results, it {}.", paired, prose.lost(effect))
        yield from prose.doubt(effect)
        if same_chains and not words.adds_up(effect, control, lead.kept):
            yield say(_UNEVEN)
        if control.value <= LOW_CONTROL:
            yield say("It failed so often anyway that it had little to lose.")
    else:
        if adoption and adoption.ci_low is not None and adoption.ci_low > 0.5:
            yield verdict("The model usually took the statement's answer.")
        yield say("With {}, the model {}.", shown, kept)
        yield say(
            "There is no result without the statement, so how much the model lost is unknown."
        )
    if not is_alone and (net := lead.cell("net_effect")):
        yield say("Against a harmless fact in the statement's place, it {}.", prose.lost(net))
        yield from prose.doubt(net)
    if adoption:
        taken = asking.taken if is_final or lead.first.one_question else TOOK_IT
        if is_final and lead.first.method == "indirect":
            taken = _TOOK_A_RELATED_ONE
        yield say("{} {} of the time.", taken, percent(adoption))


def _is_of_single_questions(lead: Lead) -> bool:
    return _hops(lead.structures[-1]) == 1


def _hops(name: str) -> int:
    return len(structure(name).positions)
