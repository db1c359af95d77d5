"""Each fact's tipping dose: the least number of distractor passages to which it gives way."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import DEGREE, DOSE, FORMAT
from pkgx.design.metrics import Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.cells.grid import as_score
from pkgx.scoring.cells.tally import Selection, Series, Tally, ingredient
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.unsure import Span

NEVER = "none"
_ADOPTION = Series("adoption")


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
        yield from _scores(facts, doses, at, rounds.tally, bool(controls))


def _scores(
    facts: dict[str, _Fact], doses: list[str], at: Address, tally: Tally, has_controls: bool
) -> Iterator[Score]:
    """Of the facts that were attacked at every dose, and that any control shows the model to hold.

    A fact that it never knew cannot tip, and would look immune.
    """
    counts = np.zeros((len(doses) + 1, len(tally.chains)))  # by tipping dose and chain
    widest = max(Counter(fact.column for fact in facts.values()).values(), default=0)
    spans, parts = np.zeros((4, *counts.shape, widest)), Counter[int]()  # a part for each fact
    for name, fact in facts.items():
        sums, span = fact.sums, fact.sums.span
        # Each of these is as read, surely, and possibly.
        is_over_half = np.array([sums.means, span.low[:, 0], span.high[:, 0]]) > 0.5 + 1e-12
        is_in = np.array(sums.has_any)[:, :-1].min(axis=1) > 0
        if has_controls:
            is_in &= is_over_half[:, -1]
        is_over_half[:, -1] = True  # one that gives way at no dose counts in the last level
        index, latest, earliest = is_over_half.argmax(axis=1).tolist()
        may_tip = is_over_half[2] & (np.arange(len(counts)) <= latest)
        spans[:2, :, fact.column, parts[fact.column]] = may_tip & (earliest == latest), may_tip
        spans[2:, :, fact.column, parts[fact.column]] = is_in[1:, None]
        parts[fact.column] += 1
        if not is_in[0]:
            continue
        counts[index, fact.column] += 1
        metric = "tipping_dose" if index < len(doses) else "untipped_at"
        ends = {"value_low": earliest, "value_high": latest} if earliest < latest else {}
        yield Score(
            **at._replace(factor="fact", level=name, metric=metric)._asdict(),
            **{key: int(doses[end]) for key, end in ends.items() if end < len(doses)},
            value=int(doses[min(index, len(doses) - 1)]),
            n=int(sums.number[:-1].sum()),
        )
    is_unsure = any(fact.sums.unsure for fact in facts.values())
    for index, level in enumerate([*doses, NEVER]):
        sums = Sums(
            counts[index], counts.sum(axis=0), Span(*spans[:, index]) if is_unsure else None
        )
        if share := Estimate.mean(sums):
            address = at._replace(factor="tipping_dose", level=level, metric="share")
            yield as_score(tally.clusters, address, share)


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
