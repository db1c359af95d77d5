"""`pkgx import`: outside data becomes an ordinary run folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pkgx.cli import table_flags as flags
from pkgx.cli.options import ConfigName, Limit, NewOut, Overrides, Replace
from pkgx.core.terminal import say

if TYPE_CHECKING:
    from pkgx.config.experiment import Experiment

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Make a run folder from outside data."
)

Clone = Annotated[Path, typer.Argument(metavar="SRC", help="A clone of the authors' repository.")]


@app.command()
def release(
    source: Clone,
    model: Annotated[
        Literal["gpt3.5", "mpt-7b"], typer.Option("--model", help="Whose data to import.")
    ],
    out: NewOut,
    probes: Annotated[
        bool,
        typer.Option(
            " /--no-probes", show_default=False, help="Leave out the results, to replay the chains."
        ),
    ] = True,
    limit: Limit = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """The paper's released graphs, chains, distractors and results."""
    from pkgx.importers.release import read_release
    from pkgx.pipeline.supply import import_records
    from pkgx.store.manifest import Origin

    experiment = _experiment(config, ["probe.screen=true", *(overrides or ())])
    imported = read_release(source, model, probes, limit)
    origin = Origin(kind="release", source="the authors' release", model=model)
    import_records(imported, origin, out, experiment, force)
    say(str(out))


@app.command()
def mquake(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One of MQuAKE's JSON files.")],
    out: NewOut,
    limit: Limit = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """MQuAKE's multi-hop cases as chains, and its rewrites as object distractors."""
    from pkgx.importers.mquake import read_mquake
    from pkgx.pipeline.supply import import_records
    from pkgx.store.manifest import Origin

    experiment = _experiment(config, ["probe.screen=true", *(overrides or ())])
    import_records(
        read_mquake(file, limit), Origin(kind="mquake", source=file.name), out, experiment, force
    )
    say(str(out))


@app.command()
def facts(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines or .xlsx.")
    ],
    out: NewOut,
    columns: flags.Columns = None,
    relation: flags.Relation = None,
    question: flags.Question = None,
    statement: flags.Statement = None,
    separator: flags.Separator = None,
    factors: flags.Factors = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """Your own facts as the graph. build-pkg then keeps those that the model holds."""
    from pkgx.pipeline.tables import import_facts

    own = [flags.setting("graph.facts", str(file))]
    own += flags.as_settings(
        columns or [],
        factors or [],
        relation=relation,
        question=question,
        statement=statement,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
    )
    if config is None:
        own.append("chains.counts={1-hop: 100, 2-hop: 100, 3-hop: 100}")
    chosen = [override.partition("=")[0].strip() for override in overrides or ()]
    if config:
        chosen += ["distractors", "graph.screen"]
    import_facts(out, _experiment(config, [*own, *(overrides or ())]), chosen, force)
    say(str(out))


def _experiment(config: str | None, overrides: list[str]) -> "Experiment":
    from pkgx.config.loading import find_config, load_experiment
    from pkgx.store.saving import read_settings

    return load_experiment(read_settings(find_config(config)) if config else None, overrides)
