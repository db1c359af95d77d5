"""What is sent, to whom, and with which credentials."""

import asyncio
import logging
import threading
import traceback
from itertools import takewhile

import pytest
from loopback import Response, Server, chat, error

from pkgx.core.errors import InputError, RunError
from pkgx.design.decoders import Mix
from pkgx.models.openai import model
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.openai.model import OpenAIModel
from pkgx.models.protocol import CallError, ContrastPrompt, ScoreRequest, Unsupported

KEY = "abc123-very-secret"


def backend(**settings):
    return OpenAIModel(OpenAIBackend(name="openai/test", **settings))


def test_openai_is_sent_only_what_its_newer_models_take(server, ask):
    ask(dialect="openai")
    [call] = server.calls
    assert call.path == "/v1/chat/completions"
    assert call.body == {
        "model": "test",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Capital of France?"},
        ],
        "temperature": 0.3,
        "top_p": 1,
        "seed": 7,
        "max_completion_tokens": 8,
        "logprobs": True,
        "top_logprobs": 1,
    }


def test_a_compatible_server_is_told_to_use_no_top_k_and_no_penalties(server, ask):
    ask()
    off = {"top_k": -1, "min_p": 0, "top_p": 1, "repetition_penalty": 1, "repeat_penalty": 1}
    assert server.calls[0].body.items() >= (off | {"max_tokens": 8}).items()


@pytest.mark.parametrize(
    ("url", "dialect"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://api.openai.com.example.invalid/v1", "compatible"),
        ("http://localhost:8000/v1", "compatible"),
    ],
)
def test_the_dialect_follows_the_address_and_never_the_name(url, dialect):
    assert backend(base_url=url).identity["dialect"] == dialect  # no call is made


def test_completions_get_a_transcript_and_stop_at_the_end_of_the_line(server, ask):
    server.script = [Response({"choices": [{"text": " Paris", "finish_reason": "stop"}]})]
    assert ask(api="completions").text == " Paris"
    [call] = server.calls
    assert call.path == "/v1/completions"
    assert call.body["prompt"].endswith("User: Capital of France?\nAssistant:")
    assert call.body["stop"] == ["\n"]


def completing(*pieces):
    """A server whose model writes these tokens, as far as the request's `stop` lets it."""

    def respond(call):
        written = list(takewhile(lambda piece: piece not in call.body.get("stop", ()), pieces))
        logprobs = {"tokens": written, "token_logprobs": [-at for at in range(len(written))]}
        finish = "length" if len(written) == len(pieces) else "stop"
        choice = {"text": "".join(written), "finish_reason": finish, "logprobs": logprobs}
        usage = {"prompt_tokens": 20, "completion_tokens": len(written)}
        return Response({"choices": [choice], "usage": usage})

    return respond


@pytest.mark.parametrize("blank", [["\n", "\n"], [" ", "\n"]])
def test_a_completion_that_starts_with_a_line_break_is_read(server, ask, blank):
    server.respond = completing(*blank, "Par", "is", "\n", "User:", " Paris")
    reply = ask(api="completions")
    assert (reply.text, reply.finish, reply.prompt_tokens) == ("Paris", "stop", 40)
    assert reply.tokens == ((0, 3, -2), (3, 5, -3))


def test_the_users_next_turn_is_no_answer(server, ask):
    server.respond = completing("\n", "User:", " Is it Rome?", "\n")
    assert ask(api="completions").text == ""


def test_a_line_after_a_break_can_still_be_cut_off(server, ask):
    server.respond = completing("\n", "Rio", " de")
    assert ask(api="completions").finish == "length"


def test_a_null_extra_leaves_a_parameter_out_and_says_so(server, ask, caplog):
    ask(extra={"temperature": None, "reasoning_effort": "none"}, logprobs=False)
    body = server.calls[0].body
    assert body["reasoning_effort"] == "none"
    assert not {"temperature", "logprobs", "top_logprobs"} & set(body)
    assert "leaves temperature to the server's default" in caplog.text


@pytest.mark.parametrize(
    "extra", [{"temperature": 1}, {"n": 2}, {"stream": True}, {"api_key": "k"}]
)
def test_extra_cannot_override_what_the_run_records(extra):
    with pytest.raises(ValueError, match=next(iter(extra))):
        backend(extra=extra)


