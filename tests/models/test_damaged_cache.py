"""A damaged reply in the cache is never used."""

import sqlite3
from contextlib import closing

import pytest
from helpers import artifacts, calls, ok
from hypothesis import given
from hypothesis import strategies as st

from pkgx.models.cache import ReplyCache


@pytest.mark.parametrize(
    "damage",
    [
        "CAST(X'FF' AS TEXT) || substr(value, 2)",
        "substr(value, 2)",
        "replace(value, 'finish', 'fimish')",
        'replace(value, \'"text": "\', \'"text": "Z\')',
        "NULL",
        '\'{"text": "as the release saved it", "tokenz": []}\'',
    ],
)
def test_a_damaged_reply_is_asked_for_again(run, scored, damage):
    with closing(sqlite3.connect(run / "cache.sqlite", isolation_level=None)) as cache:
        cache.execute(f"UPDATE replies SET value = {damage} WHERE rowid = 1")
    assert "is damaged" in ok("build-pkg", "--out", run, "--force").err
    assert artifacts(run) == artifacts(scored)
    assert calls(run, "build-pkg") == calls(scored, "build-pkg") + 1


@given(st.data())
def test_no_damaged_byte_gives_another_value(tmp_path_factory, data):
    path, value = tmp_path_factory.getbasetemp() / "bytes.sqlite", {"text": "Zürich", "p": [-0.25]}
    with closing(ReplyCache(path)) as cache, closing(sqlite3.connect(path)) as raw:
        cache.put("key", value)
        [saved] = raw.execute("SELECT CAST(value AS BLOB) FROM replies").fetchone()
        damaged = bytearray(saved)
        damaged[data.draw(st.integers(0, len(saved) - 1))] = data.draw(st.integers(0, 255))
        with raw:
            raw.execute("UPDATE replies SET value = ?", (damaged,))
        assert cache.get("key", lambda found: found) in (value, None)
        with raw:
            raw.execute("DELETE FROM replies")
