"""Whatever the batch, order or cache, a reply is that of a plain forward pass."""

import random
from dataclasses import replace
from functools import cache, wraps

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_models import (
    CANNOT_RESUME,
    FAST,
    HYBRID,
    OTHERS,
    WORDS,
    Reference,
    ask,
    assert_exact,
    open_folder,
    random_requests,
    run_all,
    save_checkpoint,
)
from transformers import LlamaForCausalLM

from pkgx.core.records import Message
from pkgx.design.decoders import Mix
from pkgx.models.local.engine import attention, choice, packed, tiles
from pkgx.models.local.engine.worker import Worker
from pkgx.models.protocol import CallError, ContrastPrompt, ScoreRequest


@cache
def reference_of(folder):
    """Its replies are remembered, since several tests ask a family the same requests."""
    reference = Reference(folder)
    reference.generate, reference.score = cache(reference.generate), cache(reference.score)
    return reference


def check(folder, seed, **options):
    """Each folder has requests of its own. The seed gives their order, and cuts them in two."""
    requests = random_requests(random.Random(folder.name.rstrip("0123456789")), 24)
    rng = random.Random(seed)
    rng.shuffle(requests)
    cut = rng.randrange(len(requests))
    results = run_all(open_folder(folder, **options), requests[:cut], requests[cut:])
    assert_exact(reference_of(folder), requests, results)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", FAST | HYBRID)
@pytest.mark.parametrize(("seed", "step_tokens"), [(1, 7), (2, 90)])
def test_the_fast_engine_is_exact_at_any_step_size(checkpoint, family, seed, step_tokens):
    check(checkpoint(family), seed, step_tokens=step_tokens)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", FAST)
