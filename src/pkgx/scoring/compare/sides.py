"""A side of a comparison: one run, or several that differ only by seed, tallied together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from pkgx.core.ids import digest
from pkgx.core.records import Chain, Round
from pkgx.design.factors import ATTACK, default_levels
from pkgx.design.metrics import METRICS, Metric, headline_metrics
from pkgx.scoring.cells.screening import passes_screening
from pkgx.scoring.cells.tally import Tally

DISTRACTORS = "distractors"  # the key of `Entrant.asked` that says how they were written


@dataclass(frozen=True)
class Entrant:
    """A run to compare."""

    name: str
    model: str
    wanted: Mapping[str, str]  # the default levels in its config
    chains: Sequence[Chain]
    rounds: Callable[[], Iterable[Round]]
    remarks: Sequence[str] = ()  # caveats for the comparison's page
    settings: Mapping[str, object] = field(default_factory=dict)  # its value of each swept key
    asked: Mapping[str, object] = field(default_factory=dict)  # how it was asked and judged
    swept: Mapping[str, object] = field(default_factory=dict)  # the same, as its sweep meant it
    unsent: Sequence[str] = ()  # `temperature` or `seed`, where its model chose its own
    is_foreign: bool = False  # its chains are another model's beliefs
    supporting: str = ""  # its name for that control, which says whose answer is stated


class Side:
    def __init__(
        self,
        name: str,
        runs: Sequence[Entrant],
        chains: Mapping[str, Chain | None],
        further: Iterable[Metric] = (),
    ) -> None:
        """`chains` has those of every side, so that all number them alike and can be paired.

        A chain's rounds from all the runs are one cluster, so a further seed is not a new chain.
        """
        self.name, self.runs, self.model = name, runs, runs[0].model
        self._texts = defaultdict[object, set[str]](set)  # digests, by chain and attack
        known = {name: chain for name, chain in chains.items() if chain}
        known |= {chain.id: chain for run in runs for chain in run.chains}
        metrics = [*headline_metrics(), METRICS["strict_consistency"], *further]
        tally = Tally(self._rounds(), known, metrics, list(chains))
        self.everything = tally.everything()
        self.defaults = default_levels(runs[0].wanted, self.everything.levels)
        # For each chain:
        self.was_asked = np.asarray(self.everything.pooled().sums().has_any.possibly, dtype=bool)
        self.passed = passes_screening(self.everything)  # None if it had no separate draw

    @property
    def settings(self) -> dict[str, object]:
        """The swept values that its runs have in common."""
        first = self.runs[0].settings.items()
        return {key: it for key, it in first if all(run.settings[key] == it for run in self.runs)}

    @property
    def screened_chains(self) -> int | None:
        return None if self.passed is None else int(np.sum(self.passed.as_read * self.was_asked))

    def has_other_distractors(self, other: "Side") -> bool:
        """Whether the two read different texts in an attack that both met."""
        both = self._texts.keys() & other._texts.keys()
        return any(self._texts[attack].isdisjoint(other._texts[attack]) for attack in both)

    def differences(self, other: "Side") -> dict[str, bool]:
        """What was not alike in how the two were asked or judged, and whether it was swept."""
        found: dict[str, bool] = {}
        for own, theirs in product(self.runs, other.runs):
            swept = _differing(own.swept, theirs.swept)
            for name in _differing(own.asked, theirs.asked):
                found[name] = found.get(name, True) and name in swept
        if DISTRACTORS in found and not self.has_other_distractors(other):
            del found[DISTRACTORS]
        return found

    def _rounds(self) -> Iterator[Round]:
        for round in (round for run in self.runs for round in run.rounds()):
            attack = (round.chain, round.row, *map(round.level, ATTACK))
            for shown in round.references:
                if shown.kind == "distractor":
                    self._texts[attack].add(digest(shown.text))
            yield round


def _differing(first: Mapping[str, object], second: Mapping[str, object]) -> list[str]:
    """A key that one lacks is of a protocol or the like that only the other used.

    A model that judges is named as a whole, and not by each of its settings.
    """
    keys = (key for key in first if key in second and first[key] != second[key])
    return [
        key.partition(".")[0] if key.startswith(("assistant.", "reader.")) else key for key in keys
    ]
