"""The stage: its writers, and what they depend on."""

from collections.abc import AsyncGenerator, Iterator, Mapping
from itertools import product

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.records import Chain, Distractor, Fact
from pkgx.core.usage import Calls
from pkgx.design.factors import KIND
from pkgx.stages import fingerprints
from pkgx.stages.distractors.beliefs import Beliefs
from pkgx.stages.distractors.drafts import Writer
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.llm import LlmWriter
from pkgx.stages.distractors.template import TemplateWriter
from pkgx.stages.distractors.writing import make_distractors, targets
from pkgx.stages.elicit import Elicitor
from pkgx.stages.forecast import Forecast
from pkgx.stages.stage import Stage, StageRun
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
        elicitor = (
            Elicitor(experiment, run.subject, None, run.open_reader()) if config.model else None
        )
        beliefs = Beliefs(knowledge, elicitor)
        writers: list[Writer] = [TemplateWriter(experiment, knowledge, beliefs)]
        if config.llm_writes and run.assistant:
            writers.insert(0, LlmWriter(experiment, knowledge, beliefs, run.assistant))
        chains = list(run.folder.read(Chain))
        async for distractor in make_distractors(
            chains, config.distractors, writers, run.is_warming_up
        ):
            yield distractor

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        return (
            fingerprints.of_section("distractors", config.distractors, exclude={"writer"})
            | {"distractors.writer": "llm" if config.llm_writes else "template"}
            | fingerprints.of_rules(experiment)
            | fingerprints.of_eliciting(experiment)
            | fingerprints.of_prompts(experiment, "paragraphs")
            | fingerprints.of_assistant(experiment, config.llm_writes, *_WRITING_PROMPTS)
        )

    def roles(self, config: Config) -> list[str]:
        return ["subject"] * bool(config.model) + ["assistant"] * config.llm_writes

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        experiment, config = forecast.experiment, forecast.experiment.config
        writers = [TemplateWriter.calls] + [LlmWriter.calls] * config.llm_writes
        for chain, count in forecast.chains():
            for target, calls_of in product(targets([chain], config.distractors), writers):
                yield from (calls.times(count) for calls in calls_of(target, experiment))

    def counts(self, record: Distractor) -> Mapping[str, int]:
        return {"dropped": not record.usable, "fallbacks": bool(record.fallback)}
