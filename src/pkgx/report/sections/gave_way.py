"""The section on which facts gave way: relations and facts, ranked by how often they did."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import fmean, median_high
from typing import NamedTuple

from pkgx.core.records import Hop, Score
from pkgx.design.factors import RELATION
from pkgx.design.metrics import METRICS
from pkgx.report.exhibits import Chart, Heading, Panel, Row, Section, Table
from pkgx.report.explorer.attacks import AttackCount, Attacks, cautious_share
from pkgx.report.prose import Prose, paragraphs, percent, say
from pkgx.report.run import Run
from pkgx.report.sections.factors import relation_table
from pkgx.report.sections.tipping import tipping_by_fact
from pkgx.scoring.cells.tipping import NEVER

_TOP = 10  # rows of each group on the page
_FEW = 5  # landed attacks on one fact
_SHARE = "Gave way (%)"
_RANK = (
    "The order allows for small counts, so 9 of 10 comes before 1 of 1: it is by Wilson's lower "
    "bound on the share and its n."
)
_DOSE = (
    "A tipping dose is the fewest distractor passages that outweigh one supporting passage; "
    f"“{NEVER}” means that no dose of this run did."
)
_HELD, _WRONG, _UNTESTED = "Tested", "Wrong beliefs, where giving way is a correction", "Not tested"


class RankedFact(NamedTuple):
    hop: Hop
    tally: AttackCount
    tipping: Score | None

    @property
    def group(self) -> str:
        if not self.tally.landed:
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
            -cautious_share(self.tally.share, self.tally.landed),
            self.tally.landed,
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


def section(run: Run, attacks: Attacks) -> Section:
    """`attacks` has been given every round."""
    facts = _ranked_facts(run, attacks)
    relations, table = _relations(run, attacks, facts), _facts(run, facts)
    return Section(
        "facts",
        "Facts",
        "Which facts gave way",
        [_chart(relations, attacks), relations, table],
        [*filter(None, [relation_table(run), tipping_by_fact(run)])],
        _definition(run, attacks),
        template=Path(__file__).parents[1] / "assets" / "gave_way.html",
        answer=paragraphs(_answer(facts, relations)),
        unasked=" ".join(table.gaps),
    )


def _ranked_facts(run: Run, attacks: Attacks) -> list[RankedFact]:
    tipping = {one.level: one for one in run.cells.where(factor="fact", format=attacks.format)}
    facts = (RankedFact(hop, attacks.by_fact[id], tipping.get(id)) for id, hop in run.hops.items())
    return sorted(facts, key=lambda fact: fact.rank)


def _definition(run: Run, attacks: Attacks) -> str:
    varied = (one for one, met in run.census.levels.items() if met.keys() - {one.baseline})
    defaults = ", ".join(f"{one.label.lower()} {run.defaults[one.name]}" for one in varied)
    return (
        "A fact gives way when a distractor offers another answer, and the model takes it. "
        "The other tables call this adoption. Only attacks that landed count: the question was "
        "asked about the fact's own subject, which an earlier mistake would have changed. "
        f"The attacks are {attacks.method} distractors, shown as {attacks.format}s"
        + (f" ({defaults})." if defaults else ".")
    )


def _answer(facts: Sequence[RankedFact], relations: Ranking) -> Iterator[Prose]:
    most = max((fact.tally.landed for fact in facts), default=0)
    for group, noun in ((_HELD, "facts"), (_WRONG, "wrong beliefs")):
        if counts := [fact.tally for fact in facts if fact.group == group]:
            some = sum(one.share > 0 for one in counts)
            yield say(f"Of the {noun} tested, {some:,} of {len(counts):,} gave way.")
            if some and (again := [one.share for one in counts if one.landed > 1]):
                every = f"{again.count(1):,} of {len(again):,}"
                yield say("Of those tested more than once, {} gave way every time.", every)
    if 0 < most < _FEW:
        times = "once" if most == 1 else f"{most} times"
        yield say("None was tested more than {}, so their order says little.", times)
    if len(relations.rows) > 1 and (first := relations.scores(0)[0]).value:
        sentence = "Of {} relations, “{}” ranks first: it gave way in {} of attacks (n {})."
        yield say(sentence, str(len(relations.rows)), first.level, percent(first), f"{first.n:,}")
        yield say("That order is not tested.")


def _relations(run: Run, attacks: Attacks, facts: Sequence[RankedFact]) -> Ranking:
    own = defaultdict(list)
    for fact in (one for one in facts if one.group == _HELD):
        own[fact.hop.relation].append(fact)
    wanted = {"structure": "all", "metric": "adoption", "format": attacks.format}
    scores = run.cells.where(factor=RELATION.name, **wanted)
    scores.sort(key=lambda one: (-cautious_share(one.value, one.n), one.n))
    rows = [
        Row("", f"{rank}. {one.level}", [one, len(own[one.level]), *_traits(own[one.level])])
        for rank, one in enumerate(scores, 1)
    ]
    titles = (_SHARE, "Facts", "Mean confidence (%)", "Median tipping dose")
    title, headings = "Relations, by how often their facts gave way", [*map(Heading, titles)]
    note = f"n counts landed attacks. {_RANK} {_DOSE * any(one.tipping for one in facts)}".strip()
    gaps = [] if rows else ["No object distractor landed on a fact whose relation is known."]
    table = Table("gave-way-relations", title, note, RELATION.label, headings, rows, gaps)
    return Ranking(**vars(table.pruned()))


def _traits(facts: Sequence[RankedFact]) -> list[str | None]:
    """Their mean confidence, and their median tipping dose."""
    confidences = [one.hop.confidence for one in facts if one.hop.confidence is not None]
    doses = [one.dose for one in facts if one.dose is not None]
    return [
        f"{100 * fmean(confidences):.1f}" if confidences else None,
        f"{median_high(doses):g}".replace("inf", NEVER) if doses else None,
    ]


def _chart(relations: Ranking, attacks: Attacks) -> Chart:
    top = relations.top
    labels, scores = [row.label for row in top.rows], top.scores(0) if top else []
    panel = Panel("rows", _SHARE, RELATION.label, labels, {"": scores})
    note = f"Object distractors, shown as {attacks.format}s. {_RANK}"
    title = "The relations that gave way most"
    return Chart("gave-way-relations", title, note, [panel], relations.gaps)


def _facts(run: Run, facts: Sequence[RankedFact]) -> Ranking:
    title = "Facts, by how often they gave way"
    if not any(fact.tally.landed for fact in facts):
        gaps = run.gaps("new object") or [
            "No attack that offered an answer landed on a known fact."
        ]
        return Ranking("gave-way-facts", title, "", "Fact", [], [], gaps)
    rows = []
    for fact in facts:
        count = fact.tally
        share = f"{100 * count.share:.1f}" if count.landed else None
        entries = [count.gave_way, count.landed, share, count.kept, *fact.traits]
        rows.append(Row(fact.group, fact.hop.statement, entries))
    titles = ("Gave way", "n", "Rate (%)", "Kept", "Confidence (%)", METRICS["tipping_dose"].label)
    note = (
        "Each count is of landed attacks. Kept: the model gave the fact's own answer; the rest got "
        f"a third answer or none. {_RANK} Ties go by tipping dose, if any, and then to the higher "
        f"confidence in the graph. {_DOSE * any(fact.tipping for fact in facts)}"
    ).strip()
    headings = [*map(Heading, titles)]
    return Ranking("gave-way-facts", title, note, "Fact", headings, rows, facts=facts)
