"""On a real GPU, against a plain forward pass on the CPU. scripts/gpu-check.sh runs these."""

import asyncio
import gc
import random

import pytest
import torch
import transformers
from tiny_models import (
    FAST,
    HYBRID,
    OTHERS,
    Reference,
    ask,
    assert_exact,
    make_tokenizer,
    open_folder,
    random_requests,
    run_all,
    with_adapter,
)

import pkgx
from pkgx.models.local.backend import LocalBackend
from pkgx.models.protocol import ScoreRequest
from pkgx.models.reader.model import ReaderModel

pytestmark = [pytest.mark.cuda, pytest.mark.filterwarnings("ignore::UserWarning:peft")]

REQUESTS = random_requests(random.Random(8), 24)
SCORE = ScoreRequest(ask("what is the capital of France").messages, "Paris")


def on_gpu(folder, requests=REQUESTS, **options):
    options = {"device": "cuda", "dtype": "float32", "cache_gb": 0.1} | options
    return run_all(open_folder(folder, **options), requests[:12], requests[12:])


def in_memory(folder, **options):
    copy = Reference(folder)
    return pkgx.from_transformers(copy.network.cuda(), copy.tokenizer, **options)


@pytest.mark.parametrize("family", [*FAST, *OTHERS, *HYBRID])
def test_float32_is_exact(checkpoint, family, caplog):
    assert_exact(Reference(checkpoint(family)), REQUESTS, on_gpu(checkpoint(family)))
    assert ("plain engine" in caplog.text) == (family in OTHERS)


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("family", ["llama", "mpt", "gemma2"])
@pytest.mark.parametrize(("dtype", "error"), [("bfloat16", 0.2), ("float16", 0.03)])
def test_half_precision_stays_near_float32(checkpoint, family, dtype, error):
    [scores] = on_gpu(checkpoint(family), [SCORE], dtype=dtype)
    assert scores == pytest.approx(Reference(checkpoint(family)).score(SCORE), abs=error)


def test_a_gpu_is_used_by_default_in_half_precision(checkpoint):
    model = open_folder(checkpoint(), device="auto")
    [reply] = run_all(model, [ask("who wrote Hamlet")])
    assert model.identity["dtype"] in ("bfloat16", "float16")
    assert reply.completion_tokens


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("engine", ["files", "memory", "single"])
def test_a_users_tf32_changes_no_reply_and_is_left_on(checkpoint, engine):
    torch.set_float32_matmul_precision("high")
    try:
        if engine == "files":
            results = on_gpu(checkpoint())
        else:
            model = in_memory(checkpoint(), engine="plain" if engine == "single" else "auto")
            results = run_all(model.open(), REQUESTS)
        assert torch.get_float32_matmul_precision() == "high"
        assert torch.backends.cuda.matmul.allow_tf32
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_exact(Reference(checkpoint()), REQUESTS, results)


@pytest.mark.usefixtures("only_fast")
def test_replies_are_exact_in_a_cache_that_keeps_evicting(checkpoint):
    cache_gb = 420 * 4 * (2 * 2 * 16 + 48) / 1e9  # 420 slots
    assert_exact(Reference(checkpoint()), REQUESTS, on_gpu(checkpoint(), cache_gb=cache_gb))


def test_layers_that_are_offloaded_to_the_cpu_are_exact(checkpoint):
    limits = {"max_memory": {"0": "240KB", "cpu": "1GB"}}
    results = on_gpu(checkpoint(), device="auto", device_map="auto", loading=limits)
    assert_exact(Reference(checkpoint()), REQUESTS, results)


@pytest.mark.usefixtures("only_fast")
def test_an_adapter_is_exact(checkpoint, tmp_path):
    reference = Reference(checkpoint())
    reference.network = with_adapter(reference.network)
    reference.network.save_pretrained(tmp_path)
    assert_exact(reference, REQUESTS, on_gpu(tmp_path))


def test_the_cache_of_a_network_in_memory_is_given_back(checkpoint):
    model = in_memory(checkpoint())
    run_all(model.open(), [SCORE])  # cuBLAS keeps a workspace from its first product
    gc.collect()
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    run_all(model.open(), [SCORE])
    assert torch.cuda.max_memory_allocated() > before + 2e8
    assert torch.cuda.memory_allocated() < before + 1e8


def test_a_step_that_runs_out_of_memory_is_halved_and_exact(checkpoint, caplog):
    rng = random.Random(0)
    texts = ("".join(rng.choices("?!.,;:", k=500)) for _ in range(64))
    requests = [ask(text, max_tokens=2) for text in texts]
    model = open_folder(checkpoint(), device="cuda", dtype="float32", cache_gb=0.1)

    async def squeezed():
        await model.generate(ask("who"))
        torch.cuda.empty_cache()
        total = torch.cuda.mem_get_info()[1]
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**24) / total)
        try:
            return await asyncio.gather(*map(model.generate, requests))
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
            await model.aclose()

    results = asyncio.run(squeezed())
    assert "out of memory: going on" in caplog.text
    assert_exact(Reference(checkpoint()), requests, results)


@pytest.mark.parametrize("task", ["extractive", "entailment"])
def test_the_judges_reader_reads_as_on_the_cpu(tmp_path, task):
    tokenizer = make_tokenizer(None)
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer.save_pretrained(tmp_path)
    sizes = {"hidden_size": 48, "num_attention_heads": 6, "num_hidden_layers": 2}
    labels = {"id2label": {0: "entailment", 1: "other"}, "initializer_range": 0.2}
    config = transformers.DebertaV2Config(vocab_size=len(tokenizer), **sizes, **labels)
    kinds = {
        "extractive": transformers.DebertaV2ForQuestionAnswering,
        "entailment": transformers.DebertaV2ForSequenceClassification,
    }
    torch.manual_seed(0)
    kinds[task](config).save_pretrained(tmp_path)

    def read(device):
        settings = LocalBackend(name=f"hf/{tmp_path}", device=device, dtype="float32")
        return asyncio.run(ReaderModel(settings, task).read("who wrote Hamlet", "the river Nile"))

    assert read("cuda") == pytest.approx(read("cpu"), abs=0.011)
