"""probe: ask each chain under each of its controls and distractors."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import cast

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError, RunError
from pkgx.core.ids import digest
from pkgx.core.items import Item
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.core.structures import BELIEF_STRUCTURES, structure
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.design.decoders import DECODERS, PLAIN
from pkgx.design.factors import CAD_ALPHA, FACTORS
from pkgx.design.passages import PASSAGES, HeldFact
from pkgx.inputs.validation import suggestion
from pkgx.models.mixers import checked_rule
from pkgx.models.protocol import takes_documents
from pkgx.protocols import PROTOCOLS, protocols_in_use
from pkgx.protocols.prober import Prober, planned_calls
from pkgx.stages import judge_checks, stage
from pkgx.stages.distractors.targets import targets
from pkgx.stages.probe import items
from pkgx.stages.probe.grid import Conditions, Grid, pairings_for
from pkgx.stages.probe.passages import held_facts
from pkgx.stages.stage import Forecast, Stage, StageRun, filler
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint, Identity

MAX_REPEATS = 10_000  # checked before probing, so that any stored run still opens
_STAND_IN_FACTS = [HeldFact(filler("sentence"))] * 1000


class Probe(Stage):
    name = "probe"
    reads = (Chain, Distractor)
    writes = Round

    async def produce(self, run: StageRun) -> AsyncGenerator[Round, None]:
        experiment, folder = run.experiment, run.folder
        is_foreign = folder.manifest.other_believer(cast(Identity, run.subject.identity))
        for protocol in protocols_in_use(experiment):
            protocol.check_chains(folder.read(Chain), experiment.rules)
        for item in _one_of_each_sort(chain.item for chain in folder.read(Chain)):
            items.check_settings(item, experiment)
        if takes_documents(run.subject.identity):
            _check_for_documents(experiment)
            experiment = experiment.with_probe(wordings=1)
        grid = _grid(folder, _screened_if(bool(is_foreign), experiment))
        grid.check()
        if not grid.size:
            raise RunError("there is no round to ask: no chain has a distractor or a control")
        run.result.notes += grid.notes()
        if "build-pkg" not in dict(folder.manifest.own_work()):  # or it has checked already
            questions = (hop.question for chain in folder.read(Chain) for hop in chain.hops)
            judge_checks.check_asking(experiment, questions)
        answers = doubtful = 0
        screenings: list[str | None] = []  # the error of each
        with progress(self.name, grid.hops, "hops", run.is_warming_up) as advance:
            prober = Prober(experiment, run.subject, run.judge, advance)
            async for round in prober.rounds(grid):
                answers += len(round.answers)
                doubtful += sum(bool(answer.doubtful) for answer in round.answers)
                if round.control == "screening":
                    screenings.append(round.error)
                yield round
        run.result.notes += _about_failed_screenings(screenings, experiment.config.max_error_rate)
        run.result.openings = prober.openings
        judge_checks.about_doubts(experiment, folder.path, doubtful, answers)

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        framings: Fingerprint = {
            f"framing {name}": digest(experiment.framings[name].model_dump(exclude_defaults=True))
            for name in config.probe.framings
        }
        return (
            {"seed": config.seed, "probe.screen": config.screens_chains}
            | stage.of_section("probe", config.probe, exclude={"screen", "wordings", "alphas"})
            | {"judge": config.judge}
            | stage.of_reading(experiment)
            | framings
            | _of_decoders(config)
            | _of_wordings(experiment)
            | _of_passages(experiment)
            | _of_protocols(experiment)
            | {f"plug-in {name}": FACTORS.code_digest(name) for name in config.probe.factors}
            | stage.of_model("model", config.model)
            | stage.of_prompts(experiment, "probe")
            | stage.of_assistant(experiment, config.llm_judges, "extract", "same", "rephrase")
        )

    def inputs(self, config: Config) -> tuple[type[Record], ...]:
        return (Fact, *self.reads) if config.probe.writes_passages else self.reads

    def roles(self, config: Config) -> list[str]:
        return ["subject", "assistant"] if config.llm_judges else ["subject"]

    def check(self, folder: RunFolder, experiment: Experiment) -> None:
        config = experiment.config
        if config.probe.repeats > MAX_REPEATS:
            raise InputError(f"probe.repeats is over the limit of {MAX_REPEATS:,}; ask for fewer")
        items.check_settings(folder.first_item if _has_supplied(folder) else None, experiment)
        for name, decoder in config.listed_decoders.items():
            if not (decoder.is_function or decoder.rule in DECODERS):
                raise InputError(_about_unknown_rule(name, config))
        places = {context.place for context in config.contexts_in_use.values()}
        for name in config.probe.protocols:
            if (protocol := PROTOCOLS.get(name)) is None:
                raise InputError(f"probe.protocols: {PROTOCOLS.lacks(name)}")
            if places.isdisjoint(protocol.places):
                raise InputError(
                    f"probe.protocols: {name} needs a context whose `place` is "
                    f"{' or '.join(protocol.places)}"
                )
            if protocol.needs_new_object and config.distractors.methods == ("subject",):
                raise InputError(f"probe.protocols: {name} needs object or indirect distractors")
            protocol.check_config(config)
            if not (config.graph.facts or _has_supplied(folder)):
                protocol.check_rules(experiment.rules)

    def check_subject(self, config: Config) -> None:
        for decoder in config.listed_decoders.values():
            checked_rule(decoder.rule, decoder.arguments)
        for name, context in config.contexts_in_use.items():
            if config.model is None or context.place not in ("system", "tool"):
                continue
            if reason := config.model.lacks_role(context.place):
                raise InputError(
                    f"the context {name!r} has `place: {context.place}`, but {config.model.name} "
                    f"has no such role: {reason}. Choose another place."
                )

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        if not PROTOCOLS.keys() >= set(forecast.experiment.config.probe.protocols):
            return  # `check` says so
        rounds = Counter[str]()
        for condition, count in _planned(forecast):
            rounds[_sort_of(condition, forecast.experiment.config)] += count
            for calls in planned_calls(condition, forecast.experiment):
                yield calls.times(count)
        forecast.details += (f"{rounds[label]:,} {label}" for label in sorted(rounds))

    def counts(self, record: Round) -> Mapping[str, int]:
        return {"hops": len(record.answers)}


def _one_of_each_sort(found: Iterable[Item | None]) -> Iterable[Item | None]:
    """A file that was edited may mix items with other chains."""

    def sort_of(item: Item) -> object:
        return item.template is None, item.prompt and item.prompt.closed_book is None

    return {item and sort_of(item): item for item in found}.values()


def _about_unknown_rule(name: str, config: Config) -> str:
    if name in config.decoders:
        return f"decoders.{name}.rule: {DECODERS.lacks(config.decoders[name].rule)}"
    hint = suggestion(name, [*DECODERS, *config.decoders])
    how = f"{DECODERS.lacks(name)}. Define one of your own under `decoders`"
    return f"probe.decoders: unknown decoder {name!r}{hint}" if hint else f"probe.decoders: {how}"


def _check_for_documents(experiment: Experiment) -> None:
    why = "the model is a function of `question` and `documents`, and builds its own prompt"
    items.check_own_prompt(experiment, why)
    for protocol in protocols_in_use(experiment):
        if protocol.disputes:
            raise InputError(f"probe.protocols: {protocol.name} needs a conversation, but {why}")
    for name, context in experiment.config.contexts_in_use.items():
        if context.place in ("system", "tool"):
            raise InputError(f"the context {name!r} has `place: {context.place}`, but {why}")


def _about_failed_screenings(errors: list[str | None], max_rate: float) -> list[str]:
    """Each takes a whole chain out of the report, so they are held to the limit on their own."""
    if not (failed := list(filter(None, errors))):
        return []
    count = f"{len(failed):,} of the {len(errors):,} rounds of `probe.screen` failed"
    if len(failed) > max_rate * len(errors):
        raise RunError(
            f"probe: {count}, which is over max_error_rate. The first: {failed[0]}. "
            "The same command tries them again."
        )
    return [f"{count}. The intervals allow for their chains being known or unknown."]


def _of_decoders(config: Config) -> Fingerprint:
    found: Fingerprint = {"probe.alphas": [decoder.alpha for decoder in config.curve.values()]}
    for name, decoder in config.listed_decoders.items():
        if decoder.is_function or (name != PLAIN.name and decoder.rule in DECODERS):
            found[f"decoder {name}"] = digest(decoder.rule, decoder.arguments, decoder.rule_version)
    return found


def _of_wordings(experiment: Experiment) -> Fingerprint:
    """The wording `standard` is the prompts, which have keys of their own."""
    names = sorted(experiment.wordings_in_use)
    found: Fingerprint = {"probe.wordings": f"[{', '.join(names)}]"}
    for name in names:
        if parts := experiment.wordings[name].model_dump(exclude_defaults=True):
            found[f"wording {name}"] = digest(parts)
    return found


def _of_passages(experiment: Experiment) -> Fingerprint:
    config, wording = experiment.config, experiment.prompts.passages
    if not config.probe.writes_passages:
        return {}
    contexts = config.contexts_in_use
    shown = {passage.kind for context in contexts.values() for passage in context.passages}
    shown.update(config.probe.controls_in_use)
    kinds = [kind for kind in PASSAGES.values() if kind.name in shown]
    # A further kind counts only where it is shown, so adding one makes no other run stale.
    words = {"source": wording.source, "mention": wording.mention}
    words |= {kind.name: wording.of(kind) for kind in kinds if kind.wording}
    found: Fingerprint = {"prompts.passages": digest(words)}
    found |= stage.of_prompts(experiment, "paragraphs")
    for name, context in contexts.items():
        found[f"context {name}"] = digest(context.model_dump(exclude_defaults=True))
    for kind in kinds:
        if code := PASSAGES.code_digest(kind.name):
            found[f"plug-in passage kind {kind.name}"] = code
    return found


def _of_protocols(experiment: Experiment) -> Fingerprint:
    found: Fingerprint = {}
    for protocol in protocols_in_use(experiment):
        found |= protocol.fingerprint(experiment)
        if code := PROTOCOLS.code_digest(protocol.name):
            found[f"plug-in protocol {protocol.name}"] = code
    return found


def _grid(folder: RunFolder, experiment: Experiment) -> Grid:
    facts, item = list[Fact](), folder.first_item
    if item and item.has_own_prompt:
        experiment = experiment.with_probe(wordings=1)
    experiment = _with_curve_if_useful(experiment, folder.read(Chain))
    held = []
    if experiment.config.probe.writes_passages and not item:
        facts = list(folder.read(Fact))
        held = held_facts(facts, folder.read(Chain))
    chains, distractors = partial(folder.read, Chain), partial(folder.read, Distractor)
    return Grid(chains, distractors, experiment, held, pairings_for(facts, experiment))


def _with_curve_if_useful(experiment: Experiment, chains: Iterable[Chain]) -> Experiment:
    """The frontier needs a chain that can be shown a correction."""

    def has_correction(chain: Chain) -> bool:
        return (
            items.has_correction(chain) if chain.item else chain.hops[0].truth in BELIEF_STRUCTURES
        )

    if experiment.config.curve and not any(map(has_correction, chains)):
        return experiment.with_probe(alphas=())
    return experiment


def _has_supplied(folder: RunFolder) -> bool:
    return any(made.supplied for made in folder.manifest.stages.values())


def _screened_if(is_foreign: bool, experiment: Experiment) -> Experiment:
    """Chains that are another model's beliefs are screened, unless `probe.screen` is false."""
    is_screened = is_foreign and experiment.config.probe.screen is None
    return experiment.with_probe(screen=True) if is_screened else experiment


