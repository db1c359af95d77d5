"""Whole runs against a server that answers as the stub does, and fails in every way it can."""

import itertools
import json
import re
import threading

import pytest
from helpers import lines
from loopback import DROP, HANG, Response, as_the_stub, chat, error

import pkgx
from pkgx.config.load import find_config, load_experiment
from pkgx.core.errors import RunError
from pkgx.pipeline.compare import compare_runs

ARTIFACTS = ("graphs", "chains", "distractors", "probes", "scores")
FAULTS = (
    error(429, headers={"Retry-After": "1"}),
    error(500),
    error(503),
    DROP,
    error(200),
    Response({"choices": []}),
    Response(b'{"choices": [{"message": {"cont'),
    chat(None),
)
CONFIG = {
    "model": {"name": "openai/stub", "concurrency": 4},
    "graph": {"roots": [{"name": "France", "type": "country"}], "depth": 3, "max_nodes": 15},
    "chains": {"counts": {"2-hop": 4}},
    "distractors": {"formats": ["sentence"]},
    "probe": {"wordings": 1},  # the server knows a passage by its "Reference"
    "judge": "rules",
}


@pytest.fixture(scope="module")
def healthy():
    return as_the_stub()


@pytest.fixture
def run(tmp_path):
    """Run up to the scores in the folder `name`, and give the bytes of its artifacts."""
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps(CONFIG))

    def run(name, overrides=()):
        for stage in ("probe", "score"):  # a stage retries its errors only when it is named
            out = pkgx.run(config, out=tmp_path / name, stage=stage, overrides=overrides)
        return {artifact: (out / f"{artifact}.jsonl").read_bytes() for artifact in ARTIFACTS}

    return run


@pytest.fixture
def clean(server, healthy, run):
    """An unbroken run's artifacts, and how many calls it took."""
    server.respond = healthy
    artifacts, calls = run("clean"), len(server.calls)
    server.calls.clear()
    return artifacts, calls


def test_faults_in_one_call_in_ten_leave_the_artifacts_as_they_were(server, healthy, run, clean):
    numbers, faults = itertools.count(), itertools.chain([HANG, HANG], itertools.cycle(FAULTS))
    server.respond = lambda call: healthy(call) if next(numbers) % 10 else next(faults)
    artifacts, calls = clean
    assert run("faulty", {"model.timeout": 1}) == artifacts
    assert len(server.calls) - calls >= 2 + len(FAULTS)
    assert b'"confidence":0.' in artifacts["probes"]


def test_a_failed_call_is_an_error_record_until_the_next_run(server, healthy, run, clean, tmp_path):
    spoiled = lines(tmp_path / "clean" / "distractors.jsonl")[0]["text"]
    server.respond = lambda call: error(500) if spoiled in str(call.body) else healthy(call)
    run("faulty", {"max_error_rate": 0.5})
    errors = [
        one["error"] for one in lines(tmp_path / "faulty" / "probes.jsonl") if one.get("error")
    ]
    assert set(errors) == {"the server answered HTTP 500"}

    server.respond, server.calls = healthy, []
    assert run("faulty") == clean[0]
    assert all(spoiled in str(call.body) for call in server.calls)


@pytest.mark.parametrize("change", ["no cache", "an empty cache", "another address"])
def test_errors_are_not_retried_where_that_would_replace_the_other_rounds(
    server, healthy, run, tmp_path, monkeypatch, caplog, change
):
    server.respond = lambda call: error(400) if "Reference" in str(call.body) else healthy(call)
    before = run("faulty", {"max_error_rate": 1})
    if change == "another address":
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/other")
    else:
        (tmp_path / "faulty" / "cache.sqlite").unlink()
    if change == "an empty cache":
        (tmp_path / "faulty" / "cache.sqlite").touch()

    server.respond, server.calls = healthy, []
    assert run("faulty") == before
    assert server.calls == []
    assert ("base_url changed" if change == "another address" else "reply cache") in caplog.text


def test_a_reply_that_ends_inside_its_reasoning_is_an_error(server, healthy, run):
    server.respond = lambda call: (
        chat("<think>") if "Reference" in str(call.body) else healthy(call)
    )
    with pytest.raises(RunError, match="inside the model's reasoning"):
        run("thinking")


