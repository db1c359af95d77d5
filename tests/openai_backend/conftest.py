import asyncio
import os

import pytest
from loopback import Server

from pkgx.core.records import Message
from pkgx.models.openai import model
from pkgx.models.openai.model import OpenAIModel
from pkgx.models.openai.settings import OpenAISettings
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
        backend = OpenAIModel(OpenAISettings(name="openai/test", **settings))
        request = Request(messages, temperature=0.3, max_tokens=8, seed=7, **request)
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
