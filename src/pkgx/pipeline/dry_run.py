"""--dry-run: the calls that each step of a plan may make. No model is opened."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pkgx.config.experiment import Experiment
from pkgx.config.settings import Config
from pkgx.core.errors import PkgxError
from pkgx.core.terminal import counted
from pkgx.core.usage import REASONING_TOKENS, Calls, Usage
from pkgx.models.backend import Prices
from pkgx.pipeline.plan import Plan
from pkgx.pipeline.preview import Preview
from pkgx.stages.stage import Forecast, Stage


@dataclass
class StageEstimate:
    stage: str
    action: str
    at_most: Usage = field(default_factory=Usage)
    likely: Usage = field(default_factory=Usage)
    is_priced: bool = False
    details: list[str] = field(default_factory=list)


async def estimates(plan: Plan, experiment: Experiment) -> list[StageEstimate]:
    found, follows_retry = [], False
    for step in plan.steps:
        one, share = StageEstimate(step.stage.name, step.action, details=list(step.changes)), 1.0
        if step.action == "retry" and step.own.finished:
            one.action = f"retry {counted(step.own.errors, 'error')}"
            one.details = ["it retries only with the reply cache and model that it was made with"]
            share = step.own.errors / step.own.finished.records
        elif step.action == "skip":
            one.action, one.details, share = f"skip ({step.own.state})", [], 0
            if not follows_retry:
                found.append(one)
                continue
            one.details = ["it runs again if the retry changes its input"]
        follows_retry |= step.action == "retry" or (step.action == "run" and step.is_repair)
        forecast = Forecast(plan.preview, experiment, plan.preview.is_known, one.details)
        _add_up(step.stage.calls(forecast), share, experiment.config, into=one)
        await _look_ahead(step.stage, plan.preview, experiment, one.details)
        found.append(one)
    return found


def _add_up(planned: Iterable[Calls], share: float, config: Config, into: StageEstimate) -> None:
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


async def _look_ahead(
    stage: Stage, preview: Preview, experiment: Experiment, details: list[str]
) -> None:
    """A stage that asks no model is run in memory, so that later ones count its real records."""
    if stage.is_derived or stage.roles(experiment.config):
        preview.assume_changed(stage)
        return
    try:
        await preview.rehearse(stage, experiment)
    except PkgxError as failure:
        details.append(f"it would fail: {failure}")
