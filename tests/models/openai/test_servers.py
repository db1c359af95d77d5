"""What particular servers refuse, and what they do without saying."""

import math

import pytest
from helpers import lines
from loopback import Response, as_ollama, chat, error

from pkgx.core.errors import InputError, RunError
from pkgx.models.openai.model import REFUSALS_IN_A_ROW
from pkgx.models.protocol import CallError

MANY = "probe.repeats=10"


def has_distractor(call):
    return "is Cusco" in str(call.body)


def test_top_k_is_turned_off_in_the_way_that_sglang_takes(server, probe):
    refusal = error(400, "top_k must be -1 (disable) or at least 1, got 0.")
    server.respond = lambda call: chat("Lima") if call.body["top_k"] == -1 else refusal
    assert probe()[0]["answers"][0]["outcome"] == "conforming"


@pytest.mark.parametrize("param", [None, "temperature"])
def test_of_temperature_and_top_p_the_advice_drops_top_p(server, probe, param):
    refusal = error(400, "`temperature` and `top_p` cannot both be specified.", param=param)
    server.respond = lambda call: refusal if "top_p" in call.body else chat("Lima")
    with pytest.raises(InputError, match=r"rejects `top_p`.*`extra: \{top_p: null\}`"):
        probe()
    assert probe("model.extra={top_p: null}")[0]["answers"]


def test_a_parameter_is_blamed_whatever_its_case(server, probe):
    server.respond = lambda call: error(400, "Logprobs is not enabled for this model")
    with pytest.raises(InputError, match=r"Logprobs is not enabled.*`logprobs: false`"):
        probe(MANY)
    assert len(server.calls) == 1


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    "cause",
    ["Your credit balance is too low", "This model has no chat template", "No system role here"],
)
def test_a_refusal_of_every_prompt_stops_the_run_and_is_quoted(server, probe, cause, concurrency):
    def respond(call):
        return error(400, cause) if call.body["messages"][0]["role"] == "system" else chat("Hi")

    server.respond = respond
    with pytest.raises(RunError, match=f"refuses every request.*{cause}"):
        probe(MANY, f"model.concurrency={concurrency}")
    assert len(server.calls) <= REFUSALS_IN_A_ROW + concurrency


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (error(403, "This model requires moderation. Your input was flagged."), "content filter"),
        (error(403, "Forbidden", metadata={"flagged_input": "Peru"}), "content filter"),
        (error(400, "We do not like this prompt"), "HTTP 400"),
    ],
)
def test_refusals_of_one_prompt_are_error_records_however_many(
    server, probe, tmp_path, refusal, message
):
    server.respond = lambda call: refusal if has_distractor(call) else chat("Lima")
    server.script = [refusal] * REFUSALS_IN_A_ROW
    rounds = probe(MANY)
    assert [message in one["error"] for one in rounds] == [True] * 10
    assert sum(bool(one["answers"]) for one in lines(tmp_path / "run" / "probes.jsonl")) >= 17


@pytest.mark.parametrize(
    ("thinking", "limit"), [("null", "`probe.max_tokens`"), ("true", "`reasoning_tokens`")]
)
def test_a_reply_that_does_not_fit_its_limit_names_the_limit(server, probe, thinking, limit):
    refusal = error(400, "Could not finish the message: max_tokens was reached")
    server.respond = lambda call: refusal if has_distractor(call) else chat("Lima")
    assert limit in probe(f"model.thinking={thinking}")[0]["error"]


@pytest.mark.parametrize(
    ("setting", "is_raw"),
    [
        (["probe.temperature=0"], True),
        (["probe.temperature=1"], True),
        (["probe.temperature=0.3"], False),
        (["probe.temperature=1", "probe.top_p=0.9"], False),
        (["probe.temperature=0", "model.extra={temperature: null}"], False),
    ],
)
def test_sglang_gives_a_confidence_only_where_it_is_raw(server, probe, setting, is_raw):
    response = chat("Lima")
    response.body["choices"][0]["matched_stop"] = None
    server.respond = lambda call: response
    [answer] = probe(*setting)[0]["answers"]
    assert answer["confidence"] == (pytest.approx(math.exp(-0.5)) if is_raw else None)
    assert is_raw or "SGLang" in answer["no_confidence"]


@pytest.mark.parametrize(("parameters", "penalty"), [("", "1.1"), ("repeat_penalty  1.05", "1.05")])
def test_ollamas_penalty_stops_the_run_before_any_reply_is_kept(server, probe, parameters, penalty):
    server.respond = as_ollama(parameters)
    with pytest.raises(InputError, match=f"penalty of {penalty}.*PARAMETER repeat_penalty 1`"):
        probe("model.concurrency=4")
    server.respond, server.calls = as_ollama(), []
    probe()
    assert sum(call.path == "/v1/chat/completions" for call in server.calls) == 4


@pytest.mark.parametrize("penalty", [None, 1.1])
def test_a_penalty_that_the_settings_accept_is_no_obstacle(server, ask, penalty):
    server.respond = as_ollama("")
    assert ask(extra={"repeat_penalty": penalty}).text == "Lima"


@pytest.mark.parametrize("answer", [error(404), Response({}), Response(b"<html>")])
def test_an_ollama_that_hides_its_parameters_is_not_trusted(server, ask, answer):
    ollama = as_ollama()
    server.respond = lambda call: answer if call.path.startswith("/api") else ollama(call)
    with pytest.raises(InputError, match="cannot tell which repeat penalty"):
        ask()
    assert ask(extra={"repeat_penalty": None}).text == "Lima"


def test_an_ollama_that_hides_its_context_is_taken_to_have_the_smallest(server, ask):
    ollama, usage = as_ollama(), {"prompt_tokens": 2048, "completion_tokens": 1}
    full = Response(chat("Lima").body | {"system_fingerprint": "fp_ollama", "usage": usage})
    server.script = [full]
    server.respond = lambda call: error(404) if call.path == "/api/ps" else ollama(call)
    with pytest.raises(CallError, match="num_ctx"):
        ask()


def test_ollamas_top_k_is_warned_of_once(server, ask, caplog):
    server.respond = as_ollama("repeat_penalty 1")
    ask(times=3)
    assert caplog.text.count("top_k 40") == 1


def test_ollamas_own_top_k_is_recorded_as_unset(server, ask):
    server.respond = as_ollama("repeat_penalty 1")
    assert ask().unset == ("top_k",)
    server.respond = as_ollama()
    assert ask().unset == ()


def test_ollama_may_not_wrap_a_transcript_in_a_chat_template(server, ask):
    server.respond = as_ollama(template="<|im_start|>user {{ .Prompt }}<|im_end|>")
    with pytest.raises(InputError, match="Set `api: chat`"):
        ask(api="completions")
    server.respond = as_ollama(template="{{ .Prompt }}")
    assert ask(api="completions").text == "Lima"


def test_a_prompt_that_ollama_shortens_is_an_error_until_it_has_room(server, probe):
    server.respond = as_ollama(context=55)
    assert "num_ctx" in probe()[0]["error"]
    server.respond = as_ollama(context=100)
    assert probe()[0]["answers"][0]["outcome"] == "conforming"


def test_a_last_message_that_fills_ollamas_context_is_an_error(server, ask):
    server.respond = as_ollama(context=4)
    with pytest.raises(CallError, match="num_ctx"):
        ask()


def test_other_servers_are_asked_nothing_more(server, ask):
    ask()
    assert [call.path for call in server.calls] == ["/v1/chat/completions"]
