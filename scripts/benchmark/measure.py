"""One way's run of the probe stage, and the limit that no way can pass."""

import asyncio
import resource
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoModelForCausalLM

from pkgx.config.experiment import Experiment
from pkgx.core.records import Message, Round
from pkgx.core.usage import Usage
from pkgx.design.conditions import Condition
from pkgx.judge.outcomes import Judge
from pkgx.models.cache import ReplyCache
from pkgx.models.local.chat import Chat
from pkgx.models.local.checkpoint import Checkpoint
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.matmul import PackedLinear, can_pack
from pkgx.models.local.settings import LocalSettings
from pkgx.models.metered import Meter, MeteredModel
from pkgx.models.protocol import Model, Reply, Request, ScoreRequest
from pkgx.protocols.prober import Prober


@dataclass
class Run:
    rounds: list[Round]
    calls: list[tuple[Request, Reply]]
    seconds: float
    peak_gb: float

    @property
    def hops(self) -> int:
        return sum(len(one.answers) for one in self.rounds)

    @property
    def hops_per_second(self) -> float:
        return self.hops / self.seconds


class _Recorded:
    """Keeps every call. A reply that hit the length limit stands, so that its round goes on."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.identity: Mapping[str, object] = model.identity
        self.capacity = model.capacity
        self.calls: list[tuple[Request, Reply]] = []

    async def generate(self, request: Request) -> Reply:
        reply = await self._model.generate(request)
        self.calls.append((request, reply))
        return replace(reply, finish="stop")

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        return await self._model.score(request)

    async def aclose(self) -> None:
        await self._model.aclose()


def measure(make: Callable[[], Model], experiment: Experiment, grid: Sequence[Condition]) -> Run:
    """Call this in a new process, since peak memory is the process's."""
    with TemporaryDirectory() as folder:
        return asyncio.run(_probe(make(), ReplyCache(Path(folder, "cache")), experiment, grid))


async def _probe(
    backend: Model, cache: ReplyCache, experiment: Experiment, grid: Sequence[Condition]
) -> Run:
    # Loading is not timed. This prompt shares only the template's first tokens with the others.
    await backend.generate(Request((Message("user", "Hello"),), 0, max_tokens=2, seed=0))
    recorded = _Recorded(backend)
    model = MeteredModel(recorded, cache, Meter(experiment.config.budget, Usage(), Usage()))
    started = time.perf_counter()
    rounds = [one async for one in Prober(experiment, model, Judge()).rounds(grid)]
    seconds = time.perf_counter() - started
    await model.aclose()
    cache.close()
    return Run(rounds, recorded.calls, seconds, _peak_bytes() / 1e9)


def _peak_bytes() -> int:
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        return torch.cuda.max_memory_allocated()
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def limit(settings: LocalSettings, run: Run) -> dict[str, float]:
    """The run's speed if it took just its matrix products, at this device's best rate.

    Each distinct token passes through the layers once, and the head runs for each reply token.
    """
    checkpoint, hardware = Checkpoint(settings), Hardware.chosen_by(settings)
    chat = Chat(checkpoint, settings.prompt_format)
    prompt_tokens = 0
    tree: dict[tuple[int, int], int] = {}
    for request, reply in run.calls:
        prompt = chat.prompt(request.messages)
        prompt_tokens += len(prompt)
        said = checkpoint.tokenizer.encode(reply.text, add_special_tokens=False)
        node = -1
        for token in prompt + said[: reply.completion_tokens - 1]:
            node = tree.setdefault((node, token), len(tree))

    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(checkpoint.config)  # type: ignore[no-untyped-call]
    layers = network.base_model.num_parameters(exclude_embeddings=True)
    head = network.get_output_embeddings().weight.numel()
    reply_tokens = sum(reply.completion_tokens for _, reply in run.calls)
    rate = _flops_per_second(checkpoint.config.hidden_size, hardware)
    return {
        "hops_per_second": run.hops * rate / (2 * (layers * len(tree) + head * reply_tokens)),
        "gflops": rate / 1e9,
        "prompt_tokens": prompt_tokens,
        "distinct_tokens": len(tree),
    }


def _flops_per_second(width: int, hardware: Hardware) -> float:
    rows = 2 * hardware.step_tokens
    inputs = torch.randn(rows, width).to(hardware.device, hardware.dtype)
    layer = torch.nn.Linear(width, 4 * width, bias=False).to(inputs).requires_grad_(False)
    times = []
    for product in [layer, PackedLinear(layer)] if can_pack(layer) else [layer]:
        for _ in range(30):
            started = time.perf_counter()
            product(inputs)[0, 0].item()  # `item` waits for a GPU
            times.append(time.perf_counter() - started)
    return 2 * rows * layer.weight.numel() / min(times)
