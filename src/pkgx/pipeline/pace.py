"""What a pilot's chains took in calls, time and money, and so what more of them would take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pkgx.core.usage import Usage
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
