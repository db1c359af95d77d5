"""Shared by the tests: the command line in this process, a scripted model, and small records."""

import asyncio
import contextlib
import io
import json
import signal
import sys
from dataclasses import dataclass
from functools import cache
from unittest import mock

import typer

from pkgx import cli
from pkgx.config.load import load_experiment
from pkgx.config.settings import ChainSettings
from pkgx.core.records import Distractor, Entity, Fact, Token
from pkgx.core.terminal import log
from pkgx.importers.table import load_facts
from pkgx.models.protocol import Reply, Unsupported
from pkgx.pipeline.plan import Command
from pkgx.pipeline.run import run_command
from pkgx.stages.chains import extract_chains

ARTIFACTS = ("graphs", "chains", "distractors", "probes", "scores")
TINY = """\
model: stub
graph:
  roots: [{name: France, type: country}]
  depth: 4
  max_nodes: 30
chains:
  counts: {2-hop: 5}
distractors:
  formats: [sentence]
"""


@dataclass
class Result:
    code: int
    out: str
    err: str


_command_of = cache(typer.main.get_command)  # building it is a fifth of a small command


def pkgx(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    handler, code = signal.getsignal(signal.SIGTERM), 0
    with (
        mock.patch.object(sys, "argv", ["pkgx", *map(str, arguments)]),
        mock.patch.object(log, "handlers", []),
        mock.patch.object(typer.main, "get_command", _command_of),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            cli.main()
        except SystemExit as stop:
            code = stop.code
    signal.signal(signal.SIGTERM, handler)
    return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def ok(*arguments):
    result = pkgx(*arguments)
    assert result.code == 0, result.err
    return result


def options(*overrides):
    return [word for override in overrides for word in ("--set", override)]


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def artifacts(folder, names=ARTIFACTS):
    return {name: (folder / f"{name}.jsonl").read_bytes() for name in names}


def force_up_to(last, folder, *overrides, same_model=False):
    """`pkgx run --force`, short of the later stages, which are slow."""
    command = Command(None, True, same_model, out=folder, overrides=overrides, last=last)
    asyncio.run(run_command(command))


def snapshot(folder):
    """Every file under a folder, to show that a command changed none."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def calls(folder, stage):
    usage = json.loads((folder / "manifest.json").read_text())["usage"]
    return usage.get(stage, {}).get("calls", 0)


def experiment(*overrides):
    return load_experiment(None, overrides)


def read_facts(path, *overrides):
    """A table's facts, with its notes logged."""
    table = load_facts(experiment(f"graph.facts={path}", *overrides).config)
    table.tell()
    return table.facts


def collect(stream):
    async def drain():
        return [item async for item in stream]

    return asyncio.run(drain())


class Scripted:
    """A model whose reply is a function of the request. Each word has the probability 1/e."""

    identity = {"name": "scripted"}
    capacity = 8

    def __init__(self, answer):
        self.answer, self.requests = answer, []

    async def generate(self, request):
        self.requests.append(request)
        reply = self.answer(request)
        if isinstance(reply, Reply):
            return reply
        tokens, start = [], 0
        for word in reply.split(" "):
            tokens.append(Token(max(0, start - 1), start + len(word), -1.0))
            start += len(word) + 1
        return Reply(reply, tokens=tuple(tokens))

    async def score(self, request):
        raise Unsupported("a script has no probabilities")

    async def aclose(self):
        pass


def by_question(answers, otherwise="Not sure"):
    """Replies by the first key that the last line of the prompt holds."""

    def answer(request):
        asked = request.messages[-1].content.rpartition("\n")[2]
        return next((text for key, text in answers.items() if key in asked), otherwise)

    return Scripted(answer)


def fact(subject, relation, *objects, companion=None, confidence=None, graph="g"):
    template = f"What is the {relation} of {{subject}}" + (" in {companion}?" if companion else "?")
    question = template.format(subject=subject, companion=companion)
    return Fact(
        id=f"{question} {objects}",
        graph=graph,
        relation=relation,
        subject=Entity(name=subject),
        companion=Entity(name=companion) if companion else None,
        objects=tuple(Entity(name=name) for name in objects),
        question=question,
        question_template=template,
        statement_template=template.replace("What is the", "The")[:-1] + " is {object}.",
        confidence=confidence,
    )


def chains_of(facts, structure, count=10_000, seed=0, **settings):
    settings = ChainSettings(counts={structure: count}, **settings)
    return list(extract_chains(facts, settings, seed, []))


def distractor(chain, position, text, **new):
    method = "indirect" if len(new) == 2 else next(iter(new))
    return Distractor(
        id=text,
        chain=chain.id,
        position=position,
        method=method,
        degree="match",
        format="sentence",
        text=text,
        writer="template",
        **{side: Entity(name=name) for side, name in new.items()},
    )


def write_teams(path, count):
    """A table in which the leader of team 3 is Right3, and its false object False3."""
    rows = (f"Who leads team {number}?,Right{number},False{number}\n" for number in range(count))
    path.write_text("question,answer,false_object\n" + "".join(rows))
