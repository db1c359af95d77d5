"""`pkgx plan`: from a pilot, the size of a run that detects a difference. Nothing is written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pkgx.config.settings import Config
from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Fact, Round
from pkgx.core.usage import Usage
from pkgx.design.scored import remedies
from pkgx.pipeline.open import open_finished
from pkgx.scoring.power import Noise, Pilot, Target, smallest_size
from pkgx.stages.chains import extract_chains
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Manifest

_STAGES = ("make-ekds", "probe")  # those that ask a model about each chain
# One attempt repeats some of its own requests. Beyond that share, the cache did the work.
_MOST_CACHED = 1 / 3


class Expense(NamedTuple):
    calls: int | None = None
    seconds: float | None = None
    cost: float | None = None


@dataclass(frozen=True)
class Pace:
    usage: Usage
    seconds: float | None
    parts: Mapping[str, float]  # by structure, one chain's part in all the hops that were asked
    unknown: str | None  # why the pilot is no guide, if it is none

    def expense(self, counts: Mapping[str, int]) -> Expense:
        """Of a whole run on the same graphs, with none of the pilot's replies at hand."""
        if self.unknown:
            return Expense()
        scale = sum(part * counts.get(name, 0) for name, part in self.parts.items())
        return Expense(
            round(self.usage.calls * scale),
            None if self.seconds is None else self.seconds * scale,
            self.usage.cost * scale or None,
        )


def pace_of(manifest: Manifest, chains: Mapping[str, int], hops: Mapping[str, int]) -> Pace:
    """`chains` and `hops` are the pilot's, by structure."""
    used = [manifest.usage.get(name, Usage()) for name in _STAGES]
    times = [manifest.stages[name].seconds for name in _STAGES if name in manifest.stages]
    probed, total, unknown = used[-1], sum(hops.values()), None
    if not (requests := probed.calls + probed.cached):
        unknown = "the pilot's rounds were not asked in this folder"
    elif probed.cached >= _MOST_CACHED * requests:
        unknown = f"{probed.cached / requests:.0%} of the pilot's replies came from the cache"
    return Pace(
        sum(used, Usage()),
        None if None in times else sum(filter(None, times)),
        {name: hops.get(name, 0) / total / count for name, count in chains.items()},
        unknown,
    )


@dataclass(frozen=True)
class Option:
    """One way to sample: the fewest chains that have the power, or else the graphs' best."""

    sampling: str
    counts: dict[str, int]  # for chains.counts
    chains: int  # those that count towards the target
    power: float
    is_enough: bool
    ran_out: list[str]  # the structures of which the graphs hold less than the pilot's proportion


@dataclass(frozen=True)
class Sizing:
    target: Target
    difference: float  # as scores.jsonl stores it
    power: float
    pilot: Pilot
    noise: Noise
    mix: Counter[str]  # the pilot's chains, of the structures that count towards the target
    options: list[Option]  # the pilot's sampling first; none if its chains came from elsewhere
    pace: Pace

    @cached_property
    def independent_chains(self) -> int | None:
        """The chains needed if no two shared a fact."""
        return self.noise.unshared(self.mix, self.difference, self.power)

    @cached_property
    def wordings_needed(self) -> int | None:
        """None unless the run has too few wordings, however many chains it gets."""
        return self.noise.wordings_needed(self.difference, self.power)


def usual_metric(path: Path) -> str:
    """Items are set against their matched control, since the model need not know them."""
    return "net_effect" if RunFolder(path).first_item else "effect"


def plan_from(path: Path, target: Target, detect: float, power: float) -> Sizing:
    """`detect` is in the target's unit, and `power` in percent."""
    difference = _checked(target, detect, power)
    folder, experiment = open_finished(path, Round)
    chains, hops = list(folder.read(Chain)), Counter[str]()
    rounds = _counting(folder.read(Round), chains, hops)
    pilot = Pilot(target, chains, rounds, experiment.config.probe.defaults)
    noise, quantity = pilot.noise(len(experiment.wordings_in_use)), target.quantity
    if difference <= noise.unsure:
        raise InputError(
            f"no number of chains can detect {detect:g} {quantity.unit}, since the pilot's unsure "
            f"rounds alone leave {noise.unsure * quantity.scale:.3g} open. "
            f"{remedies(pilot.unsure_rounds)} Then plan again."
        )
    mix = Counter(chain.structure for chain in chains if chain.structure in noise.variances)
    found = []
    cut = folder.manifest.stages.get("extract-chains")
    if cut and not cut.supplied and (facts := list(folder.read(Fact))):
        for sampling in dict.fromkeys([experiment.config.chains.sampling, "spread"]):
            found.append(
                option(facts, experiment.config, sampling, mix, noise, difference, power / 100)
            )
    pace = pace_of(folder.manifest, _drawn(chains), hops)
    return Sizing(target, difference, power / 100, pilot, noise, mix, found, pace)


def option(
    facts: Sequence[Fact],
    config: Config,
    sampling: str,
    mix: Mapping[str, int],
    noise: Noise,
    difference: float,
    power: float,
) -> Option:
    """The structures in `mix` keep its proportions, and the others keep their counts."""

    def counts(total: int) -> dict[str, int]:
        scale = total / sum(mix.values())
        return config.chains.counts | {name: max(round(n * scale), 1) for name, n in mix.items()}

    def draw(total: int) -> list[Chain]:
        changes = {"counts": counts(total), "sampling": sampling}
        settings = config.chains.model_copy(update=changes)
        drawn = extract_chains(facts, settings, config.seed, [])
        return [chain for chain in drawn if chain.structure in mix]

    size = smallest_size(noise, draw, difference, power)
    asked, got = counts(size.asked), _drawn(size.chains)
    return Option(
        sampling,
        asked | {name: got[name] for name in mix},
        len(size.chains),
        size.power,
        is_enough=size.power >= power,
        ran_out=[name for name in mix if got[name] < asked[name]],
    )


def _drawn(chains: Iterable[Chain]) -> Counter[str]:
    """By structure, as `chains.counts` counts them: a chain and its paraphrases are one."""
    return Counter({chain.origin: chain.structure for chain in chains}.values())


def _checked(target: Target, detect: float, power: float) -> float:
    quantity = target.quantity
    most = quantity.bounds[1] * quantity.scale
    if not 0 < detect < most:
        limit = f" and under {most:g}" if most < float("inf") else ""
        raise InputError(f"--detect is {detect:g}, but must be over 0{limit} {quantity.unit}")
    if not 50 <= power < 100:
        raise InputError(f"--power is {power:g}, but must be a percentage from 50 to under 100")
    return detect / quantity.scale


def _counting(
    rounds: Iterable[Round], chains: Iterable[Chain], hops: Counter[str]
) -> Iterator[Round]:
    """A pair is part of the cost of the chain that has its planted fact."""
    structures = {chain.id: chain.structure for chain in chains}
    for round in rounds:
        hops[structures.get(round.drawn_chain, round.structure)] += len(round.answers)
        yield round
