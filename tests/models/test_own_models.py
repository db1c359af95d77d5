"""A user's function or `Model` as the subject. No model is ever given another's replies."""

import asyncio
import json
import math
import signal
import sqlite3
import sys
import threading
from functools import partial

import pytest
from helpers import Scripted, calls, lines, ok, pkgx, snapshot

import pkgx as api
from pkgx.config.overrides import Override
from pkgx.config.settings import Config
from pkgx.core.records import Message
from pkgx.models.custom.versions import one_command
from pkgx.pipeline.open import open_run
from pkgx.pipeline.plan import Command
from pkgx.pipeline.run import run_command
from pkgx.pipeline.session import Backends
from pkgx.plugins import ModelSettings

QUESTION = api.Request((Message("system", "Be brief"), Message("user", "Where?")), 0.3, 9, seed=7)
MODULE = """
from pathlib import Path

Path("imported").touch()

def reply(messages, temperature):
    return "Paris", [("Par", -0.1), ("is", -0.2)]

def broken(messages):
    return {}["no such key"]
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A working directory with a config of two facts, and the module `my_rag`."""
    (tmp_path / "facts.csv").write_text(
        "subject,relation,object\nFrance,capital,Paris\nItaly,capital,Rome\n"
    )
    (tmp_path / "my.yaml").write_text(
        "graph: {facts: facts.csv}\nchains: {counts: {1-hop: 2}, min_confidence: 0}\n"
        "cache: shared.sqlite\n"
        "distractors: {methods: [object], formats: [sentence]}\n"
    )
    (tmp_path / "my_rag.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("my_rag", None)


def run(model, out="run", stage="probe", **options):
    return api.run("my.yaml", out=out, stage=stage, model=model, **options)


def replies(out):
    return {answer["reply"] for one in lines(out / "probes.jsonl") for answer in one["answers"]}


def says(text, messages):
    return text


def asked(function, count=1, **options):
    async def ask():
        model = api.from_function(function, name="f", version=1, **options).open()
        return await asyncio.gather(*(model.generate(QUESTION) for _ in range(count)))

    return asyncio.run(ask())[0]


def test_a_function_gets_dicts_and_the_settings_that_it_names():
    def reply(messages, seed, *, temperature=1, max_tokens=None, **others):
        return json.dumps([messages, seed, temperature, max_tokens, others])

    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Where?"}]
    assert json.loads(asked(reply).text) == [messages, 7, 0.3, 9, {}]
    assert json.loads(asked(partial(reply, temperature=0)).text)[2] == 0


def test_only_the_settings_that_a_function_takes_count_as_applied():
    model = api.from_function(lambda messages, seed: "Paris", name="f", version=1)
    identity = model.open().identity
    assert not model.leaves_to_server("seed", identity)
    assert model.leaves_to_server("temperature", identity)


def test_a_plain_function_is_called_as_a_script_would_call_it():
    async def inner():
        return database.execute("SELECT 'Paris'").fetchone()[0]

    database = sqlite3.connect(":memory:")
    assert asked(lambda messages: asyncio.run(inner())).text == "Paris"


def test_calls_overlap_in_an_async_function_and_where_that_is_asked_for():
    waits, threads = asyncio.Barrier(2), threading.Barrier(2, timeout=20)

    class Pipeline:
        async def __call__(self, messages):
            return str(await asyncio.wait_for(waits.wait(), 20))

    assert api.from_function(Pipeline(), name="f", version=1).open().capacity == 8
    assert asked(Pipeline(), count=2).text in "01"
    assert asked(lambda messages: str(threads.wait()), count=2, concurrency=2).text in "01"


def in_a_script(call):
    return call()


def in_a_notebook(call):
    async def cell():
        return call()

    return asyncio.run(cell())


anywhere = pytest.mark.parametrize("where", [in_a_script, in_a_notebook])


class Client:
    """It belongs to the loop that first calls it, as do its semaphore and its worker."""

    def __init__(self):
        self.slots, self.queue, self.worker = asyncio.Semaphore(1), asyncio.Queue(), None

    async def work(self):
        while True:
            (await self.queue.get()).set_result("Paris")

    async def __call__(self, messages):
        self.worker = self.worker or asyncio.create_task(self.work())
        assert not self.worker.done()
        async with self.slots:
            self.queue.put_nowait(reply := self.worker.get_loop().create_future())
            return api.answers.grade("Where?", await reply, "Paris").entity


@anywhere
def test_an_async_function_keeps_its_client_from_one_run_to_the_next(where, here):
    model = api.from_function(client := Client(), name="client")
    sweep = partial(api.sweep, "my.yaml", {"probe.top_p": [1, 0.5]}, out="sweep", reports=False)
    assert replies(where(lambda: run(model))) == {"Paris"}
    assert where(lambda: api.answers.grade("Where?", "Rome", "Rome")).outcome == "conforming"
    assert replies(run(model, "second")) == {"Paris"}
    assert len(where(lambda: sweep(overrides={"model": model})))
    client.worker.cancel()


@anywhere
@pytest.mark.parametrize("how", ["once", "twice", "raised"])
def test_ctrl_c_stops_a_run_which_then_resumes(where, how, request):
    asked, stop_at = [], 3
    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, old))

    async def reply(messages):
        asked.append(messages)
        if len(asked) == stop_at:
            if how == "raised":
                raise KeyboardInterrupt
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            try:
                await asyncio.Event().wait()
            finally:
                if how == "twice":
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "Paris"

    model = api.from_function(reply, name="f", version=1, concurrency=1)
    with pytest.raises(KeyboardInterrupt):
        where(lambda: run(model))
    api.answers.grade("Where?", "Rome", "Rome")  # nothing of the stopped run goes on beside this
    assert (len(asked), api.status("run")["build-pkg"]) == (stop_at, "partial")
    assert replies(where(lambda: run(model))) == {"Paris"}


