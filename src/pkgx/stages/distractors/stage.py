"""make-ekds: write distractors against each hop of each chain."""

from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config, DistractorSettings
from pkgx.core.concurrency import in_order
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Distractor, Fact
from pkgx.core.usage import PASSAGE_TOKENS, Calls
from pkgx.design.factors import KIND
from pkgx.models.assistant import TRIES, Assistant
from pkgx.stages import stage
from pkgx.stages.distractors.drafts import Beliefs, Writer
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.llm import LlmWriter
from pkgx.stages.distractors.targets import Target, targets
from pkgx.stages.distractors.template import TemplateWriter, most_questions
from pkgx.stages.distractors.writers import TableWriter, write
from pkgx.stages.graph.elicit import Elicitor
from pkgx.stages.graph.stage import eliciting_calls, elicitor_for
from pkgx.stages.stage import Forecast, Stage, StageRun
from pkgx.store.manifest import Fingerprint

_WINDOW = 256  # targets being written at once
_WRITING_PROMPTS = (*(kind.replace("-", "_") for kind in KIND.levels), "paragraph")


class MakeDistractors(Stage):
    name = "make-ekds"
    reads = (Fact, Chain)
    writes = Distractor
    section = "distractors."

    def produce(self, run: StageRun) -> AsyncGenerator[Distractor, None]:
        experiment, config = run.experiment, run.experiment.config
        facts, chains = run.folder.read(Fact), list(run.folder.read(Chain))
        elicitor = elicitor_for(experiment, run.subject, None, run.judge) if config.model else None
        assistant = run.assistant if config.llm_writes else None
        run.result.notes += _unused(chains, config.distractors)
        return write_distractors(experiment, facts, chains, elicitor, assistant, run.is_warming_up)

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
        roles = ["subject"] if config.model else []
        return [*roles, "assistant"] if config.llm_writes or config.llm_judges else roles

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        experiment = forecast.experiment
        for chain, count in forecast.chains():
            for target in targets([chain], experiment.config.distractors):
                yield from (calls.times(count) for calls in _calls_for(target, experiment))

    def counts(self, record: Distractor) -> Mapping[str, int]:
        return {"dropped": not record.usable, "fallbacks": bool(record.fallback)}


async def write_distractors(
    experiment: Experiment,
    facts: Iterable[Fact],
    chains: Sequence[Chain],
    elicitor: Elicitor | None = None,
    assistant: Assistant | None = None,
    is_warming_up: Callable[[], bool] = lambda: False,
) -> AsyncGenerator[Distractor, None]:
    """With no `elicitor`, only the graphs say what the subject believes."""
    settings, seed = experiment.config.distractors, experiment.config.seed
    knowledge = Knowledge(facts, experiment.rules, experiment.language)
    beliefs, table = Beliefs(knowledge, elicitor), TableWriter(knowledge)
    writers: list[Writer] = [LlmWriter(assistant, seed, knowledge, beliefs)] if assistant else []
    writers.append(TemplateWriter(experiment.prompts.paragraphs, seed, knowledge, beliefs))
    jobs = (
        write(target, settings.formats_for(target.chain.structure), writers, table)
        for target in targets(chains, settings)
    )
    total = sum(1 for _ in targets(chains, settings))
    with progress("make-ekds", total, "statements", is_warming_up) as advance:
        async for distractors in in_order(jobs, _WINDOW, advance):
            for distractor in distractors:
                yield distractor


def _calls_for(target: Target, experiment: Experiment) -> Iterator[Calls]:
    config, prompts = experiment.config, experiment.prompts
    if target.checks_beliefs:
        questions = most_questions(target, experiment.rules)
        yield from eliciting_calls(experiment, at_most=questions, likely=0.3)
    if not config.llm_writes:
        return
    reply = 2 * PASSAGE_TOKENS["sentence"]
    yield Calls("assistant", TRIES, 1, prompts.indirect_match.typical_tokens, reply)
    if "paragraph" in config.distractors.formats_for(target.chain.structure):
        reply = PASSAGE_TOKENS["paragraph"]
        yield Calls("assistant", TRIES, 1, prompts.paragraph.typical_tokens, reply)
    if target.checks_beliefs:
        yield from eliciting_calls(experiment, at_most=TRIES, likely=0.5)


def _unused(chains: Sequence[Chain], settings: DistractorSettings) -> Iterator[str]:
    """What a table gives, but the settings leave out."""
    rows = [row for chain in chains for hop in chain.hops for row in hop.given or ()]
    has_kind = "object" in settings.methods and "match" in settings.degrees
    if not has_kind and any(row.new_object or row.distractor_passage for row in rows):
        yield (
            "The table's own distractors are of the method `object` and the degree `match`, which "
            "distractors.methods or distractors.degrees leaves out."
        )
    has_format = any("paragraph" in settings.formats_for(chain.structure) for chain in chains)
    passages = (
        (row.distractor_passage, row.supporting_passage, row.irrelevant_passage) for row in rows
    )
    if not has_format and any(map(any, passages)):
        yield "The table's own passages are not shown. Add `paragraph` to distractors.formats."
