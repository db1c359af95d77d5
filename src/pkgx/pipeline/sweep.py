"""Running a sweep's points one after another, and comparing them."""

import re
import traceback
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pkgx import __version__
from pkgx.config.experiment import Experiment
from pkgx.config.load import find_config
from pkgx.config.overrides import Overrides
from pkgx.config.sweep import Point, load_sweep
from pkgx.core.errors import InputError, PkgxError, RunError
from pkgx.core.files import file_digest, write_file
from pkgx.core.records import Distractor, Round
from pkgx.core.terminal import log
from pkgx.design.languages import bundled_file
from pkgx.design.prompts import load_prompts
from pkgx.design.rules import load_rules
from pkgx.models.backend import ModelSettings
from pkgx.models.custom.versions import one_command
from pkgx.pipeline.command import Command
from pkgx.pipeline.compare import Opened, compare_pools
from pkgx.pipeline.imports import STIMULI, made_by, stimuli_digests
from pkgx.pipeline.open import folder_for, open_finished, open_run
from pkgx.pipeline.provenance import notice_doubts
from pkgx.pipeline.run import run_stages
from pkgx.pipeline.session import Backends
from pkgx.pipeline.status import status, statuses
from pkgx.report.comparison import records
from pkgx.report.comparison.writing import write_comparison
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Gate
from pkgx.stages.table import STAGES, WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Manifest
from pkgx.store.outputs import Outputs
from pkgx.store.saving import read_settings, save_experiment

_OWN_WORDING = re.compile(r"(^|,)(prompts|language)=")  # in the name of a point


class Place(NamedTuple):
    """A point's folder, and the settings that it goes on with there."""

    path: Path
    experiment: Experiment


class _Stored(NamedTuple):
    path: Path
    experiment: Experiment
    settings: object
    is_of_another_release: bool

    def may_word(self, point: Point) -> bool:
        """Whether the point may keep this run's prompts and defaults."""
        names = (self.path.name, point.name)
        is_alike = names[0] == names[1] or not any(map(_OWN_WORDING.search, names))
        return self.is_of_another_release and is_alike


def find_places(points: Sequence[Point], out: Path) -> list[Place]:
    """A point keeps the folder that holds its settings, whatever the point is called by now."""
    stored, found = _stored_runs(out), dict[int, Place]()
    wanted = [_settings(point.experiment, out) for point in points]
    begun: _Stored | None = None
    pairs = product(range(len(points)), stored)
    taken = set[Path]()
    for index, run in sorted(pairs, key=lambda pair: points[pair[0]].name != pair[1].path.name):
        if index in found or run.path in taken:
            continue
        experiment = points[index].experiment
        if wanted[index] != run.settings:
            if not run.may_word(points[index]):
                continue
            if _settings(experiment := _as_begun(experiment, run), out) != run.settings:
                continue
            begun = run
        found[index] = Place(run.path, experiment)
        taken.add(run.path)
    for index, point in enumerate(points):
        if index not in found:
            path = out / point.name
            while path in taken:
                path = path.with_name(f"{path.name}+")
            taken.add(path)
            experiment = point.experiment
            if begun and begun.may_word(point):
                experiment = _as_begun(experiment, begun)
            found[index] = Place(path, experiment)
    return [found[index] for index in range(len(points))]


def _stored_runs(out: Path) -> list[_Stored]:
    found = []
    for manifest in sorted(out.glob("*/manifest.json")):
        with suppress(InputError):  # a point of that name reports it
            folder, experiment = open_run(None, manifest.parent, ())
            is_other = _is_of_another_release(folder.manifest)
            found.append(_Stored(folder.path, experiment, _settings(experiment, out), is_other))
    return found


def _is_of_another_release(manifest: Manifest) -> bool:
    if not manifest.stages:  # only a finished stage records its version
        return manifest.cache_scope is None
    return any(made.versions.get("pkgx") != __version__ for made in manifest.stages.values())


