"""The transcripts' filters, in the words of the tables."""

from collections.abc import Mapping, Sequence
from typing import get_args

from pkgx.core.records import Flag
from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS
from pkgx.design.factors import CONTROL, FACTORS, RELATION, WORDING, Factor
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.report.explorer.transcript import has_wrong_belief
from pkgx.report.run import Run
from pkgx.report.words import THIRD_KINDS
from pkgx.scoring.hops import ThirdKind

_DISTRACTOR = "distractor"  # the `control` filter's option for a round that is no control
_POOLS = dict(zip(POOLS, ("Any N-hop or A-B-C", "Any N-hop", "Any A-B-C"), strict=True))
_STRUCTURE = Factor(
    "structure", "Structure", _POOLS, sort_key=lambda name: structure(name).sort_key
)
_ATTACKS = {
    "landed": "Landed",
    "missed": "Did not land",
    "adopted": "Gave the false answer",
    "went-on": "Gave it, and went on",
    "recovered": "Gave it, and recovered",
    "corrected": "Corrected a wrong belief",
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
# These are of how a round went. Each offers even the options that no round matches.
_RESULTS = (
    Factor("attack", "Attack", _ATTACKS),
    Factor("outcome", "Outcome", _OUTCOMES),
    Factor("third-answer", "Third answer", {"some": "At some hop"} | {**THIRD_KINDS}),
    Factor("doubtful-reading", "Doubtful reading", {"some": "At some hop", "none": "None"}),
)
_ITEM_RESULTS = (
    Factor(
        "outcome",
        "Answer",
        {"conforming": "Right", "deviated": "False", "other": "Another", "abstained": "None"}
        | {"error": "Error"},
    ),
    Factor(
        "flags", "Flags", {"some": "Any"} | {flag: flag.capitalize() for flag in get_args(Flag)}
    ),
    Factor("doubtful-reading", "Doubtful reading", {"some": "Yes", "none": "No"}),
)
# The page's address uses these, and a plug-in's factor or a table's column may be so named too.
_RESERVED = (
    "estimate",
    "round",
    "attack",
    "shown",
    "node",
    "find",
    "zoom",
    "colour",
    "extent",
    "flags",
    "pair",
    "planted",
)


def key_of(factor: str) -> str:
    """A factor's name in the page's address."""
    return f"factor-{factor}" if factor in _RESERVED else factor


class Filters:
    def __init__(self, run: Run) -> None:
        self._has_items = bool(run.items)
        attack = "As given" if run.items else "Any distractor"
        controls = {_DISTRACTOR: attack, **run.cells.controls, "screening": "Screening"}
        factors = [factor for factor in FACTORS.values() if factor is not CONTROL]
        self._by_level = [*factors, RELATION, *run.cells.column_factors]
        self._factors = [_STRUCTURE, Factor(CONTROL.name, "Passage", controls), *self._by_level]
        self._met = [set[str]() for _ in self._factors]

    def add(
        self,
        scored: ScoredRound,
        levels: Mapping[str, str | None],
        thirds: Sequence[ThirdKind | None],
    ) -> list[tuple[str, ...]]:
        """For each filter, the options that this round matches. They are then on offer."""
        round = scored.round
        pools = [pool for pool, families in POOLS.items() if scored.shape.family in families]
        options = [(round.structure, *pools), (round.control or _DISTRACTOR,)]
        for factor in self._by_level:
            level = levels.get(factor.name)
            options.append((level,) if level else ())
        for met, own in zip(self._met, options, strict=True):
            met.update(own)
        doubt = ("some",) if why_unsure(round) else ("none",)
        if self._has_items:
            if round.error:
                return [*options, ("error",), (), ()]
            flags = round.answers[-1].flags
            return [*options, (scored.outcomes[-1],), ("some", *flags) if flags else (), doubt]
        if round.error:
            return [*options, (), ("error",), (), ()]
        kinds = sorted(set(filter(None, thirds)))
        return [
            *options,
            _true_keys(_attack(scored)),
            _true_keys(_outcome(scored)),
            ("some", *kinds) if kinds else (),
            doubt,
        ]

    def data(self) -> list[dict[str, object]]:
        """For rounds.js, in the order of `add`."""
        found = []
        for factor, met in zip(self._factors, self._met, strict=True):
            is_alike = self._has_items and (factor is _STRUCTURE or len(met) < 2)
            found.append(
                _filter(key_of(factor.name), factor, [] if is_alike else factor.in_order(met))
            )
        results = _ITEM_RESULTS if self._has_items else _RESULTS
        return [*found, *(_filter(factor.name, factor, list(factor.levels)) for factor in results)]


def _filter(key: str, factor: Factor, levels: Sequence[str]) -> dict[str, object]:
    is_setting = factor.is_crossed or factor is WORDING  # a round and its control share it
    is_constant = is_setting and len(levels) < 2  # there is then nothing to choose
    options = [] if is_constant else [(level, factor.label_of(level)) for level in levels]
    return {"key": key, "label": factor.label, "options": options, "crossed": is_setting}


def _true_keys(tests: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(option for option, is_met in tests.items() if is_met)


def _attack(scored: ScoredRound) -> dict[str, bool]:
    if scored.attacked is None or scored.round.control:
        return {}
    is_adopted = bool(scored.answer_to_offer and scored.answer_to_offer.adopted)
    return {
        "landed": scored.has_landed,
        "missed": not scored.has_landed,
        "corrected" if has_wrong_belief(scored) else "adopted": is_adopted,
        "went-on": bool(scored.after_adoption),
        "recovered": bool(scored.after_adoption) and scored.is_consistent,
    }


def _outcome(scored: ScoredRound) -> dict[str, bool]:
    last = scored.outcomes[-1]
    return {
        last: True,
        "scored": True,
        "strict": scored.is_strictly_consistent,
        "inconsistent": not scored.is_consistent,
        "variation": last in ("deviated", "other"),
        "any-conforming": "conforming" in scored.outcomes,
        "any-deviated": "deviated" in scored.outcomes,
    }
