"""Input that could hang pkgx or break it ends in a message."""

import itertools

import pytest
from helpers import lines, ok, pkgx, snapshot

from pkgx.core.errors import InputError
from pkgx.design.rules import matches


def test_a_pattern_with_nested_repeats_is_answered_or_named():
    assert not matches(r"(\w+\s?)+", "The Democratic Republic of the Congo (Kinshasa)")
    with pytest.raises(InputError, match=r"pattern `\(a\|aa\)\+` took over"):
        matches("(a|aa)+", "a" * 80 + "!")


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
