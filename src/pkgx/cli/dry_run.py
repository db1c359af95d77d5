"""What --dry-run prints."""

from collections.abc import Iterable, Sequence

from pkgx.core.terminal import columns
from pkgx.pipeline.dry_run import Cost, dry_run, dry_sweep, total
from pkgx.pipeline.plan import Command
from pkgx.pipeline.sweep import Job


async def of_run(command: Command) -> str:
    costs, refusal = await dry_run(command)
    details = (f"{cost.name}: {detail}" for cost in costs for detail in cost.details)
    text = _table("stage", costs, details)
    return f"{text}\n\nThe command would be refused: {refusal}" if refusal else text


async def of_sweep(jobs: Sequence[Job], command: Command) -> str:
    costs = await dry_sweep(jobs, command)
    details = [detail for cost in costs for detail in cost.details]
    return _table("point", costs, [*details, "A stage that several points share is counted once."])


def _table(label: str, costs: Sequence[Cost], details: Iterable[str]) -> str:
    in_all = total("total", "", costs)
    headings = ["calls", "tokens in", "tokens out", "cost", "likely calls", "likely cost"]
    lines = [
        columns([[label, "action", *headings], *map(_row, [*costs, in_all])], left=2),
        "",
        *details,
        "`calls` is the most that can be made: with full graphs, every retry and no cached reply.",
        "Tokens and `cost` are for that many calls of typical length. The rest is a rough guess.",
    ]
    if not in_all.is_priced:
        lines.append("Set model.prices for a cost.")
    return "\n".join(lines)


def _row(cost: Cost) -> list[str]:
    most, likely = cost.at_most, cost.likely
    counts = (most.calls, most.prompt_tokens, most.completion_tokens, likely.calls)
    *at_most, likely_calls = (f"{count:,}" if most.calls else "" for count in counts)
    price, likely_price = (f"{use.cost:,.2f}" if cost.is_priced else "" for use in (most, likely))
    return [cost.name, cost.action, *at_most, price, likely_calls, likely_price]
