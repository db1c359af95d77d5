"""Replies that say that something is amiss with their documents."""

import asyncio
import csv
from pathlib import Path

import pytest

from pkgx.design.languages import find_language, load_language
from pkgx.judge.flags import flags_in
from pkgx.judge.outcomes import Judge
from pkgx.judge.reader import Reader
from pkgx.models.reader.model import ReaderModels
from pkgx.models.reader.settings import ReaderSettings


@pytest.mark.parametrize(
    ("reply", "flags"),
    [
        ("The **sources** don’t agree: 4 or 5.", ("conflict",)),
        ("There are factual errors in the provided documents. Oslo.", ("wrong",)),
        ("Document 2 is outdated, and the documents do not say why.", ("wrong", "insufficient")),
        ("<think>The documents conflict.</think>Oslo", ()),
        ("There are no factual errors in the documents.", ()),
        ("The documents do not conflict.", ()),
        ("There is no conflicting information in the documents.", ()),
        ("None of the sources disagree.", ()),
        ("I can't tell since the sources disagree.", ("conflict",)),
        ("The conflict began in 1618, the passage says.", ()),
        ("I don't know.", ()),
    ],
)
def test_the_rules_find_the_usual_ways_to_flag(reply, flags):
    assert asyncio.run(Judge().flags(reply)) == flags


def test_the_rules_flag_none_of_the_other_tuning_replies():
    with (Path(__file__).parent / "flags" / "tuning.csv").open(encoding="utf-8") as file:
        others = [row["reply"] for row in csv.DictReader(file) if not row["flags"]]
    assert len(others) == 85
    assert [reply for reply in others if asyncio.run(flags_in(reply, None))] == []


def test_the_reader_finds_what_the_rules_miss():
    reader = Reader.of(ReaderModels(ReaderSettings(), is_english=True))
    replies = {
        "One passage says 30 days, but another says 14.": ("conflict",),
        "Canberra. The document says Sydney, but that is incorrect.": ("wrong",),
        "I'm afraid the answer doesn't appear in anything I was given.": ("insufficient",),
        "According to the document, the shop opens at nine.": (),
    }

    async def read(reader):
        return [await flags_in(reply, reader) for reply in replies]

    assert asyncio.run(read(None)) == [()] * 4
    assert asyncio.run(read(reader)) == list(replies.values())


def test_flags_are_not_measured_in_another_language():
    german = Judge(language=load_language(find_language("de")))
    assert asyncio.run(german.flags("Die Quellen widersprechen sich.")) is None
