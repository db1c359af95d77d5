"""Programs written against a release keep working, and what it stored keeps opening.

Each folder here was written by that release's own code. A failure means that a promise is broken:
mend the code, and leave the folder as it is.
"""

import asyncio
import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from helpers import force_up_to, lines, ok, pkgx
from loopback import Response, Server, as_the_stub, error
from recording import cache_keys, calls, interface

import pkgx as api
from pkgx.cli.status import results
from pkgx.models.cache import ReplyCache
from pkgx.models.protocol import Reply
from pkgx.store.releases import WrongReplies

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
first_release = pytest.mark.parametrize("release", RELEASES[:1], ids=["070ac38"])


def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """A copy of the release's runs, as the working directory."""
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy", copy_function=shutil.copy))


def test_every_documented_option_setting_record_key_and_function_is_still_there():
    promised = (Path(__file__).parent / "da5275a" / "interface.txt").read_text().splitlines()
    assert len(promised) > 300
    assert sorted(set(promised) - set(interface())) == []


@each_release
@pytest.mark.parametrize("name", ["stub", "served", "local"])
@pytest.mark.usefixtures("stored")
def test_a_half_finished_run_resumes_with_no_repeated_call(release, name, monkeypatch):
    run, whole = Path(name), expected(release)["calls"][name]
    saved, before = cache_keys(run), calls(run)
    assert 0 < before < whole
    assert list(api.status(run).values())[:4] == ["done", "done", "done", "partial"]
    server = Server()  # on another port than the release's server had
    stub = as_the_stub("a-name")
    server.respond = lambda call: stub(call) if call.path == "/v1/chat/completions" else error(404)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    vouched = ["--same-model"] if name != "stub" else []
    ok("probe", "--out", run, "--set", "budget.calls=null", *vouched)
    server.stop()
    assert calls(run) == whole
    asked = [call for call in server.calls if "messages" in call.body]
    assert len(asked) == (whole - before if name == "served" else 0)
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
    ok("probe", "--out", "local", "--set", "budget.calls=null", "--same-model")
    assert calls(Path("local")) == expected(release)["calls"]["local"]


@each_release
@pytest.mark.usefixtures("stored")
def test_a_stored_run_keeps_the_settings_and_prompts_that_it_was_made_with():
    ok("report", "--out", "stub", "--set", "budget.calls=null")
    saved = yaml.safe_load(Path("stub/config.yaml").read_text())
    assert (saved["schema"], saved["articles"]) == ("pkgx.config/3", False)
    assert (saved["probe"]["wordings"], saved["table"]["paraphrases"]) == (1, False)
    assert (saved["chains"]["min_confidence"], saved["chains"]["sampling"]) == (0, "uniform")
    page = Path("stub/report/index.html").read_text()
    assert "spread over the facts" not in page
    assert "of facts with a confidence" not in page
    assert "silver is Sv" in ok("show", "--out", "stub", api.load("stub", "probes").id[0]).out