@pytest.mark.parametrize(
    ("tokens", "confidence"),
    [
        ([("It is", -2), (" Par", -0.1), (b"is", -0.2), ("<eos>", -3)], math.exp(-0.3)),
        ([("It is", -2), (" Rome", -0.1)], None),
        (None, None),
    ],
)
def test_a_confidence_comes_from_the_tokens_that_spell_the_entity(tokens, confidence):
    out = run(api.from_function(lambda messages: ("It is Paris", tokens)))
    answer = lines(out / "probes.jsonl")[0]["answers"][0]
    assert answer["confidence"] == pytest.approx(confidence)
    assert confidence or "the function" in answer["no_confidence"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda messages: None, "returned None"),
        (lambda messages: {"content": "Paris"}, "should return the reply's text"),
        (lambda messages: ("Paris", [("Paris", 0.9)]), "natural logarithm"),
        (lambda messages: ("Paris", [-0.1]), "returned -0.1 for a token"),
        (lambda messages, index: "Paris", "missing a required argument: 'index'"),
        ("Paris", "not a function"),
    ],
)
def test_a_function_of_the_wrong_form_is_refused(function, message):
    with pytest.raises(api.InputError, match=message):
        asked(function)


def test_a_call_error_costs_one_round_and_any_other_exception_stops_the_run():
    def reply(error, messages):
        if "." in messages[-1]["content"]:  # a passage
            raise error("the index is down")
        return "Paris"

    out = run(api.from_function(partial(reply, api.CallError)), overrides={"max_error_rate": 1})
    assert {one["error"] for one in lines(out / "probes.jsonl")} == {None, "the index is down"}
    with pytest.raises(api.UserCodeError, match="in reply") as caught:
        run(api.from_function(partial(reply, OSError)), out="other")
    assert isinstance(caught.value.__cause__, OSError)


def test_without_a_version_nothing_is_reused():
    said = ["Paris"]
    model = api.from_function(lambda messages: said[0])
    first = run(model, stage="score")
    said[0] = "Rome"
    assert replies(run(model, "second")) == {"Rome"}
    before = snapshot(first)
    for stage in (None, "probe", "score", "report"):
        with pytest.raises(api.InputError, match=r"stale: .* has no `version`"):
            run(model, stage=stage)
    assert snapshot(first) == before
    assert replies(run(model, stage=None, force=True)) == {"Rome"}


