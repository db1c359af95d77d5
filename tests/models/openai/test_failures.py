"""Which failures are retried, which spoil one call, and which stop the run."""

import pytest
from loopback import DROP, HANG, Response, chat, error

from pkgx.core.errors import InputError, RunError
from pkgx.models.protocol import CallError

PASSING = {
    **{str(status): error(status) for status in (408, 423, 424, 425, 498, 499)},
    "429": error(429, code="rate_limit_exceeded"),
    "500": error(500),
    "a proxy's page": Response(b"<html>Bad gateway</html>", 502),
    "a dropped connection": DROP,
    "200 with an error": error(200),
    "200 with no choices": Response({"choices": []}),
    "200 with half a body": Response(b'{"choices": [{"mess'),
    "200 with a list": Response([]),
    "200 with null content": chat(None),
    "200 aborted": chat("Par", finish="abort"),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_failure_is_retried_visibly_with_the_same_request(server, ask, caplog, fault):
    server.script = [PASSING[fault]]
    assert ask().text == "Paris"
    first, second = server.calls
    assert first.body == second.body
    assert "retrying in" in caplog.text


def test_a_silent_server_times_out_and_is_asked_again(server, ask, caplog):
    server.script = [HANG]
    assert ask(timeout=0.5).text == "Paris"
    assert "no reply came within `timeout`" in caplog.text


def test_retries_back_off_and_end_in_an_error_without_the_servers_words(server, ask, waits):
    server.respond = lambda call: error(503, f"busy at {server.url}, request 81f3")
    with pytest.raises(CallError) as raised:
        ask(retries=3)
    assert (str(raised.value), raised.value.transient) == ("the server answered HTTP 503", True)
    assert len(server.calls) == 4
    assert waits[0] < waits[1] < waits[2]


@pytest.mark.parametrize(
    ("headers", "wait"), [({"Retry-After": "150"}, 150), ({"Retry-After-Ms": "2500"}, 2.5)]
)
def test_the_pause_that_a_server_asks_for_is_kept(server, ask, waits, headers, wait):
    server.script = [error(429, headers=headers)]
    ask()
    assert waits == [wait]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401), "refuses access.*OPENAI_API_KEY"),
        (error(403), "refuses access"),
        (error(404, code="model_not_found"), "does not serve openai/test"),
        (error(400, "invalid model ID"), "does not serve openai/test"),
        (error(429, code="insufficient_quota"), "quota"),
        (error(429, type="insufficient_quota"), "quota"),
        (error(402), "quota"),
        (error(429, headers={"Retry-After": "3600"}), "pause of 3600 s"),
        (error(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "pause of"),
    ],
)
def test_a_lasting_failure_stops_the_run_and_the_waiting_calls(server, ask, response, message):
    server.respond = lambda call: response
    with pytest.raises(RunError, match=message):
        ask(times=5, concurrency=1)
    assert len(server.calls) == 1


def test_a_server_that_never_answered_stops_the_run_with_its_address(server, ask):
    server.respond = lambda call: DROP
    with pytest.raises(RunError, match=f"cannot reach {server.url}"):
        ask()


def test_a_connection_lost_later_spoils_only_that_call(server, ask):
    server.script, server.respond = [chat("Paris")], lambda call: DROP
    with pytest.raises(CallError, match="connection"):
        ask(times=2, concurrency=1)


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (error(400, param="temperature"), "thinking: false.*{temperature: null}"),
        (error(403, "You may not request logprobs from this model"), "`logprobs: false`"),
        (error(400, "Unrecognized request argument: top_k"), "`dialect: openai`"),
        (error(400, "Use 'max_completion_tokens'", param="max_tokens"), "`dialect: openai`"),
        (Response({"detail": [{"loc": ["body", "seed"]}]}, 422), "{seed: null}"),
        (error(400, "unknown field `typical`"), "`extra.typical`"),
    ],
)
def test_a_rejected_parameter_names_the_setting_and_is_never_dropped(server, ask, response, advice):
    server.script = [response]
    with pytest.raises(InputError, match=advice):
        ask(extra={"typical": 1})
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(400, code="context_length_exceeded", param="messages"), "context"),
        (error(400, "'max_tokens' is too large: the maximum context length is 2048"), "context"),
        (error(424, "The model's maximum context length is 2048"), "context"),
        (error(400, type="exceed_context_size_error"), "context"),
        (error(400, code="content_filter"), "content filter"),
        (chat("Par", finish="content_filter"), "content filter"),
        (error(400, "something else"), "HTTP 400"),
    ],
)
def test_a_fault_of_one_prompt_spoils_only_that_call(server, ask, response, message):
    server.script = [response]
    with pytest.raises(CallError, match=message) as raised:
        ask(times=2, concurrency=1)
    assert not raised.value.transient
    assert len(server.calls) == 2
