"""The transcript explorer's data, and the filter that leads from a cell to its rounds."""

from collections.abc import Mapping

from pkgx.core.ids import digest
from pkgx.core.records import Round, Score
from pkgx.core.structures import position_sort_key, structure
from pkgx.core.terminal import printable
from pkgx.report.cells import DIFFERENCE
from pkgx.report.run import Run
from pkgx.scoring.metrics import counted_answers

_POOLS = {  # the structures in scores.jsonl that stand for several
    "all": ("multi-hop", "multi-dependent"),
    "multi-hop-macro": ("multi-hop",),
    "multi-dependent-macro": ("multi-dependent",),
}
_ROUND_FIELDS = (
    *("id", "chain", "structure", "control", "method", "degree", "position", "format"),
    *("framing", "reference", "error"),
)
_ANSWER_FIELDS = ("position", "question", "reply", "entity", "outcome", "no_confidence")


class _Texts(dict[str | None, int]):
    """Each text is sent once, and named by its number: questions and replies repeat a lot."""

    def __missing__(self, text: str | None) -> int:
        self[text] = len(self)
        return self[text]


def sample_chains(rounds_by_chain: Mapping[str, int], most_rounds: int) -> set[str]:
    """Whole chains, so that each round keeps its control, in an order blind to their results."""
    kept, room = set(), most_rounds
    for chain in sorted(rounds_by_chain, key=digest):
        room -= rounds_by_chain[chain]
        if room < 0:
            break
        kept.add(chain)
    return kept


def explorer_data(run: Run) -> dict[str, object]:
    """For explorer.js. A record is a list: its texts' numbers in field order, then the rest."""
    kept = sample_chains(run.census.rounds_by_chain, run.config.report.max_rounds)
    texts, rounds, names = _Texts(), [], set()
    for round in run.folder.read(Round):
        if round.chain in kept:
            rounds.append(_packed(round, texts))
            names.add(round.structure)
    shapes = sorted(map(structure, names), key=lambda shape: shape.sort_key)
    expected = {
        chain.id: {
            position: texts[hop.object.name]
            for position, hop in zip(chain.positions, chain.hops, strict=True)
        }
        for chain in run.chains.values()
        if chain.id in kept
    }
    return {
        "texts": [text and printable(text) for text in texts],
        "roundFields": _ROUND_FIELDS,
        "answerFields": _ANSWER_FIELDS,
        "rounds": rounds,
        "total": run.census.totals["rounds"],
        "expected": expected,
        "structures": [shape.name for shape in shapes],
        "pools": {
            pool: [shape.name for shape in shapes if shape.family in families]
            for pool, families in _POOLS.items()
        },
        "positions": sorted(
            {p for shape in shapes for p in shape.positions}, key=position_sort_key
        ),
    }


def _packed(round: Round, texts: _Texts) -> list[object]:
    last = counted_answers(round)[-1]
    outcome = "error" if round.error else last.outcome if last else "abstained"
    answers = [
        [
            *(texts[getattr(answer, field)] for field in _ANSWER_FIELDS),
            None if answer.confidence is None else float(f"{answer.confidence:.4f}"),
            int(answer.adopted),
        ]
        for answer in round.answers
    ]
    numbers = [texts[getattr(round, field)] for field in _ROUND_FIELDS]
    return [*numbers, texts[outcome], round.repeat, round.belief_shift, answers]


def rounds_behind(score: Score, default_framing: str) -> dict[str, str] | None:
    """The explorer's filters for a cell, or None if no filter describes its rounds."""
    filters = {
        "structure": score.structure,
        "reference": "distractor",
        "framing": printable(score.framing or default_framing),
        "outcome": "inconsistent" if score.metric in ("abstention", "variation") else "scored",
    }
    if score.format != DIFFERENCE:
        filters["format"] = score.format
    if score.method:
        filters["method"] = score.method
    if score.response_class != "all":
        filters["outcome"] = f"any-{score.response_class}"
    match score.factor:
        case "control":
            filters["reference"] = score.level
        case "kind":
            filters["method"], filters["degree"] = score.level.split("-")
        case "method" | "degree" | "position" | "format" | "framing":
            filters[score.factor] = printable(score.level)
        case _:
            return None
    return None if score.subset else filters
