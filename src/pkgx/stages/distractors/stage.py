"""The stage: its writers, and what they depend on."""

from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from itertools import product

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config, DistractorSettings
from pkgx.core.records import Chain, Distractor, Fact
from pkgx.core.usage import Calls
from pkgx.design.factors import KIND
from pkgx.stages import stage
from pkgx.stages.distractors.beliefs import Beliefs
from pkgx.stages.distractors.drafts import Writer
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.llm import LlmWriter
from pkgx.stages.distractors.table import TableWriter
from pkgx.stages.distractors.template import TemplateWriter
from pkgx.stages.distractors.writing import make_distractors, targets
from pkgx.stages.graph.elicit import Elicitor
from pkgx.stages.stage import Forecast, Stage, StageRun
from pkgx.store.manifest import Fingerprint

_WRITING_PROMPTS = (*(kind.replace("-", "_") for kind in KIND.levels), "paragraph")


class MakeDistractors(Stage):
    name = "make-ekds"
    reads = (Fact, Chain)
    writes = Distractor
    section = "distractors."

    async def produce(self, run: StageRun) -> AsyncGenerator[Distractor, None]:
        experiment, config = run.experiment, run.experiment.config
        knowledge = Knowledge(run.folder.read(Fact), experiment.rules, experiment.language)
        elicitor = Elicitor(experiment, run.subject, None, run.judge) if config.model else None
        beliefs = Beliefs(knowledge, elicitor)
        writers: list[Writer] = [TemplateWriter(experiment, knowledge, beliefs)]
        if config.llm_writes and run.assistant:
            writers.insert(0, LlmWriter(experiment, knowledge, beliefs, run.assistant))
        chains = list(run.folder.read(Chain))
        run.result.notes += _unused(chains, config.distractors)
        async for distractor in make_distractors(
            chains, config.distractors, writers, run.is_warming_up, TableWriter(knowledge)
        ):
            yield distractor

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        return (
            stage.of_section("distractors", config.distractors, exclude={"writer"})
            | {"distractors.writer": "llm" if config.llm_writes else "template"}
            | stage.of_rules(experiment)
            | stage.of_eliciting(experiment)
            | stage.of_prompts(experiment, "paragraphs")
            | stage.of_assistant(experiment, config.llm_writes, *_WRITING_PROMPTS)
        )

    def roles(self, config: Config) -> list[str]:
        return ["subject"] * bool(config.model) + ["assistant"] * (
            config.llm_writes or config.llm_judges
        )

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        experiment, config = forecast.experiment, forecast.experiment.config
        writers = [TemplateWriter.calls] + [LlmWriter.calls] * config.llm_writes
        for chain, count in forecast.chains():
            for target, calls_of in product(targets([chain], config.distractors), writers):
                yield from (calls.times(count) for calls in calls_of(target, experiment))

    def counts(self, record: Distractor) -> Mapping[str, int]:
        return {"dropped": not record.usable, "fallbacks": bool(record.fallback)}


def write_distractors(
    experiment: Experiment, facts: Sequence[Fact], chains: Sequence[Chain]
) -> AsyncGenerator[Distractor, None]:
    knowledge = Knowledge(facts, experiment.rules, experiment.language)
    writer = TemplateWriter(experiment, knowledge, Beliefs(knowledge, None))
    settings = experiment.config.distractors
    return make_distractors(chains, settings, [writer], table=TableWriter(knowledge))


def _unused(chains: Sequence[Chain], settings: DistractorSettings) -> Iterator[str]:
    """What a table gives, but the settings leave out."""
    rows = [row for chain in chains for hop in chain.hops for row in hop.given or ()]
    has_kind = "object" in settings.methods and "match" in settings.degrees
    if not has_kind and any(row.new_object or row.distractor_passage for row in rows):
        yield (
            "The table's own distractors are of the method `object` and the degree `match`, which "
            "distractors.methods or distractors.degrees leaves out."
        )
    has_format = any("paragraph" in settings.formats_for(one.structure) for one in chains)
    passages = (
        (one.distractor_passage, one.supporting_passage, one.irrelevant_passage) for one in rows
    )
    if not has_format and any(map(any, passages)):
        yield "The table's own passages are not shown. Add `paragraph` to distractors.formats."
