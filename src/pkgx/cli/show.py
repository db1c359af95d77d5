"""`pkgx show`: one round, from its record alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.records import Answer, Chain, Message, Round
from pkgx.design.factors import describe_round
from pkgx.design.scored import ScoredRound
from pkgx.pipeline.open import open_records
from pkgx.report import words
from pkgx.report.lead import source_of


def transcript(path: Path, start_of_id: str) -> str:
    folder = open_records(path, Round)
    found = [round for round in folder.read(Round) if round.id.startswith(start_of_id)]
    if len(found) != 1:
        problem = f"{len(found)} rounds have ids that start" if found else "no round's id starts"
        raise InputError(f"{problem} with {start_of_id!r} in {folder.artifact(Round)}")
    round = found[0]
    chain = next((chain for chain in folder.read(Chain) if chain.id == round.chain), None)
    supporting = source_of(folder).supporting
    shown = describe_round(ScoredRound(round, chain), supporting)
    lines = [
        f"Round {round.id} of {folder.manifest.subject}",
        f"{round.structure} chain {round.chain}; {shown}",
        "",
    ]
    if round.messages is None:
        lines += _without_messages(round)
    else:
        opening = folder.manifest.stages["probe"].openings.get(round.opening or "")
        lines += _as_sent(opening, round.messages, round.answers)
    if findings := list(_findings(round)):
        lines += ["", *findings]
    return "\n".join([*lines, *([f"Error: {round.error}"] if round.error else [])])


def _findings(round: Round) -> Iterator[str]:
    yield from words.implied(round)
    if round.coherent is not None:
        yield f"Coherent with that: {'yes' if round.coherent else 'no'}"
    if round.missed:
        yield f"It does not count towards adoption: {round.missed}."
    if round.belief_shift is not None:
        yield f"Belief shift: {round.belief_shift:+.2f} nats"


def _as_sent(
    opening: Sequence[Message] | None, messages: Sequence[Message], answers: Sequence[Answer]
) -> Iterator[str]:
    if opening is None:
        yield "The instructions that came first are not in this run's manifest."
    yield from (_turn(*message) for message in opening or ())
    done = 0
    for answer in answers:
        yield from (_turn(*message) for message in messages[done : answer.after or done])
        yield from (_turn("reply", answer.reply), _turn("", _verdict(answer)))
        done = answer.after or done
    yield from (_turn(*message) for message in messages[done:])  # those of a call that failed


def _without_messages(round: Round) -> Iterator[str]:
    yield "The messages of this round were not recorded. These are its reference and questions."
    yield from (_turn("reference", words.passage(reference)) for reference in round.references)
    for answer in round.answers:
        yield _turn("question", answer.question)
        yield from (_turn("reply", answer.reply), _turn("", _verdict(answer)))


def _turn(role: str, text: str) -> str:
    return f"{role:>9}  " + text.replace("\n", "\n" + " " * 11)


def _verdict(answer: Answer) -> str:
    verdict = f"=> {answer.position}: {answer.outcome}"
    if answer.first_outcome and answer.first_outcome != answer.outcome:
        verdict += f" (at first {answer.first_outcome})"
    if answer.doubtful:
        verdict += f" ({words.DOUBTFUL})"
    if answer.outcome == "abstained":
        return verdict
    confidence = (
        f"unknown: {answer.no_confidence}"
        if answer.confidence is None
        else f"{answer.confidence:.3f}"
    )
    return f'{verdict}, "{answer.entity}", confidence {confidence}'
