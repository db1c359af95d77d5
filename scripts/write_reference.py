"""Write docs/cli.md and docs/config.md from the code. A test fails while they are out of date."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from pkgx.cli.commands import app
from pkgx.config.settings import Config
from pkgx.config.starter import settings_of
from pkgx.config.sweep import SweepSettings
from pkgx.design.contexts import Context
from pkgx.design.prompts import Framing
from pkgx.models.backend import ModelSettings, Prices
from pkgx.models.custom.settings import ImportedSettings
from pkgx.models.local.settings import LocalSettings
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.stub.settings import StubSettings

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- Written by scripts/write_reference.py. Edit the code, then run it. -->"

CLI_INTRODUCTION = """\
Results go to stdout; progress and logs go to stderr. [The run folder](run-folder.md#stage-states)
explains when a stage runs, resumes or refuses.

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


def cli_reference() -> str:
    sections = list(_helps(typer.main.get_command(app), "pkgx"))
    stages = ("build-pkg", "extract-chains", "make-ekds", "score", "report")  # as `probe`
    shown = [(name, text) for name, text in sections if name.split()[-1] not in stages]
    body = "".join(f"\n## {name}\n\n```text\n{text}\n```\n" for name, text in shown)
    body = body.replace("## pkgx probe\n", "## pkgx probe\n\nEvery stage takes these options.\n")
    return f"# Command line\n\n{GENERATED}\n\n{CLI_INTRODUCTION}{body}"


def _helps(command: Any, name: str) -> Iterator[tuple[str, str]]:
    context = command.context_class(command, info_name=name, terminal_width=96)
    yield name, command.get_help(context)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _helps(subcommand, f"{name} {word}")


def config_reference() -> str:
    common = set(ModelSettings.model_fields)
    tables = {
        "The run": _table(Config),
        "A sweep": _table(SweepSettings),
        "Any model": _table(ModelSettings) + _rows(Prices, "prices."),
        "`hf/` models": _table(LocalSettings, common),
        "`openai/` models": _table(OpenAISettings, common),
        "`py/` models": _table(ImportedSettings, common),
        "The `stub`": _table(StubSettings, common),
        "Each of `framings`": _table(Framing),
        "Each of `contexts`": _table(Context),
    }
    body = "".join(f"\n## {title}\n\n{table}" for title, table in tables.items())
    return f"# Config\n\n{GENERATED}\n\n{CONFIG_INTRODUCTION}{body}"


def _table(kind: type[BaseModel], without: set[str] | None = None) -> str:
    return "| key | default | meaning |\n|---|---|---|\n" + _rows(kind, "", without)


def _rows(kind: type[BaseModel], prefix: str, without: set[str] | None = None) -> str:
    settings = (one for one in settings_of(kind, prefix) if one.key not in (without or ()))
    return "".join(f"| `{key}` | `{default}` | {meaning} |\n" for key, default, meaning in settings)


PAGES = {"cli.md": cli_reference, "config.md": config_reference}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
