"""pkgx changes no file that is not its own, and nothing at all when it refuses."""

import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import TINY, artifacts, calls, lines, ok, pkgx, snapshot, write_lines

from pkgx.core.resources import bundled


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_files_in_the_way_are_kept_and_named(tiny_config, tmp_path):
    names = ("report/index.html", "report/figures/consistency.png", "report/tables/table17.tex")
    mine = {name: f"my {name}" for name in (*names, "inputs/rules.yaml", "inputs/prompts.yaml")}
    put(tmp_path, mine | {"report/index.html.bak": "an older backup", "notes.txt": "mine"})
    said = ok("run", "--config", tiny_config, "--out", tmp_path).err
    files = snapshot(tmp_path)
    for name, text in mine.items():
        backup = f"{name}.2.bak" if name == "report/index.html" else f"{name}.bak"
        assert files[backup] == text.encode()
        assert f"kept as {Path(backup).name}" in said
    assert (files["report/index.html.bak"], files["notes.txt"]) == (b"an older backup", b"mine")

    ok("run", "--out", tmp_path, "--set", "probe.temperature=0", "--force")
    assert {name for name in snapshot(tmp_path) if name.endswith(".bak")} == {
        name for name in files if name.endswith(".bak")
    }


def test_a_comparison_keeps_what_is_in_its_way(scored, run, tmp_path):
    put(tmp_path, {"cmp/comparison.md": "mine"})
    for runs in ((scored, run), (run, scored)):
        ok("compare", *runs, "--out", tmp_path / "cmp")
    assert [path.read_text() for path in (tmp_path / "cmp").rglob("*.bak")] == ["mine"]


def test_hand_written_settings_keep_their_comments(tmp_path):
    config = f"# Why these roots\n{TINY}rules: inputs/rules.yaml\n"
    rules = bundled("data/rules.yaml").read_text(encoding="utf-8")
    put(tmp_path, {"config.yaml": config, "inputs/rules.yaml": rules})
    assert "kept as config.yaml.bak" in ok("build-pkg", "--out", tmp_path).err
    assert (tmp_path / "config.yaml.bak").read_text() == config
    assert (tmp_path / "inputs/rules.yaml").read_text(encoding="utf-8") == rules


