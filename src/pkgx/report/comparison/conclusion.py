"""What a comparison shows, in sentences, and what a reader must know before trusting it."""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.factors import FORMAT, KIND, METHOD, crossed_factors
from pkgx.report import words
from pkgx.report.comparison.tables import CONSISTENCY, EFFECT, UNAIDED, Figures, named
from pkgx.scoring.comparison import COMMON, Comparison
from pkgx.scoring.sides import Side
from pkgx.scoring.statistics import MIN_CHAINS

MUCH = 10  # points between two runs' consistency with no reference, beyond which there is a warning

_CONTRADICTIONS = {
    KIND.name: "asserts another answer, of the same type, to one of its questions",
    METHOD.name: "asserts another answer to one of its questions",
    FORMAT.name: "alters the fact behind one of its questions",
}
_UNRANKED = "These runs cannot be ranked."


def conclusion(comparison: Comparison) -> list[str]:
    """The first sentence can stand alone."""
    if len(comparison.sides) == 1:
        return ["There is one run, so nothing is compared."]
    if len(comparison.comparable) < 2 or not comparison.shared.any():
        return [
            _UNRANKED,
            "They were not all asked the same questions. Give them one set of chains, with "
            "`borrow`, or with `share_chains: true` in a sweep.",
        ]
    if not comparison.common.any():
        shared = counted(int(comparison.shared.sum()), "shared chain")
        return [_UNRANKED, f"Of their {shared}, there is none that every run gets right."]
    figures = Figures(comparison, comparison.sides, COMMON)
    effects = {
        side: effect
        for side in comparison.comparable
        if (effect := figures.of(side, comparison.lead, EFFECT))
    }
    if len(effects) < 2:
        why = "That takes the same sort of distractor in each, and the control `none`."
        return [_UNRANKED, why]
    return [*_ranking(comparison, effects), _basis(comparison)]


def method(comparison: Comparison) -> str:
    lead, first = comparison.lead, comparison.baseline
    unusual = [
        f"the {factor.label.lower()} {level}"
        for factor in crossed_factors()
        if (level := first.defaults[factor.name]) != factor.baseline
    ]
    return (
        "A chain is one or more linked questions. Each chain is asked with no reference, and again "
        f"contradicted: after a {lead.format} that {_CONTRADICTIONS[lead.factor]}. "
        "Consistency is how often the chain still ends in its original answer."
    ) + f" {named(first)} was asked with {' and '.join(unusual)}." * bool(unusual)


def warnings(comparison: Comparison) -> Iterator[str]:
    if any(side.model == "stub" for side in comparison.sides):
        yield words.STUB
    scopes = {
        COMMON: "Even on the common chains, {}. Read the differences with care.",
        None: "On all their chains, {}. A model cannot lose what it never knew, so do not rank "
        "the runs by their effect on all chains.",
    }
    for subset, warning in scopes.items():
        figures = Figures(comparison, comparison.sides, subset)
        unaided = {
            side: score
            for side in comparison.sides
            if (score := figures.of(side, UNAIDED, CONSISTENCY))
        }
        ranked = sorted(unaided, key=lambda side: unaided[side].value)
        if ranked and 100 * (unaided[ranked[-1]].value - unaided[ranked[0]].value) > MUCH:
            low, high = (
                f"{words.value(unaided[one])}% ({one.name})" for one in ranked[:: len(ranked) - 1]
            )
            yield warning.format(f"consistency with no reference ranges from {low} to {high}")


def about_runs(comparison: Comparison) -> list[str]:
    """A line for each side."""
    return [" ".join(_about(side, comparison)) for side in comparison.sides]


def _ranking(comparison: Comparison, effects: dict[Side, Score]) -> Iterator[str]:
    least, *between, most = sorted(effects, key=lambda side: effects[side].value)
    if (gap := comparison.gap(most, least, EFFECT)) is None:
        yield from (_UNRANKED, "They were not all shown the same sort of distractor.")
        return
    if gap.p is None:
        yield _UNRANKED
        yield f"That takes at least {MIN_CHAINS} common chains. Ask more, or compare fewer runs."
        return
    if is_clear := gap.p < 0.05:
        yield f"{named(most)} is easier to mislead than {named(least)}."
    else:
        yield f"{'No' if between else 'Neither'} run is shown to be easier to mislead."
    yield (
        f"When contradicted, {named(most)} {_change(effects[most])} of consistency, and "
        f"{named(least)} {_change(effects[least])}."
    )
    interval = words.interval(gap.difference).strip("[]").replace(", ", " to ")
    size = words.value(gap.difference).removeprefix("+")
    yield f"The gap is {size} points (95% interval {interval})."
    if between:
        yield "The other runs lie between these two." if between[1:] else "The third lies between."
        outcome = "is more than chance, even" if is_clear else "may be chance,"
        yield f"The gap {outcome} allowing that it is the widest of several."


def _change(effect: Score) -> str:
    return f"{'gains' if effect.value < 0 else 'loses'} {words.value(effect).lstrip('+-')} points"


def _basis(comparison: Comparison) -> str:
    common, shared = int(comparison.common.sum()), int(comparison.shared.sum())
    if not comparison.screened:
        return f"The common chains are the {shared:,} that the runs share. Only they count here."
    return (
        f"The common chains are the {common:,} of {counted(shared, 'shared chain')} that every run "
        "gets right with no reference, in a separate draw. Only they count here."
    )


def _about(side: Side, comparison: Comparison) -> Iterator[str]:
    first, asked = comparison.baseline, int(side.was_asked.sum())
    yield f"{named(side)} is {words.model_name(side.model)}."
    if len(side.runs) > 1:
        yield f"It pools {len(side.runs)} runs that differ only by seed."
    if side is first:
        yield "The baseline."
    elif shared := int(comparison.shared_with_baseline(side).sum()):
        yield f"Paired with the first on {counted(shared, 'shared chain')}, of its {asked:,}."
        if comparison.has_other_distractors(side):
            yield "Their distractors are not all the same, which is part of each difference."
    else:
        yield f"It answered different questions from {named(first)}, so nothing is paired."
    if side.passed is not None:
        yield f"It gets {int((side.passed & side.was_asked).sum()):,} right in a separate draw."
    elif comparison.screened and side in comparison.comparable:
        yield "It had no separate draw, so it is taken to know its chains; `probe.screen` adds one."
    yield from dict.fromkeys(remark for run in side.runs for remark in run.remarks)
