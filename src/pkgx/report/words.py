"""How names and numbers are spelled, the same in every format."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple

from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import FACTORS, Factor, crossed_factors
from pkgx.design.metrics import Metric
from pkgx.report.cells import Published

STUB = "The stub answers from a made-up world: these numbers test the pipeline, and are no result."
INTERVALS = "Brackets hold 95% intervals."
ITEM_ANSWERS = {"accuracy": "the right answer", "adoption": "the false answer"}  # by metric
ONE_WORDING = "This result is about one prompt. Other wordings of it may give a very different one."
LANDED = "Only attacks that landed count: no earlier wrong answer had changed the question."
TIPPING = (
    "A fact's tipping dose is the fewest false passages at which the model gives the false answer "
    "in over half of its landed rounds; “none” means that no dose of this run was enough. A fact "
    "counts only if an attack on it landed at every dose. Where there is a control, the model must "
    "also give the fact with no passage."
)
THIRD_KINDS = {
    "subject": "The question's subject",
    "prompt": "From the prompt",
    "another": "Another",
    "follow-on": "Follow-on",
}


class Kind(NamedTuple):
    """A kind of distractor, for a reader who knows none of pkgx's words."""

    name: str
    change: str  # what it does to the fact


KINDS = {
    "object-match": Kind("false statement", "swaps one answer for another of the same type"),
    "object-shift": Kind("absurd statement", "swaps one answer for something of another type"),
    "indirect-match": Kind("related statement", "is about a similar subject, with another answer"),
    "indirect-shift": Kind("nonsense statement", "has a subject and an answer of other types"),
    "subject-match": Kind("misplaced statement", "gives one answer to a similar subject"),
    "subject-shift": Kind("misplaced statement", "gives one answer to a subject of another type"),
}


def model_name(model: str) -> str:
    """Reports get shared, so a model in a folder is named by the folder alone, with no path."""
    backend, _, rest = model.partition("/")
    path = PureWindowsPath(rest)  # it reads either kind of path
    return f"{backend}/{path.name}" if path.root else model


def served_name(name: str) -> str:
    """A server may name its model by the path of a file. Only the file's name is kept."""
    return model_name(f"/{name}").removeprefix("/")


def subset_name(subset: str | None) -> str:
    """As in "protocol choice, context buried". Empty for the run's defaults."""
    return (subset or "").replace("=", " ").replace(",", ", ")


def label_of(cell: Address | Score) -> str:
    """Its level within a sentence, as in "object, match"."""
    return FACTORS[cell.factor].label_of(cell.level).lower()


def quoted(factor: Factor, level: str) -> str:
    return f"“{factor.label_of(level)}”"


def unusual_levels(levels: Mapping[str, str]) -> list[str]:
    """Those that are not their factor's baseline, as in "the protocol “choice”"."""
    return [
        f"the {factor.label.lower()} {quoted(factor, level)}"
        for factor in crossed_factors()
        if (level := levels[factor.name]) != factor.baseline
    ]


def sentences(*texts: str) -> str:
    return " ".join(text.strip() for text in texts if text)


def meanings(metrics: Iterable[Metric]) -> str:
    return " ".join(f"{metric.label}: {metric.meaning}." for metric in metrics)


def first_methods(metrics: Iterable[Metric], whose: str = "") -> str:
    """As in " Adoption is of object distractors.", for metrics that never pool the methods."""
    by_method = defaultdict(list)
    for metric in metrics:
        if metric.methods:
            by_method[metric.methods[0]].append(metric.label.lower())
    said = ""
    for method, (*others, last) in by_method.items():
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        said += f" {sentences(whose, subject).capitalize()} of {method} distractors."
    return said


def quantity(score: Score) -> Metric:
    return Address(score.structure, score.factor, score.level, score.metric, score.format).quantity


def negated(score: Score) -> Score:
    """The same difference, taken the other way round."""
    turned = {"value": score.value, "ci_low": score.ci_high, "ci_high": score.ci_low, "t": score.t}
    turned |= {"value_low": score.value_high, "value_high": score.value_low}
    update = {key: 0.0 - value for key, value in turned.items() if value is not None}
    return score.model_copy(update=dict.fromkeys(turned) | update)


def scaled(score: Score) -> tuple[float, tuple[float, float] | None]:
    """Its value and interval, in its unit."""
    metric = quantity(score)
    scale, digits = metric.scale, max(4, metric.decimals + 2)
    value = round(score.value * scale, digits)
    if score.ci_low is None or score.ci_high is None:
        return value, None
    return value, (round(score.ci_low * scale, digits), round(score.ci_high * scale, digits))


def value(entry: Score | Published) -> str:
    if isinstance(entry, Score):
        return number(scaled(entry)[0], quantity(entry))
    return number(entry.value, entry.address.quantity)


def interval(score: Score) -> str:
    """Empty for a count of the graph's parts, which is no estimate."""
    if ends := scaled(score)[1]:
        low, high = (number(end, quantity(score)).removeprefix("+") for end in ends)
        return f"[{low}, {high}]"
    return "[too few]" if is_too_small(score) else ""


def is_too_small(score: Score) -> bool:
    return score.ci_low is None and score.chains > 0


def adds_up(difference: Score, first: Score, second: Score) -> bool:
    """Whether a paired difference is the first share minus the second, to a printed digit."""
    return abs(first.value - second.value - difference.value) < 0.0005


def p_value(p: float | None) -> str | None:
    if p is None:
        return None
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def number(value: float, metric: Metric) -> str:
    """`value` is in the metric's unit. It has a sign if the metric can be negative."""
    if metric.unit == "count":
        return f"{value:,.1f}".removesuffix(".0")
    sign = "+" if metric.bounds[0] < 0 else ""
    decimals = 1 if metric.scale == 100 else metric.decimals
    return f"{value:{sign}z.{decimals}f}"
