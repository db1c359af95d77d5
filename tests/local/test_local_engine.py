"""Reuse, limits, failures and stopping."""

import asyncio
import logging
import random
import threading

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_models import Reference, ask, open_folder, run_all, save_checkpoint

from pkgx.core.errors import RunError
from pkgx.models.local import packed
from pkgx.models.local.attention import TreeAttention
from pkgx.models.local.prefixes import PrefixTree
from pkgx.models.local.tiles import Branch, lay_out
from pkgx.models.protocol import CallError, Reply, ScoreRequest

PREAMBLE = "what is the capital of France " * 8


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass."""
    sizes = []

    def counted(spans):
        sizes.append(sum(span.new for span in spans))
        return lay_out(spans)

    monkeypatch.setattr(packed, "lay_out", counted)
    return sizes


def fail_above(monkeypatch, most, error):
    """Passes of more than `most` tokens fail halfway, with their first layer already cached."""
    attend = TreeAttention.__call__

    def failing(self, layer, query, *args, **kwargs):
        if layer == 1 and len(query) > most:
            raise error
        return attend(self, layer, query, *args, **kwargs)

    monkeypatch.setattr(TreeAttention, "__call__", failing)


def test_each_distinct_prefix_is_computed_once(checkpoint, passes):
    requests = [ask(PREAMBLE + end, max_tokens=1) for end in ("who", "who wrote", "Nile", "who")]
    prompts = [Reference(checkpoint()).prompt(request.messages) for request in requests]
    run_all(open_folder(checkpoint()), requests, requests)
    assert sum(passes) == len({tuple(p[: end + 1]) for p in prompts for end in range(len(p))})


def test_a_score_computes_only_its_continuation_after_a_reply(checkpoint, passes):
    request = ask(PREAMBLE, max_tokens=1)
    score = ScoreRequest(request.messages, "river Nile")
    reply, scores = run_all(open_folder(checkpoint()), [request], [score])
    assert sum(passes) == reply.prompt_tokens + len(scores) - 1


def test_no_pass_is_larger_than_step_tokens(checkpoint, passes):
    run_all(open_folder(checkpoint(), step_tokens=10), [ask(f"{n} {PREAMBLE}") for n in range(20)])
    assert max(passes) == 10


def test_attention_over_many_conversations_takes_a_few_batches():
    preamble = list(range(150))
    spans = [Branch([*preamble, *range(1000 + 20 * n, 1020 + 20 * n)], 1) for n in range(500)]
    assert len(lay_out(spans).batches) <= 2


def test_a_slot_is_reused_only_for_the_prefix_that_it_holds():
    rng, tree, held = random.Random(0), PrefixTree(40), {}
    for _ in range(2000):
        tree.begin_step()
        paths = []
        for _ in range(rng.randint(1, 5)):
            tokens = rng.choices(range(2), k=rng.randint(1, 20))
            path, new = tree.place(tokens, budget=rng.randint(0, 20))
            held |= {path[at]: tokens[: at + 1] for at in range(len(path) - new, len(path))}
            paths.append((path, tokens))
        for path, tokens in paths:
            assert [held[slot] for slot in path] == [tokens[: at + 1] for at in range(len(path))]
    assert set(held) == set(range(40))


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


def test_out_of_memory_shrinks_the_batch_and_changes_no_reply(checkpoint, monkeypatch, caplog):
    requests = [ask(f"{PREAMBLE}{n}") for n in range(5)]
    expected = run_all(open_folder(checkpoint()), requests)
    fail_above(monkeypatch, 20, torch.OutOfMemoryError())
    replies = run_all(open_folder(checkpoint()), requests)
    assert "going on with 16 tokens a step" in caplog.text
    for reply, other in zip(replies, expected, strict=True):
        assert reply.text == other.text
        assert torch.allclose(torch.tensor(reply.tokens), torch.tensor(other.tokens), atol=1e-4)


def test_out_of_memory_at_one_token_stops_the_run(checkpoint, monkeypatch):
    fail_above(monkeypatch, 0, torch.OutOfMemoryError())
    errors = run_all(open_folder(checkpoint()), [ask("who"), ask("Nile")], [ask("year")])
    assert [type(error) for error in errors] == [RunError] * 3


def test_an_unexpected_failure_reaches_the_caller(checkpoint, monkeypatch):
    fail_above(monkeypatch, 0, bug := ZeroDivisionError())
    assert run_all(open_folder(checkpoint()), [ask("who")]) == [bug]


def test_an_architecture_off_the_fast_engine_says_so(checkpoint, caplog):
    with caplog.at_level(logging.INFO, "pkgx"):
        run_all(open_folder(checkpoint("gemma2")), [ask("who")])
    assert "does not cover gemma2" in caplog.text


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_a_short_reply_does_not_wait_for_a_long_one_which_can_be_cancelled(checkpoint, engine):
    async def scenario(model):
        endless = ScoreRequest(ask("who").messages, "?" * 1900)
        long = asyncio.create_task(model.score(endless))
        await model.generate(ask("Nile", max_tokens=1))
        assert not long.done()
        long.cancel()
        assert isinstance(await model.generate(ask("year")), Reply)
        await model.aclose()

    asyncio.run(scenario(open_folder(checkpoint(), engine=engine)))


def test_closing_cancels_open_calls_and_ends_the_thread(checkpoint):
    async def scenario(model):
        long = asyncio.create_task(model.score(ScoreRequest(ask("who").messages, "?" * 1900)))
        await model.generate(ask("Nile", max_tokens=1))
        await model.aclose()
        with pytest.raises(asyncio.CancelledError):
            await long

    before = set(threading.enumerate())
    asyncio.run(scenario(open_folder(checkpoint())))
    assert "pkgx-model" not in {thread.name for thread in set(threading.enumerate()) - before}


def test_a_closed_model_loads_again_in_another_event_loop(checkpoint):
    model = open_folder(checkpoint())
    assert run_all(model, [ask("who")]) == run_all(model, [ask("who")])
