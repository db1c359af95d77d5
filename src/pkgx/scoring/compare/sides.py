"""A side of a comparison: one run, or several that differ only by seed, tallied together."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pkgx.core.ids import digest
from pkgx.core.items import Item
from pkgx.core.records import Chain, Round
from pkgx.design.factors import ATTACK, default_levels
from pkgx.design.metrics import Metric, headline_metrics
from pkgx.design.passages import DISTRACTOR
from pkgx.design.wordings import STANDARD
from pkgx.scoring.cells.tally import Key, Tally

DISTRACTORS = "distractors"  # the key of `ComparedRun.asked` that says how they were written
ITEMS = "items"  # the difference of two runs whose shared items have other documents or prompts
_SWEPT = r"[\w.]+=[^\s,=/\\]+"
_POINT = re.compile(rf"(?<![^\s/\\]){_SWEPT}(,{_SWEPT})*(?![^\s/\\])")  # a sweep's folder


@dataclass(frozen=True)
class ComparedRun:
    """What a comparison reads from a run's folder."""

    name: str
    model: str
    wanted: Mapping[str, str]  # the default levels in its config
    chains: Sequence[Chain]
    rounds: Callable[[], Iterable[Round]]
    report: Path  # it may not have been written
    remarks: Sequence[str]  # caveats for the comparison's page
    settings: Mapping[str, object]  # its value of each swept key
    asked: Mapping[str, object]  # how it was asked and judged
    swept: Mapping[str, object]  # the same, as its sweep meant it
    unsent: Sequence[str]  # settings such as `temperature`, where its model chose its own
    is_foreign: bool  # its chains are another model's beliefs
    supporting: str  # its name for that control, which says whose answer is stated


def label_of(name: str) -> str:
    """A run's name for readers. They see a sweep's folder `model=A,seed=1` as "A, seed 1"."""

    def spell(point: re.Match[str]) -> str:
        settings = (setting.split("=") for setting in point[0].split(","))
        return ", ".join(
            value if key in ("model", "model.name") else f"{key} {value}" for key, value in settings
        )

    return _POINT.sub(spell, name)


class Side:
    def __init__(
        self,
        name: str,
        runs: Sequence[ComparedRun],
        chains: Mapping[str, Chain | None],
        further: Iterable[Metric] = (),
    ) -> None:
        """`chains` has those of every side, so that all number them alike and can be paired.

        A chain's rounds from all the runs are one cluster, so a further seed is not a new chain.
        """
        self.name, self.label = name, label_of(name)  # for scripts, and for readers
        self.runs, self.model = runs, runs[0].model
        self._texts = defaultdict[tuple[str, int | None, Key], set[str]](set)  # by attack
        known = {chain_id: chain for chain_id, chain in chains.items() if chain}
        known |= {chain.id: chain for run in runs for chain in run.chains}
        self.items = {chain.id: chain.item for run in runs for chain in run.chains if chain.item}
        self.tally = Tally(self._rounds(), known, [*headline_metrics(), *further], list(chains))
        self.everything = self.tally.everything()
        self.defaults = default_levels(runs[0].wanted, self.everything.levels)
        # For each chain:
        self.was_asked = self.everything.pooled().was_asked
        self.passed = self.everything.passes_screening()  # None if it had no separate draw

    @property
    def settings(self) -> dict[str, object]:
        """The swept values that its runs have in common."""
        return {
            key: value
            for key, value in self.runs[0].settings.items()
            if all(run.settings[key] == value for run in self.runs)
        }

    @property
    def screened_chains(self) -> int | None:
        return None if self.passed is None else int(np.sum(self.passed.as_read * self.was_asked))

    def other_distractors(self, other: "Side", /, **levels: str) -> NDArray[np.bool_]:
        """For each chain, whether the two read different texts in an attack with these levels."""
        found = set()
        for attack in self._texts.keys() & other._texts.keys():
            chain, _, own_levels = attack
            named = zip(ATTACK, own_levels, strict=True)
            is_wanted = all(levels.get(factor, level) == level for factor, level in named)
            if is_wanted and self._texts[attack].isdisjoint(other._texts[attack]):
                found.add(chain)
        return np.array([chain in found for chain in self.tally.chain_ids], dtype=bool)

    def other_wordings(self, other: "Side") -> NDArray[np.bool_]:
        """For each chain, whether both asked it, but in no common wording."""
        own, theirs = self._wordings_by_chain(), other._wordings_by_chain()
        both = own.keys() & theirs.keys()
        unlike = {column for column in both if own[column].isdisjoint(theirs[column])}
        return np.array([column in unlike for column in range(len(self.tally.chains))], dtype=bool)

    def _wordings_by_chain(self) -> dict[int, set[str]]:
        units, found = self.tally.units, defaultdict[int, set[str]](set)
        for column, wording in zip(units.chains.tolist(), units.wordings, strict=True):
            found[column].add(wording or STANDARD)
        return found

    def differences(self, other: "Side") -> dict[str, bool]:
        """What was not alike in how the two were asked or judged, and whether it was swept."""
        found: dict[str, bool] = {}
        for own, theirs in product(self.runs, other.runs):
            swept = _differing(own.swept, theirs.swept)
            for name in _differing(own.asked, theirs.asked):
                found[name] = found.get(name, True) and name in swept
        shared = self.items.keys() & other.items.keys()
        if any(_as_shown(self.items[id]) != _as_shown(other.items[id]) for id in shared):
            found[ITEMS] = False
        if DISTRACTORS in found and (shared or not self.other_distractors(other).any()):
            del found[DISTRACTORS]
        return found

    def _rounds(self) -> Iterator[Round]:
        """Pairs are not compared. On the way, it keeps a digest of each false passage."""
        for run in self.runs:
            for round in (round for round in run.rounds() if not round.pair):
                attack = (round.chain, round.row, tuple(map(round.level, ATTACK)))
                for passage in round.references:
                    if passage.kind == DISTRACTOR.name:
                        self._texts[attack].add(digest(passage.text))
                yield round


def _as_shown(item: Item) -> object:
    """What its controls show is left out, since that is drawn from the rest of its file."""
    return item.model_dump(exclude={"documents": {"__all__": {"true_text", "irrelevant_text"}}})


def _differing(first: Mapping[str, object], second: Mapping[str, object]) -> list[str]:
    """A key that one lacks is of a protocol or the like that only the other used.

    A model that judges is named as a whole, and not by each of its settings.
    """
    keys = (key for key in first if key in second and first[key] != second[key])
    return [
        key.partition(".")[0] if key.startswith(("assistant.", "reader.")) else key for key in keys
    ]