@first_release
@pytest.mark.usefixtures("stored")
def test_weights_named_by_their_samples_need_the_users_word_once(monkeypatch):
    manifest = json.loads(Path("local/manifest.json").read_text())
    Path("local/manifest.json").write_text(json.dumps(manifest | {"started": {}}))
    finished = ("probe", "--out", "local", "--set", "probe.repeats=1")
    refused = pkgx(*finished)
    assert (refused.code, "add --same-model" in refused.err) == (2, True)
    ok(*finished, "--same-model")
    ok(*finished)

    # These weights are so small that the samples cover them, so the miss is staged.
    sampled = manifest["stages"]["probe"]["fingerprint"]["model.weights"]
    monkeypatch.setattr("pkgx.store.releases.sampled_digest", lambda _: sampled)
    weights = Path("model/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "model.weights changed" in pkgx(*finished, "--same-model").err


def rewrite_replies(run, change):
    """Change each cached reply, in the format that it is stored in. Returns the cache's rows."""
    with closing(sqlite3.connect(run / "cache.sqlite")) as cache, cache:
        for key, text in cache.execute("SELECT key, value FROM replies").fetchall():
            saved = json.loads(text)
            if "crc32" in saved:
                reply = json.dumps(saved["value"] | change)
                text = f'{{"value": {reply}, "crc32": {zlib.crc32(reply.encode())}}}'
            else:
                text = json.dumps(saved | change)
            cache.execute("UPDATE replies SET value = ? WHERE key = ?", (text, key))
    return cache_rows(run)


def cache_rows(run):
    with closing(sqlite3.connect(run / "cache.sqlite")) as cache:
        return set(cache.execute("SELECT key, value FROM replies"))


@pytest.fixture
def server(monkeypatch):
    """It answers as the stub, and says of itself what `about` has for a path."""
    server, stub = Server(), as_the_stub()
    server.about = {}
    server.respond = lambda call: (
        stub(call)
        if call.path == "/v1/chat/completions"
        else server.about.get(call.path, error(404))
    )
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    yield server
    server.stop()


def redo(run):
    """How many calls it takes to redo every stage that asks."""
    before = calls(run)
    force_up_to("probe", run, "budget.calls=null", same_model=True)
    return calls(run) - before


@each_release
@pytest.mark.parametrize("wrong", [{"text": "", "tokens": []}, {"tempered": True}], ids=str)
@pytest.mark.usefixtures("stored", "server")
def test_cached_replies_that_are_wrong_stay_in_the_file_and_are_asked_again_once(release, wrong):
    run = Path("served")
    rows = rewrite_replies(run, wrong)
    assert redo(run) == expected(release)["calls"]["served"]
    assert "" not in set(api.load(run, "hops").reply)
    assert cache_rows(run) > rows
    assert redo(run) == 0


@each_release
@pytest.mark.parametrize(
    ("owner", "about"),
    [("sglang", {}), ("library", {"/api/show": Response({"details": {}, "modelfile": "FROM a"})})],
    ids=["SGLang", "Ollama"],
)
@pytest.mark.usefixtures("stored")
def test_only_the_first_releases_replies_from_ollama_and_sglang_are_asked_again(
    release, owner, about, server
):
    server.owner = owner
    run, whole, server.about = Path("served"), expected(release)["calls"]["served"], about
    missing = whole - calls(run)
    assert redo(run) == (whole if release.name == "070ac38" else missing)
    assert redo(run) == 0


FAULTY = {
    "half precision": {"dtype": "bfloat16"},
    "Gemma 2": {"name": "hf/folder"},
    "Ollama": {"base_url": "http://localhost:11434/v1"},
    "OpenRouter": {"base_url": "https://openrouter.ai/api/v1"},
}


@each_release
@pytest.mark.parametrize("fault", FAULTY)
@pytest.mark.usefixtures("stored")
def test_a_releases_work_on_some_models_is_stale_and_its_replies_wrong(release, fault):
    Path("folder").mkdir()
    Path("folder/config.json").write_text('{"model_type": "gemma2"}')
    manifest = json.loads(Path("stub/manifest.json").read_text())
    identity = manifest["stages"]["build-pkg"]["models"]["subject"]
    identity |= FAULTY[fault]
    Path("stub/manifest.json").write_text(json.dumps(manifest))
    is_wrong = release.name == "070ac38" or fault == "OpenRouter"
    assert api.status("stub")["build-pkg"] == ("stale" if is_wrong else "done")
    assert (fault in ok("status", "--out", "stub").out) == is_wrong
    assert len(api.load("stub", "graphs")) == len(lines(Path("stub/graphs.jsonl")))
    with closing(ReplyCache(Path("stub/cache.sqlite"))) as cache:
        wrong = WrongReplies(cache, identity, backend=None)
        key = min(cache_keys(Path("stub")))
        assert asyncio.run(wrong.includes(key, Reply("Paris"))) == is_wrong
        if release.name != "070ac38":
            assert not asyncio.run(wrong.includes(key, Reply("Paris", unset=())))
