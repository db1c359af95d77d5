"""A sweep's points as runs: each one's folder, and where its chains come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pkgx.config.dotted import Overrides
from pkgx.config.experiment import Experiment
from pkgx.config.loading import find_config
from pkgx.config.sweep import Point, load_sweep
from pkgx.core.errors import InputError
from pkgx.core.records import Distractor
from pkgx.core.terminal import log
from pkgx.models.backend import ModelSettings
from pkgx.pipeline.reusing import find_places
from pkgx.pipeline.state import statuses
from pkgx.pipeline.supply import STIMULI, made_by
from pkgx.stages.table import STAGES, WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.saving import read_settings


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
