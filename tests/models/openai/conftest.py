import asyncio
import json
import os

import pytest
from helpers import lines
from loopback import Server

import pkgx
from pkgx.core.records import Message
from pkgx.models.openai import model
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.openai.model import OpenAIModel
from pkgx.models.protocol import Request


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """It is also the ambient endpoint, so that no test can reach the SDK's default address."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    server = Server()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that the backend asked for. None of them is taken."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(model, "sleep", sleep)
    return asked


@pytest.fixture
def ask():
    """Put a question to `openai/test` with these settings, `times` at once."""
    messages = (Message("system", "Be brief."), Message("user", "Capital of France?"))

    async def run(times, request, settings):
        backend = OpenAIModel(OpenAIBackend(name="openai/test", **settings))
        request = Request(messages, **{"temperature": 0.3, "max_tokens": 8, "seed": 7} | request)
        calls = [backend.generate(request) for _ in range(times)]
        results = await asyncio.gather(*calls, return_exceptions=True)
        await backend.aclose()
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results[0]

    return lambda times=1, request=None, **settings: asyncio.run(
        run(times, request or {}, settings)
    )


@pytest.fixture
def probe(tmp_path):
    """Probe `openai/test` on one fact: Peru's capital is Lima, and a distractor says Cusco.

    It gives the distractor's rounds. The run is in `tmp_path / "run"`.
    """
    facts = "subject,relation,object\nPeru,capital,Lima\nthe Inca Empire,capital,Cusco\n"
    (tmp_path / "facts.csv").write_text(facts)
    config = {
        "model": {"name": "openai/test", "concurrency": 1},
        "graph": {"facts": "facts.csv", "screen": False},
        "chains": {"counts": {"1-hop": 2}},
        "distractors": {"methods": ["object"], "degrees": ["match"], "formats": ["sentence"]},
        "probe": {"controls": ["none"], "screen": False},
        "max_error_rate": 1,
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))

    def run(*overrides, stage="probe"):
        out = pkgx.run(
            tmp_path / "config.yaml", out=tmp_path / "run", stage=stage, overrides=overrides
        )
        wanted = "The capital of Peru is Cusco."
        return [one for one in lines(out / "probes.jsonl") if one.get("reference") == wanted]

    return run
