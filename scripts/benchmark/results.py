"""The runs side by side, as data and as a table."""

from typing import Any

import torch

from benchmark.tally import Run

_PAPER_HOPS = 107_000  # in the 32,000 rounds of the preset paper-mpt-7b, if no round ends early


def results(runs: dict[str, Run], ceiling: dict[str, float]) -> dict[str, Any]:
    ours = runs["pkgx"]
    local = {name: run for name, run in runs.items() if name != "server"}
    return {
        "hops_per_second": {name: run.hops_per_second for name, run in runs.items()},
        "seconds": {name: run.seconds for name, run in runs.items()},
        "hops": {name: run.hops for name, run in runs.items()},
        "cpu_ms_per_hop": {name: 1000 * run.cpu_seconds / run.hops for name, run in local.items()},
        "computed_per_distinct_token": {
            name: run.tokens["computed"] / run.tokens["distinct"]
            for name, run in runs.items()
            if run.tokens
        },
        "peak_gb": {name: run.peak_gb for name, run in local.items()},
        "agreement": {name: _agreement(run, ours) for name, run in runs.items()},
        "limit": ceiling,
        "share_of_limit": ours.hops_per_second / ceiling["hops_per_second"],
        "paper_grid_minutes": _PAPER_HOPS / ours.hops_per_second / 60,
        "vector_instructions": torch.backends.cpu.get_cpu_capability(),
    }


def table(found: dict[str, Any]) -> str:
    speeds, ceiling = found["hops_per_second"], found["limit"]

    def shown(key: str, name: str, style: str) -> str:
        return format(found[key][name], style) if name in found[key] else ""

    rows = [
        {
            "way": name,
            "hops": shown("hops", name, ","),
            "seconds": shown("seconds", name, ".1f"),
            "hops/s": f"{speed:.2f}",
            "pkgx is": f"{speeds['pkgx'] / speed:.2f}x" if speed else "",
            "CPU ms a hop": shown("cpu_ms_per_hop", name, ".2f"),
            "computed / distinct tokens": shown("computed_per_distinct_token", name, ".2f"),
            "peak GB": shown("peak_gb", name, ".1f"),
            "same replies": "{same_replies} of {rounds}".format(**found["agreement"][name]),
            "confidence gap": f"{found['agreement'][name]['confidence_gap']:.0e}",
        }
        for name, speed in speeds.items()
    ]
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + (
        f"\n\nThe limit is {ceiling['hops_per_second']:.1f} hops/s ({ceiling['distinct_tokens']:,} "
        f"distinct tokens of {ceiling['prompt_tokens']:,}, at {ceiling['gflops']:.0f} GFLOP/s). "
        f"pkgx reaches {found['share_of_limit']:.0%} of it.\n"
        f"The CPU's vector instructions are {found['vector_instructions']}.\n"
        f"At this rate, probing the paper's grid ({_PAPER_HOPS:,} hops) would take "
        f"{found['paper_grid_minutes']:,.0f} minutes."
    )


def _agreement(run: Run, reference: Run) -> dict[str, float]:
    """How many rounds got the very replies that pkgx did, and how far their confidences differ.

    Hops that follow another answer have other prompts, and are left out.
    """
    same, gap = 0, 0.0
    shared = run.answers.keys() & reference.answers.keys()
    for name in shared:
        for ours, theirs in zip(reference.answers[name], run.answers[name], strict=False):
            is_same_prompt = ours["question"] == theirs["question"]
            if is_same_prompt and ours["reply"] != theirs["reply"]:
                same -= 1
                break
            if not is_same_prompt or ours["entity"] != theirs["entity"]:
                break
            if ours["confidence"] is not None and theirs["confidence"] is not None:
                gap = max(gap, abs(ours["confidence"] - theirs["confidence"]))
        same += 1
    return {"rounds": len(shared), "same_replies": same, "confidence_gap": gap}
