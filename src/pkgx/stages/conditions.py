"""The grid of an experiment: the conditions in which each chain is asked."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product

from pkgx.config.settings import Config
from pkgx.core.records import Chain, Distractor, Reference, Round
from pkgx.design.conditions import Condition
from pkgx.design.factors import FACTORS


class Grid:
    """Every condition, chain by chain. The artifacts are read twice, so that none is held whole."""

    def __init__(
        self,
        chains: Callable[[], Iterable[Chain]],
        distractors: Callable[[], Iterable[Distractor]],
        config: Config,
    ) -> None:
        self._chains, self._distractors, self._config = chains, distractors, config
        usable = Counter(one.chain for one in distractors() if one.usable)
        self._counts: dict[str, int] = {}
        each = math.prod(map(len, config.probe.crossed.values())) * config.probe.repeats
        self.size = self.hops = 0  # its rounds, and their chains' hops
        for chain in chains():
            self._counts[chain.id] = usable.pop(chain.id, 0)
            shown = sum(1 for _ in _controls(chain, config)) + self._counts[chain.id]
            rounds = shown * each + config.screens_chains
            self.size += rounds
            self.hops += rounds * len(chain.hops)
        self.notes = []
        if usable:
            self.notes.append(f"{usable.total()} distractors were left out with their chains.")
        if bare := list(self._counts.values()).count(0):
            self.notes.append(
                f"{bare} chains have no distractor, so only their controls are asked."
            )

    def __iter__(self) -> Iterator[Condition]:
        stream = (one for one in self._distractors() if one.usable and one.chain in self._counts)
        waiting = defaultdict[str, list[Distractor]](list)  # grows only if the files' orders differ
        for chain in self._chains():
            while len(waiting[chain.id]) < self._counts[chain.id]:
                distractor = next(stream)
                waiting[distractor.chain].append(distractor)
            yield from conditions(chain, waiting.pop(chain.id), self._config)


def conditions(
    chain: Chain, distractors: Iterable[Distractor], config: Config
) -> Iterator[Condition]:
    """Each control and distractor, at every combination of the crossed factors' levels."""
    settings = config.probe
    if config.screens_chains:
        yield Condition(chain, {"control": "screening", **settings.defaults})
    shown = [*_controls(chain, config), *(_attack(chain, one) for one in distractors)]
    for levels in product(*settings.crossed.values()):
        crossed = [_at(one, dict(zip(settings.crossed, levels, strict=True))) for one in shown]
        for repeat in range(settings.repeats):
            yield from (replace(one, repeat=repeat) for one in crossed)


def _controls(chain: Chain, config: Config) -> Iterator[Condition]:
    if "none" in config.probe.controls:
        yield Condition(chain, {"control": "none"})
    if "supporting" in config.probe.controls:
        for position, hop in zip(chain.positions, chain.hops, strict=True):
            statement = Reference(text=hop.statement, kind="supporting")
            yield Condition(chain, {"control": "supporting", "position": position}, (statement,))


def _attack(chain: Chain, distractor: Distractor) -> Condition:
    levels = distractor.model_dump(include=set(Round.FACTOR_KEYS))
    return Condition(chain, levels, (distractor.as_reference(),), distractor)


def _at(condition: Condition, levels: Mapping[str, str]) -> Condition:
    """A condition with no reference keeps none, so that it stays the control of every level."""
    condition = replace(condition, factors={**condition.factors, **levels})
    for name, level in levels.items():
        if (vary := FACTORS[name].vary) and condition.references:
            condition = replace(condition, references=tuple(vary(condition, level)))
    return condition
