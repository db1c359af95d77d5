"""The page's links to its transcripts, and what is said above the rounds that a link opens."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from urllib.parse import urlencode

from pkgx.core.ids import digest
from pkgx.core.records import Hop, Round, Score
from pkgx.core.structures import BELIEF_STRUCTURES, PAIR
from pkgx.core.terminal import counted, printable
from pkgx.design.addresses import SCREENED, Address, levels_of
from pkgx.design.factors import CLOSED_BOOK, CONTROL, FACTORS, FORMAT, RELATION, TRUTH
from pkgx.design.metrics import DIFFERENCE_SUFFIX, METRICS
from pkgx.report import losses, words
from pkgx.report.exhibits import Count
from pkgx.report.explorer.filters import key_of
from pkgx.report.explorer.index import Counted, Marks
from pkgx.report.explorer.rounds import Explorer
from pkgx.report.prose import listed
from pkgx.report.run import Run

_SUBSETS = {SCREENED: "only those that the model knows", "firm": "only firm facts"}
_WRONG = (TRUTH.name, "wrong")
_LABELS = {"prior": "Confidence in the graph", "confidence-change": "Change in confidence"}


class Links:
    """The page carries the rounds of just those estimates whose link it has asked for."""

    def __init__(self, run: Run) -> None:
        self._run, self.explorer = run, Explorer(run)
        self._estimates: dict[str, dict[str, object]] = {}

    def href(self, record: Score | Count | Round | Hop) -> str | None:
        """A hop stands for its fact. None if there are no rounds to lead to."""
        if isinstance(record, Hop):
            return _href(fact=record.fact)
        if isinstance(record, Round):
            return _href(round=record.id) if record.drawn_chain in self.explorer.chains else None
        return self._link_count(record) if isinstance(record, Count) else self._link_score(record)

    def data(self) -> dict[str, object]:
        """For rounds.js."""
        return self.explorer.data(self._estimates)

    def _link_count(self, count: Count) -> str | None:
        if not count.rounds:
            return None
        found = Counted(len(count.rounds), "round", count.rounds)
        title = counted(found.n, "round") + (f" ({count.percent})" if count.percent else "")
        return self._link(f"count-{digest(count.about)}", found, title=title, about=[count.about])

    def _link_score(self, score: Score) -> str | None:
        cell = Address.of(score)
        if (name := name_of(cell)) in self._estimates:
            return _href(estimate=name)
        found = self.explorer.index.counted(cell)
        if not found.marks or found.n != score.n:  # another pkgx may have scored it
            return None
        about = [" ".join(_meaning(score)), self._describe(cell, found.marks)]
        if self._run.items:
            about = self._about_items(score)
        beside = _compared_with(cell, self._run.defaults)
        return self._link(name, found, title=_title(score), about=about, beside=beside)

    def _link(self, name: str, found: Counted, **keys: object) -> str:
        sizes = {"n": found.n, "unit": found.unit, "part": found.part, "rounds": len(found.marks)}
        self._estimates[name] = keys | sizes | {"stretches": list(self._stretches(found.marks))}
        return _href(estimate=name)

    def _stretches(self, marks: Marks) -> Iterator[object]:
        """Run-length encoding, in threes: held rounds to skip, rounds to take, and their hops."""
        places = self.explorer.places
        held = sorted((places[serial], hops) for serial, hops in marks.items() if serial in places)
        # Along a stretch of neighbours, a round's place and its rank rise together.
        keys = ((place - rank, hops) for rank, (place, hops) in enumerate(held))
        skipped = 0
        for (all_skipped, hops), stretch in groupby(keys):
            yield from (all_skipped - skipped, len(list(stretch)), hops)
            skipped = all_skipped

    def _describe(self, cell: Address, marks: Marks) -> str:
        """As in "Distractor: Object, match; 1-hop and 2-hop chains; sentences."."""
        structures = self.explorer.index.structures(marks)
        parts = [self._level(cell.factor, cell.level), f"{listed(structures)} chains"]
        if cell.structure == PAIR:
            parts[1] = "pairs of a planted fact and an asked one"
        if len(structures) > 1 and cell.structure != "all":
            parts.append("each structure weighs the same")
        parts += (_SUBSETS[part] for part in (cell.subset or "").split(",") if part in _SUBSETS)
        if cell.factor != FORMAT.name and (cell.factor, cell.level) != (CONTROL.name, "none"):
            parts.append(cell.format.replace("-minus-", "s minus ") + "s")
        if cell.method:
            parts.append(f"{cell.method} distractors")
        levels = {"framing": cell.framing, **levels_of(cell.subset)}
        parts += (self._level(factor, level) for factor, level in levels.items() if level)
        if cell.response_class != "all":
            parts.append(f"only {cell.response_class} answers")
        if cell.distance:
            parts.append(f"{counted(cell.distance, 'hop')} after the attack")
        if cell.turn:
            parts.append(f"after {counted(cell.turn, 'dispute')}")
        if cell.metric.endswith(DIFFERENCE_SUFFIX):
            parts[0] += f" minus {FACTORS[cell.factor].label_of(self._run.defaults[cell.factor])}"
        return "; ".join(parts) + "."

    def _about_items(self, score: Score) -> list[str]:
        metrics = (metric for item in self._run.items for metric in item.metrics)
        own = next((metric for metric in metrics if metric.name == score.response_class), None)
        meaning = " ".join(_meaning(score))
        if own and score.metric == "published":
            meaning = f"{own.name}: {own.meaning}."
        elif score.response_class != "all":
            meaning += f" Only this kind: {score.response_class}."
        return [meaning, f"{self._level(score.factor, score.level)}."]

    def _level(self, name: str, level: str) -> str:
        factor = {**FACTORS, **{own.name: own for own in (RELATION, TRUTH, CLOSED_BOOK)}}.get(name)
        if factor is CONTROL:
            return f"{CONTROL.label}: {self._run.cells.controls.get(level, level)}"
        if factor:
            return f"{factor.label}: {factor.label_of(level)}"
        if name == "fact":
            level = f"“{self._run.hops[level].statement}”"
        if name == "contrast":
            level = level.replace("-", " ")
        return f"{_LABELS.get(name, name.replace('_', ' ').capitalize())}: {level}"


def name_of(cell: Address) -> str:
    """In the page's address. It stays the same when the report is written again."""
    return f"{cell.metric}-{digest(*cell)}"


