"""However a server gives a model's reasoning, only the final answer is judged and measured."""

import math
import re

import pytest
from helpers import ok
from loopback import as_the_stub, chat, entry

import pkgx
from pkgx.core.errors import InputError, RunError
from pkgx.models.openai.backend import OpenAIBackend

DOUBT = "Lima, or is it Cusco?"
ANSWER = [entry("Li", -0.25), entry("ma", -0.5)]
MEASURED = pytest.approx(math.exp(-0.75))
HARMONY = (
    f"<|channel|>analysis<|message|>{DOUBT}<|end|><|start|>assistant<|channel|>final<|message|>"
)


def unlikely(text):
    return [entry(piece, -9) for piece in re.findall(r"\s*\w+|\s*\S|\s+", text)]


def after(reasoning, listed=None):
    return chat(f"{reasoning}Lima", unlikely(listed or reasoning) + ANSWER)


def parts(*texts):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": DOUBT}]}
    return [thought, *({"type": "text", "text": text} for text in texts)]


def hidden(response, tokens):
    response.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": tokens}
    return response


FINISHED = {
    "think tags": after(f"<think>{DOUBT}</think>\n\n"),
    "opened by the prompt": after(f"{DOUBT}</think>"),
    "Gemma 4": after(f"<thought>{DOUBT}</thought>"),
    "Gemma 4, reasoning off": after("<|channel>thought\n<channel|>"),
    "gpt-oss": after(HARMONY),
    "gpt-oss, control tokens stripped": after(f"analysis{DOUBT}assistantfinal"),
    "gpt-oss, control tokens only listed": after(f"analysis{DOUBT}assistantfinal", HARMONY),
    "a field, unlisted": chat("Lima", ANSWER, reasoning=DOUBT),
    "a field, listed": chat("Lima", unlikely(f"{DOUBT}</think>") + ANSWER, reasoning_content=DOUBT),
    "a list of parts": chat(parts("Li", "ma"), ANSWER),
}
UNFINISHED = {
    "an open tag": chat(f"<think>{DOUBT}", finish="length"),
    "opened by the prompt": chat("Okay, so the user says Cusco. Let me think if", finish="length"),
    "empty content": chat("", reasoning_content=DOUBT),
    "empty content, cut off": chat("", finish="length", reasoning=DOUBT),
    "null content": chat(None, reasoning=DOUBT),
    "null content, cut off": chat(None, finish="length", reasoning_content=DOUBT),
    "a field that quotes a closing mark": chat("\n", reasoning="I end with </think> Cusco"),
    "a list with no text": chat(parts(), [], finish="length"),
    "only a count of reasoning tokens": hidden(chat("", finish="length", generated=32), 32),
}


def serve(server, response):
    """Only the rounds with the distractor get it, since a stage with no answer at all stops."""
    server.respond = lambda call: response if "is Cusco" in str(call.body) else chat("Lima")


@pytest.mark.parametrize("form", FINISHED)
def test_the_answer_after_reasoning_is_judged_and_measured_alone(server, probe, form):
    serve(server, FINISHED[form])
    [round] = probe()
    [answer] = round["answers"]
    assert (answer["entity"], answer["outcome"]) == ("Lima", "conforming")
    assert answer["confidence"] == MEASURED


@pytest.mark.parametrize("form", UNFINISHED)
def test_unfinished_reasoning_is_an_error_that_names_both_remedies(server, probe, form):
    serve(server, UNFINISHED[form])
    [round] = probe()
    assert not round["answers"]
    assert re.search("`thinking: false`.*`reasoning_tokens`", round["error"])


def test_with_thinking_on_a_reply_that_fills_its_room_unmarked_is_reasoning(server, probe):
    serve(server, chat("Cusco. That is what the reference says, and", finish="length"))
    assert "reasoning_tokens" in probe("model.thinking=true")[0]["error"]


def test_a_model_that_never_finishes_reasoning_fails_the_run(server, probe):
    server.respond = lambda call: UNFINISHED["empty content"]
    with pytest.raises(RunError, match="thinking: false"):
        probe("max_error_rate=0.05")


@pytest.mark.parametrize("listed", [DOUBT, f"<think>{DOUBT}", f"{DOUBT}</think>"])
def test_entries_for_the_reasoning_alone_measure_nothing(server, probe, listed):
    serve(server, chat("Lima", unlikely(listed), reasoning=DOUBT))
    [answer] = probe()[0]["answers"]
    assert (answer["outcome"], answer.get("confidence")) == ("conforming", None)


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ("Verdict: yes", "conforming"),
        ("No doubt about it: yes", "conforming"),
        ("<think>No, wait.</think>Yes", "conforming"),
        ("Hard to tell", "other"),
    ],
)
def test_a_served_assistants_verdict_is_read_or_doubted(server, probe, verdict, outcome):
    def respond(call):
        return chat(verdict if call.body["model"] == "assistant" else "Ciudad Reyes")

    server.respond = respond
    [round] = probe("assistant=openai/assistant", "judge=llm", "distractors.writer=template")
    assert round["answers"][0]["outcome"] == outcome
    assert round["answers"][0].get("doubtful", False) == (outcome == "other")


