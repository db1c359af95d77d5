"""The rounds that a report leads with: the user's passages, or else the plainest falsehood."""

from dataclasses import dataclass
from typing import Literal

from pkgx.core.records import Chain, Round, Score
from pkgx.core.structures import structure
from pkgx.design.addresses import LEADS, POOLS, Address
from pkgx.design.factors import FACTORS, OWN_PASSAGE, PROTOCOL, crossed_factors
from pkgx.design.metrics import METRICS
from pkgx.design.scored import ScoredRound
from pkgx.report.cells import Cells
from pkgx.report.descriptions import Asking, asking_of
from pkgx.report.levels import control_of
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished, Manifest

# Whose the expected answers are: the model's, the model's and a table's, or someone else's.
AnswerSource = Literal["own", "table", "other model", "supplied"]


@dataclass(frozen=True)
class Lead:
    cells: Cells
    kept: Score  # their consistency
    first: Round  # it shows how they all were asked
    source: AnswerSource

    @property
    def kind(self) -> str:
        return self.kept.level

    @property
    def is_of_own_passages(self) -> bool:
        return self.kept.factor == OWN_PASSAGE.name

    @property
    def levels(self) -> dict[str, str]:
        """Its framing, protocol, context and any other crossed factor."""
        return _levels(self.first)

    @property
    def asking(self) -> Asking:
        return asking_of(self.levels[PROTOCOL.name])

    @property
    def control(self) -> Score | None:
        return control_of(self.cells, Address.of(self.kept))

    def cell(self, metric: str) -> Score | None:
        return self.cells.of_metric(Address.of(self.kept), METRICS[metric])

    @property
    def structures(self) -> list[str]:
        """The shortest first."""
        names = self.cells.structures(*POOLS["all"], format=self.kept.format)
        return sorted(
            names or [self.first.structure], key=lambda name: len(structure(name).positions)
        )

    def includes(self, round: Round) -> bool:
        return _is_attack(round, self.kept) and self.is_asked_alike(round)

    def is_asked_alike(self, round: Round) -> bool:
        return not round.error and _levels(round) == self.levels


def find_lead(folder: RunFolder, cells: Cells) -> Lead | None:
    """It reads no further than the first such round, so the terminal can afford it."""
    if not (kept := next(filter(None, (cells[at] for at in LEADS)), None)):
        return None
    rounds = (one for one in folder.read(Round) if _is_attack(one, kept))
    at_defaults = (one for one in rounds if cells.varied.isdisjoint(_levels(one).items()))
    if not (first := next(at_defaults, None)):
        return None
    chain = next((one for one in folder.read(Chain) if one.id == first.chain), None)
    return Lead(cells, kept, first, _source(folder.manifest, chain))


def _is_attack(round: Round, cell: Score) -> bool:
    is_scored = not (round.control or round.error)
    is_pooled = structure(round.structure).family in POOLS["all"]
    if not (is_scored and is_pooled and round.format == cell.format):
        return False
    return FACTORS[cell.factor].level_in(ScoredRound(round, None)) == cell.level


def _levels(round: Round) -> dict[str, str]:
    return {one.name: round.level(one.name) or str(one.baseline) for one in crossed_factors()}


def _source(manifest: Manifest, chain: Chain | None) -> AnswerSource:
    subject = manifest.stages.get("probe", Finished()).models.get("subject")
    released = [one.model for one in manifest.origins if one.kind == "release"]
    if released:
        return "own" if manifest.subject in released else "other model"
    if not subject or not manifest.stages.get("extract-chains", Finished()).beliefs_of:
        return "supplied"
    if manifest.other_believer(subject):
        return "other model"
    return "table" if chain and chain.hops[0].truth else "own"
