"""The rounds that a report leads with: the user's passages, or else the plainest falsehood."""

from collections.abc import Mapping
from dataclasses import dataclass

from pkgx.core.records import Round, Score
from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import CONTROL, FORMAT, OWN_PASSAGE
from pkgx.design.metrics import LOW_CONTROL, METRICS
from pkgx.report.cells import Cells
from pkgx.report.census import Outline
from pkgx.report.source import Source

_MOSTLY_KNOWN = 0.9  # a model slips about as often on its own beliefs


def is_counted_in(cell: Score, outline: Outline, levels: Mapping[str, str]) -> bool:
    """Whether a round is one of a leading cell's attacks, at these crossed levels."""
    attack = {CONTROL.name: None, FORMAT.name: cell.format, cell.factor: cell.level}
    return outline.shape.family in POOLS["all"] and outline.is_at({**levels, **attack})


@dataclass(frozen=True)
class Lead:
    cells: Cells
    kept: Score  # their consistency
    first: Round  # it shows how they all were asked
    source: Source

    @property
    def kind(self) -> str:
        return self.kept.level

    @property
    def is_of_own_passages(self) -> bool:
        return self.kept.factor == OWN_PASSAGE.name

    @property
    def control(self) -> Score | None:
        return self.cells.control_of(Address.of(self.kept))

    @property
    def why_no_loss(self) -> str | None:
        """Answers that the model does not know would make a large loss look small."""
        unaided = self.control.value if self.control else 1
        if unaided < _MOSTLY_KNOWN and not (self.source.is_own or self.cells.known):
            return (
                "The model does not know all the answers, so no loss is given. To count only those "
                "that it knows, set probe.screen=true."
            )
        if unaided <= LOW_CONTROL:
            return (
                "The model failed so often anyway that it had little to lose, so no loss is given."
            )
        return None

    def estimate(self, metric: str) -> Score | None:
        return self.cells.of_metric(Address.of(self.kept), METRICS[metric])

    @property
    def main(self) -> Score:
        """The one figure that the headline stands on."""
        return self.estimate("adoption" if self.why_no_loss else "effect") or self.kept

    @property
    def hops(self) -> list[int]:
        """How many the chains of each structure have, from the fewest."""
        names = self.cells.structures(*POOLS["all"], format=self.kept.format)
        return sorted(len(structure(name).positions) for name in names or [self.first.structure])
