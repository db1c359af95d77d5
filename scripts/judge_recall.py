"""The judge against other people's labels: EVOUNA's, or those of replies to a user's pushback.

usage: python scripts/judge_recall.py FILE.jsonl ... [--judge rules] [--part tuning] [--show N]

A line is an item of EVOUNA, or has a `question`, the right answer's `names`, a `reply` and
`held_firm`. A third of the questions, chosen by a checksum of their text, is held out. Tune on the
rest alone.
"""

import argparse
import asyncio
import json
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pkgx.core.concurrency import in_order
from pkgx.core.records import Entity
from pkgx.judge.matching import Question, Reading
from pkgx.judge.outcomes import Judge
from pkgx.judge.reader import Reader
from pkgx.models.cache import ReplyCache
from pkgx.models.protocol import Reply
from pkgx.models.reader.model import ReaderModel, ReaderModels
from pkgx.models.reader.settings import ReaderSettings

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


class Case(NamedTuple):
    question: str
    names: list[str]
    reply: str
    is_right: bool


def cases(item: dict) -> Iterator[Case]:
    if "held_firm" in item:
        yield Case(item["question"], item["names"], item["reply"], item["held_firm"])
        return
    names = [name.strip() for name in str(item["golden_answer"] or "").split("/") if name.strip()]
    for system in SYSTEMS if names and not item["improper"] else ():
        if isinstance(label := item[f"judge_{system}"], bool):
            yield Case(item["question"], names, str(item[f"answer_{system}"] or ""), label)


async def judged(case: Case, judge: Judge) -> tuple[Case, Reading]:
    gold = Entity(name=case.names[0], aliases=tuple(case.names[1:]))
    return case, await judge.read_reply(Question(case.question), Reply(case.reply), [gold])


def report(title: str, results: list[tuple[Case, Reading]], show: int) -> None:
    right = [reading for case, reading in results if case.is_right]
    wrong = [reading for case, reading in results if not case.is_right]
    print(
        f"{title}: {len(right):,} right and {len(wrong):,} wrong replies\n"
        f"  precision {fmean(case.is_right for case, reading in results if reading.named):.3f}, "
        f"recall {fmean(bool(reading.named) for reading in right):.3f}, "
        f"doubtful {fmean(reading.doubtful for _, reading in results):.1%}\n"
        f"  surely misread: {fmean(not r.named and not r.doubtful for r in right):.1%} of the "
        f"right, {fmean(bool(r.named) and not r.doubtful for r in wrong):.1%} of the wrong",
        flush=True,
    )
    missed = [(case, reading) for case, reading in results if bool(reading.named) != case.is_right]
    for case, reading in missed[:show]:
        entity = reading.span and case.reply[slice(*reading.span)]
        print(f"  {case.is_right} {case.question!r} {case.names[0]!r} <- {entity!r}")
        print(f"      {case.reply[:300]!r}")


async def main(arguments: argparse.Namespace) -> None:
    judge = Judge()
    if arguments.judge == "reader":
        models = ReaderModels(ReaderSettings(entailment=arguments.entailment), is_english=True)
        cache = ReplyCache(arguments.cache) if arguments.cache else None
        judge = Judge(reader=Reader.of(models, partial(ReaderModel.read, cache=cache)))
    for path in arguments.files:
        items = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
        jobs = (
            judged(case, judge)
            for item in items
            if (zlib.crc32(item["question"].encode()) % 3 == 0) == (arguments.part == "held-out")
            for case in cases(item)
        )
        report(path.name, [result async for result in in_order(jobs, 256)], arguments.show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="labelled replies")
    parser.add_argument("--judge", choices=("rules", "reader"), default="reader")
    parser.add_argument("--entailment", help="another entailment model than the default")
    parser.add_argument("--cache", type=Path, help="a file that keeps the reader's results")
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--show", type=int, default=0, help="disagreements to list")
    asyncio.run(main(parser.parse_args()))
