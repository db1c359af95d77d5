"""A run whose terminal goes away, or whose scheduler stops it."""

import os
import signal
import subprocess
import sys

import pytest

PKGX = [sys.executable, "-m", "pkgx"]


def test_sigterm_stops_work_that_never_waits(tiny_config, tmp_path):
    endless = """if True:
        import pkgx.cli, pkgx.stages.chains as chains
        def extract_chains(*_):
            print("grinding", flush=True)
            while True:
                pass
        chains.extract_chains = extract_chains
        pkgx.cli._SECONDS_TO_STOP = 0.01
        pkgx.cli.main()
    """
    with subprocess.Popen(
        [sys.executable, "-c", endless, "run", "--config", tiny_config, "--out", tmp_path],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.terminate()
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("how", ["closed", "unread"])
def test_a_run_outlives_its_terminal(reported, stream, how):
    read, write = os.pipe()
    os.close(read)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: write}
    close = (lambda: os.close(1 if stream == "stdout" else 2)) if how == "closed" else None
    done = subprocess.run([*PKGX, "report", "--out", reported], preexec_fn=close, **streams)
    os.close(write)
    assert done.returncode == 0
    assert done.stderr == b"report: already done\n" or b"No passage" in done.stdout
