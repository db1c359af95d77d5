"""Each fact's tipping dose: the least number of distractor passages to which it gives way."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import DEGREE, DOSE, FORMAT
from pkgx.design.metrics import Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.cells.grid import as_score
from pkgx.scoring.cells.tally import Selection, Series, ingredient
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.unsure import Kept, Span

NEVER = "none"
_ADOPTION = Series("adoption")
_OVER_HALF = 0.5 + 1e-12


def _known(scored: ScoredRound) -> Iterator[Observation]:
    """By position, whether a dose's `none` control gives the expected answer."""
    round = scored.round
    if round.control != "none" or not round.level(DOSE.name):
        return
    if round.one_question:  # before any dispute; a composed question stands for all of its hops
        positions = [round.position] if round.position else scored.shape.positions
        for position in positions:
            yield Observation(round.answers[0].outcome == "conforming", bin=position)
    else:
        for answer in scored.on_track:
            yield Observation(answer.outcome == "conforming", bin=answer.position)


KNOWN = ingredient("known", _known)  # what a tally must hold for `tipping_scores`


@dataclass
class _Fact:
    """Its sums and spans have a row for each dose, and then one for whether it is known."""

    column: int  # of a chain that it is in, by which its interval is clustered
    parts: list[Sums] = field(default_factory=list)  # from each of its chains

    @cached_property
    def sums(self) -> Sums:
        total, number = np.sum([part[:2] for part in self.parts], axis=0)
        if not any(part.unsure for part in self.parts):
            return Sums(total, number)
        span = Span(*np.concatenate([part.span for part in self.parts], axis=-1))
        return Sums(total, number, span.pooled())


class _Tipping(NamedTuple):
    """Where a fact tips, as a place among the doses. One past the last means that it never does."""

    column: int
    as_read: int
    earliest: int  # if every unsure round gave way
    latest: int
    may_tip: list[bool]  # at each place
    counts: Kept  # whether it counts at all
    rounds: int


def tipping_scores(rounds: Selection, **keys: Any) -> Iterator[Score]:
    """Of object distractors: those of a matching type, unless the run has only shifted ones."""
    attacks = rounds.pooled().where(control=None, method="object")
    controls = rounds.pooled().where(control="none")
    doses = DOSE.in_order(attacks.levels(DOSE.name))
    if not doses:
        return
    degree = DEGREE.in_order(attacks.levels(DEGREE.name))[0]
    for format in FORMAT.levels:
        facts = _facts(attacks.where(degree=degree, format=format), controls, doses)
        at = Address("all", "", "", format=format, method="object", **keys)
        tippings = {name: _tipping(fact, bool(controls)) for name, fact in facts.items()}
        for name, tipping in tippings.items():
            if tipping.counts.as_read:
                yield _score_of_fact(at._replace(factor="fact", level=name), tipping, doses)
        is_unsure = any(fact.sums.unsure for fact in facts.values())
        for place, level in enumerate([*doses, NEVER]):
            sums = _tipping_at(place, tippings.values(), len(rounds.tally.chains))
            sums = rounds.tally.shared_out(sums)
            if share := Estimate.mean(sums if is_unsure else sums._replace(unsure=None)):
                address = at._replace(factor="tipping_dose", level=level, metric="share")
                yield as_score(rounds.tally.clusters, address, share)


def _tipping(fact: _Fact, has_controls: bool) -> _Tipping:
    """A fact counts if it was attacked at every dose, and any control shows it to be known.

    One that the model never knew cannot tip, and would look immune.
    """
    sums, span = fact.sums, fact.sums.span
    # These two have a row each for as read, surely, and possibly.
    is_over_half = np.array([sums.means, span.low[:, 0], span.high[:, 0]]) > _OVER_HALF
    counts = np.array(sums.has_any)[:, :-1].min(axis=1)
    if has_controls:
        counts *= is_over_half[:, -1]
    is_over_half[:, -1] = True  # one that gives way at no dose counts in the last place
    as_read, latest, earliest = is_over_half.argmax(axis=1).tolist()
    may_tip = [may and place <= latest for place, may in enumerate(is_over_half[2].tolist())]
    rounds = int(sums.number[:-1].sum())
    return _Tipping(fact.column, as_read, earliest, latest, may_tip, Kept(*counts), rounds)


def _score_of_fact(at: Address, tipping: _Tipping, doses: list[str]) -> Score:
    def dose(place: int) -> int | None:
        return int(doses[place]) if place < len(doses) else None

    metric = "untipped_at" if dose(tipping.as_read) is None else "tipping_dose"
    is_open = tipping.earliest < tipping.latest
    return Score(
        **at._replace(metric=metric)._asdict(),
        value=int(doses[min(tipping.as_read, len(doses) - 1)]),
        value_low=dose(tipping.earliest) if is_open else None,
        value_high=dose(tipping.latest) if is_open else None,
        n=tipping.rounds,
    )


def _tipping_at(place: int, tippings: Collection[_Tipping], chains: int) -> Sums:
    """By chain, how many of its facts tip there. Each fact is a part of the span."""
    by_chain = defaultdict(list)
    for tipping in tippings:
        by_chain[tipping.column].append(tipping)
    total, number = np.zeros((2, chains))
    span = np.zeros((4, chains, max(map(len, by_chain.values()), default=0)))
    for column, own in by_chain.items():
        for part, (_, as_read, earliest, latest, may_tip, counts, _) in enumerate(own):
            number[column] += counts.as_read
            if as_read == place:
                total[column] += counts.as_read
            must_tip = earliest == latest == place
            span[:, column, part] = must_tip, may_tip[place], counts.surely, counts.possibly
    return Sums(total, number, Span(*span))


def _facts(attacks: Selection, controls: Selection, doses: list[str]) -> dict[str, _Fact]:
    facts: dict[str, _Fact] = {}
    for position in attacks.levels("position"):
        rows = [attacks.where(position=position, dose=dose).sums(_ADOPTION) for dose in doses]
        may_land = np.sum([sums.span.most.sum(axis=1) for sums in rows], axis=0)
        rows.append(controls.sums(Series(KNOWN.name, bin=position)))
        totals, numbers = np.array([sums[:2] for sums in rows]).transpose(1, 2, 0)  # chains by rows
        is_unsure = any(sums.unsure for sums in rows)
        # Some spans have one part and some two, so each is padded with empty ones.
        spans = np.zeros((len(totals), 4, len(rows), 2))
        for row, span in enumerate(sums.span for sums in rows):
            spans[:, :, row, : span.low.shape[1]] = np.stack(span, axis=1)
        for column in np.flatnonzero(may_land).tolist():
            if chain := attacks.tally.chains[column]:
                fact = facts.setdefault(chain.hop_at(position).fact, _Fact(column))
                own = Span(*spans[column]) if is_unsure else None
                fact.parts.append(Sums(totals[column], numbers[column], own))
    return facts
