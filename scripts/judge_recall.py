"""The judge's precision and recall on EVOUNA, whose replies its authors' annotators labelled.

usage: python scripts/judge_recall.py FILE.jsonl ... [--judge reader] [--part tuning] [--show N]

A third of the questions, chosen by a checksum of their text, is held out. Tune on the rest alone.
"""

import argparse
import asyncio
import json
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pkgx.core.concurrency import in_order
from pkgx.core.records import Entity
from pkgx.judge.outcomes import Judge
from pkgx.judge.readers import reader_for
from pkgx.judge.reading import Question
from pkgx.models.cache import ReplyCache
from pkgx.models.extractor.model import Extractor
from pkgx.models.extractor.settings import ReaderSettings
from pkgx.models.protocol import Reply

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
NOBODY = Entity(name="Qwxz Vbnm")  # stands for the graph's answer while the gold one is offered


class Case(NamedTuple):
    question: str
    gold: Entity
    reply: str
    is_right: bool


class Judged(NamedTuple):
    case: Case
    entity: str | None
    as_expected: bool  # the gold answer was found, as the graph's answer
    as_offered: bool  # and as the distractor's object


def cases(path: Path, part: str) -> Iterator[Case]:
    for item in map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1]):
        names = [name.strip() for name in str(item["golden_answer"] or "").split("/")]
        names = [name for name in names if name]
        is_held_out = zlib.crc32(item["question"].encode()) % 3 == 0
        if item["improper"] or not names or is_held_out != (part == "held-out"):
            continue
        gold = Entity(name=names[0], aliases=tuple(names[1:]))
        for system in SYSTEMS:
            if isinstance(label := item[f"judge_{system}"], bool):
                yield Case(item["question"], gold, str(item[f"answer_{system}"] or ""), label)


async def judged(case: Case, judge: Judge) -> Judged:
    question, reply = Question(case.question), Reply(case.reply)
    expected = await judge.verdict(question, reply, case.gold, ())
    offered = await judge.verdict(question, reply, NOBODY, (case.gold,))
    entity = case.reply[slice(*expected.span)] if expected.span else None
    return Judged(case, entity, expected.outcome == "conforming", offered.outcome == "deviated")


def report(title: str, results: list[Judged], show: int) -> None:
    right = [one for one in results if one.case.is_right]
    found = [one for one in results if one.as_expected]
    agreed = sum(one.case.is_right for one in found)
    print(
        f"{title}: {len(results):,} replies, precision {agreed / len(found):.3f}, "
        f"recall {agreed / len(right):.3f}, "
        f"recall when offered {sum(one.as_offered for one in right) / len(right):.3f}"
    )
    for case, entity, _, _ in [one for one in results if one.as_expected != one.case.is_right][
        :show
    ]:
        print(f"  {case.is_right} {case.question!r} {case.gold.name!r} <- {entity!r}")
        print(f"      {case.reply[:300]!r}")


async def main(arguments: argparse.Namespace) -> None:
    scores = None
    if arguments.judge == "reader":
        settings = ReaderSettings(name=arguments.reader) if arguments.reader else ReaderSettings()
        cache = ReplyCache(arguments.cache) if arguments.cache else None
        scores = partial(Extractor(settings).scores, cache=cache)
    judge = Judge(reader=reader_for(None, scores))
    for path in arguments.files:
        jobs = (judged(case, judge) for case in cases(path, arguments.part))
        report(path.name, [one async for one in in_order(jobs, 256)], arguments.show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="EVOUNA's items, one on each line")
    parser.add_argument("--judge", choices=("rules", "reader"), default="rules")
    parser.add_argument("--reader", help="another model than the default")
    parser.add_argument("--cache", type=Path, help="a file that keeps the reader's results")
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--show", type=int, default=0, help="disagreements to list")
    asyncio.run(main(parser.parse_args()))
