"""Copies of a local model as Ray actors, one for each GPU, behind the model protocol."""

import asyncio
import logging
import os
import re
from collections import Counter, OrderedDict
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import torch

from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import counted, log
from pkgx.models.local.checkpoint.revisions import pinned
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.model import LocalModel
from pkgx.models.local.settings import LocalSettings
from pkgx.models.protocol import Reply, Request, ScoreRequest

_SECONDS_TO_GET_GPUS = 60
# Case matters: a bug such as "found two devices, cuda:0 and cpu" would fail on every replica.
_GPU_FAULT = re.compile("CUDA|CUBLAS|cuBLAS|CUDNN|cuDNN|NCCL|NVIDIA")


class Replica:
    """The actor. It opens its model in a call, where an error reaches the caller as it is."""

    def __init__(self, settings: LocalSettings, revision: str, threads: int) -> None:
        self._settings, self._revision = settings, revision
        self._model: LocalModel | None = None
        torch.set_num_threads(min(threads, os.cpu_count() or 1))

    async def call(self, request: Request | ScoreRequest) -> Reply | tuple[float, ...]:
        model = self._model = self._model or LocalModel(self._settings)
        if model.identity["revision"] != self._revision:
            raise RunError(f"a replica's copy of {self._settings.name} differs: copy it again")
        if isinstance(request, Request):
            return await model.generate(request)
        return await model.score(request)


