"""The six stages, in order."""

from collections.abc import Iterable

from pkgx.config.settings import Config
from pkgx.core.records import Chain, Distractor, Fact, Record
from pkgx.stages.chains import ExtractChains
from pkgx.stages.distractors.stage import MakeDistractors
from pkgx.stages.graph.stage import BuildGraphs
from pkgx.stages.probe.stage import Probe
from pkgx.stages.report import WriteReport
from pkgx.stages.score import ScoreRounds
from pkgx.stages.stage import Stage
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Finished

STAGES: tuple[Stage, ...] = (
    BuildGraphs(),
    ExtractChains(),
    MakeDistractors(),
    Probe(),
    ScoreRounds(),
    WriteReport(),
)
BY_NAME = {stage.name: stage for stage in STAGES}
WRITER_OF = {stage.writes: stage for stage in STAGES if stage.writes}
STIMULI: tuple[type[Record], ...] = (Fact, Chain, Distractor)  # what one run may lend another


def roles_of(stages: Iterable[Stage], config: Config) -> list[str]:
    """The models that any of these stages may ask."""
    return list(dict.fromkeys(role for stage in stages for role in stage.roles(config)))


def made_by(folder: RunFolder, kind: type[Record]) -> Finished:
    """The manifest's entry for an artifact. It is blank if there is none."""
    return folder.manifest.stages.get(WRITER_OF[kind].name, Finished())


def stimuli_digests(folder: RunFolder) -> list[str]:
    return [made_by(folder, kind).content_digest for kind in STIMULI]