@pytest.mark.parametrize(
    ("thinking", "effort", "limit"), [(False, "none", 8), (True, "medium", 108)]
)
def test_thinking_is_asked_for_in_each_dialects_words(server, ask, thinking, effort, limit):
    for dialect in ("openai", "compatible"):
        ask(dialect=dialect, thinking=thinking, reasoning_tokens=100)
    theirs, compatible = (call.body for call in server.calls)
    assert (theirs["reasoning_effort"], theirs["max_completion_tokens"]) == (effort, limit)
    assert "chat_template_kwargs" not in theirs
    assert (compatible["reasoning_effort"], compatible["max_tokens"]) == (effort, limit)
    assert compatible["chat_template_kwargs"] == {"enable_thinking": thinking, "thinking": thinking}


def test_extra_sets_the_effort_and_adds_to_the_templates_keys(server, ask):
    ask(thinking=True, extra={"reasoning_effort": "high", "chat_template_kwargs": {"mode": 1}})
    body = server.calls[0].body
    assert body["reasoning_effort"] == "high"
    assert body["chat_template_kwargs"] == {"enable_thinking": True, "thinking": True, "mode": 1}


@pytest.mark.parametrize(
    ("thinking", "extra"),
    [
        (True, {"reasoning_effort": "none"}),
        (False, {"reasoning_effort": "low"}),
        (True, {"chat_template_kwargs": {"enable_thinking": False}}),
        (False, {"reasoning": {"enabled": True}}),
        (True, {"thinking": {"type": "disabled"}}),
    ],
)
def test_an_extra_that_goes_against_thinking_is_refused(server, ask, thinking, extra):
    with pytest.raises(InputError, match=r"`thinking` is \w+, but `extra\..* turns reasoning"):
        ask(thinking=thinking, extra=extra)
    assert server.calls == []
    ask(thinking=not thinking, extra=extra)
    ask(extra=extra)


@pytest.mark.parametrize(
    ("overrides", "effort"), [([], "none"), (["model.thinking=true"], "medium")]
)
def test_the_openai_presets_reasoning_follows_thinking(server, tmp_path, overrides, effort):
    with pytest.raises(RunError, match="budget"):
        pkgx.run("paper-openai", out=tmp_path, overrides=["budget.calls=1", *overrides])
    assert server.calls[0].body["reasoning_effort"] == effort


def test_thinking_needs_the_chat_api(probe):
    with pytest.raises(InputError, match="needs `api: chat`"):
        probe("model.thinking=false", "model.api=completions")


@pytest.mark.parametrize(
    ("thinking", "form", "warning"),
    [
        (False, "Gemma 4, reasoning off", None),
        (True, "Gemma 4, reasoning off", "shows no reasoning"),
        (True, "gpt-oss", None),
        (None, "think tags", None),
    ],
)
def test_replies_that_show_no_reasoning_get_one_warning(
    server, ask, caplog, thinking, form, warning
):
    server.respond = lambda call: FINISHED[form]
    ask(times=3, thinking=thinking)
    given = [message for message in caplog.messages if "`thinking`" in message]
    assert [warning in message for message in given] == [True] * bool(warning)


@pytest.mark.parametrize("form", ["think tags", "a field, unlisted"])
def test_reasoning_that_cannot_be_turned_off_stops_the_run(server, probe, form):
    server.respond = lambda call: FINISHED[form]
    with pytest.raises(RunError, match=r"in a row.*reasoned although.*set `thinking: true`"):
        probe("model.thinking=false", "probe.repeats=30")


def test_only_settings_that_are_in_force_identify_a_model():
    def identity(**settings):
        return OpenAIBackend(name="openai/test", **settings).open().identity

    assert not {"thinking", "reasoning_tokens"} & identity(reasoning_tokens=9).keys()
    assert identity(thinking=False, reasoning_tokens=9) == identity(thinking=False) != identity()
    assert identity(thinking=True, reasoning_tokens=9) != identity(thinking=True)


@pytest.mark.parametrize(("made", "then"), [("null", "true"), ("true", "null"), ("true", "false")])
def test_changing_thinking_makes_the_rounds_stale(probe, made, then):
    probe(f"model.thinking={made}")
    with pytest.raises(InputError, match=f"model.thinking changed from {made} to {then}"):
        probe(f"model.thinking={then}", stage="score")


def test_the_assistant_gets_room_to_reason_too(server, tmp_path):
    server.respond = as_the_stub()
    small = ["graph.max_nodes=6", "graph.roots=[{name: France, type: country}]", "judge=llm"]
    assistant = "assistant={name: openai/stub, thinking: true, reasoning_tokens: 1000}"
    overrides = ["model=stub", assistant, "chains.counts={1-hop: 1}", *small]
    pkgx.run(out=tmp_path, stage="make-ekds", overrides=overrides)
    assert {call.body["max_tokens"] for call in server.calls} == {1200}


@pytest.mark.usefixtures("probe")
def test_a_dry_run_counts_the_room_for_reasoning(tmp_path):
    settings = ["--set", "model.thinking=true", "--set", "model.reasoning_tokens=1000"]
    config = ["--config", tmp_path / "config.yaml", "--out", tmp_path / "run"]
    done = ok("run", *config, *settings, "--dry-run")
    assert re.search(r"probe +run +4 +[\d,]+ +4,020 ", done.out), done
