"""Where a stage stands, judged from the manifest. Nothing here changes anything."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from pkgx.config.experiment import Experiment
from pkgx.config.settings import ROLES, Config
from pkgx.core.files import file_digest
from pkgx.core.resources import bundled
from pkgx.core.terminal import counted
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.pipeline import provenance
from pkgx.stages.stage import Stage
from pkgx.stages.table import STAGES, WRITER_OF
from pkgx.store import releases
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Fingerprint, Finished, Manifest, Started, Work
from pkgx.store.saving import first_defaults

# How the keys of digests start.
_DIGESTED = ("prompts.", "framing ", "context ", "plug-in", "caveats")
_LONGEST_SHOWN = 400  # characters of a value in a message


def completed(
    old: Fingerprint,
    new: Fingerprint,
    of: Callable[[Experiment], Fingerprint],
    experiment: Experiment,
) -> Fingerprint:
    """A stored fingerprint, with the keys of `new` that it lacks.

    Where a release lacked a setting, the value that says how it behaved fills in.
    Some keys exist only while a feature is on, such as the assistant's prompts, and have no
    default. They count as None. If the key that turned the feature on differs already, they are
    left out, so that the message names that key alone.
    """
    if not (missing := [key for key in new if key not in old]):
        return old
    defaults = of(_with_defaults(experiment.config))
    old = {key: defaults[key] for key in missing if key in defaults} | old
    return old if differences(old, new) else dict.fromkeys(missing) | old


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The keys that both have, and that differ. A stored fingerprint must be `completed` first."""
    return [key for key in new if key in old and old[key] != new[key]]


def changes(old: Fingerprint, new: Fingerprint) -> list[str]:
    """What differs, in words."""
    return [one for key in differences(old, new) for one in _changes(key, old[key], new[key])]


def _changes(key: str, old: JsonValue, new: JsonValue) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            if name not in old.keys() & new.keys() or old[name] != new[name]:
                before, after = (
                    _shown(one[name]) if name in one else "unset" for one in (old, new)
                )
                yield f"{key}.{name} changed from {before} to {after}"
    elif key.endswith((" file", ".jsonl")) or key.startswith(_DIGESTED):
        yield f"{key} changed"  # its digests would tell nobody anything
    else:
        yield f"{key} changed from {_shown(old)} to {_shown(new)}"


def _shown(value: JsonValue) -> str:
    """As --set takes it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _with_defaults(config: Config) -> Experiment:
    """The same models, with every setting, rule and prompt at its first default."""
    models = {  # not validated, since a plug-in's backend may have settings with no default
        key: type(model).model_construct(name=model.name)
        for role, key in ROLES.items()
        if (model := config.model_as(role))
    }
    defaults = first_defaults().model_copy(update=models)
    rules = load_rules(bundled("data/rules.yaml"), defaults.articles)
    return Experiment(defaults, rules, load_prompts())


# An artifact is "supplied" if no stage of this run made it: it was imported, borrowed or edited.
State = Literal["missing", "partial", "stale", "done", "supplied"]


@dataclass(frozen=True)
class Status:
    stage: str
    state: State
    reasons: list[str] = field(default_factory=list)  # what changed, or why it is partial
    finished: Finished | None = None

    @property
    def is_usable(self) -> bool:
        return self.state in ("done", "supplied")

    @property
    def errors(self) -> int:
        return self.finished.errors if self.finished else 0


def fingerprint(stage: Stage, folder: RunFolder, experiment: Experiment) -> Fingerprint:
    inputs: Fingerprint = {}
    for kind in stage.inputs(experiment.config):
        made = folder.manifest.stages.get(WRITER_OF[kind].name)
        inputs[f"{ARTIFACTS[kind]}.jsonl"] = made.content_digest if made else None
    return stage.settings(experiment) | inputs | stage.circumstances(folder.manifest)


def statuses(folder: RunFolder, experiment: Experiment, weights: bool) -> dict[str, Status]:
    """Each stage's status, in order. A stage that reads from an unfinished one is stale too."""
    found = {stage.name: status(stage, folder, experiment, weights) for stage in STAGES}
    first_needed = max(
        (n for n, one in enumerate(found.values()) if one.state == "supplied"), default=0
    )
    blocker = None
    for own in list(found.values())[first_needed:]:
        if blocker and own.state == "done":
            reason = f"it depends on {blocker.stage}, which is {blocker.state}"
            found[own.stage] = Status(own.stage, "stale", [reason], own.finished)
        blocker = blocker or (None if own.is_usable else own)
    return found


