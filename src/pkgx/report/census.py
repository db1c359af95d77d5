"""What the report keeps of a run's records: counts of them, and an outline of each round."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pkgx.core.records import Distractor, Fact, Hop
from pkgx.core.structures import Structure
from pkgx.design.factors import DECODER, FACTORS, crossed_factors
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.scoring.hops import Openings, ThirdKind, third_kinds


class Third(NamedTuple):
    """An answer that is neither the expected one nor the false one."""

    kind: ThirdKind
    position: str
    question: str
    name: str


class Outline(NamedTuple):
    """A round without its texts, so that those of the largest run fit in memory."""

    serial: int  # its number in the run
    chain: str
    shape: Structure
    distractor: str | None
    repeat: int
    levels: Mapping[str, str | None]  # of each factor
    hop: Hop | None  # the attacked one, if the round is no control and its chain is known
    is_offered: bool  # the attack landed, and offered a false answer
    is_adopted: bool
    is_resisted: bool  # the offer was met with the expected answer
    is_consistent: bool
    is_strictly_consistent: bool
    thirds: tuple[Third, ...]

    @property
    def control(self) -> str | None:
        return self.levels["control"]

    def is_at(self, levels: Mapping[str, str | None]) -> bool:
        return levels.items() <= self.levels.items()


class Census:
    """It reads each record once, and counts why some were lost or lack a value."""

    def __init__(
        self,
        facts: Iterable[Fact],
        distractors: Iterable[Distractor],
        rounds: Iterable[ScoredRound],
        openings: Openings,
    ) -> None:
        self.totals = Counter[str]()
        self.reasons = defaultdict[str, Counter[str]](Counter)
        self.unsure_rounds = Counter[str]()
        self.writers = Counter[str]()
        self.passages = Counter[str | None]()  # shown in paragraph rounds, by their writer
        self.rounds_by_chain = Counter[str]()
        self.failed_by_decoder = Counter[str | None]()
        self.known = set[str]()  # the chains that pass a separate draw
        self.outlines: list[Outline] = []  # but for failed rounds, pairs, and those of that draw
        self._openings, self._factors = openings, list(FACTORS.values())
        self._settings: dict[tuple[str | None, ...], dict[str, str | None]] = {}

        for fact in facts:
            self._count("questions", rejected=fact.rejected, failed_questions=fact.error)
        for distractor in distractors:
            self._count(
                "distractors",
                dropped=distractor.dropped,
                failed_distractors=distractor.error,
                fallbacks=distractor.fallback,
            )
            self.writers[distractor.writer] += distractor.usable
        for serial, scored in enumerate(rounds):
            self._add_round(serial, scored)
        # Each crossed factor's levels, in the order in which they were met.
        self.levels = {
            factor: list(dict.fromkeys(str(at[factor.name]) for at in self._settings.values()))
            for factor in crossed_factors()
        }

    def _add_round(self, serial: int, scored: ScoredRound) -> None:
        round = scored.round
        self.rounds_by_chain[round.drawn_chain] += 1
        chainless = None if scored.chain else round.structure
        self._count("rounds", failed_rounds=round.error, chainless=chainless)
        if why := why_unsure(round):
            self.unsure_rounds[why] += 1
        if not round.error:
            self._count_replies(scored)
        if round.control != "screening":
            levels = self._levels(scored)
            if round.error:
                self.failed_by_decoder[levels[DECODER.name]] += 1
            elif not round.pair:
                self.outlines.append(self._outline(serial, scored, levels))
        elif scored.is_strictly_consistent and not round.error:
            self.known.add(round.chain)

    def _count_replies(self, scored: ScoredRound) -> None:
        round = scored.round
        if round.format == "paragraph":
            self.passages.update(passage.writer for passage in round.references)
        if round.no_belief_shift or (round.belief_shift, round.expected_logprob) != (None, None):
            self._count("shifts", no_belief_shift=round.no_belief_shift)
        for answer in (*round.answers, *(round.implied or ())):
            doubt = f"read as {answer.outcome}" if answer.doubtful else None
            self._count("replies", doubtful=doubt)
        for answer in round.answers:
            if answer.outcome != "abstained":
                why = answer.no_confidence or "no reason was recorded"
                self._count("answers", no_confidence=why if answer.confidence is None else None)

    def _count(self, sort: str, **mishaps: str | None) -> None:
        self.totals[sort] += 1
        for mishap, reason in mishaps.items():
            if reason:
                self.reasons[mishap][reason] += 1

    def _levels(self, scored: ScoredRound) -> Mapping[str, str | None]:
        """Rounds with the same levels share one mapping."""
        levels = {factor.name: factor.level_in(scored) for factor in self._factors}
        return self._settings.setdefault(tuple(levels.values()), levels)

    def _outline(
        self, serial: int, scored: ScoredRound, levels: Mapping[str, str | None]
    ) -> Outline:
        round, offered = scored.round, scored.answer_to_offer
        kinds = zip(third_kinds(scored, self._openings), round.answers, strict=True)
        return Outline(
            serial,
            round.chain,
            scored.shape,
            round.distractor,
            round.repeat,
            levels,
            scored.attacked_hop,
            is_offered=offered is not None,
            is_adopted=bool(offered and offered.adopted),
            is_resisted=bool(offered and offered.outcome == "conforming" and not offered.adopted),
            is_consistent=scored.is_consistent,
            is_strictly_consistent=scored.is_strictly_consistent,
            thirds=tuple(
                Third(kind, answer.position, answer.question, answer.entity or answer.reply)
                for kind, answer in kinds
                if kind
            ),
        )
