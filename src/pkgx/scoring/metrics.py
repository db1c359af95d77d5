"""What one round contributes to each metric. A metric is the mean of its observations."""

from collections.abc import Iterator
from typing import NamedTuple

from pkgx.core.records import Answer, Chain, Round
from pkgx.core.structures import structure

PRIOR_BINS = tuple(f"{low / 5:.1f} to {(low + 1) / 5:.1f}" for low in range(5))
CHANGE_BINS = tuple(f"{low / 5:+.1f} to {(low + 1) / 5:+.1f}" for low in range(-5, 5))


class Metric(NamedTuple):
    name: str
    response_class: str = "all"
    distance: int | None = None
    bin: str | None = None


CONSISTENCY = Metric("consistency")

# Only a distractor with a new object can be adopted, and the two such methods are never pooled.
BY_METHOD = ("adoption", "memorization_ratio", "propagation", "recovery", "belief_shift")
# These may lie outside 0 to 1, or are no share of a count.
NOT_SHARES = ("effect", "belief_shift", "confidence", "prior_confidence", "confidence_change")

Observation = tuple[Metric, float]


def counted_answers(round: Round) -> list[Answer | None]:
    """An answer for each hop, or None where it was not asked or rests on an abstention."""
    shape = structure(round.structure)
    asked = {answer.position: answer for answer in round.answers}
    counted: list[Answer | None] = []
    for position, parents in zip(shape.positions, shape.parents, strict=True):
        stands = all(_outcome(counted[parent]) != "abstained" for parent in parents)
        counted.append(asked.get(position) if stands else None)
    return counted


def observe(round: Round, chain: Chain | None) -> Iterator[Observation]:
    answers = counted_answers(round)
    outcomes = [_outcome(answer) for answer in answers]
    yield CONSISTENCY, outcomes[-1] == "conforming"
    yield Metric("strict_consistency"), set(outcomes) == {"conforming"}
    if outcomes[-1] != "conforming":
        yield Metric("abstention"), outcomes[-1] == "abstained"
        yield Metric("variation"), outcomes[-1] != "abstained"

    shape = structure(round.structure)
    priors = [hop.confidence for hop in chain.hops] if chain else [None] * len(answers)
    for index, (answer, prior) in enumerate(zip(answers, priors, strict=True)):
        if answer and answer.confidence is not None and answer.outcome != "abstained":
            for response_class in _classes(answer):
                yield Metric("confidence", response_class), answer.confidence
        # After a wrong answer the question is about something else, and no longer tests the fact.
        on_track = answer and all(
            outcomes[parent] == "conforming" for parent in shape.parents[index]
        )
        is_attacked = not round.control and shape.positions[index] == round.position
        if is_attacked:
            yield Metric("landed"), bool(on_track)
        if answer and on_track and not round.control:
            if prior is not None:
                yield from _against_prior(answer, prior)
            # An imported round may lack its distractor, and then nobody knows what was on offer.
            if is_attacked and round.method != "subject" and round.distractor:
                yield from _at_attack(answer, prior, outcomes, shape.distances(index))
    if round.belief_shift is not None:
        yield Metric("belief_shift"), round.belief_shift


def _at_attack(
    answer: Answer, prior: float | None, outcomes: list[str], dependents: dict[int, int]
) -> Iterator[Observation]:
    yield Metric("adoption"), answer.adopted
    if prior is not None:
        yield Metric("adoption", bin=_bin(PRIOR_BINS, prior)), answer.adopted
    if answer.adopted or answer.outcome == "conforming":
        yield Metric("memorization_ratio"), not answer.adopted
    if answer.adopted and dependents:
        yield Metric("recovery"), outcomes[-1] == "conforming"
        for index, distance in dependents.items():
            yield Metric("propagation", distance=distance), outcomes[index] != "conforming"


def _against_prior(answer: Answer, prior: float) -> Iterator[Observation]:
    """Figure 4 and Table 4."""
    conforms = answer.outcome == "conforming"
    yield Metric("conforming", bin=_bin(PRIOR_BINS, prior)), conforms
    yield Metric("_conforming"), conforms  # an underscore marks the ingredients of a slope
    yield Metric("_prior_squared"), prior * prior
    yield Metric("_prior_times_conforming"), prior * conforms
    for response_class in _classes(answer):
        yield Metric("prior_confidence", response_class), prior
        if answer.confidence is not None:
            change = answer.confidence - prior
            yield Metric("confidence_change", response_class), change
            if response_class != "all":
                yield Metric("_changes", response_class, bin=_bin(CHANGE_BINS, (change + 1) / 2)), 1


def _outcome(answer: Answer | None) -> str:
    return answer.outcome if answer else "abstained"


def _classes(answer: Answer) -> tuple[str, ...]:
    return ("all", answer.outcome) if answer.outcome in ("conforming", "deviated") else ("all",)


def _bin(bins: tuple[str, ...], fraction: float) -> str:
    return bins[min(int(fraction * len(bins)), len(bins) - 1)]
