"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigName = Annotated[
    str | None,
    typer.Option(
        "--config", metavar="FILE|PRESET", help="The settings. Optional once the run folder exists."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="The run folder. The default is results/<config's name>."
    ),
]
NewOut = Annotated[Path, typer.Option("--out", metavar="DIR", help="The run folder to create.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a setting: a dotted key, a YAML value. Repeatable.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls, tokens and cost, and ask no model.")
]
SameModel = Annotated[
    bool,
    typer.Option(
        "--same-model",
        help="Say that the model is unchanged where pkgx cannot tell, as at a new address.",
    ),
]
Replace = Annotated[bool, typer.Option("--force", help="Replace a run that is already there.")]
Limit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        min=1,
        metavar="N",
        help="Only the first N chains of each structure.",
    ),
]