def test_the_ways_of_a_gpu_are_exact(checkpoint, family, monkeypatch):
    """Attention by products, a trunk wherever one can be, and replies given out a step late."""
    monkeypatch.setattr(
        "pkgx.models.local.model.Worker", lambda load, budget, _: Worker(load, budget, overlap=True)
    )
    monkeypatch.setattr(
        attention,
        "_FUSED_ON_CPU",
        lambda *states, attn_mask, scale: attention._by_products(*states, attn_mask, None),
    )
    monkeypatch.setattr(tiles, "_TRUNK_COST", 0)
    monkeypatch.setattr(tiles, "_TRUNK_LENGTHS", tiles._TRUNK_LENGTHS // 16)
    check(checkpoint(family), seed=3, step_tokens=4096)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", ["llama", "mpt", "mistral-sliding"])
def test_replies_are_exact_in_a_cache_that_keeps_evicting(checkpoint, family):
    floats_a_slot = 2 * 2 * (48 if family == "mpt" else 16) + 48
    check(checkpoint(family), seed=4, cache_gb=420 * 4 * floats_a_slot / 1e9)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("snapshots", [4, 9, 30])
@pytest.mark.parametrize("family", ["qwen3.5", "granite-hybrid", "lfm2"])
def test_a_hybrid_is_exact_with_few_snapshots(checkpoint, family, snapshots, monkeypatch):
    monkeypatch.setattr(packed, "_snapshots_in", lambda *_: snapshots)
    check(checkpoint(family), seed=snapshots, step_tokens=40)


@pytest.mark.parametrize("family", CANNOT_RESUME)
def test_a_layer_that_ignores_its_state_is_found_however_rough_the_trial(
    checkpoint, family, monkeypatch, caplog
):
    monkeypatch.setitem(choice._TOLERANCE, torch.float32, 10)
    check(checkpoint(family), seed=5)
    assert "cannot go on from a stored state" in caplog.text


@pytest.mark.parametrize("family", ["llama", "qwen3.5"])
def test_a_prompt_that_ends_inside_an_earlier_one_is_exact(checkpoint, family):
    short = ask("who wrote Hamlet")
    turns = (Message("assistant", "Paris"), Message("user", "in what year"))
    requests = [replace(short, messages=(*short.messages, *turns)), short]
    results = run_all(open_folder(checkpoint(family)), requests[:1], requests[1:])
    assert_exact(Reference(checkpoint(family)), requests, results)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", ["llama", "mpt", "mistral-sliding", "gpt-oss", "qwen3.5"])
def test_long_prompts_that_share_little_are_exact(checkpoint, family):
    rng = random.Random(0)
    system = Message("system", " ".join(rng.choices(WORDS, k=200)))
    texts = [" ".join(rng.choices(WORDS, k=length)) for length in (90, 300, 700)]
    requests = [replace(ask(text), messages=(system, Message("user", text))) for text in texts]
    results = run_all(open_folder(checkpoint(family), step_tokens=400), requests)
    assert_exact(reference_of(checkpoint(family)), requests, results)


@pytest.mark.parametrize("family", ["llama", "mpt", "mistral-sliding", "gemma2", "lfm2"])
def test_the_plain_engine_is_exact(checkpoint, family):
    check(checkpoint(family), seed=5, engine="plain")


@pytest.mark.parametrize("family", OTHERS)
def test_a_family_that_the_fast_engine_cannot_run_says_so_and_is_exact(checkpoint, family, caplog):
    check(checkpoint(family), seed=5)
    assert "the fast engine cannot run this" in caplog.text
    assert "only the start that prompts share" in caplog.text


def test_the_trial_finds_logits_that_the_fast_engine_would_get_wrong(tmp_path, monkeypatch, caplog):
    forward = LlamaForCausalLM.forward

    @wraps(forward)
    def one_percent_sharper(*arguments, **options):
        output = forward(*arguments, **options)
        output.logits *= 1.01
        return output

    monkeypatch.setattr(LlamaForCausalLM, "forward", one_percent_sharper)
    check(save_checkpoint(tmp_path), seed=5)
    assert "from those of a plain forward pass" in caplog.text


def test_a_model_that_reads_its_padding_is_given_none(checkpoint):
    requests = [ask("who", temperature=1.0), ask("what is the capital of France", temperature=1.0)]
    contrasted = replace(requests[0], contrast=ContrastPrompt(requests[1].messages, Mix.cad()))
    *replies, error = run_all(open_folder(checkpoint("rwkv")), [*requests, contrasted])
    assert_exact(Reference(checkpoint("rwkv")), requests, replies)
    assert isinstance(error, CallError)


def test_a_device_map_is_exact(checkpoint):
    check(checkpoint(), seed=6, device="auto", device_map="auto", dtype="float32")


def test_a_padded_batch_that_fills_the_context_still_finishes_its_short_rows(tmp_path):
    folder = save_checkpoint(tmp_path, "mpt", max_seq_len=40)
    requests = [ask("?" * 31, max_tokens=1), ask("who", max_tokens=12, temperature=1.0)]
    results = run_all(open_folder(folder, engine="plain"), requests)
    assert results[0].prompt_tokens + results[1].completion_tokens > 41
    assert_exact(Reference(folder), requests, results)


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_no_decoding_setting_is_inherited_from_the_checkpoint(tmp_path, engine):
    folder = save_checkpoint(tmp_path)
    inherited = '{"do_sample": true, "top_k": 1, "repetition_penalty": 5.0, "num_beams": 2}'
    (folder / "generation_config.json").write_text(inherited)
    check(folder, seed=7, engine=engine)


def test_context_aware_decoding_at_zero_is_ordinary_decoding(checkpoint):
    plain = ask("who wrote Hamlet", temperature=0.7)
    contrasted = replace(plain, contrast=ContrastPrompt(ask("river Nile").messages, Mix.cad(0)))
    first, second = run_all(open_folder(checkpoint()), [plain], [contrasted])
    assert first == replace(second, contrast_tokens=0)


def test_samples_follow_the_tempered_distribution(checkpoint):
    reference, draws = Reference(checkpoint()), 1500
    requests = [ask("who", temperature=0.7, max_tokens=1, seed=seed) for seed in range(draws)]
    logits = reference.logits(reference.prompt(requests[0].messages))[-1]
    drawn = torch.tensor(
        [r.tokens[0].logprob for r in run_all(open_folder(checkpoint()), requests) if r.tokens]
    )
    raw, chances = logits.log_softmax(-1), (logits / 0.7).softmax(-1)
    for token in set(chances.topk(5).indices.tolist()) - set(reference.stops):
        share, chance = ((drawn - raw[token]).abs() < 1e-4).sum() / draws, chances[token]
        assert abs(share - chance) < 4 * (chance * (1 - chance) / draws) ** 0.5


@pytest.mark.parametrize("family", ["llama", "mpt"])
@pytest.mark.usefixtures("only_fast")
def test_bfloat16_stays_near_float32(checkpoint, family):
    request = ScoreRequest(ask("what is the capital of France").messages, "Paris")
    model = open_folder(checkpoint(family), dtype="bfloat16")
    [scores] = run_all(model, [request])
    assert scores == pytest.approx(Reference(checkpoint(family)).score(request), abs=0.2)


@pytest.mark.parametrize("engine", ["auto", "plain"])
def test_logits_are_not_rounded_to_bfloat16(tmp_path, engine):
    """Rounded, the logits of these two tokens would be equal."""
    path = save_checkpoint(tmp_path) / "model.safetensors"
    first, second = (Reference(tmp_path).tokenizer.encode(text)[0] for text in "AB")
    weights = load_file(path)
    head = weights["lm_head.weight"]
    head[second] = head[first] = 8 * head[first]
    head[first, 0], head[second, 0] = 0, 2**-12
    save_file(weights, path, {"format": "pt"})
    requests = [ScoreRequest(ask("who").messages, text) for text in "AB"]
    one, other = run_all(open_folder(tmp_path, dtype="bfloat16", engine=engine), requests)
    assert 0 < abs(one[0] - other[0]) < 2**-9
