"""Rounds with no sure outcome: what they could have been, and how far that could move a mean.

A round is unsure if it failed, or if the judge doubts one of its replies. Such rounds gather where
the model was torn, so nothing is assumed of them. Each counts at its worst.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.records import Answer, LogProbs, Outcome, Round
from pkgx.core.structures import structure

Vector = NDArray[np.float64]
Bounds = tuple[float, float]

_UNKNOWN = "?"
_SOME_SHIFT = {
    "belief_shift": 0.0,
    "logprobs": LogProbs(new=0, old=0, new_without=0, old_without=0),
}


def alternatives(round: Round, turns: int | None) -> Iterator[Round]:
    """Other ways that an unsure round could have gone. `turns` is that of its protocol.

    They need only show which of a metric's observations can change, and how many each hop can
    have. So the first has as few results as possible, and the others have as many.
    """
    fewest: dict[str, object] = {"error": None, "turns": turns, "coherent": None}
    most = dict(fewest)
    if round.one_question and round.distractor and (round.error or _doubts_implied(round)):
        # What a composed question offers is what the model says follows from the new object.
        fewest |= {"missed": _UNKNOWN, **dict.fromkeys(_SOME_SHIFT)}
        most |= {"missed": None, **_SOME_SHIFT}
    elif round.error and round.references:
        most |= _SOME_SHIFT
    shape = structure(round.structure)
    attacked = round.position if round.method and not round.one_question else None
    goes_on = attacked and shape.distances(shape.positions.index(attacked))
    for index, answers in enumerate(_other_answers(round, turns)):
        changes = (most if index else fewest) | {"answers": answers}
        if turns:
            changes["missed"] = None if len(answers) > 1 else _UNKNOWN
        if index and goes_on and any(it.adopted and it.position == attacked for it in answers):
            changes["coherent"] = True
        yield round.model_copy(update=changes)


def _doubts_implied(round: Round) -> bool:
    return any(answer.doubtful for answer in round.implied or ())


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
        Answer(position=position, question=_UNKNOWN, reply=_UNKNOWN, outcome="other")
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
    entity, confidence = (None, None) if outcome == "abstained" else (_UNKNOWN, 0.5)
    reading = {"outcome": outcome, "adopted": outcome == "deviated"}
    return answer.model_copy(update=reading | {"entity": entity, "confidence": confidence})


class Kept(NamedTuple):
    """A 1 for each chain that counts. An unsure screening round leaves its chain in doubt."""

    as_read: Vector | float
    surely: Vector | float
    possibly: Vector | float

    @staticmethod
    def of(*masks: NDArray[np.bool_]) -> "Kept":
        """From the three masks, or from one that is not in doubt."""
        return Kept(*np.broadcast_to(np.array(masks, dtype=float), (3, len(masks[0]))))

    def __and__(self, other: "Kept") -> "Kept":
        return Kept(*(own * theirs for own, theirs in zip(self, other, strict=True)))


EVERY_CHAIN = Kept(1.0, 1.0, 1.0)


class Span(NamedTuple):
    """What each chain's observations could be. The last axis splits them into parts.

    A part has from `least` to `most` observations, whose mean is from `low` to `high`.
    """

    low: Vector
    high: Vector
    least: Vector
    most: Vector

    @staticmethod
    def of(low: Vector, high: Vector, number: Vector, extra: Vector, bounds: Bounds) -> "Span":
        """A `number` of observations with such totals, and up to `extra` more within `bounds`."""
        span = np.zeros((4, *number.shape, 2))
        span[0, ..., 0], span[1, ..., 0] = low / np.maximum(number, 1), high / np.maximum(number, 1)
        span[0, ..., 1], span[1, ..., 1] = bounds
        span[2:, ..., 0], span[3, ..., 1] = number, extra
        return Span(*span)

    def numbers(self) -> tuple[Vector, Vector]:
        """Each part's number of observations, for the lowest mean and for the highest."""
        return _lightest(self.low, self.least, self.most), _lightest(-self.high, *self[2:])

    def pooled(self) -> "Span":
        """With the last axis merged into one part."""
        means = map(_mean, (self.low, self.high), self.numbers())
        return Span(*means, *(number.sum(axis=-1, keepdims=True) for number in self[2:]))


def _lightest(values: Vector, least: Vector, most: Vector) -> Vector:
    """The weights that give the lowest mean. Dropping what lies above it can only lower it."""
    weights = most
    while (
        (fewer := np.where(values > _mean(values, weights) + 1e-12, least, weights)) != weights
    ).any():
        weights = fewer
    return weights


def _mean(values: Vector, weights: Vector) -> Vector:
    total, size = (it.sum(axis=-1, keepdims=True) for it in (values * weights, weights))
    mean: Vector = total / np.where(size > 0, size, 1)
    return mean
