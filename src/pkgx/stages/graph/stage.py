"""build-pkg: draw the model's parametric knowledge graph, or screen a user's facts."""

from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from pathlib import Path

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.concurrency import in_order
from pkgx.core.files import file_digest
from pkgx.core.ids import digest
from pkgx.core.progress import progress
from pkgx.core.records import Fact
from pkgx.core.usage import Calls
from pkgx.design.prompts import Task
from pkgx.importers.table import load_facts, summary_of
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import TRIES, Assistant
from pkgx.models.protocol import Model, takes_documents
from pkgx.stages import judge_checks, stage
from pkgx.stages.graph.elicit import FURTHER_SAMPLES, Elicitor, ElicitSettings
from pkgx.stages.graph.growth import grow_graphs
from pkgx.stages.stage import Forecast, Stage, StageRun
from pkgx.store.manifest import Fingerprint

_LIKELY_QUESTIONS = 2  # for each entity of a graph, since most entities are never asked about
_QUESTION_ALONE = Task(instructions="", turn="{question}")


class BuildGraphs(Stage):
    name = "build-pkg"
    writes = Fact
    section = "graph."

    def produce(self, run: StageRun) -> AsyncGenerator[Fact, None]:
        return _from_table(run) if run.experiment.config.graph.facts else _from_roots(run)

    def settings(self, experiment: Experiment) -> Fingerprint:
        config, graph = experiment.config, experiment.config.graph
        eliciting = stage.of_eliciting(experiment)
        if config.measures_agreement:
            eliciting["further samples for chains.min_confidence"] = FURTHER_SAMPLES
        if graph.facts:
            facts = _digest_of_table(graph.facts, experiment)
            given: Fingerprint = {"facts file": facts, "graph.screen": graph.screen}
            return given | (eliciting if graph.screen else {})
        return (
            stage.of_section("graph", graph, exclude={"facts", "screen"})
            | {"facts file": None}
            | stage.of_rules(experiment)
            | eliciting
            | stage.of_assistant(experiment, bool(config.assistant), "agree", "companions")
        )

    def roles(self, config: Config) -> list[str]:
        if config.graph.facts and not config.graph.screen:
            return []
        has_assistant = config.llm_judges if config.graph.facts else config.assistant
        return ["subject", "assistant"] if has_assistant else ["subject"]

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        experiment, graph = forecast.experiment, forecast.experiment.config.graph
        if graph.facts:
            facts = summary_of(experiment.config).facts if graph.screen else 0
            yield from _asking(experiment, facts, facts)
            return
        entities, rules = len(graph.roots) * graph.max_nodes, experiment.rules
        by_type = [rules.about(type) for type in rules.type_names]
        asked = max(
            sum(graph.companions if rule.companion else 1 for rule in own) for own in by_type
        )
        likely = entities * min(asked, _LIKELY_QUESTIONS)
        yield from _asking(experiment, entities * asked, likely)
        if experiment.config.assistant:
            # It may settle each question's samples, and choose each pivot rule's companions.
            pivots = max(sum(bool(rule.companion) for rule in own) for own in by_type)
            at_most = entities * (asked + pivots) * TRIES
            yield Calls("assistant", at_most, likely / 2, experiment.prompts.agree.typical_tokens)

    def counts(self, record: Fact) -> Mapping[str, int]:
        return {"held" if record.held else "rejected": 1}


async def _from_roots(run: StageRun) -> AsyncGenerator[Fact, None]:
    experiment, held = run.experiment, Counter[str]()
    judge_checks.check_asking(experiment, (rule.question for rule in experiment.rules.rules))
    judge = run.judge
    async for fact in draw_graphs(experiment, run.subject, run.assistant, judge, run.is_warming_up):
        if fact.held:
            held[fact.question] += 1
        yield fact
    if held.total() > len(held):
        run.result.notes.append(f"The graphs overlap, and hold {len(held):,} distinct facts.")


