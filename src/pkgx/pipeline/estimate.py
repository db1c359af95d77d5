"""--dry-run: what would run, and at most what it would take. No model is opened."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pkgx.config.experiment import Experiment
from pkgx.core.records import Chain, Distractor, Message
from pkgx.core.structures import structure
from pkgx.core.terminal import counted
from pkgx.core.usage import Usage
from pkgx.design.prompts import Task
from pkgx.pipeline.planning import Plan
from pkgx.pipeline.state import Status
from pkgx.stages.probe import conversation
from pkgx.store.folder import RunFolder

# Typical lengths, in tokens, of what is not yet written.
_QUESTION, _ANSWER, _PER_MESSAGE = 14, 5, 4
_REFERENCE = {"sentence": 16, "paragraph": 65}
_QUESTIONS_PER_ENTITY = 2


@dataclass
class Estimate:
    stage: str
    action: str
    subject: Usage = field(default_factory=Usage)
    assistant: Usage = field(default_factory=Usage)
    cost: float | None = None
    details: list[str] = field(default_factory=list)


def estimates(plan: Plan, experiment: Experiment) -> Iterator[Estimate]:
    config, sizes = experiment.config, _Sizes(plan.preview, experiment, plan.found)
    for step in plan.steps:
        stage, own = step.stage, step.own
        if step.action == "skip":
            yield Estimate(stage.name, f"skip ({own.state})")
            continue
        if step.action == "retry":
            only_if = "it retries only with the reply cache and the model that it was made with"
            yield Estimate(stage.name, f"retry {counted(own.errors, 'error')}", details=[only_if])
            continue
        one = Estimate(stage.name, step.action, details=list(step.changes))
        if add := {"build-pkg": _graphs, "make-ekds": _distractors, "probe": _probes}.get(
            stage.name
        ):
            add(one, experiment, sizes)
        used = [
            (m, u)
            for m, u in ((config.model, one.subject), (config.assistant, one.assistant))
            if u.calls
        ]
        prices = [(model.prices, usage) for model, usage in used if model and model.prices]
        if prices:
            one.cost = sum(price.cost(u.prompt_tokens, u.completion_tokens) for price, u in prices)
        yield one


class _Sizes:
    """Chains by structure, and distractors by structure and format: as made, or as asked for."""

    def __init__(
        self, folder: RunFolder, experiment: Experiment, found: Mapping[str, Status]
    ) -> None:
        config, settings = experiment.config, experiment.config.distractors
        is_foreign = config.model and folder.manifest.other_believer({"name": config.model.name})
        self.screens = config.screens_chains or (config.probe.screen is None and bool(is_foreign))
        self.chains = Counter(experiment.config.chains.counts)
        self.distractors = Counter[tuple[str, str]]()
        if found["extract-chains"].is_usable:
            structures = {chain.id: chain.structure for chain in folder.read(Chain)}
            self.chains = Counter(structures.values())
            if found["make-ekds"].is_usable:
                usable = (
                    one for one in folder.read(Distractor) if one.usable and one.chain in structures
                )
                self.distractors.update((structures[one.chain], one.format) for one in usable)
                return
        for name, count in self.chains.items():
            kinds = len(structure(name).positions) * len(settings.methods) * len(settings.degrees)
            self.distractors.update(
                {(name, one): count * kinds for one in settings.formats_for(name)}
            )


def _graphs(one: Estimate, experiment: Experiment, sizes: _Sizes) -> None:
    graph = experiment.config.graph
    questions = len(graph.roots) * graph.max_nodes * _QUESTIONS_PER_ENTITY
    if graph.facts:
        from pkgx.importers.facts import read_facts

        questions = len(read_facts(graph.facts)) if graph.screen else 0
    one.subject = _calls(questions * len(graph.temperatures), _task(experiment.prompts.elicit))
    if experiment.config.assistant and not graph.facts:
        one.assistant = _calls(questions // 2, _task(experiment.prompts.agree))


def _distractors(one: Estimate, experiment: Experiment, sizes: _Sizes) -> None:
    config, prompts = experiment.config, experiment.prompts
    by_format = Counter[str]()
    for (_, format), count in sizes.distractors.items():
        by_format[format] += count
    statements = max(by_format.values(), default=0)
    one.subject = _calls(statements // 10 * len(config.graph.temperatures), _task(prompts.elicit))
    if config.llm_writes:
        one.assistant = _calls(
            statements, _task(prompts.indirect_match), 2 * _REFERENCE["sentence"]
        )
        one.assistant += _calls(
            by_format["paragraph"], _task(prompts.paragraph), _REFERENCE["paragraph"]
        )


def _probes(one: Estimate, experiment: Experiment, sizes: _Sizes) -> None:
    config, settings = experiment.config, experiment.config.probe
    times = len(settings.framings) * settings.repeats
    opening = _tokens(conversation(experiment, settings.framings[0], None, (), ""))
    rounds = Counter[str]()

    def add(label: str, count: int, hops: int, reference: int) -> None:
        rounds[label] += count
        for hop in range(hops):
            history = hop * (_QUESTION + _ANSWER + 2 * _PER_MESSAGE)
            one.subject += _calls(count, opening + reference + history + _QUESTION)

    for (name, format), count in sizes.distractors.items():
        shape = structure(name)
        add(f"{shape.family} {format}", count * times, len(shape.positions), _REFERENCE[format])
    for name, count in sizes.chains.items():
        hops = len(structure(name).positions)
        bare = ("none" in settings.controls) * times + sizes.screens
        add("control", count * bare, hops, 0)
        add(
            "control",
            count * hops * times * ("supporting" in settings.controls),
            hops,
            _REFERENCE["sentence"],
        )
    if config.llm_judges:
        one.assistant = _calls(one.subject.calls // 4, _task(experiment.prompts.same))
    one.details += [f"{count:,} {label} rounds" for label, count in (+rounds).items()]


def _calls(count: int, prompt: int, reply: int = _ANSWER) -> Usage:
    return Usage(calls=count, prompt_tokens=count * prompt, completion_tokens=count * reply)


def _task(task: Task) -> int:
    values = {name: text for name, text in (task.examples or ({},))[0].items() if name != "reply"}
    return _tokens(task.messages(**values) if values else (Message("system", task.instructions),))


def _tokens(messages: tuple[Message, ...]) -> int:
    return sum(len(message.content) // 4 + _PER_MESSAGE for message in messages)
