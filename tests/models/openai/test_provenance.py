"""What served a run is recorded, and a change stops it."""

import itertools
import json
import shutil

import pytest
from helpers import TINY, artifacts, lines, ok, options, pkgx, snapshot, write_lines
from loopback import Response, Server, as_the_stub, error

from pkgx.store.folder import RunFolder

FEW = "  methods: [object]\n  degrees: [match]\n"  # the config ends with `distractors`


@pytest.fixture
def run(tmp_path, server):
    """The options of a small run on the ambient server, which calls its model `first`."""
    server.respond = as_the_stub("first")
    config = TINY.replace("model: stub", "model: openai/m").replace("2-hop: 5", "2-hop: 2")
    (tmp_path / "my.yaml").write_text(config.replace("max_nodes: 30", "max_nodes: 12") + FEW)
    return "--config", tmp_path / "my.yaml", "--out", tmp_path / "run"


@pytest.fixture
def second():
    server = Server()
    server.respond = as_the_stub("first")
    yield server
    server.stop()


def bodies(*servers):
    return [json.dumps(call.body) for server in servers for call in server.calls]


def test_another_address_stops_the_run_before_any_call(run, server, second, monkeypatch):
    ok("make-ekds", *run)
    before = snapshot(run[-1])
    monkeypatch.setenv("OPENAI_BASE_URL", second.url)
    for command in (["probe"], ["run"], ["probe", "--force"], ["score"]):
        result = pkgx(*command, *run)
        assert result.code == 2
        assert f"served at {server.url}, but the subject is now at {second.url}" in result.err
    assert (second.calls, snapshot(run[-1])) == ([], before)
    assert second.url in ok("status", *run).out
    assert "would be refused" in ok("probe", *run, "--dry-run").out


def test_an_assistant_that_is_no_longer_asked_may_move(run, second, monkeypatch):
    writing = ("--set", "model=stub", "--set", "assistant=openai/m", "--set", "judge=rules")
    ok("make-ekds", *run, *writing)
    monkeypatch.setenv("OPENAI_BASE_URL", second.url)
    ok("probe", *run, *writing)
    assert second.calls == []


def test_stages_that_recorded_no_served_name_get_a_warning(run, server):
    server.respond = as_the_stub(None)
    ok("make-ekds", *run)
    server.respond = as_the_stub("first")
    assert ok("probe", *run).err.count("cannot check that the same model") == 1


@pytest.mark.parametrize("by", ["environment", "config"])
def test_the_same_model_at_another_address_repeats_no_call(run, server, second, monkeypatch, by):
    ok("make-ekds", *run)
    assert pkgx("probe", *run, "--set", f"budget.calls={len(server.calls) + 5}").code == 1
    assert "probe" in RunFolder(run[-1]).manifest.started
    monkeypatch.setenv("OPENAI_BASE_URL", second.url if by == "environment" else server.url)
    moved = ("--set", f"model.base_url={second.url}") if by == "config" else ()
    assert pkgx("probe", *run, *moved).code == 2
    ok("probe", *run, *moved, "--same-model")
    assert second.calls
    assert len(set(bodies(server, second))) == len(bodies(server, second))
    assert "several addresses" in ok("run", *run, *moved).out  # the flag is needed only once
    stages = RunFolder(run[-1]).manifest.stages
    served = [stages[name].models["subject"]["base_url"] for name in ("build-pkg", "probe")]
    assert served == [server.url, second.url]


def test_forcing_the_whole_run_gives_it_all_to_the_new_address(run, second, monkeypatch, tmp_path):
    ok("probe", *run)
    second.respond = as_the_stub("second", world_seed=1)
    monkeypatch.setenv("OPENAI_BASE_URL", second.url)
    said = ok("run", *run, "--force").out
    ok("score", *run[:-1], tmp_path / "fresh")
    assert artifacts(run[-1]) == artifacts(tmp_path / "fresh")
    assert "declared" not in said


def test_kept_chains_at_another_address_are_another_models(run, second, monkeypatch):
    ok("make-ekds", *run)
    write_lines(run[-1] / "distractors.jsonl", lines(run[-1] / "distractors.jsonl")[:-1])
    monkeypatch.setenv("OPENAI_BASE_URL", second.url)
    assert pkgx("run", *run).code == 2
    assert "another model, openai/m with another base_url" in ok("run", *run, "--force").out


@pytest.mark.parametrize("after", [0, 5], ids=["between stages", "within a stage"])
def test_a_server_that_names_another_model_stops_the_run(run, server, after, tmp_path):
    ok("score", *run[:-1], tmp_path / "clean")
    ok("make-ekds", *run)
    first, other, count = server.respond, as_the_stub("other", world_seed=1), itertools.count()
    server.respond = lambda call: (first if next(count) < after else other)(call)
    for _ in range(2):
        result = pkgx("score", *run)
        assert result.code == 1
        assert "as 'first' earlier in this run, and now answers as 'other'" in result.err
    server.respond = first
    ok("score", *run)
    assert artifacts(run[-1]) == artifacts(tmp_path / "clean")


def test_a_second_name_can_be_declared_the_same_model_and_the_report_says_so(run, server):
    ok("make-ekds", *run)
    server.respond = as_the_stub("/models/renamed.gguf")
    ok("probe", *run, "--same-model")
    ok("report", *run)
    summary = (run[-1] / "report" / "summary.md").read_text()
    assert "answered as first and renamed.gguf, which were declared" in summary
    server.respond = as_the_stub("third")
    assert pkgx("probe", *run, "--force", "--set", "probe.repeats=2").code == 1


