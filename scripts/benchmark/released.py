"""The same workload through release 070ac38, as a way to compare with.

Run as a script, this file imports the release's pkgx and the release's `benchmark` package.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

RELEASE = "070ac38"


def measure_release(orders: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Run`. It needs a clone that has the release's commit."""
    with TemporaryDirectory() as folder:
        archive = ["git", "-C", str(Path(__file__).parents[2]), "archive", RELEASE]
        files = subprocess.run(archive, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-xC", folder], input=files, check=True)
        done = subprocess.run(
            [sys.executable, __file__, json.dumps(orders)],
            env=os.environ | {"PYTHONPATH": f"{folder}/src{os.pathsep}{folder}/scripts"},
            stdout=subprocess.PIPE,
            check=True,
        )
    return dict(json.loads(done.stdout))


def _in_the_release(model: Any, probe: Any, paths: Any, chains: int) -> None:
    from tally import Tally

    from benchmark import measure, workload
    from pkgx.models.local.model import LocalModel

    workload.PATHS = paths
    experiment = workload.experiment(probe["max_tokens"])
    experiment = replace(experiment, config=workload.Config(probe=probe))
    tally = Tally()
    grid = tally.from_first(workload.rounds(experiment, chains))
    run = measure.measure(lambda: LocalModel(measure.LocalSettings(**model)), experiment, grid)
    print(json.dumps(asdict(tally.run(run.rounds, run.seconds))))


if __name__ == "__main__":
    _in_the_release(**json.loads(sys.argv[1]))