@pytest.mark.parametrize(
    "request_", [{"tempered": True}, {"contrast": ContrastPrompt((), Mix.cad())}]
)
def test_what_needs_logits_is_refused_before_any_call(server, ask, request_):
    with pytest.raises(InputError, match="local"):
        ask(request=request_)
    assert not server.calls


def test_scoring_a_continuation_is_unsupported():
    with pytest.raises(Unsupported, match="hf/, vLLM and SGLang"):
        asyncio.run(backend().score(ScoreRequest((), "Paris")))


def test_identity_has_the_endpoint_but_no_key_or_transport_setting(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    identity = backend().identity
    assert identity["base_url"] == server.url
    assert KEY not in str(identity)
    assert backend(concurrency=2, retries=0, base_url=server.url + "/").identity == identity
    assert backend(extra={"top_k": 5}).identity != identity


def test_calls_in_flight_reach_the_concurrency_and_never_pass_it(server, ask):
    together, active, counts = threading.Barrier(3), [], []

    def respond(call):
        active.append(call)
        counts.append(len(active))
        together.wait(timeout=20)
        active.pop()
        return chat("Paris")

    server.respond = respond
    ask(times=12, concurrency=3)
    assert max(counts) == 3


def test_calls_and_retries_are_spaced_by_the_rate_limit(server, ask, waits, monkeypatch):
    monkeypatch.setattr(model, "monotonic", lambda: 100.0)
    monkeypatch.setattr(model, "FIRST_BACKOFF", 0)
    server.script = [error(500)]
    ask(times=3, requests_per_minute=30)
    assert [wait for wait in waits if wait] == [2, 4, 6]


@pytest.fixture
def ambient(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"ambient-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")


@pytest.mark.parametrize("key_env", [None, "THEIR_KEY"])
def test_a_configs_url_gets_nothing_ambient(server, ask, ambient, monkeypatch, key_env):
    monkeypatch.setenv("THEIR_KEY", f"{KEY}\n")
    ask(base_url=server.url, api_key_env=key_env)
    headers = server.calls[0].headers
    assert "ambient" not in str(headers)
    assert (headers["authorization"] == f"Bearer {KEY}") == bool(key_env)


def test_the_environments_url_gets_the_environments_key(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask()
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY"])
def test_a_config_cannot_name_the_openai_key_for_another_host(ambient, name):
    with pytest.raises(InputError, match=f"would send {name} to"):
        backend(base_url="https://example.invalid/v1", api_key_env=name)


def test_a_redirect_is_not_followed(server, ask):
    other = Server()
    server.script = [Response({}, 307, {"Location": other.url})]
    with pytest.raises(RunError, match="redirects"):
        ask()
    other.stop()
    assert not other.calls


@pytest.mark.parametrize(("value", "message"), [("", "is not set"), ("sécret key", "odd")])
def test_a_missing_or_garbled_key_stops_at_the_first_call(server, ask, monkeypatch, value, message):
    monkeypatch.setenv("THEIR_KEY", value)
    backend(api_key_env="THEIR_KEY")  # a dry run needs no key
    with pytest.raises(InputError, match=f"THEIR_KEY .*{message}"):
        ask(api_key_env="THEIR_KEY")
    assert not server.calls


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
def test_a_key_that_the_server_echoes_is_never_shown(server, ask, monkeypatch, caplog, status):
    caplog.set_level(logging.INFO, "pkgx")
    monkeypatch.setenv("THEIR_KEY", KEY)
    server.respond = lambda call: error(status, f"{call.headers['authorization']}, abc123****cret")
    with pytest.raises((RunError, CallError)) as raised:
        ask(base_url=server.url, api_key_env="THEIR_KEY")
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert "Bearer [key], [key]" in shown
    assert "abc123" not in shown


@pytest.mark.parametrize(
    "url", [f"http://me:{KEY}@localhost/v1", f"http://localhost/v1?key={KEY}", "localhost:80/v1"]
)
def test_an_address_with_a_secret_or_no_scheme_is_refused_unquoted(monkeypatch, url):
    with pytest.raises(ValueError, match="base_url"):
        backend(base_url=url)
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    with pytest.raises(InputError, match="OPENAI_BASE_URL") as raised:
        backend()
    assert KEY not in str(raised.value)


def test_a_key_pasted_in_place_of_its_variable_is_refused():
    with pytest.raises(ValueError, match="not the key"):
        backend(api_key_env=KEY)
