"""The benchmark, and the command for a GPU box. No test here looks at a time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

SCRIPTS = Path(__file__).parents[3] / "scripts"
# The benchmark spawns its processes, and each would import torch again.
FORKING = """
import bench, multiprocessing
bench.get_context = lambda _: multiprocessing.get_context("fork")
bench.main()
"""


def test_the_benchmark_gets_the_replies_of_generate_and_computes_each_token_once():
    options = "--model near-empty --device cpu --chains 1 --peers generate --json"
    command = [sys.executable, "-c", FORKING, *options.split()]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # threads do not survive a fork
    found = json.loads(subprocess.check_output(command, cwd=SCRIPTS, env=environment))
    assert found["agreement"]["pkgx"]["rounds"] == 40
    assert found["agreement"]["generate"]["same_replies"] == 5
    assert found["computed_per_distinct_token"]["pkgx"] == pytest.approx(1, abs=0.01)


@pytest.mark.skipif(torch.cuda.is_available(), reason="it would run for minutes")
def test_the_gpu_check_does_not_pass_without_a_gpu():
    done = subprocess.run([SCRIPTS / "gpu-check.sh"], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "needs a CUDA device" in done.stderr
