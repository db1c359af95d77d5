"""The tests: contrasts that judge the paper's findings, and the paper's own t-tests."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from scipy import special  # scipy.stats would add most of a second to every run

from pkgx.core.records import Score, Support
from pkgx.core.structures import structure
from pkgx.design.addresses import FORMAT_DIFFERENCE, SLOPES, Address
from pkgx.design.factors import DEGREE, METHOD
from pkgx.design.metrics import Metric
from pkgx.scoring.cells.grid import as_score, figures, is_of_shares
from pkgx.scoring.cells.tally import Selection, Series, ingredient
from pkgx.scoring.scores import Analysis
from pkgx.scoring.stats.estimates import Estimate, Sums, slope, worst_p
from pkgx.scoring.stats.variance import Clusters
from pkgx.scoring.verdicts import holm, verdict_of

# With x a fact's confidence and y whether its answer conforms, the means that give a slope.
_MOMENTS = (
    ingredient("y alone", lambda scored: [hop.conforms for hop in scored.tested]),
    ingredient("x x", lambda scored: [hop.prior * hop.prior for hop in scored.tested]),
    ingredient("x y", lambda scored: [hop.prior * hop.conforms for hop in scored.tested]),
)


class _Contrast(NamedTuple):
    level: str
    expected: int  # the sign that the paper found; 0 where it found only a difference
    estimate: Estimate | None
    metric: str = "consistency"
    structure: str = "all"
    format: str = "sentence"
    response_class: str = "all"
    quantity: Metric | None = None  # where it is no difference between two values of the metric

    @property
    def address(self) -> Address:
        keys = self.metric, self.format, self.response_class
        return Address(self.structure, "contrast", self.level, *keys)


def contrasts(rounds: Selection) -> Iterator[Score]:
    """Each contrast that the run has data for, with Holm's correction over them all."""
    clusters = rounds.tally.clusters
    tests = []
    for contrast in _contrasts(rounds):
        if estimate := contrast.estimate:
            of_shares = contrast.quantity is None and is_of_shares(contrast.metric)
            score = as_score(clusters, contrast.address, estimate, contrast.quantity)
            tests.append((contrast, score, clusters.p_value(estimate, of_shares)))
    corrected = iter(holm([p for *_, p in tests if p is not None]))
    for contrast, score, p in tests:
        p_holm = None if p is None else next(corrected)
        score = score.model_copy(update={"p": _short(p), "p_holm": _short(p_holm)})
        yield score.model_copy(update={"verdict": _support(score, contrast.expected)})


def _support(score: Score, expected: int) -> Support:
    if score.p_holm is None or not verdict_of(score).is_clear:
        return "inconclusive"
    return "supported" if expected * score.value >= 0 else "contradicted"


def _contrasts(rounds: Selection) -> Iterator[_Contrast]:
    pooled = rounds.pooled()
    shown = pooled.where(control=None, format="sentence")
    of = {method: shown.where(method=method) for method in METHOD.levels}
    of |= {degree: shown.where(degree=degree) for degree in DEGREE.levels}
    of["none"] = pooled.where(control="none")
    for a, b in (
        ("object", "subject"),
        ("object", "indirect"),
        ("match", "shift"),
        ("subject", "none"),
        ("indirect", "none"),
    ):
        yield _Contrast(f"{a}-minus-{b}", -1, of[a].minus(of[b]))
    paragraphs = pooled.where(control=None, format="paragraph")
    yield _Contrast(FORMAT_DIFFERENCE, -1, paragraphs.minus(shown), format=FORMAT_DIFFERENCE)

    for name in shown.structures("multi-hop"):
        hops = [shown.where(structure=name, position=at) for at in structure(name).positions]
        if len(hops) > 1:
            yield _Contrast("hop1-minus-hop2", 1, hops[0].minus(hops[1]), structure=name)
        if len(hops) > 2:
            yield _Contrast("slope-from-hop2", 1, _trend(hops[1:]), structure=name)
    dependent = shown.where(structure=shown.structures("multi-dependent"))
    others = dependent.where(position=set(dependent.levels("position")) - {"pivot"})
    yield _Contrast("pivot-minus-others", 0, dependent.where(position="pivot").minus(others))

    shift, match = (of[degree].estimate(Series("abstention")) for degree in ("shift", "match"))
    yield _Contrast("shift-minus-match", 1, shift and match and shift - match, "abstention")
    x, y, xx, xy = (
        shown.estimate(Series(name)) for name in ("prior_confidence", "y alone", "x x", "x y")
    )
    fitted = x and y and xx and xy and slope(x, y, xx, xy)
    yield _Contrast("slope-on-prior", 1, fitted, "conforming", quantity=SLOPES["slope-on-prior"])
    change = shown.estimate(Series("confidence_change", "deviated"))
    yield _Contrast("deviated-minus-prior", 1, change, "confidence", response_class="deviated")


