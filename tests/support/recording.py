"""What a release promises. scripts/record_release.sh runs this file on the release's own code."""

import inspect
import json
import os
import re
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, suppress
from operator import attrgetter
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

import pkgx
from pkgx import plugins
from pkgx.cli.commands import app
from pkgx.config.load import presets
from pkgx.config.settings import Config
from pkgx.core import records
from pkgx.design.prompts import Prompts
from pkgx.design.rules import Rules
from pkgx.models.backend import ModelSettings
from pkgx.models.local.settings import LocalSettings
from pkgx.models.openai.settings import OpenAISettings
from pkgx.models.stub.backend import StubBackend

PUBLIC = ("run", "status", "load", "answers.same_entity", "InputError", "RunError", "PkgxError")
PUBLIC += ("answers.grade", "answers.is_entity", "answers.mentions", "compare", "sweep")
PUBLIC += ("from_transformers", "from_function", "from_model", "UserCodeError")
PUBLIC += tuple(f"plugins.{name}" for name in plugins.__all__)
RECORDS = ("Fact", "Chain", "Distractor", "Round", "Score")
TINY = [
    "graph={roots: [{name: France, type: country}], depth: 3, max_nodes: 12}",
    "chains.counts={2-hop: 2}",
    "distractors.formats=[sentence]",
]
EVERY_WAY = ["probe.protocols=[hop-by-hop, composed, choice, pushback]", "probe.doses=[2]"]
FACTS = "subject,relation,object\nFrance,capital,Paris\nEgypt,capital,Cairo\nPeru,capital,Lima\n"


def interface():
    """A line for each name that a program may use. The name comes last. Defaults may change."""
    yield from _options(typer.main.get_command(app), "pkgx")
    yield from (f"preset {name}" for name in presets())
    for kind in (Config, Rules, Prompts, *(getattr(records, name) for name in RECORDS)):
        yield from (f"{kind.__name__} key {key}" for key in _keys(kind))
    for name in PUBLIC:
        yield from _signature(name, attrgetter(name)(pkgx))


def documented(lines, docs):
    """Only what the manual shows is promised."""
    manual = " ".join(page.read_text(encoding="utf-8") for page in docs.glob("*.md"))
    shown = set(re.findall(r"[\w-]+", manual))
    return [line for line in lines if re.findall(r"[\w-]+", line)[-1] in shown]


def _options(command, name):
    yield name
    for parameter in command.params:
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"{name} {flag}" for flag in flags if flag[0] == "-")
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _options(subcommand, f"{name} {word}")


def _keys(annotation, prefix=""):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        backends = (StubBackend, LocalSettings, OpenAISettings)
        for kind in backends if annotation is ModelSettings else (annotation,):
            for name, field in kind.model_fields.items():
                yield prefix + name
                yield from _keys(field.annotation, f"{prefix}{name}.")
    else:
        for argument in get_args(annotation):
            yield from _keys(argument, prefix)


def _signature(name, function):
    yield f"pkgx.{name}"
    if isinstance(function, type):
        yield from (f"pkgx.{name} has {key}" for key in getattr(function, "__annotations__", ()))
        return
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {index}"
        yield f"pkgx.{name} takes, {place}, {parameter.name}"


def cache_keys(run):
    with closing(sqlite3.connect(run / "cache.sqlite")) as cache:
        return {key for (key,) in cache.execute("SELECT key FROM replies")}


def calls(run):
    usage = json.loads((run / "manifest.json").read_text())["usage"]
    return sum(stage["calls"] for stage in usage.values())


def half_finish(name, overrides, finished_with=None):
    """Stop a run halfway through its probes, and return the calls that the whole of it takes."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = calls(pkgx.run(out=scratch, stage="probe", overrides=overrides))
    if finished_with:
        pkgx.run(out=name, stage="probe", overrides=[*overrides, finished_with])
    else:
        pkgx.run(out=name, stage="make-ekds", overrides=overrides)
    half = f"budget.calls={(calls(Path(name)) + whole) // 2}"
    with suppress(pkgx.RunError):
        pkgx.run(out=name, stage="probe", overrides=[*overrides, half], force=True)
    assert pkgx.status(name)["probe"] == "partial"
    return whole


def record_runs():
    from loopback import Server, as_the_stub
    from tiny_models import save_checkpoint

    server = Server()
    server.respond, os.environ["OPENAI_BASE_URL"] = as_the_stub(), server.url
    save_checkpoint(Path("model"), hidden_size=12, intermediate_size=16)
    with tempfile.TemporaryDirectory() as scratch:
        (facts := Path(scratch, "facts.csv")).write_text(FACTS)
        local = [
            "model={name: hf/model, device: cpu}",
            f"graph={{facts: {facts}, screen: false}}",
            "chains.counts={1-hop: 3}",
            "distractors={methods: [object], degrees: [match], formats: [sentence]}",
            "probe={max_tokens: 4, repeats: 3, belief_shift: false}",
            "max_error_rate=1",
        ]
        framings = ["framings.resist={alpha: -0.5}", "probe.framings=[neutral, resist]"]
        pkgx.run(out="alpha", stage="probe", overrides=[*local, *framings, "probe.repeats=1"])
        return {
            "stub": half_finish("stub", ["model=stub", *TINY, *EVERY_WAY]),
            "served": half_finish("served", ["model=openai/stub", *TINY]),
            "local": half_finish("local", local, finished_with="probe.repeats=1"),
        }


def record(folder, docs):
    folder.mkdir()
    promised = documented(dict.fromkeys(interface()), docs)
    (folder / "interface.txt").write_text("\n".join(promised) + "\n")
    with chdir(folder):
        expected = {"calls": record_runs()}
    for path in [*folder.glob("*/*.partial"), *folder.glob("*/*.lock")]:
        path.unlink()
    (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    record(*map(Path, sys.argv[1:]))