def test_a_comment_added_to_a_runs_config_stays_until_a_setting_changes(run):
    commented = "# Do not rerun\n" + (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(commented)
    ok("score", "--out", run, "--force")
    assert (run / "config.yaml").read_text() == commented
    ok("score", "--out", run, "--set", "budget.calls=9")
    assert (run / "config.yaml.bak").read_text() == commented


def test_a_second_backup_of_an_artifact_leaves_the_first(run):
    records = lines(run / "chains.jsonl")
    for kept in (1, 2):
        write_lines(run / "chains.jsonl", records[:kept])
        ok("extract-chains", "--out", run, "--force")
    assert [len(lines(run / f"chains.jsonl{n}.bak")) for n in ("", ".2")] == [1, 2]


def test_no_file_is_written_through_a_link(reported, tmp_path):
    run = shutil.copytree(reported, tmp_path / "run")
    names = [
        *("manifest.json.partial", "config.yaml.partial", "scores.jsonl.partial"),
        *("scores.jsonl", "scores.jsonl.bak", ".pkgx-written", "report/.pkgx-written"),
        *("report/index.html", "report/summary.md.partial", "report/figures/consistency.pdf"),
        *("report/figures/consistency.png", "report/tables/headline.tex"),
    ]
    for number, name in enumerate(names):
        put(tmp_path, {f"outside/{number}": "precious"})
        (run / name).unlink(missing_ok=True)
        (run / name).symlink_to(tmp_path / "outside" / str(number))
    ok("report", "--out", run, "--set", "report.max_rounds=5", "--force")
    assert list(snapshot(tmp_path / "outside").values()) == [b"precious"] * len(names)
    assert artifacts(run) == artifacts(reported)


@pytest.mark.parametrize("name", ["report", "report/figures", "inputs", "cache.sqlite"])
def test_a_link_that_leads_out_of_the_folder_is_refused(tiny_config, tmp_path, name):
    (outside := tmp_path / "outside").mkdir()
    (link := tmp_path / "run" / name).parent.mkdir(parents=True)
    link.symlink_to(outside / "new" if name == "cache.sqlite" else outside)
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path / "run")
    assert (result.code, "link" in result.err) == (2, True)
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("table", ["people (name)", "replies (id, author, body)", None])
def test_a_file_that_is_no_reply_cache_is_left_alone(tiny_config, tmp_path, table):
    path = tmp_path / "mine.db"
    if table:
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"CREATE TABLE {table}")
    else:
        path.write_text("not a database at all")
    before = snapshot(tmp_path)
    result = pkgx("run", "--config", tiny_config, "--out", tmp_path / "run", f"--set=cache={path}")
    assert result.code
    assert str(path) in result.err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --set chains.counts.2-hop=3", "chains.counts.2-hop changed from 5 to 3"),
        ("probe --force --set chains.counts.2-hop=3", "chains.counts.2-hop changed from 5 to 3"),
        ("score --set chains.counts.3-hop=2", "chains.counts.3-hop changed from unset to 2"),
        ("run --set distractors.methods=[object]", 'from ["object", "indirect", "subject"] to'),
        ("run --set graph.roots='[{name: Peru, type: country}]'", '"name": "France"'),
        ("run --force --set model=hf/./nowhere", "unknown model"),
        ("run --force --set borrow=nowhere", "not a run folder"),
    ],
)
def test_a_refused_command_names_the_cause_and_changes_nothing(run, arguments, message):
    before = snapshot(run)
    result = pkgx(*shlex.split(arguments), "--out", run)
    assert (result.code, message in result.err) == (2, True), result.err
    assert snapshot(run) == before


def test_a_refused_borrower_copies_nothing_and_makes_no_folder(scored, tmp_path):
    borrowing = ("--set", f"borrow={scored}", "--set", "model=hf/./nowhere")
    assert pkgx("run", "--out", tmp_path / "new", *borrowing).code == 2
    assert not (tmp_path / "new").exists()


def test_a_change_that_leaves_the_chains_as_they_are_needs_no_force(run, scored):
    ok("score", "--out", run, "--set", "chains.counts.40-hop=2")
    assert artifacts(run) == artifacts(scored)


def test_a_change_can_be_undone_after_its_stage_has_run(run, scored):
    ok("extract-chains", "--out", run, "--set", "chains.counts.2-hop=3")
    ok("score", "--out", run, "--set", "chains.counts.2-hop=5")
    assert artifacts(run) == artifacts(scored)
    assert calls(run, "probe") == calls(scored, "probe")


ON_A_READ_ONLY_FOLDER = """
import sys
from helpers import ok, pkgx

ok("score", "--out", sys.argv[1])
assert "index.html" in ok("report", "--out", sys.argv[1]).out
refused = pkgx("score", "--force", "--out", sys.argv[1])
assert (refused.code, "is read-only" in refused.err) == (2, True)
"""


def test_a_finished_read_only_folder_is_scored_and_reported(reported, tmp_path):
    # Root may write anywhere, unless it gives that power up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_user and (not shutil.which("setpriv") or subprocess.run([*as_user, "true"]).returncode):
        pytest.skip("root cannot give up its powers here")
    run = shutil.copytree(reported, tmp_path / "run")
    subprocess.run(["chmod", "-R", "a-w", run], check=True)
    line = [*as_user, sys.executable, "-c", ON_A_READ_ONLY_FOLDER, run]
    support = Path(__file__).parents[1] / "support"
    done = subprocess.run(line, cwd=support, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", run], check=True)
    assert done.returncode == 0, done.stderr
