"""Input that could hang pkgx or break it ends in a message."""

import itertools
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import artifacts, calls, lines, ok, pkgx, snapshot
from hypothesis import given
from hypothesis import strategies as st

from pkgx.core.errors import InputError
from pkgx.design.rules import matches
from pkgx.models.cache import ReplyCache

PKGX = [sys.executable, "-m", "pkgx"]


def test_a_pattern_with_nested_repeats_is_answered_or_named():
    assert not matches(r"(\w+\s?)+", "The Democratic Republic of the Congo (Kinshasa)")
    with pytest.raises(InputError, match=r"pattern `\(a\|aa\)\+` took over"):
        matches("(a|aa)+", "a" * 80 + "!")


def test_sigterm_stops_work_that_never_waits(tiny_config, tmp_path):
    endless = """if True:
        import pkgx.cli, pkgx.stages.chains as chains
        def extract_chains(*_):
            print("grinding", flush=True)
            while True:
                pass
        chains.extract_chains = extract_chains
        pkgx.cli.main()
    """
    with subprocess.Popen(
        [sys.executable, "-c", endless, "run", "--config", tiny_config, "--out", tmp_path],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.terminate()
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("setting", "limit"),
    [("probe.repeats=1000000", "limit of 10,000"), (f"chains.counts.2-hop={10**20}", "limit")],
)
def test_a_number_past_its_limit_is_refused_before_any_work(tiny_config, tmp_path, setting, limit):
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path, "--set", setting)
    assert (result.code, limit in result.err, snapshot(tmp_path)) == (2, True, {})


def test_a_stored_run_opens_even_if_it_is_past_a_limit(tiny_config, tmp_path):
    ok("build-pkg", "--config", tiny_config, "--out", tmp_path, "--set", "probe.repeats=20000")
    ok("status", "--out", tmp_path)
    assert "would be refused" in ok("run", "--out", tmp_path, "--dry-run").out


def test_a_huge_count_takes_all_of_a_small_graph_and_is_refused_on_a_dense_one(tmp_path):
    pairs = itertools.permutations(range(30), 2)
    rows = "".join(f"Town {a},road {b},Town {b}\n" for a, b in pairs)
    (tmp_path / "dense.csv").write_text(f"subject,relation,object\n{rows}")
    run = ("--out", tmp_path / "run")
    ok("import", "facts", tmp_path / "dense.csv", *run, "--set", "graph.screen=false")
    ok("extract-chains", *run, "--set", f"chains.counts={{1-hop: {10**9}}}")
    assert len(lines(tmp_path / "run" / "chains.jsonl")) == 30 * 29
    before = snapshot(tmp_path)
    result = pkgx("extract-chains", *run, "--set", f"chains.counts={{5-hop: {10**9}}}")
    assert (result.code, "limit is 1,000,000" in result.err) == (2, True)
    assert snapshot(tmp_path) == before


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


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("how", ["closed", "unread"])
def test_a_run_outlives_its_terminal(reported, stream, how):
    read, write = os.pipe()
    os.close(read)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: write}
    close = (lambda: os.close(1 if stream == "stdout" else 2)) if how == "closed" else None
    done = subprocess.run([*PKGX, "report", "--out", reported], preexec_fn=close, **streams)
    os.close(write)
    assert done.returncode == 0
    assert done.stderr == b"report: already done\n" or b"No passage" in done.stdout
