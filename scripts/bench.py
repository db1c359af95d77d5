#!/usr/bin/env python
"""Time the probe stage through pkgx's engine and through its peers, each with a cold cache."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from benchmark import random_models, workload
from benchmark.measure import limit, measure, measure_beside_busy
from benchmark.peers import Batched, Continuous
from benchmark.results import results, table
from benchmark.tally import Run

from pkgx.config.experiment import Experiment
from pkgx.config.settings import ProbeSettings
from pkgx.core.errors import PkgxError
from pkgx.core.terminal import log, log_to_stderr
from pkgx.design.conditions import Condition
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.hardware import Hardware
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.protocol import Model, Unsupported

Result = TypeVar("Result")

# Ways that reuse nothing run at the same rate on a sample. 9 is coprime with a chain's 40 rounds.
_SAMPLE = slice(None, 160, 9)
_ALL = slice(None)
# pkgx cuts off a longer reply that loops. The peers would go on with it, and seem slower for that.
_REPLY_TOKENS = 32
_GREEDY_PEERS = ("generate", "batched", "continuous")
_DECODERS = ("plain", "cad", "adacad", "coiecd", "ck-plug")
_MODEL_OPTIONS = ("device", "dtype", "cache_gb", "step_tokens")


def main() -> None:
    options = _options()
    log_to_stderr()
    if options.model == "near-empty":  # threads that wait for each other would count as CPU time
        os.environ["OMP_NUM_THREADS"] = "1"
    with TemporaryDirectory() as folder:
        settings, probe = _settings(options, folder)
        runs: dict[str, Run] = {}
        for name, way in list(_ways(settings, probe, options).items()) * options.repeats:
            try:
                run = way()
            except Unsupported as reason:
                log.info("%s: %s", name, reason)
                continue
            log.info("%s: %.2f hops/s", name, run.hops_per_second)
            runs[name] = max(run, runs.get(name, run), key=lambda one: one.hops_per_second)
        found = results(runs, _apart(limit, settings, runs["pkgx"]))
    print(json.dumps(found, indent=2) if options.json else table(found))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    models = f"a hub name, a folder, {', '.join(random_models.SHAPES)}"
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help=models)
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--dtype", default="auto", choices=("auto", "float32", "bfloat16", "float16"))
    add("--cache-gb", type=float, metavar="GB", help="the model's `cache_gb`")
    add("--step-tokens", type=int, metavar="N", help="the model's `step_tokens`")
    add("--chains", type=int, default=4, metavar="N", help="of 40 rounds each")
    add("--repeats", type=int, default=1, metavar="N", help="take each way's best of N turns")
    add("--sampled", action="store_true", help="temperature 0.3 and belief shift, as in a real run")
    add("--decoders", action="store_true", help="also time the five decoders together, and no peer")
    add("--long", action="store_true", help="one question a round, after long unshared passages")
    add("--busy", action="store_true", help="also time it beside a busy process, and no peer")
    add("--plain", action="store_true", help="also time pkgx with `engine: plain`")
    add("--max-tokens", type=int, default=_REPLY_TOKENS, metavar="N", help="the longest reply")
    add("--peers", nargs="*", choices=_GREEDY_PEERS, help="by default, all")
    add("--server", metavar="URL", help="also time this OpenAI-compatible server, freshly started")
    add("--server-model", metavar="NAME", help="the server's name for the model, if it differs")
    add("--json", action="store_true", help="print JSON, not a table")
    options = parser.parse_args()
    if min(options.chains, options.repeats) < 1:
        parser.error("--chains and --repeats must be at least 1")
    if options.peers is None:
        options.peers = () if options.sampled or options.decoders or options.busy else _GREEDY_PEERS
    if options.sampled and (options.server or options.peers):
        parser.error("the peers decode greedily, so --sampled takes none")
    return options


def _settings(options: argparse.Namespace, folder: str) -> tuple[LocalBackend, ProbeSettings]:
    """A random model is written to `folder`."""
    source = options.model.removeprefix("hf/")
    chosen = {key: getattr(options, key) for key in _MODEL_OPTIONS}
    probe = ProbeSettings(
        temperature=0.3 * options.sampled,
        belief_shift=options.sampled,
        max_tokens=options.max_tokens,
    )
    if source not in random_models.SHAPES:
        return LocalBackend(name=f"hf/{source}", **chosen), probe

    settings = LocalBackend(name=f"hf/{folder}", **chosen)
    experiment = workload.experiment(probe)
    texts = list(workload.texts(experiment, _rounds(experiment, options)))
    device = Hardware.chosen_by(settings).device
    _apart(random_models.save_random_model, source, Path(folder), texts, device)
    return settings, probe.model_copy(update={"max_tokens": random_models.REPLY_TOKENS})


def _rounds(experiment: Experiment, options: argparse.Namespace) -> list[Condition]:
    return (workload.long_rounds if options.long else workload.rounds)(experiment, options.chains)


def _ways(
    settings: LocalBackend, probe: ProbeSettings, options: argparse.Namespace
) -> dict[str, Callable[[], Run]]:
    """The CPU settings are the best of a sweep (see docs/performance.md); the GPU's are guesses."""
    experiment = workload.experiment(probe)
    grid, sample = _rounds(experiment, options), _ALL if options.long else _SAMPLE

    def way(make: Callable[[], Model], part: slice = _ALL) -> Callable[[], Run]:
        return partial(_apart, measure, make, experiment, grid[part])

    gpu = Hardware.chosen_by(settings).is_gpu
    batch, in_flight, step_tokens, page = (32, 256, 8192, 16) if gpu else (4, 8, 128, 8)
    peers = {
        "generate": way(partial(Batched, settings, 1), sample),
        "batched": way(partial(Batched, settings, batch), _ALL if gpu else sample),
        "continuous": way(partial(Continuous, settings, in_flight, step_tokens, page)),
    }
    ways = {"pkgx": way(settings.open)} | {name: peers[name] for name in options.peers}
    if options.decoders:
        five = experiment.with_probe(decoders=_DECODERS)
        ways["decoders"] = partial(_apart, measure, settings.open, five, _rounds(five, options))
    if options.plain:
        ways["plain"] = way(settings.model_copy(update={"engine": "plain"}).open)
    if options.busy:
        beside_busy = partial(_apart, measure_beside_busy, settings.open, experiment, grid)
        ways |= {"busy": beside_busy, "busy, one thread": partial(beside_busy, 1)}
    if options.server:
        name = f"openai/{options.server_model or options.model.removeprefix('hf/')}"
        server = OpenAIBackend(name=name, base_url=options.server, concurrency=in_flight)
        ways["server"] = way(server.open)
    return ways


def _apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Call it in a process of its own, so that no way inherits another's memory or threads."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    try:
        main()
    except PkgxError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
