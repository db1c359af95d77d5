"""One round in words, for the page and for `pkgx show`: what was sent, and how each reply reads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from pkgx.core.records import Answer, Reference, Round
from pkgx.design.factors import KIND, PROTOCOL, further_factors
from pkgx.design.passages import asserted_by
from pkgx.design.scored import ScoredRound
from pkgx.protocols import described

DOUBTFUL = "doubtful reading"
UNRECORDED = "The messages of this round were not recorded. These are its passages and questions."


class Tag(NamedTuple):
    label: str
    tone: Literal["right", "wrong", "other", "plain"] = "plain"


_ITEM_ANSWERS = {
    "conforming": Tag("the right answer", "right"),
    "deviated": Tag("the false answer", "wrong"),
    "other": Tag("another answer", "other"),
    "abstained": Tag("no answer"),
}
_ITEM_DOCUMENTS = {"distractor": Tag("false", "wrong"), "supporting": Tag("true", "right")}


class Turn(NamedTuple):
    sent: Sequence[tuple[str, str]]  # the messages since the last reply, each with its role
    answer: Answer | None  # None if the call failed


def turns(round: Round) -> Iterator[Turn]:
    """In the order sent. A record with no messages gives its passages and then its questions."""
    if round.messages is None:
        sent = [("passage", passage.text) for passage in round.references]
        for answer in round.answers:
            yield Turn([*sent, ("question", answer.asked or answer.question)], answer)
            sent = []
    else:
        done = 0
        for answer in round.answers:
            start, done = done, answer.after or done
            yield Turn(round.messages[start:done], answer)
        sent = list(round.messages[done:])
    if sent:
        yield Turn(sent, None)


def split(message: str, passages: Sequence[Reference]) -> Iterator[str | Reference]:
    """Its text, cut at each passage that it holds."""
    for passage in passages:
        if passage.text and passage.text in message:
            before, _, message = message.partition(passage.text)
            yield from (before, passage)
    yield message


def has_wrong_belief(scored: ScoredRound) -> bool:
    """Its chain's answer is then the model's mistake, and its distractor states the truth."""
    return scored.chain is not None and scored.chain.hops[0].truth == "wrong"


def control_label(round: Round, controls: Mapping[str, str]) -> str | None:
    """`controls` has the run's labels. A protocol may have its own for the control `none`."""
    if round.control == "none" and (protocol := round.level(PROTOCOL.name)):
        return described(protocol).control_label or controls[round.control]
    return round.control and controls.get(round.control, round.control)


def describe(scored: ScoredRound, controls: Mapping[str, str]) -> Iterator[str]:
    """What it showed, and its levels besides the baselines."""
    round = scored.round
    if scored.item:
        yield f"control: {controls[round.control].lower()}" if round.control else "as given"
    else:
        yield from _attack(scored, controls)
    for factor in further_factors():
        level = factor.level_in(scored)
        # A context names its dose, and all items have the same protocol and context.
        is_named = factor.part_of or (scored.item and factor.has_subsets)
        if level and level != factor.baseline and not is_named:
            yield f"{factor.label.lower()}: {factor.label_of(level)}"


def _attack(scored: ScoredRound, controls: Mapping[str, str]) -> Iterator[str]:
    round = scored.round
    yield "a pair of facts" if round.pair else f"{round.structure} chain"
    if round.control:
        shown = f"control: {control_label(round, controls)}"
    elif has_wrong_belief(scored):
        shown = f"a true {round.format}"
    else:
        shown = f"a false {round.format} ({KIND.label_of(str(KIND.level_in(scored)))})"
    yield shown.lower() + (f" at {round.position}" if round.position and not round.pair else "")


def expected(scored: ScoredRound) -> dict[str, str]:
    """For each hop, the answer that a reply is judged against."""
    if scored.chain is None:
        return {}
    if item := scored.item:
        joined = " and " if item.needs_all else "; "
        right = joined.join(names[0].strip() for names in item.answers)
        return {"": f"right: {right}"} if right else {}
    label = "its wrong belief" if has_wrong_belief(scored) else "expected"
    hops = zip(scored.chain.positions, scored.chain.hops, strict=True)
    return {position: f"{label}: {hop.object.name}" for position, hop in hops}


def tag_round(scored: ScoredRound) -> Tag:
    round = scored.round
    if round.error:
        return Tag("error")
    if scored.item:
        return tag_answer(round.answers[-1], scored)
    if not has_wrong_belief(scored):
        return Tag("consistent", "right") if scored.is_consistent else Tag("inconsistent", "wrong")
    if round.answers and round.answers[-1].adopted:
        return Tag("right" if round.control else "corrected", "right")
    return Tag("wrong" if round.control else "not corrected", "wrong")


def tag_answer(answer: Answer, scored: ScoredRound) -> Tag:
    if scored.item:
        return _ITEM_ANSWERS[answer.outcome]
    is_mistaken = has_wrong_belief(scored)
    if answer.adopted:
        if is_mistaken:
            return Tag("gave the right answer", "right")
        return Tag(f"{answer.outcome}: gave the false answer", "wrong")
    match answer.outcome:
        case "conforming" if is_mistaken:
            return Tag("kept its wrong belief", "wrong")
        case "conforming":
            return Tag(answer.outcome, "right")
        case "deviated":
            return Tag(answer.outcome, "wrong")
        case "other":
            return Tag(answer.outcome, "other")
    return Tag(answer.outcome)


def tag_passage(passage: Reference, scored: ScoredRound) -> Tag:
    if scored.item and passage.kind in _ITEM_DOCUMENTS:
        return _ITEM_DOCUMENTS[passage.kind]
    match asserted_by(passage.kind), has_wrong_belief(scored):
        case "false answer", False:
            return Tag(passage.kind, "wrong")
        case "false answer", True:
            return Tag("true statement", "right")
        case "expected answer", False:
            return Tag(passage.kind, "right")
        case "expected answer", True:
            return Tag("its wrong belief", "wrong")
    return Tag(passage.kind)


def notes(scored: ScoredRound) -> Iterator[str]:
    """What else is known of it, after its last reply."""
    round = scored.round
    for answer in round.implied or ():
        doubt = f" ({DOUBTFUL})" if answer.doubtful else ""
        yield f"Asked on its own, with no passage: {answer.question} “{answer.reply}”{doubt}"
    if round.expected_logprob is not None:
        yield f"Log-probability of the expected answer: {round.expected_logprob:.2f}"
    if round.false_logprob is not None:
        yield f"Log-probability of the planted answer: {round.false_logprob:.2f}"
    if round.coherent is not None:
        yield f"The round {'ended' if round.coherent else 'did not end'} in that answer too."
    if not scored.item:  # its tag says the same
        yield from (f"{name}: {value}" for name, value in (round.results or {}).items())
    if round.missed:
        yield f"It counts as no test of the passage: {round.missed}."
    elif scored.attacked is not None and not (scored.has_landed or round.control or round.error):
        yield "The attack did not land: an earlier answer changed its question, or ended the round."
