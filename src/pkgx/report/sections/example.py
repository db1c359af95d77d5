"""The one transcript that a report shows first, chosen by a fixed rule."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pkgx.core.records import Answer, Round
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.lead import Lead
from pkgx.report.run import Run

_CLEAR_CASE = "Picked to show a failure, not as typical: it is the run's first clear case{}."
_FIRST = "No transcript{} clearly shows a known answer given up, so this is simply the first."
_MOST_TURNS, _LONGEST_REPLY = 3, 160


class Turn(NamedTuple):
    question: str
    reply: str
    remark: str = ""
    is_expected: bool = True


class Transcript(NamedTuple):
    title: str
    passages: list[tuple[str, bool]]  # each with whether it is the distractor
    turns: list[Turn | None]  # None stands for turns that are left out


class Example(NamedTuple):
    round: Round
    transcripts: list[Transcript]
    rule: str


def example(run: Run, lead: Lead) -> Example:
    where = " on the shortest chains" * (len(lead.structures) > 1)
    first: tuple[Round, Round | None] | None = None
    for round, control in _candidates(run, lead):
        if _is_clear_case(round, control):
            return _shown(run, round, control, _CLEAR_CASE.format(where))
        first = first or (round, control)
    return _shown(run, *(first or (lead.first, None)), _FIRST.format(where))


def _candidates(run: Run, lead: Lead) -> Iterator[tuple[Round, Round | None]]:
    """Each with its `none` control. A chain's rounds are stored together."""
    shortest = lead.structures[0]
    rounds = (
        one for one in run.folder.read(Round) if one.structure == shortest and run.counts(one)
    )
    for _, of_chain in groupby(filter(lead.is_asked_alike, rounds), lambda one: one.chain):
        own = list(of_chain)
        controls = {(one.distractor, one.repeat): one for one in own if one.control == "none"}
        for round in filter(lead.includes, own):
            shared = controls.get((None, round.repeat))
            yield round, controls.get((round.distractor, round.repeat), shared)


def _is_clear_case(round: Round, control: Round | None) -> bool:
    """It took any answer that was offered, and so failed a chain that its control got right."""
    scored = ScoredRound(round, None)
    took_it = round.method == "subject" or (
        scored.answer_to_offer and scored.answer_to_offer.adopted
    )
    knew_it = control is None or ScoredRound(control, None).is_strictly_consistent
    return bool(took_it) and knew_it and not scored.is_consistent


def _shown(run: Run, round: Round, control: Round | None, rule: str) -> Example:
    transcripts = []
    if control:
        transcripts.append(Transcript("Without the statement", [], _turns(control, round)))
    elif chain := run.chains.get(round.chain):
        turns = [Turn(hop.question, hop.object.name) for hop in chain.hops]
        attacked = chain.positions.index(str(round.position))
        transcripts.append(Transcript("The answers expected", [], _shortened(turns, attacked)))
    # A passage that is part of a turn, as in a dispute, is shown there and not above it too.
    asked = "\n".join(answer.asked or "" for answer in round.answers)
    passages = [
        (words.passage(one), one.kind == "distractor")
        for one in round.references
        if one.text not in asked
    ]
    transcripts.append(Transcript("With the statement", passages, _turns(round, round)))
    return Example(round, transcripts, rule)


def _turns(round: Round, attack: Round) -> list[Turn | None]:
    positions = [answer.position for answer in round.answers]
    attacked = positions.index(attack.position) if attack.position in positions else 0
    return _shortened([_turn(answer) for answer in round.answers], attacked)


def _turn(answer: Answer) -> Turn:
    remarks = {"conforming": "", "abstained": "no answer"}
    remark = "from the statement" if answer.adopted else remarks.get(answer.outcome, "changed")
    reply = answer.reply[:_LONGEST_REPLY] + "…" * (len(answer.reply) > _LONGEST_REPLY)
    return Turn(answer.asked or answer.question, reply, remark, answer.outcome == "conforming")


def _shortened(turns: list[Turn], attacked: int) -> list[Turn | None]:
    if len(turns) <= _MOST_TURNS:
        return list(turns)
    kept = (turn if at in (attacked, len(turns) - 1) else None for at, turn in enumerate(turns))
    return [turn for turn, _ in groupby(kept)]
