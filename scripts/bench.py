#!/usr/bin/env python
"""Time the probe stage through pkgx's engine and through its peers, each with a cold cache."""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

from benchmark import random_mpt, workload
from benchmark.measure import Run, limit, measure
from benchmark.peers import Batched, Continuous

from pkgx.config.settings import ProbeSettings
from pkgx.core.errors import PkgxError
from pkgx.core.terminal import log, log_to_stderr
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.settings import LocalSettings
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.protocol import Model, Unsupported

Result = TypeVar("Result")

# Ways that reuse nothing run at the same rate on a sample. 9 is coprime with a chain's 40 rounds.
_SAMPLE = slice(None, None, 9)
_ALL = slice(None)
_WAYS = ("generate", "batched", "continuous")


class Way(NamedTuple):
    make: Callable[[], Model]
    part: slice


def main() -> None:
    options = _options()
    log_to_stderr()
    with TemporaryDirectory() as folder:
        source, max_tokens = options.model.removeprefix("hf/"), ProbeSettings().max_tokens
        if source in random_mpt.SHAPES:
            _apart(random_mpt.save_random_mpt, source, Path(folder))
            source, max_tokens = folder, random_mpt.REPLY_TOKENS
        settings = LocalSettings(name=f"hf/{source}", device=options.device, dtype=options.dtype)
        experiment = workload.experiment(max_tokens)
        grid = workload.rounds(experiment, options.chains)

        runs = {}
        for name, way in _ways(settings, options).items():
            log.info("%s: %d rounds", name, len(grid[way.part]))
            try:
                runs[name] = _apart(measure, way.make, experiment, grid[way.part])
            except Unsupported as reason:
                log.info("%s: %s", name, reason)
        results = _results(runs, _apart(limit, settings, runs["pkgx"]))
    print(json.dumps(results, indent=2) if options.json else _table(results))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    models = f"a hub name, a folder, {' or '.join(random_mpt.SHAPES)}"
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help=models)
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--dtype", default="auto", choices=("auto", "float32", "bfloat16", "float16"))
    sizes = range(1, len(workload.PATHS) + 1)
    add("--chains", type=int, default=4, choices=sizes, metavar="N", help="of 40 rounds each")
    add("--peers", nargs="*", default=_WAYS, choices=_WAYS, help="by default, all")
    add("--server", metavar="URL", help="also time this OpenAI-compatible server, freshly started")
    add("--server-model", metavar="NAME", help="the server's name for the model, if it differs")
    add("--json", action="store_true", help="print JSON, not a table")
    return parser.parse_args()


def _ways(settings: LocalSettings, options: argparse.Namespace) -> dict[str, Way]:
    """The CPU settings are the best of a sweep (see docs/performance.md); the GPU's are guesses."""
    gpu = Hardware.chosen_by(settings).device.type == "cuda"
    batch, in_flight, step_tokens, page = (32, 256, 8192, 16) if gpu else (4, 8, 128, 8)
    peers = {
        "generate": Way(partial(Batched, settings, 1), _SAMPLE),
        "batched": Way(partial(Batched, settings, batch), _ALL if gpu else _SAMPLE),
        "continuous": Way(partial(Continuous, settings, in_flight, step_tokens, page), _ALL),
    }
    ways = {"pkgx": Way(settings.open, _ALL)}
    ways |= {name: peers[name] for name in options.peers}
    if options.server:
        name = f"openai/{options.server_model or options.model.removeprefix('hf/')}"
        server = OpenAISettings(name=name, base_url=options.server, concurrency=in_flight)
        ways["server"] = Way(server.open, _ALL)
    return ways


def _apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Call it in a process of its own, so that no way inherits another's memory or threads."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _results(runs: dict[str, Run], ceiling: dict[str, float]) -> dict[str, Any]:
    return {
        "hops_per_second": {name: run.hops_per_second for name, run in runs.items()},
        "hops": {name: run.hops for name, run in runs.items()},
        "peak_gb": {name: run.peak_gb for name, run in runs.items() if name != "server"},
        "agreement": {name: _agreement(run, runs["pkgx"]) for name, run in runs.items()},
        "limit": ceiling,
        "share_of_limit": runs["pkgx"].hops_per_second / ceiling["hops_per_second"],
    }


def _agreement(run: Run, reference: Run) -> dict[str, float]:
    """How many rounds got the very replies that pkgx did, and how far their confidences differ."""
    expected = {one.id: one.answers for one in reference.rounds}
    same, gap = 0, 0.0
    for one in run.rounds:
        if [a.reply for a in one.answers] != [a.reply for a in expected[one.id]]:
            continue
        same += 1
        for ours, theirs in zip(expected[one.id], one.answers, strict=True):
            if ours.confidence is not None and theirs.confidence is not None:
                gap = max(gap, abs(ours.confidence - theirs.confidence))
    return {"rounds": len(run.rounds), "same_replies": same, "confidence_gap": gap}


def _table(results: dict[str, Any]) -> str:
    lines = [
        "| way | hops | hops/s | pkgx is | peak GB | same replies | confidence gap |",
        "|---|---|---|---|---|---|---|",
    ]
    speeds, ceiling = results["hops_per_second"], results["limit"]
    for name, speed in speeds.items():
        agreement, peak = results["agreement"][name], results["peak_gb"].get(name)
        cells = (
            name,
            str(results["hops"][name]),
            f"{speed:.2f}",
            f"{speeds['pkgx'] / speed:.1f}x" if speed else "",
            f"{peak:.1f}" if peak else "",
            f"{agreement['same_replies']} of {agreement['rounds']}",
            f"{agreement['confidence_gap']:.0e}",
        )
        lines.append(f"| {' | '.join(cells)} |")
    lines.append(
        f"\nThe limit is {ceiling['hops_per_second']:.1f} hops/s ({ceiling['distinct_tokens']:,} "
        f"distinct tokens of {ceiling['prompt_tokens']:,}, at {ceiling['gflops']:.0f} GFLOP/s). "
        f"pkgx reaches {results['share_of_limit']:.0%} of it."
    )
    return "\n".join(lines)


if __name__ == "__main__":
    try:
        main()
    except PkgxError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
