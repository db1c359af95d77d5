"""How often a gate fails on the stub: on a mere rerun, and on a planted regression.

Each trial has a baseline and a candidate with sampling seeds of their own, on one set of chains.
"""

import argparse
import tempfile
from pathlib import Path

import pkgx
from pkgx.pipeline.comparing import compare_runs
from pkgx.scoring.gates import check, parse

GATES = [parse(text) for text in ("effect > 5", "effect.low > 5")]
CANDIDATES = {"a rerun": 0.5, "a regression": 0.75}  # how often it adopts; the baseline's is 0.5
SETTINGS = {
    "model": "stub",
    "graph": {"depth": 4, "max_nodes": 120},
    "chains.sampling": "spread",
    "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    "probe": {"controls": ["none"], "belief_shift": False, "screen": True},
}


def rates(chains: int, trials: int, folder: Path) -> dict[str, list[float]]:
    settings = SETTINGS | {"chains.counts": {"1-hop": chains}}
    source = pkgx.run(out=folder / "source", stage="make-ekds", overrides=settings)

    def run(seed: int, follow: float) -> Path:
        own = {"borrow": source, "probe.seed": seed, "model.follow_object": follow}
        return pkgx.run(out=folder / f"{seed}-{follow}", stage="probe", overrides=settings | own)

    found = {name: [0.0] * len(GATES) for name in CANDIDATES}
    for trial in range(trials):
        baseline = run(2 * trial, 0.5)
        for name, follow in CANDIDATES.items():
            comparison = compare_runs([baseline, run(2 * trial + 1, follow)], GATES)
            for index, gate in enumerate(GATES):
                found[name][index] += check(gate, comparison)[0].has_failed / trials
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    print("chains", "candidate", *(gate.text for gate in GATES), sep=" | ")
    for chains in (40, 300):
        with tempfile.TemporaryDirectory() as scratch:
            for name, shares in rates(chains, trials, Path(scratch)).items():
                print(chains, name, *(f"{share:.0%}" for share in shares), sep=" | ")
