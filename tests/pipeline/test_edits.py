"""Artifacts that users edit."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import artifacts, calls, lines, ok, options, pkgx, write_lines

import pkgx as api


def test_filtered_chains_are_kept_and_later_stages_follow(run):
    kept = lines(run / "chains.jsonl")[:2]
    (run / "chains.jsonl").write_text("\n".join(json.dumps(one, indent=2) for one in kept))  # as jq
    assert list(api.status(run).values())[1:5] == ["supplied", "stale", "stale", "stale"]
    ok("run", "--out", run, "--force")
    assert set(api.load(run, "probes").chain) == {one["id"] for one in kept}


def test_an_edited_distractor_is_asked_and_survives_all_but_its_own_force(run):
    records = lines(run / "distractors.jsonl")
    records[0]["text"] = f"Listen. {records[0]['text']}"
    write_lines(run / "distractors.jsonl", records)
    assert "distractors.jsonl changed" in pkgx("probe", "--out", run).err
    ok("probe", "--out", run, "--force")
    assert records[0]["text"] in set(api.load(run, "probes").reference)
    ok("make-ekds", "--out", run, "--force")
    assert lines(run / "distractors.jsonl.bak") == records != lines(run / "distractors.jsonl")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "Something else."}, "does not name its new object"),
        ({"position": "hop7"}, "has no position 'hop7'"),
        ({"metod": "object"}, "did you mean 'method'"),
        ({"schema": "pkgx.distractor/2"}, "from a newer pkgx"),
        ({"schema": "pkgx.chain/1"}, "pkgx.distractor/1"),
    ],
)
def test_a_bad_edit_is_named_by_file_and_line(run, change, message):
    records = lines(run / "distractors.jsonl")
    write_lines(run / "distractors.jsonl", [records[0], records[1] | change])
    result = pkgx("probe", "--out", run, "--force")
    assert result.code == 2
    assert "distractors.jsonl, line 2: " in result.err
    assert message in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_artifact_that_was_only_saved_again_is_no_edit(run, encoding):
    path = run / "distractors.jsonl"
    path.write_bytes(path.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    assert list(api.status(run).values())[:5] == ["done"] * 5


def test_sorted_keys_are_no_edit(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "store" / "released" / "v1", tmp_path / "run")
    records = lines(run / "chains.jsonl")
    (run / "chains.jsonl").write_text(
        "".join(json.dumps(r, sort_keys=True) + "\n" for r in records)
    )
    assert api.status(run)["extract-chains"] == "done"


def test_a_torn_last_line_is_repaired_from_the_cache(run, scored):
    path = run / "probes.jsonl"
    path.write_bytes(path.read_bytes()[:-200])
    assert api.status(run)["probe"] == "partial"
    ok("score", "--out", run)
    assert artifacts(run) == artifacts(scored)
    assert calls(run, "probe") == calls(scored, "probe")


def test_a_chain_whose_hops_no_longer_join_is_refused(run):
    records = lines(run / "chains.jsonl")
    records[0]["hops"][0]["object"]["name"] = "Atlantis"
    write_lines(run / "chains.jsonl", records)
    assert "line 1: the subject of hop2" in pkgx("run", "--out", run, "--force").err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"object": {"name": "Atlantis"}}, "does not name its object, 'Atlantis'"),
        ({"question": "And where is it?"}, "does not fit its `question_template`"),
    ],
)
def test_a_hop_that_is_edited_by_halves_is_refused(run, change, message):
    records = lines(run / "chains.jsonl")
    records[0]["hops"][1] |= change
    write_lines(run / "chains.jsonl", records)
    assert message in pkgx("run", "--out", run, "--force").err


def test_a_fact_whose_question_keeps_its_old_subject_is_refused(run):
    records = lines(run / "graphs.jsonl")
    records[0]["subject"]["name"] = "Atlantis"
    write_lines(run / "graphs.jsonl", records)
    assert "does not name its subject, 'Atlantis'" in pkgx("run", "--out", run, "--force").err


def test_a_filtered_file_with_carriage_returns_is_an_edit_and_not_torn(run):
    path = run / "chains.jsonl"
    path.write_bytes(b"\r".join(path.read_bytes().splitlines()[:2]))
    assert api.status(run)["extract-chains"] == "supplied"


@pytest.mark.parametrize("kept", [slice(1, None), slice(0)], ids=["one removed", "all removed"])
def test_supplied_rounds_of_a_removed_chain_are_refused_not_scored(run, kept):
    write_lines(run / "probes.jsonl", lines(run / "probes.jsonl")[:-1])
    write_lines(run / "chains.jsonl", lines(run / "chains.jsonl")[kept])
    result = pkgx("score", "--out", run)
    assert (result.code, "which chains.jsonl lacks" in result.err) == (2, True)


def test_an_edit_after_an_interrupted_redo_is_kept(run):
    stopped = ("--set", "probe.temperature=0", "--set", "budget.calls=1", "--force")
    assert pkgx("probe", "--out", run, *stopped).code == 1
    kept = lines(run / "probes.jsonl")[:-1]
    write_lines(run / "probes.jsonl", kept)
    ok("score", "--out", run)
    assert lines(run / "probes.jsonl") == kept


def test_imported_facts_edited_before_screening_are_kept_with_a_warning(tmp_path):
    (tmp_path / "facts.csv").write_text("subject,relation,object\na,r,b\nb,r,c\nc,r,d\n")
    run = tmp_path / "run"
    ok("import", "facts", tmp_path / "facts.csv", "--out", run)
    write_lines(run / "graphs.jsonl", lines(run / "graphs.jsonl")[:2])
    assert "edited before it was screened" in ok("extract-chains", "--out", run).err
    assert len(lines(run / "graphs.jsonl")) == 2


def test_facts_that_were_just_imported_are_not_said_to_have_changed(tmp_path):
    (tmp_path / "facts.csv").write_text("subject,relation,object\na,r,b\nb,r,c\n")
    ok("import", "facts", tmp_path / "facts.csv", "--out", tmp_path / "run")
    planned = ok("run", "--out", tmp_path / "run", "--set", "model=stub", "--dry-run")
    assert "build-pkg" in planned.out
    assert "changed" not in planned.out + planned.err


def test_a_setting_that_an_edited_file_overrules_gets_a_warning(run):
    write_lines(run / "distractors.jsonl", lines(run / "distractors.jsonl")[:-1])
    unused = options("distractors.degrees=[match]", "chains.counts.2-hop=3")
    said = ok("make-ekds", "--out", run, *unused).err
    assert "make-ekds is supplied, so it is kept although distractors.degrees changed" in said
    assert "from 5 to 3), but a later artifact is supplied" in said
    assert len(lines(run / "chains.jsonl")) == 5
