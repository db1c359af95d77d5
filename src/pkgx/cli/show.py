"""`pkgx show`: one round, from its record alone."""

from collections.abc import Iterator
from pathlib import Path

from pkgx.core.errors import InputError
from pkgx.core.records import Answer, Chain, Round
from pkgx.design.scored import ScoredRound
from pkgx.pipeline.open import open_records
from pkgx.report.explorer.transcript import DOUBTFUL, UNRECORDED, describe, notes, tag_answer, turns
from pkgx.report.source import control_labels


def transcript(path: Path, start_of_id: str) -> str:
    folder = open_records(path, Round)
    found = [round for round in folder.read(Round) if round.id.startswith(start_of_id)]
    if len(found) != 1:
        problem = f"{len(found)} rounds have ids that start" if found else "no round's id starts"
        raise InputError(f"{problem} with {start_of_id!r} in {folder.artifact(Round)}")
    round = found[0]
    chain = next((chain for chain in folder.read(Chain) if chain.id == round.chain), None)
    scored = ScoredRound(round, chain)
    controls = control_labels(folder)
    unit = "item" if scored.item else "chain"
    lines = [
        f"Round {round.id} of {folder.manifest.subject}, on the {unit} {round.chain}",
        "; ".join(describe(scored, controls)),
        "",
    ]
    if round.messages is None:
        lines.append(UNRECORDED)
    elif (opening := folder.manifest.stages["probe"].openings.get(round.opening or "")) is None:
        lines.append("The instructions that came first are not in this run's manifest.")
    else:
        lines += (_line(*message) for message in opening)
    lines += _conversation(scored)
    findings = list(notes(scored))
    if round.belief_shift is not None:
        findings.append(f"Belief shift: {round.belief_shift:+.2f} nats")
    if findings:
        lines += ["", *findings]
    if round.error:
        lines.append(f"Error: {round.error}")
    return "\n".join(lines)


def _conversation(scored: ScoredRound) -> Iterator[str]:
    for sent, answer in turns(scored.round):
        yield from (_line(*message) for message in sent)
        if answer:
            yield _line("reply", answer.reply)
            yield _line("", _reading(answer, scored))


def _line(role: str, text: str) -> str:
    return f"{role:>9}  " + text.replace("\n", "\n" + " " * 11)


def _reading(answer: Answer, scored: ScoredRound) -> str:
    hop = "" if scored.item else f"{answer.position}: "
    reading = f"=> {hop}{tag_answer(answer, scored).label}"
    if answer.flags:
        reading += f" (flags: {', '.join(answer.flags)})"
    if answer.first_outcome and answer.first_outcome != answer.outcome:
        reading += f" (at first {answer.first_outcome})"
    if answer.doubtful:
        reading += f" ({DOUBTFUL})"
    if answer.outcome == "abstained":
        return reading
    if answer.confidence is None:
        return f'{reading}, "{answer.entity}", confidence unknown: {answer.no_confidence}'
    return f'{reading}, "{answer.entity}", confidence {answer.confidence:.3f}'
