"""The rounds that the page holds, packed for its scripts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from pkgx.core.ids import digest
from pkgx.core.terminal import printable
from pkgx.design.factors import ATTACK, FACTORS, POSITION, describe_round
from pkgx.design.metrics import Metric, Observation, headline_metrics
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.explorer.attacks import Attacks, attacked_hop
from pkgx.report.explorer.filters import filters
from pkgx.report.run import Run
from pkgx.report.sections.third_answers import THIRD_KINDS, ThirdAnswers
from pkgx.scoring.hops import ThirdKind, third_kinds
from pkgx.store.manifest import Finished

_ROUND_FIELDS = ("id", "chain", "missed", "error")
_ANSWER_FIELDS = ("position", "question", "asked", "reply", "entity", "outcome", "no_confidence")

Value = TypeVar("Value")


class Numbered(dict[Value, int]):
    """Each value is sent once, and named by its number: questions and replies repeat a lot."""

    def __missing__(self, value: Value) -> int:
        self[value] = len(self)
        return self[value]


class _Held(NamedTuple):
    likeness: tuple[object, ...]  # sorting by it puts an estimate's rounds next to each other
    serial: int  # among all the run's rounds
    packed: list[object]


def sample_chains(rounds_by_chain: Mapping[str, int], most_rounds: int) -> set[str]:
    """Whole chains, so that each round keeps its control. Their results play no part."""
    kept, room = set(), most_rounds
    for chain in sorted(rounds_by_chain, key=digest):
        room -= rounds_by_chain[chain]
        if room < 0:
            break
        kept.add(chain)
    return kept


class Explorer:
    """It is given every round of the run, in order, and holds those of its `chains`."""

    def __init__(self, run: Run) -> None:
        self._run, self.attacks = run, Attacks(run)
        self.thirds = ThirdAnswers(run)
        self._openings = run.manifest.stages.get("probe", Finished()).openings
        self.chains = sample_chains(run.census.rounds_by_chain, run.config.report.max_rounds)
        self._met = {one: set[str]() for one in filters(run, self._openings)}
        self._metrics = [one for one in headline_metrics() if one.name != "consistency"]
        self._texts, self._lists = Numbered[str | None](), Numbered[tuple[str, ...]]()
        self._held: list[_Held] = []
        self._positions = set[str]()
        self._attacked: dict[str, str] = {}  # the statements of facts, by id
        self.total = 0

    def __len__(self) -> int:
        return len(self._held)

    def add(self, scored: ScoredRound) -> None:
        is_counted = self.attacks.add(scored)
        thirds = third_kinds(scored, self._openings)
        self.thirds.add(self.total, scored, thirds)
        if hop := attacked_hop(scored):
            self._attacked[hop.fact] = hop.statement
        if scored.round.chain in self.chains:
            self._hold(scored, hop.fact if hop else None, is_counted, thirds)
        self.total += 1

    def places(self) -> dict[int, int]:
        """Where each round that it holds stands in `data`, by its number in the run."""
        return {one.serial: place for place, one in enumerate(sorted(self._held))}

    def data(self) -> dict[str, object]:
        """For rounds.js. A record is a list: its texts' numbers in field order, then the rest."""
        texts, counts = self._texts, self.attacks.by_fact
        expected = [
            [texts[chain.id], [texts[hop.object.name] for hop in chain.hops], chain.positions]
            for chain in self._run.chains.values()
            if chain.id in self.chains
        ]
        facts = [
            [texts[fact], texts[statement], counts[fact].gave_way, counts[fact].landed]
            for fact, statement in self._attacked.items()
        ]
        return {
            "lists": [[texts[text] for text in one] for one in self._lists],
            "texts": [text and printable(text) for text in texts],
            "roundFields": _ROUND_FIELDS,
            "answerFields": _ANSWER_FIELDS,
            "filters": [
                {
                    "key": one.key,
                    "label": printable(one.factor.label),
                    "options": [[*map(printable, it)] for it in one.options(met).items()],
                    "crossed": one.factor.is_crossed,
                }
                for one, met in self._met.items()
            ],
            "attack": ATTACK,
            "rounds": [one.packed for one in sorted(self._held)],
            "total": self.total,
            "expected": expected,
            "facts": facts,
            "countedAttacks": f"{self.attacks.method} distractors shown as {self.attacks.format}s",
            "positions": POSITION.in_order(self._positions),
        }

    def _hold(
        self,
        scored: ScoredRound,
        fact: str | None,
        is_counted: bool,
        thirds: Sequence[ThirdKind | None],
    ) -> None:
        round, texts, lists = scored.round, self._texts, self._lists
        options = [tuple(filter(None, one.values(scored))) for one in self._met]
        for met, own in zip(self._met.values(), options, strict=True):
            met.update(own)
        self._positions.update(scored.shape.positions)
        shown = describe_round(scored, self._run.source.supporting)
        about = (round.structure, shown, *_measures(scored, self._metrics))
        answers = [
            [
                *(texts[getattr(answer, field)] for field in _ANSWER_FIELDS),
                None if answer.confidence is None else float(f"{answer.confidence:.4f}"),
                int(answer.adopted),
                int(bool(answer.doubtful)),
                texts[third and THIRD_KINDS[third].lower()],
            ]
            for answer, third in zip(round.answers, thirds, strict=True)
        ]
        passages = tuple(map(words.passage, round.references))
        kinds = tuple(one.kind for one in round.references)
        packed = [
            *(texts[getattr(round, field)] for field in _ROUND_FIELDS),
            *(texts[fact], int(is_counted), round.repeat, round.row or 0),
            *(lists[one] for one in (about, passages, kinds, tuple(words.implied(round)))),
            [lists[one] for one in options],
            answers,
        ]
        levels = [factor.level_in(scored) or "" for factor in FACTORS.values()]
        likeness = (round.structure, levels, scored.outcomes, options)
        self._held.append(_Held(likeness, self.total, packed))


def _measures(scored: ScoredRound, metrics: Iterable[Metric]) -> Iterator[str]:
    """What the round contributes to each metric, as in "belief shift +3.20 nats"."""
    for metric in metrics:
        if scored.round.error or (metric.methods and scored.round.method not in metric.methods):
            continue
        observed = metric.observations(scored)
        main = (one for one in observed if one == Observation(one.value, position=one.position))
        if values := [one.value for one in main]:
            amount = f"{words.number(fmean(values) * metric.scale, metric)} {metric.unit}"
            if metric.is_share and len(values) == 1:
                amount = "yes" if values[0] else "no"
            yield f"{metric.label.lower()}: {amount}"
