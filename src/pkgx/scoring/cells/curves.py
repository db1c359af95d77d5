"""Outcomes against the confidence that a fact had in the graph, in bins."""

from collections.abc import Iterator

from pkgx.design.addresses import Address
from pkgx.design.factors import FORMAT
from pkgx.design.metrics import ADOPTABLE, Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.cells.tally import Selection, Series, ingredient
from pkgx.scoring.stats.estimates import Estimate, Sums
from pkgx.scoring.stats.unsure import Span

PRIOR_BINS = tuple(f"{low / 5:.1f} to {(low + 1) / 5:.1f}" for low in range(5))
CHANGE_BINS = tuple(f"{low / 5:+.1f} to {(low + 1) / 5:+.1f}" for low in range(-5, 5))


def _conforming(scored: ScoredRound) -> Iterator[Observation]:
    for answer, prior in scored.tested:
        conforms = answer.outcome == "conforming"
        yield Observation(conforms, bin=_bin(PRIOR_BINS, prior), position=answer.position)


def _adoption(scored: ScoredRound) -> Iterator[Observation]:
    for answer, prior in scored.tested:
        if answer is scored.answer_to_offer:
            yield Observation(answer.adopted, bin=_bin(PRIOR_BINS, prior))


def _changes(scored: ScoredRound) -> Iterator[Observation]:
    for answer, prior in scored.tested:
        if answer.confidence is not None:
            change = answer.confidence - prior
            yield Observation(1, answer.outcome, bin=_bin(CHANGE_BINS, (change + 1) / 2))


def _bin(bins: tuple[str, ...], fraction: float) -> str:
    return bins[min(int(fraction * len(bins)), len(bins) - 1)]


# What a tally must hold for `curves`.
BINNED = (
    ingredient("binned conforming", _conforming),
    ingredient("binned adoption", _adoption),
    ingredient("binned changes", _changes),
)


def _share(inside: Sums, everything: Sums) -> Sums:
    """An unsure answer could fall in any bin."""
    span = None
    if everything.unsure:
        sure = inside.span.least.sum(axis=1)
        least, most = everything.unsure.least.sum(axis=1), everything.unsure.most.sum(axis=1)
        span = Span.of(sure, sure, least, most - least, (0, 1))
    sides = zip(inside.by_unit, everything.by_unit, strict=True)
    by_unit = tuple(part._replace(number=whole.number) for part, whole in sides)
    return Sums(inside.total, everything.number, span, by_unit)


def curves(rounds: Selection) -> dict[Address, Estimate]:
    found: dict[Address, Estimate | None] = {}
    for format in FORMAT.levels:
        if not (shown := rounds.where(control=None, format=format)):
            continue
        by_method = {method: shown.where(method=method) for method in ADOPTABLE}
        for bin in PRIOR_BINS:
            at = Address("all", "prior", bin, "conforming", format)
            found[at] = shown.estimate(Series("binned conforming", bin=bin))
            for method, own in by_method.items():
                adoption = own.estimate(Series("binned adoption", bin=bin))
                found[at._replace(metric="adoption", method=method)] = adoption
        for outcome in ("conforming", "deviated"):
            everything = shown.sums(Series("confidence_change", outcome))
            for bin in CHANGE_BINS:
                inside = shown.sums(Series("binned changes", outcome, bin=bin))
                at = Address("all", "confidence-change", bin, "share", format, outcome)
                found[at] = shown.mean(_share(inside, everything))
    return {address: estimate for address, estimate in found.items() if estimate}
