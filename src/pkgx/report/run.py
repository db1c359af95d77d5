"""What the report knows of a run: its cells, counts of its records, and what it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.core.progress import Advance, uncounted
from pkgx.core.records import Chain, Distractor, Fact, Round
from pkgx.design.factors import FRAMING, crossed_factors, default_levels
from pkgx.design.metrics import ADOPTABLE
from pkgx.design.scored import ScoredRound, why_unsure, without_confidence
from pkgx.report import words
from pkgx.report.lead import find_lead, instructions_of, read_cells, source_of
from pkgx.report.sections.headline import NO_CONTROL, none_known
from pkgx.store.folder import RunFolder

Need = Literal[
    "graph",
    "multi-hop",
    "multi-dependent",
    "ablation",
    "paragraphs",
    "confidence",
    "prior",
    "control",
    "new object",
    "belief shift",
    "framings",
]


class Census:
    """Counts of a run's records, and of the reasons why some were lost or lack a value."""

    def __init__(
        self, folder: RunFolder, facts: Iterable[Fact], chains: dict[str, Chain], advance: Advance
    ) -> None:
        self.totals = Counter[str]()
        self.reasons = defaultdict[str, Counter[str]](Counter)
        self.unsure_rounds = Counter[str]()
        self.writers = Counter[str]()
        self.passages = Counter[str | None]()  # shown in paragraph rounds, by their writer
        self.rounds_by_chain = Counter[str]()
        self.known = set[str]()  # the chains that pass a separate draw
        self.levels = {factor: dict[str, None]() for factor in crossed_factors()}  # as met
        for fact in facts:
            self._count("questions", rejected=fact.rejected, failed_questions=fact.error)
        for one in folder.read(Distractor):
            self._count(
                "distractors",
                dropped=one.dropped,
                failed_distractors=one.error,
                fallbacks=one.fallback,
            )
            self.writers[one.writer] += one.usable
        for round in folder.read(Round):
            advance(1)
            self.rounds_by_chain[round.chain] += 1
            chainless = None if round.chain in chains else round.structure
            self._count("rounds", failed_rounds=round.error, chainless=chainless)
            if why := why_unsure(round):
                self.unsure_rounds[why] += 1
            for factor, met in self.levels.items() if round.control != "screening" else ():
                met[round.level(factor.name) or str(factor.baseline)] = None
            if not round.error:
                self._count_scored(round)

    def _count_scored(self, round: Round) -> None:
        if round.format == "paragraph":
            self.passages.update(reference.writer for reference in round.references)
        if round.control == "screening" and ScoredRound(round, None).is_strictly_consistent:
            self.known.add(round.chain)
        if round.belief_shift is not None or round.no_belief_shift:
            self._count("shifts", no_belief_shift=round.no_belief_shift)
        for answer in (*round.answers, *(round.implied or ())):
            self._count(
                "replies", doubtful=f"read as {answer.outcome}" if answer.doubtful else None
            )
        for answer in round.answers:
            if answer.outcome != "abstained":
                why = answer.no_confidence or "no reason was recorded"
                self._count("answers", no_confidence=why if answer.confidence is None else None)

    def _count(self, sort: str, **mishaps: str | None) -> None:
        self.totals[sort] += 1
        for mishap, reason in mishaps.items():
            if reason:
                self.reasons[mishap][reason] += 1


class Run:
    def __init__(
        self, folder: RunFolder, experiment: Experiment, advance: Advance = uncounted
    ) -> None:
        """`advance` is told of each round that has been read."""
        self.folder, self.manifest, self.config = folder, folder.manifest, experiment.config
        self.model = words.model_name(self.manifest.subject)
        self.is_stub = self.manifest.subject == "stub"
        self.framings, self.source = experiment.framings, source_of(folder)
        self.cells = read_cells(folder, self.source)
        self.facts = list(folder.read(Fact))
        chains = folder.read(Chain)
        chains = map(without_confidence, chains) if self.manifest.is_foreign else chains
        self.chains = {chain.id: chain for chain in chains}
        self.hops = {hop.fact: hop for chain in self.chains.values() for hop in chain.hops}
        self.census = Census(folder, self.facts, self.chains, advance)
        self.lead = find_lead(folder, self.cells, self.source)
        self.instructions = instructions_of(folder, experiment, self.lead)
        met = {factor.name: list(levels) for factor, levels in self.census.levels.items()}
        self.defaults = default_levels(self.config.probe.defaults, met.__getitem__)
        self._lack = cache(self._find_lack)

    def made_here(self, stage: str) -> bool:
        """Whether the config says how this stage's records came about."""
        finished = self.manifest.stages.get(stage)
        return finished is not None and not finished.supplied

    def counts(self, round: Round) -> bool:
        """Whether its chain is among those that the report is of."""
        return not self.cells.known or round.chain in self.census.known

    def gaps(self, *needs: Need) -> list[str]:
        """Why each unmet need is unmet."""
        lacks = [lack for need in needs if (lack := self._lack(need))]
        return lacks and (none_known(self.cells) or lacks)

    def _find_lack(self, need: Need) -> str | None:
        cells = self.cells
        match need:
            case "graph" if not self.facts:
                return "This run has no knowledge graph."
            case "multi-hop" | "multi-dependent" | "ablation" if not cells.structures(need):
                shape = {"multi-hop": "N-hop", "multi-dependent": "A-B-C", "ablation": "N-to-2"}
                return f"No {shape[need]} chain met a sentence distractor (see chains.counts)."
            case "paragraphs" if not cells.where(format="paragraph"):
                return "No paragraph was shown (see distractors.formats)."
            case "confidence" if not cells.where(metric="confidence"):
                return f"No answer has a confidence{self._because('no_confidence')}."
            case "prior" if self.manifest.is_foreign:
                return "The chains are another model's, so how sure this one was is not known."
            case "prior" if all(
                hop.confidence is None for chain in self.chains.values() for hop in chain.hops
            ):
                return "The facts of these chains have no confidence from the graph."
            case "control" if not cells.where(factor="control", level="none"):
                return NO_CONTROL
            case "new object" if not any(cells.where(level=method) for method in ADOPTABLE):
                return "No object or indirect distractor was shown (see distractors.methods)."
            case "belief shift" if not cells.where(metric="belief_shift"):
                return f"Belief shift was not measured{self._why_no_belief_shift()}."
            case "framings" if len(self.census.levels[FRAMING]) < 2:
                return "Only one framing was run (see probe.framings)."
        return None

    def _why_no_belief_shift(self) -> str:
        if because := self._because("no_belief_shift"):
            return because
        if not self.config.probe.belief_shift:
            return ": probe.belief_shift is off"
        return "" if self.made_here("probe") else ": the rounds were supplied without it"

    def _because(self, mishap: str) -> str:
        commonest = self.census.reasons[mishap].most_common(1)
        return f": {commonest[0][0].rstrip('.')}" if commonest else ""
