"""Programs written against a release keep working, and what it stored keeps opening.

Each folder here was written by that release's own code. A failure means that a promise is broken:
mend the code, and leave the folder as it is.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import lines, ok, pkgx
from loopback import Server, as_the_stub
from recording import cache_keys, calls, interface, preset_results, preset_settings

import pkgx as api
from pkgx.cli.views import results

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def expected(release):
    return json.loads((release / "expected.json").read_text())


def promised(release, name="interface"):
    return (release / f"{name}.txt").read_text().splitlines()


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """A copy of the release's runs, as the working directory."""
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy", copy_function=shutil.copy))


@each_release
def test_every_option_setting_default_record_key_and_function_is_still_there(release):
    assert len(promised(release)) > 300
    assert sorted(set(promised(release)) - set(interface())) == []


@pytest.mark.parametrize(
    ("release", "preset"),
    [(release, preset) for release in RELEASES for preset in expected(release)["presets"]],
    ids=lambda value: Path(value).name,
)
def test_a_preset_gives_the_same_chains_distractors_and_requests(release, preset, tmp_path):
    settings = {line for line in promised(release, "presets") if line.startswith(f"{preset}.")}
    assert sorted(settings - set(preset_settings(preset))) == []
    found = preset_results(preset, tmp_path, promised(release))
    assert found == expected(release)["presets"][preset]


@each_release
@pytest.mark.parametrize("name", ["stub", "served", "local"])
@pytest.mark.usefixtures("stored")
def test_a_half_finished_run_resumes_with_no_repeated_call(release, name, monkeypatch):
    run, whole = Path(name), expected(release)["calls"][name]
    saved, before = cache_keys(run), calls(run)
    assert 0 < before < whole
    assert list(api.status(run).values())[:4] == ["done", "done", "done", "partial"]
    server = Server()  # on another port than the release's server had
    server.respond = as_the_stub("a-name")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    moved = ["--same-model"] if name == "served" else []
    ok("probe", "--out", run, "--set", "budget.calls=null", *moved)
    server.stop()
    assert calls(run) == whole
    assert len(server.calls) == (whole - before if name == "served" else 0)
    assert cache_keys(run) > saved
    ok("score", "--out", run)
    assert ("only samples" in results(run)) == (name == "local" and release.name == "070ac38")
    assert len(api.load(run, "probes")) == len(lines(run / "probes.jsonl"))


@each_release
@pytest.mark.usefixtures("stored")
def test_a_local_run_that_never_finished_a_stage_resumes_too(release):
    manifest = json.loads(Path("local/manifest.json").read_text())
    del manifest["stages"]["probe"]
    Path("local/manifest.json").write_text(json.dumps(manifest))
    Path("local/probes.jsonl").unlink()
    ok("probe", "--out", "local", "--set", "budget.calls=null")
    assert calls(Path("local")) == expected(release)["calls"]["local"]


@pytest.mark.parametrize("release", [Path(__file__).parent / "070ac38"], ids=["070ac38"])
@pytest.mark.parametrize("first", ["status", "probe"])
@pytest.mark.usefixtures("stored")
def test_weights_named_by_their_samples_are_held_to_every_byte_once_seen(
    release, first, monkeypatch, tmp_path
):
    manifest = json.loads(Path("local/manifest.json").read_text())
    manifest["started"] = {}
    Path("local/manifest.json").write_text(json.dumps(manifest))
    finished = ("--out", "local", "--set", "probe.repeats=1")
    assert "checked only samples" in ok(first, *finished).err
    if first == "probe":  # which tells the run itself, so that another machine knows too
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))

    # These weights are so small that the samples cover them, so the miss is staged.
    sampled = manifest["stages"]["probe"]["fingerprint"]["model.weights"]
    monkeypatch.setattr("pkgx.pipeline.provenance.sampled_digest", lambda _: sampled)
    weights = Path("model/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "model.weights changed" in pkgx("probe", *finished).err


@pytest.mark.parametrize("release", [Path(__file__).parent / "070ac38"], ids=["070ac38"])
@pytest.mark.usefixtures("stored")
def test_weights_saved_after_a_run_that_only_sampled_them_need_the_users_word(release):
    manifest = json.loads(Path("local/manifest.json").read_text())
    Path("local/manifest.json").write_text(json.dumps(manifest | {"started": {}}))
    ok("status", "--out", "local")  # which passes them, as a copy
    for path in Path("model").glob("*.json"):
        os.utime(path, (1e9, 1e9))
    os.utime("model/model.safetensors", (4e9, 4e9))
    finished = ("probe", "--out", "local", "--set", "probe.repeats=1")
    assert "saved after the run" in pkgx(*finished).err
    ok(*finished, "--same-model")
    ok(*finished)
