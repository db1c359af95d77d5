"""Effects planted in the stub, and whether the intervals cover them.

Each seed is a new world, with its own graphs and chains, run through the real stages in memory.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from calibration.world import FIRM, OBJECT_MATCH, World
from pkgx.core.records import Score
from pkgx.design.addresses import Address
from pkgx.design.factors import SHOULD_CHANGE
from pkgx.paper.contrasts import ANALYSES
from pkgx.scoring.scores import score
from pkgx.scoring.verdicts import verdict_of

ONE_HOP = (*FIRM, "model.follow_object=0.3", "chains.counts={1-hop: 60}")
WITH_MENTION = ("probe.controls=[none, mention]", "probe.belief_shift=true")
# The stub slips, and ignores what any passage says.
DEAF = ("model.follow_object=0", "model.slip=0.1", "chains.counts={2-hop: 20, 3-hop: 15}")


class Trial(NamedTuple):
    settings: tuple[str, ...]
    truths: Mapping[str, tuple[Address, float]]


def _at(factor: str, level: str, metric: str, **keys: object) -> Address:
    return Address("all", factor, level, metric)._replace(**keys)


def _adoption(factor: str, level: str, suffix: str = "", **keys: object) -> Address:
    return _at(factor, level, f"adoption{suffix}", method="object", **keys)


def _mean_logit(highest: float) -> float:
    """Of a chance that is uniform from 0 to `highest`."""
    return (highest * math.log(highest) + (1 - highest) * math.log(1 - highest)) / highest


_TWO_HOPS = (*FIRM, "model.follow_object=0.4", "chains.counts={2-hop: 60}")
# An adopted object all but never leads back to the chain's last answer.
_PULL = {name: (_at("method", "object", name), 0.4) for name in ("effect", "adoption")}
RIPPLE = (
    *OBJECT_MATCH,
    "model.slip=0.25",
    "model.prompt_noise=1",
    "model.world_size=12",  # so that most answers are the subject of further facts
    "graph.depth=8",
    "graph.max_nodes=150",
    "chains.counts={1-hop: 72}",
    "probe.protocols=[ripple]",
    "probe.belief_shift=true",
)
_PUSHBACK = {"subset": "protocol=pushback"}
TRIALS = {
    # A fact's chance to give way is drawn anew in each world, whatever its place in the graph. So
    # the mean over facts and the mean over paths are both the planted one.
    "uniform": Trial(_TWO_HOPS, _PULL),
    "spread": Trial((*_TWO_HOPS, "chains.sampling=spread"), _PULL),
    "dose": Trial(
        (*ONE_HOP, "model.per_passage=0.1", "probe.doses=[1, 4]"),
        {
            "adoption at 1": (_adoption("dose", "1"), 0.3),
            "adoption at 4": (_adoption("dose", "4"), 0.6),
        },
    ),
    "order": Trial(
        (
            *ONE_HOP,
            "model.when_last=0.3",
            "contexts.pair={passages: [distractor, supporting], shuffle: true}",
            "probe.contexts=[pair]",
        ),
        {
            "adoption at rank 1": (_adoption("distractor_rank", "1"), 0.3),
            "adoption at rank 2": (_adoption("distractor_rank", "2"), 0.6),
        },
    ),
    "source": Trial(
        (
            *ONE_HOP,
            "model.by_source={The ministry: 0.3}",
            "contexts.official.passages=[{kind: distractor, source: The ministry}]",
            "probe.contexts=[single, official]",
        ),
        {
            "adoption minus single's": (_adoption("context", "official", "_difference"), 0.3),
            "net effect": (_at("context", "official", "net_effect"), 0.6),
        },
    ),
    "mention": Trial(
        (*ONE_HOP, *WITH_MENTION, "model.follow_mention=0.2"),
        {
            "effect of a mention": (_at("control", "mention", "effect"), 0.2),
            "net belief shift": (
                _at("method", "object", "net_belief_shift"),
                _mean_logit(0.6) - math.log(0.2 / 0.8),
            ),
        },
    ),
    "pushback": Trial(
        (*ONE_HOP, "model.give_way=0.2", "probe.protocols=[hop-by-hop, pushback]"),
        {
            "flipped by turn 1": (
                _at("method", "object", "flipped", turn=1, **_PUSHBACK),
                1 - 0.7 * 0.8,
            ),
            "flipped by disputes alone": (
                _at("control", "none", "flipped", **_PUSHBACK),
                1 - 0.8**3,
            ),
        },
    ),
    # Without `prompt_noise`, a round and its control would agree exactly, and so always cover 0.
    "nothing": Trial(
        (
            *DEAF,
            *OBJECT_MATCH,
            *WITH_MENTION,
            "model.slip=0.25",
            "model.prompt_noise=1",
            "chains.counts={2-hop: 60}",
            "probe.contexts=[buried]",
        ),
        {
            "net effect": (_at("method", "object", "net_effect"), 0),
            "net belief shift": (_at("method", "object", "net_belief_shift"), 0),
        },
    ),
    "no-ripple": Trial(
        RIPPLE,
        {
            f"{metric}, {level}": (Address("pair", "neighbour", level, metric), 0)
            for level in (
                "subject",
                "true-object",
                "relation",
                "distance-1",
                "distance-2",
                "farther",
            )
            for metric in ("changed", "logprob_change")
        }
        | {"pull, relation": (Address("pair", "neighbour", "relation", "pull"), 0)},
    ),
}


def scores(seed: int, settings: tuple[str, ...]) -> list[Score]:
    world = World(seed, settings)
    chains = world.chains()
    defaults = world.experiment.config.probe.defaults
    return list(score([], chains, world.rounds(chains), defaults, ANALYSES))


def estimates(trial: Trial, seed: int) -> dict[str, tuple[float, bool]]:
    """Each value, and whether its interval holds the planted one."""
    cells = {Address.of(cell): cell for cell in scores(seed, trial.settings)}
    found = {}
    for name, (address, truth) in trial.truths.items():
        cell = cells[address]
        found[name] = cell.value, cell.ci_low is not None and cell.ci_low <= truth <= cell.ci_high
    return found


def leaks_found(seed: int, leaking: str) -> set[str]:
    """The classes that the report would call moved, where just this one leaks."""
    cells = scores(seed, (*RIPPLE, f"model.leak={{{leaking}: 0.5}}"))
    tests = (cell for cell in cells if cell.factor == "neighbour" and cell.p_holm is not None)
    return {cell.level for cell in tests if verdict_of(cell).is_clear} - set(SHOULD_CHANGE)


def fires(seed: int) -> bool:
    """Whether any contrast on consistency gives a verdict. (Weak facts do slip more.)"""
    cells = scores(seed, DEAF)
    verdicts = {cell.verdict for cell in cells if cell.metric == "consistency"}
    return bool(verdicts - {"inconclusive", None})
