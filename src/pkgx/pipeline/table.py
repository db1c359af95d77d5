"""The six stages: what each reads, writes and depends on."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.records import Chain, Distractor, Fact, Record, Round, Score
from pkgx.pipeline import fingerprints, producers
from pkgx.pipeline.context import Context
from pkgx.store.manifest import Fingerprint


@dataclass(frozen=True)
class Stage:
    name: str
    reads: tuple[type[Record], ...]
    writes: type[Record] | None  # the report is no JSONL file
    settings: Callable[[Experiment], Fingerprint]
    produce: Callable[[Context], AsyncGenerator[Record, None]] | None
    roles: Callable[[Config], list[str]] = lambda config: []  # the models that it may ask
    section: str = ""  # how the keys of its own settings start
    is_derived: bool = False  # cheap and never supplied: it just reruns


STAGES = (
    Stage(
        "build-pkg",
        reads=(),
        writes=Fact,
        settings=fingerprints.of_graphs,
        produce=producers.graphs,
        roles=producers.graph_roles,
        section="graph.",
    ),
    Stage(
        "extract-chains",
        reads=(Fact,),
        writes=Chain,
        settings=fingerprints.of_chains,
        produce=producers.chains,
        section="chains.",
    ),
    Stage(
        "make-ekds",
        reads=(Fact, Chain),
        writes=Distractor,
        settings=fingerprints.of_distractors,
        produce=producers.distractors,
        roles=producers.distractor_roles,
        section="distractors.",
    ),
    Stage(
        "probe",
        reads=(Chain, Distractor),
        writes=Round,
        settings=fingerprints.of_probes,
        produce=producers.probes,
        roles=producers.probe_roles,
    ),
    Stage(
        "score",
        reads=(Fact, Chain, Round),
        writes=Score,
        settings=fingerprints.of_scores,
        produce=producers.scores,
        is_derived=True,
    ),
    Stage(
        "report",
        reads=(Fact, Chain, Distractor, Round, Score),
        writes=None,
        settings=fingerprints.of_report,
        produce=None,
        is_derived=True,
    ),
)
BY_NAME = {stage.name: stage for stage in STAGES}
WRITER_OF = {stage.writes: stage for stage in STAGES if stage.writes}
