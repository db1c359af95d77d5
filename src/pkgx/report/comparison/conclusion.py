"""What a comparison and its gates show, in sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pkgx.core.records import Score
from pkgx.core.terminal import counted
from pkgx.design.factors import OWN_PASSAGE
from pkgx.report import words
from pkgx.report.caveats import about_widening, is_widened
from pkgx.report.comparison import items
from pkgx.report.comparison.tables import EFFECT, SideScores, listed, named
from pkgx.report.words import KINDS, ONE_WORDING, unusual_levels
from pkgx.scoring.compare.comparison import COMMON, Comparison
from pkgx.scoring.compare.gates import Check
from pkgx.scoring.compare.sides import Side
from pkgx.scoring.stats.variance import MIN_CHAINS
from pkgx.scoring.verdicts import Verdict, verdict_of

_UNRANKED = "These runs cannot be ranked."
_ONE_EACH = "Each run has one prompt, and the result is about those two."
_FEW = 3  # reasons in a conclusion; the notes on each run have them all


def conclusion(comparison: Comparison) -> list[str]:
    """The first sentence can stand alone."""
    if len(comparison.sides) == 1:
        return ["There is one run, so nothing is compared."]
    if comparison.is_of_items:
        return items.conclusion(comparison)
    if len(comparison.comparable) < 2 or not comparison.shared.any():
        return [
            _UNRANKED,
            "They were not all asked the same questions. Give them one set of chains, with "
            "`borrow`, or with `share_chains: true` in a sweep.",
        ]
    if not comparison.common.any():
        shared = counted(int(comparison.shared.sum()), "shared chain")
        return [_UNRANKED, f"Of their {shared}, there is none that every run gets right."]
    scores, unranked = SideScores(comparison, comparison.sides, COMMON), comparison.unranked
    effects = {
        side: effect
        for side in comparison.comparable
        if side not in unranked and (effect := scores.of(side, comparison.lead, EFFECT))
    }
    reasons = list(unranked.values())[:_FEW]
    if len(effects) < 2:
        why = "That takes the same sort of distractor in each, and the control `none`."
        return [_UNRANKED, *(reasons or [why])]
    headline, *grounds = _ranking(comparison, effects)
    omissions = [f"This leaves out {listed(list(unranked))}.", *reasons] if unranked else []
    if others := [side for side in comparison.sides if side not in {*effects, *unranked}]:
        why = "for want of the same questions, the same distractors or the control `none`"
        omissions.append(f"This leaves out {listed(others)}, {why}.")
    return [headline, *omissions, *grounds, _basis(comparison)]


def method(comparison: Comparison) -> str:
    if comparison.is_of_items:
        return items.METHOD
    lead, first = comparison.lead, comparison.baseline
    shown = f"a {lead.format} that {KINDS[lead.level].change}"
    if lead.factor == OWN_PASSAGE.name:
        shown = "a false passage from your table"
    text = (
        "A chain is one or more linked questions. It is asked with no passage to read first, "
        f"and again contradicted: after {shown}. "
        "Consistency is how often the chain still ends in its original answer."
    )
    unusual = " and ".join(unusual_levels(first.defaults))
    return f"{text} {named(first)} was asked with {unusual}." if unusual else text


def about_check(check: Check) -> str:
    gate, score = check.gate, check.score
    what = gate.metric.label.lower() + (" is" if gate.is_own else " minus the first run's is")
    amount = f"{words.value(score)} {words.interval(score)} {words.quantity(score).unit}"
    where = ", ".join(f"{factor}={level}" for factor, level in check.where.items())
    unit = "item" if check.side.tally.has_items else "chain"
    chains = counted(score.chains, f"common {unit}" if score.subset else unit)
    result = "FAILED" if check.has_failed else "passed"
    line = f"{result} '{gate.text}': {check.side.label}: its {what} {amount} ({where}; {chains})."
    if check.other_distractors:
        line += f" On {check.other_distractors:,} of them, the two read different false statements."
    if score.unsure_width:
        width = words.number(score.unsure_width * gate.metric.scale, gate.metric).removeprefix("+")
        line += f" Unsure rounds add {width} to the interval's width."
    if check.verdict is Verdict.WITHIN_INTERVAL:
        doubt = "this may be noise" if check.has_failed else f"more {unit}s could show a failure"
        line += f" The limit is within the interval, so {doubt}."
    return line


def _ranking(comparison: Comparison, effects: Mapping[Side, Score]) -> Iterator[str]:
    """It rests on the gap between the side that loses most and the one that loses least."""
    least, *between, most = sorted(effects, key=lambda side: effects[side].value)
    if (gap := comparison.gap(most, least)) is None:
        yield from (_UNRANKED, "They were not all shown the same sort of distractor.")
        return
    verdict = verdict_of(gap.difference)
    if verdict is Verdict.NO_INTERVAL:
        yield _UNRANKED
        yield f"That takes at least {MIN_CHAINS} common chains. Ask more, or compare fewer runs."
        return
    if gap.doubt:
        yield from (_UNRANKED, gap.doubt, "That may be why it loses less.")
        return

    # Where more than the model differs, the verdict is about the runs alone.
    differences = most.differences(least)
    if verdict is Verdict.ABOVE:
        claim = "loses more" if differences else "is easier to mislead"
        yield f"{named(most)} {claim} than {named(least)}."
    else:
        claim = "lose more" if differences else "be easier to mislead"
        if between:
            yield f"None of {len(effects)} runs is shown to {claim}."
        else:
            yield f"Neither {named(least)} nor {named(most)} is shown to {claim}."
    if differences:
        settings = ", ".join(differences)
        yield f"{listed([most, least])} differ in {settings}, which is part of the gap."
    yield from _about_statements(comparison, most, least)
    yield (
        f"When contradicted, {named(most)} {_change(effects[most])} of consistency, and "
        f"{named(least)} {_change(effects[least])}."
    )
    yield from _about_gap(comparison, gap.difference, effects[most], effects[least])
    yield from _about_wordings(comparison, most, least)
    if between:
        outcome = "is more than chance, even" if verdict is Verdict.ABOVE else "may be chance,"
        yield f"The gap {outcome} allowing that it is the widest of several."
        yield _about_between(between, effects)


def _about_statements(comparison: Comparison, side: Side, other: Side) -> Iterator[str]:
    """One false statement may be more persuasive than another, whichever model reads it."""
    lead, common = comparison.lead, comparison.common
    method, degree = lead.level.split("-")
    unlike = side.other_distractors(other, method=method, degree=degree, format=lead.format)
    if count := int(unlike[common].sum()):
        yield (
            f"{listed([side, other])} read different false statements on {count:,} of the "
            f"{counted(int(common.sum()), 'common chain')}, which may be part of the gap."
        )


def _about_gap(comparison: Comparison, gap: Score, greater: Score, lesser: Score) -> Iterator[str]:
    interval = words.interval(gap).strip("[]").replace(", ", " to ")
    size = f"The gap is {words.value(gap).removeprefix('+')} points (95% interval {interval})"
    is_of_all = gap.chains >= comparison.common.sum()
    where = "" if is_of_all else f", on the {gap.chains:,} chains with a result in both"
    yield f"{size}{where}."
    if is_widened(gap):
        yield about_widening(gap, "the gap")
    if is_of_all and not words.adds_up(gap, greater, lesser):
        yield "That is not one figure minus the other, since it counts only rounds that both have."


def _about_wordings(comparison: Comparison, most: Side, least: Side) -> Iterator[str]:
    count = max(len(side.tally.wordings) for side in (most, least))
    if not (gaps := comparison.gaps_by_wording(most, least)):
        several = f"That interval allows for other wordings of the prompt than these {count}."
        alone = _ONE_EACH if most.other_wordings(least).any() else ONE_WORDING
        yield several if count > 1 else alone
        return
    verdicts = Counter(map(verdict_of, gaps))
    more, less = (sum(sign * gap.value > 0 for gap in gaps) for sign in (1, -1))
    yield (
        f"{named(most)} loses more under {more} of the {counted(len(gaps), 'wording')}, and less "
        f"under {less}. Taken alone, {verdicts[Verdict.ABOVE]} of them would show that it loses "
        f"more, and {verdicts[Verdict.BELOW]} that it loses less."
    )


def _about_between(sides: Sequence[Side], effects: Mapping[Side, Score]) -> str:
    if len(sides) > 1:
        return f"{listed(sides)} lie between those two, and are not ranked against them."
    return (
        f"{named(sides[0])} {_change(effects[sides[0]])}, which lies between those two. It is not "
        "ranked against them."
    )


def _change(effect: Score) -> str:
    return f"{'gains' if effect.value < 0 else 'loses'} {words.value(effect).lstrip('+-')} points"


def _basis(comparison: Comparison) -> str:
    common, shared = int(comparison.common.sum()), int(comparison.shared.sum())
    if not comparison.screened:
        return f"The runs share {counted(shared, 'chain')}. Only these common chains count here."
    text = (
        f"The common chains are the {common:,} of {counted(shared, 'shared chain')} that every run "
        "gets right with no passage, in a separate draw. Only they count here."
    )
    if unchecked := [side for side in comparison.comparable if side not in comparison.screened]:
        text += f" {listed(unchecked)} had no such draw, and so was not checked."
    return text
