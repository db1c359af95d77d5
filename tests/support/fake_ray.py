"""As much of Ray as replicas use, in this process. The same tests run on the real one."""

import asyncio
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace


class RayTaskError(Exception):
    def __init__(self, cause):
        self.cause = cause


class RayActorError(Exception):
    pass


class OutOfMemoryError(Exception):
    pass


class Actor:
    def __init__(self, instance):
        self.instance, self.is_dead = instance, False

    def __getattr__(self, name):
        async def run(*arguments):
            await asyncio.sleep(0)
            if self.is_dead:
                raise RayActorError("The actor died unexpectedly.\n\tclass_name: Replica")
            try:
                return await getattr(self.instance, name)(*arguments)
            except Exception as error:
                raise RayTaskError(error) from None

        return SimpleNamespace(remote=lambda *arguments: asyncio.create_task(run(*arguments)))


class Group(list):
    """A placement group, as its bundles of one GPU each."""


class FakeRay(ModuleType):
    def __init__(self, gpus):
        super().__init__("ray")
        self.__spec__ = ModuleSpec("ray", None)
        self._gpus, self._groups = gpus, []
        self.exceptions = SimpleNamespace(
            RayTaskError=RayTaskError,
            RayActorError=RayActorError,
            OutOfMemoryError=OutOfMemoryError,
        )
        self.util = SimpleNamespace(
            placement_group=self._placement_group,
            remove_placement_group=self._groups.remove,
            scheduling_strategies=SimpleNamespace(PlacementGroupSchedulingStrategy=lambda one: one),
        )

    def is_initialized(self):
        return True

    def cluster_resources(self):
        return {"CPU": 2.0, "GPU": float(self._gpus)}

    def available_resources(self):
        """Always stale."""
        return {}

    def remote(self, kind):
        actors = SimpleNamespace(remote=lambda *arguments: Actor(kind(*arguments)))
        return SimpleNamespace(options=lambda **options: actors)

    def kill(self, actor):
        """The real one ends the actor's process, and so the thread of its model."""
        actor.is_dead = True
        if worker := getattr(getattr(actor.instance, "_model", None), "_worker", None):
            worker.close()

    def cancel(self, pending):
        pending.cancel()

    def _placement_group(self, bundles, strategy="PACK"):
        async def ready():
            while sum(map(len, self._groups)) > self._gpus:
                await asyncio.sleep(0)

        self._groups.append(group := Group(bundles))
        group.ready = ready
        return group
