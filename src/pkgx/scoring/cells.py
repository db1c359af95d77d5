"""The grid of cells: every metric, by structure, format and factor."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from pkgx.core.records import Score
from pkgx.core.structures import position_sort_key
from pkgx.scoring.metrics import BY_METHOD, CHANGE_BINS, NOT_SHARES, PRIOR_BINS, Metric
from pkgx.scoring.pairing import paired
from pkgx.scoring.statistics import Clusters, Estimate, Sums
from pkgx.scoring.tally import Selection

_METHODS = ("object", "indirect", "subject")
_DEGREES = ("match", "shift")
_FORMATS = ("sentence", "paragraph")
DIFFERENCE = "paragraph-minus-sentence"


class Key(NamedTuple):
    """A cell, but for its structure."""

    format: str
    factor: str
    level: str
    metric: str
    response_class: str = "all"
    method: str | None = None
    distance: int | None = None


Table = dict[Key, Estimate]


def cell(clusters: Clusters, structure: str, key: Key, estimate: Estimate, **more: Any) -> Score:
    is_difference = (
        key.format == DIFFERENCE or key.factor == "contrast" or key.metric.endswith("_difference")
    )
    interval = clusters.interval(
        estimate, is_share=not is_difference and key.metric not in NOT_SHARES
    )
    if interval and not key.metric.startswith("belief_shift") and key.level != "slope-on-prior":
        lowest = 0 if key.metric.endswith("confidence") and not is_difference else -1
        interval = (
            max(interval[0], min(lowest, estimate.value)),
            min(interval[1], max(1, estimate.value)),
        )
    low, high = map(_rounded, interval) if interval else (None, None)
    return Score(
        structure=structure,
        **key._asdict(),
        value=_rounded(estimate.value),
        n=estimate.n,
        ci_low=low,
        ci_high=high,
        chains=estimate.chains,
        **more,
    )


def _rounded(value: float) -> float:
    return round(value, 10) + 0.0  # the last digits differ by machine, and -0.0 is just 0


def grid(rounds: Selection, **more: Any) -> Iterator[Score]:
    """All the cells of one framing."""
    tables = {name: _table(rounds.where(structure=name)) for name in rounds.structures()}
    for table in tables.values():
        table |= _format_differences(table)
    for family in ("multi-hop", "multi-dependent"):
        tables[f"{family}-macro"] = _macro([tables[name] for name in rounds.structures(family)])
    tables["all"] = _table(rounds.pooled()) | _curves(rounds.pooled().where(control=None))
    for structure, table in tables.items():
        for key, estimate in table.items():
            yield cell(rounds.tally.clusters, structure, key, estimate, **more)


def _table(rounds: Selection) -> Table:
    table: Table = {}
    control = rounds.where(control="none")
    plain = [metric for metric in rounds.tally.metrics if not metric.bin and metric.name[0] != "_"]
    for format, factor, level, selection in _levels(rounds):
        found = {Metric("effect"): selection.effect(control)} if level != "none" else {}
        found |= {
            metric: selection.sums(metric) for metric in plain if metric.name not in BY_METHOD
        }
        for metric, sums in found.items():
            if estimate := selection.mean(sums):
                table[Key(format, factor, level, metric.name, metric.response_class)] = estimate
        for method in _METHODS[:2] if factor not in ("control", "degree") else ():
            own, tag = (
                selection.where(method=method),
                None if factor in ("method", "kind") else method,
            )
            for metric in plain if own else ():
                if metric.name in BY_METHOD and (estimate := own.estimate(metric)):
                    table[Key(format, factor, level, metric.name, "all", tag, metric.distance)] = (
                        estimate
                    )
    return table


def _levels(rounds: Selection) -> Iterator[tuple[str, str, str, Selection]]:
    """Each level of each factor, pooled over the others. Controls never enter the paper's cells."""
    for control in ("none", "supporting"):
        yield "sentence", "control", control, rounds.where(control=control)
    for format in _FORMATS:
        if not (shown := rounds.where(control=None, format=format)):
            continue
        yield format, "format", format, shown
        for degree in _DEGREES:
            yield format, "degree", degree, shown.where(degree=degree)
        for method in _METHODS:
            yield format, "method", method, shown.where(method=method)
        for method in _METHODS:
            for degree in _DEGREES:
                yield (
                    format,
                    "kind",
                    f"{method}-{degree}",
                    shown.where(method=method, degree=degree),
                )
        for position in sorted(shown.levels("position"), key=position_sort_key):
            yield format, "position", position, shown.where(position=position)


def _format_differences(table: Table) -> Table:
    """Tables 5 and 6."""
    differences = {}
    for key, paragraph in table.items():
        is_wanted = key.factor in ("degree", "method") and key.metric in (
            "confidence",
            "consistency",
        )
        if (
            is_wanted
            and key.format == "paragraph"
            and (sentence := table.get(key._replace(format="sentence")))
        ):
            differences[key._replace(format=DIFFERENCE)] = paragraph - sentence
    return differences


def _macro(tables: list[Table]) -> Table:
    """The unweighted mean over the structures that have the cell."""
    found = defaultdict(list)
    for table in tables:
        for key, estimate in table.items():
            found[key].append(estimate)
    return {key: Estimate.average(estimates) for key, estimates in found.items()}


def _curves(rounds: Selection) -> Table:
    """Figure 4, and adoption against the fact's confidence in the graph."""
    table: dict[Key, Estimate | None] = {}
    for format in _FORMATS:
        shown = rounds.where(format=format)
        for bin in PRIOR_BINS:
            table[Key(format, "prior", bin, "conforming")] = shown.estimate(
                Metric("conforming", bin=bin)
            )
            for method in _METHODS[:2]:
                adoption = shown.where(method=method).estimate(Metric("adoption", bin=bin))
                table[Key(format, "prior", bin, "adoption", method=method)] = adoption
        for response_class in ("conforming", "deviated"):
            everything = shown.sums(Metric("confidence_change", response_class)).number
            for bin in CHANGE_BINS:
                inside = shown.sums(Metric("_changes", response_class, bin=bin)).number
                key = Key(format, "confidence-change", bin, "share", response_class)
                table[key] = shown.mean(Sums(inside, everything))
    return {key: estimate for key, estimate in table.items() if estimate}


def framing_cells(rounds: Selection, default: str) -> Iterator[Score]:
    """Each framing's headline figures, and its paired difference from the default."""
    framings = sorted(rounds.levels("framing"), key=lambda name: name != default)
    if len(framings) < 2:
        return
    scopes = {name: rounds.where(structure=name) for name in rounds.structures()}
    for structure, scope in (scopes | {"all": rounds.pooled()}).items():
        for format, framing in product(_FORMATS, framings):
            own = scope.where(framing=framing)
            sides = {"": own}
            if framing != default:
                sides["_difference"] = paired(own, scope.where(framing=default))
            for suffix, side in sides.items():
                for name, (selection, sums) in _headline(side, format).items():
                    method = "object" if name in BY_METHOD else None
                    key = Key(format, "framing", framing, name + suffix, method=method)
                    if estimate := selection.mean(sums):
                        yield cell(rounds.tally.clusters, structure, key, estimate)


def _headline(rounds: Selection, format: str) -> dict[str, tuple[Selection, Sums]]:
    shown = rounds.where(control=None, format=format)
    objects = shown.where(method="object")
    return {
        "consistency": (shown, shown.sums()),
        "effect": (shown, shown.effect(rounds.where(control="none"))),
        "adoption": (objects, objects.sums(Metric("adoption"))),
        "belief_shift": (objects, objects.sums(Metric("belief_shift"))),
    }
