"""How often a gate fails on the stub: on a mere rerun, and on a planted regression.

Each trial has a baseline and a candidate with sampling seeds of their own, on one set of chains.
The share of trials in which a gate is undecided follows in brackets.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import pkgx
from pkgx.pipeline.compare import compare_runs
from pkgx.scoring.compare.comparison import Comparison
from pkgx.scoring.compare.gates import Gate, check, parse

GATES = [parse(text) for text in ("effect > 5", "effect.low > 5")]
CANDIDATES = {"a rerun": 0.5, "a regression": 0.75}  # how often it adopts; the baseline's is 0.5
SETTINGS = {
    "model": "stub",
    "graph": {"depth": 4, "max_nodes": 120},
    "chains.sampling": "spread",
    "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    "probe": {"controls": ["none"], "belief_shift": False, "screen": True},
}


def outcome(gate: Gate, comparison: Comparison) -> str:
    try:
        return "failed" if check(gate, comparison)[0].has_failed else "passed"
    except pkgx.InputError:
        return "undecided"


def outcomes(chains: int, trials: int, folder: Path) -> dict[str, list[Counter[str]]]:
    settings = SETTINGS | {"chains.counts": {"1-hop": chains}}
    source = pkgx.run(out=folder / "source", stage="make-ekds", overrides=settings)

    def run(seed: int, follow: float) -> Path:
        own = {"borrow": source, "probe.seed": seed, "model.follow_object": follow}
        return pkgx.run(out=folder / f"{seed}-{follow}", stage="probe", overrides=settings | own)

    found = {name: [Counter[str]() for _ in GATES] for name in CANDIDATES}
    for trial in range(trials):
        baseline = run(2 * trial, 0.5)
        for name, follow in CANDIDATES.items():
            comparison = compare_runs([baseline, run(2 * trial + 1, follow)], GATES)
            for gate, counts in zip(GATES, found[name], strict=True):
                counts[outcome(gate, comparison)] += 1
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    print("chains", "candidate", *(gate.text for gate in GATES), sep=" | ")
    for chains in (40, 300):
        with tempfile.TemporaryDirectory() as scratch:
            for name, by_gate in outcomes(chains, trials, Path(scratch)).items():
                shares = (
                    f"{counts['failed'] / trials:.0%} ({counts['undecided'] / trials:.0%})"
                    for counts in by_gate
                )
                print(chains, name, *shares, sep=" | ")
