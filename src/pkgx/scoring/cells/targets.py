"""The cell that leads a run, and what a gate or a plan takes from it unless told otherwise."""

from collections.abc import Iterable, Mapping

from pkgx.core.errors import InputError
from pkgx.design.addresses import LEADS, Address
from pkgx.design.factors import CONTROL, FACTORS, FORMAT, KIND, METHOD, OWN_PASSAGE, WORDING
from pkgx.design.metrics import METRICS, OF_PAIRS, Metric
from pkgx.scoring.cells.tally import Selection

_STRUCTURE = "structure"
_ANY = "any"  # in place of a level, it pools them all


def check_names(metric: str, factors: Iterable[str], further: Iterable[str] = ()) -> None:
    """`further` names metrics that the caller can compute, although no round observes them."""
    if METRICS.get(metric) in OF_PAIRS:
        raise InputError(f"`{metric}` is of ripple's pairs, which gates and plans do not take")
    observed = (row for row in METRICS.values() if row.observe or row.against)
    known = [*(row.name for row in observed if row not in OF_PAIRS), *further]
    if metric not in known:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}")
    known = [_STRUCTURE, *FACTORS]
    for factor in factors:
        if factor not in known:
            raise InputError(f"unknown factor {factor!r}; choose from {', '.join(known)}")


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
    wanted = {CONTROL.name: None, **others, **levels}
    return rounds.under(wanted.pop(WORDING.name, None)).where(**wanted)


def shown_at(rounds: Selection, lead: Address) -> Selection:
    """The distractor rounds behind one of `LEADS`."""
    return rounds.pooled().where(control=None, format=lead.format, **{lead.factor: lead.level})


def leading_cell(*runs: Selection) -> Address:
    """The first of `LEADS` that the first run has, and that as many as possible of the others do.

    Each run is at its default levels.
    """
    own = [lead for lead in LEADS if shown_at(runs[0], lead)]
    own = own or [lead for lead in LEADS if lead.factor == KIND.name]
    return max(own, key=lambda lead: sum(bool(shown_at(run, lead)) for run in runs))


def levels_for(metric: Metric, named: Mapping[str, str], lead: Address) -> dict[str, str]:
    """The `named` levels, and the leading cell's for whatever they leave open."""
    usual = dict(zip(KIND.parts, lead.level.split("-"), strict=True)) | {FORMAT.name: lead.format}
    if CONTROL.name in named:
        usual = {FORMAT.name: "sentence"}
    elif KIND.name in named or OWN_PASSAGE.name in named:
        kind = named.get(KIND.name) or named[OWN_PASSAGE.name]
        usual = usual if kind == _ANY else {FORMAT.name: lead.format}
    levels = usual | dict(named)
    is_leading = usual.items() <= levels.items() and levels.get(KIND.name, lead.level) == lead.level
    if lead.factor == OWN_PASSAGE.name and is_leading and CONTROL.name not in named:
        levels.setdefault(lead.factor, lead.level)
    pooled = (*KIND.parts, FORMAT.name, OWN_PASSAGE.name)
    levels = {name: level for name, level in levels.items() if level != _ANY or name not in pooled}
    if metric.methods and not levels.keys() & {METHOD.name, KIND.name}:
        levels[METHOD.name] = metric.methods[0]  # it never pools methods
    return levels