def _settings(experiment: Experiment, out: Path) -> object:
    """All that makes it this point. Borrowing from another point is the sweep's own doing."""
    source = experiment.config.borrow and experiment.config.borrow.resolve()
    outside = source if source and source.parent != out.resolve() else None
    return outside, [stage.settings(experiment) for stage in STAGES]


_CHANGED_DEFAULTS = {
    "graph": {"max_tokens"},
    "chains": {"min_confidence", "sampling"},
    "probe": {"max_tokens"},
}


def _as_begun(experiment: Experiment, run: _Stored) -> Experiment:
    """With the run's values where the sweep leaves a setting to a default that has changed."""
    config, then = experiment.config, run.experiment.config
    articles = (config if "articles" in config.model_fields_set else then).articles
    sections = {}
    for name, keys in _CHANGED_DEFAULTS.items():
        section = getattr(config, name)
        old = getattr(then, name).model_dump(include=keys - section.model_fields_set)
        sections[name] = section.model_copy(update=old)
    judge = (config if "judge" in config.model_fields_set else then).judge
    table, facts = config.table, config.graph.facts
    if facts and then.graph.facts and file_digest(facts) == file_digest(then.graph.facts):
        own = {key: getattr(table, key) for key in table.model_fields_set}
        table = then.table.model_copy(update=own | {"columns": then.table.columns | table.columns})
    return replace(
        experiment.with_config(articles=articles, judge=judge, table=table, **sections),
        rules=load_rules(config.rules or bundled_file(config.language, "rules"), articles),
        prompts=load_prompts(then.prompts, config.prompts),
    )


def reuse_stages(others: Sequence[Path], folder: RunFolder, experiment: Experiment) -> None:
    """Unlike a borrowed artifact, a reused one is the run's own, and can go stale.

    Only a new folder takes any. The `others` must have the models of `experiment`.
    """
    if folder.is_used or experiment.config.borrow or not others:
        return
    sources = [RunFolder(path) for path in others]
    for source in sources:
        notice_doubts(source.manifest, experiment.config, may_ask=True)
    with folder.locked():
        for stage in (one for one in STAGES if not one.is_derived):
            made = ((one, status(stage, one, experiment, weights=True)) for one in sources)
            sources = [one for one, own in made if own.state == "done" and not own.errors]
            if not sources or stage.output(folder).exists():
                return
            source = sources[0]
            # The record comes first: a stop in between then leaves a stage that is merely missing.
            folder.manifest.stages[stage.name] = source.manifest.stages[stage.name]
            folder.manifest.same_model = source.manifest.same_model
            folder.save_manifest()
            save_experiment(experiment, folder.path)
            write_file(stage.output(folder), stage.output(source).read_bytes())
            log.info("%s: the same as in %s", stage.name, source.path.name)


@dataclass(frozen=True, eq=False)
class Job:
    point: Point
    path: Path
    experiment: Experiment  # the point's, with the sweep's cache, and borrowing where it does
    lender: "Job | None"  # whose chains it borrows

    @property
    def models(self) -> tuple[ModelSettings | None, ModelSettings | None]:
        return self.experiment.config.model, self.experiment.config.assistant

    @property
    def can_lend(self) -> bool:
        found = statuses(RunFolder(self.path), self.experiment, weights=True)
        return all(found[WRITER_OF[kind].name].is_usable for kind in STIMULI)


