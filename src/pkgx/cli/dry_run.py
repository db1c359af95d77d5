"""What --dry-run prints."""

from collections.abc import Iterable, Sequence

from pkgx.config.experiment import Experiment
from pkgx.core.errors import InputError
from pkgx.core.terminal import columns
from pkgx.core.usage import Usage
from pkgx.pipeline.command import Command
from pkgx.pipeline.decision import check_settings
from pkgx.pipeline.dry_run import StageEstimate, estimates
from pkgx.pipeline.imports import STIMULI
from pkgx.pipeline.plan import make_plan
from pkgx.pipeline.survey import survey_for
from pkgx.pipeline.sweep import Job, in_running_order
from pkgx.stages.table import STAGES
from pkgx.store.folder import RunFolder


async def of_run(folder: RunFolder, experiment: Experiment, command: Command) -> str:
    planned, refusal = await _planned(folder, experiment, command)
    details = (f"{one.stage}: {detail}" for one in planned for detail in one.details)
    text = _table("stage", planned, details)
    return f"{text}\n\nThe command would be refused: {refusal}" if refusal else text


async def of_sweep(jobs: Sequence[Job], command: Command) -> str:
    rows, details, made = [], [], []
    for job in in_running_order(jobs):
        experiment, folder = job.experiment, RunFolder(job.path)
        if waits := job.lender and not job.lender.can_lend:
            experiment = experiment.with_config(borrow=None)
        planned, refusal = await _planned(folder, experiment, command)
        # A stage that an earlier point makes in the same way is taken from there.
        so_far: list[object] = [job.models]
        for stage in (one for one in STAGES if one.writes in STIMULI):
            so_far = [*so_far, stage.settings(experiment)]
            if waits or so_far in made:
                planned = [one for one in planned if one.stage != stage.name]
            made.append(so_far)
        actions = {one.action.partition(" (")[0] for one in planned} - {"skip"}
        action = "needs --force" if "needs --force" in actions else "run" if actions else "skip"
        rows.append(_sum(job.point.name, action, planned))
        details += [f"{job.point.name} would be refused: {refusal}"] * bool(refusal)
    return _table("point", rows, [*details, "A stage that several points share is counted once."])


async def _planned(
    folder: RunFolder, experiment: Experiment, command: Command
) -> tuple[list[StageEstimate], InputError | None]:
    plan = await make_plan(survey_for(command, folder, experiment), command)
    planned = await estimates(plan, experiment)
    running = [step.stage for step in plan.steps if step.action == "run"]
    try:
        check_settings(plan.preview, experiment, running, command)
    except InputError as refusal:
        return planned, refusal
    return planned, None


def _sum(name: str, action: str, parts: Sequence[StageEstimate]) -> StageEstimate:
    return StageEstimate(
        name,
        action,
        sum((one.at_most for one in parts), Usage()),
        sum((one.likely for one in parts), Usage()),
        any(one.is_priced for one in parts),
    )


def _table(label: str, planned: Sequence[StageEstimate], details: Iterable[str]) -> str:
    def row(one: StageEstimate) -> list[str]:
        most, likely = one.at_most, one.likely
        counts = (most.calls, most.prompt_tokens, most.completion_tokens, likely.calls)
        *first, last = (f"{count:,}" if most.calls else "" for count in counts)
        costs = [f"{usage.cost:,.2f}" if one.is_priced else "" for usage in (most, likely)]
        return [one.stage, one.action, *first, costs[0], last, costs[1]]

    total = _sum("total", "", planned)
    headings = ["calls", "tokens in", "tokens out", "cost", "likely calls", "likely cost"]
    lines = [
        columns([[label, "action", *headings], *map(row, [*planned, total])], left=2),
        "",
        *details,
        "`calls` is the most that can be made: with full graphs, every retry and no cached reply.",
        "Tokens and `cost` are for that many calls of typical length. The rest is a rough guess.",
    ]
    return "\n".join(lines if total.is_priced else [*lines, "Set model.prices for a cost."])
