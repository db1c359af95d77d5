import shutil

import pytest
from helpers import TINY, ok


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.yaml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def scored(tmp_path_factory, tiny_config):
    """A small stub run, up to its scores. Tests must not change it."""
    out = tmp_path_factory.mktemp("scored") / "run"
    ok("score", "--config", tiny_config, "--out", out)
    return out


@pytest.fixture(scope="session")
def reported(tmp_path_factory, scored):
    """The same with its report. Tests must not change it."""
    out = shutil.copytree(scored, tmp_path_factory.mktemp("reported") / "run")
    ok("report", "--out", out)
    return out


@pytest.fixture
def run(scored, tmp_path):
    """A copy to change, at a path with a space in it."""
    return shutil.copytree(scored, tmp_path / "my run")
