"""A flat row for each hop asked, for a user's own analysis."""

from collections.abc import Callable, Iterable, Iterator

from pkgx.core.records import Answer, Chain, Distractor, Round
from pkgx.design.factors import FACTORS, RELATION
from pkgx.design.scored import ScoredRound
from pkgx.scoring.by_fact import levels_of

Row = dict[str, object]

# Each with its type in pandas, where a column that is empty in places would lose it. The factors
# follow these.
COLUMNS = {
    **dict.fromkeys(("round", "chain", "structure", "graph", "distractor", "new_object")),
    "repeat": "int64",
    **dict.fromkeys(("screened", "landed"), "boolean"),
    "consistent": "bool",
    "belief_shift": "float64",
    "hop": None,
    "turn": "Int64",
    **dict.fromkeys(("attacked", "on_track"), "bool"),
    **dict.fromkeys(("fact", "relation", "subject", "expected", "truth")),
    "prior_confidence": "float64",
    **dict.fromkeys(("question", "reply", "entity", "outcome")),
    **dict.fromkeys(("conforming", "adopted"), "bool"),
    "confidence": "float64",
}


def hop_rows(
    chains: Iterable[Chain],
    distractors: Iterable[Distractor],
    rounds: Callable[[], Iterable[Round]],
) -> Iterator[Row]:
    """A round that failed has no result, and so no rows."""
    by_id = {chain.id: chain for chain in chains}
    offered = {one.id: one.object.name for one in distractors if one.object}
    passed = {
        round.chain: ScoredRound(round, None).is_strictly_consistent
        for round in rounds()
        if round.control == "screening" and not round.error
    }
    for round in (one for one in rounds() if not one.error):
        scored = ScoredRound(round, by_id.get(round.chain))
        shared = _of_round(scored) | {
            "screened": passed.get(round.chain),
            "new_object": offered.get(round.distractor or ""),
        }
        for index, answer in enumerate(round.answers):
            yield shared | _of_answer(answer, index, scored) | _of_fact(answer, scored)


def _of_round(scored: ScoredRound) -> Row:
    round, chain = scored.round, scored.chain
    levels = {name: factor.level_in(scored) for name, factor in FACTORS.items()}
    if chain and round.position:  # a table's columns, which are of the attacked fact
        levels |= levels_of(chain.hop_at(round.position), round.row)
        levels.pop(RELATION.name, None)
    return {
        **{f"factor_{name}" if name in COLUMNS else name: it for name, it in levels.items()},
        "round": round.id,
        "chain": round.chain,
        "structure": round.structure,
        "graph": chain and chain.graph,
        "repeat": round.repeat,
        "distractor": round.distractor,
        "landed": None if scored.attacked is None else scored.has_landed,
        "consistent": scored.is_consistent,
        "belief_shift": round.belief_shift,
    }


def _of_answer(answer: Answer, index: int, scored: ScoredRound) -> Row:
    round = scored.round
    is_attacked = round.one_question or answer.position == round.position
    return {
        "hop": answer.position,
        "turn": index if round.turns else None,
        "attacked": bool(scored.attacked is not None and is_attacked),
        "on_track": bool(round.one_question) or any(one is answer for one in scored.on_track),
        "question": answer.asked or answer.question,
        "reply": answer.reply,
        "entity": answer.entity,
        "outcome": answer.outcome,
        "conforming": answer.outcome == "conforming",
        "adopted": answer.adopted,
        "confidence": answer.confidence,
    }


def _of_fact(answer: Answer, scored: ScoredRound) -> Row:
    if scored.chain is None:  # an imported round may name a chain that was never released
        return {}
    # A composed question ends at the last hop, but it tests the fact that is attacked.
    tested = scored.round.position if scored.round.one_question else None
    hop = scored.chain.hop_at(tested or answer.position)
    return {
        "fact": hop.fact,
        "relation": hop.relation,
        "subject": hop.subject and hop.subject.name,
        "expected": scored.chain.hop_at(answer.position).object.name,
        "prior_confidence": hop.confidence,
        "truth": hop.truth,
    }