def test_a_shared_cache_does_not_mix_two_models_of_one_address(run, server, tmp_path):
    shared = options(f"cache={tmp_path / 'shared.sqlite'}", "model.version=1")
    ok("make-ekds", *run, *shared)
    server.respond = as_the_stub("other", world_seed=1)
    assert "now answers as 'other'" in pkgx("probe", *run[:-1], tmp_path / "b", *shared).err


@pytest.mark.parametrize("change", ["seed=1", "chains.counts.2-hop=4"])
def test_a_missing_key_leaves_a_finished_run_as_it_was(run, change):
    ok("score", *run)
    config = run[-1] / "config.yaml"
    config.symlink_to(config.rename(run[-1].parent / "linked.yaml"))
    before = snapshot(run[-1])
    keyed = ("--set", "model.api_key_env=NO_SUCH_KEY", "--set", change, "--force")
    assert "NO_SUCH_KEY is not set" in pkgx("run", *run, *keyed).err
    assert (snapshot(run[-1]), config.is_symlink()) == (before, True)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("moment", ["after the errors", "after their retry", "between commands"])
def test_errors_are_retried_with_no_force_wherever_a_kill_comes(
    run, server, monkeypatch, tmp_path, moment
):
    ok("score", *run[:-1], tmp_path / "clean")
    healthy, spoiled = server.respond, lines(tmp_path / "clean" / "graphs.jsonl")[1]["question"]
    server.respond = lambda call: error(400) if spoiled in str(call.body) else healthy(call)
    run = ("--set", "max_error_rate=1", *run)
    if moment != "after the errors":
        ok("score", *run)
        server.respond = healthy
    save = RunFolder.save_manifest

    def die_once_the_graph_is_recorded(folder):
        save(folder)
        if "build-pkg" in folder.manifest.stages and was_started and not folder.manifest.started:
            raise Killed
        was_started.extend(folder.manifest.started)

    was_started = []
    if moment == "between commands":
        ok("build-pkg", *run)
    else:
        with monkeypatch.context() as patch:
            patch.setattr(RunFolder, "save_manifest", die_once_the_graph_is_recorded)
            with pytest.raises(Killed):
                pkgx("run", *run)
    server.respond = healthy
    for stage in ("build-pkg", "extract-chains", "make-ekds", "probe", "score"):
        ok(stage, *run)
    assert artifacts(run[-1]) == artifacts(tmp_path / "clean")


@pytest.mark.parametrize("command", ["score", "report", "show x", "compare", "status"])
@pytest.mark.parametrize("role", ["model", "assistant"])
def test_reading_a_strangers_run_sends_nothing(run, server, monkeypatch, tmp_path, command, role):
    monkeypatch.setenv("MY_TOKEN", "secret")
    theirs = f"{role}={{name: openai/m, base_url: '{server.url}', api_key_env: MY_TOKEN}}"
    judged = ["--set", "judge=llm"] if role == "assistant" else []
    ok("make-ekds", *run, "--set", "model=stub", "--set", theirs, *judged)
    folder, server.calls = shutil.copytree(run[-1], tmp_path / "theirs"), []
    before = snapshot(folder)
    where = [folder, folder] if command == "compare" else ["--out", folder]
    result = pkgx(*command.split(), *where)
    assert result.code == (0 if command == "status" else 2)
    said = result.out + result.err
    assert f"`pkgx run` would send prompts and the value of MY_TOKEN to {server.url}" in said
    assert (server.calls, snapshot(folder)) == ([], before)


def test_naming_the_folders_own_config_is_no_consent_but_run_and_ones_own_config_are(run, server):
    ok("make-ekds", *run)
    assert pkgx("score", "--config", run[-1] / "config.yaml").code == 2
    ok("score", *run)
    (run[-1] / "probes.jsonl").unlink()
    assert pkgx("score", "--out", run[-1]).code == 2
    ok("probe", "--out", run[-1])


def test_a_model_that_the_user_names_with_set_is_the_users_own(run, server):
    ok("make-ekds", *run, "--set", "model=stub")
    write_lines(run[-1] / "distractors.jsonl", lines(run[-1] / "distractors.jsonl")[:-1])
    ok("score", "--out", run[-1], "--set", "model=openai/m")
    assert server.calls


@pytest.mark.parametrize("version", [None, "3"])
def test_runs_share_a_servers_replies_only_under_a_version(run, server, version, tmp_path):
    def graph(out, *more):
        shared = options(f"cache={tmp_path / 'shared.sqlite'}", f"model.version={version or ''}")
        ok("build-pkg", *run[:2], "--out", tmp_path / out, *shared, *more)
        return (tmp_path / out / "graphs.jsonl").read_bytes()

    first = graph("first")
    server.calls.clear()
    server.respond = as_the_stub("first", world_seed=1)  # other weights, under the same name
    assert (graph("first", "--force"), server.calls) == (first, [])
    assert (graph("second") == first) == (server.calls == []) == bool(version)
    assert graph("third", "--set", "model.version=4") != first


def test_a_server_that_reports_no_usage_still_spends_the_budget(run, server):
    stub = server.respond
    server.respond = lambda call: Response(stub(call).body | {"usage": None})
    priced = options("model.prices={input: 1000, output: 1000}", "budget.cost=1")
    result = pkgx("build-pkg", *run, *priced)
    assert (result.code, "the budget is spent" in result.err) == (1, True)
