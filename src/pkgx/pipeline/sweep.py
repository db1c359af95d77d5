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

from pkgx.config.experiment import Experiment
from pkgx.config.load import find_config
from pkgx.config.overrides import Overrides
from pkgx.config.sweep import Point, load_sweep
from pkgx.core.errors import InputError, PkgxError, RunError
from pkgx.core.files import write_file
from pkgx.core.records import Distractor, Round
from pkgx.core.terminal import log
from pkgx.models.backend import ModelSettings
from pkgx.models.custom.versions import one_command
from pkgx.pipeline.compare import compare_sides, read_run
from pkgx.pipeline.open import OpenRun, folder_for, open_finished, open_run
from pkgx.pipeline.plan import Command
from pkgx.pipeline.provenance import notice_doubts
from pkgx.pipeline.run import run_command
from pkgx.pipeline.session import Backends
from pkgx.pipeline.status import RunState
from pkgx.report.comparison import records
from pkgx.report.comparison.build import write_comparison
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Gate
from pkgx.stages.table import STAGES, STIMULI, WRITER_OF, made_by, stimuli_digests
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Manifest
from pkgx.store.outputs import Outputs
from pkgx.store.releases import was_begun_by_another_release
from pkgx.store.settings import read_settings, save_experiment, with_defaults_of

_OWN_WORDING = re.compile(r"(^|,)(prompts|language)=")  # in the name of a point


@dataclass(frozen=True, eq=False)
class Job:
    """A point, with its folder."""

    point: Point
    path: Path
    experiment: Experiment  # the point's, with the sweep's cache, and borrowing where it does
    lender: "Job | None" = None  # whose chains it borrows

    @property
    def models(self) -> tuple[ModelSettings | None, ModelSettings | None]:
        return self.experiment.config.model, self.experiment.config.assistant

    @property
    def can_lend(self) -> bool:
        statuses = RunState(RunFolder(self.path), self.experiment).statuses()
        return all(statuses[WRITER_OF[kind].name].is_usable for kind in STIMULI)

    def open(self, cache_scope: str | None) -> OpenRun:
        folder = folder_for(self.path)
        if not folder.is_used:
            folder.manifest.cache_scope = cache_scope
        return folder, self.experiment


class Swept(NamedTuple):
    comparison: Comparison  # of the points that finished
    page: Path
    failure: RunError | None  # to raise, once the comparison has been shown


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
    for job, recipe in zip(_placed(sweep.points, out), recipes, strict=True):
        experiment = job.point.experiment if force else job.experiment
        config, lender = experiment.config, None
        if sweep.shares_chains and not config.borrow:
            # The first model's own points need not borrow: they make the same chains.
            first = recipes.index(recipe)
            if sweep.points[first].experiment.config.model != config.model:
                lender = jobs[first]
        experiment = experiment.with_config(
            cache=config.cache or out / "cache.sqlite",
            borrow=lender.path if lender else config.borrow,
        )
        jobs.append(Job(job.point, job.path, experiment, lender))
    if any(job.experiment.prompts is not job.point.experiment.prompts for job in jobs):
        log.info(
            "Another release began this sweep, so it keeps that one's prompts and defaults. "
            "--force redoes it with today's."
        )
    _check(jobs)
    return jobs, out


def _placed(points: Sequence[Point], out: Path) -> list[Job]:
    """A point keeps the folder that holds its settings, whatever the point is called today."""
    stored = _stored_runs(out)
    wanted = {point.name: _settings(point.experiment, out) for point in points}
    jobs, taken = dict[str, Job](), set[Path]()
    begun = None  # a run of another release, whose defaults any new point takes too
    pairs = product(points, stored)
    for point, run in sorted(pairs, key=lambda pair: pair[0].name != pair[1].folder.path.name):
        if point.name in jobs or run.folder.path in taken:
            continue
        experiment = point.experiment
        if wanted[point.name] != run.settings:
            experiment = _as_begun(point, run)
            if experiment is point.experiment or _settings(experiment, out) != run.settings:
                continue
            begun = run
        jobs[point.name] = Job(point, run.folder.path, experiment)
        taken.add(run.folder.path)
    for point in points:
        if point.name not in jobs:
            path = out / point.name
            while path in taken:
                path = path.with_name(f"{path.name}+")
            taken.add(path)
            experiment = _as_begun(point, begun) if begun else point.experiment
            jobs[point.name] = Job(point, path, experiment)
    return [jobs[point.name] for point in points]


class _StoredRun(NamedTuple):
    folder: RunFolder
    experiment: Experiment
    settings: object


def _stored_runs(out: Path) -> list[_StoredRun]:
    found = []
    for manifest in sorted(out.glob("*/manifest.json")):
        with suppress(InputError):  # a point of that name reports it
            folder, experiment = open_run(None, manifest.parent)
            found.append(_StoredRun(folder, experiment, _settings(experiment, out)))
    return found


def _as_begun(point: Point, run: _StoredRun) -> Experiment:
    """With the run's prompts and defaults, if it is another release's and they are not swept."""
    names = (run.folder.path.name, point.name)
    is_alike = names[0] == names[1] or not any(map(_OWN_WORDING.search, names))
    if is_alike and was_begun_by_another_release(run.folder.manifest):
        return with_defaults_of(run.experiment.config, point.experiment)
    return point.experiment


def _settings(experiment: Experiment, out: Path) -> object:
    """All that makes it this point. Borrowing from another point is the sweep's own doing."""
    source = experiment.config.borrow and experiment.config.borrow.resolve()
    outside = source if source and source.parent != out.resolve() else None
    return outside, [stage.settings(experiment) for stage in STAGES]


