"""The committed study: its page, its audit and its archived runs agree."""

import runpy
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from helpers import lines, ok, snapshot

ROOT = Path(__file__).parents[2]
STUDY = ROOT / "results" / "study"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with tarfile.open(STUDY / "runs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "runs"


def test_the_pages_tables_are_those_of_the_runs(runs):
    page = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
    tables = runpy.run_path(str(STUDY / "tables.py"))["tables"](runs)
    assert [table for table in tables if table not in page] == []


@pytest.mark.parametrize("sweep", sorted(path.stem for path in STUDY.glob("configs/*.yaml")))
def test_a_run_is_rescored_with_no_model_to_the_same_numbers(runs, tmp_path, sweep):
    stored = runs / sweep / "model=SmolLM2-360M-Instruct"
    copy = shutil.copytree(stored, tmp_path / "run")
    ok("score", "--force", "--out", copy)
    before, after = ((run / "scores.jsonl").read_text().splitlines() for run in (stored, copy))
    assert set(before) - set(after) == set()  # it may have further cells


def test_the_audited_items_are_in_the_runs(runs):
    audit = pd.read_json(STUDY / "audit.jsonl", lines=True, dtype=False)
    for run, items in audit.groupby("run"):
        rounds = {one["id"]: one for one in lines(runs / run / "probes.jsonl")}
        for item in items.to_dict("records"):
            stored = rounds[item["round"]]["answers"][item["index"]]
            keys = ("question", "reply", "outcome")
            assert [stored[key] for key in keys] == [item[key] for key in keys]


def test_a_run_that_was_shared_without_its_report_gains_one_and_keeps_its_files(runs, tmp_path):
    sweep = shutil.copytree(runs / "wordings", tmp_path / "wordings")
    run = sweep / "model=SmolLM2-1.7B-Instruct"  # it borrows from the smallest model
    ok("report", "--out", run)
    shutil.rmtree(run / "report")
    (run / ".pkgx-written").unlink()
    before = snapshot(sweep)
    ok("report", "--out", run)
    after = snapshot(sweep)
    assert [name for name in before if before[name] != after[name]] == []
    new = after.keys() - before.keys()
    assert f"{run.name}/report/index.html" in new
    assert [name for name in new if "/report/" not in name or name.endswith(".bak")] == []
