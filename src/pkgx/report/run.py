"""What the report knows of a run: its estimates, its records, and what it lacks."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Literal

from pkgx.config.experiment import Experiment
from pkgx.core.progress import Advance, uncounted
from pkgx.core.records import Chain, Distractor, Fact, Round, Score
from pkgx.design.factors import CONTROL, WORDING, default_levels
from pkgx.design.metrics import ADOPTABLE
from pkgx.design.scored import ScoredRound, without_confidence
from pkgx.models.protocol import takes_documents
from pkgx.report import words
from pkgx.report.attacks import Attacks
from pkgx.report.cells import Cells
from pkgx.report.census import Census, Outline
from pkgx.report.lead import Lead, is_counted_in
from pkgx.report.source import control_labels, source_of
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished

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
]


class Run:
    def __init__(
        self, folder: RunFolder, experiment: Experiment, advance: Advance = uncounted
    ) -> None:
        """`advance` is told of each round that has been read."""
        self.folder, self.manifest = folder, folder.manifest
        self.experiment, self.config = experiment, experiment.config
        self.probed = self.manifest.stages.get("probe", Finished())
        self.model = words.model_name(self.manifest.subject)
        self.is_stub = self.manifest.subject == "stub"
        self.source = source_of(folder)
        self.cells = Cells.to_report(folder.read(Score), control_labels(folder))
        self.builds_own_prompt = takes_documents(self.probed.models.get("subject", {}))

        self.facts = list(folder.read(Fact))
        chains = folder.read(Chain)
        chains = map(without_confidence, chains) if self.manifest.is_foreign else chains
        self.chains = {chain.id: chain for chain in chains}
        self.items = [chain.item for chain in self.chains.values() if chain.item]
        self.unit = "item" if self.items else "chain"
        self.hops = {hop.fact: hop for chain in self.chains.values() for hop in chain.hops}
        # The page holds this many rounds anyway, so they need be read only once.
        is_small = self.probed.records <= self.config.report.max_rounds
        self._kept = list(self._read_rounds(advance)) if is_small else None
        rounds = self._kept or self._read_rounds(advance)
        self.census = Census(self.facts, folder.read(Distractor), rounds, self.probed.openings)

        met = {factor.name: levels for factor, levels in self.census.levels.items()}
        self.defaults = default_levels(self.config.probe.defaults, met.__getitem__)
        self._lack = cache(self._find_lack)

    def rounds(self) -> Iterator[ScoredRound]:
        """In the order stored. For a large run this is slow, and `outlines` is not."""
        return iter(self._kept) if self._kept else self._read_rounds(uncounted)

    def round_of(self, outline: Outline) -> ScoredRound:
        return next(islice(self.rounds(), outline.serial, None))

    def _read_rounds(self, advance: Advance) -> Iterator[ScoredRound]:
        for round in self.folder.read(Round):
            advance(1)
            yield ScoredRound(round, self.chains.get(round.chain))

    @cached_property
    def outlines(self) -> list[Outline]:
        """Of the rounds whose chains the report is of."""
        outlines = self.census.outlines
        if not self.cells.known:
            return outlines
        return [outline for outline in outlines if outline.chain in self.census.known]

    @cached_property
    def attacks(self) -> Attacks:
        return Attacks(self.cells, self.defaults, self.outlines)

    @cached_property
    def lead(self) -> Lead | None:
        if not self.cells.lead or not (kept := self.cells[self.cells.lead]):
            return None
        for outline in self.census.outlines:
            if is_counted_in(kept, outline, self.defaults):
                return Lead(self.cells, kept, self.round_of(outline).round, self.source)
        return None

    @cached_property
    def wordings(self) -> list[str]:
        """Those that its rounds were asked in. Imported rounds and those of pkgx 0.1 name none."""
        met = (outline.levels[WORDING.name] for outline in self.census.outlines)
        return list(filter(None, dict.fromkeys(met)))

    @property
    def crosses_wordings(self) -> bool:
        return self.config.probe.cross_wordings and len(self.wordings) > 1

    @property
    def knows_too_few(self) -> bool:
        """Whether the separate draw left too few chains for an interval."""
        known = self.cells.known
        if not (known and self.cells.lead) or known.passed == known.asked:
            return False
        return self.lead is None or self.lead.kept.ci_low is None

    @property
    def default_levels(self) -> str:
        """As in "protocol hop-by-hop, context single", for the factors that left their baseline."""
        return ", ".join(
            f"{factor.label.lower()} {self.defaults[factor.name]}"
            for factor, met in self.census.levels.items()
            if set(met) - {factor.baseline}
        )

    def made_here(self, stage: str) -> bool:
        """Whether the config says how this stage's records came about."""
        finished = self.manifest.stages.get(stage)
        return finished is not None and not finished.supplied

    def gaps(self, *needs: Need) -> list[str]:
        """Why each unmet need is unmet."""
        return self.why_lacking(*filter(None, map(self._lack, needs)))

    def why_lacking(self, *reasons: str) -> list[str]:
        """A model that knows no chain is why the report lacks whatever it lacks."""
        if reasons and self.cells.known and not self.cells.known.passed:
            return ["The model got no chain right in the separate draw."]
        return list(reasons)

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
            case "control" if not cells.where(factor=CONTROL.name, level="none"):
                return "No chain was asked without a passage, so the effect is unknown."
            case "new object" if not any(cells.where(level=method) for method in ADOPTABLE):
                return "No object or indirect distractor was shown (see distractors.methods)."
            case "belief shift" if not cells.where(metric="belief_shift"):
                return f"Belief shift was not measured{self._why_no_belief_shift()}."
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
