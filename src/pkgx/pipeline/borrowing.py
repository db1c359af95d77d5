"""Taking another run's graphs, chains and distractors, so that several models face one set."""

from collections.abc import Mapping
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.records import Chain, Distractor, Fact
from pkgx.core.terminal import log
from pkgx.pipeline.command import Command
from pkgx.pipeline.imports import STIMULI, made_by, stimuli_digests, supply
from pkgx.pipeline.open import open_finished
from pkgx.pipeline.status import Status
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Origin
from pkgx.store.saving import save_experiment, stored_config


def source_to_copy(
    folder: RunFolder, experiment: Experiment, command: Command, found: Mapping[str, Status]
) -> RunFolder | None:
    """The run that `borrow` names, unless it was copied before. A copy ignores later changes.

    --force lets another source replace the copy. `pkgx run --force` also takes the same source's
    changes, unless the copy was edited.
    """
    path, origins = experiment.config.borrow, folder.manifest.origins
    earlier = next((one for one in origins[::-1] if one.kind == "borrow" and one.complete), None)
    if path is None or (earlier and not path.exists() and _was_source(path, folder)):
        return None
    if path.resolve() == folder.path.resolve():
        raise InputError(f"a run cannot borrow from its own folder, {path}")
    was_cut_short = any(not origin.complete for origin in origins)
    if earlier and not was_cut_short:
        if earlier.digests == stimuli_digests(RunFolder(path)):
            return None
        is_edited = any(
            one.finished and one.finished.supplied == "edited" for one in found.values()
        )
        if _was_source(path, folder) and (is_edited or command.target or not command.force):
            log.warning("%s has changed since it was borrowed; this run keeps its copy", path)
            return None
    source, _ = open_finished(path, Chain, Distractor)
    has_own = any(folder.artifact(kind).exists() for kind in STIMULI)
    if has_own and not (command.force or was_cut_short):
        raise InputError(
            f"{path} has other chains or distractors than this run; add --force to take them"
        )
    return source


def borrow(source: RunFolder, folder: RunFolder, experiment: Experiment) -> None:
    origin = Origin(
        kind="borrow", source=source.path.resolve().name, digests=stimuli_digests(source)
    )
    origin.model = str(made_by(source, Fact).models.get("subject", {}).get("name") or "") or None
    folder.manifest.origins = [*source.manifest.origins, origin]
    folder.save_manifest()
    save_experiment(experiment, folder.path)
    for kind in STIMULI:
        like = made_by(source, kind).model_copy(update={"supplied": "borrowed"})
        supply(folder, experiment, kind, source.read(kind), like)
    origin.complete = True
    folder.save_manifest()


def _was_source(path: Path, folder: RunFolder) -> bool:
    stored = stored_config(folder.path)
    before = stored.borrow if stored else None
    return (
        before is not None
        and before.resolve().name == path.resolve().name
        and (
            before.resolve() == path.resolve() or not before.exists()  # one of the two was moved
        )
    )
