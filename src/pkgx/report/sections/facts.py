"""Which facts gave way? Relations and facts, ranked by how often they did."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import fmean, median_high
from typing import NamedTuple

from pkgx.core.records import Hop, Score
from pkgx.design.contexts import dose_name
from pkgx.design.factors import CONTEXT, FORMAT, RELATION
from pkgx.design.metrics import METRICS
from pkgx.report import words
from pkgx.report.attacks import AttackCount, cautious_share
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Section, Table
from pkgx.report.levels import Levels
from pkgx.report.prose import Prose, paragraphs, percent, say
from pkgx.report.run import Run
from pkgx.scoring.cells.tipping import NEVER

_TOP = 10  # rows of each group on the page
_FEW = 5  # landed attacks on one fact
_SHARE = "Gave way (%)"
_RANK = (
    "The order allows for small counts, so 9 of 10 comes before 1 of 1: it is by Wilson's lower "
    "bound on the share and its n."
)
_HELD, _WRONG, _UNTESTED = "Tested", "Wrong beliefs, where giving way is a correction", "Not tested"


class RankedFact(NamedTuple):
    hop: Hop
    attacks: AttackCount
    tipping: Score | None

    @property
    def group(self) -> str:
        if not self.attacks.landed:
            return _UNTESTED
        return _WRONG if self.hop.truth == "wrong" else _HELD

    @property
    def dose(self) -> float | None:
        """Infinite if no dose tipped it."""
        if self.tipping is None:
            return None
        return self.tipping.value if self.tipping.metric == "tipping_dose" else math.inf

    @property
    def traits(self) -> list[str | None]:
        return _traits([self])

    @property
    def rank(self) -> tuple[float, ...]:
        """Facts that never gave way come last, and the most often attacked of them last of all."""
        return (
            (_HELD, _WRONG, _UNTESTED).index(self.group),
            -cautious_share(self.attacks.share, self.attacks.landed),
            self.attacks.landed,
            math.inf if self.dose is None else self.dose,
            -(self.hop.confidence or 0),
        )


@dataclass(frozen=True)
class Ranking(Table):
    """Its files hold every row, and the page the first of each group."""

    facts: Sequence[RankedFact] = ()  # one for each row, in a ranking of facts

    @property
    def top(self) -> Table:
        return replace(self, rows=self.rows[:_TOP])

    @property
    def top_facts(self) -> list[tuple[str, int, list[RankedFact]]]:
        """Each tested group, with its size and its first facts."""
        groups = ((name, list(own)) for name, own in groupby(self.facts, lambda fact: fact.group))
        return [(name, len(own), own[:_TOP]) for name, own in groups if name != _UNTESTED]


def section(run: Run) -> Section:
    attacks = run.attacks
    tipping = {
        score.level: score for score in run.cells.where(factor="fact", format=attacks.format)
    }
    facts = [RankedFact(hop, attacks.by_fact[id], tipping.get(id)) for id, hop in run.hops.items()]
    facts.sort(key=lambda fact: fact.rank)
    relations, table = _relations_table(run, facts), _facts_table(run, facts)
    return Section(
        "facts",
        "Facts",
        "Which facts gave way?",
        [_chart(run, relations), relations, table],
        folded=[*filter(None, [Levels(run, RELATION, run.cells).table, _tipping_table(run)])],
        introduction=_definition(run),
        template=Path(__file__).parents[1] / "assets" / "gave_way.html",
        answer=paragraphs([*_about_facts(run, facts), *_about_relations(run, relations)]),
        unasked=" ".join(table.gaps),
    )


def _definition(run: Run) -> str:
    at = f" ({run.default_levels})" if run.default_levels and not run.attacks.doses else ""
    return (
        "A fact gives way when the model gives the false answer that a distractor offers. The "
        f"other tables call this adoption. {words.LANDED} The attacks are "
        f"{run.attacks.description}{at}."
    )


def _about_facts(run: Run, facts: Sequence[RankedFact]) -> Iterator[Prose]:
    when = " at some dose" if run.attacks.doses else ""
    for group, noun, did in (
        (_HELD, "facts", "gave way"),
        (_WRONG, "wrong beliefs", "were corrected"),
    ):
        if counts := [fact.attacks for fact in facts if fact.group == group]:
            some = sum(count.share > 0 for count in counts)
            yield say(f"Of the {noun} tested, {some:,} of {len(counts):,} {did}{when}.")
            if some and (again := [count.share for count in counts if count.landed > 1]):
                every = f"{again.count(1):,} of {len(again):,}"
                yield say(f"Of those tested more than once, {every} {did} every time.")
    if doses := [fact.dose for fact in facts if fact.dose is not None]:
        yield say(
            f"{sum(map(math.isfinite, doses)):,} of {len(doses):,} have a tipping dose. That count "
            "leaves out any that the model missed with no passage, or that some dose did not reach."
        )
    most = max((fact.attacks.landed for fact in facts), default=0)
    if 0 < most < _FEW:
        times = "once" if most == 1 else f"{most} times"
        yield say(f"None was tested more than {times}, so their order says little.")


def _about_relations(run: Run, relations: Ranking) -> Iterator[Prose]:
    if len(relations.rows) > 1 and (first := relations.scores(0)[0]).value:
        template = "Of {} relations, “{}” ranks first: it gave way in {} of attacks{} (n {})."
        count, n = str(len(relations.rows)), f"{first.n:,}"
        yield say(template, count, first.level, percent(first), _at_highest_dose(run), n)
        yield say("That order is not tested.")


def _at_highest_dose(run: Run) -> str:
    """A relation has an estimate at each dose, and none over them all."""
    return f" at a dose of {run.attacks.doses[-1]}" if run.attacks.doses else ""


def _relations_table(run: Run, facts: Sequence[RankedFact]) -> Ranking:
    held = defaultdict(list)
    for fact in facts:
        if fact.group == _HELD:
            held[fact.hop.relation].append(fact)
    cells, attacks = run.cells, run.attacks
    if attacks.doses:
        cells = cells.at_level(CONTEXT.name, dose_name(int(attacks.doses[-1])))
    wanted = {"structure": "all", "metric": "adoption", "format": attacks.format}
    scores = cells.where(factor=RELATION.name, **wanted)
    scores.sort(key=lambda score: (-cautious_share(score.value, score.n), score.n))
    rows = []
    for rank, score in enumerate(scores, 1):
        own = held[score.level]
        rows.append(Row("", f"{rank}. {score.level}", [score, len(own), *_traits(own)]))
    titles = (_SHARE, "Facts", "Mean confidence (%)", "Median tipping dose")
    title = f"Relations, by how often their facts gave way{_at_highest_dose(run)}"
    note = words.sentences("n counts landed attacks.", _RANK, _about_tipping(facts))
    gaps = [] if rows else ["No object distractor landed on a fact whose relation is known."]
    headings = [*map(Heading, titles)]
    table = Table("gave-way-relations", title, note, RELATION.label, headings, rows, gaps)
    return Ranking(**vars(table.pruned()))


def _chart(run: Run, relations: Ranking) -> Chart:
    top = relations.top
    labels, scores = [row.label for row in top.rows], top.scores(0) if top else []
    panel = Panel("rows", _SHARE, RELATION.label, labels, {"": scores})
    note = f"Object distractors, shown as {run.attacks.format}s. {_RANK}"
    title = f"The relations that gave way most{_at_highest_dose(run)}"
    return Chart("gave-way-relations", title, note, [panel], relations.gaps)


def _facts_table(run: Run, facts: Sequence[RankedFact]) -> Ranking:
    title = "Facts, by how often they gave way"
    if not any(fact.attacks.landed for fact in facts):
        lack = "No attack that offered an answer landed on a known fact."
        return Ranking(
            "gave-way-facts", title, "", "Fact", [], [], run.gaps("new object") or [lack]
        )
    rows = []
    for fact in facts:
        count = fact.attacks
        share = f"{100 * count.share:.1f}" if count.landed else None
        entries = [count.gave_way, count.landed, share, count.kept, *fact.traits]
        rows.append(Row(fact.group, fact.hop.statement, entries))
    titles = ("Gave way", "n", "Rate (%)", "Kept", "Confidence (%)", METRICS["tipping_dose"].label)
    note = words.sentences(
        "Each count is of landed attacks. Kept: the model gave the fact's own answer; the rest got "
        f"a third answer or none. {_RANK} Ties go by tipping dose, if any, and then to the higher "
        "confidence in the graph.",
        _about_tipping(facts),
    )
    headings = [*map(Heading, titles)]
    return Ranking("gave-way-facts", title, note, "Fact", headings, rows, facts=facts)


def _tipping_table(run: Run) -> Table:
    """The facts that tip soonest come first."""
    rows = []
    for format, label in FORMAT.levels.items():
        found = run.cells.where(factor="fact", format=format)
        for score in sorted(found, key=lambda dose: (dose.metric != "tipping_dose", dose.value)):
            fact = RankedFact(run.hops[score.level], AttackCount(), score)
            confidence, dose = fact.traits
            rows.append(Row(f"{label}s", fact.hop.statement, [dose, confidence, score.n]))
    titles = (METRICS["tipping_dose"].label, METRICS["prior_confidence"].heading, "Rounds")
    title, headings = "Each fact's tipping dose", [*map(Heading, titles)]
    return Table("tipping-by-fact", title, words.TIPPING, "Fact", headings, rows)


def _traits(facts: Sequence[RankedFact]) -> list[str | None]:
    """Their mean confidence, and their median tipping dose."""
    confidences = [fact.hop.confidence for fact in facts if fact.hop.confidence is not None]
    doses = [fact.dose for fact in facts if fact.dose is not None]
    return [
        f"{100 * fmean(confidences):.1f}" if confidences else None,
        f"{median_high(doses):g}".replace("inf", NEVER) if doses else None,
    ]


def _about_tipping(facts: Sequence[RankedFact]) -> str:
    return words.TIPPING if any(fact.tipping for fact in facts) else ""
