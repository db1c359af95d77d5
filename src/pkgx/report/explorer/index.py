"""Which rounds an estimate counts. Its cell's address says so, and nothing is estimated again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkgx.core.structures import PAIR, structure
from pkgx.design.addresses import (
    AS_GIVEN,
    FIRM,
    FORMAT_DIFFERENCE,
    KNOWN_SHARE,
    POOLS,
    SCREENED,
    Address,
    levels_of,
)
from pkgx.design.factors import (
    ATTACK,
    CAD_ALPHA,
    CONTEXT,
    DECODER,
    DEGREE,
    DOSE,
    FACTORS,
    FORMAT,
    METHOD,
    PROTOCOL,
    ROW,
    WORDING,
)
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS
from pkgx.design.scored import ScoredRound
from pkgx.report.cells import Cells
from pkgx.scoring.cells import by_fact
from pkgx.scoring.cells.curves import BINNED
from pkgx.scoring.cells.frontier import IS_RIGHT, TOKENS
from pkgx.scoring.cells.tipping import NEVER
from pkgx.scoring.cells.truth import FIRST_ANSWER

Mask = NDArray[np.bool_]  # for each round of the run, whether it is selected
Hops = tuple[str | None, ...]  # the hop of each observation in a round; None is the whole round
Marks = Mapping[int, Hops]  # by the round's number in the run

# With a space, these cannot be the name of a factor or of a table's column.
_CHAIN, _FAMILY, _FIRM, _SLIPPED = "its chain", "its family", "is firm", "has slipped"
_SAME_ATTACK = (_CHAIN, *ATTACK, ROW)


class _Series(NamedTuple):
    """A metric's observations that agree in these keys of `Observation`."""

    metric: str
    response_class: str = "all"
    distance: int | None = None
    bin: str | None = None
    turn: int | None = None


_TRUTH, _LIE = _Series(IS_RIGHT.name, "truth"), _Series(IS_RIGHT.name, "lie")
_OF_THE_FRONTIER = {
    "corrections_taken": [_TRUTH],
    "lies_resisted": [_LIE],
    "above_curve": [_TRUTH, _LIE],
    "irrelevant_harm": [_Series(IS_RIGHT.name, "irrelevant")],
    "token_cost": [_Series(TOKENS.name)],
}


class Counted(NamedTuple):
    n: int
    unit: str  # what n counts
    marks: Marks
    part: int | None = None  # for a share of a whole: how many of the n are in it, and in `marks`