def test_a_stopped_run_without_a_version_does_not_mix_two_models():
    overrides = {"graph.screen": False}
    with pytest.raises(api.RunError, match="budget"):
        run(api.from_function(partial(says, "Paris")), overrides=overrides | {"budget.calls": 3})
    assert replies(run(api.from_function(partial(says, "Rome")), overrides=overrides)) == {"Rome"}


def test_a_version_reuses_replies_and_a_new_version_or_name_does_not():
    def model(text, name="rag", version=1):
        return api.from_function(partial(says, text), name=name, version=version)

    first = run(model("Paris"))
    assert replies(run(model("never asked"))) == replies(run(model("nor"), "copy")) == {"Paris"}
    assert replies(run(model("Rome", version=2), "newer")) == {"Rome"}
    assert replies(run(model("Rome", name="other"), "other")) == {"Rome"}
    with pytest.raises(api.InputError, match=r"model\.version changed from 1 to 2"):
        run(model("Rome", version=2), first)


def test_settings_equal_their_copies_and_no_other_objects():
    one, other = (api.from_function(partial(says, text), name="f", version=1) for text in "ab")
    assert one != other
    assert one == one.model_copy(deep=True) == Config(model=one).model
    assert one != Config.model_validate(Config(model=one).model_dump()).model


@pytest.mark.parametrize("model", [api.from_function(partial(says, "Paris")), "py/my_rag:reply"])
def test_the_runs_of_one_command_share_a_model_without_a_version(model, here):
    async def command(*names):
        async with Backends() as backends:
            for name in names:
                opened = open_run("my.yaml", here / name, [Override("model", model, "model")])
                await run_command(Command("probe"), opened, backends)
                await backends.close_all_but()

    for names in ("aba", "c"):
        with one_command():
            asyncio.run(command(*names))
    assert (
        calls(here / "b", "probe") == 0 < calls(here / "a", "probe") == calls(here / "c", "probe")
    )


def test_a_run_of_a_model_in_memory_can_be_read_without_it():
    out = run(api.from_function(partial(says, "Paris"), name="rag"))
    ok("report", "--out", out)
    ok("run", "--out", out)
    ok("compare", out, out, "--out", "comparison")
    assert set(api.status(out).values()) == {"done"}
    assert len(api.load(out, "probes")) == len(lines(out / "probes.jsonl"))
    before = snapshot(out)
    refused = pkgx("probe", "--out", out, "--force")
    assert (refused.code, snapshot(out)) == (2, before)
    assert "function/rag, a model that was in the memory of a Python program" in refused.err


def test_a_stored_config_imports_its_function_only_to_run(here):
    start = ("--config", "my.yaml", "--out", "run", "--set", "model=py/my_rag:reply")
    ok("run", *start, "--dry-run")
    assert not (here / "imported").exists()
    ok("probe", *start)
    assert replies(here / "run") == {"Paris"}
    (here / "imported").unlink()
    del sys.modules["my_rag"]

    for command in ("score", "report", "status"):
        ok(command, "--out", "run")
    ok("compare", "run", "run", "--out", "comparison")
    assert set(api.status("run").values()) == {"done"}
    assert "has no `version`" in ok("run", "--out", "run", "--dry-run").out
    assert "has no `version`" in pkgx("run", "--out", "run").err
    assert not (here / "imported").exists()


def test_scoring_an_unfinished_run_says_what_it_would_import(here):
    model = "model={name: 'py/my_rag:reply', version: 1.10}"
    ok("make-ekds", "--config", "my.yaml", "--out", "run", "--set", model)
    (here / "imported").unlink()
    del sys.modules["my_rag"]
    assert "import and run the Python code my_rag:reply" in pkgx("score", "--out", "run").err
    assert not (here / "imported").exists()
    ok("probe", "--out", "run")
    assert "from 1.10 to 1.1" in pkgx("run", "--out", "run", "--set", "model.version=1.1").err


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("my_rag:broken", 1, 'my_rag.py", line 10, in broken\n    return {}["no such key"]'),
        ("needy:reply", 1, 'needy.py", line 1, in <module>\n    import not_installed'),
        ("my_rag:missing", 2, "my_rag has no missing"),
        ("nowhere.rag:reply", 2, "there is no module nowhere.rag in"),
        ("my_rag.py:reply", 2, "write py/<module>:<function>"),
        ("my_rag", 2, "write py/<module>:<function>"),
    ],
)
def test_a_fault_in_the_named_code_is_shown_where_it_is(name, code, message, here):
    (here / "needy.py").write_text("import not_installed\n")
    result = pkgx("run", "--config", "my.yaml", "--out", "run", "--set", f"model=py/{name}")
    assert result.code == code
    assert message in result.err
    assert result.err.count('File "') == (code == 1)