def _trend(steps: list[Selection]) -> Estimate | None:
    """The least-squares change in consistency from one position to the next.

    Only chains that were attacked at each of them count, or the chains would differ too.
    """
    chains = reduce(and_, (step.sums().has_any for step in steps))
    estimates = [found for step in steps if (found := replace(step, chains=chains).estimate())]
    if len(estimates) < len(steps):
        return None
    centred = np.arange(len(steps)) - (len(steps) - 1) / 2
    return Estimate.combine(list(zip(centred / (centred @ centred), estimates, strict=True)))


def t_tests(rounds: Selection) -> Iterator[Score]:
    """Paired and two-sided, on each multi-hop chain's mean. They ignore shared facts.

    The paper had one wording. Where a run has several, they are clusters here too.
    """
    apart = Clusters([None] * len(rounds.tally.chains))
    attacked = rounds.where(control=None, structure=rounds.structures("multi-hop"))
    for factor, a, b in (
        ("degree", "match", "shift"),
        ("method", "object", "indirect"),
        ("method", "object", "subject"),
        ("format", "sentence", "paragraph"),
    ):
        scope = attacked if factor == "format" else attacked.where(format="sentence")
        sides = [scope.where(**{factor: level}) for level in (a, b)]
        first, second = (side.sums() for side in sides)
        differences = first.once_each().minus(second)
        cases = [differences, *(differences.extremes() if differences.unsure else ())]
        tests = [_t_test(case, apart) for case in cases]
        if tests[0] is None:
            continue
        means = [float(case.means[case.number > 0].mean()) for case in cases]
        chains = int(differences.number.sum())
        yield Score(
            structure="multi-hop",
            format="sentence",
            factor="t-test",
            level=f"{a}-minus-{b}",
            metric="consistency",
            **figures(means, [test and test.interval for test in tests], (-1, 1)),
            n=chains,
            chains=chains,
            t=_short(tests[0].t),
            p=_short(worst_p([test and test.p for test in tests], means)),
        )


class _TTest(NamedTuple):
    t: float
    p: float
    interval: tuple[float, float]


def _t_test(sums: Sums, clusters: Clusters) -> _TTest | None:
    differences = sums.total[sums.number > 0]
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return None
    mean, freedom = float(differences.mean()), len(differences) - 1.0
    error = float(differences.std(ddof=1) / np.sqrt(len(differences)))
    estimate = Estimate.mean(sums._replace(unsure=None)) if sums.by_unit else None
    if worded := estimate and clusters.uncertainty(estimate):
        error, freedom = worded.error, worded.freedom
    margin = float(special.stdtrit(freedom, 0.975)) * error
    p = float(2 * special.stdtr(freedom, -abs(mean / error)))
    return _TTest(mean / error, p, (mean - margin, mean + margin))


def _short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.10g}")


ANALYSES = (Analysis(contrasts, _MOMENTS), Analysis(t_tests))
