"""Artifacts that no stage of this run made: imported, or borrowed from another run."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.fitted import fitted_to
from pkgx.config.load import load_experiment
from pkgx.config.overrides import Override
from pkgx.core.errors import InputError
from pkgx.core.files import keep_backup
from pkgx.core.records import Chain, Distractor, Fact, Record, Round
from pkgx.core.terminal import counted, log
from pkgx.design.contexts import GIVEN
from pkgx.importers import Imported
from pkgx.importers.items import read_items
from pkgx.importers.items.recipe import Recipe
from pkgx.importers.table import load_facts
from pkgx.importers.table.notes import SKIPPED_FILE
from pkgx.inputs.yaml import Document
from pkgx.pipeline.open import open_finished
from pkgx.pipeline.record import recorded
from pkgx.pipeline.status import RunState
from pkgx.protocols.continuation import Continuation
from pkgx.stages.probe.items import check_settings
from pkgx.stages.table import STIMULI, WRITER_OF, made_by, stimuli_digests
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Finished, Manifest, Origin, Started
from pkgx.store.outputs import Outputs
from pkgx.store.settings import save_experiment, save_files, stored_config, unsaved_files


def import_records(
    imported: Imported, origin: Origin, path: Path, experiment: Experiment, force: bool
) -> None:
    with new_run(path, experiment, [origin], force) as state:
        parts = (imported.facts, imported.chains, imported.distractors, imported.rounds)
        kinds: tuple[type[Record], ...] = (*STIMULI, Round)
        for kind, records in zip(kinds, parts, strict=True):
            if records is not None:
                _supply(state, kind, records, Finished(supplied="imported"))
        save_skipped(imported.skipped, path)
        origin.notes = list(imported.notes)


def import_items(
    file: Path,
    recipe: Recipe,
    origin: Origin,
    path: Path,
    settings: Document | None,
    overrides: Sequence[str],
    limit: int | None,
    prompt_file: Path | None,
    force: bool,
) -> None:
    """The run gets the settings that its recipe suggests, wherever the user has not chosen."""
    is_benchmark = origin.kind == "benchmark"
    usual = {f"probe.{key}": value for key, value in recipe.probe.items()}
    usual["probe.contexts"] = [GIVEN]
    if recipe.continuation:
        usual |= {"probe.protocols": [Continuation.name], "judge": "rules"}  # no reply is read
    if is_benchmark:
        usual["table.max_skipped"] = 0  # a row that is left out would change a published number
    chosen = settings.places if settings else {}
    changes = [
        Override(key, value, f"the recipe's {key}")
        for key, value in usual.items()
        if tuple(key.split(".")) not in chosen
    ]
    experiment = load_experiment(settings, [*changes, *overrides])
    imported = read_items(file, recipe, experiment, is_benchmark, limit, prompt_file)
    check_settings(imported.chains[0].item, experiment)
    import_records(imported, origin, path, experiment, force)


def import_facts(path: Path, experiment: Experiment, chosen: Collection[str], force: bool) -> None:
    """The facts wait in graphs.jsonl for build-pkg, which screens them.

    `chosen` has the keys that the user set, which stay as they are.
    """
    config, stage = experiment.config, WRITER_OF[Fact]
    assert config.graph.facts is not None
    origin = Origin(kind="facts", source=config.graph.facts.name)
    table = load_facts(config)
    table.tell()
    config = fitted_to(table.facts, config, chosen)
    with new_run(path, replace(experiment, config=config), [origin], force) as state:
        save_skipped(table.skipped, path)
        with recorded(state, stage, Finished()) as add:
            for fact in table.facts:
                add(fact)
        task = "screen" if config.graph.screen else "take in"
        facts = counted(sum(fact.paraphrase_of is None for fact in table.facts), "fact")
        waiting = f"imported {facts}, which {stage.name} has yet to {task}"
        state.folder.manifest.started[stage.name] = Started(note=waiting)
        log.info("%s", waiting)


def save_skipped(rows: Sequence[str], folder: Path) -> None:
    with Outputs(folder) as outputs:
        if rows:
            text = "".join(f"{row}\n" for row in rows)
            outputs.write(SKIPPED_FILE, text.encode(errors="backslashreplace"))
        else:
            outputs.remove_unwritten(SKIPPED_FILE)


@contextmanager
def new_run(
    path: Path, experiment: Experiment, origins: list[Origin], force: bool
) -> Iterator[RunState]:
    """Start a folder from outside data. Until the block ends, no stage will run in it."""
    folder = RunFolder(path)
    folder.refuse_if_busy()
    was_cut_short = folder.manifest.is_cut_short
    old = [folder.artifact(kind) for kind in ARTIFACTS if folder.artifact(kind).exists()]
    if (old or folder.config_path.exists()) and not (force or was_cut_short):
        raise InputError(f"{path} already holds a run; choose another --out, or add --force")
    files = unsaved_files(experiment, path)
    with folder.locked():
        folder.manifest = Manifest(origins=origins)
        folder.save_manifest()
        for artifact in () if was_cut_short else old:
            keep_backup(artifact)
            artifact.unlink()
        save_files(files, path)
        yield RunState(folder, experiment)
        origins[-1].complete = True
        folder.save_manifest()
        for note in origins[-1].notes:
            log.info("%s", note)


def source_to_borrow(state: RunState, force: bool, is_whole_run: bool) -> RunFolder | None:
    """The run that `borrow` names, unless it was copied before. A copy ignores later changes.

    --force lets another source replace the copy. `pkgx run --force` also takes the same source's
    changes, unless the copy was edited.
    """
    folder, path = state.folder, state.experiment.config.borrow
    manifest = folder.manifest
    copies = [origin for origin in manifest.origins if origin.kind == "borrow" and origin.complete]
    if path is None or (copies and not path.exists() and _was_source(path, folder)):
        return None
    if path.resolve() == folder.path.resolve():
        raise InputError(f"a run cannot borrow from its own folder, {path}")
    if copies and not manifest.is_cut_short:
        if copies[-1].digests == stimuli_digests(RunFolder(path)):
            return None
        kept = (status.finished for status in state.statuses().values())
        is_edited = any(made and made.supplied == "edited" for made in kept)
        if _was_source(path, folder) and (is_edited or not (force and is_whole_run)):
            log.warning("%s has changed since it was borrowed; this run keeps its copy", path)
            return None
    source, _ = open_finished(path, Chain, Distractor)
    has_own = any(folder.artifact(kind).exists() for kind in STIMULI)
    if has_own and not (force or manifest.is_cut_short):
        raise InputError(
            f"{path} has other chains or distractors than this run; add --force to take them"
        )
    return source


def _was_source(path: Path, folder: RunFolder) -> bool:
    stored = stored_config(folder.path)
    before = stored.borrow if stored else None
    if before is None or before.resolve().name != path.resolve().name:
        return False
    return before.resolve() == path.resolve() or not before.exists()  # one of the two was moved


def borrow(source: RunFolder, state: RunState) -> None:
    """Take another run's graphs, chains and distractors, so that several models face one set."""
    believer = made_by(source, Fact).models.get("subject", {}).get("name")
    origin = Origin(
        kind="borrow",
        source=source.path.resolve().name,
        model=str(believer) if believer else None,
        digests=stimuli_digests(source),
    )
    state.folder.manifest.origins = [*source.manifest.origins, origin]
    state.folder.save_manifest()
    save_experiment(state.experiment, state.folder.path)
    copy_stimuli(source, state, "borrowed")
    origin.complete = True
    state.folder.save_manifest()


def copy_stimuli(source: RunFolder, state: RunState, supplied: str) -> None:
    for kind in STIMULI:
        _supply(state, kind, source.read(kind), made_by(source, kind).for_copy(supplied))


def _supply(
    state: RunState, kind: type[Record], records: Iterable[Record], result: Finished
) -> None:
    stage = WRITER_OF[kind]
    # Only its own section is recorded. The model is left out, since another one may replay it.
    result.fingerprint = stage.own_section(state.fingerprint(stage))
    with recorded(state, stage, result) as add:
        for record in records:
            add(record)
    log.info("%s.jsonl: %s", ARTIFACTS[kind], result.describe())