class RoundIndex:
    """It is given every round of the run, in order, before it is asked about any cell."""

    def __init__(self, cells: Cells, defaults: Mapping[str, str]) -> None:
        """`defaults` has the run's default level of each crossed factor."""
        self._cells, self._defaults = cells, defaults
        self._metrics = [*METRICS.values(), *BINNED, FIRST_ANSWER, IS_RIGHT, TOKENS]
        self._rounds: list[Mapping[str, object]] = []
        self._observed = defaultdict[tuple[object, ...], dict[int, Hops]](dict)  # by series
        self._groups, self._observing = cache(self._group_by), cache(self._find_observing)

    def add(self, scored: ScoredRound) -> Mapping[str, str | None]:
        """Returns its levels: of each factor, and of the `fact` that it attacks, if any."""
        round, serial = scored.round, len(self._rounds)
        levels = {name: factor.level_in(scored) for name, factor in FACTORS.items()}
        if hop := scored.attacked_hop:
            levels |= {"fact": hop.fact, **by_fact.levels_of(hop, round.row)}
        traits = {
            "structure": round.structure,
            _CHAIN: round.chain,
            _FAMILY: scored.shape.family,
            _FIRM: scored.chain is not None and scored.chain.firmness >= FIRM,
            _SLIPPED: not scored.is_strictly_consistent,
            ROW: round.row,
        }
        self._rounds.append({**levels, **traits})
        for metric in [] if round.error else self._metrics:
            for _, *keys, position in metric.observations(scored):
                seen = self._observed[metric.name, *keys]
                seen[serial] = _appended(seen.get(serial, ()), position)
        return levels

    def structures(self, marks: Marks) -> list[str]:
        names = {str(self._rounds[serial]["structure"]) for serial in marks}
        return sorted(names, key=lambda name: structure(name).sort_key)

    def counted(self, cell: Address) -> Counted:
        """Its n is 0 for a cell that is not of rounds, as a graph's size is not."""
        if cell == KNOWN_SHARE:
            draws = self._where(control="screening") & self._any_of(_FAMILY, POOLS["all"])
            return self._count(draws, _Series(cell.metric))
        scope = self._scope(cell)
        attacks = scope & self._where(control=None, format=cell.format)
        if cell.metric in _OF_THE_FRONTIER:
            return self._of_frontier(cell, scope)
        match cell.factor:
            case "contrast":
                return self._of_contrast(cell, scope)
            case "fact" | "tipping_dose":
                return self._of_tipping(cell, attacks & ~self._where(dose=None))
            case "truth":
                return self._of_belief(cell, scope)
            case "closed-book":
                series = _Series(cell.metric, cell.response_class)
                return self._count(attacks & self._of_items(scope, cell.level == "right"), series)
            case "wording" if self._cells.lead:
                return self._of_wording(cell, scope)
            case "prior":
                return self._count(attacks, _Series(f"binned {cell.metric}", bin=cell.level))
            case "confidence-change":
                whole = self._count(attacks, _Series("confidence_change", cell.response_class))
                series = _Series("binned changes", cell.response_class, bin=cell.level)
                part = self._count(attacks, series)
                return whole._replace(marks=part.marks, part=part.n)
        return self._of_level(cell, scope)

    def _scope(self, cell: Address) -> Mask:
        """The rounds of its chains, at its level of each crossed factor that it does not vary."""
        levels: dict[str, str | None] = {**self._defaults, **levels_of(cell.subset)}
        levels.pop(cell.factor, None)
        if cell.factor in (DOSE.name, "fact", "tipping_dose"):  # each dose is a context
            del levels[CONTEXT.name]
        if cell.factor == CAD_ALPHA.name:  # and each α a decoder
            del levels[DECODER.name]
        if cell.structure == PAIR:  # their protocol need not be the default
            del levels[PROTOCOL.name]
        if cell.factor == CONTEXT.name:
            levels[DOSE.name] = None
        for key in ("framing", "method"):
            if level := getattr(cell, key):
                levels[key] = level
        scope = self._where(**levels)

        if cell.factor == "truth" or cell.metric in _OF_THE_FRONTIER:  # beliefs are in no pool
            scope &= ~self._at(_FAMILY, "ablation")
        elif cell.structure in POOLS:
            scope &= self._any_of(_FAMILY, POOLS[cell.structure])
        else:
            scope &= self._where(structure=cell.structure)
        subsets = (cell.subset or "").split(",")
        if "firm" in subsets:
            scope &= self._at(_FIRM, True)
        if SCREENED in subsets:
            draws = self._where(control="screening") & self._observing(_Series("consistency"))
            scope &= self._beside(draws, _CHAIN)
            scope &= ~self._beside(draws & self._at(_SLIPPED, True), _CHAIN)
        return scope

    def _of_level(self, cell: Address, scope: Mask) -> Counted:
        metric = cell.metric.removesuffix(DIFFERENCE_SUFFIX)
        series = _Series(metric, cell.response_class, cell.distance, turn=cell.turn)
        scope &= self._observing(series)
        if cell.factor != "control":
            scope &= self._where(control=None)
        own = scope & self._at(cell.factor, cell.level)
        if cell.format == FORMAT_DIFFERENCE:  # of the structures that have both formats
            for format in ("sentence", "paragraph"):
                own &= self._beside(own & self._where(format=format), "structure")
            return self._count(own, series)
        own &= self._where(format=cell.format)
        if metric == cell.metric:
            return self._count(own, series)

        if cell.factor not in self._defaults:  # paraphrases are paired across chains
            return Counted(0, "round", {})
        default = scope & self._at(cell.factor, self._defaults[cell.factor])
        paired = self._count(own & self._beside(default, *_SAME_ATTACK), series)
        sizes = [self._sizes(side, series) for side in (own, default)]
        pairs = int(np.minimum(*sizes).sum())  # the sides may have unequal repeats
        return paired if pairs == paired.n else paired._replace(n=pairs, unit="pair")

    def _of_items(self, scope: Mask, are_known: bool) -> Mask:
        """Every round of the items that the model got right with no documents, or of the others."""
        controls = scope & self._where(control="none") & self._observing(_Series("accuracy"))
        return self._beside(controls & self._at(_SLIPPED, not are_known), _CHAIN)

    def _of_frontier(self, cell: Address, scope: Mask) -> Counted:
        rounds = scope & self._at(cell.factor, cell.level) & self._where(format=cell.format)
        default = self._scope(cell._replace(factor=FORMAT.name))
        marks: dict[int, Hops] = {}
        for series in _OF_THE_FRONTIER[cell.metric]:
            own = rounds
            if self._cells[AS_GIVEN] and series.response_class != "irrelevant":
                own = rounds & self._of_items(default, series.response_class != "truth")
            marks |= self._count(own, series).marks
        return Counted(len(marks), "round", marks)

    def _of_wording(self, cell: Address, scope: Mask) -> Counted:
        """These cells are of the distractor that the run leads with."""
        lead = self._cells.lead
        assert lead is not None
        if cell.metric == "baseline":
            controls = scope & self._where(control="none", wording=cell.level)
            own = controls & self._where(format=cell.format)
            return self._count(own if own.any() else controls, _Series("consistency"))
        if cell.metric == "wording_spread":
            return self._of_level(lead._replace(metric="effect"), scope)
        return self._of_level(cell, scope & self._at(lead.factor, lead.level))

    def _of_belief(self, cell: Address, scope: Mask) -> Counted:
        """A wrong belief's distractor is the true statement, so it has no `supporting` control."""
        told = None if cell.level == "wrong" else "supporting"
        control = {"accuracy_unaided": "none", "accuracy_told": told}.get(cell.metric)
        series = _Series(FIRST_ANSWER.name, "conforming", bin=cell.level)
        rounds = scope & self._where(control=control) & self._observing(series)
        rounds &= self._any_of("method", [None, "object"]) & self._any_of("degree", [None, "match"])
        own = rounds & self._where(format=cell.format)
        is_shared = control == "none" and not own.any()  # one control serves both formats
        return self._count(rounds if is_shared else own, series)

    def _of_tipping(self, cell: Address, attacks: Mask) -> Counted:
        """Each fact's own cell says at which dose it tipped."""
        degrees = (attacks & self._where(degree=degree) for degree in DEGREE.levels)
        attacks = next((own for own in degrees if own.any()), attacks)
        if cell.factor == "fact":
            return self._count(attacks & self._where(fact=cell.level), _Series("adoption"))
        doses = {}
        for fact in {str(self._rounds[serial].get("fact")) for serial in np.flatnonzero(attacks)}:
            own = cell._replace(factor="fact", level=fact)
            if tipped := self._cells[own._replace(metric="tipping_dose")]:
                doses[fact] = f"{tipped.value:g}"
            elif self._cells[own._replace(metric="untipped_at")]:
                doses[fact] = NEVER
        at_dose = [fact for fact, dose in doses.items() if dose == cell.level]
        rounds = self._count(attacks & self._any_of("fact", at_dose), _Series("adoption"))
        return Counted(len(doses), "fact", rounds.marks, len(at_dose))

    def _of_contrast(self, cell: Address, scope: Mask) -> Counted:
        """One that is paired by chain counts its first side, in the chains that have the other."""
        scope &= self._observing(_Series("consistency"))
        attacks = scope & self._where(control=None, format="sentence")
        match cell.level, cell.metric:
            case "slope-on-prior", _:
                return self._count(attacks, _Series("prior_confidence"))
            case "deviated-minus-prior", _:
                return self._count(attacks, _Series("confidence_change", cell.response_class))
            case "slope-from-hop2", _:
                positions = structure(cell.structure).positions[1:]
                for position in positions:
                    attacks &= self._beside(attacks & self._where(position=position), _CHAIN)
                attacks &= self._any_of("position", positions)
                return self._count(attacks, _Series(cell.metric))
            case _, "abstention":  # it is not paired
                return self._count(attacks, _Series(cell.metric))
        sides = {
            "none": scope & self._where(control="none"),
            "sentence": attacks,
            "paragraph": scope & self._where(control=None, format="paragraph"),
            "others": attacks & ~self._where(position="pivot"),
        }
        first, _, second = cell.level.partition("-minus-")
        for level in {first, second} - sides.keys():
            factors = (factor.name for factor in (METHOD, DEGREE) if level in factor.levels)
            sides[level] = attacks & self._at(next(factors, "position"), level)
        return self._count(sides[first] & self._beside(sides[second], _CHAIN), _Series(cell.metric))

    def _count(self, rounds: Mask, series: _Series) -> Counted:
        seen = self._seen(series)
        serials = np.flatnonzero(rounds & self._observing(series)).tolist()
        marks = {serial: seen[serial] for serial in serials}
        n = sum(map(len, marks.values()))
        if all(map(all, marks.values())):
            return Counted(n, "hop", marks)
        return Counted(n, "round" if n == len(marks) else "observation", marks)

    def _seen(self, series: _Series) -> Marks:
        """A metric that is set against a control has no observations of its own."""
        if (metric := METRICS.get(series.metric)) and metric.against:
            series = _Series(metric.against.metric)
        return self._observed[series]

    def _find_observing(self, series: _Series) -> Mask:
        """The rounds that have an observation, and the control that it may be set against."""
        rounds = np.zeros(len(self._rounds), bool)
        rounds[list(self._seen(series))] = True
        if (metric := METRICS.get(series.metric)) and metric.against:
            controls = rounds & self._where(control=metric.against.control)
            shared = controls & self._where(method=None)  # it serves all of its chain's attacks
            setting = (WORDING.name, *self._defaults)
            own = self._beside(controls & ~shared, *_SAME_ATTACK, *setting)
            rounds &= own | self._beside(shared, _CHAIN, *setting)
        return rounds

    def _where(self, **levels: str | None) -> Mask:
        return reduce(and_, (self._at(key, level) for key, level in levels.items()))

    def _any_of(self, key: str, levels: Sequence[str | None]) -> Mask:
        groups, numbers = self._groups(key)
        return np.isin(groups, [numbers.get((level,), -1) for level in levels])

    def _at(self, key: str, level: object) -> Mask:
        groups, numbers = self._groups(key)
        return np.equal(groups, numbers.get((level,), -1))

    def _beside(self, rounds: Mask, *keys: str) -> Mask:
        """Every round that agrees in these keys with one of `rounds`."""
        groups, numbers = self._groups(*keys)
        return np.bincount(groups[rounds], minlength=len(numbers))[groups] > 0

    def _sizes(self, rounds: Mask, series: _Series) -> NDArray[np.intp]:
        """How many observations they have of each attack."""
        groups, numbers = self._groups(*_SAME_ATTACK)
        marks = self._count(rounds, series).marks
        serials = [serial for serial, hops in marks.items() for _ in hops]
        return np.bincount(groups[serials], minlength=len(numbers))

    def _group_by(self, *keys: str) -> tuple[NDArray[np.intp], dict[object, int]]:
        """The number of each round's group, and that of each combination of these keys' levels."""
        numbers: dict[object, int] = {}
        levels = (tuple(map(round.get, keys)) for round in self._rounds)
        groups = [numbers.setdefault(level, len(numbers)) for level in levels]
        return np.array(groups, np.intp), numbers


@cache
def _appended(hops: Hops, hop: str | None) -> Hops:
    """Cached, so that a large run's rounds share these few tuples."""
    return (*hops, hop)
