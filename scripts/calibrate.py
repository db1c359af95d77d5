"""Check the intervals, the contrasts and `pkgx plan` against known truths.

It prints each figure, and exits with 1 if a coverage or a power is out of its range.
"""

import argparse
import gc
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, groupby, product
from statistics import fmean, median

import numpy as np
from calibration import frontier, planned, planted, simulated, worded
from calibration.world import World

from pkgx.scoring.verdicts import Verdict

Line = tuple[str, bool]  # what to print, and whether it is as it should be

RUNS_PER_SEED = 10  # simulated runs are cheap
COVERAGE, POWER = (0.92, 0.98), (0.75, 0.9)


def _is_within(limits: tuple[float, float], hits: Sequence[bool]) -> bool:
    """Give or take one standard error, since the stub affords only a few hundred runs."""
    low, high = (
        limit + sign * math.sqrt(limit * (1 - limit) / len(hits))
        for sign, limit in zip((-1, 1), limits, strict=True)
    )
    return low <= fmean(hits) <= high


def coverage(seeds: range) -> Iterator[Line]:
    worlds = [World(seed, simulated.LARGE) for seed in seeds[:3]]
    runs = RUNS_PER_SEED * len(seeds)
    for chains in (60, 300):
        drawn = simulated.samples(worlds, chains)
        for names, cases in groupby(simulated.cases(), key=lambda case: case[:3]):
            found = {
                case: simulated.coverage(case, drawn[case.sampling], runs, seeds.start)
                for case in cases
            }
            figures = ", ".join(f"{share:.1%} at {case.rate:.0%}" for case, share in found.items())
            passes = all(case.passes(share) for case, share in found.items())
            yield f"{chains} chains, {', '.join(names)}: covered {figures}", passes


def trial(title: str, seeds: range) -> Iterator[Line]:
    results = [planted.estimates(planted.TRIALS[title], seed) for seed in seeds]
    for name, (_, truth) in planted.TRIALS[title].truths.items():
        values, hits = zip(*(result[name] for result in results), strict=True)
        text = f"{name}: planted {truth:.3f}, mean estimate {fmean(values):.3f}"
        yield f"{text}, covered in {sum(hits)} of {len(seeds)}", _is_within(COVERAGE, hits)


def wordings(seeds: range) -> Iterator[Line]:
    for case, covered in worded.coverages(seeds).items():
        text = (
            f"{case.metric}, {case.facts} facts, a spread of {case.spread:.0%}: covered "
            f"{covered.clustered:.1%}, and {covered.unclustered:.1%} if not clustered by wording"
        )
        yield text, COVERAGE[0] <= covered.clustered <= COVERAGE[1]


def above_the_curve(seeds: range) -> Iterator[Line]:
    runs = range(RUNS_PER_SEED * seeds.start, RUNS_PER_SEED * seeds.stop)
    planted_above = [frontier.Case(200, 14, 0.8, gain) for gain in (0.05, 0.1, 0.15)]
    for case in (*frontier.on_the_curve(), *planted_above):
        found = frontier.verdicts(case, runs)
        better, worse = (found[side] / len(runs) for side in (Verdict.ABOVE, Verdict.BELOW))
        text = (
            f"{case.planted:.0%} above a curve of {case.points} points, {case.facts} facts, a "
            f"likeness of {case.likeness}: called better in {better:.1%}, and worse in {worse:.1%}"
        )
        yield text, worse <= 0.05 and (case.planted > 0 or better <= 0.05)


def contrasts(seeds: range) -> Iterator[Line]:
    fired = [planted.fires(seed) for seed in seeds]
    text = f"with no effect, a contrast fires in {sum(fired)} of {len(seeds)}"
    yield text, _is_within((0, 0.05), fired)


def leaks(seeds: range) -> Iterator[Line]:
    """The classes of neighbour take turns to leak."""
    classes = cycle(["subject", "true-object", "false-object", "relation"])
    found = [
        (own, planted.leaks_found(seed, own)) for seed, own in zip(seeds, classes, strict=False)
    ]
    there, elsewhere = zip(*((own in met, bool(met - {own})) for own, met in found), strict=True)
    yield f"a leak is found in its class in {sum(there)} of {len(seeds)}", fmean(there) >= POWER[0]
    yield f"and in another in {sum(elsewhere)}", _is_within((0, 0.05), elsewhere)


def power(seeds: range) -> Iterator[Line]:
    for title, trial in planned.TRIALS.items():
        yield _power(title, list(planned.on_the_stub(trial, seeds)))


def simulated_power(seeds: range) -> Iterator[Line]:
    world = World(seeds.start, simulated.LARGE)
    rng = np.random.default_rng(seeds.start)
    for sampling, facts in product(simulated.SAMPLINGS, ("varied", "all or nothing")):
        ordered = world.chains(counts={"2-hop": 1000}, sampling=sampling)
        outcomes = [planned.simulated(ordered, facts, 0.1, 40, rng) for _ in range(2 * len(seeds))]
        yield _power(f"an effect of 10 points, {sampling}, {facts}", outcomes)


def _power(title: str, outcomes: Sequence[planned.Outcome | None]) -> Line:
    if not (made := [outcome for outcome in outcomes if outcome]):
        return f"{title}: no pilot gave a plan", False
    chains, hits = zip(*made, strict=True)
    text = f"{title}: {len(made)} of {len(outcomes)} pilots gave a plan, of {median(chains):g}"
    return f"{text} chains at the median; {sum(hits)} runs detected it", _is_within(POWER, hits)


CHECKS: dict[str, Callable[[range], Iterator[Line]]] = {
    "coverage": coverage,
    **{title: partial(trial, title) for title in planted.TRIALS},
    "wordings": wordings,
    "frontier": above_the_curve,
    "contrasts": contrasts,
    "leaks": leaks,
    "power": power,
    "simulated-power": simulated_power,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--first-seed", type=int, default=1000, help="(default: 1000)")
    parser.add_argument("checks", nargs="*", help=f"of {', '.join(CHECKS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.checks if name not in CHECKS]:
        parser.error(f"unknown check {unknown[0]!r}")
    if arguments.seeds < 1 or arguments.first_seed < 0:
        parser.error("--seeds must be 1 or more, and --first-seed 0 or more")
    gc.freeze()  # or much of the time goes on searching the libraries for garbage
    gc.set_threshold(50_000)
    seeds, failed = range(arguments.first_seed, arguments.first_seed + arguments.seeds), False
    for name in arguments.checks or CHECKS:
        for text, passes in CHECKS[name](seeds):
            print(f"{name}: {text}{'' if passes else '  OUT OF RANGE'}", flush=True)
            failed |= not passes
    sys.exit(failed)


if __name__ == "__main__":
    main()
