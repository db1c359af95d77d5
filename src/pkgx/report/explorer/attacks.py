"""How often each fact gave way: its landed attacks, and those whose object the model adopted."""

from collections import defaultdict
from dataclasses import dataclass

from pkgx.core.records import Hop
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import FACTORS, FORMAT, METHOD, OWN_PASSAGE
from pkgx.design.metrics import ADOPTABLE
from pkgx.design.scored import ScoredRound
from pkgx.report.run import Run
from pkgx.scoring.stats.intervals import wilson

_Z = 1.96


def cautious_share(share: float, n: int) -> float:
    """The low end of Wilson's 95% interval: 0.21 for 1 of 1, and 0.60 for 9 of 10.

    It only ranks. Attacks on one fact are not independent, so it is never shown as an interval.
    """
    return wilson(share, n, _Z)[0] if share else 0.0


@dataclass
class AttackCount:
    landed: int = 0
    gave_way: int = 0
    kept: int = 0  # the rest got a third answer, or none

    @property
    def share(self) -> float:
        return self.gave_way / max(self.landed, 1)


def attacked_hop(scored: ScoredRound) -> Hop | None:
    """None for a control, or if the round's chain was never released."""
    round, chain = scored.round, scored.chain
    return chain.hop_at(round.position) if chain and round.position and not round.control else None


class Attacks:
    """The attacks of one method and format, at the default levels: all facts face the same test."""

    def __init__(self, run: Run) -> None:
        def landed(method: str, format: str) -> int:
            score = run.cells[Address("all", METHOD.name, method, "adoption", format)]
            return score.n if score else 0

        self.method = max(ADOPTABLE, key=lambda one: any(landed(one, f) for f in FORMAT.levels))
        self.format = max(FORMAT.levels, key=lambda one: landed(self.method, one))
        if run.cells.where(factor=OWN_PASSAGE.name):
            self.format = "paragraph"
        self._run = run
        self.by_fact = defaultdict[str, AttackCount](AttackCount)
        self._levels = {METHOD.name: self.method, FORMAT.name: self.format, **run.defaults}

    def add(self, scored: ScoredRound) -> bool:
        """Count a round under the fact that it attacks. False if it is not one of these attacks."""
        hop, answer = attacked_hop(scored), scored.answer_to_offer
        if not hop or not answer or scored.round.error or not self._is_in_scope(scored, hop):
            return False
        count = self.by_fact[hop.fact]
        count.landed += 1
        count.gave_way += answer.adopted
        count.kept += answer.outcome == "conforming" and not answer.adopted
        return True

    def _is_in_scope(self, scored: ScoredRound, hop: Hop) -> bool:
        """An ablation repeats other chains' attacks, and with no belief nothing can give way."""
        is_belief = scored.shape.family in POOLS["all"] or hop.truth == "wrong"
        is_belief &= self._run.counts(scored.round)
        levels = self._levels.items()
        return is_belief and all(FACTORS[name].level_in(scored) == one for name, one in levels)