def open_sweep(
    name: str | Path, out: Path | None, overrides: Overrides, force: bool = False
) -> tuple[list[Job], Path]:
    """The jobs, in the order of the points, and the sweep's folder. Nothing is written."""
    path = find_config(name)
    sweep, out = load_sweep(read_settings(path), overrides), out or Path("results") / path.stem
    if RunFolder(out).is_used:
        raise InputError(f"{out} holds a run, but a sweep needs a folder for its runs")
    jobs: list[Job] = []
    recipes = [_recipe(point.experiment, sweep.points[0].experiment) for point in sweep.points]
    places = find_places(sweep.points, out)
    for point, recipe, place in zip(sweep.points, recipes, places, strict=True):
        experiment = point.experiment if force else place.experiment
        config, lender = experiment.config, None
        if sweep.shares_chains and not config.borrow:
            # The first model's own points need not borrow: they make the same chains.
            first = sweep.points[index := recipes.index(recipe)].experiment.config
            lender = None if first.model == config.model else jobs[index]
        experiment = experiment.with_config(
            cache=config.cache or out / "cache.sqlite",
            borrow=lender.path if lender else config.borrow,
        )
        jobs.append(Job(point, place.path, experiment, lender))
    if any(job.experiment.prompts is not job.point.experiment.prompts for job in jobs):
        log.info(
            "Another release began this sweep, so it keeps that one's prompts and defaults. "
            "--force redoes it with today's."
        )
    _check(jobs)
    return jobs, out


def _check(jobs: Sequence[Job]) -> None:
    """Refuse a sweep whose rows would not be what their names say."""
    effective = [_effective(job) for job in jobs]
    models = [job.experiment.config.model for job in jobs]
    for job, own, model in zip(jobs, effective, models, strict=True):
        if (first := jobs[effective.index(own)]) is not job:
            why = " `borrow` fixes the chains and distractors." * bool(job.experiment.config.borrow)
            raise InputError(
                f"the points {first.point.name} and {job.point.name} are the same run.{why}"
            )
        if model and (twin := next(filter(model.shares_weights_with, models), None)):
            raise InputError(
                f"{model.name} and {twin.name} wrap the same network, so an adapter, hook or edit "
                "on one is on both. Give each its own, as with copy.deepcopy."
            )
        made = made_by(RunFolder(job.path), Distractor)
        if made.supplied == "borrowed" and not job.experiment.config.borrow:
            raise InputError(
                f"{job.path} holds borrowed chains, but is now to make its own. Undo the change "
                "to `share_chains`, `borrow` or the first model; or choose another --out."
            )


def _effective(job: Job) -> object:
    """All that its results depend on. What the config itself borrows is made by no setting."""
    own = job.point.experiment
    stages = (one for one in STAGES if not (own.config.borrow and one.writes in STIMULI))
    return job.models, own.config.borrow, [stage.settings(own) for stage in stages]


def in_running_order(jobs: Sequence[Job]) -> list[Job]:
    """A model's points come together, so that its weights load once. Lenders come first."""
    subjects, both = [job.models[0] for job in jobs], [job.models for job in jobs]
    return sorted(jobs, key=lambda job: (subjects.index(job.models[0]), both.index(job.models)))


def _recipe(experiment: Experiment, first: Experiment) -> object:
    """All that a point's chains and distractors would depend on, if it had the first's model.

    Points share chains only if they agree in this, or a swept `chains.counts` would do nothing.
    """
    like_first = with_model_of(first, experiment)
    return experiment.config.borrow, [WRITER_OF[kind].settings(like_first) for kind in STIMULI]


def with_model_of(first: Experiment, experiment: Experiment) -> Experiment:
    """`assistant: same` follows the model."""
    config = experiment.config
    assistant = first.config.model if config.assistant is config.model else config.assistant
    return experiment.with_config(model=first.config.model, assistant=assistant)


class Swept(NamedTuple):
    comparison: Comparison  # of the points that finished
    page: Path
    failure: RunError | None  # to raise, once the comparison has been shown


async def run_sweep(
    jobs: Sequence[Job],
    out: Path,
    command: Command,
    gates: Sequence[Gate] = (),
    allowed: Sequence[str] = (),
) -> Swept:
    with RunFolder(out).locked():
        with one_command():
            failures = await _run_all(jobs, command)
        return _compared(jobs, failures, out, gates, allowed)


