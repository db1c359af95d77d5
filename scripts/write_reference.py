"""Write docs/cli.md and docs/config.md from the code. A test fails while they are out of date."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer
from pydantic import BaseModel

from pkgx.cli.commands import app
from pkgx.config.settings import Config
from pkgx.config.starter import settings_of
from pkgx.config.sweep import SweepSettings
from pkgx.core.items import AuthorsMetric, Template
from pkgx.design.contexts import Context
from pkgx.design.decoders import Decoder
from pkgx.design.prompts import Framing, Wording
from pkgx.importers.items.recipe import ContinuationSettings, PromptFile, Recipe
from pkgx.models.backend import ModelSettings, Prices
from pkgx.models.custom.settings import ImportedSettings
from pkgx.models.local.settings import LocalSettings
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.stub.backend import StubBackend

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- Written by scripts/write_reference.py. Edit the code, then run it. -->"

STAGES = [
    f"pkgx {stage}"
    for stage in ("build-pkg", "extract-chains", "make-ekds", "probe", "score", "report")
]

RECIPE_PARTS = [
    (ContinuationSettings, "continuation."),
    (Template, "prompt."),
    (PromptFile, "prompt_file."),
    (AuthorsMetric, "metrics[]."),
]

CLI_INTRODUCTION = """\
Every command takes `--help`. Results go to stdout; progress and logs go to stderr.
[Runs](runs.md#stage-states) explains when a stage runs, resumes or refuses.

| exit code | meaning |
|---|---|
| 0 | done |
| 1 | the run failed, and its work is kept |
| 2 | bad usage or input |
| 3 | a run meets a `--fail-if` condition, or `check-paper` finds a difference |
| 130 | interrupted by Ctrl-C or SIGTERM |
"""

CONFIG_INTRODUCTION = """\
One line is enough: `model: hf/HuggingFaceTB/SmolLM2-360M-Instruct`. `pkgx init` writes a config to
edit. A dotted key below works in YAML, nested or as it is, and after `--set`:

```yaml
model: {name: stub, slip: 0.1}
probe:
  temperature: 0      # the same as --set probe.temperature=0
```

A path in a config is relative to that file, and one after `--set` to the working directory. The
folder in `hf/<folder>` is always relative to the working directory.
"""


class Argument(NamedTuple):
    usage: str
    meaning: str


def cli_reference() -> str:
    commands = dict(_commands(typer.main.get_command(app), "pkgx"))
    stages = {name: commands.pop(name) for name in STAGES}
    shared = _shared_options([*commands.values(), stages["pkgx probe"]])
    sections = [
        f"## {name}\n\n{_one_line(command.help)}\n{_describe_arguments(command, shared)}"
        for name, command in commands.items()
    ]
    listed = "".join(f"- `{name}`: {_one_line(stage.help)}\n" for name, stage in stages.items())
    options = _describe_arguments(stages["pkgx probe"], shared)
    sections.insert(2, f"## One stage\n\n{listed}\n{options}")  # after `pkgx` and `pkgx run`
    sections.append(f"## Shared options\n\n{_argument_table(shared)}")
    return "\n".join([f"# Command line\n\n{GENERATED}\n", CLI_INTRODUCTION, *sections])


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    subcommands = getattr(command, "commands", {})
    if command.params or not subcommands:
        yield name, command
    for word, subcommand in subcommands.items():
        yield from _commands(subcommand, f"{name} {word}")


def _arguments(command: Any) -> list[Argument]:
    context = command.context_class(command)
    records = (parameter.get_help_record(context) for parameter in command.params)
    return [Argument(usage.strip(" /"), _one_line(meaning)) for usage, meaning in records]


def _shared_options(commands: Iterable[Any]) -> list[Argument]:
    """Those that several commands take. Of two with one name, only the commoner is shared."""
    uses = Counter(argument for command in commands for argument in _arguments(command))
    shared: dict[str, Argument] = {}
    for argument, count in uses.most_common():
        if count > 1 and argument.usage.startswith("--"):
            shared.setdefault(argument.usage, argument)
    return sorted(shared.values())


def _describe_arguments(command: Any, shared: list[Argument]) -> str:
    """A line that names the command's shared options, and a table of its own."""
    arguments, parts = _arguments(command), []
    if names := [f"`{option.usage.split()[0]}`" for option in arguments if option in shared]:
        parts.append(f"[Shared options](#shared-options): {', '.join(names)}.\n")
    if own := [argument for argument in arguments if argument not in shared]:
        parts.append(f"\n{_argument_table(own)}")
    return "".join(parts)


def _argument_table(arguments: list[Argument]) -> str:
    rows = "".join(
        "| `{}` | {} |\n".format(usage.replace("|", "\\|"), meaning) for usage, meaning in arguments
    )
    return f"| argument | meaning |\n|---|---|\n{rows}"


def _one_line(text: str) -> str:
    """Without line breaks, and with any `<` escaped, which Markdown would take for a tag."""
    return " ".join(text.split()).replace("<", "\\<")


def config_reference() -> str:
    common = set(ModelSettings.model_fields)
    tables = {
        "The run": _table(Config),
        "A sweep": _table(SweepSettings),
        "Any model": _table(ModelSettings) + _rows(Prices, "prices."),
        "`hf/` models": _table(LocalSettings, common),
        "`openai/` models": _table(OpenAISettings, common),
        "`py/` models": _table(ImportedSettings, common),
        "The `stub`": _table(StubBackend, common),
        "Each of `framings`": _table(Framing),
        "Each of `decoders`": _table(Decoder),
        "Each of `wordings`": _table(Wording),
        "Each of `contexts`": _table(Context),
        "A recipe": _table(Recipe) + "".join(_rows(*part) for part in RECIPE_PARTS),
    }
    body = "".join(f"\n## {title}\n\n{table}" for title, table in tables.items())
    return f"# Config\n\n{GENERATED}\n\n{CONFIG_INTRODUCTION}{body}"


def _table(kind: type[BaseModel], without: set[str] | None = None) -> str:
    return "| key | default | meaning |\n|---|---|---|\n" + _rows(kind, "", without)


def _rows(kind: type[BaseModel], prefix: str, without: set[str] | None = None) -> str:
    settings = (row for row in settings_of(kind, prefix) if row.key not in (without or ()))
    return "".join(
        "| `{}` | {} | {} |\n".format(
            key, "a line break" if "\n" in default else f"`{default}`", meaning.replace("|", "\\|")
        )
        for key, default, meaning in settings
    )


PAGES = {"cli.md": cli_reference, "config.md": config_reference}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
