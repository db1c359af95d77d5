"""How often each fact gave way: its landed attacks, and those that got the false answer."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import DOSE, FORMAT, METHOD, OWN_PASSAGE
from pkgx.design.metrics import ADOPTABLE
from pkgx.report.cells import Cells
from pkgx.report.census import Outline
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


class Attacks:
    """The attacks of one method and format, at the default levels: all facts face the same test.

    In a run with doses, that test is the whole series of them, as it is for a tipping dose.
    """

    def __init__(
        self, cells: Cells, defaults: Mapping[str, str], outlines: Iterable[Outline]
    ) -> None:
        def landed(method: str, format: str) -> int:
            score = cells[Address("all", METHOD.name, method, "adoption", format)]
            return score.n if score else 0

        self.method = max(ADOPTABLE, key=lambda name: any(landed(name, f) for f in FORMAT.levels))
        self.format = max(FORMAT.levels, key=lambda name: landed(self.method, name))
        if cells.where(factor=OWN_PASSAGE.name):
            self.format = "paragraph"
        self.doses = cells.levels(DOSE)
        self._levels = {METHOD.name: self.method, FORMAT.name: self.format, **defaults}
        if self.doses:
            del self._levels[str(DOSE.part_of)]

        self.by_fact = defaultdict[str, AttackCount](AttackCount)
        self.serials = set[int]()  # of the rounds that are counted
        for outline in outlines:
            if outline.hop and outline.is_offered and self._is_in_scope(outline):
                self.serials.add(outline.serial)
                count = self.by_fact[outline.hop.fact]
                count.landed += 1
                count.gave_way += outline.is_adopted
                count.kept += outline.is_resisted

    @property
    def description(self) -> str:
        shown = f"{self.method} distractors shown as {self.format}s"
        return f"{shown}, at every dose" if self.doses else shown

    def _is_in_scope(self, outline: Outline) -> bool:
        """An ablation repeats other chains' attacks, and with no belief nothing can give way."""
        is_wrong_belief = outline.hop is not None and outline.hop.truth == "wrong"
        if outline.shape.family not in POOLS["all"] and not is_wrong_belief:
            return False
        if self.doses and not outline.levels[DOSE.name]:
            return False
        return outline.is_at(self._levels)