def status(stage: Stage, folder: RunFolder, experiment: Experiment, weights: bool) -> Status:
    """One stage's own status. Any edit of its artifact must be in the manifest already."""
    name, path = stage.name, stage.output(folder)
    finished = folder.manifest.stages.get(name)
    if started := resumable(stage, folder, experiment):
        return Status(name, "partial", [started.note or "the same command resumes it"])
    if not (finished and path.exists()):
        return Status(name, "missing")
    if stage.writes and file_digest(path) != finished.file_digest:
        if stage.is_derived:
            return Status(name, "stale", [f"{path.name} changed"], finished)
        return Status(name, "partial", [f"the last line of {path.name} is torn"])
    reasons = what_changed(stage, folder, experiment, weights)
    state: State = "supplied" if finished.supplied else "stale" if reasons else "done"
    return Status(name, state, reasons, finished)


def resumable(stage: Stage, folder: RunFolder, experiment: Experiment) -> Started | None:
    """The stage's unfinished attempt.

    An attempt to redo a finished stage is ignored once the settings are no longer the attempt's.
    """
    started = folder.manifest.started.get(stage.name)
    if not started or started.note or stage.is_derived or stage.name not in folder.manifest.stages:
        return started
    current = fingerprint(stage, folder, experiment)
    return None if differences(_recorded(stage, started, current, experiment), current) else started


def what_changed(
    stage: Stage, folder: RunFolder, experiment: Experiment, weights: bool
) -> list[str]:
    """In words, what is no longer as it was when the stage last finished."""
    made = folder.manifest.stages.get(stage.name)
    if made is None or not (made.fingerprint or made.supplied):  # imported, and not yet screened
        return []
    current = fingerprint(stage, folder, experiment)
    reasons = changes(_recorded(stage, made, current, experiment), current)
    reasons += [*made.doubts, *releases.faults_of(stage.name, folder)]
    if weights and made.supplied in (None, "edited"):
        reasons += provenance.changed_weights(folder.manifest, made, experiment.config)
    return reasons


def is_repair(stage: Stage, manifest: Manifest, config: Config, changed: list[str]) -> bool:
    """Whether running the stage again only retries errors, its own or those of an earlier stage.

    That is part of finishing a run, so it needs no --force.
    """
    if (made := manifest.stages.get(stage.name)) is None:
        return stage.name in manifest.started and bool(manifest.started[stage.name].repairs)
    repaired = set()
    for kind in stage.inputs(config):
        file, writer = f"{ARTIFACTS[kind]}.jsonl", WRITER_OF[kind].name
        source = manifest.stages.get(writer) or manifest.started.get(writer) or Work()
        if made.fingerprint.get(file) in source.repairs:
            repaired.add(f"{file} changed")
    return bool(changed or made.errors) and repaired.issuperset(changed)


def _recorded(
    stage: Stage, work: Work, current: Fingerprint, experiment: Experiment
) -> Fingerprint:
    if isinstance(work, Finished) and work.supplied:  # only its own section can matter
        current = stage.own_section(current)
        if not work.fingerprint:
            return {}
    return completed(work.fingerprint, current, stage.settings, experiment)


def describe(finished: Finished) -> str:
    parts = [counted(finished.records, "record")] if finished.file_digest else []
    parts += [f"{number:,} {label}" for label, number in finished.counts.items()]
    return ", ".join([*parts, counted(finished.errors, "error")] if finished.errors else parts)
