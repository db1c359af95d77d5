"""The list of commands, and those that work on one run."""

from pathlib import Path
from typing import Annotated

import typer

from pkgx import __version__
from pkgx.cli import check_paper, compare, imports
from pkgx.cli.options import AsJson, ConfigName, DryRun, NewOut, Out, Overrides, Replace, SameModel
from pkgx.core.terminal import say, say_json

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

_STAGES = {
    "run": "Run all six stages.",
    "build-pkg": "Build a graph of the facts that the model knows.",
    "extract-chains": "Cut chains of linked questions from the graph.",
    "make-ekds": "Write the false or misleading statements (distractors).",
    "probe": "Ask the model each chain, under each distractor and control.",
    "score": "Compute every metric, with its interval.",
    "report": "Write the page, tables and figures, and print the headline table.",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"pkgx {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Measure what a language model does when its context contradicts what it knows."""


def _add_stage_command(name: str, summary: str) -> None:
    stage = None if name == "run" else name
    redo = (
        "Redo the stage, even if its file was imported, borrowed or edited."
        if stage
        else "Redo every stage, except those whose file was imported, borrowed or edited."
    )

    @app.command(name, help=summary)
    def command(
        config: ConfigName = None,
        out: Out = None,
        overrides: Overrides = None,
        dry_run: DryRun = False,
        force: Annotated[bool, typer.Option("--force", help=redo)] = False,
        same_model: SameModel = False,
    ) -> None:
        from pkgx.cli.status import results
        from pkgx.core.concurrency import wait_for
        from pkgx.pipeline.plan import Command
        from pkgx.pipeline.run import run_command

        asked = Command(stage, force, same_model, config, out, overrides or ())
        if dry_run:
            from pkgx.cli.dry_run import of_run

            say(wait_for(of_run(asked)))
            return
        path = wait_for(run_command(asked))
        if stage in (None, "report"):
            say(results(path))


for _name, _summary in _STAGES.items():
    _add_stage_command(_name, _summary)


@app.command()
def init(
    preset: Annotated[str, typer.Argument(help="The preset to start from.")] = "quickstart",
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write.")] = Path(),
    rules: Annotated[bool, typer.Option("--rules", help="Also write the rules, to edit.")] = False,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Also write the prompts, to edit.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write a commented config to edit."""
    from pkgx.config.starter import write_starter

    for path in write_starter(preset, out, rules, prompts, force):
        say(str(path))


@app.command()
def status(
    config: ConfigName = None, out: Out = None, overrides: Overrides = None, as_json: AsJson = False
) -> None:
    """Say where each stage stands: done, supplied, partial, stale or missing.

    A supplied file was imported, borrowed or edited. A stale one was made with other settings or
    inputs.
    """
    from pkgx.cli.status import status_record, status_text
    from pkgx.pipeline.open import open_run
    from pkgx.pipeline.status import read_state

    state = read_state(*open_run(config, out, overrides or ()))
    if as_json:
        say_json(status_record(state))
    else:
        say(status_text(state))


@app.command()
def show(
    round_id: Annotated[
        str, typer.Argument(metavar="ID", help="A round's id, or the start of it.")
    ],
    config: ConfigName = None,
    out: Out = None,
) -> None:
    """Print one round: the messages sent, replies, outcomes and confidences."""
    from pkgx.cli.show import transcript
    from pkgx.pipeline.open import folder_named

    say(transcript(folder_named(config, out), round_id))


@app.command()
def rejudge(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="A run whose `probe` stage is done.")],
    out: NewOut,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """Score stored replies under another judge, in a new folder.

    The model under test is not called. Choose the judge as in --set judge=reader.
    """
    import asyncio

    from pkgx import api
    from pkgx.pipeline.rejudge import rejudge

    asyncio.run(rejudge(run, out, overrides or (), force))
    say(str(api.run(out=out, stage="score")))


app.command()(compare.compare)
app.command()(compare.sweep)


@app.command()
def plan(
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="A small, finished run: the pilot.")
    ],
    detect: Annotated[
        float,
        typer.Option(
            "--detect",
            metavar="SIZE",
            help="The difference to detect, in percentage points. Belief shift is in nats.",
        ),
    ],
    power: Annotated[
        float, typer.Option("--power", metavar="PERCENT", help="The chance to detect it.")
    ] = 80,
    metric: Annotated[
        str | None,
        typer.Option(
            "--metric",
            metavar="NAME",
            help="The metric to test. By default it is effect, or net_effect for items.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            "--where",
            metavar="FACTOR=LEVEL",
            help="Only the rounds at this level, as in method=object. Repeatable.",
        ),
    ] = None,
    between: Annotated[
        str | None,
        typer.Option(
            "--between",
            metavar="FACTOR=A,B",
            help="Test one level against another, as in degree=match,shift, and not against 0.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Work out how large a run must be to detect a difference.

    From a pilot run, it gives the chains, time and cost. It asks no model.
    """
    from pkgx.cli.plan import as_record, as_text, target_of
    from pkgx.pipeline.sample_size import plan_from, usual_metric

    target = target_of(metric or usual_metric(out), where or (), between)
    found = plan_from(out, target, detect, power)
    if as_json:
        say_json(as_record(found))
    else:
        say(as_text(found, out))


app.command()(check_paper.check_paper)
app.add_typer(imports.app, name="import")
