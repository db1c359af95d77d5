"""An edited checkpoint is another model, and a stored config runs none of a checkpoint's code."""

import hashlib
import json
import os
import shutil

import huggingface_hub
import pytest
from helpers import calls, lines, ok, pkgx, snapshot
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from tiny_models import ask, open_folder, run_all

import pkgx as api
from pkgx.core.errors import RunError
from pkgx.models.local.backend import LocalBackend
from pkgx.models.local.checkpoint import revisions
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.checkpoint.revisions import folder_revision, revision_at_hand

COMMIT = "c" * 40


@pytest.fixture
def folder(checkpoint, tmp_path):
    return shutil.copytree(checkpoint(), tmp_path / "model")


@pytest.fixture
def run(folder, tmp_path):
    """The options of a run that asks the model in `folder` one given fact."""
    (tmp_path / "facts.csv").write_text("subject,relation,object\nFrance,capital,Paris\n")
    (tmp_path / "my.yaml").write_text(
        f"model: {{name: hf/{folder}, device: cpu}}\nmax_error_rate: 1\njudge: rules\n"
        "graph: {facts: facts.csv, screen: false}\nchains: {counts: {1-hop: 1}}\n"
    )
    return "--config", tmp_path / "my.yaml", "--out", tmp_path / "run"


def flip(path, offset=-2):
    """Change one bit, and put the file's time back as `cp -p` or `rsync` would."""
    times, data = path.stat(), bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def revision(folder):
    return folder_revision(folder, has_own_code=False)


def test_a_revision_follows_the_content_alone(checkpoint, folder):
    (folder / "config.json").touch()
    for name in ("README.md", "optimizer.pt", "train.log"):
        (folder / name).write_text("no part of the model")
    assert revision(folder) == revision(checkpoint())


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    (folder / "model.safetensors").write_bytes(bytes(3_000_000))
    return folder


@given(offset=st.integers(0, 2_999_999))
def test_every_byte_counts(large, offset):
    before = revision(large)
    flip(large / "model.safetensors", offset)
    assert revision(large) != before


@pytest.mark.parametrize(
    "name", ["parts/one.weights", "additional_chat_templates/default.jinja", "steering.npy"]
)
def test_files_in_other_places_count_where_they_are_read(folder, name):
    index = {"weight_map": {"lm_head.weight": "parts/one.weights"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("before")
    has_own_code = name.endswith(".npy")
    before = folder_revision(folder, has_own_code)
    flip(folder / name)
    assert folder_revision(folder, has_own_code) != before


@pytest.mark.parametrize("can_remember", [True, False])
def test_a_large_file_is_read_once_and_again_after_an_edit(
    folder, monkeypatch, tmp_path, can_remember
):
    monkeypatch.setattr(revisions, "WORTH_REMEMBERING", 100_000)
    monkeypatch.setattr(revisions, "_CLOCK_TICK", 0.05)
    if not can_remember:
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "config.json"))
    reads, read = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *given: reads.append(1) or read(*given))
    first = revision(folder)
    assert (revision(folder), len(reads)) == (first, 1)
    flip(folder / "model.safetensors")
    assert revision(folder) != first


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
@pytest.mark.parametrize("how", ["in place", "replaced"])
def test_an_edit_inside_the_hubs_cache_counts(folder, tmp_path, monkeypatch, name, how):
    repo = tmp_path / "hub" / "models--lab--tiny"
    (commit := repo / "snapshots" / COMMIT).mkdir(parents=True)
    for path in folder.iterdir():
        data = path.read_bytes()
        blob = hashlib.sha1(b"blob %d\0" % len(data) + data)
        blob = hashlib.sha256(data) if path.suffix == ".safetensors" else blob
        (commit / path.name).symlink_to(path.rename(repo / blob.hexdigest()))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repo.parent))
    settings = LocalBackend(name="hf/lab/tiny", revision=COMMIT)
    assert revision_at_hand(settings) == COMMIT
    if how == "replaced":
        shutil.copy(commit / name, tmp_path / name).replace(commit / name)
    flip(commit / name)
    assert revision_at_hand(settings).startswith(f"{COMMIT}+")


def test_an_edited_checkpoint_is_asked_afresh_and_does_not_stop_a_reader(run, folder):
    out = run[-1]
    ok("probe", *run)
    before, asked = lines(out / "probes.jsonl"), calls(out, "probe")
    weights = load_file(folder / "model.safetensors")
    weights["model.layers.1.self_attn.v_proj.weight"][3] = 0  # one neuron
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    assert api.status(out)["probe"] == "stale"
    assert "model.weights changed from" in pkgx("run", *run).err
    ok("score", "--out", out)
    ok("probe", *run, "--force")
    assert lines(out / "probes.jsonl") != before
    assert calls(out, "probe") > asked


def test_weights_that_change_before_they_load_are_not_asked(folder):
    model = open_folder(folder)
    flip(folder / "model.safetensors")
    [error] = run_all(model, [ask("who")])
    assert isinstance(error, RunError)


def test_weights_that_change_during_a_stage_leave_it_stale(run, folder, monkeypatch):
    load = Checkpoint.load

    def load_and_then_edit(*arguments):
        network = load(*arguments)
        (folder / "vocab.txt").write_text("written by a training job")
        return network

    monkeypatch.setattr(Checkpoint, "load", load_and_then_edit)
    ok("probe", *run)
    assert api.status(run[-1])["probe"] == "stale"


@pytest.mark.parametrize("command", ["score", "report", "show x", "compare", "status"])
def test_reading_a_strangers_run_runs_none_of_its_code(run, folder, tmp_path, command):
    out, mark = run[-1], tmp_path / "it ran"
    ok("make-ekds", *run)
    (folder / "custom.py").write_text(f"open({str(mark)!r}, 'w').close()")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"auto_map": {"AutoConfig": "custom.C"}})
    )
    stored = (out / "config.yaml").read_text()
    (out / "config.yaml").write_text(stored.replace("remote_code: false", "remote_code: true"))
    before = snapshot(out)
    result = pkgx(*command.split(), *([out, out] if command == "compare" else ["--out", out]))
    assert result.code == (0 if command == "status" else 2)
    assert "`pkgx run` would run the Python code" in result.out + result.err
    assert (mark.exists(), snapshot(out)) == (False, before)
