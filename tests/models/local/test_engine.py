"""Reuse, limits, failures and stopping."""

import asyncio
import threading
from itertools import chain, cycle

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_models import Reference, ask, open_folder, run_all, save_checkpoint

from pkgx.core.errors import RunError
from pkgx.models.local.checkpoint.load import Checkpoint
from pkgx.models.local.engine.attention import TreeAttention
from pkgx.models.local.engine.jobs import Job
from pkgx.models.local.engine.packed import PackedEngine
from pkgx.models.local.engine.worker import StepBudget, Worker
from pkgx.models.protocol import CallError, Reply, ScoreRequest

PREAMBLE = "what is the capital of France " * 8
ENDLESS = ask("who", max_tokens=1900)


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass, once the model has loaded."""
    sizes, load, serve = [], Checkpoint.load, Worker.__init__

    def counted(*arguments):
        network = load(*arguments)
        embeddings = network.get_input_embeddings()
        embeddings.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
        return network

    def after_loading(worker, load_engine, *arguments):
        serve(worker, lambda worker: (load_engine(worker), sizes.clear())[0], *arguments)

    monkeypatch.setattr(Checkpoint, "load", counted)
    monkeypatch.setattr(Worker, "__init__", after_loading)
    return sizes


@pytest.fixture
def never_stops(tmp_path):
    """A checkpoint whose greedy replies go on to their limit."""
    path = save_checkpoint(tmp_path) / "model.safetensors"
    weights = load_file(path)
    weights["lm_head.weight"][:3] = 0
    save_file(weights, path, {"format": "pt"})
    return tmp_path


def fail_above(monkeypatch, most, error, times=10**9):
    """After loading, passes of more than `most` tokens fail with their first layer cached."""
    attend, reserve, left = TreeAttention.__call__, PackedEngine.reserve, iter(range(times))

    def failing(self, query, *others):
        if self.layers_done == 1 and len(query) > most and next(left, None) is not None:
            raise error
        return attend(self, query, *others)

    def reserve_then_fail(*arguments):
        reserve(*arguments)
        monkeypatch.setattr(TreeAttention, "__call__", failing)

    monkeypatch.setattr(PackedEngine, "reserve", reserve_then_fail)


def test_each_distinct_prefix_is_computed_once(checkpoint, passes):
    requests = [ask(PREAMBLE + end, max_tokens=1) for end in ("who", "who wrote", "Nile", "who")]
    prompts = [Reference(checkpoint()).prompt(request.messages) for request in requests]
    run_all(open_folder(checkpoint()), requests, requests)
    assert sum(passes) == len({tuple(p[: end + 1]) for p in prompts for end in range(len(p))})


@pytest.mark.parametrize("family", ["qwen3.5", "granite-hybrid", "lfm2"])
def test_a_hybrid_goes_back_only_once_for_each_place_where_prompts_part(checkpoint, passes, family):
    requests = [ask(PREAMBLE + end, max_tokens=1) for end in ("who", "Nile", "river", "year")]
    prompts = [Reference(checkpoint(family)).prompt(request.messages) for request in requests]
    distinct = len({tuple(p[: end + 1]) for p in prompts for end in range(len(p))})
    run_all(open_folder(checkpoint(family)), requests[:2], requests[2:3], requests[3:], requests)
    assert sum(passes) == distinct

    passes.clear()
    run_all(open_folder(checkpoint(family)), *([request] for request in requests))
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len({*tokens}) > 1)
    assert sum(passes) == distinct + shared


def test_a_cache_too_small_for_a_hybrids_states_names_the_setting(checkpoint):
    (error,) = run_all(open_folder(checkpoint("qwen3.5"), cache_gb=1e-5), [ask("who")])
    assert "recurrent states need over" in str(error)


def test_a_score_computes_only_its_continuation_after_a_reply(checkpoint, passes):
    request = ask(PREAMBLE, max_tokens=1)
    score = ScoreRequest(request.messages, "river Nile")
    reply, scores = run_all(open_folder(checkpoint()), [request], [score])
    assert sum(passes) == reply.prompt_tokens + len(scores) - 1


def test_no_pass_is_larger_than_step_tokens(checkpoint, passes):
    run_all(open_folder(checkpoint(), step_tokens=10), [ask(f"{n} {PREAMBLE}") for n in range(20)])
    assert max(passes) == 10


def test_the_plain_engine_computes_a_shared_start_once(checkpoint, passes):
    requests = [ask(PREAMBLE + end, max_tokens=1) for end in ("who", "river", "Nile", "year")]
    replies = run_all(open_folder(checkpoint("bloom")), requests, requests)
    assert replies[0].prompt_tokens < sum(passes) < 3 * replies[0].prompt_tokens


@pytest.mark.parametrize("engine", ["auto", "plain"])
@pytest.mark.parametrize(
    ("family", "limit"), [("mpt", "max_seq_len"), ("llama", "max_position_embeddings")]
)
def test_going_past_the_context_fails_that_call_alone(tmp_path, family, limit, engine):
    model = open_folder(save_checkpoint(tmp_path, family, **{limit: 40}), engine=engine)
    fills_it = ask("?" * 32, max_tokens=1)
    too_long, full, overrun, score = run_all(
        model,
        [ask("?" * 33), fills_it, ask("?" * 32), ScoreRequest(fills_it.messages, "river Nile")],
    )
    assert full.prompt_tokens == 40
    for error in (too_long, overrun, score):
        assert isinstance(error, CallError)
        assert "context of 40" in str(error)


def test_a_prompt_larger_than_the_cache_names_the_setting(checkpoint):
    long, short = run_all(open_folder(checkpoint(), cache_gb=2e-5), [ask(PREAMBLE), ask("who")])
    assert isinstance(long, CallError)
    assert "cache_gb" in str(long)
    assert isinstance(short, Reply)


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_an_overflow_in_float16_is_an_error_and_no_answer(tmp_path, engine):
    path = save_checkpoint(tmp_path) / "model.safetensors"
    weights = load_file(path)
    weights["model.layers.0.mlp.down_proj.weight"] *= 1e5
    save_file(weights, path, {"format": "pt"})
    [error] = run_all(open_folder(tmp_path, dtype="float16", engine=engine), [ask("who")])
    assert isinstance(error, CallError)
    assert "not finite" in str(error)


@pytest.mark.parametrize(("period", "length"), [(1, 106), (32, 106), (33, 500)])
def test_a_reply_that_loops_is_cut_off(period, length):
    job, tokens = Job([[0]], 500), chain(range(100, 110), cycle(range(period)))
    while not job.has_ended:
        job.take(next(tokens), -1.0)
    assert (len(job.tokens), job.has_stopped, job.error) == (length, False, None)


def test_an_overflow_in_one_call_does_not_fail_later_ones(tmp_path):
    path = save_checkpoint(tmp_path) / "model.safetensors"
    weights = load_file(path)
    weights["model.embed_tokens.weight"][Reference(tmp_path).tokenizer.encode("?")] = torch.inf
    save_file(weights, path, {"format": "pt"})
    engine = PackedEngine(Reference(tmp_path).network)
    first, second = (
        Job([Reference(tmp_path).prompt(ask(text).messages)], 1) for text in ("who?", "who")
    )
    with torch.inference_mode():
        for job in (first, second):
            engine.step([job], 64, meanwhile=lambda: None)
    assert "not finite" in str(first.error)
    assert second.tokens


def test_weights_that_a_cpu_lays_out_wrongly_stop_the_run(checkpoint, monkeypatch):
    def spoil(network):
        network.lm_head.weight.data *= 1.01

    monkeypatch.setattr("pkgx.models.local.engine.choice.pack_linear_layers", spoil)
    [error] = run_all(open_folder(checkpoint()), [ask("who")])
    assert isinstance(error, RunError)
    assert "engine: plain" in str(error)


def test_out_of_memory_shrinks_the_batch_and_changes_no_reply(checkpoint, monkeypatch, caplog):
    requests = [ask(f"{PREAMBLE}{n}") for n in range(5)]
    expected = run_all(open_folder(checkpoint()), requests)
    fail_above(monkeypatch, 20, torch.OutOfMemoryError())
    replies = run_all(open_folder(checkpoint()), requests)
    assert "going on with 16 tokens a step" in caplog.text
    for reply, other in zip(replies, expected, strict=True):
        assert reply.text == other.text
        assert torch.allclose(torch.tensor(reply.tokens), torch.tensor(other.tokens), atol=1e-4)


def test_the_step_grows_back_after_memory_ran_out_once(checkpoint, monkeypatch, passes):
    fail_above(monkeypatch, 0, torch.OutOfMemoryError(), times=1)
    run_all(open_folder(checkpoint(), step_tokens=32), [ask(f"{n} {PREAMBLE}") for n in range(8)])
    assert passes[:3] == [32, 16, 16]
    assert 32 in passes[3:]


def test_a_step_that_is_always_too_large_is_seldom_tried_again():
    budget, failures = StepBudget(1024), 0
    for _ in range(10_000):
        if budget.tokens > 512:
            budget.shrink()
            failures += 1
        else:
            budget.count_step()
    assert 1 < failures < 8
    assert budget.tokens == 512


def test_out_of_memory_at_one_token_stops_the_run(checkpoint, monkeypatch):
    fail_above(monkeypatch, 0, torch.OutOfMemoryError())
    errors = run_all(open_folder(checkpoint()), [ask("who"), ask("Nile")], [ask("year")])
    assert [type(error) for error in errors] == [RunError] * 3


def test_an_unexpected_failure_reaches_the_caller(checkpoint, monkeypatch):
    fail_above(monkeypatch, 0, bug := ZeroDivisionError())
    assert run_all(open_folder(checkpoint()), [ask("who")]) == [bug]


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_a_short_reply_does_not_wait_for_a_long_one_which_can_be_cancelled(never_stops, engine):
    async def scenario(model):
        long = asyncio.create_task(model.generate(ENDLESS))
        await model.generate(ask("Nile", max_tokens=1))
        assert not long.done()
        long.cancel()
        assert isinstance(await model.generate(ask("year")), Reply)
        await model.aclose()

    asyncio.run(scenario(open_folder(never_stops, engine=engine)))


def test_closing_cancels_open_calls_and_ends_the_thread(never_stops):
    async def scenario(model):
        long = asyncio.create_task(model.generate(ENDLESS))
        await model.generate(ask("Nile", max_tokens=1))
        await model.aclose()
        with pytest.raises(asyncio.CancelledError):
            await long

    before = set(threading.enumerate())
    asyncio.run(scenario(open_folder(never_stops)))
    assert "pkgx-model" not in {thread.name for thread in set(threading.enumerate()) - before}


def test_a_closed_model_loads_again_in_another_event_loop(checkpoint):
    model = open_folder(checkpoint())
    assert run_all(model, [ask("who")]) == run_all(model, [ask("who")])
