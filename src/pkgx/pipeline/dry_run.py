"""--dry-run: the calls that a command may make, and never fewer. No model is opened."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pkgx.config.settings import Config
from pkgx.core.errors import InputError, PkgxError
from pkgx.core.terminal import counted
from pkgx.core.usage import REASONING_TOKENS, Calls, Usage
from pkgx.models.backend import Prices
from pkgx.pipeline.open import OpenRun, open_run
from pkgx.pipeline.plan import Command, Plan, make_plan
from pkgx.pipeline.sweep import Job, in_running_order
from pkgx.stages.stage import Forecast, Stage
from pkgx.stages.table import STIMULI, WRITER_OF
from pkgx.store.folder import RunFolder


@dataclass
class Cost:
    """What a stage, or a sweep's point, may take."""

    name: str
    action: str
    at_most: Usage = field(default_factory=Usage)
    likely: Usage = field(default_factory=Usage)
    is_priced: bool = False
    details: list[str] = field(default_factory=list)


class DryRun(NamedTuple):
    costs: list[Cost]
    refusal: InputError | None


def total(name: str, action: str, costs: Sequence[Cost]) -> Cost:
    return Cost(
        name,
        action,
        sum((cost.at_most for cost in costs), Usage()),
        sum((cost.likely for cost in costs), Usage()),
        any(cost.is_priced for cost in costs),
    )


async def dry_run(command: Command, opened: OpenRun | None = None) -> DryRun:
    folder, experiment = opened or open_run(command.config, command.out, command.overrides)
    plan = await make_plan(command, folder, experiment)
    costs = await _costs(plan)
    running = [step.stage for step in plan.steps if step.action == "run"]
    try:
        plan.check_settings(plan.preview, running)
    except InputError as refusal:
        return DryRun(costs, refusal)
    return DryRun(costs, None)


async def dry_sweep(jobs: Sequence[Job], command: Command) -> list[Cost]:
    """A cost for each point. A stage that an earlier point makes in the same way is left out."""
    points, made = [], []
    for job in in_running_order(jobs):
        experiment = job.experiment
        if waits := job.lender and not job.lender.can_lend:
            experiment = experiment.with_config(borrow=None)
        costs, refusal = await dry_run(command, (RunFolder(job.path), experiment))
        recipe: list[object] = [job.models]
        for stage in (WRITER_OF[kind] for kind in STIMULI):
            recipe = [*recipe, stage.settings(experiment)]
            if waits or recipe in made:
                costs = [cost for cost in costs if cost.name != stage.name]
            made.append(recipe)
        actions = [cost.action for cost in costs if not cost.action.startswith("skip")]
        action = "needs --force" if "needs --force" in actions else "run" if actions else "skip"
        points.append(total(job.point.name, action, costs))
        if refusal:
            points[-1].details.append(f"{job.point.name} would be refused: {refusal}")
    return points


async def _costs(plan: Plan) -> list[Cost]:
    costs, follows_retry = [], False
    experiment = plan.state.experiment
    for step in plan.steps:
        cost, share = Cost(step.stage.name, step.action, details=list(step.changes)), 1.0
        costs.append(cost)
        if step.action == "retry" and (made := step.status.finished):
            cost.action = f"retry {counted(made.errors, 'error')}"
            cost.details = ["it retries only with the reply cache and model that it was made with"]
            share = made.errors / made.records
        elif step.action == "skip":
            cost.action, cost.details, share = f"skip ({step.status.state})", [], 0
            if not follows_retry:
                continue
            cost.details = ["it runs again if the retry changes its input"]
        follows_retry |= step.action == "retry" or (step.action == "run" and step.is_repair)
        forecast = Forecast(plan.preview, experiment, plan.preview.is_known, cost.details)
        _add_up(step.stage.calls(forecast), share, experiment.config, into=cost)
        await _look_ahead(step.stage, plan, cost.details)
    return costs


def _add_up(planned: Iterable[Calls], share: float, config: Config, into: Cost) -> None:
    """`share` is how much of the stage is likely to be asked, rather than found in the cache."""
    most, likely = Counter[tuple[str, int, int]](), defaultdict[tuple[str, int, int], float](float)
    for calls in planned:
        kind = calls.role, calls.prompt_tokens, calls.reply_tokens
        most[kind] += calls.at_most
        likely[kind] += calls.likely * share
    for kind, count in most.items():
        role, prompt, reply = kind
        model = config.model_as(role)
        room = model.reasoning_room if model else 0
        prices = model.prices if model and count else None
        into.is_priced |= prices is not None
        into.at_most += _usage(count, prompt, reply + room, prices)
        typical = reply + min(room, REASONING_TOKENS)
        into.likely += _usage(min(round(likely[kind]), count), prompt, typical, prices)


def _usage(calls: int, prompt: int, reply: int, prices: Prices | None) -> Usage:
    cost = prices.cost(calls * prompt, calls * reply) if prices else 0
    return Usage(
        calls=calls, prompt_tokens=calls * prompt, completion_tokens=calls * reply, cost=cost
    )


async def _look_ahead(stage: Stage, plan: Plan, details: list[str]) -> None:
    """A stage that asks no model is run in memory, so that later ones count its real records."""
    experiment = plan.state.experiment
    if stage.is_derived or stage.roles(experiment.config):
        plan.preview.assume_changed(stage)
        return
    try:
        await plan.preview.rehearse(stage, experiment)
    except PkgxError as failure:
        details.append(f"it would fail: {failure}")
