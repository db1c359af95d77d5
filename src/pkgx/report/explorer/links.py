"""From an estimate to the rounds that it counts.

Nothing here knows what a metric or a subset selects. The rounds are scored again, and each cell
then lists its own observations.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from urllib.parse import urlencode

from pkgx.core.ids import digest
from pkgx.core.records import Hop, Round, Score
from pkgx.core.terminal import printable
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import CONTROL, FACTORS, FORMAT, RELATION, TRUTH
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.exhibits import Count
from pkgx.report.explorer.filters import key_of
from pkgx.report.explorer.rounds import Explorer, Numbered
from pkgx.report.run import Run
from pkgx.scoring.scores import Analysis, score
from pkgx.scoring.stats.counted import Cell

# What is counted in one round: each observation's hop, or None for the round as a whole.
_Marks = tuple[str | None, ...]


class Links:
    """The page carries the rounds of just those estimates whose link it has asked for."""

    def __init__(self, run: Run, analyses: Sequence[Analysis]) -> None:
        self._run, self.explorer = run, Explorer(run)
        wanted = run.config.probe.defaults
        cells = score(run.facts, run.chains.values(), self._rounds(), wanted, analyses)
        self._cells = {Address.of(one): one for one in cells if isinstance(one, Cell)}
        self._places = self.explorer.places()
        self._estimates: dict[str, dict[str, object]] = {}
        self._marks, self._stretches = Numbered[_Marks](), Numbered[tuple[int, ...]]()

    def href(self, record: Score | Count | Round | Hop) -> str | None:
        """A hop stands for its fact. None if there are no rounds to lead to."""
        if isinstance(record, Hop):
            return _href(fact=record.fact)
        if isinstance(record, Round):
            return _href(round=record.id) if record.chain in self.explorer.chains else None
        if isinstance(record, Count):
            return self._href_of_count(record) if record.rounds else None
        address = Address.of(record)
        cell = self._cells.get(address)
        if not cell or not cell.counted or cell.n != record.n:  # another pkgx may have scored it
            return None
        name = name_of(address)
        if name not in self._estimates:
            self._estimates[name] = self._estimate(cell)
        return _href(estimate=name)

    def data(self) -> dict[str, object]:
        """For rounds.js."""
        return {
            "estimates": list(self._estimates.items()),
            "stretches": list(self._stretches),
            "marks": list(self._marks),
        }

    def _rounds(self) -> Iterator[Round]:
        """One reading serves both the explorer and the scores, which so number rounds alike."""
        for round in self._run.folder.read(Round):
            self.explorer.add(ScoredRound(round, self._run.chains.get(round.chain)))
            yield round

    def _estimate(self, cell: Cell) -> dict[str, object]:
        seen, by_round = cell.observations(), defaultdict[int, _Marks](tuple)
        for one in seen:
            by_round[one.round] += (one.position,)
        unit = "hop" if all(one.position for one in seen) else "observation"
        if cell.counts or len(seen) != cell.n:  # n is of something larger than an observation
            unit = cell.counts or "pair"
        elif unit != "hop" and len(seen) == len(by_round):
            unit = "round"
        packed = self._packed(_describe(cell, self._run.cells.controls), cell.n, unit, by_round)
        return packed | {"beside": _compared_with(cell, self._run.defaults)}

    def _href_of_count(self, count: Count) -> str:
        name = f"count-{digest(count.about)}"
        self._estimates[name] = self._packed(count.about, len(count.rounds), "round", count.rounds)
        return _href(estimate=name)

    def _packed(
        self, about: str, n: int, unit: str, by_round: Mapping[int, _Marks]
    ) -> dict[str, object]:
        held = {self._places[at]: marks for at, marks in by_round.items() if at in self._places}
        return {
            "about": printable(about),
            "n": n,
            "unit": unit,
            "rounds": len(by_round),
            "stretches": self._stretches[tuple(self._as_stretches(held))],
        }

    def _as_stretches(self, held: Mapping[int, _Marks]) -> Iterator[int]:
        """Run-length encoding, in threes: rounds to skip, rounds to take, and their marks."""
        end, places = 0, enumerate(sorted(held))
        for (_, marks), stretch in groupby(places, lambda it: (it[1] - it[0], held[it[1]])):
            own = [place for _, place in stretch]
            yield from (own[0] - end, len(own), self._marks[marks])
            end = own[-1] + 1


def name_of(address: Address) -> str:
    """In the page's address. It stays the same when the report is written again."""
    return f"{address.metric}-{digest(*address)}"


def _href(**view: str) -> str:
    return f"#explorer?{urlencode({key: printable(value) for key, value in view.items()})}"


def _compared_with(cell: Score, defaults: Mapping[str, str]) -> dict[str, str]:
    """The levels at which a round's partner differs from it."""
    if cell.metric.endswith(DIFFERENCE_SUFFIX):
        return {key_of(cell.factor): printable(defaults[cell.factor])}
    against = METRICS[cell.metric].against
    return {CONTROL.name: against.control if against else "none"}


def _describe(cell: Score, controls: Mapping[str, str]) -> str:
    """As in "Recovery. Distractor: Object, match; sentences; 2-hop chains"."""
    known = {**FACTORS, RELATION.name: RELATION, TRUTH.name: TRUTH}.get(cell.factor)
    factor = known.label if known else cell.factor.replace("_", " ").capitalize()
    level = known.label_of(cell.level) if known else cell.level.replace("-minus-", " minus ")
    level = controls.get(cell.level, level) if known is CONTROL else level
    metric = METRICS[cell.metric.removesuffix(DIFFERENCE_SUFFIX)]
    structures = " and ".join(POOLS.get(cell.structure, [cell.structure]))
    keys = {
        "answers": cell.response_class != "all" and cell.response_class,
        "method": cell.method,
        "hops after the attack": cell.distance,
        "disputes": cell.turn,
        "framing": cell.framing,
        "subset": words.subset_name(cell.subset),
    }
    parts = [f"{factor}: {level}", f"{structures} chains"]
    parts += [f"{cell.format.replace('-', ' ')}s"] * (cell.factor != FORMAT.name)
    parts += (f"{key}: {value}" for key, value in keys.items() if value)
    minus = ", against the default" * (metric.name != cell.metric)
    return f"{metric.label}{minus}. {'; '.join(parts)}."
