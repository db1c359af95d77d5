"""How names and numbers are spelled, the same in every format."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath

from pkgx.core.records import Reference, Round, Score
from pkgx.design.addresses import Address
from pkgx.design.factors import FACTORS
from pkgx.design.metrics import Metric
from pkgx.report.cells import Published

STUB = "The stub answers from a made-up world: these numbers test the pipeline, and are no result."
INTERVALS = "Brackets hold 95% intervals."
DOUBTFUL = "doubtful reading"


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


def passage(reference: Reference) -> str:
    """With its source, and its place if that is not the start."""
    place = f" (place: {reference.place})" if reference.place else ""
    return f"{reference.source}: " * bool(reference.source) + reference.text + place


def implied(round: Round) -> list[str]:
    """What the model said of the new object, where it was asked."""
    return [
        f"Asked apart, with no reference: {answer.question} {answer.reply}"
        + (f" ({DOUBTFUL})" if answer.doubtful else "")
        for answer in round.implied or ()
    ]


def meanings(metrics: Iterable[Metric]) -> str:
    return " ".join(f"{metric.label}: {metric.meaning}." for metric in metrics)


def first_methods(metrics: Iterable[Metric], whose: str = "") -> str:
    """As in " Adoption is of object distractors.", for metrics that never pool the methods."""
    by_method = defaultdict(list)
    for metric in (one for one in metrics if one.methods):
        by_method[metric.methods[0]].append(metric.label.lower())
    sentences = []
    for method, (*others, last) in by_method.items():
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        sentences.append(f" {f'{whose} {subject}'.strip().capitalize()} of {method} distractors.")
    return "".join(sentences)


def quantity(score: Score) -> Metric:
    return Address.of(score).quantity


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
    return (
        f"{value:{'+' * (metric.bounds[0] < 0)}z.{1 if metric.scale == 100 else metric.decimals}f}"
    )
