"""The grid of cells: every metric, by structure, format and grouping factor."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from pkgx.core.records import Score
from pkgx.design.addresses import FORMAT_DIFFERENCE, POOLS, Address
from pkgx.design.factors import CONTROL, DEGREE, FORMAT, METHOD, Factor, grouping_factors
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS, Metric, headline_metrics
from pkgx.scoring.cells.curves import curves
from pkgx.scoring.cells.tally import Selection, Series
from pkgx.scoring.stats.estimates import Estimate
from pkgx.scoring.stats.intervals import Interval
from pkgx.scoring.stats.variance import Clusters

Estimates = dict[Address, Estimate]


def scores_of(rounds: Selection, estimates: Estimates, **keys: Any) -> Iterator[Score]:
    """Those that have a value, as lines of scores.jsonl. `keys` replace those of each address."""
    for address, estimate in estimates.items():
        if estimate:
            yield as_score(rounds.tally.clusters, address._replace(**keys), estimate)


def as_score(
    clusters: Clusters, address: Address, estimate: Estimate, quantity: Metric | None = None
) -> Score:
    """`quantity` is for a value that is not what its address implies, such as a slope."""
    of_shares = quantity is None and is_of_shares(address.metric)
    quantity = quantity or address.quantity
    outlier = 1 if quantity.scale == 100 else quantity.outlier
    values, ends = [], []
    for case in estimate.cases:
        interval = clusters.interval(case, quantity.is_share, outlier, of_shares)
        low, high = min(quantity.bounds[0], case.value), max(quantity.bounds[1], case.value)
        values.append(case.value)
        ends.append(interval and (max(interval[0], low), min(interval[1], high)))
    keys = address._asdict() | figures(values, ends, quantity.bounds)
    return Score.model_validate(keys | {"n": estimate.n, "chains": estimate.chains})


def figures(
    values: Sequence[float], intervals: Sequence[Interval | None], bounds: Interval
) -> dict[str, Any]:
    """A cell's keys, from those of an estimate's cases. Its interval holds all of theirs."""
    found, (as_read, *extremes) = {"value": values[0]}, intervals
    if as_read:
        found["ci_low"], found["ci_high"] = as_read
    if extremes:
        found |= {"value_low": min(values), "value_high": max(values)}
    if as_read and extremes:
        # An extreme with too few chains for an interval rules nothing out on its side.
        ends = [*as_read, *(extremes[0] or bounds[:1]), *(extremes[1] or bounds[1:])]
        found["ci_low"], found["ci_high"] = low, high = min(ends), max(ends)
        found["unsure_width"] = high - low - (as_read[1] - as_read[0])
        if math.isinf(high - low):
            del found["ci_low"], found["ci_high"]
    return {key: _rounded(value) for key, value in found.items() if math.isfinite(value)}


def is_of_shares(name: str) -> bool:
    """Whether a metric counts outcomes that are 0 or 1, as `adoption` and `effect` do."""
    metric = METRICS.get(name.removesuffix(DIFFERENCE_SUFFIX))
    if metric and metric.against:
        metric = METRICS[metric.against.metric]
    return bool(metric and (metric.is_share or metric.is_gap))


def _rounded(value: float) -> float:
    return round(value, 10) + 0.0  # the last digits differ by machine, and -0.0 is just 0


def grid(rounds: Selection, **keys: Any) -> Iterator[Score]:
    """All the cells of rounds that are of one level of each crossed factor."""
    factors, metrics = grouping_factors(), list(METRICS.values())
    found = {}
    for name in rounds.structures():
        own = by_level(rounds.where(structure=name), factors, metrics)
        found[name] = own | _format_differences(own)
    for pool in ("multi-hop-macro", "multi-dependent-macro"):
        found[pool] = _macro([found[name] for name in rounds.structures(*POOLS[pool])])
    found["all"] = by_level(rounds.pooled(), factors, metrics) | curves(rounds.pooled())
    for structure, estimates in found.items():
        yield from scores_of(rounds, estimates, structure=structure, **keys)


def pooled_grid(rounds: Selection, **keys: Any) -> Iterator[Score]:
    """Just those of the structure `all`, without the curves."""
    estimates = by_level(rounds.pooled(), grouping_factors(), list(METRICS.values()))
    return scores_of(rounds, estimates, **keys)


def headline(rounds: Selection, at: Address) -> Estimates:
    """Under the distractors of `at`'s format. A metric that never pools methods takes its first."""
    shown, found = rounds.where(control=None, format=at.format), {}
    if not shown:
        return {}
    for metric in headline_metrics():
        if not rounds.tally.series[metric.name]:
            continue
        method = metric.methods[0] if metric.methods else None
        own = shown.where(method=method) if method else shown
        if estimate := own.estimate(Series(metric.name)):
            found[at._replace(metric=metric.name, method=method)] = estimate
    return found


def by_level(rounds: Selection, factors: Sequence[Factor], metrics: Sequence[Metric]) -> Estimates:
    """The metrics for each control and format, and within a format for each level of `factors`.

    It has the estimates that only unsure rounds could give a value, since they bear on an average.
    """
    metrics = sorted(metrics, key=lambda metric: (metric.against is None, metric.name))
    of_all_methods = [metric for metric in metrics if not metric.methods]
    found: Estimates = {}
    for format, factor, level, selection in _levels(rounds, factors):
        at = Address("all", factor.name, level, format=format)
        found |= each_series(selection, of_all_methods, at)
        if not factor.splits_by_method:
            continue
        names_method = METHOD.name in (factor.name, *factor.parts)
        for method in METHOD.in_order(selection.levels(METHOD.name)):
            found |= each_series(
                selection.where(method=method),
                [metric for metric in metrics if method in metric.methods],
                at if names_method else at._replace(method=method),
            )
    return found


def _levels(
    rounds: Selection, factors: Sequence[Factor]
) -> Iterator[tuple[str, Factor, str, Selection]]:
    """Controls have cells of their own, and enter no others."""
    for format, control in product(FORMAT.levels, CONTROL.levels):
        if own := rounds.where(control=control, format=format):
            yield format, CONTROL, control, own
    for format in FORMAT.levels:
        shown = rounds.where(control=None, format=format)
        for factor in (FORMAT, *factors):
            for level in factor.in_order(shown.levels(factor.name)):
                yield format, factor, level, shown.where(**{factor.name: level})


def each_series(rounds: Selection, metrics: Sequence[Metric], at: Address) -> Estimates:
    found = {}
    for metric in metrics:
        for series in rounds.tally.series[metric.name]:
            if (estimate := rounds.estimate(series)) is not None:
                name, response_class, distance, _, turn = series
                address = at._replace(
                    metric=name, response_class=response_class, distance=distance, turn=turn
                )
                found[address] = estimate
    return found


def _format_differences(estimates: Estimates) -> Estimates:
    return {
        address._replace(format=FORMAT_DIFFERENCE): paragraph - sentence
        for address, paragraph in estimates.items()
        if address.format == "paragraph"
        and address.factor in (DEGREE.name, METHOD.name)
        and address.metric in ("confidence", "consistency")
        and (sentence := estimates.get(address._replace(format="sentence"))) is not None
    }


def _macro(structures: list[Estimates]) -> Estimates:
    """The unweighted mean over the structures that have the cell."""
    found = defaultdict(list)
    for estimates in structures:
        for address, estimate in estimates.items():
            found[address].append(estimate)
    return {address: Estimate.average(each) for address, each in found.items()}
