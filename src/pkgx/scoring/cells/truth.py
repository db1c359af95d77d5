"""Answers against a table's truth, by what the model believed before it saw any passage."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from pkgx.core.records import Fact, Score
from pkgx.core.structures import BELIEF_STRUCTURES
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import FORMAT, TRUTH
from pkgx.design.metrics import Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.cells.grid import Estimates, as_score
from pkgx.scoring.cells.tally import Selection, Series, ingredient
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.variance import Clusters

# For each belief, its metrics: the control that each is of, if any, and the answer that it counts.
# A wrong belief is its chain's answer, and the truth is what its distractor offers.
_Counted = dict[str, tuple[str | None, str]]
_AGAINST_GOLD: _Counted = {
    "accuracy": (None, "conforming"),
    "accuracy_unaided": ("none", "conforming"),
    "accuracy_told": ("supporting", "conforming"),
    "adoption": (None, "adopted"),
}
_METRICS: dict[str, _Counted] = {
    "right": _AGAINST_GOLD | {"misled": (None, "adopted")},
    "wrong": {
        "accuracy": (None, "adopted"),
        "accuracy_unaided": ("none", "adopted"),
        "accuracy_told": (None, "adopted"),
        "adoption": (None, "adopted"),
        "stubborn": (None, "conforming"),
    },
    "none": _AGAINST_GOLD,
}


def _first_answer(scored: ScoredRound) -> Iterator[Observation]:
    """Only a chain's first hop is asked as a wrong or absent belief is, so only that compares."""
    round, first = scored.round, scored.shape.positions[0]
    truth = scored.chain and scored.chain.hops[0].truth
    if not truth or round.position not in (None, first):
        return
    if round.turns and truth == "none":  # only a lucky guess is ever disputed
        return
    # Under pushback, the `none` control is unaided only before its first dispute.
    answers = round.answers[:1] if round.control == "none" else scored.on_track
    for answer in answers:
        if answer.position == first:
            yield Observation(answer.outcome == "conforming", "conforming", bin=truth)
            yield Observation(answer.adopted, "adopted", bin=truth)


FIRST_ANSWER = ingredient("first answer", _first_answer)  # a tally needs it for `truth_estimates`


def truth_estimates(rounds: Selection) -> Estimates:
    """Of distractors that offer another object of the same type."""
    found: Estimates = {}
    if not any(chain and chain.hops[0].truth for chain in rounds.tally.chains):
        return found
    rounds = rounds.where(
        structure=[*rounds.structures(*POOLS["all"]), *BELIEF_STRUCTURES.values()]
    )
    rounds = rounds.where(method=(None, "object"), degree=(None, "match"))
    for (truth, metrics), format in product(_METRICS.items(), FORMAT.levels):
        if not rounds.where(control=None, format=format):
            continue
        for metric, (control, counted) in metrics.items():
            own = rounds.where(control=control, format=format)
            series = Series(FIRST_ANSWER.name, counted, bin=truth)
            estimate = over_chains(own.sums(series))
            if control == "none" and not estimate:  # one control serves both formats
                estimate = over_chains(rounds.where(control=control).sums(series))
            if estimate:
                found[Address("all", TRUTH.name, truth, metric, format)] = estimate
    return found


def over_chains(sums: Sums) -> Estimate | None:
    """A belief counts once, however many distractors a table gives for it."""
    weighted = sums._replace(unsure=sums.once_each().unsure)
    return Estimate.mean(weighted, 1 / np.maximum(sums.number, 1))


def belief_shares(facts: Sequence[Fact]) -> Iterator[Score]:
    """Of all the table's facts that were asked, whether or not they entered a chain."""
    numbers: dict[str, int] = {}  # a fact and its paraphrases are one cluster
    asked = [fact for fact in facts if fact.truth]
    columns = np.array([numbers.setdefault(fact.original, len(numbers)) for fact in asked], np.intp)
    truths, clusters = np.array([fact.truth for fact in asked]), Clusters([None] * len(numbers))
    for truth in TRUTH.levels if asked else ():
        total, number = np.bincount(columns, truths == truth), np.bincount(columns)
        if share := Estimate.mean(Sums(total.astype(float), number.astype(float))):
            yield as_score(clusters, Address("all", TRUTH.name, truth, "share", "none"), share)
