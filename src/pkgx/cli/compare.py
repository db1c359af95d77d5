"""The commands that set runs side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pkgx.cli.options import AsJson, DryRun, Overrides, SameModel
from pkgx.core.terminal import complain, say, say_json

if TYPE_CHECKING:
    from pkgx.scoring.compare.comparison import Comparison
    from pkgx.scoring.compare.gates import Gate

GATE_FAILED = 3  # the exit code

FailIf = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-if",
        metavar="CONDITION",
        help="Exit 3 if a run meets the condition. 'effect > 5' tests its difference from the "
        "first run, 'effect.low > 5' the low end of that difference's interval, and "
        "'own effect > 30' the run's own value. Repeatable.",
    ),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        "--allow",
        metavar="SETTING,...",
        help="Rank and gate runs although they were asked or judged differently in these "
        "settings, as in 'probe.temperature,assistant'. Repeatable.",
    ),
]


def compare(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR", help="Run folders. The first is the baseline.")
    ],
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where the page and tables go.")
    ] = Path("results/comparison"),
    as_json: AsJson = False,
    fail_if: FailIf = None,
    allow: Allow = None,
) -> None:
    """Set runs side by side, on the chains that all of them get right."""
    from pkgx.pipeline.compare import compare_runs
    from pkgx.report.comparison.build import write_comparison
    from pkgx.scoring.compare.gates import parse

    gates = [parse(text) for text in fail_if or ()]
    comparison = compare_runs(runs, gates, allow or ())
    _conclude(comparison, write_comparison(comparison, out), gates, as_json)


def sweep(
    config: Annotated[
        str, typer.Option("--config", metavar="FILE|PRESET", help="A config with a `sweep` key.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            metavar="DIR",
            help="Where the runs and their comparison go. The default is results/<config's name>.",
        ),
    ] = None,
    overrides: Overrides = None,
    dry_run: DryRun = False,
    force: Annotated[
        bool, typer.Option("--force", help="Redo every run. Cached replies are reused.")
    ] = False,
    same_model: SameModel = False,
    no_reports: Annotated[
        bool, typer.Option("--no-reports", help="Write the comparison, but no run's own report.")
    ] = False,
    as_json: AsJson = False,
    fail_if: FailIf = None,
    allow: Allow = None,
) -> None:
    """Run every combination of some settings, and compare the runs."""
    import asyncio

    from pkgx.cli.dry_run import of_sweep
    from pkgx.pipeline.plan import Command
    from pkgx.pipeline.sweep import open_sweep, run_sweep
    from pkgx.scoring.compare.gates import parse

    gates = [parse(text) for text in fail_if or ()]
    jobs, out = open_sweep(config, out, overrides or (), force)
    command = Command(None, force, same_model, last="score" if no_reports else "report")
    if dry_run:
        say(asyncio.run(of_sweep(jobs, command)))
        return
    comparison, page, failure = asyncio.run(run_sweep(jobs, out, command, gates, allow or ()))
    # Without a point, the baseline or a gated run may be missing.
    _conclude(comparison, page, () if failure else gates, as_json, not failure)
    if failure:
        raise failure


def _conclude(
    comparison: "Comparison",
    page: Path,
    gates: Sequence["Gate"],
    as_json: bool,
    is_whole: bool = True,
) -> None:
    from pkgx.report.comparison.build import comparison_text
    from pkgx.report.comparison.conclusion import about_check
    from pkgx.report.comparison.records import as_record
    from pkgx.report.render.text import wrapped
    from pkgx.scoring.compare.gates import check

    checks = [found for gate in gates for found in check(gate, comparison)]
    if as_json:
        say_json(as_record(comparison, checks) | {"complete": is_whole})
    else:
        say(f"{comparison_text(comparison)}\n\nComparison: {page}")
    if checks:
        complain("\n".join(wrapped(about_check(found), "  ") for found in checks))
    if any(found.has_failed for found in checks):
        raise typer.Exit(GATE_FAILED)
