"""Opening several runs to compare them."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.ids import digest
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.design.factors import ALWAYS_CROSSED, DECODER, FRAMING, crossed_factors
from pkgx.pipeline.open import open_finished
from pkgx.report import words
from pkgx.report.caveats import caveats
from pkgx.report.source import source_of
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Gate
from pkgx.scoring.compare.sides import DISTRACTORS, ComparedRun, label_of
from pkgx.stages.table import STIMULI, WRITER_OF, made_by, stimuli_digests
from pkgx.store.fingerprints import completed
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Fingerprint

# All that a stage records counts as a way of asking or judging, except for these. They are random
# draws, or they only add rounds.
_HARMLESS = {
    *("seed", "probe.seed", "probe.repeats", "probe.screen", "probe.controls"),
    *(factor.setting for factor in ALWAYS_CROSSED),
    *("probe.alphas", "probe.doses", "probe.factors", "probe.belief_shift", "probe.coherence"),
    "probe.cross_wordings",
    "probe.turns",  # pushback records it again, where it is used
    *("probe.neighbours", "probe.inverses", "chains.min_confidence"),  # pairs are not compared
    *("distractors.methods", "distractors.degrees", "distractors.formats"),
    "distractors.paragraph_structures",
}
# The model is what is compared, but these settings of it say how it was asked.
_OF_ASKING = ("model.api", "model.prompt_format", "model.extra", "model.thinking")
_FIRST_LEVEL_ONLY = (FRAMING.name, DECODER.name)


def compare_runs(
    paths: Sequence[Path], gates: Sequence[Gate] = (), allowed: Sequence[str] = ()
) -> Comparison:
    """Runs that differ only by seed form one side. An `own` gate needs just one run."""
    if len(paths) < (1 if gates else 2):
        raise InputError("give at least two run folders to compare")
    named = zip(_names(paths), paths, strict=True)
    opened = {name: open_finished(path, Round) for name, path in named}
    groups: list[list[str]] = []
    for name, run in opened.items():
        for group in groups:
            if all(_differ_by_seed_alone(run, opened[other]) for other in group):
                group.append(name)
                break
        else:
            groups.append([name])
    sides = {}
    for first, *others in groups:
        side = f"{first} and {len(others)} more" if others else first
        sides[side] = [read_run(name, *opened[name]) for name in (first, *others)]
    return compare_sides(sides, gates, allowed)


def compare_sides(
    sides: Mapping[str, Sequence[ComparedRun]], gates: Sequence[Gate], allowed: Sequence[str]
) -> Comparison:
    """Runs that would all form one side stay apart, since the seed is then what is compared."""
    if len(sides) == 1:
        sides = {run.name: [run] for runs in sides.values() for run in runs}
    names = [name.strip() for listed in allowed for name in listed.split(",")]
    return Comparison(sides, [gate.observed for gate in gates], names)


def read_run(
    name: str,
    folder: RunFolder,
    experiment: Experiment,
    settings: Mapping[str, object] | None = None,
    swept: Experiment | None = None,
) -> ComparedRun:
    """A sweep's point has `settings`, and `swept`: its experiment with the first point's model."""
    asked, model = _as_recorded(folder, experiment), experiment.config.model
    probed = made_by(folder, Round)
    unsent = list(probed.unset.get("subject", ()))
    if model and (identity := probed.models.get("subject")):
        unsent += [key for key in ("temperature", "seed") if model.leaves_to_server(key, identity)]
    remarks = [line for line in caveats(folder.manifest) if line != words.STUB]
    for origin in folder.manifest.origins:
        lender = f"the run {origin.source}"
        remarks = [line.replace(lender, label_of(lender)) for line in remarks]
    for factor in _FIRST_LEVEL_ONLY:
        first, *others = experiment.config.probe.crossed[factor]
        if others:
            remarks.append(f"Only its first {factor}, {first}, is compared.")
    return ComparedRun(
        name,
        model=folder.manifest.subject,
        wanted=experiment.config.probe.defaults,
        chains=list(folder.read(Chain)),
        rounds=partial(folder.read, Round),
        report=folder.report_path,
        remarks=remarks,
        settings=settings or {},
        asked=asked,
        swept=_as_swept(swept, asked) if swept else {},
        unsent=unsent,
        is_foreign=folder.manifest.is_foreign,
        supporting=source_of(folder).supporting,
    )


def _names(paths: Sequence[Path]) -> list[str]:
    """Those of the folders, or else their paths. One that is given twice is numbered."""
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = [str(path) for path in paths]
    return [f"{name} ({n + 1})" if name in names[:n] else name for n, name in enumerate(names)]


def _differ_by_seed_alone(*pair: tuple[RunFolder, Experiment]) -> bool:
    """Their chains and distractors are the same, or were drawn in the same way."""
    folders, configs = [folder for folder, _ in pair], [experiment.config for _, experiment in pair]
    if len({(config.seed, config.sampling_seed) for config in configs}) < 2:
        return False
    first, second = map(stimuli_digests, folders)
    kinds: list[type[Record]] = [Round] if first == second else [*STIMULI, Round]
    if any(made_by(folder, kind).supplied for folder in folders for kind in kinds):
        return False
    return all(_unseeded(*pair[0], kind) == _unseeded(*pair[1], kind) for kind in kinds)


def _unseeded(folder: RunFolder, experiment: Experiment, kind: type[Record]) -> object:
    """How an artifact was made. Screening adds rounds, and changes no others."""
    made, settings = made_by(folder, kind), WRITER_OF[kind].settings(experiment)
    left_out = dict.fromkeys(("seed", "probe.seed", "probe.screen"))
    return settings | left_out, made.models, made.served_as, made.judge and made.judge.rules


def _as_recorded(folder: RunFolder, experiment: Experiment) -> Fingerprint:
    """How a run was asked and judged, by what its stages recorded."""
    probed, settings = made_by(folder, Round), WRITER_OF[Round].settings
    found = _default_levels(experiment)
    found["imported"] = "subject" not in probed.models
    if probed.supplied != "imported":
        recorded = completed(probed.fingerprint, settings(experiment), settings, experiment)
        found |= _of_defaults(_telling(recorded), experiment)
        found |= {key: recorded[key] for key in _OF_ASKING if key in recorded}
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
        | _of_defaults(_telling(WRITER_OF[Round].settings(experiment)), experiment)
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


def _of_defaults(settings: Fingerprint, experiment: Experiment) -> Fingerprint:
    """Without the further framings and decoders, which no comparison reads."""
    crossed = experiment.config.probe.crossed
    further = {f"{name} {level}" for name in _FIRST_LEVEL_ONLY for level in crossed[name][1:]}
    return {key: value for key, value in settings.items() if key not in further}


def _default_levels(experiment: Experiment) -> Fingerprint:
    """Runs are compared at these. Each goes by the setting that lists it."""
    wanted = experiment.config.probe.defaults
    return {row.setting: wanted.get(row.name, row.baseline) for row in crossed_factors()}
