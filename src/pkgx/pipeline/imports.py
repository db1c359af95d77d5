"""Artifacts that no stage made: imported, or copied from another run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pkgx.config.experiment import Experiment
from pkgx.config.settings import ChainSettings, Config, DistractorSettings, GraphSettings
from pkgx.core import templates
from pkgx.core.errors import InputError
from pkgx.core.files import keep_backup
from pkgx.core.records import Fact, Record, Round
from pkgx.core.structures import structure
from pkgx.core.terminal import counted, log
from pkgx.core.walks import Node
from pkgx.importers import Imported
from pkgx.importers.facts import load_facts
from pkgx.importers.table.notes import SKIPPED_FILE
from pkgx.pipeline import artifacts
from pkgx.pipeline.status import describe, fingerprint
from pkgx.stages.table import STIMULI as STIMULI
from pkgx.stages.table import WRITER_OF
from pkgx.stages.table import made_by as made_by
from pkgx.stages.table import stimuli_digests as stimuli_digests
from pkgx.store.folder import ARTIFACTS, RunFolder
from pkgx.store.manifest import Finished, Manifest, Origin, Started
from pkgx.store.outputs import Outputs
from pkgx.store.saving import save_files, unsaved_files


@contextmanager
def new_run(
    path: Path, experiment: Experiment, origins: list[Origin], force: bool
) -> Iterator[RunFolder]:
    """Start a folder from outside data. Until the block ends, no stage will run in it."""
    folder = RunFolder(path)
    folder.refuse_if_busy()
    was_cut_short = any(not origin.complete for origin in folder.manifest.origins)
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
        yield folder
        origins[-1].complete = True
        folder.save_manifest()
        for note in origins[-1].notes:
            log.info("%s", note)


def supply(
    folder: RunFolder,
    experiment: Experiment,
    kind: type[Record],
    records: Iterable[Record],
    like: Finished,
) -> None:
    """Write an artifact as supplied. `like` says how, and whose answers it holds."""
    stage = WRITER_OF[kind]
    # Only its own section is recorded. The model is left out, since another one may replay it.
    settings = fingerprint(stage, folder, experiment)
    result = Finished(
        supplied=like.supplied,
        notes=like.notes,
        models=like.models,
        served_as=like.served_as,
        tempered=like.tempered,
        judge=like.judge,
        beliefs_of=like.beliefs_of,
        presumed_model=like.presumed_model,
        fingerprint=stage.own_section(settings),
    )
    with artifacts.output(folder, stage, result) as add:
        for record in records:
            add(record)
    log.info("%s.jsonl: %s", ARTIFACTS[kind], describe(result))


def import_records(
    imported: Imported, origin: Origin, path: Path, experiment: Experiment, force: bool
) -> None:
    with new_run(path, experiment, [origin], force) as folder:
        parts = (imported.facts, imported.chains, imported.distractors, imported.rounds)
        kinds: tuple[type[Record], ...] = (*STIMULI, Round)
        for kind, records in zip(kinds, parts, strict=True):
            if records is not None:
                supply(folder, experiment, kind, records, Finished(supplied="imported"))
        origin.notes = list(imported.notes)


_MAX_STEPS = 200_000  # of the search for a chain; a table that needs more surely has one


def import_facts(path: Path, experiment: Experiment, chosen: Collection[str], force: bool) -> None:
    """The facts wait in graphs.jsonl for build-pkg, which screens them.

    `chosen` has the keys that the user set, which stay as they are.
    """
    config = experiment.config
    assert config.graph.facts is not None
    table = load_facts(config)
    table.tell()
    experiment = experiment.with_config(
        graph=_fitted_graph(config, table.facts, chosen),
        chains=_fitted_chains(config.chains, table.facts, chosen),
        distractors=_fitted_distractors(config.distractors, table.facts, chosen),
    )
    origin = Origin(kind="facts", source=config.graph.facts.name)
    with new_run(path, experiment, [origin], force) as folder:
        save_skipped(table.skipped, path)
        stage = WRITER_OF[Fact].name
        with artifacts.output(folder, WRITER_OF[Fact], Finished()) as add:
            for fact in table.facts:
                add(fact)
        task = "screen" if experiment.config.graph.screen else "take in"
        waiting = f"imported {counted(len(table.facts), 'fact')}, which {stage} has yet to {task}"
        folder.manifest.started[stage] = Started(note=waiting)
        log.info("%s", waiting)


def save_skipped(rows: Sequence[str], folder: Path) -> None:
    with Outputs(folder) as outputs:
        if rows:
            text = "".join(f"{row}\n" for row in rows)
            outputs.write(SKIPPED_FILE, text.encode(errors="backslashreplace"))
        else:
            outputs.remove_unwritten(SKIPPED_FILE)


def _is_chosen(key: str, chosen: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{one}.") or one.startswith(f"{key}.") for one in chosen)


def _fitted_graph(config: Config, facts: list[Fact], chosen: Collection[str]) -> GraphSettings:
    """A user's documents say what is true, and a model may have no other way to know it."""
    rows = (row for fact in facts for row in fact.given or () if row.supporting_passage)
    passages = filter(None, (row.distractor_passage for row in rows))
    has_documents = not all(map(templates.has_placeholder, passages))
    needs_beliefs = any(structure(name).family == "belief" for name in config.chains.counts)
    is_chosen = any(_is_chosen(key, chosen) for key in ("graph.screen", "chains.min_confidence"))
    if not has_documents or needs_beliefs or is_chosen:
        return config.graph
    log.info(
        "The table has its own true and false passages, so the run has graph.screen=false. Every "
        "question is asked, even one that the model cannot answer without a passage."
    )
    return config.graph.model_copy(update={"screen": False})


