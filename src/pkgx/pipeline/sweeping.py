"""Running a sweep's points one after another, and comparing them."""

import traceback
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pkgx.core.errors import PkgxError, RunError
from pkgx.core.records import Distractor, Round
from pkgx.core.terminal import log
from pkgx.models.custom.versions import one_command
from pkgx.pipeline.backends import Backends
from pkgx.pipeline.command import Command
from pkgx.pipeline.comparing import Opened, compare_pools
from pkgx.pipeline.jobs import Job, in_running_order, with_model_of
from pkgx.pipeline.opening import folder_for, open_finished
from pkgx.pipeline.reusing import reuse_stages
from pkgx.pipeline.runner import run_stages
from pkgx.pipeline.supply import stimuli_digests
from pkgx.report.comparison import records
from pkgx.report.comparison.writing import write_comparison
from pkgx.scoring.comparison import Comparison
from pkgx.scoring.gates import Gate
from pkgx.stages.table import WRITER_OF
from pkgx.store.folder import RunFolder
from pkgx.store.manifest import Manifest
from pkgx.store.outputs import Outputs


class Swept(NamedTuple):
    comparison: Comparison  # of the points that finished
    page: Path
    failure: RunError | None  # to raise, once the comparison has been shown


async def run_sweep(
    jobs: Sequence[Job],
    out: Path,
    command: Command,
    gates: Sequence[Gate] = (),
    allowed: Sequence[str] = (),
) -> Swept:
    with RunFolder(out).locked():
        with one_command():
            failures = await _run_all(jobs, command)
        return _compared(jobs, failures, out, gates, allowed)


def _compared(
    jobs: Sequence[Job],
    failures: Mapping[Job, str],
    out: Path,
    gates: Sequence[Gate],
    allowed: Sequence[str],
) -> Swept:
    pools = defaultdict[str, list[Opened]](list)
    for job in (one for one in jobs if one not in failures):
        swept = with_model_of(jobs[0].point.experiment, job.point.experiment)
        opened = Opened(job.path.name, *open_finished(job.path, Round), job.point.values, swept)
        pools[job.point.side].append(opened)
    failure = _failure(failures, len(jobs)) if failures else None
    if failure and not pools:
        raise failure
    comparison = compare_pools(pools, gates, allowed)
    missing = [f"The point {job.point.name} failed, and is left out." for job in failures]
    page = write_comparison(comparison, out / "comparison", missing)
    with Outputs(page.parent) as outputs:
        outputs.write("sweep.csv", records.csv_text(records.estimates_by_run(comparison)))
    return Swept(comparison, page, failure)


async def _run_all(jobs: Sequence[Job], command: Command) -> dict[Job, str]:
    """Returns why each job failed, if it did."""
    failures: dict[Job, str] = {}
    order, scope = in_running_order(jobs), _cache_scope(jobs)
    async with Backends() as backends:
        for index, job in enumerate(order):
            log.info("point %d of %d: %s", index + 1, len(order), job.point.name)
            await backends.close_all_but(*job.models)
            try:
                await _run(job, order[:index], scope, command, backends)
            except Exception as error:  # whatever it is, the other points can still run
                is_expected = isinstance(error, PkgxError | OSError)
                failures[job] = str(error) if is_expected else traceback.format_exc().rstrip()
                log.warning("%s failed: %s", job.point.name, failures[job])
                await backends.close_all_but()  # a model may be broken by now
                if any(one.lender is job for one in jobs):
                    await _make_chains_anyway(job, scope, command, backends)
    return failures


async def _run(
    job: Job, earlier: Sequence[Job], scope: str | None, command: Command, backends: Backends
) -> None:
    if job.lender and not job.lender.can_lend:
        raise RunError(f"its chains are to come from {job.lender.point.name}, which has none ready")
    alike = [one.path for one in earlier if one.models == job.models]
    reuse_stages(alike, _folder(job, scope), job.experiment)
    await run_stages(_folder(job, scope), job.experiment, command, backends)
    # A run keeps what it has borrowed, but a point must have the chains that its sweep says.
    folder = RunFolder(job.path)
    if job.lender and stimuli_digests(folder) != stimuli_digests(RunFolder(job.lender.path)):
        raise RunError(f"its chains are no longer those of {job.lender.point.name}; add --force")


async def _make_chains_anyway(
    job: Job, scope: str | None, command: Command, backends: Backends
) -> None:
    """A point refused for its `probe` settings has made nothing, but others wait for its chains."""
    with suppress(PkgxError):
        if not (folder := _folder(job, scope)).is_used:
            shorter = replace(command, last=WRITER_OF[Distractor].name)
            await run_stages(folder, job.experiment, shorter, backends)


def _cache_scope(jobs: Sequence[Job]) -> str | None:
    """The points count as one run in the cache, so that they share a server's replies."""
    for job in jobs:
        with suppress(PkgxError):
            if (folder := RunFolder(job.path)).is_used:
                return folder.manifest.cache_scope
    return Manifest().cache_scope


def _folder(job: Job, scope: str | None) -> RunFolder:
    folder = folder_for(job.path)
    if not folder.is_used:
        folder.manifest.cache_scope = scope
    return folder


def _failure(failures: Mapping[Job, str], total: int) -> RunError:
    reasons = (f"  {job.point.name}: {why.splitlines()[-1]}" for job, why in failures.items())
    lines = [f"{len(failures)} of {total} points failed, and are left out of the comparison:"]
    remedy = (
        "Fix the cause, and the same command goes on. A stale point needs `pkgx sweep --force`."
    )
    return RunError("\n".join([*lines, *reasons, remedy]))
