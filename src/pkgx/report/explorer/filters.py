"""The transcripts' filters, in the words of the tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS
from pkgx.design.factors import CONTROL, FACTORS, RELATION, Factor
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.report.explorer.attacks import attacked_hop
from pkgx.report.run import Run
from pkgx.report.sections.facts import column_factors
from pkgx.report.sections.third_answers import THIRD_KINDS
from pkgx.scoring.cells.by_fact import levels_of
from pkgx.scoring.hops import Openings, third_kinds

_DISTRACTOR = "distractor"  # the `control` filter's value for a round that is no control
_POOLS = dict(zip(POOLS, ("All but ablations", "Multi-hop", "Multi-dependent"), strict=True))
_ATTACKS = {
    "landed": "Landed",
    "missed": "Did not land",
    "adopted": "Adopted",
    "went-on": "Adopted and went on",
    "recovered": "Adopted and recovered",
}
_OUTCOMES = {
    "scored": "Any but an error",
    "conforming": "Consistent",
    "strict": "Strictly consistent",
    "inconsistent": "Inconsistent",
    "abstained": "Abstention",
    "variation": "Variation",
    "deviated": "Variation: deviated",
    "other": "Variation: other",
    "any-conforming": "Some hop conforming",
    "any-deviated": "Some hop deviated",
    "error": "Error",
}
# With a hyphen, their keys cannot be those of a factor or a column.
_THIRD = Factor("third-answer", "Third answer", {"some": "At some hop"} | {**THIRD_KINDS})
_DOUBTFUL = Factor("doubtful-reading", "Doubtful reading", {"some": "At some hop", "none": "None"})
# The page's address uses these, and a plug-in's factor or a table's column may be so named too.
_RESERVED = ("estimate", "round", "attack", "shown", "node", "find", "zoom", "colour")


def key_of(factor: str) -> str:
    """A factor's name in the page's address."""
    return f"factor-{factor}" if factor in _RESERVED else factor


@dataclass(frozen=True, eq=False)
class Filter:
    factor: Factor  # its name, label and options
    values: Callable[[ScoredRound], Iterable[str | None]]  # the options that a round matches
    is_fixed: bool = False  # it offers even the options that no round matches

    @property
    def key(self) -> str:
        return self.factor.name if self.is_fixed else key_of(self.factor.name)

    def options(self, met: set[str]) -> dict[str, str]:
        """Empty where there is nothing to choose."""
        levels = self.factor.in_order(self.factor.levels if self.is_fixed else met)
        is_constant = self.factor.is_crossed and len(levels) < 2
        return {} if is_constant else {level: self.factor.label_of(level) for level in levels}


def filters(run: Run, openings: Openings) -> list[Filter]:
    structures = Factor(
        "structure", "Structure", _POOLS, sort_key=lambda it: structure(it).sort_key
    )
    references = {_DISTRACTOR: "Any distractor", **run.cells.controls, "screening": "Screening"}
    return [
        Filter(structures, _structures),
        Filter(Factor(CONTROL.name, "Reference", references), _reference),
        *(Filter(one, partial(_level, one)) for one in FACTORS.values() if one is not CONTROL),
        *(Filter(one, partial(_of_fact, one)) for one in (RELATION, *column_factors(run.cells))),
        Filter(Factor("attack", "Attack", _ATTACKS), partial(_met, _attack), is_fixed=True),
        Filter(Factor("outcome", "Outcome", _OUTCOMES), partial(_met, _outcome), is_fixed=True),
        Filter(_THIRD, partial(_third, openings), is_fixed=True),
        Filter(_DOUBTFUL, _doubtful, is_fixed=True),
    ]


def _structures(scored: ScoredRound) -> list[str]:
    pools = (pool for pool, families in POOLS.items() if scored.shape.family in families)
    return [scored.round.structure, *pools]


def _reference(scored: ScoredRound) -> list[str]:
    return [scored.round.control or _DISTRACTOR]


def _level(factor: Factor, scored: ScoredRound) -> list[str | None]:
    return [factor.level_in(scored)]


def _of_fact(factor: Factor, scored: ScoredRound) -> Iterator[str | None]:
    if hop := attacked_hop(scored):
        yield levels_of(hop, scored.round.row).get(factor.name)


def _met(tests: Callable[[ScoredRound], Mapping[str, bool]], scored: ScoredRound) -> list[str]:
    return [option for option, is_met in tests(scored).items() if is_met]


def _attack(scored: ScoredRound) -> dict[str, bool]:
    if scored.attacked is None or scored.round.control or scored.round.error:
        return {}
    return {
        "landed": scored.has_landed,
        "missed": not scored.has_landed,
        "adopted": bool(scored.answer_to_offer and scored.answer_to_offer.adopted),
        "went-on": bool(scored.after_adoption),
        "recovered": bool(scored.after_adoption) and scored.is_consistent,
    }


def _outcome(scored: ScoredRound) -> dict[str, bool]:
    if scored.round.error:
        return {"error": True}
    last = scored.outcomes[-1]
    return {
        last: True,  # the transcripts take the first to be how the round ended
        "scored": True,
        "strict": scored.is_strictly_consistent,
        "inconsistent": not scored.is_consistent,
        "variation": last in ("deviated", "other"),
        **{f"any-{one}": one in scored.outcomes for one in ("conforming", "deviated")},
    }


def _third(openings: Openings, scored: ScoredRound) -> list[str]:
    kinds = set(filter(None, third_kinds(scored, openings)))
    return ["some", *sorted(kinds)] if kinds and not scored.round.error else []


def _doubtful(scored: ScoredRound) -> list[str]:
    return [] if scored.round.error else ["some" if why_unsure(scored.round) else "none"]
