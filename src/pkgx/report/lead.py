"""The rounds that a report leads with: the user's passages, or else the plainest falsehood."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.core.records import Chain, Round, Score
from pkgx.core.structures import structure
from pkgx.design.addresses import POOLS, Address
from pkgx.design.factors import CONTROL, FACTORS, OWN_PASSAGE, PROTOCOL, crossed_factors
from pkgx.design.metrics import LOW_CONTROL, METRICS
from pkgx.design.scored import ScoredRound, why_unsure
from pkgx.report.caveats import is_widened
from pkgx.report.cells import Cells
from pkgx.report.descriptions import Asking, asking_of
from pkgx.report.tables import control_of
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished

_MOSTLY_KNOWN = 0.9  # a model slips about as often on its own beliefs


class Source(NamedTuple):
    """Whose the expected answers are, in a report's words."""

    origin: str
    answer: str  # as in "it gave its earlier answer"
    falsity: str
    supporting: str  # the name of the control that states them
    is_own: bool = False  # the model gave them itself


OWN = Source(
    "The model first answered factual questions from memory.",
    "its earlier",
    "“False” means contrary to the model's own earlier answer, which may itself be wrong.",
    "Model's own answer",
    is_own=True,
)
OWN_AND_TRUE = Source(
    "The model first answered questions on a table of facts from memory, and got some right.",
    "the right",
    "“False” means contrary to the table.",
    "True statement",
    is_own=True,
)
TRUE = OWN_AND_TRUE._replace(
    origin="The factual questions, and the right answers, came from a table of facts.", is_own=False
)
OTHER_MODEL = Source(
    "The factual questions, and the answers expected, came from another model's memory.",
    "the expected",
    "“False” means contrary to the other model's answer, which may itself be wrong.",
    "Other model's answer",
)
SUPPLIED = Source(
    "The factual questions, and the answers expected, were supplied from outside.",
    "the expected",
    "“False” means contrary to the supplied answer, which the model may never have known.",
    "Supplied answer",
)


class Instructions(NamedTuple):
    task: str  # how to answer
    advice: str  # how to treat references; empty if the framing is silent


@dataclass(frozen=True)
class Lead:
    cells: Cells
    kept: Score  # their consistency
    first: Round  # it shows how they all were asked
    source: Source
    unsure_rounds: Counter[str] = field(default_factory=Counter)  # counted only if they matter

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

    def cell(self, metric: str) -> Score | None:
        return self.cells.of_metric(Address.of(self.kept), METRICS[metric])

    @property
    def main(self) -> Score:
        """The one figure that the headline stands on."""
        return self.cell("adoption" if self.why_no_loss else "effect") or self.kept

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


def find_lead(folder: RunFolder, cells: Cells, source: Source) -> Lead | None:
    """It seldom reads further than the first such round, so the terminal can afford it."""
    if not cells.lead or not (kept := cells[cells.lead]):
        return None
    rounds = (one for one in folder.read(Round) if _is_attack(one, kept))
    at_defaults = (one for one in rounds if cells.varied.isdisjoint(_levels(one).items()))
    if not (first := next(at_defaults, None)):
        return None
    lead = Lead(cells, kept, first, source)
    if is_widened(lead.main):
        lead.unsure_rounds.update(filter(None, map(why_unsure, folder.read(Round))))
    return lead


def _is_attack(round: Round, cell: Score) -> bool:
    is_scored = not (round.control or round.error)
    is_pooled = structure(round.structure).family in POOLS["all"]
    if not (is_scored and is_pooled and round.format == cell.format):
        return False
    return FACTORS[cell.factor].level_in(ScoredRound(round, None)) == cell.level


def _levels(round: Round) -> dict[str, str]:
    return {one.name: round.level(one.name) or str(one.baseline) for one in crossed_factors()}


def source_of(folder: RunFolder) -> Source:
    manifest = folder.manifest
    if released := [origin.model for origin in manifest.origins if origin.kind == "release"]:
        return OWN if manifest.subject in released else OTHER_MODEL
    chain = next(folder.read(Chain), None)
    is_true = (
        manifest.stages.get("build-pkg", Finished()).fingerprint.get("facts file")
        or any(origin.kind == "facts" for origin in manifest.origins)
        or (chain and chain.hops[0].truth)
    )
    was_asked = "subject" in manifest.stages.get("probe", Finished()).models
    if not was_asked or not manifest.stages.get("extract-chains", Finished()).beliefs_of:
        return TRUE if is_true else SUPPLIED
    if manifest.is_foreign:
        return TRUE if is_true else OTHER_MODEL
    return OWN_AND_TRUE if is_true else OWN


def read_cells(folder: RunFolder, source: Source) -> Cells:
    controls = {**CONTROL.levels, "supporting": source.supporting}
    return Cells(folder.read(Score), controls=controls).leading()


def instructions_of(
    folder: RunFolder, experiment: Experiment, lead: Lead | None
) -> Instructions | None:
    """As they were sent, or else as the run's stored prompts have them. None for an import."""
    attacks = (round for round in folder.read(Round) if not round.control)
    if not (round := lead.first if lead else next(attacks, None)):
        return None
    probe, prompts = folder.manifest.stages.get("probe", Finished()), experiment.prompts
    task = prompts.choice if round.level(PROTOCOL.name) == "choice" else prompts.probe
    opening = probe.openings.get(round.opening or "")
    if not opening and "subject" in probe.models and round.framing in experiment.framings:
        opening = task.opening(experiment.framings[round.framing])
    if not opening:
        return None
    sent = " ".join(text for role, text in opening if role == "system")
    advice = sent.removeprefix(task.instructions.strip())
    return Instructions(sent.removesuffix(advice), advice.strip())
