"""How levels and numbers are spelled, the same in every format."""

import re
from pathlib import PureWindowsPath
from typing import Literal

from pkgx.core.records import Score
from pkgx.report.cells import DIFFERENCE, KINDS, Address, Published

Unit = Literal["%", "points", "nats", "count"]

PAPER = "“Merge Conflicts!” by Qian, Zhao and Wu"
STUB = "The stub answers from a made-up world: these numbers test the pipeline, and are no result."

_NAMES = {
    "none": "No reference",
    "supporting": "True statement",
    "match": "Type match",
    "shift": "Type shift",
    "multi-hop-macro": "Macro average",
    **{kind: kind.capitalize().replace("-", ", ") for kind in KINDS},
}


def name(level: str) -> str:
    """One of pkgx's own levels, as a label. A user's names never pass through here."""
    if level in _NAMES:
        return _NAMES[level]
    return re.sub(r"(?<=[a-z])(?=\d)", " ", level).replace("-hop ", ", hop ").capitalize()


def model_name(model: str) -> str:
    """Reports get shared, so weights in a folder go by the folder's name alone."""
    backend, _, rest = model.partition("/")
    path = PureWindowsPath(rest)  # it reads either kind of path
    return f"{backend}/{path.name}" if path.root else model


def served_name(name: str) -> str:
    """A server may call its model by the path of its file, which goes the same way."""
    return model_name(f"/{name}").removeprefix("/")


def unit(address: Address) -> Unit:
    if address.factor in ("graph", "graphs"):
        return "count"
    if address.metric.startswith("belief_shift"):
        return "nats"
    is_difference = (
        address.factor in ("contrast", "t-test")
        or address.format == DIFFERENCE
        or address.metric in ("effect", "confidence_change")
        or address.metric.endswith("_difference")
    )
    return "points" if is_difference else "%"


def scaled(score: Score) -> tuple[float, tuple[float, float] | None]:
    """Its value and interval, in its unit."""
    scale = 100 if unit(Address.of(score)) in ("%", "points") else 1
    value = round(score.value * scale, 4)
    if score.ci_low is None or score.ci_high is None:
        return value, None
    return value, (round(score.ci_low * scale, 4), round(score.ci_high * scale, 4))


def value(entry: Score | Published) -> str:
    if isinstance(entry, Published):
        return _number(entry.value, unit(entry.address), plus=True)
    return _number(scaled(entry)[0], unit(Address.of(entry)), plus=True)


def interval(score: Score) -> str:
    """Empty for a census of the graph, which is no estimate."""
    if ends := scaled(score)[1]:
        low, high = (_number(end, unit(Address.of(score)), plus=False) for end in ends)
        return f"[{low}, {high}]"
    return "[too few]" if is_too_small(score) else ""


def is_too_small(score: Score) -> bool:
    return score.ci_low is None and score.chains > 0


def p_value(p: float | None) -> str | None:
    if p is None:
        return None
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _number(number: float, unit: Unit, plus: bool) -> str:
    if unit == "count":
        return f"{number:,.1f}".removesuffix(".0")
    sign = "+" if plus and unit != "%" else ""
    return f"{number:{sign}z.{2 if unit == 'nats' else 1}f}"
