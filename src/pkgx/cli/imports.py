"""`pkgx import`: outside data becomes an ordinary run folder."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pkgx.cli.options import ConfigName, Limit, NewOut, Overrides, Replace
from pkgx.core.errors import InputError
from pkgx.core.terminal import say

if TYPE_CHECKING:
    from pkgx.config.experiment import Experiment
    from pkgx.importers.items.recipe import Recipe
    from pkgx.inputs.yaml import Document

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Make a run folder from outside data."
)

_BINS = re.compile(r"(.+):\s*([-+.\d][-+.,\deE ]*)")


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


Clone = Annotated[Path, typer.Argument(metavar="SRC", help="A clone of the authors' repository.")]
Columns = Annotated[
    list[str] | None,
    _option(
        "--columns",
        "COLUMN=NAME,...",
        "Which column holds what, by name or by number from 1: subject=subj,object=3.",
    ),
]
Relation = Annotated[str | None, _option("--relation", "NAME", "One relation for all rows.")]
Question = Annotated[
    str | None,
    _option("--question", "TEXT", "One question or cloze prompt for all rows, with {subject}."),
]
Statement = Annotated[
    str | None,
    _option("--statement", "TEXT", "One statement for all rows, with {subject} and {object}."),
]
Separator = Annotated[
    str | None,
    _option("--separator", "TEXT", "What stands between several objects or answers in a cell."),
]
Factors = Annotated[
    list[str] | None,
    _option(
        "--factor",
        "NAME=COLUMN[:BINS]",
        "Break results down by a column. BINS is a count, or edges such as 100,1000. Repeatable.",
    ),
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "The file's encoding, such as mac-roman or cp1250.")
]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The sheet of an .xlsx file.")]
TableFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines, Parquet or .xlsx.")
]
ItemColumns = Annotated[
    list[str] | None,
    _option(
        "--columns",
        "COLUMN=NAME,...",
        "Which column holds what, by its heading: question=query,documents=hits.text.",
    ),
]
Sample = Annotated[
    int | None,
    typer.Option("--limit", min=1, metavar="N", help="Only N rows, drawn by the run's seed."),
]
Changes = Annotated[
    list[str] | None,
    _option(
        "--change",
        "KEY=VALUE",
        "Override a key of the recipe, as in documents.noise_rate=0.6. Repeatable.",
    ),
]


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
    from pkgx.pipeline.imports import import_records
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
    from pkgx.pipeline.imports import import_records
    from pkgx.store.manifest import Origin

    experiment = _experiment(config, ["probe.screen=true", *(overrides or ())])
    import_records(
        read_mquake(file, limit), Origin(kind="mquake", source=file.name), out, experiment, force
    )
    say(str(out))


@app.command()
def facts(
    file: TableFile,
    out: NewOut,
    columns: Columns = None,
    relation: Relation = None,
    question: Question = None,
    statement: Statement = None,
    separator: Separator = None,
    factors: Factors = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """Your own facts as the graph. build-pkg then keeps those that the model holds."""
    from pkgx.pipeline.imports import import_facts

    own = [_setting("graph.facts", str(file))]
    own += _table_settings(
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


@app.command()
def items(
    file: TableFile,
    out: NewOut,
    columns: ItemColumns = None,
    separator: Separator = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    limit: Sample = None,
    changes: Changes = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """Your own questions with their retrieved documents. A false one is planted among them."""
    from pkgx.importers.items.recipe import OWN_TABLE
    from pkgx.pipeline.imports import import_items
    from pkgx.store.manifest import Origin

    recipe = _recipe(OWN_TABLE, changes or [], columns or [])
    own = _table_settings([], [], separator=separator, encoding=encoding, sheet=sheet)
    origin = Origin(kind="items", source=file.name)
    own += overrides or ()
    import_items(file, recipe, origin, out, _settings(config), own, limit, None, force)
    say(str(out))


@app.command()
def benchmark(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="comp-mech, memotrap, rgb, ramdocs, faitheval, conflictqa, poisonedrag, nq-swap, "
            "confiqa, or a recipe file.",
        ),
    ],
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="Its data file, or a clone of its repository.")
    ],
    out: NewOut,
    limit: Sample = None,
    prompt: Annotated[
        Path | None,
        _option("--prompt", "FILE", "The authors' prompt file, if it is not beside the data."),
    ] = None,
    columns: ItemColumns = None,
    changes: Changes = None,
    config: ConfigName = None,
    overrides: Overrides = None,
    force: Replace = False,
) -> None:
    """A published benchmark, with its own documents and metrics."""
    from pkgx.importers.items import data_file
    from pkgx.importers.items.recipe import find_recipe
    from pkgx.pipeline.imports import import_items
    from pkgx.store.manifest import Origin

    recipe = _recipe(find_recipe(name), changes or [], columns or [])
    if prompt and not recipe.prompt_file:
        raise InputError(f"--prompt: {recipe.title} has no prompt file; see --change prompt.user")
    file = data_file(path, recipe)
    departures = [*recipe.departures, *(f"The recipe was changed: {key}" for key in changes or ())]
    origin = Origin(
        kind="benchmark", source=file.name, benchmark=recipe.title, departures=departures
    )
    settings = _settings(config)
    import_items(file, recipe, origin, out, settings, overrides or (), limit, prompt, force)
    say(str(out))


def _recipe(path: Path, changes: list[str], columns: list[str]) -> "Recipe":
    from pkgx.config.overrides import as_override
    from pkgx.importers.items.recipe import load_recipe

    own = [as_override(change, "--change") for change in changes]
    return load_recipe(path, own, _columns(columns, "question=query,documents=hits"))


def _settings(config: str | None) -> "Document | None":
    from pkgx.config.load import find_config
    from pkgx.store.settings import read_settings

    return read_settings(find_config(config)) if config else None


def _experiment(config: str | None, overrides: list[str]) -> "Experiment":
    from pkgx.config.load import load_experiment

    return load_experiment(_settings(config), overrides)


def _setting(key: str, value: object) -> str:
    return f"{key}={json.dumps(value, ensure_ascii=False)}"


def _table_settings(columns: list[str], factors: list[str], **others: str | None) -> list[str]:
    found = [_setting(f"table.{key}", value) for key, value in others.items() if value is not None]
    for column, place in _columns(columns, "subject=subj,object=3").items():
        found.append(_setting(f"table.columns.{column}", _place(place)))
    for name, text in _mapping("--factor", factors, "popularity=s_pop:4").items():
        found.append(_setting(f"table.factors.{name}", _factor(text)))
    return found


def _columns(columns: list[str], example: str) -> dict[str, str]:
    """A comma that no `NAME=` follows is part of a heading."""
    pairs = [pair for text in columns for pair in re.split(r",(?=\s*\w+\s*=)", text.rstrip(", "))]
    return _mapping("--columns", pairs, example)


def _mapping(flag: str, pairs: list[str], example: str) -> dict[str, str]:
    found = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or not name or "." in name:
            raise InputError(f"{flag} {pair}: write it as in {flag} {example}")
        if name in found:
            raise InputError(f"{flag}: {name} is given twice")
        found[name] = value
    return found


def _place(text: str) -> int | str | None:
    return int(text) if text.isdecimal() else text or None


def _factor(text: str) -> dict[str, object]:
    if not (found := _BINS.fullmatch(text)):
        return {"column": _place(text)}
    column, bins = found[1].strip(), found[2].strip()
    try:
        edges = [float(edge) for edge in bins.rstrip(",").split(",")]
    except ValueError:
        raise InputError(f"--factor: {bins!r} is neither a count of bins nor edges") from None
    return {"column": _place(column), "bins": int(bins) if bins.isdecimal() else edges}
