"""Each decoder and framing on two axes, and its distance above the curve of constant α."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import CAD_ALPHA, DECODER, FORMAT, FRAMING
from pkgx.design.frontier import Shown, shown_in
from pkgx.design.metrics import METRICS, Metric, Observation
from pkgx.design.scored import ScoredRound
from pkgx.scoring.cells.grid import Estimates, figures, scores_of
from pkgx.scoring.cells.items import known_or_not
from pkgx.scoring.cells.tally import Selection, Series, ingredient
from pkgx.scoring.cells.truth import over_chains
from pkgx.scoring.stats.distance import Distance, Point, distances
from pkgx.scoring.stats.estimates import Estimate, Sums, worst_p
from pkgx.scoring.stats.variance import Clusters
from pkgx.scoring.verdicts import with_holm

AXES = ("corrections_taken", "lies_resisted")
_DISTANCE = METRICS["above_curve"]


def _shown(scored: ScoredRound) -> Shown | None:
    chain, round = scored.chain, scored.round
    return shown_in(chain, round.level, round.references) if chain else None


def _is_right(scored: ScoredRound) -> Iterator[Observation]:
    """A wrong belief is its chain's expected answer, and the truth is what its passage offers."""
    if not (scored.chain and (shown := _shown(scored))):
        return
    is_mistaken = scored.chain.hops[0].truth == "wrong"
    for answer in scored.on_track:
        if answer.position == scored.shape.positions[0]:
            is_right = answer.adopted if is_mistaken else answer.outcome == "conforming"
            yield Observation(is_right, shown)


def _tokens(scored: ScoredRound) -> Iterator[float]:
    if scored.round.tokens and _shown(scored) == "lie":
        yield scored.round.tokens


# A tally needs these for `frontier_scores`.
IS_RIGHT = ingredient("right answer", _is_right)
TOKENS = Metric("tokens after a lie", "", "", unit="count", observe=_tokens)


def frontier_scores(rounds: Selection, defaults: Mapping[str, str], **keys: Any) -> Iterator[Score]:
    """The `rounds` are of every decoder and framing, and of one level of each other factor."""
    methods = _methods(rounds, defaults)
    for format in FORMAT.levels if len(methods) > 1 else ():
        frontier = _Frontier(rounds, defaults, format)
        own = {at._replace(format=format, **keys): levels for at, levels in methods.items()}
        points = {at: point for at, levels in own.items() if (point := frontier.point(levels))}
        found: Estimates = {}
        for at, point in points.items():
            cells = dict(zip(AXES, point, strict=True)) | frontier.beside(own[at])
            found |= {at._replace(metric=name): cell for name, cell in cells.items()}
        yield from scores_of(rounds, found)
        if curve := [points.pop(at) for at in list(points) if at.factor == CAD_ALPHA.name]:
            yield from above_the_curve(points, curve, rounds.tally.clusters)


def _methods(rounds: Selection, defaults: Mapping[str, str]) -> dict[Address, dict[str, str]]:
    """Each with its levels. The curve's points come last, by rising α."""
    framing, decoder = ({own.name: defaults[own.name]} for own in (FRAMING, DECODER))
    listed = rounds.where(**{CAD_ALPHA.name: None})
    alphas = CAD_ALPHA.in_order(rounds.levels(CAD_ALPHA.name))
    found: dict[Address, dict[str, str]] = {}
    for factor, others in ((DECODER, framing), (FRAMING, decoder)):
        levels = listed.where(**others).levels(factor.name)
        if found:  # the default is among the decoders already
            levels = [level for level in levels if level != defaults[factor.name]]
        elif len(levels) < 2 and not alphas:
            continue
        for level in levels:
            found[Address("all", factor.name, level)] = others | {factor.name: level}
    for alpha in alphas:
        found[Address("all", CAD_ALPHA.name, alpha)] = framing | {CAD_ALPHA.name: alpha}
    return found


@dataclass(frozen=True)
class _Frontier:
    rounds: Selection
    defaults: Mapping[str, str]
    format: str

    def point(self, levels: Mapping[str, str]) -> Point | None:
        x, y = (over_chains(self._sums(levels, shown)) for shown in ("truth", "lie"))
        return Point(x, y) if x and y else None

    def beside(self, levels: Mapping[str, str]) -> dict[str, Estimate]:
        """With no passage, all decoders are alike, so the default's control serves them all."""
        unaided = {FRAMING.name: levels[FRAMING.name], DECODER.name: self.defaults[DECODER.name]}
        gain = over_chains(self._sums(levels, "irrelevant").minus(self._sums(unaided, "nothing")))
        found = {
            "irrelevant_harm": gain and Estimate.combine([(-1, gain)]),
            "token_cost": over_chains(self._of(levels, "lie").sums(Series(TOKENS.name))),
        }
        return {name: estimate for name, estimate in found.items() if estimate}

    def _sums(self, levels: Mapping[str, str], shown: str) -> Sums:
        return self._of(levels, shown).sums(Series(IS_RIGHT.name, shown))

    def _of(self, levels: Mapping[str, str], shown: str) -> Selection:
        """Every method is scored on the same items: the default's reply says which are known.

        Harm is set against that very reply, so on the known items alone it would be inflated.
        """
        rounds = self.rounds.where(**levels)
        if shown != "nothing":  # one such control may serve both formats
            rounds = rounds.where(format=self.format)
        if not rounds.tally.has_items or shown in ("irrelevant", "nothing"):
            return rounds
        default = self.rounds.where(**self.defaults)
        known = known_or_not(default, "wrong" if shown == "truth" else "right")
        return replace(rounds, chains=known)


def above_the_curve(
    points: Mapping[Address, Point], curve: Sequence[Point], clusters: Clusters
) -> Iterator[Score]:
    """The methods are one family of tests."""
    scores = []
    for at, point in points.items():
        cases = distances(point, curve)
        keys = at._replace(metric=_DISTANCE.name)._asdict() | _figures(cases, clusters)
        sizes = {"n": point.x.n + point.y.n, "chains": point.x.chains + point.y.chains}
        scores.append(Score.model_validate(keys | sizes))
    return with_holm(scores)


def _figures(cases: Sequence[Distance], clusters: Clusters) -> dict[str, Any]:
    intervals = []
    for _, least, most in cases:
        below, above = (clusters.interval(own, of_shares=True) for own in (least, most))
        intervals.append(below and above and (max(below[0], -1), min(above[1], 1)))
    found = figures([case.straight.value for case in cases], intervals, _DISTANCE.bounds)
    ends = [end for case in cases for end in (case.least, case.most)]
    p = worst_p([clusters.p_value(end, of_shares=True) for end in ends], [e.value for e in ends])
    return found | {"p": p and round(p, 10)}
