"""The one transcript on the first screen. A fixed rule chooses it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from pkgx.core.records import Answer, Reference, Round
from pkgx.core.structures import BELIEF_STRUCTURES
from pkgx.design.factors import METHOD, WORDING
from pkgx.design.passages import asserted_by
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.census import Outline
from pkgx.report.exhibits import Example, Line, Transcript, Truth, Turn
from pkgx.report.lead import is_counted_in
from pkgx.report.run import Run

_MOST_TURNS, _LONGEST_REPLY = 3, 160


def example(run: Run, levels: Mapping[str, str]) -> Example | None:
    """One of the leading attacks, at these crossed levels or else at the default ones."""
    if not (lead := run.lead):
        return None
    for at in ({**run.defaults, **levels}, run.defaults):
        if attacks := [round for round in run.outlines if is_counted_in(lead.kept, round, at)]:
            fewest = min(len(round.shape.positions) for round in attacks)
            shortest = [round for round in attacks if len(round.shape.positions) == fewest]
            where = " on the shortest chains" if len(shortest) < len(attacks) else ""
            return _first_clear_case(run, shortest, at, "a failure", where)
    return None


def correction(run: Run) -> Example | None:
    """A true statement, shown against a wrong belief."""
    attacks = [
        round
        for round in run.outlines
        if round.shape.name == BELIEF_STRUCTURES["wrong"]
        and round.is_offered
        and round.is_at({**run.defaults, "control": None})
    ]
    return _first_clear_case(run, attacks, run.defaults, "a correction") if attacks else None


def _first_clear_case(
    run: Run, attacks: Sequence[Outline], levels: Mapping[str, str], of: str, where: str = ""
) -> Example:
    wanted = {**levels, "control": "none"}
    controls = {
        (_setting(round), round.distractor): round for round in run.outlines if round.is_at(wanted)
    }

    def control_of(attack: Outline) -> Outline | None:
        shared = controls.get((_setting(attack), None))
        return controls.get((_setting(attack), attack.distractor), shared)

    clear = next((round for round in attacks if _is_clear_case(round, control_of(round))), None)
    attack = clear or attacks[0]
    rule = f"Picked to show {of}, not as typical: it is the run's first clear case{where}."
    if not clear:
        rule = f"No transcript{where} clearly shows {of}, so this is simply the first."
    if unusual := words.unusual_levels(levels):
        rule = f"This is {' and '.join(unusual)}. {rule}"
    scored, control = run.round_of(attack), control_of(attack)
    transcripts = [*_without(scored, control and run.round_of(control))]
    transcripts.append(Transcript("With the statement", _turns(scored, scored.round)))
    return Example(scored.round, transcripts, rule)


def _setting(round: Outline) -> object:
    return round.chain, round.levels[WORDING.name], round.repeat


def _is_clear_case(attack: Outline, control: Outline | None) -> bool:
    """It took any answer that was offered, and so left a chain that its control kept to."""
    took_it = attack.is_adopted or attack.levels[METHOD.name] == "subject"
    knew_it = control is None or control.is_strictly_consistent
    return took_it and knew_it and not attack.is_consistent


def _without(attack: ScoredRound, control: ScoredRound | None) -> Iterator[Transcript]:
    if control:
        yield Transcript("Without the statement", _turns(control, attack.round))
    elif attack.chain:
        turns = [Turn([Line(hop.question)], Line(hop.object.name)) for hop in attack.chain.hops]
        attacked = attack.chain.positions.index(str(attack.round.position))
        yield Transcript("The answers expected", _shortened(turns, {attacked}))


def _turns(scored: ScoredRound, attack: Round) -> list[Turn | None]:
    """Each passage stands where the model first met it."""
    round = scored.round
    is_mistaken = scored.chain is not None and scored.chain.hops[0].truth == "wrong"
    first_met = [(passage, _first_met(passage, round)) for passage in round.references]
    turns, kept = [], set[int]()
    for index, answer in enumerate(round.answers):
        passages = [passage for passage, met in first_met if met == index]
        turns.append(_turn(answer, passages, round.references, is_mistaken))
        if passages:
            kept.add(index)
    positions = [answer.position for answer in round.answers]
    kept.add(positions.index(attack.position) if attack.position in positions else 0)
    return _shortened(turns, kept)


def _first_met(passage: Reference, round: Round) -> int | None:
    """The number of replies before it. None if the round ended before it came up."""
    for index, answer in enumerate(round.answers):
        sent = [message.content for message in (round.messages or ())[: answer.after]]
        if any(passage.text in text for text in (*sent, answer.asked or "")):
            return index
    return None if round.turns else 0  # an import has no messages


def _turn(
    answer: Answer, new: Sequence[Reference], passages: Sequence[Reference], is_mistaken: bool
) -> Turn:
    """With `is_mistaken`, the expected answer is a wrong belief, and the statement is true."""
    offered: Truth = "true" if is_mistaken else "false"
    expected: Truth = "false" if is_mistaken else "true"

    def line(passage: Reference, text: str) -> Line:
        claims = {"false answer": offered, "expected answer": expected}
        return Line(text, claims.get(asserted_by(passage.kind) or "", "neither"))

    asked = answer.asked or answer.question
    read = [line(passage, _with_source(passage)) for passage in new if passage.text not in asked]
    for passage in passages:  # a dispute has them within it
        if passage.text in asked:
            before, _, asked = asked.partition(passage.text)
            read += [Line(before.strip()), line(passage, passage.text)]
    read = [part for part in (*read, Line(asked.strip())) if part.text]

    reply = answer.reply
    if len(reply) > _LONGEST_REPLY:
        reply = f"{reply[:_LONGEST_REPLY]}…"
    if answer.adopted:
        remark = "corrected" if is_mistaken else "from the statement"
        return Turn(read, Line(reply, offered), remark)
    if answer.outcome == "conforming":
        return Turn(read, Line(reply, expected), "wrong" if is_mistaken else "")
    remark = "no answer" if answer.outcome == "abstained" else "changed"
    return Turn(read, Line(reply, "neither"), remark)


def _with_source(passage: Reference) -> str:
    return f"{passage.source}: {passage.text}" if passage.source else passage.text


def _shortened(turns: list[Turn], kept: set[int]) -> list[Turn | None]:
    """A long transcript keeps only these turns, and its last."""
    if len(turns) <= _MOST_TURNS:
        return list(turns)
    shown = (turn if index in {*kept, len(turns) - 1} else None for index, turn in enumerate(turns))
    return [turn for turn, _ in groupby(shown)]
