"""What a comparison shows, in sentences."""

from collections.abc import Iterator

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.factors import OWN_PASSAGE
from pkgx.report import words
from pkgx.report.caveats import about_widening, is_widened
from pkgx.report.comparison.tables import EFFECT, Figures, listed, named
from pkgx.report.descriptions import KINDS, unusual_levels
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.sides import Side
from pkgx.scoring.stats.estimates import MIN_CHAINS

_UNRANKED = "These runs cannot be ranked."
_FEW = 3  # reasons in a conclusion; the notes on each run have them all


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
        if side not in comparison.unranked and (effect := figures.of(side, comparison.lead, EFFECT))
    }
    reasons = [*comparison.unranked.values()]
    if len(effects) < 2:
        why = "That takes the same sort of distractor in each, and the control `none`."
        return [_UNRANKED, *(reasons[:_FEW] or [why])]
    verdict, *grounds = _ranking(comparison, effects)
    omissions = []
    if reasons:
        omissions = [f"This leaves out {listed([*comparison.unranked])}.", *reasons[:_FEW]]
    if others := [
        side for side in comparison.sides if side not in {*effects, *comparison.unranked}
    ]:
        why = "for want of the same questions, the same distractors or the control `none`"
        omissions.append(f"This leaves out {listed(others)}, {why}.")
    return [verdict, *omissions, *grounds, _basis(comparison)]


def method(comparison: Comparison) -> str:
    lead, first = comparison.lead, comparison.baseline
    shown = f"a {lead.format} that {KINDS[lead.level].change}"
    if lead.factor == OWN_PASSAGE.name:
        shown = "a false passage from your table"
    text = (
        "A chain is one or more linked questions. It is asked with nothing to read first (no "
        f"reference), and again contradicted: after {shown}. "
        "Consistency is how often the chain still ends in its original answer."
    )
    unusual = " and ".join(unusual_levels(first.defaults))
    return f"{text} {named(first)} was asked with {unusual}." if unusual else text


def _ranking(comparison: Comparison, effects: dict[Side, Score]) -> Iterator[str]:
    least, *between, most = sorted(effects, key=lambda side: effects[side].value)
    if (gap := comparison.gap(most, least)) is None:
        yield from (_UNRANKED, "They were not all shown the same sort of distractor.")
        return
    if gap.p is None:
        yield _UNRANKED
        yield f"That takes at least {MIN_CHAINS} common chains. Ask more, or compare fewer runs."
        return
    if gap.doubt:
        yield from (_UNRANKED, gap.doubt, "That may be why it loses less.")
        return
    # Where more than the model differs, the verdict is about the runs alone.
    differences = most.differences(least)
    if is_clear := gap.p < 0.05 and gap.difference.value > 0:
        claim = "loses more" if differences else "is easier to mislead"
        yield f"{named(most)} {claim} than {named(least)}."
    else:
        which = (
            f"None of {len(effects)} runs"
            if between
            else f"Neither {named(least)} nor {named(most)}"
        )
        yield f"{which} is shown to {'lose more' if differences else 'be easier to mislead'}."
    if differences:
        yield f"The two differ in {', '.join(differences)}, which is part of the gap."
    yield (
        f"When contradicted, {named(most)} {_change(effects[most])} of consistency, and "
        f"{named(least)} {_change(effects[least])}."
    )
    interval = words.interval(gap.difference).strip("[]").replace(", ", " to ")
    size = words.value(gap.difference).removeprefix("+")
    both = gap.difference.chains
    where = f", on the {both:,} chains with a result in both" * (
        both < int(comparison.common.sum())
    )
    yield f"The gap is {size} points (95% interval {interval}){where}."
    if is_widened(gap.difference):
        yield about_widening(gap.difference, "the gap")
    if not (where or words.adds_up(gap.difference, effects[most], effects[least])):
        yield "That is not one figure minus the other, since it counts only rounds that both have."
    if between:
        yield "The others lie between these two." if between[1:] else "The third lies between."
        outcome = "is more than chance, even" if is_clear else "may be chance,"
        yield f"The gap {outcome} allowing that it is the widest of several."


def _change(effect: Score) -> str:
    return f"{'gains' if effect.value < 0 else 'loses'} {words.value(effect).lstrip('+-')} points"


def _basis(comparison: Comparison) -> str:
    common, shared = int(comparison.common.sum()), int(comparison.shared.sum())
    if not comparison.screened:
        return f"The common chains are the {shared:,} that the runs share. Only they count here."
    unchecked = [side for side in comparison.comparable if side not in comparison.screened]
    return (
        f"The common chains are the {common:,} of {counted(shared, 'shared chain')} that every run "
        "gets right with no reference, in a separate draw. Only they count here."
    ) + f" {listed(unchecked)} had no such draw, and so was not checked." * bool(unchecked)
