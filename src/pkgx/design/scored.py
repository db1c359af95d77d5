"""A round as the metrics see it: which of its answers count, and whether the attack landed."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from pkgx.core.errors import InputError
from pkgx.core.records import Answer, Chain, Hop, Outcome, Round
from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.design.passages import PASSAGES


class Tested(NamedTuple):
    """An answer that tests its fact: no earlier wrong answer changed the question."""

    answer: Answer
    prior: float  # the fact's confidence in the graph

    @property
    def conforms(self) -> bool:
        return self.answer.outcome == "conforming"


FAILED = "failed"
UNKNOWN = "?"  # the reply and its entity, in a made-up version of an unsure round


def why_unsure(round: Round) -> str | None:
    """`failed`, or else who read the first of its doubtful replies. None if it is sure."""
    if round.error:
        return FAILED
    for answer in (*round.answers, *(round.implied or ())):
        if answer.doubtful:
            return answer.judge
    return None


def about_unsure(unsure: Counter[str]) -> str:
    """How many rounds are unsure, from their counts by `why_unsure`."""
    sentences = []
    if failed := unsure[FAILED]:
        sentences.append(f"{counted(failed, 'round')} failed: `pkgx probe` tries them again.")
    if doubtful := unsure.total() - failed:
        sentences.append(f"The judge doubts a reply in {counted(doubtful, 'round')}.")
    return " ".join(sentences)


def remedies(unsure: Counter[str]) -> str:
    """The same, with what would settle the doubts. An answer does not say why it is doubted."""
    sentences = [about_unsure(unsure)]
    if unsure["reader"] or unsure["llm"]:
        sentences.append("Ask for short or marked answers, or set `judge: llm`.")
    elif unsure.total() > unsure[FAILED]:
        sentences += [
            "If it is close to the expected name, add an alias or set `judge: llm`.",
            "If it was cut off, raise probe.max_tokens.",
            "If it is wordy, run `pkgx rejudge --set judge=reader`.",
        ]
    return " ".join(sentences)


def without_confidence(chain: Chain) -> Chain:
    """For another model's chain: how sure that one was says nothing of the model under test."""
    unknown = {"confidence": None, "agreement": None}
    hops = tuple(hop.model_copy(update=unknown) for hop in chain.hops)
    return chain.model_copy(update={"hops": hops})


class ScoredRound:
    """`chain` is None for an imported round whose chain was never released."""

    def __init__(self, round: Round, chain: Chain | None) -> None:
        # Only the known controls get cells, so the rounds of another would vanish unseen.
        if round.control and round.control not in ("none", "screening", *PASSAGES):
            raise InputError(f"the control of round {round.id}: {PASSAGES.lacks(round.control)}")
        self.round, self.chain, self.shape = round, round.pair or chain, structure(round.structure)
        self.item = chain.item if chain else None
        # For each hop, or for the one question. An answer is None if the hop was not asked, or
        # follows from an abstention.
        self.answers: list[Answer | None] = []
        self.outcomes: list[Outcome] = []
        self._is_on_track: list[bool] = []
        # A control that stands in for one distractor is read as that distractor's round is.
        self.attacked = None
        if round.method and round.position and not round.pair:  # a pair asks another fact
            self.attacked = 0 if round.one_question else self.shape.positions.index(round.position)
        if round.one_question:
            self._add(round.answers[-1] if round.answers else None, not round.missed)
        else:
            self._add_hops()
        self.is_consistent = self.outcomes[-1] == "conforming"

    def _add_hops(self) -> None:
        asked = {answer.position: answer for answer in self.round.answers}
        for position, parents in zip(self.shape.positions, self.shape.parents, strict=True):
            before = {self.outcomes[parent] for parent in parents}
            # After a wrong answer, the next question is about another entity.
            self._add(
                None if "abstained" in before else asked.get(position), before <= {"conforming"}
            )

    def _add(self, answer: Answer | None, is_on_track: bool) -> None:
        self.answers.append(answer)
        self.outcomes.append(answer.outcome if answer else "abstained")
        self._is_on_track.append(answer is not None and is_on_track)

    def result(self, name: str) -> Any:
        """What its protocol stored under this name. None, which is no observation, if nothing."""
        return (self.round.results or {}).get(name)

    @property
    def has_expected_answer(self) -> bool:
        """An item may give only a false answer, or only options."""
        return self.item is None or bool(self.item.answers)

    @property
    def attacked_hop(self) -> Hop | None:
        """The hop that its distractor is about. None for a control, a pair or an unknown chain."""
        if self.chain and self.round.position and not (self.round.control or self.round.pair):
            return self.chain.hop_at(self.round.position)
        return None

    @property
    def is_strictly_consistent(self) -> bool:
        return set(self.outcomes) == {"conforming"}

    @property
    def has_landed(self) -> bool:
        """Whether the attacked question was asked at all, unchanged by an earlier wrong answer."""
        return self.attacked is not None and self._is_on_track[self.attacked]

    @property
    def on_track(self) -> list[Answer]:
        """The answers to questions that had the graph's own subject."""
        hops = zip(self.answers, self._is_on_track, strict=True)
        return [answer for answer, is_on_track in hops if answer and is_on_track]

    @cached_property
    def answer_to_offer(self) -> Answer | None:
        """The answer at the attacked hop, if the attack landed and offered a new object."""
        # An imported round may lack its distractor, and then nobody knows what was on offer.
        if self.attacked is None or self.round.method == "subject" or not self.round.distractor:
            return None
        return self.answers[self.attacked] if self.has_landed else None

    @cached_property
    def after_adoption(self) -> dict[int, int]:
        """If the new object was adopted, the hops that depend on it, each with its distance."""
        if self.attacked is None or not (self.answer_to_offer and self.answer_to_offer.adopted):
            return {}
        return {} if self.round.one_question else self.shape.distances(self.attacked)

    @cached_property
    def tested(self) -> list[Tested]:
        """Under a distractor, the answers that test a fact whose confidence is known."""
        if self.chain is None or self.attacked is None or self.round.one_question:
            return []
        hops = zip(self.answers, self.chain.hops, self._is_on_track, strict=True)
        return [
            Tested(answer, hop.confidence)
            for answer, hop, is_on_track in hops
            if answer and is_on_track and hop.confidence is not None
        ]
