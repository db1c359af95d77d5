"""Looking at a run changes nothing, and redoes none of its work."""

from collections import Counter
from unittest import mock

import pytest
from helpers import lines, ok, options, snapshot, write_lines, write_teams

import pkgx as api
from pkgx.core.files import file_digest
from pkgx.pipeline.open import open_run
from pkgx.pipeline.status import read_state
from pkgx.store.folder import RunFolder


def test_an_edit_is_noticed_in_a_copy_of_the_manifest(run):
    write_lines(run / "chains.jsonl", lines(run / "chains.jsonl")[:-1])
    before, (folder, experiment) = snapshot(run), open_run(None, run)
    state = read_state(folder, experiment)
    assert state.folder.manifest.stages["extract-chains"].supplied == "edited"
    assert folder.manifest == RunFolder(run).manifest
    assert "supplied" in ok("status", "--out", run).out
    assert snapshot(run) == before


@pytest.fixture
def of_a_table(tmp_path):
    write_teams(tmp_path / "teams.csv", 6)
    settings = options("model=stub", "graph.screen=false")
    ok("import", "facts", tmp_path / "teams.csv", "--out", tmp_path / "run", *settings)
    ok("score", "--out", tmp_path / "run")
    return tmp_path / "run"


def test_a_finished_runs_table_is_not_parsed_again(of_a_table):
    with (
        mock.patch("pkgx.stages.graph.stage.summary_of", side_effect=AssertionError),
        mock.patch("pkgx.stages.graph.stage.load_facts", side_effect=AssertionError),
    ):
        assert api.status(of_a_table)["score"] == "done"
        assert "already done" in ok("score", "--out", of_a_table).err
        assert "skip (done)" in ok("run", "--out", of_a_table, "--dry-run").out
        assert len(api.load(of_a_table, "graphs")) == 6


def test_a_table_counts_as_changed_only_if_its_facts_have(of_a_table):
    table = of_a_table / "inputs/facts.csv"
    text = table.read_text()
    table.write_text(text, "utf-16")
    assert api.status(of_a_table)["build-pkg"] == "done"
    table.write_text(text.replace("Right3", "Wrong3"))
    assert api.status(of_a_table)["build-pkg"] == "stale"
    table.write_text(text)
    assert api.status(of_a_table)["build-pkg"] == "done"
    read_otherwise = ok("status", "--out", of_a_table, "--set", "table.relation=leader")
    assert "facts file changed" in read_otherwise.out


def test_a_command_hashes_each_artifact_once(scored):
    with mock.patch("pkgx.store.folder.file_digest", wraps=file_digest) as hashing:
        ok("score", "--out", scored)
    assert list(Counter(call.args for call in hashing.call_args_list).values()) == [1] * 5
