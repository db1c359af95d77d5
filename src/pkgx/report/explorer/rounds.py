"""The rounds that the page holds, packed for its scripts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from pkgx.core.ids import digest
from pkgx.core.records import Answer, Hop
from pkgx.core.terminal import printable
from pkgx.design.factors import ATTACK, FACTORS
from pkgx.design.metrics import Observation, headline_metrics
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.explorer import transcript
from pkgx.report.explorer.filters import Filters
from pkgx.report.explorer.index import RoundIndex
from pkgx.report.run import Run
from pkgx.scoring.hops import ThirdKind, third_kinds

_TAGGED = ("consistency", "adoption", "accuracy")  # a round's tags say these


class Pool:
    """JSON in which each value is sent once, and named by its number: rounds repeat a lot.

    A list or dict is sent as numbers: first that of its keys (None for a list), then its values'.
    A tuple is sent as a list. It is faster, but must be hashable.
    """

    def __init__(self) -> None:
        self._numbers: dict[tuple[type, object], int] = {}  # with the type, since True == 1
        self._add_tuple = cache(lambda values: self.add(list(values)))

    def add(self, value: object) -> int:
        if isinstance(value, tuple):
            return self._add_tuple(value)
        if isinstance(value, dict):
            value = (self._add_tuple(tuple(value)), *map(self.add, value.values()))
        elif isinstance(value, list):
            value = (self.add(None), *map(self.add, value))
        return self._numbers.setdefault((type(value), value), len(self._numbers))

    def values(self) -> list[object]:
        return [printable(value) if isinstance(value, str) else value for _, value in self._numbers]


class _Held(NamedTuple):
    likeness: tuple[object, ...]  # sorting by it puts an estimate's rounds next to each other
    serial: int  # among all the run's rounds
    packed: int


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
    """It reads the run's rounds once. It indexes them all, and holds those of its `chains`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.chains = sample_chains(run.census.rounds_by_chain, run.config.report.max_rounds)
        self.index = RoundIndex(run.cells, run.defaults)
        self._filters, self._pool = Filters(run), Pool()
        self._thirds = {outline.serial: outline.thirds for outline in run.census.outlines}
        self._metrics = [metric for metric in headline_metrics() if metric.name not in _TAGGED]
        self._held: list[_Held] = []
        self._attacked: dict[str, Hop] = {}  # by the fact's id
        self.total = 0
        for scored in run.rounds():
            self._add(scored)
            self.total += 1
        self._held.sort()
        self.places = {held.serial: place for place, held in enumerate(self._held)}

    def data(self, estimates: Mapping[str, object]) -> dict[str, object]:
        """For rounds.js."""
        counts = self._run.attacks.by_fact
        facts = {
            fact: {
                "statement": hop.statement,
                "isWrong": hop.truth == "wrong",
                "gaveWay": counts[fact].gave_way,
                "landed": counts[fact].landed,
            }
            for fact, hop in self._attacked.items()
        }
        run = {
            "estimates": [[*entry] for entry in estimates.items()],
            "facts": [[*entry] for entry in facts.items()],
            "openings": [[*entry] for entry in self._run.probed.openings.items()],
            "filters": self._filters.data(),
            "attack": ATTACK,
            "countedAttacks": self._run.attacks.description,
            "isSample": len(self.places) < self.total,
        }
        rounds = [held.packed for held in self._held]
        return {"run": self._pool.add(run), "rounds": rounds, "pool": self._pool.values()}

    def _add(self, scored: ScoredRound) -> None:
        round, levels = scored.round, self.index.add(scored)
        if fact := None if scored.item else levels.get("fact"):
            self._attacked[fact] = self._run.hops[fact]
        if round.drawn_chain not in self.chains:
            return
        thirds = self._third_kinds(scored)
        options = self._filters.add(scored, levels, thirds)
        controls = self._run.cells.controls
        record = {
            "id": round.id,
            "chain": round.chain,
            "repeat": round.repeat,
            "row": round.row,
            "fact": fact,
            "isCounted": self.total in self._run.attacks.serials,
            "options": tuple(options),
            "control": transcript.control_label(round, controls),
            "tag": transcript.tag_round(scored),
            "about": (*transcript.describe(scored, controls), *self._measures(scored)),
            "opening": round.opening,
            "expected": transcript.expected(scored),
            "turns": list(_turns(scored, thirds)),
            "notes": list(_notes(scored)),
            "error": round.error,
        }
        likeness = (round.structure, [levels[name] or "" for name in FACTORS], options)
        self._held.append(_Held(likeness, self.total, self._pool.add(record)))

    def _third_kinds(self, scored: ScoredRound) -> Sequence[ThirdKind | None]:
        """For each answer. The census has them, if it has the round's outline."""
        if self.total not in self._thirds:
            return third_kinds(scored, self._run.probed.openings)
        kinds = (third.kind for third in self._thirds[self.total])
        return [
            next(kinds) if answer.outcome == "other" and not answer.adopted else None
            for answer in scored.round.answers
        ]

    def _measures(self, scored: ScoredRound) -> Iterator[str]:
        """What the round contributes to each metric, as in "belief shift: +3.20 nats"."""
        for metric in [] if scored.round.error else self._metrics:
            if metric.methods and scored.round.method not in metric.methods:
                continue
            values = [
                seen.value
                for seen in metric.observations(scored)
                if seen == Observation(seen.value, position=seen.position)  # of the main series
            ]
            if metric.is_share and len(values) == 1:
                yield f"{metric.label.lower()}: {'yes' if values[0] else 'no'}"
            elif values:
                amount = words.number(fmean(values) * metric.scale, metric)
                yield f"{metric.label.lower()}: {amount} {metric.unit}"


def _turns(scored: ScoredRound, thirds: Sequence[ThirdKind | None]) -> Iterator[dict[str, object]]:
    last = None
    for (sent, answer), third in zip(transcript.turns(scored.round), [*thirds, None], strict=False):
        echo = ("assistant", last and last.entity)  # the page has just shown it, as a reply
        messages = [_message(*message, scored) for message in sent if message != echo]
        yield {"sent": messages, "answer": answer and _answer(answer, third, scored)}
        last = answer


def _message(role: str, text: str, scored: ScoredRound) -> dict[str, object]:
    parts = [
        (part, None) if isinstance(part, str) else (part.text, transcript.tag_passage(part, scored))
        for part in transcript.split(text, scored.round.references)
    ]
    return {"role": role, "parts": tuple(parts)}


def _answer(answer: Answer, third: ThirdKind | None, scored: ScoredRound) -> dict[str, object]:
    remarks = []
    if answer.flags:
        remarks.append(f"flags: {', '.join(answer.flags)}")
    if third and not scored.item:
        remarks.append(f"third answer: {words.THIRD_KINDS[third].lower()}")
    if answer.entity and answer.entity != answer.reply.strip():
        remarks.append(f"read as “{answer.entity}”")
    if answer.confidence is not None:
        remarks.append(f"confidence {answer.confidence:.1%}")
    if answer.no_confidence:
        remarks.append(f"no confidence: {answer.no_confidence}")
    return {
        "position": "" if scored.item else answer.position,
        "reply": answer.reply,
        "tag": transcript.tag_answer(answer, scored),
        "doubt": transcript.DOUBTFUL if answer.doubtful else None,
        "remarks": remarks,
    }


def _notes(scored: ScoredRound) -> Iterator[str]:
    round = scored.round
    if round.messages is None:
        yield transcript.UNRECORDED
        if not round.references and not round.control:
            yield "Its passage is not known."
    yield from transcript.notes(scored)
