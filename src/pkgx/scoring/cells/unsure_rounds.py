"""Rounds with no sure outcome, and the other ways in which they could have gone.

A round is unsure if it failed, or if the judge doubts one of its replies. Such rounds gather where
the model was torn. Each metric is shown made-up versions of the round, and an observation is open
if it differs between them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from pkgx.core.records import Answer, LogProbs, Outcome, Round
from pkgx.core.structures import structure
from pkgx.design.scored import UNKNOWN

_SOME_SHIFT = {
    "belief_shift": 0.0,
    "logprobs": LogProbs(new=0, old=0, new_without=0, old_without=0),
}

Made = list[tuple[float, str | None]]  # a version's observations in one series, each with its hop


class Doubt(NamedTuple):
    """In place of the values `read`, a round could make so many observations of any value."""

    read: Sequence[float]
    least: int
    most: int


def doubt_between(versions: Sequence[Made], has_failed: bool) -> Doubt | None:
    """None if all observe the same. Unless the round failed, the last is as it was read."""
    if not has_failed and versions.count(versions[0]) == len(versions):
        return None
    least = min(map(len, versions))
    most = reduce(or_, (Counter(hop for _, hop in made) for made in versions if made)).total()
    if has_failed:
        return Doubt((), least, most)
    sure = reduce(and_, map(Counter, versions))
    read = [value for value, _ in (Counter(versions[-1]) - sure).elements()]
    return Doubt(read, least - sure.total(), most - sure.total())


def alternatives(round: Round, turns: int | None) -> Iterator[Round]:
    """Other versions of an unsure round. `turns` is that of its protocol.

    They need only show which of a metric's observations can change, and how many each hop can
    have. So the first has as few results as possible, and the others have as many.
    """
    fewest: dict[str, object] = {"error": None, "turns": turns, "coherent": None}
    most = dict(fewest)
    fewest["results"] = None  # a protocol's own results may rest on any reading
    doubts_implied = any(answer.doubtful for answer in round.implied or ())
    if round.pair:
        most |= {"expected_logprob": 0.0, "false_logprob": 0.0} if round.error else {}
    elif round.one_question and round.distractor and (round.error or doubts_implied):
        # What a composed question offers is what the model says follows from the new object.
        fewest |= {"missed": UNKNOWN, **dict.fromkeys(_SOME_SHIFT)}
        most |= {"missed": None, **_SOME_SHIFT}
    elif round.error and round.references:
        most |= _SOME_SHIFT
    shape = structure(round.structure)
    attacked = round.position if round.method and not round.one_question else None
    goes_on = attacked and shape.distances(shape.positions.index(attacked))
    for index, answers in enumerate(_other_answers(round, turns)):
        changes = (most if index else fewest) | {"answers": answers}
        if turns:
            changes["missed"] = None if len(answers) > 1 else UNKNOWN
        is_adopted = any(answer.adopted and answer.position == attacked for answer in answers)
        if index and goes_on and is_adopted:
            changes["coherent"] = True
        yield round.model_copy(update=changes)


def _other_answers(round: Round, turns: int | None) -> Iterator[tuple[Answer, ...]]:
    """The conversation went on from each reading, so all that follows a doubt is open too."""
    answers = () if round.error else round.answers
    first = next((at for at, answer in enumerate(answers) if answer.doubtful), len(answers))
    if first == len(answers) and not round.error:  # the doubt is of what the new object leads to
        yield from (answers, answers)
        if round.one_question and answers[-1].outcome in ("deviated", "other"):
            yield from ((_read_as(answers[-1], outcome),) for outcome in ("deviated", "other"))
        return
    positions = structure(round.structure).positions
    if round.one_question:
        asked = answers[0].position if answers else round.position or positions[-1]
        positions = (asked,) * (max(turns or 0, first) + 1)
    elif answers:
        positions = positions[positions.index(answers[first].position) - first :]
    unknown = [
        Answer(position=position, question=UNKNOWN, reply=UNKNOWN, outcome="other", flags=())
        for position in positions[first:]
    ]
    unknown[0] = answers[first] if answers else unknown[0]
    paths: list[list[Outcome]] = [["abstained"], ["conforming"] * len(unknown)]
    if round.one_question:  # it ends at the first answer that does not conform
        paths += [["deviated"], ["other"]]
    else:
        hops = range(len(unknown))
        paths += [["deviated" if at == hop else "conforming" for at in hops] for hop in hops]
        paths.append(["other"] * len(unknown))
    for path in paths:
        yield (*answers[:first], *map(_read_as, unknown, path))


def _read_as(answer: Answer, outcome: Outcome) -> Answer:
    entity, confidence = (None, None) if outcome == "abstained" else (UNKNOWN, 0.5)
    reading = {"outcome": outcome, "adopted": outcome == "deviated"}
    return answer.model_copy(update=reading | {"entity": entity, "confidence": confidence})
