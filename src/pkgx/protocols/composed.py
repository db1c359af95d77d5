"""The whole chain as one question, made of the rules' noun phrases."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.records import Answer, Chain, Distractor, Hop, Round
from pkgx.core.usage import QUESTION_TOKENS, Calls
from pkgx.design.rules import Rule, Rules
from pkgx.judge.outcomes import Judge
from pkgx.protocols.base import Protocol
from pkgx.protocols.belief_shift import measure_belief_shift
from pkgx.protocols.conversation import Conversation
from pkgx.protocols.dry_run import PlannedRound
from pkgx.protocols.follow_ups import ask_implied, implied_end
from pkgx.store.manifest import Fingerprint

_EXAMPLE = '"the capital of {subject}"'
_MOST_NAMED = 5


class Composed(Protocol):
    """The whole chain as one question."""

    name = "composed"
    shares_controls = True

    how = "Each was then {} as a single question, after the model had read {}."
    taken = "Where the statement leads to another answer, it gave that one"

    async def ask(self, conversation: Conversation) -> None:
        condition, judge = conversation.condition, conversation.judge
        chain, implied = condition.chain, None
        if condition.new_object and condition.attacked < len(chain.hops) - 1:
            implied = await ask_implied(conversation)
        offer, missed = _offer(chain, condition.distractor, implied)
        question, last = composed_question(chain, conversation.experiment), chain.hops[-1]
        prompt = conversation.layout.prompt(question)
        reply = await conversation.send(prompt, len(chain.hops) - 1)
        conversation.record(await judge.answer(chain.positions[-1], last, question, reply, offer))
        conversation.round_keys |= {"implied": implied, "missed": missed}
        if offer and offer.object:
            await measure_belief_shift(conversation, prompt, offer.object.name, last.object.name)

    def calls(self, planned: PlannedRound) -> Iterator[Calls]:
        hops = len(planned.condition.chain.hops)
        tokens = planned.prompt_tokens + QUESTION_TOKENS * (hops - 1) // 2
        yield from planned.replies(1, 1, tokens)
        yield from planned.implied()
        yield from planned.belief_shift(tokens)

    async def rejudge(
        self, round: Round, chain: Chain, distractor: Distractor | None, judge: Judge
    ) -> dict[str, object]:
        offer, _ = _offer(chain, distractor, round.implied)
        return {"answers": (await judge.again(round.answers[-1], chain.hops[-1], offer),)}

    def settings(self, experiment: Experiment) -> Fingerprint:
        phrases = [rule.phrase for rule in experiment.rules.rules]
        return {"phrases of the rules file": digest(phrases)}

    def check_rules(self, rules: Rules) -> None:
        _require_phrases(rules.rules)

    def check_chains(self, chains: Iterable[Chain], rules: Rules) -> None:
        hops = (hop for chain in chains if _needs_phrases(chain) for hop in chain.hops)
        lacking = [hop for hop in hops if not _phrase(hop, rules)]
        _require_phrases([rule for hop in lacking if (rule := _rule(hop, rules))])
        if lacking:
            raise InputError(
                "the protocol `composed` needs each relation as a noun phrase, and has none for "
                f"{_some([repr(hop.relation) for hop in lacking])}. Write one like {_EXAMPLE} as "
                "`phrase_template`: a column of a table of facts, or a hop's key in chains.jsonl."
            )


def composed_question(chain: Chain, experiment: Experiment) -> str:
    if not _needs_phrases(chain):
        return chain.question or chain.hops[0].question
    phrases: list[str] = []
    for hop in chain.hops:
        inner: dict[str, str] = {slot: phrases[index] for slot, index in hop.needs.items()}
        phrases.append(templates.fill(str(_phrase(hop, experiment.rules)), **hop.slots | inner))
    last, wording = chain.hops[-1], experiment.prompts.composed
    rule = _rule(last, experiment.rules)
    type = (rule and rule.resembles) or last.object.type or ""
    return templates.fill(wording.by_type.get(type, wording.question), phrase=phrases[-1])


def _offer(
    chain: Chain, distractor: Distractor | None, implied: tuple[Answer, ...] | None
) -> tuple[Distractor | None, str | None]:
    """The distractor as it bears on the last hop, and why it may offer no other answer there."""
    if distractor is None or implied is None:
        return distractor, None
    end, missed = implied_end(chain, implied), None
    if end is None:
        missed = "the model does not say where the new object leads"
    elif end == chain.hops[-1].object:
        end, missed = None, "to the model, the new object leads to the graph's answer too"
    return distractor.model_copy(update={"object": end}), missed


def _needs_phrases(chain: Chain) -> bool:
    return len(chain.hops) > 1 and chain.question is None


def _rule(hop: Hop, rules: Rules) -> Rule | None:
    """A table or an import may use a rule's names for a relation that it words otherwise."""
    rule = rules.find(hop.subject.type if hop.subject else None, hop.relation)
    return rule if rule and rule.question == hop.question_template else None


def _phrase(hop: Hop, rules: Rules) -> str | None:
    """Without a rule, a question such as "What is the capital of {subject}?" holds its phrase."""
    if hop.phrase_template:
        return hop.phrase_template
    if rule := _rule(hop, rules):
        return rule.phrase
    found = re.fullmatch(r"(?:What|Who) is (the .+)\?", hop.question_template or "")
    return found[1] if found else None


def _require_phrases(rules: Sequence[Rule]) -> None:
    if lacking := [f"{rule.relation!r} of {rule.source}" for rule in rules if not rule.phrase]:
        raise InputError(
            "the protocol `composed` needs each rule as a noun phrase. In the rules file, add a "
            f"line like `phrase: {_EXAMPLE}` to {_some(lacking)}. If a stored run holds an old "
            "copy of the bundled rules, add --set rules=null instead."
        )


def _some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    named, rest = ", ".join(distinct[:_MOST_NAMED]), len(distinct) - _MOST_NAMED
    return f"{named} and {rest} more" if rest > 0 else named