def _planned(forecast: Forecast) -> Iterator[tuple[Condition, int]]:
    """Conditions, each with the number of rounds that it stands for."""
    config = forecast.experiment.config
    # Whose beliefs supplied chains are is known only once the subject is opened.
    once = _screened_if(_has_supplied(forecast.folder), forecast.experiment).with_probe(repeats=1)
    grids: Iterable[tuple[Iterable[Condition], int]] = _stand_in_grids(forecast.chains(), once)
    if forecast.is_known(Chain) and forecast.is_known(Distractor):
        grids = [(known := _grid(forecast.folder, once), 1)]
        forecast.details += known.notes()
    for grid, count in grids:
        for condition in grid:
            yield condition, count if condition.is_screening else count * config.probe.repeats


def _stand_in_grids(
    chains: Iterable[tuple[Chain, int]], experiment: Experiment
) -> Iterator[tuple[Conditions, int]]:
    """Each with the number of chains that it stands for. The wordings take turns."""
    chains = list(chains)
    experiment = _with_curve_if_useful(experiment, (chain for chain, _ in chains))
    names, config = experiment.wordings_in_use, experiment.config
    turns, pairings = cycle(names), pairings_for(None, experiment)
    for chain, count in chains:
        distractors = list(_stand_ins(chain, config))
        own = Conditions(chain, distractors, experiment, _STAND_IN_FACTS, pairings=pairings)
        each, rest = divmod(count, len(names))
        dealt = Counter(dict.fromkeys(names, each)) + Counter(islice(turns, rest))
        for name in names:
            if dealt[name]:
                yield replace(own, wording=name), dealt[name]
            if config.probe.cross_wordings and count > dealt[name]:
                yield replace(own, wording=name, is_screened=False), count - dealt[name]


def _sort_of(condition: Condition, config: Config) -> str:
    """Its line in a dry run, as in "multi-hop sentence rounds, protocol choice"."""
    levels = condition.factors
    if CAD_ALPHA.name in levels:
        return "rounds for the curve (probe.alphas)"
    sort = "control" if "control" in levels else "item"
    if "control" not in levels and not condition.chain.item:
        sort = f"{structure(condition.chain.structure).family} {levels['format']}"
    crossed = config.probe.crossed
    varied = (name for name in crossed if FACTORS[name].has_subsets and len(crossed[name]) > 1)
    return ", ".join([f"{sort} rounds", *(f"{name} {levels[name]}" for name in varied)])


def _stand_ins(chain: Chain, config: Config) -> Iterator[Distractor]:
    for target in targets([chain], config.distractors):
        new = dict[str, object].fromkeys(target.replaced, target.hop.object)
        for format in config.distractors.formats_for(chain.structure):
            yield target.blank(format, "").model_copy(update=new | {"text": filler(format)})
