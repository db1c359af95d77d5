"""Runs made from other runs: borrowed, rejudged and compared."""

import pytest
from helpers import artifacts, calls, lines, ok, pkgx

import pkgx as api


def test_a_borrowing_run_faces_the_same_set_and_is_paired(scored, tiny_config, tmp_path):
    stubborn = ("--set", "model.follow_object=0", "--set", "model.abstain=0")
    ok(
        "score",
        "--config",
        tiny_config,
        "--out",
        tmp_path / "b",
        "--set",
        f"borrow={scored}",
        *stubborn,
    )
    assert artifacts(tmp_path / "b")["distractors"] == artifacts(scored)["distractors"]
    assert "screened" in set(api.load(tmp_path / "b", "scores").subset)
    ok("probe", "--config", tiny_config, "--out", tmp_path / "c", "--set", "model.world_seed=1")
    out = ok("compare", scored, tmp_path / "b", tmp_path / "c", "--out", tmp_path / "cmp").out
    assert "on 5 shared chains" in out
    assert "answered different questions" in out


def test_rejudging_under_the_same_judge_changes_nothing_and_calls_nobody(scored, tmp_path):
    assert "changed 0 of" in ok("rejudge", scored, "--out", tmp_path / "new").err
    assert artifacts(tmp_path / "new")["scores"] == artifacts(scored)["scores"]
    assert calls(tmp_path / "new", "probe") == 0


def test_a_borrowed_set_stands_until_the_whole_run_is_forced(run, tiny_config, tmp_path):
    out = tmp_path / "b"
    ok("score", "--config", tiny_config, "--out", out, "--set", f"borrow={run}")
    before = artifacts(out)
    for stage in ("extract-chains", "make-ekds"):
        ok(stage, "--out", run, "--set", "chains.counts.2-hop=6", "--force")
    assert "keeps its copy" in ok("score", "--out", out, "--force").err
    assert artifacts(out) == before
    ok("run", "--out", out, "--force")
    assert len(lines(out / "chains.jsonl")) == 6


def test_another_source_needs_force_and_a_missing_one_is_an_error(
    run, scored, tiny_config, tmp_path
):
    out = tmp_path / "b"
    ok("make-ekds", "--config", tiny_config, "--out", out, "--set", f"borrow={scored}")
    ok("extract-chains", "--out", run, "--set", "chains.counts.2-hop=6", "--force")
    ok("make-ekds", "--out", run, "--force")
    assert "add --force" in pkgx("probe", "--out", out, "--set", f"borrow={run}").err
    assert "not a run folder" in pkgx("probe", "--out", out, "--set", "borrow=nowhere").err


def test_a_comparison_names_the_settings_that_differ(scored, run, tmp_path):
    ok("probe", "--out", run, "--set", "probe.temperature=0", "--force")
    out = ok("compare", scored, run, "--out", tmp_path / "cmp").out
    assert "otherwise: probe.temperature." in " ".join(out.split())


@pytest.mark.parametrize("change", ["model.slip=0", "probe.temperature=0", "seed=1"])
def test_rejudging_refuses_a_setting_that_it_could_not_honour(scored, tmp_path, change):
    result = pkgx("rejudge", scored, "--out", tmp_path / "new", "--set", change)
    assert (result.code, "cannot change" in result.err) == (2, True)
