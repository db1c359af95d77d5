"""How replicas get their GPUs and outlive faults: on a fake Ray, and with PKGX_TEST_RAY=1 on Ray.

Ray's GPUs are only numbers, and these replicas hold no model, so no GPU is needed.
"""

import asyncio
import os
import sys

import pytest
import torch
from fake_ray import FakeRay
from tiny_models import ask, open_folder, run_all

from pkgx.core.errors import InputError, RunError
from pkgx.models.local import replicas
from pkgx.models.protocol import CallError, Reply, Unsupported

GPUS = 2
REQUESTS = [ask("who", seed=n, conversation=str(n // 2)) for n in range(8)]
REPLIES = [Reply(str(request.seed)) for request in REQUESTS]
ILLEGAL_ACCESS = "CUDA error: an illegal memory access was encountered"


@pytest.fixture(scope="module")
def real_ray():
    if os.environ.get("PKGX_TEST_RAY") != "1":
        pytest.skip("set PKGX_TEST_RAY=1 to start a Ray cluster")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_OVERRIDE_RESOURCES", f'{{"GPU": {GPUS}}}')
        ray = replicas._connect(None)
    yield ray
    ray.shutdown()


@pytest.fixture(params=["fake", "real"])
def ray(request, monkeypatch):
    if request.param == "real":
        return request.getfixturevalue("real_ray")
    monkeypatch.setitem(sys.modules, "ray", FakeRay(GPUS))
    return sys.modules["ray"]


@pytest.fixture
def on_gpus(ray, checkpoint, monkeypatch):
    class Replica:  # local, so that Ray sends its code to the actors
        def __init__(self, *_):
            self.error = None

        async def fail_with(self, error):
            self.error = error

        async def call(self, request):
            if self.error:
                raise self.error
            return Reply(str(request.seed))

    monkeypatch.setattr(replicas, "Replica", Replica)
    # With an address, this machine needs no GPU. Ray is running, so the address is never used.
    assert ray.is_initialized()
    cluster = {"device": "cuda", "ray_address": "127.0.0.1:1"}
    return lambda count=GPUS: open_folder(checkpoint(), replicas=count, **cluster)


def run_after(model, *errors):
    """The requests' results, once each of the first replicas fails every call with an error."""

    async def scenario():
        await model.generate(REQUESTS[0])
        for actor, error in zip(list(model._load), errors, strict=False):
            await actor.fail_with.remote(error)
        results = await asyncio.gather(*map(model.generate, REQUESTS), return_exceptions=True)
        await model.aclose()
        return results

    return asyncio.run(scenario())


def test_replicas_reopen_at_once_on_the_gpus_that_they_gave_back(on_gpus):
    model = on_gpus()
    assert run_all(model, REQUESTS) == run_all(model, REQUESTS) == REPLIES


def test_too_few_gpus_are_refused(on_gpus):
    (error,) = run_all(on_gpus(GPUS + 1), REQUESTS[:1])
    assert (type(error), str(error)) == (RunError, "`replicas` is 3, but Ray has 2 GPUs")


def test_gpus_that_stay_taken_stop_the_run_and_are_not_kept_on_order(on_gpus, ray, monkeypatch):
    other = ray.util.placement_group([{"GPU": 1}])
    asyncio.run(asyncio.wait_for(other.ready(), 60))
    with monkeypatch.context() as patch:
        patch.setattr(replicas, "_SECONDS_TO_GET_GPUS", 0.05)
        errors = run_all(on_gpus(), REQUESTS)
    ray.util.remove_placement_group(other)
    assert all(type(one) is RunError and "did not come free" in str(one) for one in errors)
    assert run_all(on_gpus(), REQUESTS) == REPLIES


@pytest.mark.parametrize(
    "fault",
    [
        torch.AcceleratorError("unspecified launch failure"),
        RuntimeError(f"{ILLEGAL_ACCESS}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1"),
        RuntimeError("cuBLAS error: CUBLAS_STATUS_EXECUTION_FAILED"),
        RuntimeError("NCCL error: unhandled system error"),
    ],
    ids=["accelerator", "cuda", "cublas", "nccl"],
)
def test_the_others_repeat_the_calls_of_a_replica_with_a_gpu_fault(on_gpus, fault, caplog):
    assert run_after(on_gpus(), fault) == REPLIES
    cause = f"{type(fault).__name__}: {str(fault).splitlines()[0]}"
    assert caplog.messages[-1] == f"a replica was lost to {cause}. 1 left"
    assert caplog.text.count("was lost") == 1


def test_losing_every_replica_names_the_last_fault_and_not_the_kill_that_followed(on_gpus):
    errors = run_after(on_gpus(), *[RuntimeError(ILLEGAL_ACCESS)] * GPUS)
    assert {type(error) for error in errors} == {RunError}
    assert all(f"the last to RuntimeError: {ILLEGAL_ACCESS}." in str(error) for error in errors)


@pytest.mark.parametrize(
    "error",
    [
        CallError("CUDA gave logits that are not finite"),
        Unsupported("no belief shift"),
        InputError("torch sees 0 CUDA devices"),
        RuntimeError("found at least two devices, cuda:0 and cpu"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_that_any_replica_would_give_reaches_the_caller(on_gpus, error, caplog):
    results = run_after(on_gpus(), error, error)
    assert {(type(one), str(one)) for one in results} == {(type(error), str(error))}
    assert "was lost" not in caplog.text
