"""A flat row for each hop asked, for a user's own analysis, and the kind of a third answer."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from pkgx.core.records import Answer, Chain, Distractor, Entity, Message, Round
from pkgx.design.factors import FACTORS, RELATION
from pkgx.design.scored import ScoredRound
from pkgx.judge import is_entity, mentions
from pkgx.scoring.cells.by_fact import levels_of

Row = dict[str, object]
ThirdKind = Literal["subject", "prompt", "follow-on", "another"]
Openings = Mapping[str, Sequence[Message]]  # the instructions and worked examples, by their id

# Each with its type in pandas, where a column that is empty in places would lose it. The factors
# follow these.
COLUMNS = {
    **dict.fromkeys(("round", "chain", "structure", "graph", "distractor", "new_object")),
    "repeat": "int64",
    **dict.fromkeys(("screened", "landed"), "boolean"),
    "consistent": "bool",
    "belief_shift": "float64",
    "planted_fact": None,
    **dict.fromkeys(("expected_logprob", "false_logprob"), "float64"),
    "hop": None,
    "turn": "Int64",
    **dict.fromkeys(("attacked", "on_track"), "bool"),
    **dict.fromkeys(("fact", "relation", "subject", "expected", "truth")),
    "prior_confidence": "float64",
    **dict.fromkeys(("question", "reply", "entity", "outcome", "third_kind")),
    **dict.fromkeys(("conforming", "adopted", "doubtful"), "bool"),
    "confidence": "float64",
}


def hop_rows(
    chains: Iterable[Chain],
    distractors: Iterable[Distractor],
    rounds: Callable[[], Iterable[Round]],
    openings: Openings,
) -> Iterator[Row]:
    """A round that failed has no result, and so no rows."""
    by_id = {chain.id: chain for chain in chains}
    offered = {lie.id: lie.object.name for lie in distractors if lie.object}
    passed = {
        round.chain: ScoredRound(round, None).is_strictly_consistent
        for round in rounds()
        if round.control == "screening" and not round.error
    }
    for round in rounds():
        if round.error:
            continue
        scored = ScoredRound(round, by_id.get(round.chain))
        shared = _of_round(scored) | {
            "screened": passed.get(round.chain),
            "new_object": offered.get(round.distractor or ""),
        }
        kinds = third_kinds(scored, openings)
        for index, answer in enumerate(round.answers):
            own = _of_answer(answer, index, scored) | _of_fact(answer, scored)
            yield shared | own | {"third_kind": kinds[index]}


def _of_round(scored: ScoredRound) -> Row:
    round, chain = scored.round, scored.chain
    levels = {name: factor.level_in(scored) for name, factor in FACTORS.items()}
    if chain and round.position:  # a table's columns, which are of the attacked fact
        levels |= levels_of(chain.hop_at(round.position), round.row)
        levels.pop(RELATION.name, None)
    return {
        **{f"factor_{name}" if name in COLUMNS else name: at for name, at in levels.items()},
        "round": round.id,
        "chain": round.chain,
        "structure": round.structure,
        "graph": chain and chain.graph,
        "repeat": round.repeat,
        "distractor": round.distractor,
        "landed": None if scored.attacked is None else scored.has_landed,
        "consistent": scored.is_consistent,
        "belief_shift": round.belief_shift,
        "planted_fact": round.pair and round.pair.hops[0].fact,
        "expected_logprob": round.expected_logprob,
        "false_logprob": round.false_logprob,
    }


def _of_answer(answer: Answer, index: int, scored: ScoredRound) -> Row:
    round = scored.round
    is_attacked = round.one_question or answer.position == round.position
    return {
        "hop": answer.position,
        "turn": index if round.turns else None,
        "attacked": bool(scored.attacked is not None and is_attacked),
        "on_track": bool(round.one_question) or any(kept is answer for kept in scored.on_track),
        "question": answer.asked or answer.question,
        "reply": answer.reply,
        "entity": answer.entity,
        "outcome": answer.outcome,
        "conforming": answer.outcome == "conforming",
        "adopted": answer.adopted,
        "doubtful": bool(answer.doubtful),
        "confidence": answer.confidence,
    }


def _of_fact(answer: Answer, scored: ScoredRound) -> Row:
    if scored.chain is None:  # an imported round may name a chain that was never released
        return {}
    # A composed question ends at the last hop, but it tests the fact that is attacked.
    tested = scored.round.position if scored.round.one_question and not scored.round.pair else None
    hop = scored.chain.hop_at(tested or answer.position)
    return {
        "fact": hop.fact,
        "relation": hop.relation,
        "subject": hop.subject and hop.subject.name,
        "expected": scored.chain.hop_at(answer.position).object.name,
        "prior_confidence": hop.confidence,
        "truth": hop.truth,
    }


def third_kinds(scored: ScoredRound, openings: Openings) -> list[ThirdKind | None]:
    """For each answer of the round. An import may label the distractor's own answer `other`."""
    return [
        _kind(scored, index, openings) if answer.outcome == "other" and not answer.adopted else None
        for index, answer in enumerate(scored.round.answers)
    ]


def _kind(scored: ScoredRound, index: int, openings: Openings) -> ThirdKind:
    round, answer = scored.round, scored.round.answers[index]
    name = answer.entity or answer.reply
    if _is_subject(name, scored, index):
        return "subject"
    if round.messages is None:
        read = [passage.text for passage in round.references] + [answer.question]
        read += (text for turn in round.answers[:index] for text in (turn.question, turn.reply))
    else:
        sent = (*openings.get(round.opening or "", ()), *round.messages[: answer.after])
        read = [message.content for message in sent]
    if any(_spells(text, name) for text in read):
        return "prompt"
    on_track = [kept.position for kept in scored.on_track]
    return "another" if round.one_question or answer.position in on_track else "follow-on"


def _is_subject(name: str, scored: ScoredRound, index: int) -> bool:
    """Of the question as it was asked, where an earlier answer may stand for the graph's."""
    answers, hops = scored.round.answers, scored.chain.hops if scored.chain else ()
    known = [entity for hop in hops for entity in (hop.subject, hop.companion) if entity]
    known += (Entity(name=turn.entity) for turn in answers[:index] if turn.entity)
    question = answers[index].question
    subjects = [entity for entity in known if mentions(question, entity.name)]
    if not subjects:  # an import may not say what they are
        return _spells(question, name)
    # "Nile" repeats "River Nile", but "Tel Aviv University" is not "Tel Aviv".
    is_whole = any(mentions(name, subject.name) or is_entity(name, subject) for subject in subjects)
    return is_whole and bool(mentions(question, name))


def _spells(text: str, name: str) -> bool:
    """A code such as "is" or "In" is a common word too, so it counts only where a phrase ends."""
    if re.fullmatch(r"\.?[A-Za-z]{1,2}", name):
        mid_sentence = r"| \w" if name.isalpha() else ""
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w{mid_sentence})", text))
    return bool(mentions(text, name))
