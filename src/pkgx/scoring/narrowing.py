"""The rounds that a user names by their levels, as in `method=object`."""

from collections.abc import Iterable, Mapping

from pkgx.core.errors import InputError
from pkgx.design.factors import CONTROL, FACTORS
from pkgx.design.metrics import METRICS, Metric
from pkgx.scoring.tally import Selection

_STRUCTURE = "structure"


def check_names(metric: str, factors: Iterable[str], further: Iterable[str] = ()) -> None:
    """`further` names metrics that the caller can compute, although no round observes them."""
    known = [*(name for name, one in METRICS.items() if one.observe or one.against), *further]
    if metric not in known:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}")
    known = [_STRUCTURE, *FACTORS]
    for factor in factors:
        if factor not in known:
            raise InputError(f"unknown factor {factor!r}; choose from {', '.join(known)}")


def with_basis(metric: Metric) -> list[Metric]:
    """What a tally needs for this metric: `effect`, for one, is made from `consistency`."""
    return [metric, *([METRICS[metric.against.metric]] if metric.against else [])]


def rounds_at(
    everything: Selection, defaults: Mapping[str, str], levels: Mapping[str, str], whose: str
) -> Selection:
    """Whatever is not named is as in the headline. `whose` names the run in an error."""
    for factor, level in levels.items():
        if level not in (known := everything.levels(factor)):
            has = ", ".join(known) or "none"
            raise InputError(f"{whose} has no {factor} {level!r}; it has {has}")
    wholes = {FACTORS[name].part_of for name in levels if name in FACTORS}
    others = {name: level for name, level in defaults.items() if name not in wholes}
    rounds = everything if _STRUCTURE in levels else everything.pooled()
    return rounds.where(**{CONTROL.name: None, **others, **levels})
