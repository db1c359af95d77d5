"""The reader's models, with their outputs for the tests' texts on record.

A forward pass takes a tenth of a second, and the tests need hundreds. A text that is not on record
goes to the real model, so a change to what the reader asks is still tested in full. To record anew,
delete the file, and run the tests with RECORD_READER=1.
"""

import json
import os
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

from helpers import lines

from pkgx.models.reader.model import ReaderModel

RECORD = Path(__file__).parents[1] / "judge" / "reader_outputs.jsonl"


def name_of(model):
    return f"{model.settings.name}@{model.settings.revision}"


@cache
def outputs():
    """By model and pair of texts."""
    return {tuple(row[:3]): row[3] for row in (lines(RECORD) if RECORD.exists() else ())}


@contextmanager
def on_record():
    live = ReaderModel.read

    async def read(self, first, second, cache=None):
        key = name_of(self), first, second
        if key not in outputs():
            outputs()[key] = await live(self, first, second, cache)
        return outputs()[key]

    with mock.patch.object(ReaderModel, "read", read):
        yield
    if os.environ.get("RECORD_READER"):
        rows = (json.dumps([*key, found]) + "\n" for key, found in sorted(outputs().items()))
        RECORD.write_text("".join(rows))
