"""A stop at any moment loses nothing."""

import errno
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ARTIFACTS, artifacts, calls, ok, options, pkgx

import pkgx as api
from pkgx.models.protocol import CallError
from pkgx.models.stub.model import StubModel


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "pkgx", *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_signal_stops_the_run_and_the_same_command_resumes(
    stop, code, scored, tiny_config, tmp_path
):
    command = ("score", "--config", tiny_config, "--out", tmp_path)
    with start(*command) as process:
        next(line for line in process.stderr if line.startswith("probe is missing"))
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == code
    ok(*command)
    assert artifacts(tmp_path) == artifacts(scored)


def test_a_disk_that_fills_at_any_rename_leaves_a_run_that_resumes(
    tiny_config, tmp_path, monkeypatch
):
    """Renames are the only moments at which a folder's state changes."""
    smaller = options("graph.max_nodes=8", "chains.counts={1-hop: 1}")
    settings, stimuli = ("make-ekds", "--config", tiny_config, *smaller), ARTIFACTS[:3]
    ok(*settings, "--out", tmp_path / "unbroken")
    replace = Path.replace
    for allowed in itertools.count():
        budget = iter(range(allowed))

        def failing(path, target, budget=budget):
            if next(budget, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return replace(path, target)

        command = (*settings, "--out", tmp_path / str(allowed))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            result = pkgx(*command)
        if result.code == 0:
            break
        assert (result.code, "Free some space" in result.err) == (1, True)
        ok(*command)
        assert list(api.status(command[-1]).values())[:3] == ["done"] * 3
        assert artifacts(command[-1], stimuli) == artifacts(tmp_path / "unbroken", stimuli)
    assert allowed > 12


def test_runs_that_share_a_cache_work_side_by_side(scored, tiny_config, tmp_path):
    shared = ("--config", tiny_config, "--set", f"cache={tmp_path / 'shared.sqlite'}")
    for process in [start("probe", *shared, "--out", tmp_path / name) for name in "ab"]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    ok("probe", *shared, "--out", tmp_path / "c")
    for name in "abc":
        assert artifacts(tmp_path / name, ARTIFACTS[:4]) == artifacts(scored, ARTIFACTS[:4])
    assert calls(tmp_path / "c", "probe") == 0


def test_errors_are_retried_only_with_the_cache_that_holds_the_good_replies(
    scored, tiny_config, tmp_path, monkeypatch
):
    generate, run = StubModel.generate, tmp_path / "run"

    async def flaky(self, request):
        if "capital" in request.conversation:
            raise CallError("timed out")
        return await generate(self, request)

    with monkeypatch.context() as patch:
        patch.setattr(StubModel, "generate", flaky)
        ok("build-pkg", "--config", tiny_config, "--out", run, "--set", "max_error_rate=1")
    with_errors = artifacts(run, ["graphs"])
    (run / "cache.sqlite").rename(tmp_path / "aside")
    assert "There is no retry, since the reply cache" in ok("build-pkg", "--out", run).err
    assert artifacts(run, ["graphs"]) == with_errors
    (tmp_path / "aside").rename(run / "cache.sqlite")
    ok("build-pkg", "--out", run)
    assert artifacts(run, ["graphs"]) == artifacts(scored, ["graphs"]) != with_errors
