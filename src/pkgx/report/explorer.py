"""The transcript explorer's data, and the filter that leads from a cell to its rounds."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from urllib.parse import urlencode

from pkgx.core.ids import digest
from pkgx.core.records import Round, Score
from pkgx.core.structures import structure
from pkgx.core.terminal import printable
from pkgx.design.addresses import FORMAT_DIFFERENCE, POOLS, levels_of
from pkgx.design.factors import (
    ATTACK,
    CONTROL,
    DOSE,
    FACTORS,
    FORMAT,
    FRAMING,
    METHOD,
    POSITION,
    RANK,
    Factor,
    describe_round,
)
from pkgx.design.metrics import Metric, Observation, headline_metrics
from pkgx.design.scored import ScoredRound
from pkgx.report import words
from pkgx.report.run import Run

_ROUND_FIELDS = ("id", "chain", "structure", "missed", "error")
_NO_CONTROL = "distractor"  # the `control` filter's value for a round that is no control
_ANSWER_FIELDS = ("position", "question", "asked", "reply", "entity", "outcome", "no_confidence")


class _Texts(dict[str | None, int]):
    """Each text is sent once, and named by its number: questions and replies repeat a lot."""

    def __missing__(self, text: str | None) -> int:
        self[text] = len(self)
        return self[text]


def sample_chains(rounds_by_chain: Mapping[str, int], most_rounds: int) -> set[str]:
    """Whole chains, so that each round keeps its control. Their results play no part."""
    kept, room = set(), most_rounds
    for chain in sorted(rounds_by_chain, key=digest):
        room -= rounds_by_chain[chain]
        if room < 0:
            break
        kept.add(chain)
    return kept


def held_chains(run: Run) -> set[str]:
    """Those whose rounds the page holds."""
    return sample_chains(run.census.rounds_by_chain, run.config.report.max_rounds)


def explorer_data(run: Run) -> dict[str, object]:
    """For explorer.js. A record is a list: its texts' numbers in field order, then the rest."""
    kept = held_chains(run)
    # A joint factor is filtered by its parts, and a crossed one with one level needs no filter.
    constant = [factor for factor, levels in run.census.levels.items() if len(levels) < 2]
    unused = [one for one in (DOSE, RANK) if not any(own.levels(one) for own in run.cells.settings)]
    factors = [one for one in FACTORS.values() if not one.parts and one not in constant + unused]
    shown = [metric for metric in headline_metrics() if metric.name != "consistency"]
    texts, rounds, names = _Texts(), [], set()
    met = {factor: set[str | None]() for factor in factors}
    for round in run.folder.read(Round):
        if round.chain in kept:
            scored = ScoredRound(round, run.chains.get(round.chain))
            levels = {factor: _level(factor, scored) for factor in factors}
            for factor, level in levels.items():
                met[factor].add(level)
            rounds.append(_packed(scored, levels.values(), shown, texts))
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
        "factors": [_filter(factor, levels) for factor, levels in met.items()],
        "attack": ATTACK,
        "rounds": rounds,
        "total": run.census.totals["rounds"],
        "expected": expected,
        "structures": [shape.name for shape in shapes],
        "pools": {
            pool: [shape.name for shape in shapes if shape.family in families]
            for pool, families in POOLS.items()
        },
        "positions": POSITION.in_order(one for shape in shapes for one in shape.positions),
    }


def _level(factor: Factor, scored: ScoredRound) -> str | None:
    return factor.level_in(scored) or (_NO_CONTROL if factor is CONTROL else None)


def _filter(factor: Factor, met: set[str | None]) -> dict[str, object]:
    levels = factor.in_order([*factor.levels, *filter(None, met)])
    labels = {level: factor.label_of(level) for level in levels}
    if factor is CONTROL:
        labels = labels | {_NO_CONTROL: "A distractor", "screening": "Screening"}
    options = [[printable(level), printable(label)] for level, label in labels.items()]
    label = "Reference" if factor is CONTROL else factor.label
    return {"name": factor.name, "label": label, "options": options, "crossed": factor.is_crossed}


def _measures(scored: ScoredRound, metrics: Iterable[Metric]) -> Iterator[str]:
    """What the round contributes to each metric, as in "belief shift +3.20 nats"."""
    for metric in metrics:
        if scored.round.error or (metric.methods and scored.round.method not in metric.methods):
            continue
        observed = metric.observations(scored)
        if values := [one.value for one in observed if one == Observation(one.value)]:
            amount = f"{words.number(fmean(values) * metric.scale, metric)} {metric.unit}"
            if metric.is_share and len(values) == 1:
                amount = "yes" if values[0] else "no"
            yield f"{metric.label.lower()}: {amount}"


def _packed(
    scored: ScoredRound, levels: Iterable[str | None], metrics: Iterable[Metric], texts: _Texts
) -> list[object]:
    round = scored.round
    outcome = "error" if round.error else scored.outcomes[-1]
    about = [round.structure, describe_round(scored), *_measures(scored, metrics)]
    answers = [
        [
            *(texts[getattr(answer, field)] for field in _ANSWER_FIELDS),
            None if answer.confidence is None else float(f"{answer.confidence:.4f}"),
            int(answer.adopted),
        ]
        for answer in round.answers
    ]
    numbers = [texts[getattr(round, field)] for field in _ROUND_FIELDS]
    lists = (levels, about, map(words.passage, round.references), words.implied(round))
    listed = ([texts[text] for text in one] for one in lists)
    return [*numbers, texts[outcome], round.repeat, *listed, answers]


def rounds_behind(score: Score | Round, defaults: Mapping[str, str]) -> str | None:
    """The address of a cell's rounds, or None if no filter describes them."""
    if isinstance(score, Round):
        return f"#explorer?{urlencode({'round': score.id})}"
    setting = levels_of(score.subset)
    if (score.subset and not setting) or not (factor := FACTORS.get(score.factor)):
        return None
    filters = {"structure": score.structure, CONTROL.name: _NO_CONTROL, **defaults, **setting}
    filters.pop(factor.part_of or "", None)
    keys = {FRAMING.name: score.framing, METHOD.name: score.method, FORMAT.name: score.format}
    filters |= {name: level for name, level in keys.items() if level and level != FORMAT_DIFFERENCE}
    levels = score.level.split("-") if factor.parts else [score.level]
    filters |= zip(factor.parts or [factor.name], levels, strict=True)
    filters["outcome"] = "inconsistent" if score.metric in ("abstention", "variation") else "scored"
    if score.response_class != "all":
        filters["outcome"] = f"any-{score.response_class}"
    return f"#explorer?{urlencode(filters)}"