def test_a_users_own_model_runs_and_its_identity_counts():
    model = Scripted(lambda request: "Paris")
    out = run(api.from_model(model, version=1))
    assert lines(out / "probes.jsonl")[0]["answers"][0]["confidence"] == pytest.approx(1 / math.e)
    assert api.status(out)["probe"] == "done"
    model.identity, model.answer = {"name": "scripted", "index": 2}, lambda request: "Rome"
    with pytest.raises(api.InputError, match=r"model\.state changed"):
        run(api.from_model(model, version=1))
    assert replies(run(api.from_model(model, version=1), "other")) == {"Rome"}


def test_settings_that_are_not_installed_as_a_plug_in_still_key_the_cache():
    class Fixed(ModelSettings):
        answer: str

        def open(self, rules):
            return Scripted(lambda request: self.answer)

    for answer in ("Paris", "Rome"):
        assert replies(run(Fixed(name="fixed/it", answer=answer), answer)) == {answer}


def test_the_report_says_which_settings_a_function_chose_itself():
    model = api.from_function(lambda messages, seed: "Paris", name="f", version="v3")
    out = run(model, stage=None, overrides={"probe.seed": 5})
    summary = (out / "report" / "summary.md").read_text()
    assert "the function's own temperature, seed 5" in summary
    assert "version v3" in summary


def test_a_model_can_be_passed_bare_but_a_function_cannot():
    assert replies(run(Scripted(lambda request: "Paris"))) == {"Paris"}
    with pytest.raises(api.InputError, match="from_function"):
        run(partial(says, "Paris"), "other")


def test_a_sweep_keeps_models_without_a_version_apart_and_outlasts_a_failed_point(here):
    def fussy(messages, top_p):
        return "Paris" if top_p != 0.5 else 1 / 0

    models = [api.from_function(fussy, name="a"), api.from_function(partial(says, "Rome"))]
    values = {"model": models, "probe.top_p": [1, 0.5, 0.9]}
    with pytest.raises(api.RunError, match="1 of 6 points failed"):
        api.sweep("my.yaml", values, out="sweep", reports=False)
    assert replies(last := here / "sweep" / "model=a,probe.top_p=0.9") == {"Paris"}
    assert calls(last, "build-pkg") == 0
    assert replies(next(here.glob("sweep/*says*=0.9"))) == {"Rome"}
    with pytest.raises(api.RunError, match="has no `version`"):
        api.sweep("my.yaml", values, out="sweep", reports=False)


@pytest.mark.parametrize("reply", [partial(says, "Paris"), lambda messages: "Paris"])
def test_a_version_needs_a_name_where_the_functions_own_could_be_anothers(reply):
    with pytest.raises(api.InputError, match="give this function a `name`"):
        api.from_function(reply, version=1)


def test_a_sweep_over_a_setting_that_the_function_does_not_take_says_so(caplog):
    model = api.from_function(partial(says, "Paris"))
    values = {"probe.temperature": [0, 1]}
    api.sweep("my.yaml", values, out="sweep", overrides={"model": model}, reports=False)
    assert "probe.temperature changed nothing" in caplog.text


def test_overrides_apply_to_the_model_that_is_passed():
    out = run("stub", stage="build-pkg", overrides={"model.slip": 0.25})
    assert "slip: 0.25" in (out / "config.yaml").read_text()
    with pytest.raises(api.InputError, match="where you wrap it"):
        run(api.from_function(partial(says, "Paris")), "other", overrides={"model.version": 2})
