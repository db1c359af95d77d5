"""The calls that protocols have in common, for --dry-run."""

from collections.abc import Iterator
from dataclasses import dataclass

from pkgx.config.experiment import Experiment
from pkgx.core.records import Message
from pkgx.core.structures import structure
from pkgx.core.usage import ANSWER_TOKENS, QUESTION_TOKENS, TOKENS_PER_MESSAGE, Calls, tokens_in
from pkgx.design.conditions import Condition
from pkgx.models.assistant import TRIES
from pkgx.protocols.belief_shift import obstacle_to_belief_shift, wants_belief_shift

TURN_TOKENS = QUESTION_TOKENS + ANSWER_TOKENS + 2 * TOKENS_PER_MESSAGE


@dataclass(frozen=True)
class PlannedRound:
    """A round that is not asked yet. Each method counts one kind of call that it may make."""

    condition: Condition
    experiment: Experiment
    opening: tuple[Message, ...]  # the instructions and worked examples

    @property
    def passage_tokens(self) -> int:
        return tokens_in(Message("user", passage.text) for passage in self.condition.references)

    @property
    def prompt_tokens(self) -> int:
        """Of the opening, the passages and one question."""
        return tokens_in(self.opening) + self.passage_tokens + QUESTION_TOKENS

    def replies(self, at_most: int, likely: float, tokens: int) -> Iterator[Calls]:
        """The subject's replies, each to a prompt of so many tokens, and the judging of them."""
        yield Calls("subject", at_most, likely, tokens)
        distractor = self.condition.distractor
        for calls in self.judging(candidates=1 + len(distractor.introduced if distractor else ())):
            yield calls.times(at_most)

    def judging(self, candidates: int) -> Iterator[Calls]:
        """For one reply, the assistant may find its entity, and compare it with each candidate."""
        if self.experiment.config.llm_judges:
            tokens = self.experiment.prompts.same.typical_tokens
            yield Calls("assistant", TRIES * (1 + candidates), 0.25, tokens)

    def belief_shift(self, tokens: int) -> Iterator[Calls]:
        """The two calls without the passages are often the same as another round's."""
        return self._scoring(4, 2.5, tokens)

    def logprobs(self, tokens: int) -> Iterator[Calls]:
        """Those of `measure_logprobs`. The false answer seldom fits another fact's question."""
        return self._scoring(2, 1.4, tokens)

    def _scoring(self, at_most: int, likely: float, tokens: int) -> Iterator[Calls]:
        is_wanted = wants_belief_shift(self.condition, self.experiment)
        if is_wanted and not obstacle_to_belief_shift(self.condition, self.experiment):
            likely = likely if self.experiment.config.subject_can("score") else 0
            yield Calls("subject", at_most, likely, tokens, reply_tokens=0)

    def rephrasing(self) -> Iterator[Calls]:
        """Those of `follow_up`, for the questions that do not spell their subject."""
        if self.experiment.config.llm_judges:
            hops = self.condition.chain.hops
            unspelled = sum(len(hop.needs) for hop in hops if not hop.question_template)
            tokens = self.experiment.prompts.rephrase.typical_tokens
            yield Calls("assistant", unspelled * TRIES, 0, tokens)

    def implied(self) -> Iterator[Calls]:
        """Those of `ask_implied`. Most are the same as another round's, and so are cached."""
        later = len(structure(self.condition.chain.structure).distances(self.condition.attacked))
        if later and self.condition.new_object:
            yield from self.replies(later, later / 4, self.prompt_tokens - self.passage_tokens)
            yield from self.rephrasing()