def test_the_report_says_what_was_sent_and_how_wordy_the_replies_were(
    server, healthy, run, clean, tmp_path
):
    wordy = chat("The answer is Oslo.")
    server.respond = lambda call: wordy if "Reference" in str(call.body) else healthy(call)
    run("own", {"model.extra": {"seed": None}})
    summary = (pkgx.run(out=tmp_path / "own") / "report" / "summary.md").read_text()
    assert "temperature 0.3, the server's own seed" in summary
    assert "from the server's log-probabilities" in summary
    assert re.search(r"Doubtful readings \| \d+ \| \d+ \|", summary)
    compared = compare_runs([tmp_path / "clean", tmp_path / "own"])
    assert "model.extra" in compared.sides[1].differences(compared.baseline)


def test_too_many_errors_fail_the_stage(server, healthy, run):
    server.respond = lambda call: error(400) if "Reference" in str(call.body) else healthy(call)
    with pytest.raises(RunError, match="max_error_rate"):
        run("faulty")


def test_a_budget_stops_the_run_and_a_larger_one_repeats_no_call(server, run, clean, tmp_path):
    artifacts, calls = clean
    with pytest.raises(RunError, match="budget"):
        run("stopped", {"budget.calls": calls // 2})
    assert len(server.calls) == calls // 2
    assert run("stopped", {"budget.calls": calls}) == artifacts
    usage = json.loads((tmp_path / "stopped" / "manifest.json").read_text())["usage"]
    assert sum(stage["prompt_tokens"] for stage in usage.values()) == 20 * len(server.calls)
    assert len(server.calls) == calls


def test_a_budget_in_money_stops_the_run(server, healthy, run):
    server.respond = healthy
    prices = {"input": 50_000, "output": 0}  # so that a call costs 1
    with pytest.raises(RunError, match=r"budget\.cost"):
        run("stopped", {"model.prices": prices, "budget.cost": 30})
    assert 30 <= len(server.calls) < 30 + CONFIG["model"]["concurrency"]


@pytest.mark.parametrize(
    "loss", [DROP, error(429, code="insufficient_quota")], ids=["down", "quota"]
)
def test_a_lost_server_stops_the_run_with_its_work_kept(server, healthy, run, clean, loss):
    artifacts, calls = clean
    left = threading.Semaphore(calls // 2)
    server.respond = lambda call: healthy(call) if left.acquire(blocking=False) else loss
    with pytest.raises(RunError):
        run("lost")

    server.respond, server.calls = healthy, []
    assert run("lost") == artifacts
    assert len(server.calls) <= calls - calls // 2 + CONFIG["model"]["concurrency"]


def test_the_key_is_in_no_file_of_the_run(server, healthy, run, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "very-secret")
    server.respond, server.script = healthy, [error(400, "bad request by very-secret")]
    run("keyed", {"max_error_rate": 1})
    files = [path for path in (tmp_path / "keyed").rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if b"very-secret" in path.read_bytes()]


def test_a_parameter_that_is_left_out_stays_out_when_the_run_resumes(server, healthy, tmp_path):
    server.respond = healthy
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps(CONFIG))
    extra = "model.extra={top_k: null, reasoning_effort: none, user: '7', min_p: 0.00001}"
    pkgx.run(config, out=tmp_path / "run", stage="build-pkg", overrides=[extra])
    pkgx.run(out=tmp_path / "run", stage="make-ekds")
    pkgx.run(out=tmp_path / "run", stage="probe")
    body = server.calls[-1].body
    assert "top_k" not in body
    assert (body["reasoning_effort"], body["user"], body["min_p"]) == ("none", "7", 0.00001)


@pytest.mark.parametrize("preset", ["paper-openai", "paper-vllm"])
def test_the_presets_ask_for_the_papers_grid(preset):
    config = load_experiment(find_config(preset), ["model=stub"]).config
    assert config.assistant.name == "stub"
    assert (len(config.graph.roots), config.graph.depth, config.graph.max_nodes) == (8, 5, 500)
    assert sum(config.chains.counts.values()) == 900
