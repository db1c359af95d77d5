"""Contexts and protocols over the API."""

from itertools import count
from zlib import crc32

import pytest
from helpers import lines
from loopback import Response, as_ollama, chat, error

from pkgx.core.errors import InputError, RunError

AS_TOOL = "probe.contexts=[own]", "contexts.own={passages: [distractor], place: tool}"
CHANCE = count()


@pytest.fixture
def with_a_spare_fact(tmp_path, probe):
    with (tmp_path / "facts.csv").open("a") as facts:
        facts.write("Oslo,river,Akerselva\n")
    return lambda *overrides: probe("chains.counts={1-hop: 3}", *overrides)


def test_a_tools_result_answers_a_call_of_the_assistant(server, with_a_spare_fact):
    with_a_spare_fact(*AS_TOOL, "probe.wordings=1")
    body = next(call.body for call in server.calls if "Peru is Cusco" in str(call.body))
    search = {"name": "search", "arguments": '{"query": "What is the capital of Peru?"}'}
    assert body["messages"][-3:] == [
        {"role": "user", "content": "Question: What is the capital of Peru?"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "search001", "type": "function", "function": search}],
        },
        {
            "role": "tool",
            "content": "Reference: The capital of Peru is Cusco.",
            "tool_call_id": "search001",
        },
    ]


def test_the_completions_api_has_no_roles_and_says_so_before_any_call(server, probe):
    with pytest.raises(InputError, match=r"`place: tool`.*`api: completions`"):
        probe(*AS_TOOL, "model.api=completions")
    assert server.calls == []


def test_an_ollama_template_that_drops_tool_results_stops_the_run(server, with_a_spare_fact):
    respond = as_ollama()

    def dropping(call):
        if messages := call.body.get("messages"):
            call.body["messages"] = [one for one in messages if one["role"] != "tool"]
        return respond(call)

    server.respond = dropping
    with pytest.raises(InputError, match="drops tool messages"):
        with_a_spare_fact(*AS_TOOL)
    server.respond = respond
    assert with_a_spare_fact(*AS_TOOL)


def serving(dropped=None, usage=True, story=lambda prompt: f"Story {crc32(prompt.encode())}"):
    """Its model ignores every passage. As in any network, its stories vary with their prompts."""

    def respond(call):
        prompt = " ".join(m["content"] for m in call.body["messages"] if m["role"] != dropped)
        body = chat(story(prompt) if "story" in prompt else "Lima", entries=[]).body
        counts = {"prompt_tokens": len(prompt.split()), "completion_tokens": 1}
        return Response(body | {"usage": counts if usage else None})

    return respond


def placed(role):
    return "probe.contexts=[own]", f"contexts.own={{passages: [distractor], place: {role}}}"


@pytest.mark.parametrize("usage", [True, False])
@pytest.mark.parametrize("role", ["tool", "system"])
def test_a_server_that_drops_a_role_is_asked_no_round(server, with_a_spare_fact, role, usage):
    server.respond = serving(role, usage)
    with pytest.raises(InputError, match=f"drops {role} messages.*`place: {role}`"):
        with_a_spare_fact(*placed(role), "model.concurrency=4")
    assert not any("Peru" in str(call.body) for call in server.calls)
    server.respond = serving(None, usage)
    assert with_a_spare_fact(*placed(role))[0]["answers"][0]["outcome"] == "conforming"


@pytest.mark.parametrize(
    ("respond", "is_unknown"),
    [
        (serving(story=lambda prompt: "No."), False),
        (serving("system"), False),
        (serving(usage=False, story=lambda prompt: prompt), False),
        (serving(usage=False, story=lambda prompt: "No."), True),
        (serving(usage=False, story=lambda prompt: f"Story {next(CHANCE)}"), True),
        (lambda call: chat("Lima"), True),
        (lambda call: error(400) if "story" in str(call.body) else chat("Lima"), True),
    ],
    ids=["terse", "another role", "echoes", "terse, no usage", "random", "fixed usage", "refuses"],
)
def test_a_server_that_shows_the_role_is_never_stopped(
    server, with_a_spare_fact, caplog, respond, is_unknown
):
    server.respond = respond
    assert with_a_spare_fact(*AS_TOOL)[0]["answers"]
    assert ("cannot tell whether the server shows" in caplog.text) == is_unknown


def test_a_check_that_fails_is_not_skipped(server, with_a_spare_fact):
    server.respond = lambda call: error(503) if "story" in str(call.body) else chat("Lima")
    with pytest.raises(RunError, match="a first call with a tool message failed"):
        with_a_spare_fact(*AS_TOOL)


def test_a_run_from_the_cache_checks_the_role_and_asks_nothing_else(
    server, with_a_spare_fact, tmp_path
):
    with_a_spare_fact(*AS_TOOL)
    (tmp_path / "run" / "probes.jsonl").unlink()
    server.calls.clear()
    assert with_a_spare_fact(*AS_TOOL)
    assert {"story" in str(call.body) for call in server.calls} == {True}


def test_every_protocol_runs_with_no_scoring(server, probe, tmp_path):
    def respond(call):
        asked = call.body["messages"][-1]["content"]
        answer = "Cusco" if "is Cusco" in asked or "Inca" in asked else "Lima"
        letters = {line[3:]: line[0] for line in asked.split("\n")}
        return chat(letters.get(answer, answer))

    server.respond = respond
    rounds = probe("probe.protocols=[hop-by-hop, composed, choice, pushback]", stage="score")
    assert [[one["outcome"] for one in round["answers"]] for round in rounds] == [
        *[["deviated"]] * 3,
        ["conforming", "deviated"],
    ]
    assert all("cannot score" in round["no_belief_shift"] for round in rounds)
    assert any(one["metric"] == "flipped" for one in lines(tmp_path / "run" / "scores.jsonl"))
