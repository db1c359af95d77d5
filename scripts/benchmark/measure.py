"""One way's run of the probe stage, and the limit that no way can pass."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoModelForCausalLM

from benchmark.tally import Run, Tally
from pkgx.config.experiment import Experiment
from pkgx.core.records import Message, Round
from pkgx.core.usage import Usage
from pkgx.design.conditions import Condition
from pkgx.judge.outcomes import Judge
from pkgx.models.cache import ReplyCache
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.linear import can_pack, packed
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.settings import LocalSettings
from pkgx.models.metered import Meter, MeteredModel
from pkgx.models.protocol import Model, Reply, Request, ScoreRequest
from pkgx.protocols.prober import Prober


class _NeverCut:
    """A reply that hit the length limit stands, so that its round goes on."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.identity: Mapping[str, object] = model.identity
        self.capacity = model.capacity

    async def generate(self, request: Request) -> Reply:
        return replace(await self._model.generate(request), finish="stop")

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        return await self._model.score(request)

    async def aclose(self) -> None:
        await self._model.aclose()


def measure(make: Callable[[], Model], experiment: Experiment, grid: Sequence[Condition]) -> Run:
    """Call this in a new process."""
    tally = Tally()
    with TemporaryDirectory() as folder:
        cache = ReplyCache(Path(folder, "cache"))
        return tally.run(*asyncio.run(_probe(make(), cache, experiment, tally.from_first(grid))))


def measure_beside_busy(
    make: Callable[[], Model], experiment: Experiment, grid: Sequence[Condition], threads: int = 0
) -> Run:
    """While another process keeps one core busy. With no `threads`, pkgx chooses."""
    if threads:
        torch.set_num_threads(threads)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return measure(make, experiment, grid)
        finally:
            busy.kill()


async def _probe(
    backend: Model, cache: ReplyCache, experiment: Experiment, grid: Iterable[Condition]
) -> tuple[list[Round], float]:
    # Loading is not timed. This prompt shares only the template's first tokens with the others.
    await backend.generate(Request((Message("user", "Hello"),), 0, max_tokens=2, seed=0))
    meter = Meter(experiment.config.budget, Usage(), Usage())
    model = MeteredModel(_NeverCut(backend), cache, meter)
    started = time.perf_counter()
    rounds = [one async for one in Prober(experiment, model, Judge()).rounds(grid)]
    seconds = time.perf_counter() - started
    await model.aclose()
    cache.close()
    return rounds, seconds


def limit(settings: LocalSettings, run: Run) -> dict[str, float]:
    """The run's speed if it took just its matrix products, at this device's best rate.

    Each distinct token passes through the layers once, and the head runs for each reply token.
    """
    config = Checkpoint(settings).config.get_text_config()
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    layers = network.base_model.num_parameters(exclude_embeddings=True)
    head = network.get_output_embeddings().weight.numel()
    products = layers * run.tokens["distinct"] + head * run.tokens["chosen"]
    rate = _flops_per_second(config.hidden_size, Hardware.chosen_by(settings))
    return {
        "hops_per_second": run.hops * rate / (2 * products),
        "gflops": rate / 1e9,
        "prompt_tokens": run.tokens["prompt"],
        "distinct_tokens": run.tokens["distinct"],
    }


def _flops_per_second(width: int, hardware: Hardware) -> float:
    rows = 2 * hardware.step_tokens
    inputs = torch.randn(rows, width).to(hardware.device, hardware.dtype)
    layer = torch.nn.Linear(width, 4 * width, bias=False).to(inputs).requires_grad_(False)
    times = []
    for product in [layer, packed(layer)] if can_pack(layer) else [layer]:
        for _ in range(30):
            started = time.perf_counter()
            product(inputs)[0, 0].item()  # `item` waits for a GPU
            times.append(time.perf_counter() - started)
    return 2 * rows * layer.weight.numel() / min(times)