def _fitted_distractors(
    settings: DistractorSettings, facts: list[Fact], chosen: Collection[str]
) -> DistractorSettings:
    given = (one for fact in facts for one in fact.given or ())
    if any(one.new_object or one.distractor_passage for one in given):
        why = "The table has its own distractors"
    elif all(fact.question == fact.subject.name for fact in facts):
        why = "A question has no subject to swap"
    else:
        return settings
    wanted = {"methods": ("object",), "degrees": ("match",)}
    update = {key: to for key, to in wanted.items() if not _is_chosen(f"distractors.{key}", chosen)}
    if said := " and ".join(f"distractors.{key}=[{to[0]}]" for key, to in update.items()):
        log.info("%s, so the run has %s.", why, said)
    return settings.model_copy(update=update)


def _fitted_chains(
    settings: ChainSettings, facts: list[Fact], chosen: Collection[str]
) -> ChainSettings:
    counts = {name: count for name, count in settings.counts.items() if count}
    if _is_chosen("chains.counts", chosen) or not counts:
        return settings
    shapes = [shape for shape in map(structure, counts) if shape.family != "multi-dependent"]
    longer = [shape.lengths[0] for shape in shapes if shape.lengths[0] > 1]
    single = {shape.name: counts[shape.name] for shape in shapes if shape.lengths[0] == 1}
    if single == counts or (longer and _has_chain(facts, min(longer))):
        return settings
    single.setdefault("1-hop", max(counts.values()))
    shown = ", ".join(f"{name}: {count}" for name, count in single.items())
    log.info("The facts form none of the longer chains, so the run has chains.counts={%s}.", shown)
    return settings.model_copy(update={"counts": single})


def _has_chain(facts: list[Fact], hops: int) -> bool:
    """Quicker and far smaller than the graph that extract-chains builds."""
    onward: dict[Node, list[Node]] = defaultdict(list)
    for fact in facts:
        if len(fact.objects) == 1:
            onward[fact.subject.node].append(fact.objects[0].node)
    steps = 0
    for start in onward:
        walks: list[tuple[Node, ...]] = []
        if any(end in onward for end in onward[start]):
            walks.append((start,))
        while walks:
            walk, steps = walks.pop(), steps + 1
            if len(walk) > hops or steps > _MAX_STEPS:
                return True
            walks += [(*walk, end) for end in onward.get(walk[-1], ()) if end not in walk]
    return False
