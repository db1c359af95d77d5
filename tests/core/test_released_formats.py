"""A run folder of each format version, which every later release must open whole."""

import shutil
from pathlib import Path

import pytest
from helpers import ARTIFACTS, lines, ok

import pkgx as api

FOLDERS = sorted((Path(__file__).parent / "released").iterdir())


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_a_stored_run_opens_whole_and_is_scored_and_reported(stored, tmp_path):
    run = shutil.copytree(stored, tmp_path / "run")
    assert list(api.status(run).values())[:4] == ["done"] * 4
    for name in ARTIFACTS[:4]:
        assert list(api.load(run, name).id) == [
            one["id"] for one in lines(stored / f"{name}.jsonl")
        ]
    assert len(api.load(run, "scores")) == len(lines(stored / "scores.jsonl"))
    ok("score", "--out", run, "--force")
    ok("report", "--out", run)
    ok("show", lines(run / "probes.jsonl")[0]["id"], "--out", run)
    rescored = lines(run / "scores.jsonl")
    assert all(cell in rescored for cell in lines(stored / "scores.jsonl"))