def _compared(
    jobs: Sequence[Job],
    failures: Mapping[Job, str],
    out: Path,
    gates: Sequence[Gate],
    allowed: Sequence[str],
) -> Swept:
    pools = defaultdict[str, list[Opened]](list)
    for job in (one for one in jobs if one not in failures):
        swept = with_model_of(jobs[0].point.experiment, job.point.experiment)
        opened = Opened(job.path.name, *open_finished(job.path, Round), job.point.values, swept)
        pools[job.point.side].append(opened)
    failure = _failure(failures, len(jobs)) if failures else None
    if failure and not pools:
        raise failure
    comparison = compare_pools(pools, gates, allowed)
    missing = [f"The point {job.point.name} failed, and is left out." for job in failures]
    page = write_comparison(comparison, out / "comparison", missing)
    with Outputs(page.parent) as outputs:
        outputs.write("sweep.csv", records.csv_text(records.estimates_by_run(comparison)))
    return Swept(comparison, page, failure)


async def _run_all(jobs: Sequence[Job], command: Command) -> dict[Job, str]:
    """Returns why each job failed, if it did."""
    failures: dict[Job, str] = {}
    order, scope = in_running_order(jobs), _cache_scope(jobs)
    async with Backends() as backends:
        for index, job in enumerate(order):
            log.info("point %d of %d: %s", index + 1, len(order), job.point.name)
            await backends.close_all_but(*job.models)
            try:
                await _run(job, order[:index], scope, command, backends)
            except Exception as error:  # whatever it is, the other points can still run
                is_expected = isinstance(error, PkgxError | OSError)
                failures[job] = str(error) if is_expected else traceback.format_exc().rstrip()
                log.warning("%s failed: %s", job.point.name, failures[job])
                await backends.close_all_but()  # a model may be broken by now
                if any(one.lender is job for one in jobs):
                    await _make_chains_anyway(job, scope, command, backends)
    return failures


async def _run(
    job: Job, earlier: Sequence[Job], scope: str | None, command: Command, backends: Backends
) -> None:
    if job.lender and not job.lender.can_lend:
        raise RunError(f"its chains are to come from {job.lender.point.name}, which has none ready")
    alike = [one.path for one in earlier if one.models == job.models]
    reuse_stages(alike, _folder(job, scope), job.experiment)
    await run_stages(_folder(job, scope), job.experiment, command, backends)
    # A run keeps what it has borrowed, but a point must have the chains that its sweep says.
    folder = RunFolder(job.path)
    if job.lender and stimuli_digests(folder) != stimuli_digests(RunFolder(job.lender.path)):
        raise RunError(f"its chains are no longer those of {job.lender.point.name}; add --force")


async def _make_chains_anyway(
    job: Job, scope: str | None, command: Command, backends: Backends
) -> None:
    """A point refused for its `probe` settings has made nothing, but others wait for its chains."""
    with suppress(PkgxError):
        if not (folder := _folder(job, scope)).is_used:
            shorter = replace(command, last=WRITER_OF[Distractor].name)
            await run_stages(folder, job.experiment, shorter, backends)


def _cache_scope(jobs: Sequence[Job]) -> str | None:
    """The points count as one run in the cache, so that they share a server's replies."""
    for job in jobs:
        with suppress(PkgxError):
            if (folder := RunFolder(job.path)).is_used:
                return folder.manifest.cache_scope
    return Manifest().cache_scope


def _folder(job: Job, scope: str | None) -> RunFolder:
    folder = folder_for(job.path)
    if not folder.is_used:
        folder.manifest.cache_scope = scope
    return folder


def _failure(failures: Mapping[Job, str], total: int) -> RunError:
    reasons = (f"  {job.point.name}: {why.splitlines()[-1]}" for job, why in failures.items())
    lines = [f"{len(failures)} of {total} points failed, and are left out of the comparison:"]
    remedy = (
        "Fix the cause, and the same command goes on. A stale point needs `pkgx sweep --force`."
    )
    return RunError("\n".join([*lines, *reasons, remedy]))