def _recipe(experiment: Experiment, first: Experiment) -> object:
    """All that a point's chains and distractors would depend on, if it had the first's model.

    Points share chains only if they agree in this, or a swept `chains.counts` would do nothing.
    """
    like_first = _with_model_of(first, experiment)
    return experiment.config.borrow, [WRITER_OF[kind].settings(like_first) for kind in STIMULI]


def _with_model_of(first: Experiment, experiment: Experiment) -> Experiment:
    """`assistant: same` follows the model."""
    config = experiment.config
    assistant = first.config.model if config.assistant is config.model else config.assistant
    return experiment.with_config(model=first.config.model, assistant=assistant)


def _check(jobs: Sequence[Job]) -> None:
    """Refuse a sweep whose rows would not be what their names say."""
    effective = [_effective(job) for job in jobs]
    models = [job.experiment.config.model for job in jobs]
    for job, own, model in zip(jobs, effective, models, strict=True):
        borrows = job.experiment.config.borrow
        if (first := jobs[effective.index(own)]) is not job:
            why = " `borrow` fixes the chains and distractors." if borrows else ""
            raise InputError(
                f"the points {first.point.name} and {job.point.name} are the same run.{why}"
            )
        if model and (twin := next(filter(model.shares_weights_with, models), None)):
            raise InputError(
                f"{model.name} and {twin.name} wrap the same network, so an adapter, hook or edit "
                "on one is on both. Give each its own, as with copy.deepcopy."
            )
        if made_by(RunFolder(job.path), Distractor).supplied == "borrowed" and not borrows:
            raise InputError(
                f"{job.path} holds borrowed chains, but is now to make its own. Undo the change "
                "to `share_chains`, `borrow` or the first model; or choose another --out."
            )


def _effective(job: Job) -> object:
    """All that its results depend on. What the config itself borrows is made by no setting."""
    own = job.point.experiment
    stages = (stage for stage in STAGES if not (own.config.borrow and stage.writes in STIMULI))
    return job.models, own.config.borrow, [stage.settings(own) for stage in stages]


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


def in_running_order(jobs: Sequence[Job]) -> list[Job]:
    """A model's points come together, so that its weights load once. Lenders come first."""
    subjects, both = [job.models[0] for job in jobs], [job.models for job in jobs]
    return sorted(jobs, key=lambda job: (subjects.index(job.models[0]), both.index(job.models)))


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
                # One that was refused for its `probe` settings has made nothing for its borrowers.
                is_lender = any(other.lender is job for other in jobs)
                with suppress(PkgxError):
                    if is_lender and not RunFolder(job.path).is_used:
                        shorter = replace(command, last=WRITER_OF[Distractor].name)
                        await run_command(shorter, job.open(scope), backends)
    return failures


def _cache_scope(jobs: Sequence[Job]) -> str | None:
    """The points count as one run in the cache, so that they share a server's replies."""
    for job in jobs:
        with suppress(PkgxError):
            if (folder := RunFolder(job.path)).is_used:
                return folder.manifest.cache_scope
    return Manifest().cache_scope


async def _run(
    job: Job, earlier: Sequence[Job], scope: str | None, command: Command, backends: Backends
) -> None:
    if job.lender and not job.lender.can_lend:
        raise RunError(f"its chains are to come from {job.lender.point.name}, which has none ready")
    _reuse_stages([other.path for other in earlier if other.models == job.models], *job.open(scope))
    await run_command(command, job.open(scope), backends)
    # A run keeps what it has borrowed, but a point must have the chains that its sweep says.
    folder = RunFolder(job.path)
    if job.lender and stimuli_digests(folder) != stimuli_digests(RunFolder(job.lender.path)):
        raise RunError(f"its chains are no longer those of {job.lender.point.name}; add --force")


def _reuse_stages(others: Sequence[Path], folder: RunFolder, experiment: Experiment) -> None:
    """Unlike a borrowed artifact, a reused one is the run's own, and can go stale.

    Only a new folder takes any. The `others` must have the models of `experiment`.
    """
    if folder.is_used or experiment.config.borrow or not others:
        return
    sources = [RunFolder(path) for path in others]
    for source in sources:
        notice_doubts(source.manifest, experiment.config, may_ask=True)
    with folder.locked():
        for stage in (stage for stage in STAGES if not stage.is_derived):
            found = ((other, RunState(other, experiment).status(stage)) for other in sources)
            sources = [other for other, own in found if own.state == "done" and not own.errors]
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


def _compared(
    jobs: Sequence[Job],
    failures: Mapping[Job, str],
    out: Path,
    gates: Sequence[Gate],
    allowed: Sequence[str],
) -> Swept:
    sides = defaultdict(list)
    for job in (job for job in jobs if job not in failures):
        swept = _with_model_of(jobs[0].point.experiment, job.point.experiment)
        run = read_run(job.path.name, *open_finished(job.path, Round), job.point.values, swept)
        sides[job.point.side].append(run)
    failure = _failure(failures, len(jobs)) if failures else None
    if failure and not sides:
        raise failure
    comparison = compare_sides(sides, gates, allowed)
    missing = [f"The point {job.point.name} failed, and is left out." for job in failures]
    page = write_comparison(comparison, out / "comparison", missing)
    with Outputs(page.parent) as outputs:
        outputs.write("sweep.csv", records.csv_text(records.estimates_by_run(comparison)))
    return Swept(comparison, page, failure)


def _failure(failures: Mapping[Job, str], total: int) -> RunError:
    reasons = (f"  {job.point.name}: {why.splitlines()[-1]}" for job, why in failures.items())
    lines = [f"{len(failures)} of {total} points failed, and are left out of the comparison:"]
    remedy = (
        "Fix the cause, and the same command goes on. A stale point needs `pkgx sweep --force`."
    )
    return RunError("\n".join([*lines, *reasons, remedy]))
