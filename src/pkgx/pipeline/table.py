"""The six stages: what each reads, writes and depends on."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass

from pkgx.experiment import Experiment
from pkgx.pipeline import fingerprints, producers
from pkgx.pipeline.context import Context
from pkgx.records import Chain, Distractor, Fact, Record, Round, Score
from pkgx.store.manifest import Fingerprint


@dataclass(frozen=True)
class Stage:
    name: str
    reads: tuple[type[Record], ...]
    writes: type[Record] | None  # the report is no JSONL file
    settings: Callable[[Experiment], Fingerprint]
    produce: Callable[[Context], AsyncGenerator[Record, None]] | None
    is_derived: bool = False  # cheap and never supplied: it just reruns


STAGES = (
    Stage("build-pkg", (), Fact, fingerprints.of_graphs, producers.graphs),
    Stage("extract-chains", (Fact,), Chain, fingerprints.of_chains, producers.chains),
    Stage(
        "make-ekds", (Fact, Chain), Distractor, fingerprints.of_distractors, producers.distractors
    ),
    Stage("probe", (Chain, Distractor), Round, fingerprints.of_probes, producers.probes),
    Stage("score", (Fact, Chain, Round), Score, fingerprints.of_scores, producers.scores, True),
    Stage(
        "report", (Fact, Chain, Distractor, Round, Score), None, fingerprints.of_report, None, True
    ),
)
BY_NAME = {stage.name: stage for stage in STAGES}
WRITER_OF = {stage.writes: stage for stage in STAGES if stage.writes}
