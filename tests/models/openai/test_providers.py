"""A run decodes as its manifest says, or the manifest says what could not be set.

The providers are mocks, written from their documentation and from reports of their errors.
"""

import json

import pytest
from loopback import Response, chat, error

import pkgx
from pkgx.core.errors import InputError, RunError

NEUTRAL = "frequency_penalty, min_p, presence_penalty, repeat_penalty, repetition_penalty, top_k"


def recorded(tmp_path):
    """What the manifest lists, and the report."""
    out = pkgx.run(out=tmp_path / "run")
    probed = json.loads((out / "manifest.json").read_text())["stages"]["probe"]
    return probed["unset"].get("subject", []), (out / "report" / "summary.md").read_text()


def as_openrouter(lacks=()):
    def respond(call):
        if call.body.get("provider", {}).get("require_parameters") and call.body.keys() & lacks:
            return error(404, "No endpoints found that can handle the requested parameters.")
        text = "Lima" if call.body.get("provider") else "Cusco"
        return Response(chat(text).body | {"id": "gen-123", "provider": "Somebody"})

    return respond


def as_anthropic(call):
    if "temperature" in call.body:
        return error(400, "`temperature` is deprecated for this model.")
    return Response(chat("Lima", entries=[]).body | {"id": "msg_01"})


def as_gemini(call):
    if unknown := [key for key in ("seed", "top_k", "frequency_penalty") if key in call.body]:
        said = "\n".join(f'Unknown name "{key}": Cannot find field.' for key in unknown)
        return Response([{"error": {"code": 400, "message": said}}], 400)
    if any("tool_calls" in turn for turn in call.body["messages"]):
        return Response(
            [{"error": {"message": "Function call is missing a thought_signature"}}], 400
        )
    return chat("Lima", entries=[])


def test_a_server_that_takes_everything_leaves_nothing_to_record(probe, tmp_path):
    probe()
    unset, summary = recorded(tmp_path)
    assert unset == []
    assert "temperature 0.3, seed" in summary


def test_no_reply_is_used_that_openrouter_might_have_sampled_otherwise(server, probe, tmp_path):
    server.respond = as_openrouter()
    (round,) = probe("model.concurrency=4")
    assert round["answers"][0]["reply"] == "Lima"
    assert recorded(tmp_path)[0] == []


def test_openrouter_keeps_a_users_choice_of_provider(server, ask):
    server.respond = as_openrouter()
    ask(extra={"provider": {"order": ["Somebody"]}})
    assert server.calls[-1].body["provider"] == {"require_parameters": True, "order": ["Somebody"]}


def test_a_parameter_that_no_provider_has_stops_the_run(server, ask):
    server.respond = as_openrouter(lacks={"temperature"})
    with pytest.raises(InputError, match="no provider of openai/test takes every parameter"):
        ask()
    assert ask(extra={"temperature": None}).unset == ("temperature",)
    lax = ask(extra={"provider": {"require_parameters": False}})
    assert {"temperature", "seed", "top_k"} < set(lax.unset)


def test_what_claude_refuses_or_ignores_is_recorded_from_the_cache_too(server, probe, tmp_path):
    server.respond = as_anthropic
    with pytest.raises(InputError, match=r"extra: \{temperature: null\}"):
        probe()
    probe("model.extra={temperature: null}")
    server.respond = lambda call: error(400)
    (tmp_path / "run" / "probes.jsonl").unlink()
    unset, summary = recorded(tmp_path)
    assert set(unset) == {"temperature", "seed", *NEUTRAL.split(", ")}
    line = (
        f"the server's own temperature, the server's own seed; also left to the server: {NEUTRAL}"
    )
    assert line in summary.replace("\\", "")


def test_claude_is_not_said_to_reason_when_it_was_never_told_to(server, ask):
    server.respond, extra = as_anthropic, {"temperature": None}
    with pytest.raises(InputError, match="Anthropic ignores"):
        ask(thinking=True, extra=extra)
    assert ask(thinking=True, extra=extra | {"thinking": {"type": "enabled"}}).text == "Lima"


def test_one_stop_names_all_that_gemini_refuses(server, probe, tmp_path):
    server.respond, nulls = as_gemini, "{seed: null, top_k: null, frequency_penalty: null}"
    with pytest.raises(InputError, match=f"extra: {nulls}"):
        probe()
    probe(f"model.extra={nulls}")
    assert recorded(tmp_path)[0] == ["frequency_penalty", "seed", "top_k"]


def test_a_refused_tool_call_stops_the_run_with_the_servers_words(server, probe):
    server.respond = as_gemini
    extra = "model.extra={seed: null, top_k: null, frequency_penalty: null}"
    tool = "contexts.found={place: tool, passages: [distractor]}", "probe.contexts=[found]"
    with pytest.raises(RunError, match="thought_signature"):
        probe(extra, *tool, "probe.repeats=4", "probe.controls=[]")


def test_a_reply_that_hidden_reasoning_used_up_is_no_answer(server, probe):
    server.respond = lambda call: chat(None, finish="length")
    (round,) = probe()
    assert "empty" in round["error"]
