"""Each stage's wiring: which artifacts and models go into its function."""

from collections.abc import AsyncGenerator, Iterator
from typing import cast

from pkgx.config.settings import Config
from pkgx.core.errors import InputError, RunError
from pkgx.core.records import Chain, Distractor, Fact, Round, Score
from pkgx.core.terminal import progress
from pkgx.importers.facts import read_facts
from pkgx.judge.outcomes import Judge
from pkgx.pipeline.context import Context
from pkgx.stages.chains import extract_chains
from pkgx.stages.conditions import Grid
from pkgx.stages.distractors import make_distractors
from pkgx.stages.distractors.beliefs import Beliefs
from pkgx.stages.distractors.drafts import Writer
from pkgx.stages.distractors.knowledge import Knowledge
from pkgx.stages.distractors.llm import LlmWriter
from pkgx.stages.distractors.template import TemplateWriter
from pkgx.stages.elicit import Elicitor
from pkgx.stages.graph import build_graphs, screen_facts
from pkgx.stages.probe import Prober
from pkgx.store.manifest import Finished, Identity


def graph_roles(config: Config) -> list[str]:
    if config.graph.facts:
        return ["subject"] * config.graph.screen
    return ["subject"] + ["assistant"] * bool(config.assistant)


async def graphs(context: Context) -> AsyncGenerator[Fact, None]:
    experiment, settings = context.experiment, context.experiment.config.graph
    if settings.facts is None:
        async for fact in build_graphs(experiment, context.subject, context.assistant):
            yield fact
    elif settings.screen:
        given, held = read_facts(settings.facts), 0
        async for fact in screen_facts(experiment, given, context.subject):
            held += fact.held
            yield fact
        context.result.notes.append(f"The model holds {held} of the {len(given)} facts given.")
    else:
        for fact in read_facts(settings.facts):
            yield fact


async def chains(context: Context) -> AsyncGenerator[Chain, None]:
    config, facts = context.experiment.config, list(context.folder.read(Fact))
    found = list(extract_chains(facts, config.chains, config.seed, context.result.notes))
    if not found:
        raise RunError(
            f"the graphs' {sum(fact.held for fact in facts)} facts form none of the chains in "
            "chains.counts. Grow the graphs, or ask for shorter chains: "
            "--set 'chains.counts={1-hop: 50}'. graphs.jsonl says why questions were rejected."
        )
    graphs = context.folder.manifest.stages.get("build-pkg", Finished())
    context.result.beliefs_of = graphs.models.get("subject")
    context.result.presumed_model = graphs.presumed_model
    for chain in found:
        yield chain


def distractor_roles(config: Config) -> list[str]:
    return ["subject"] * bool(config.model) + ["assistant"] * config.llm_writes


async def distractors(context: Context) -> AsyncGenerator[Distractor, None]:
    experiment, config = context.experiment, context.experiment.config
    knowledge = Knowledge(context.folder.read(Fact), experiment.rules)
    beliefs = Beliefs(
        knowledge, Elicitor(experiment, context.subject, None) if config.model else None
    )
    writers: list[Writer] = [TemplateWriter(experiment, knowledge, beliefs)]
    if config.llm_writes and context.assistant:
        writers.insert(0, LlmWriter(experiment, knowledge, beliefs, context.assistant))
    async for one in make_distractors(
        list(context.folder.read(Chain)), config.distractors, writers
    ):
        yield one


def probe_roles(config: Config) -> list[str]:
    return ["subject"] + ["assistant"] * config.llm_judges


async def probes(context: Context) -> AsyncGenerator[Round, None]:
    experiment, config = context.experiment, context.experiment.config
    subject = cast(Identity, context.subject.identity)
    if config.probe.screen is None and context.folder.manifest.other_believer(subject):
        config = config.model_copy(
            update={"probe": config.probe.model_copy(update={"screen": True})}
        )
    grid = Grid(lambda: context.folder.read(Chain), lambda: context.folder.read(Distractor), config)
    if not grid.size:
        raise RunError("there is no round to ask: no chain has a distractor or a control")
    context.result.notes += grid.notes
    assistant = context.assistant if config.llm_judges else None
    prober = Prober(experiment, context.subject, Judge(assistant), assistant)
    with progress("probe", grid.size, "rounds") as advance:
        async for round in prober.rounds(grid):
            advance()
            yield round


async def scores(context: Context) -> AsyncGenerator[Score, None]:
    from pkgx.scoring import score

    read, framing = context.folder.read, context.experiment.config.probe.framings[0]
    chains = list(read(Chain))
    has_chains = context.folder.artifact(Chain).exists()
    rounds = _of_known(chains, read(Round)) if has_chains else read(Round)
    for cell in score(list(read(Fact)), chains, rounds, framing):
        yield cell


def _of_known(chains: list[Chain], rounds: Iterator[Round]) -> Iterator[Round]:
    """Supplied rounds outlive an edit of their chains, and would still count in most cells."""
    known = {chain.id for chain in chains}
    for round in rounds:
        # An imported round whose chain was never released has neither of these.
        if round.chain not in known and (round.control or round.distractor):
            raise InputError(
                f"probes.jsonl has rounds of the chain {round.chain}, which chains.jsonl lacks. "
                "Remove those rounds too, or ask the chains again with `pkgx probe --force`."
            )
        yield round