async def _from_table(run: StageRun) -> AsyncGenerator[Fact, None]:
    """A user's facts. If they are screened, those that the model does not hold are rejected."""
    config, table = run.experiment.config, load_facts(run.experiment.config)
    run.result.notes += table.notes
    judge_checks.check_asking(run.experiment, (fact.question for fact in table.facts))
    if not config.graph.screen:
        for fact in table.facts:
            yield fact
        return
    elicitor = elicitor_for(run.experiment, run.subject, None, run.judge)

    async def screened(fact: Fact) -> Fact:
        return await elicitor.with_agreement(await elicitor.screen(fact))

    held, truths = set(), Counter[str | None]()
    with progress("build-pkg", len(table.facts), "facts", run.is_warming_up) as advance:
        async for fact in in_order(map(screened, table.facts), elicitor.capacity, advance):
            if fact.held:
                held.add(fact.question)
            truths[fact.truth] += 1
            yield fact
    has_paraphrases = any(fact.paraphrase_of for fact in table.facts)
    given = "questions given, paraphrases included" if has_paraphrases else "facts given"
    run.result.notes.append(f"The model holds {len(held)} of the {truths.total()} {given}.")
    run.result.notes += _about_unheld(truths, config)


async def draw_graphs(
    experiment: Experiment,
    model: Model,
    assistant: Assistant | None = None,
    judge: Judge | None = None,
    is_warming_up: Callable[[], bool] = lambda: False,
) -> AsyncGenerator[Fact, None]:
    settings, rules, seed = experiment.config.graph, experiment.rules, experiment.config.seed
    elicitor = elicitor_for(experiment, model, assistant, judge)
    total = len(settings.roots) * settings.max_nodes
    with progress("build-pkg", total, "entities", is_warming_up) as advance:
        async for fact in grow_graphs(settings, rules, seed, elicitor, assistant, advance):
            yield fact


def elicitor_for(
    experiment: Experiment,
    model: Model,
    assistant: Assistant | None = None,
    judge: Judge | None = None,
) -> Elicitor:
    """With no `judge`, the rules alone read the replies."""
    config = experiment.config
    settings = ElicitSettings(
        prompt=_QUESTION_ALONE if takes_documents(model.identity) else experiment.prompts.elicit,
        temperatures=config.graph.temperatures,
        max_tokens=config.graph.max_tokens,
        seed=config.seed,
        is_tempered=config.probe.confidence == "tempered",
        needs_confidence=config.chains.min_confidence > 0,
    )
    judge = judge or Judge(language=experiment.language)
    return Elicitor(settings, experiment.rules, model, assistant, judge)


def eliciting_calls(experiment: Experiment, at_most: int, likely: float) -> Iterator[Calls]:
    """The calls behind this many questions."""
    samples, prompts = len(experiment.config.graph.temperatures), experiment.prompts
    yield Calls("subject", at_most, likely, prompts.elicit.typical_tokens).times(samples)
    if experiment.config.llm_judges:  # it reads the wordy replies
        yield Calls("assistant", at_most * TRIES, 0, prompts.extract.typical_tokens).times(samples)


def _digest_of_table(path: Path, experiment: Experiment) -> str:
    """Of its facts, however the file is saved. A file that was parsed before is only hashed."""
    config, known = experiment.config, experiment.table_digests
    contents = file_digest(path) if path.is_file() else None
    reading = (path.suffix.lower(), config.table.model_dump_json(), config.articles, __version__)
    if (key := digest(contents, reading)) not in known:
        known[key] = summary_of(config).digest
    return known[key]


def _asking(experiment: Experiment, at_most: int, likely: float) -> Iterator[Calls]:
    for calls in eliciting_calls(experiment, at_most, likely):
        yield calls
        if experiment.config.chains.min_confidence:  # most models give a confidence, and need none
            each = calls.at_most // len(experiment.config.graph.temperatures)
            yield calls._replace(at_most=each * FURTHER_SAMPLES, likely=0)


def _about_unheld(truths: Counter[str | None], config: Config) -> Iterator[str]:
    if config.model and config.model.name == "stub":
        yield (
            "The stub answers from a made-up world, so it holds a real fact only by chance. For a "
            "smoke run on your table, set graph.screen=false."
        )
    elif truths["wrong"] or truths["none"]:
        yield (
            f"It has a wrong belief about {truths['wrong']}, and none about {truths['none']}. "
            "chains.counts.wrong-belief and chains.counts.no-belief say how many of those to probe."
        )
