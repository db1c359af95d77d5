"""The six stages, in order."""

from pkgx.stages.chains import ExtractChains
from pkgx.stages.distractors.stage import MakeDistractors
from pkgx.stages.graph.stage import BuildGraphs
from pkgx.stages.probe.stage import Probe
from pkgx.stages.report import WriteReport
from pkgx.stages.score import ScoreRounds
from pkgx.stages.stage import Stage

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
