"""Copies of a local model as Ray actors, one for each GPU, behind the model protocol."""

import asyncio
import logging
import os
from collections import Counter, OrderedDict
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import torch

from pkgx.core.errors import InputError, RunError
from pkgx.core.terminal import log
from pkgx.models.local.hardware import Hardware
from pkgx.models.local.model import LocalModel
from pkgx.models.local.revisions import commit_of
from pkgx.models.local.settings import LocalSettings
from pkgx.models.local.weights import own_folder
from pkgx.models.protocol import Reply, Request, ScoreRequest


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
        self._started = False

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
        if self._started:
            import ray

            for actor in self._load:
                ray.kill(actor)
        self._load.clear()
        self._started = False

    async def _call(self, request: Request | ScoreRequest) -> Any:
        if not self._started:
            self._start()
        import ray

        # A call is a pure function of its request, so any other replica can repeat a lost one.
        while self._load:
            actor = self._home_of(request.conversation)
            self._load[actor] += 1
            pending = actor.call.remote(request)
            try:
                return await pending
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
                if self._load.pop(actor, None) is not None:
                    ray.kill(actor)  # it may only be out of reach, and still hold its GPU
                    log.warning("a replica was lost: %d left", len(self._load))
            except asyncio.CancelledError:
                ray.cancel(pending)
                raise
            finally:
                if actor in self._load:
                    self._load[actor] -= 1
        raise RunError("every replica was lost. The work is kept; run the command again.")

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

    def _start(self) -> None:
        settings, revision = self._settings, str(self.identity["revision"])
        ray = _connect(settings.ray_address)
        gpus_each = int(settings.device == "cuda")
        if (free := ray.available_resources().get("GPU", 0)) < gpus_each * settings.replicas:
            raise RunError(f"`replicas` is {settings.replicas}, but Ray has {free:g} free GPUs")

        folder, commit = own_folder(settings), commit_of(revision)
        pinned = {"name": f"hf/{folder.resolve()}"} if folder else {"revision": commit}
        threads = max(int(ray.cluster_resources().get("CPU", 1)) // settings.replicas, 1)
        log.info("starting %d replicas of %s on Ray", settings.replicas, settings.name)
        actors = ray.remote(Replica).options(
            num_cpus=0,
            num_gpus=gpus_each,
            max_concurrency=self.capacity,
            scheduling_strategy="SPREAD",
        )
        for _ in range(settings.replicas):
            self._load[actors.remote(settings.model_copy(update=pinned), revision, threads)] = 0
        self._started = True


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
