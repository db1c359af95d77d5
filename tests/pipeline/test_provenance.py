"""A run never passes off one model's numbers, or one setting's, as another's."""

import json
import shutil

import pytest
from helpers import force_up_to, lines, ok, pkgx, write_lines

import pkgx as api
from pkgx.cli.status import results
from pkgx.report.words import STUB

OTHER = "model.world_seed=1"
CAVEAT = "the beliefs of another model"


def filter_artifact(run, name):
    write_lines(run / f"{name}.jsonl", lines(run / f"{name}.jsonl")[:-1])


def is_screened(run):
    return any(round["control"] == "screening" for round in lines(run / "probes.jsonl"))


def ask_again(run, *overrides):
    force_up_to("score", run, *overrides)
    return results(run)


def edit_manifest(run, change):
    manifest = json.loads((run / "manifest.json").read_text())
    change(manifest)
    (run / "manifest.json").write_text(json.dumps(manifest))


def test_filtered_chains_under_another_model_get_the_caveat_and_the_screening(run):
    filter_artifact(run, "chains")
    said = ok("run", "--out", run, "--force", "--set", "model.slip=0.2").out
    for text in (said, *((run / "report" / n).read_text() for n in ("summary.md", "index.html"))):
        assert f"{CAVEAT}, stub with another slip" in text
    assert "screened" in set(api.load(run, "scores").subset)
    assert set(list(api.status(run).values())[2:]) == {"done"}


@pytest.mark.parametrize("edited", ["graphs", "distractors"])
def test_so_does_any_other_edit_that_keeps_the_first_models_graph(run, edited):
    filter_artifact(run, edited)
    ask_again(run, OTHER)
    assert (is_screened(run), CAVEAT in results(run)) == (True, True)


def test_kept_chains_remember_their_model_after_the_graph_is_drawn_again(run):
    filter_artifact(run, "chains")
    ok("build-pkg", "--out", run, "--force", "--set", OTHER)
    ask_again(run)
    assert (is_screened(run), CAVEAT in results(run)) == (True, True)


def test_a_models_own_filtered_chains_need_neither(run):
    filter_artifact(run, "chains")
    assert CAVEAT not in ask_again(run)
    assert not is_screened(run)


def test_screening_can_be_turned_off_but_the_caveat_cannot(run, scored, tmp_path):
    filter_artifact(run, "chains")
    assert CAVEAT in ask_again(run, OTHER, "probe.screen=false")
    assert not is_screened(run)
    assert CAVEAT in ok("compare", scored, run, "--out", tmp_path / "cmp").out


def test_a_report_that_an_earlier_release_wrote_without_the_caveat_is_written_again(run):
    filter_artifact(run, "chains")
    ok("run", "--out", run, "--force", "--set", OTHER, "--set", "probe.screen=false")

    def as_released(manifest):
        manifest["schema"] = "pkgx.manifest/1"
        del manifest["same_model"], manifest["stages"]["extract-chains"]["beliefs_of"]
        del manifest["stages"]["report"]["fingerprint"]["caveats"]

    edit_manifest(run, as_released)
    assert list(api.status(run).values())[3:] == ["done", "done", "stale"]


@pytest.mark.parametrize(
    ("stage", "key", "value", "released"),
    [
        ("build-pkg", "graph.companions", 0, 2),
        ("extract-chains", "chains.pivots_as_hops", "false", "true"),
        ("make-ekds", "distractors.paragraph_structures", '["2-hop"]', "null"),
        ("probe", "probe.top_p", 0.5, 1.0),
        ("probe", "model.spread", 0.1, 0.5),
    ],
)
def test_a_setting_that_a_stored_run_lacks_was_at_its_default(run, stage, key, value, released):
    edit_manifest(run, lambda manifest: manifest["stages"][stage]["fingerprint"].pop(key))
    assert api.status(run)[stage] == "done"
    rows = ok("status", "--out", run, "--set", f"{key}={value}").out.splitlines()
    [row] = (row for row in rows if row.startswith(f"{stage} "))
    assert f"{key} changed from {released} to {value}" in row


def test_a_prompt_that_a_stored_run_lacks_was_the_bundled_one(run, tmp_path):
    edit_manifest(run, lambda it: it["stages"]["probe"]["fingerprint"].pop("prompts.probe"))
    assert api.status(run)["probe"] == "done"
    (tmp_path / "p.yaml").write_text("probe: {instructions: Be brief.}")
    assert pkgx("probe", "--out", run, "--set", f"prompts={tmp_path / 'p.yaml'}").code == 2


def test_the_stub_warning_outlives_the_manifest(reported, scored, tmp_path):
    run = shutil.copytree(reported, tmp_path / "run")
    (run / "manifest.json").unlink()
    assert STUB in ok("compare", run, scored, "--out", tmp_path / "cmp").out
    assert STUB in ok("report", "--out", run, "--set", "model=hf/a/real-model").out
    ok("report", "--out", run, "--force")
    for name in ("summary.md", "tables/headline.tex", "index.html"):
        assert STUB in (run / "report" / name).read_text()


def test_the_stub_warning_returns_to_a_run_that_lost_it_under_an_earlier_release(run):
    def as_released(manifest):
        manifest["schema"] = "pkgx.manifest/1"
        manifest["stages"]["probe"] |= {"supplied": "edited", "models": {}}

    edit_manifest(run, as_released)
    assert STUB in results(run)


def test_rounds_with_no_record_are_not_credited_to_the_configs_model(run):
    (run / "manifest.json").unlink()
    (run / "config.yaml").write_text("model: hf/a/real-model")
    said = ok("report", "--out", run).out
    assert "an unknown model: " in said
    assert "config.yaml named hf/a/real-model" in said
