"""probe: ask each chain under each of its controls and distractors."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from typing import cast

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import InputError, RunError
from pkgx.core.ids import digest
from pkgx.core.progress import progress
from pkgx.core.records import Chain, Distractor, Round
from pkgx.core.structures import structure
from pkgx.core.usage import Calls
from pkgx.design.conditions import Condition
from pkgx.design.factors import FACTORS, PROTOCOL
from pkgx.judge.outcomes import is_wordy
from pkgx.protocols import PROTOCOLS
from pkgx.protocols.prober import Prober
from pkgx.stages import fingerprints, notices
from pkgx.stages.conditions import Grid, conditions
from pkgx.stages.distractors.writing import targets
from pkgx.stages.forecast import Forecast, filler
from pkgx.stages.stage import Stage, StageRun
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint, Identity

MAX_REPEATS = 10_000  # checked before probing, so that any stored run still opens


class Probe(Stage):
    name = "probe"
    reads = (Chain, Distractor)
    writes = Round

    async def produce(self, run: StageRun) -> AsyncGenerator[Round, None]:
        experiment, folder = run.experiment, run.folder
        is_foreign = folder.manifest.other_believer(cast(Identity, run.subject.identity))
        grid = _grid(folder, _screened_if(bool(is_foreign), experiment.config))
        if not grid.size:
            raise RunError("there is no round to ask: no chain has a distractor or a control")
        run.result.notes += grid.notes
        if "build-pkg" not in dict(folder.manifest.own_work()):  # which has given this notice
            notices.about_asking(
                experiment, (hop.question for one in folder.read(Chain) for hop in one.hops)
            )
        answers = wordy = 0
        with progress(self.name, grid.hops, "hops", run.is_warming_up) as advance:
            prober = Prober(experiment, run.subject, run.judge, advance)
            async for round in prober.rounds(grid):
                answers += sum(answer.entity is not None for answer in round.answers)
                wordy += sum(map(is_wordy, round.answers))
                yield round
        run.result.openings = prober.openings
        run.result.notes += run.judge.notes()
        notices.about_wordy_replies(experiment, folder.path, wordy, answers)

    def settings(self, experiment: Experiment) -> Fingerprint:
        config = experiment.config
        framings: Fingerprint = {
            f"framing {name}": digest(experiment.framings[name].model_dump(exclude_defaults=True))
            for name in config.probe.framings
        }
        return (
            {"seed": config.seed, "probe.screen": config.screens_chains}
            | fingerprints.of_section("probe", config.probe, exclude={"screen"})
            | {"judge": config.judge_in_use}
            | fingerprints.of_reading(experiment)
            | framings
            | {f"plug-in {name}": FACTORS.code_digest(name) for name in config.probe.factors}
            | fingerprints.of_model("model", config.model)
            | fingerprints.of_prompts(experiment, "probe")
            | fingerprints.of_assistant(
                experiment, config.llm_judges, "extract", "same", "rephrase"
            )
        )

    def roles(self, config: Config) -> list[str]:
        return ["subject"] + ["assistant"] * config.llm_judges

    def check(self, folder: RunFolder, config: Config) -> None:
        if config.probe.repeats > MAX_REPEATS:
            raise InputError(f"probe.repeats is over the limit of {MAX_REPEATS:,}; ask for fewer")
        for name in config.probe.protocols:
            if name not in PROTOCOLS:
                known = ", ".join(PROTOCOLS)
                raise InputError(f"probe.protocols: there is no protocol {name!r}, only {known}")

    def calls(self, forecast: Forecast) -> Iterator[Calls]:
        rounds = Counter[str]()
        for condition, count in _planned(forecast):
            family, distractor = structure(condition.chain.structure).family, condition.distractor
            rounds[f"{family} {distractor.format}" if distractor else "control"] += count
            if protocol := PROTOCOLS.get(condition.factors[PROTOCOL.name]):
                yield from (
                    one.times(count) for one in protocol.calls(condition, forecast.experiment)
                )
        forecast.details += (f"{rounds[label]:,} {label} rounds" for label in sorted(rounds))

    def counts(self, record: Round) -> Mapping[str, int]:
        return {"hops": len(record.answers)}


def _grid(folder: RunFolder, config: Config) -> Grid:
    return Grid(lambda: folder.read(Chain), lambda: folder.read(Distractor), config)


def _with(config: Config, **settings: object) -> Config:
    return config.model_copy(update={"probe": config.probe.model_copy(update=settings)})


def _screened_if(is_foreign: bool, config: Config) -> Config:
    """Chains that are another model's beliefs are screened, unless `probe.screen` is false."""
    return _with(config, screen=True) if is_foreign and config.probe.screen is None else config


def _planned(forecast: Forecast) -> Iterator[tuple[Condition, int]]:
    """Conditions, each with the number of rounds that it stands for."""
    config, stages = forecast.experiment.config, forecast.folder.manifest.stages
    # Whose beliefs supplied chains are is known only once the subject is opened.
    may_be_foreign = any(made.supplied for made in stages.values())
    once = _with(_screened_if(may_be_foreign, config), repeats=1)
    grids: Iterable[tuple[Iterable[Condition], int]] = (
        (conditions(chain, _stand_ins(chain, config), once), count)
        for chain, count in forecast.chains()
    )
    if forecast.is_known(Chain) and forecast.is_known(Distractor):
        grids = [(_grid(forecast.folder, once), 1)]
    for grid, count in grids:
        yield from (
            (one, count * (1 if one.is_screening else config.probe.repeats)) for one in grid
        )


def _stand_ins(chain: Chain, config: Config) -> Iterator[Distractor]:
    for target in targets([chain], config.distractors):
        sides = (side for side in ("subject", "object") if target.method in (side, "indirect"))
        new = dict.fromkeys(sides, target.hop.object)
        for format in config.distractors.formats_for(chain.structure):
            yield target.blank(format, "").model_copy(update=new | {"text": filler(format)})
