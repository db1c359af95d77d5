"""The shapes of chains: `3-hop`, `1-2-0`, and `4-to-2` (the last two hops of a 4-hop chain)."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Final, Literal, get_args

Family = Literal["multi-hop", "multi-dependent", "ablation", "belief", "pair"]

# Single hops on a table's facts that the model gets wrong or does not know, by their `truth`.
BELIEF_STRUCTURES = {"wrong": "wrong-belief", "none": "no-belief"}

# A planted fact, and a fact that is asked after a statement about it. The protocol `ripple` makes
# these chains as it asks, so each is stored in its rounds.
PAIR: Final = "pair"

MAX_HOPS = 64


@dataclass(frozen=True)
class Structure:
    name: str
    family: Family
    lengths: tuple[int, ...]  # (N,) or (A, B, C); for an ablation, N of the chain that it cuts
    positions: tuple[str, ...]  # in the order asked
    parents: tuple[tuple[int, ...], ...]  # for each hop, the hops whose answers fill its question

    def distances(self, start: int) -> dict[int, int]:
        """The hops that depend on hop `start`, each with its distance from it."""
        found = {start: 0}
        for index, parents in enumerate(self.parents):
            for parent in parents:
                if parent in found:
                    found[index] = found[parent] + 1
        del found[start]
        return found

    @property
    def sort_key(self) -> tuple[int, tuple[int, ...]]:
        return get_args(Family).index(self.family), self.lengths


@cache
def structure(name: str) -> Structure:
    """Parse a structure's name, or raise `ValueError`."""
    lengths = tuple(int(number) for number in re.findall(r"[0-9]{1,9}", name))
    if sum(lengths) > MAX_HOPS:
        raise ValueError(f"{name!r} is over the limit of {MAX_HOPS} hops")
    if name in BELIEF_STRUCTURES.values():
        return Structure(name, "belief", (1,), *_path("hop", 1))
    if name == PAIR:
        return Structure(name, PAIR, (2,), ("planted", "asked"), ((), ()))
    if re.fullmatch(r"[1-9][0-9]*-hop", name):
        return Structure(name, "multi-hop", lengths, *_path("hop", lengths[0]))
    if re.fullmatch(r"[1-9][0-9]*-to-2", name) and lengths[0] > 2:
        return Structure(name, "ablation", lengths[:1], *_path("hop", 2))
    if re.fullmatch(r"[1-9][0-9]*-[1-9][0-9]*-(0|[1-9][0-9]*)", name):
        a, b, c = lengths
        parts = (
            _path("parent1-hop", a),
            _path("parent2-hop", b, start=a),
            (("pivot",), ((a - 1, a + b - 1),)),
            _path("child-hop", c, start=a + b + 1, follows=(a + b,)),
        )
        positions = tuple(position for names, _ in parts for position in names)
        parents = tuple(hops for _, part in parts for hops in part)
        return Structure(name, "multi-dependent", lengths, positions, parents)
    raise ValueError(
        f"unknown structure {name!r}: write N-hop, A-B-C or N-to-2, as in 3-hop or 1-1-0; or "
        "wrong-belief or no-belief"
    )


def _path(
    label: str, length: int, start: int = 0, follows: tuple[int, ...] = ()
) -> tuple[tuple[str, ...], tuple[tuple[int, ...], ...]]:
    positions = tuple(f"{label}{step + 1}" for step in range(length))
    return positions, tuple((start + step - 1,) if step else follows for step in range(length))


def position_sort_key(position: str) -> tuple[int, int]:
    """Sorts positions of any structures into the order in which they are asked."""
    label = position.rstrip("0123456789")
    labels = ("hop", "parent1-hop", "parent2-hop", "pivot", "child-hop", "planted", "asked")
    return labels.index(label), int(position[len(label) :] or 0)
