"""The whole pipeline through the real SDK and real servers, against the same weights in `hf/`."""

import asyncio
import json
import shutil
from functools import cache

import pytest
import torch
from helpers import lines
from real_servers import WEIGHTS, llama_server, needs, ollama, write_gguf

import pkgx
from pkgx.core.errors import InputError
from pkgx.core.records import Message
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.protocol import CallError, Request

FACTS = """subject,relation,object
France,capital,Paris
Japan,capital,Tokyo
Egypt,capital,Cairo
Paris,river,Seine
Cairo,river,Nile
"""
TINY = {
    "chains": {"counts": {"2-hop": 2}},
    "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
    "probe": {"temperature": 0, "max_tokens": 12, "controls": ["none"], "belief_shift": False},
    "judge": "rules",
    "max_error_rate": 0.5,  # so small a model often runs on until it is cut off
}
ONE_BY_ONE = {"concurrency": 1, "retries": 0}


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    path = write_gguf(tmp_path_factory.mktemp("gguf") / "smollm2.gguf")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def llama_url(gguf):
    with llama_server(gguf) as url:
        yield url


@pytest.fixture(scope="module")
def ollama_url(gguf, tmp_path_factory):
    models = {"as-shipped": {}, "plain": {"repeat_penalty": 1, "top_k": 0, "num_ctx": 512}}
    with ollama(gguf, home := tmp_path_factory.mktemp("ollama"), models) as url:
        yield url
    shutil.rmtree(home)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a run of the model with these settings. Each is made once."""

    @cache
    def run(stage="score", **model):
        folder = tmp_path_factory.mktemp("run")
        (folder / "facts.csv").write_text(FACTS)
        config = TINY | {"model": model, "graph": {"facts": "facts.csv", "screen": False}}
        (folder / "config.yaml").write_text(json.dumps(config))
        return pkgx.run(folder / "config.yaml", out=folder / "out", stage=stage)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield run
    torch.set_num_threads(threads)


def assert_agreement(served, local):
    ours, theirs = (
        [answer for one in lines(folder / "probes.jsonl") for answer in one["answers"]]
        for folder in (served, local)
    )
    assert [one["reply"].strip() for one in ours] == [one["reply"].strip() for one in theirs]
    differences = [
        abs(a["confidence"] - b["confidence"])
        for a, b in zip(ours, theirs, strict=True)
        if b.get("confidence") is not None
    ]
    print(f"\n{len(ours)} equal replies; confidences at most {max(differences):.5f} apart")
    assert len(differences) >= 8
    assert max(differences) <= 0.02


@needs("llama-server")
@pytest.mark.parametrize(("api", "prompt_format"), [("chat", "template"), ("completions", "plain")])
def test_llama_server_agrees_with_the_local_backend(run, llama_url, api, prompt_format):
    served = run(name="openai/smollm2", base_url=llama_url, api=api, **ONE_BY_ONE)
    assert_agreement(served, run(name=f"hf/{WEIGHTS}", device="cpu", prompt_format=prompt_format))


@needs("ollama")
def test_ollama_agrees_with_the_local_backend(run, ollama_url, caplog):
    served = run("report", name="openai/plain", base_url=ollama_url, **ONE_BY_ONE)
    assert "Ollama" not in caplog.text
    assert (served / "report" / "index.html").exists()
    assert_agreement(served, run(name=f"hf/{WEIGHTS}", device="cpu", prompt_format="template"))


@needs("ollama")
def test_a_prompt_that_ollama_cuts_is_an_error_and_one_that_just_fits_is_not(ollama_url):
    async def ask(reference_words, question_words):
        model = OpenAIBackend(name="openai/plain", base_url=ollama_url, **ONE_BY_ONE).open()
        messages = (
            Message("system", "Be brief."),
            Message("user", "Reference:" + " word" * reference_words),
            Message("assistant", "Noted."),
            Message("user", "Say hello." + " word" * question_words),
        )
        try:
            return await model.generate(Request(messages, 0, max_tokens=2, seed=0))
        finally:
            await model.aclose()

    assert 480 < asyncio.run(ask(460, 0)).prompt_tokens < 512
    for lengths in ((600, 0), (0, 600)):
        with pytest.raises(CallError, match="num_ctx"):
            asyncio.run(ask(*lengths))


@needs("ollama")
def test_ollamas_default_penalty_stops_the_run(run, ollama_url):
    with pytest.raises(InputError, match=r"repeat penalty of 1\.1"):
        run(name="openai/as-shipped", base_url=ollama_url, **ONE_BY_ONE)
