"""The calls that protocols have in common, for --dry-run."""

from collections.abc import Iterator

from pkgx.config.experiment import Experiment
from pkgx.core.records import Distractor, Message
from pkgx.core.structures import structure
from pkgx.core.usage import ANSWER_TOKENS, QUESTION_TOKENS, TOKENS_PER_MESSAGE, Calls, tokens_in
from pkgx.design.conditions import Condition
from pkgx.design.factors import FRAMING
from pkgx.design.prompts import ProbeTask, Prompts
from pkgx.models.assistant import TRIES
from pkgx.protocols.belief_shift import obstacle_to_scoring, wants_belief_shift

TURN_TOKENS = QUESTION_TOKENS + ANSWER_TOKENS + 2 * TOKENS_PER_MESSAGE


def reference_tokens(condition: Condition) -> int:
    return tokens_in(Message("user", reference.text) for reference in condition.references)


def prompt_tokens(condition: Condition, experiment: Experiment, task: ProbeTask) -> int:
    """Of the opening, the references and one question."""
    opening = task.opening(experiment.framings[condition.factors[FRAMING.name]])
    return tokens_in(opening) + reference_tokens(condition) + QUESTION_TOKENS


def judged_calls(
    condition: Condition, experiment: Experiment, at_most: int, likely: float, prompt: int
) -> Iterator[Calls]:
    """Questions to the subject, each of `prompt` tokens, and the assistant's reading of replies."""
    yield Calls("subject", at_most, likely, prompt)
    if experiment.config.llm_judges:
        yield judging_calls(experiment.prompts, condition.distractor).times(at_most)


def judging_calls(prompts: Prompts, distractor: Distractor | None) -> Calls:
    """For one reply, the assistant may find its entity, and then compare it with each candidate."""
    candidates = 1 + len(distractor.introduced if distractor else ())
    return Calls("assistant", TRIES * (1 + candidates), 0.25, prompts.same.typical_tokens)


def belief_shift_calls(
    condition: Condition, experiment: Experiment, prompt: int
) -> Iterator[Calls]:
    if wants_belief_shift(condition, experiment) and not obstacle_to_scoring(condition, experiment):
        # The two calls without the reference are often the same as another round's.
        yield Calls("subject", 4, 2.5, prompt, reply_tokens=0)


def rephrasing_calls(condition: Condition, experiment: Experiment) -> Iterator[Calls]:
    if experiment.config.llm_judges:
        hops = condition.chain.hops
        unspelled = sum(len(hop.needs) for hop in hops if not hop.question_template)
        yield Calls("assistant", unspelled * TRIES, 0, experiment.prompts.rephrase.typical_tokens)


def implied_calls(condition: Condition, experiment: Experiment) -> Iterator[Calls]:
    """Those of `ask_implied`. Most are the same as another round's, and so are cached."""
    later = len(structure(condition.chain.structure).distances(condition.attacked))
    if later and condition.new_object:
        prompt = prompt_tokens(condition, experiment, experiment.prompts.probe)
        prompt -= reference_tokens(condition)
        yield from judged_calls(condition, experiment, later, later / 4, prompt)
        yield from rephrasing_calls(condition, experiment)