class Replicas:
    def __init__(self, settings: LocalSettings) -> None:
        if find_spec("ray") is None:
            raise InputError("`replicas` and `ray_address` need Ray: pip install ray")
        # `auto` is settled once, so that all the replicas are the same model.
        hardware = _hardware_of_each(settings)
        settled = {"device": hardware.device.type, "dtype": hardware.dtype_name}
        self._settings = settings.model_copy(update=settled)
        # It checks the checkpoint and names it here, where there may be no GPU. It never loads.
        self._described = LocalModel(settings, hardware)
        self._load: Counter[Any] = Counter()  # calls in flight, for each living actor
        self._homes: OrderedDict[str, Any] = OrderedDict()  # each recent conversation's actor
        self._starting: asyncio.Task[None] | None = None
        self._gpus: Any = None  # the placement group that reserves them
        self._last_loss = "an unknown cause"

    @property
    def identity(self) -> Mapping[str, object]:
        return self._described.identity

    @property
    def capacity(self) -> int:
        return self._described.capacity * self._settings.replicas

    async def generate(self, request: Request) -> Reply:
        reply: Reply = await self._call(request)
        return reply

    async def score(self, request: ScoreRequest) -> tuple[float, ...]:
        return tuple(await self._call(request))

    async def aclose(self) -> None:
        if starting := self._starting:
            starting.cancel()
            await asyncio.gather(starting, return_exceptions=True)
        if self._load or self._gpus:
            import ray

            for actor in self._load:
                ray.kill(actor)
            if self._gpus:
                ray.util.remove_placement_group(self._gpus)
        self._load.clear()
        self._starting = self._gpus = None

    async def _call(self, request: Request | ScoreRequest) -> Any:
        self._starting = self._starting or asyncio.create_task(self._start())
        await asyncio.shield(self._starting)
        import ray

        # A call is a pure function of its request, so any other replica can repeat a lost one.
        while self._load:
            actor = self._home_of(request.conversation)
            self._load[actor] += 1
            pending = actor.call.remote(request)
            try:
                return await pending
            except ray.exceptions.RayTaskError as error:
                if not _is_gpu_fault(error.cause):
                    raise error.cause from None
                self._lose(actor, error.cause)
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as error:
                self._lose(actor, error)
            except asyncio.CancelledError:
                ray.cancel(pending)
                raise
            finally:
                if actor in self._load:
                    self._load[actor] -= 1
        raise RunError(
            f"every replica was lost, the last to {self._last_loss}. "
            "The work is kept; run the command again."
        )

    def _lose(self, actor: Any, cause: BaseException) -> None:
        """Only the first failure is the cause: the actor's other calls fail as it is killed."""
        import ray

        if self._load.pop(actor, None) is not None:
            ray.kill(actor)  # it may still be running, and hold its GPU
            first_line = str(cause).strip().partition("\n")[0].rstrip(".")
            self._last_loss = f"{type(cause).__name__}: {first_line}"
            log.warning("a replica was lost to %s. %d left", self._last_loss, len(self._load))

    def _home_of(self, conversation: str) -> Any:
        """The replica that holds this conversation's prefix; for a new one, the least busy."""
        actor = self._homes.pop(conversation, None)
        if actor not in self._load:
            actor = min(self._load, key=self._load.__getitem__)
        if conversation:
            self._homes[conversation] = actor
            if len(self._homes) > 2 * self.capacity:
                self._homes.popitem(last=False)
        return actor

    async def _start(self) -> None:
        settings, revision = self._settings, str(self.identity["revision"])
        ray = _connect(settings.ray_address)
        on_gpus = settings.device == "cuda"
        placement = await self._reserve_gpus(ray) if on_gpus else "SPREAD"

        threads = max(int(ray.cluster_resources().get("CPU", 1)) // settings.replicas, 1)
        log.info("starting %d replicas of %s on Ray", settings.replicas, settings.name)
        actors = ray.remote(Replica).options(
            num_cpus=0,
            num_gpus=int(on_gpus),
            max_concurrency=self.capacity,
            scheduling_strategy=placement,
        )
        for _ in range(settings.replicas):
            self._load[actors.remote(pinned(settings, revision), revision, threads)] = 0

    async def _reserve_gpus(self, ray: Any) -> Any:
        """Ray's count of free GPUs lags both ways, so this asks its scheduler for them instead.

        Without a reservation, an actor that has no GPU would keep its calls waiting for ever.
        """
        wanted = self._settings.replicas
        if (gpus := int(ray.cluster_resources().get("GPU", 0))) < wanted:
            raise RunError(f"`replicas` is {wanted}, but Ray has {counted(gpus, 'GPU')}")
        self._gpus = ray.util.placement_group([{"GPU": 1}] * wanted, strategy="SPREAD")
        try:
            await asyncio.wait_for(self._gpus.ready(), _SECONDS_TO_GET_GPUS)
        except TimeoutError:
            raise RunError(
                f"`replicas` is {wanted}, but that many of Ray's GPUs did not come free in "
                f"{_SECONDS_TO_GET_GPUS} s. `ray status` shows how many are in use. "
                "Free them or lower `replicas`, and run the command again."
            ) from None
        return ray.util.scheduling_strategies.PlacementGroupSchedulingStrategy(self._gpus)


def _is_gpu_fault(error: BaseException) -> bool:
    """After one, the process cannot use its GPU again, and fails every call with the same error."""
    return isinstance(error, torch.AcceleratorError) or (
        isinstance(error, RuntimeError) and bool(_GPU_FAULT.search(str(error)))
    )


def _hardware_of_each(settings: LocalSettings) -> Hardware:
    if settings.device_map or settings.device not in ("auto", "cpu", "cuda"):
        raise InputError(
            "Ray gives each replica one GPU: remove `device_map`, and let `device` be auto, cpu "
            "or cuda. CUDA_VISIBLE_DEVICES picks among the GPUs"
        )
    if settings.ray_address:  # this machine says nothing about the cluster's
        return Hardware.on(torch.device("cpu" if settings.device == "cpu" else "cuda"), settings)
    hardware = Hardware.chosen_by(settings)
    if hardware.device.type == "cuda" and settings.replicas > (gpus := torch.cuda.device_count()):
        raise InputError(f"`replicas` is {settings.replicas}, but there are {gpus} GPUs")
    return hardware


def _connect(address: str | None) -> Any:
    if not address:
        # Ray reads these as it is imported. The first keeps its servers on loopback.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if ray.is_initialized():
        return ray
    quietly = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address:
        try:
            ray.init(address, **quietly)
        except (OSError, RuntimeError, ValueError) as error:
            raise RunError(f"cannot join the Ray cluster at {address}: {error}") from error
        return ray
    # Even with the dashboard and usage statistics off, Ray's API server asks the cloud providers'
    # metadata addresses where it is. Actors do not need that server, so it is never started.
    with (
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        ray.init("local", include_dashboard=False, **quietly)
    return ray
