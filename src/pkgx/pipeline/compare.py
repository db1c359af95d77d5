"""Opening several runs to compare them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.design.factors import CONTEXT, FRAMING, PROTOCOL, crossed_factors
from pkgx.pipeline.imports import STIMULI, made_by, stimuli_digests
from pkgx.pipeline.open import open_finished
from pkgx.pipeline.status import completed
from pkgx.report import words
from pkgx.report.caveats import caveats
from pkgx.report.lead import source_of
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Gate
from pkgx.scoring.compare.sides import DISTRACTORS, Entrant
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint

# All that a stage records counts as a way of asking or judging, except for these. They are random
# draws, or they only add rounds.
_HARMLESS = {
    *("seed", "probe.seed", "probe.repeats", "probe.screen", "probe.controls"),
    *("probe.framings", "probe.protocols", "probe.contexts", "probe.doses", "probe.factors"),
    *("probe.belief_shift", "probe.coherence"),
    "probe.turns",  # pushback records it again, where it is used
    *("distractors.methods", "distractors.degrees", "distractors.formats"),
    "distractors.paragraph_structures",
}
# The model is what is compared, but these settings of it say how it was asked.
_OF_ASKING = ("model.api", "model.prompt_format", "model.extra", "model.thinking")
_LISTED_IN = {FRAMING: "probe.framings", PROTOCOL: "probe.protocols", CONTEXT: "probe.contexts"}


class Opened(NamedTuple):
    name: str
    folder: RunFolder
    experiment: Experiment
    settings: Mapping[str, object] = {}  # its value of each swept key
    swept: Experiment | None = None  # what its sweep gives it, if it had the first point's model


def compare_runs(
    paths: Sequence[Path], gates: Sequence[Gate] = (), allowed: Sequence[str] = ()
) -> Comparison:
    """One run is enough for a gate on its own value."""
    if len(paths) < (1 if gates else 2):
        raise InputError("give at least two run folders to compare")
    runs = [
        Opened(name, *open_finished(path, Round))
        for name, path in zip(_names(paths), paths, strict=True)
    ]
    pools: list[list[Opened]] = []
    for run in runs:
        twins = (pool for pool in pools if all(_differ_by_seed_alone(run, one) for one in pool))
        if pool := next(twins, None):
            pool.append(run)
        else:
            pools.append([run])
    names = (pool[0].name + f" and {len(pool) - 1} more" * (len(pool) > 1) for pool in pools)
    return compare_pools(dict(zip(names, pools, strict=True)), gates, allowed)


def compare_pools(
    pools: Mapping[str, Sequence[Opened]], gates: Sequence[Gate], allowed: Sequence[str]
) -> Comparison:
    """Runs that would all form one pool stay apart, since the seed is then what is compared."""
    if len(pools) == 1:
        pools = {run.name: [run] for pool in pools.values() for run in pool}
    entrants = {name: [_entrant(run) for run in pool] for name, pool in pools.items()}
    names = [name.strip() for listed in allowed for name in listed.split(",")]
    return Comparison(entrants, [metric for gate in gates for metric in gate.needs], names)


def _names(paths: Sequence[Path]) -> list[str]:
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    return [name + f" ({n + 1})" * (name in names[:n]) for n, name in enumerate(names)]


def _entrant(run: Opened) -> Entrant:
    name, folder, experiment, settings, swept = run
    asked = _as_recorded(folder, experiment)
    config, probed = experiment.config, made_by(folder, Round)
    identity = probed.models.get("subject")
    return Entrant(
        name,
        folder.manifest.subject,
        config.probe.defaults,
        list(folder.read(Chain)),
        partial(folder.read, Round),
        [line for line in caveats(folder.manifest) if line != words.STUB],
        settings,
        asked,
        _as_swept(swept, asked) if swept else {},
        [
            parameter
            for parameter in ("temperature", "seed")
            if identity and config.model and config.model.leaves_to_server(parameter, identity)
        ],
        folder.manifest.is_foreign,
        source_of(folder).supporting,
    )


def _differ_by_seed_alone(*pair: Opened) -> bool:
    """Their chains and distractors are the same, or were drawn in the same way."""
    first, second = (stimuli_digests(run.folder) for run in pair)
    kinds: list[type[Record]] = [Round] if first == second else [*STIMULI, Round]
    if any(made_by(run.folder, kind).supplied for run in pair for kind in kinds):
        return False
    seeds = {(run.experiment.config.seed, run.experiment.config.sampling_seed) for run in pair}
    one, other = ([_unseeded(run, kind) for kind in kinds] for run in pair)
    return len(seeds) == 2 and one == other


def _unseeded(run: Opened, kind: type[Record]) -> object:
    """How an artifact was made. Screening adds rounds, and changes no others."""
    made, settings = made_by(run.folder, kind), WRITER_OF[kind].settings(run.experiment)
    left_out = dict.fromkeys(("seed", "probe.seed", "probe.screen"))
    return settings | left_out, made.models, made.served_as, made.judge and made.judge.rules


def _as_recorded(folder: RunFolder, experiment: Experiment) -> Fingerprint:
    """How a run was asked and judged, by what its stages recorded."""
    probed, settings = made_by(folder, Round), WRITER_OF[Round].settings
    found = _default_levels(experiment)
    found["imported"] = "subject" not in probed.models
    if probed.supplied != "imported":
        recorded = completed(probed.fingerprint, settings(experiment), settings, experiment)
        found |= _telling(recorded) | {key: recorded[key] for key in _OF_ASKING if key in recorded}
        found["model.extra"] = recorded.get("model.extra", {})
        found["model.thinking"] = recorded.get("model.reasoning_tokens")  # None without thinking
    # The settings name a judge's model, but the weights behind a name can change.
    if "assistant" in probed.models and experiment.config.llm_judges:
        found["assistant.identity"] = digest(
            probed.models["assistant"], probed.served_as.get("assistant")
        )
    if judge := folder.manifest.judge:
        found["judge.rules"] = judge.rules
        if judge.reader:
            found["reader.identity"] = judge.reader
        if judge.entailment:
            found["reader.entailment.identity"] = judge.entailment
    writing = (made_by(folder, kind) for kind in (Fact, Distractor))
    found[DISTRACTORS] = digest(
        [made.content_digest if made.supplied else _telling(made.fingerprint) for made in writing]
    )
    return found


def _as_swept(experiment: Experiment, asked: Fingerprint) -> Fingerprint:
    """The same from a point's settings. What differs here too is what its sweep varies."""
    writing = [_telling(WRITER_OF[kind].settings(experiment)) for kind in (Fact, Distractor)]
    return (
        _default_levels(experiment)
        | _telling(WRITER_OF[Round].settings(experiment))
        | {key: asked[key] for key in _OF_ASKING if key in asked}
        | {DISTRACTORS: digest(writing, str(experiment.config.borrow))}
    )


def _telling(settings: Fingerprint) -> Fingerprint:
    """Without the model, the stage's input files, and what is harmless."""
    return {
        key: value
        for key, value in settings.items()
        if not (key in _HARMLESS or key.startswith("model.") or key.endswith(".jsonl"))
    }


def _default_levels(experiment: Experiment) -> Fingerprint:
    """Runs are compared at these. Each goes by the setting that lists it."""
    wanted = experiment.config.probe.defaults
    return {
        _LISTED_IN.get(factor, f"probe.factors.{factor.name}"): (
            wanted.get(factor.name, factor.baseline)
        )
        for factor in crossed_factors()
    }