def _href(**view: str) -> str:
    return f"#explorer?{urlencode({key: printable(value) for key, value in view.items()})}"


def _is_difference(score: Score) -> bool:
    return words.quantity(score).name.endswith(DIFFERENCE_SUFFIX)


def _title(score: Score) -> str:
    """As in "Effect: +47.3 points [40.1, 54.0]"."""
    quantity = words.quantity(score)
    unit = {"%": "%", "count": ""}.get(quantity.unit, f" {quantity.unit}")
    label = f"Difference in {quantity.label.lower()}" if _is_difference(score) else quantity.label
    return f"{label}: {words.value(score)}{unit} {words.interval(score)}".strip()


def _meaning(score: Score) -> Iterator[str]:
    if score.structure == BELIEF_STRUCTURES["wrong"] or (score.factor, score.level) == _WRONG:
        yield "Here the model's belief is wrong and the passage is true, so to give way is right."
    elif score.metric != "share":  # its level says what it is a share of
        meaning = words.quantity(score).meaning
        yield f"{meaning[:1].upper()}{meaning[1:]}."
    if losses.is_loss(score) and _is_difference(score):
        yield "Above 0, the first side lost more than the second."
    elif losses.is_loss(score):
        yield "Above 0 is a loss, and below 0 a gain."
    if _is_difference(score):
        yield "Where a difference is paired, n counts its first side."


def _compared_with(cell: Address, defaults: Mapping[str, str]) -> dict[str, str]:
    """The levels at which a round's partner differs from it."""
    if cell.metric.endswith(DIFFERENCE_SUFFIX):
        return {key_of(cell.factor): defaults[cell.factor]}
    against = METRICS[cell.metric].against if cell.metric in METRICS else None
    return {CONTROL.name: against.control if against else "none"}
