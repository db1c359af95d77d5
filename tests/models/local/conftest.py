from functools import cache

import pytest
import torch
from tiny_models import save_checkpoint


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(autouse=True)
def _one_thread():
    """On a busy machine, threads that wait for each other make tiny models 50 times slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """The folder of a family's tiny model, made once. Tests must not change it."""
    return cache(lambda family="llama": save_checkpoint(tmp_path_factory.mktemp(family), family))


@pytest.fixture
def only_fast(monkeypatch):
    """A fallback would be exact too, and hide a fault."""
    monkeypatch.delattr("pkgx.models.local.engine.choice.PlainEngine")
