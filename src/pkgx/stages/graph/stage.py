"""build-pkg: draw the model's parametric knowledge graph, or screen a user's facts."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterator, Mapping
from pathlib import Path

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.files import file_digest
from pkgx.core.ids import digest
from pkgx.core.records import Fact
from pkgx.core.usage import Calls
from pkgx.importers.facts import FactsTable, load_facts, summary_of
from pkgx.judge.outcomes import Judge
from pkgx.models.assistant import TRIES, Assistant
from pkgx.models.protocol import Model
from pkgx.stages import judge_checks, stage
from pkgx.stages.graph.elicit import FURTHER_SAMPLES, Elicitor, eliciting_calls
from pkgx.stages.graph.growth import build_graphs, screen_facts
from pkgx.stages.stage import Forecast, Stage, StageRun
from pkgx.store.manifest import Fingerprint

_LIKELY_QUESTIONS = 2  # for each entity of a graph, since most entities are never asked about


class BuildGraphs(Stage):
    name = "build-pkg"
    writes = Fact
    section = "graph."

    async def produce(self, run: StageRun) -> AsyncGenerator[Fact, None]:
        experiment, settings = run.experiment, run.experiment.config.graph
        table = load_facts(experiment.config) if settings.facts else FactsTable([], [])
        given = table.facts
        run.result.notes += table.notes
        judge_checks.check_asking(
            experiment, (one.question for one in given or experiment.rules.rules)
        )
        if settings.facts and not settings.screen:
            for fact in given:
                yield fact
            return
        judge, is_warming_up = run.judge, run.is_warming_up
        if given:
            stream = screen_facts(experiment, given, run.subject, judge, is_warming_up)
        else:
            stream = build_graphs(experiment, run.subject, run.assistant, judge, is_warming_up)
        held, truths = Counter[str](), Counter[str | None]()
        async for fact in stream:
            held.update([fact.question] * fact.held)
            truths[fact.truth] += 1
            yield fact
        if given:
            run.result.notes += _about_table(len(held), truths, experiment.config)
        elif held.total() > len(held):
            run.result.notes.append(f"The graphs overlap, and hold {len(held):,} distinct facts.")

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
        asked = max(sum(graph.companions if one.companion else 1 for one in own) for own in by_type)
        likely = entities * min(asked, _LIKELY_QUESTIONS)
        yield from _asking(experiment, entities * asked, likely)
        if experiment.config.assistant:
            # It may settle each question's samples, and choose each pivot rule's companions.
            pivots = max(sum(bool(rule.companion) for rule in own) for own in by_type)
            at_most = entities * (asked + pivots) * TRIES
            yield Calls("assistant", at_most, likely / 2, experiment.prompts.agree.typical_tokens)

    def counts(self, record: Fact) -> Mapping[str, int]:
        return {"held" if record.held else "rejected": 1}


def elicitor_for(
    experiment: Experiment,
    model: Model,
    assistant: Assistant | None = None,
    judge: Judge | None = None,
) -> Elicitor:
    return Elicitor(experiment, model, assistant, judge)


def draw_graphs(
    experiment: Experiment, model: Model, assistant: Assistant | None = None
) -> AsyncGenerator[Fact, None]:
    return build_graphs(experiment, model, assistant)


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


def _about_table(held: int, truths: Counter[str | None], config: Config) -> Iterator[str]:
    yield f"The model holds {held} of the {truths.total()} facts given."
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
