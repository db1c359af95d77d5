"""The stages behave like make."""

import asyncio
import subprocess
import sys

import pytest
from helpers import artifacts, calls, experiment, lines, ok, pkgx

import pkgx as api
from pkgx.store.folder import RunFolder

STAGES = ("build-pkg", "extract-chains", "make-ekds", "probe", "score")


def stale(run, *overrides):
    """The stages that a change itself makes stale."""
    rows = ok("status", "--out", run, *(f"--set={one}" for one in overrides)).out.splitlines()
    return [row.split()[0] for row in rows if " stale " in row and "depends on" not in row]


def test_stages_chained_give_the_same_bytes_as_one_command(scored, tiny_config, tmp_path):
    for stage in STAGES:
        assert "runs first" not in ok(stage, "--config", tiny_config, "--out", tmp_path).err
    assert artifacts(tmp_path) == artifacts(scored)


def test_missing_stages_run_first_into_the_default_folder(tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "build-pkg is missing, so it runs first" in ok("probe", "--config", tiny_config).err
    assert api.status("results/tiny") == dict.fromkeys(STAGES[:4], "done") | dict.fromkeys(
        ("score", "report"), "missing"
    )


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ("graph.depth=2", ["build-pkg"]),
        ("chains.counts.2-hop=6", ["extract-chains"]),
        ("distractors.degrees=[match]", ["make-ekds"]),
        ("probe.temperature=0", ["probe"]),
        ("model.slip=0.5", ["build-pkg", "make-ekds", "probe"]),
        ("model.prices={input: 1, output: 2}", []),
        ("budget.calls=5", []),
        ("framings.unused.instructions=Hello", []),
    ],
)
def test_a_setting_makes_just_its_stages_stale(scored, change, stages):
    assert stale(scored, change) == stages


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("probe: {instructions: Be brief.}", ["probe"]),
        ("paragraphs: ['So. {statement} There.']", ["make-ekds"]),
        ("same: {instructions: Unused without an assistant.}", []),
    ],
)
def test_a_prompt_makes_just_its_stages_stale(scored, tmp_path, text, stages):
    (tmp_path / "prompts.yaml").write_text(text)
    assert stale(scored, f"prompts={tmp_path / 'prompts.yaml'}") == stages


def test_a_file_of_facts_in_place_of_rules_makes_the_graph_stale(scored, tmp_path):
    (tmp_path / "facts.csv").write_text("subject,relation,object\na,b,c\n")
    assert stale(scored, f"graph.facts={tmp_path / 'facts.csv'}") == ["build-pkg"]


def test_a_stale_model_stage_refuses_names_the_change_and_touches_nothing(run, scored):
    result = pkgx("score", "--out", run, "--set", "probe.temperature=0")
    assert result.code == 2
    assert "probe.temperature changed from 0.3 to 0.0" in result.err
    assert (run / "config.yaml").read_bytes() == (scored / "config.yaml").read_bytes()
    ok("probe", "--out", run, "--set", "probe.temperature=0", "--force")
    assert api.status(run)["score"] == "stale"
    with pytest.raises(api.InputError, match="stale"):
        api.load(run, "scores")


def test_more_chains_reuse_every_earlier_reply(run, tiny_config, tmp_path):
    more = ("--set", "chains.counts.2-hop=8")
    for stage in STAGES[1:]:
        ok(stage, "--out", run, *more, "--force")
    ok("score", "--config", tiny_config, "--out", tmp_path / "fresh", *more)
    assert calls(run, "probe") == calls(tmp_path / "fresh", "probe")
    assert artifacts(run) == artifacts(tmp_path / "fresh")


def test_a_moved_folder_is_scored_with_no_model_or_cache(run, scored, monkeypatch):
    monkeypatch.setattr("pkgx.models.stub.backend.StubBackend.open", None)
    for name in ("cache.sqlite", "scores.jsonl"):
        (run / name).unlink()
    ok("score", "--out", run)
    assert artifacts(run) == artifacts(scored)
    assert not (run / "cache.sqlite").exists()


def test_a_budget_stops_cleanly_and_a_larger_one_resumes(scored, tiny_config, tmp_path):
    result = pkgx("score", "--config", tiny_config, "--out", tmp_path, "--set", "budget.calls=300")
    assert (result.code, "budget.calls" in result.err) == (1, True)
    assert RunFolder(tmp_path).manifest.total_usage.calls == 300
    assert api.status(tmp_path)["probe"] == "partial"
    assert not (tmp_path / "probes.jsonl").exists()
    ok("score", "--config", tiny_config, "--out", tmp_path)
    assert artifacts(tmp_path) == artifacts(scored)
    assert calls(tmp_path, "probe") == calls(scored, "probe")


def test_a_second_process_is_refused_at_once(run):
    with RunFolder(run).locked():
        command = [sys.executable, "-m", "pkgx", "score", "--out", run]
        result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "another pkgx process" in result.stderr) == (2, True)


def test_a_dry_run_counts_the_papers_grid_and_writes_nothing(tmp_path):
    prices = "model={name: stub, prices: {input: 1, output: 1}}"
    out = ok(
        "run", "--config", "paper-mpt-7b", "--out", tmp_path / "x", "--set", prices, "--dry-run"
    ).out
    assert "10,800 multi-hop sentence rounds" in out
    assert "6,600 multi-dependent sentence rounds" in out
    assert "Set model.prices" not in out
    assert not (tmp_path / "x").exists()


def test_show_prints_the_messages_and_outcomes(scored):
    round = next(one for one in lines(scored / "probes.jsonl") if one["distractor"])
    out = ok("show", round["id"][:8], "--out", scored).out
    framing = experiment().under(round["factors"]["wording"]).framings["neutral"]
    assert " ".join(framing.introduce(round["reference"]).split()) in " ".join(out.split())
    assert f"=> hop1: {round['answers'][0]['outcome']}" in out
    assert pkgx("show", "zzz", "--out", scored).code == 2


def test_the_python_api_works_inside_a_running_loop(scored, tiny_config, tmp_path):
    async def as_in_a_notebook():
        return api.run(
            tiny_config,
            out=tmp_path,
            stage="extract-chains",
            overrides={"chains.counts": {"2-hop": 3}},
        )

    assert list(api.load(asyncio.run(as_in_a_notebook()), "chains").id) == list(
        api.load(scored, "chains").id[:3]
    )


def test_help_imports_nothing_heavy():
    code = "import sys, pkgx.cli; print({'pydantic', 'numpy', 'torch', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
