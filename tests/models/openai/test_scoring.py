"""Belief shift from vLLM and SGLang: mocks, written from their source, around a tiny model."""

import asyncio
from unittest.mock import AsyncMock

import pytest
import torch
from helpers import lines
from loopback import Response, chat, entry, error
from tiny_models import CHATML, CUE, TURN, Reference, each, one_fact_config, save_checkpoint

import pkgx
from pkgx.core.errors import RunError
from pkgx.core.records import Message
from pkgx.models.local.model import LocalModel
from pkgx.models.openai.backend import OpenAIBackend
from pkgx.models.openai.scoring import _to_end_of_turn
from pkgx.models.openai.spans import Entry
from pkgx.models.protocol import Reply, ScoreRequest, Unsupported

MESSAGES = (Message("system", "the river"), Message("user", "who wrote Hamlet"))
REQUESTS = [ScoreRequest(MESSAGES, text) for text in ("Paris", "the river Nile", "São 北京")]
EMPTY_REASONING = "<think></think>"
# As Qwen3's does, it shows reasoning only in the last turn.
LIKE_QWEN3 = (
    each(
        "{% if loop.last and m.role == 'assistant' %}<|im_start|>assistant\n"
        f"{EMPTY_REASONING}{{{{ m.content }}}}<|im_end|>\n{{% else %}}{TURN}{{% endif %}}"
    )
    + CUE
    + "{% if add_generation_prompt and enable_thinking is false %}"
    + EMPTY_REASONING
    + "{% endif %}"
)
LIKE_R1 = CHATML + "{% if add_generation_prompt %}<think>{% endif %}"
both = pytest.mark.parametrize("kind", ["vllm", "sglang"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_checkpoint(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def reference(folder):
    return Reference(folder)


@pytest.fixture
def serve(server, reference):
    """`spoil` changes the body of a reply that scores."""
    tokenizer = reference.tokenizer

    def start(kind, template=CHATML, spoil=lambda body: None, says=lambda: chat("Paris")):
        def ids_of(body):
            if "prompt" in body:
                return tokenizer.encode(body["prompt"])
            messages, asks = list(body["messages"]), body.get("add_generation_prompt", True)
            if kind == "sglang":
                messages[-1], asks = messages[-1] | {"role": "user"}, True
            switches = body.get("chat_template_kwargs", {})
            return tokenizer.apply_chat_template(
                messages,
                chat_template=template,
                add_generation_prompt=asks,
                return_dict=False,
                **switches,
            )

        def respond(call):
            if call.path == "/tokenize":
                return Response({"tokens": ids_of(call.body)})
            if not (call.body.get("echo") or "prompt_logprobs" in call.body):
                return says()
            ids = [*call.body["prompt"], 5] if call.body.get("echo") else ids_of(call.body)
            logprobs = [None, *reference.logprobs(ids[:1], ids[1:])]
            texts = [tokenizer.decode([token]) for token in ids]
            if call.body.get("echo"):
                body = {"choices": [{"logprobs": {"tokens": texts, "token_logprobs": logprobs}}]}
            else:
                scored = [
                    logprob and {str(token): {"logprob": logprob, "decoded_token": text}}
                    for token, logprob, text in zip(ids, logprobs, texts, strict=True)
                ]
                body = chat("x").body | {"prompt_token_ids": ids, "prompt_logprobs": scored}
            spoil(body)
            return Response(body)

        server.owner, server.respond = kind, respond

    return start


def scores(requests=REQUESTS, **settings):
    async def run():
        model = OpenAIBackend(name="openai/test", **settings).open()
        try:
            return [await model.score(request) for request in requests]
        finally:
            await model.aclose()

    with torch.inference_mode():
        return asyncio.run(run())


@both
def test_a_score_is_that_of_a_plain_forward_pass(serve, reference, kind):
    serve(kind)
    assert scores() == [pytest.approx(reference.score(one), abs=1e-5) for one in REQUESTS]


@both
def test_a_base_model_is_scored_to_the_end_of_its_line(serve, reference, kind):
    serve(kind)
    encode = reference.tokenizer.encode
    prompt = encode("the river\nUser: who wrote Hamlet\nAssistant:")
    expected = reference.logprobs(prompt, encode(" Paris\n"))
    assert scores(REQUESTS[:1], api="completions") == [pytest.approx(expected, abs=1e-5)]


@both
def test_with_reasoning_off_an_answer_follows_its_empty_marks(serve, reference, kind):
    serve(kind, LIKE_QWEN3)
    encode = reference.tokenizer.encode
    prompt = reference.prompt(MESSAGES) + encode(EMPTY_REASONING)
    expected = reference.logprobs(prompt, encode("Paris<|im_end|>"))
    assert scores(REQUESTS[:1], thinking=False) == [pytest.approx(expected, abs=1e-5)]


@both
def test_an_answer_is_never_scored_in_the_place_of_reasoning(serve, kind):
    serve(kind, LIKE_R1)
    with pytest.raises(Unsupported, match="past turn"):
        scores()
    serve(kind, LIKE_QWEN3, says=lambda: chat(None, finish="length", reasoning="Let me see"))
    with pytest.raises(Unsupported, match="follows reasoning"):
        scores()


def _shift(*lists):
    for items in lists:
        items.insert(1, items[1])


FAULTS = {
    "another first token": ("vllm", lambda b: _shift(b["prompt_token_ids"], b["prompt_logprobs"])),
    "a short list": ("vllm", lambda body: body["prompt_logprobs"].pop(0)),
    "other tokens": ("vllm", lambda body: body["prompt_logprobs"].reverse()),
    "too many": ("sglang", lambda body: _shift(*body["choices"][0]["logprobs"].values())),
    "no first token": (
        "sglang",
        lambda body: [items.pop(0) for items in body["choices"][0]["logprobs"].values()],
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_log_probabilities_that_do_not_line_up_stop_the_run(serve, fault):
    kind, spoil = FAULTS[fault]
    serve(kind, spoil=spoil)
    with pytest.raises(RunError, match=r"do not line up.*belief_shift: false"):
        scores(REQUESTS[2:])


@pytest.mark.parametrize("failure", [error(404), error(400), error(503), Response(b"<html>")])
@pytest.mark.parametrize("key", ["add_generation_prompt", "prompt_logprobs"])
def test_a_server_that_fails_to_score_is_still_asked_its_questions(
    serve, server, probe, failure, key, caplog
):
    serve("vllm", says=lambda: chat("Lima"))
    healthy = server.respond
    server.respond = lambda call: failure if key in call.body else healthy(call)
    (round,) = probe()
    assert round["answers"][0]["outcome"] == "conforming"
    assert "failed a trial" in round["no_belief_shift"]
    assert "no belief shift" in caplog.text


def test_scores_that_a_server_cannot_give_take_none_of_the_budget(server, probe):
    (round,) = probe("budget.calls=4")
    assert (len(server.calls), round.get("error")) == (4, None)


@both
def test_scores_come_from_the_weights_and_template_that_reply(serve, server, kind):
    serve(kind)
    scores(extra={"lora_path": "mine", "chat_template": "mine"})
    assert {(call.body["lora_path"], call.body["chat_template"]) for call in server.calls} == {
        ("mine", "mine")
    }


def test_a_template_that_moves_the_instructions_stops_no_run(serve):
    """As Mistral's does, it shows them only if the last turn is the user's."""
    serve(
        "vllm",
        each(f"{{% if m.role != 'system' or messages[-1].role == 'user' %}}{TURN}{{% endif %}}")
        + CUE,
    )
    with pytest.raises(Unsupported, match="past turn"):
        scores()


@pytest.mark.parametrize(
    ("tail", "scored"),
    [
        (["<|im_end|>", "\n"], 1),
        ([" ", "</s>"], 2),
        (["", "</s>", "<s>", "["], 2),
        (["", "\n", "", "user"], 1),
        (["\n"], 1),
    ],
)
def test_a_score_goes_on_to_the_token_that_ends_the_turn(tail, scored):
    assert len(_to_end_of_turn([Entry(text.encode(), -1) for text in tail])) == scored


@both
def test_a_run_has_the_belief_shift_of_the_same_weights_under_hf(
    serve, folder, tmp_path, monkeypatch, kind
):
    def shifts(name, model):
        out = pkgx.run(config, out=tmp_path / name, overrides=[f"model={model}", "seed=1", *alike])
        rounds = lines(out / "probes.jsonl")
        return {one["id"]: one["belief_shift"] for one in rounds if one.get("logprobs")}

    config, alike = one_fact_config(tmp_path), ["probe.screen=false", "probe.wordings=1"]
    with (tmp_path / "facts.csv").open("a") as facts:
        facts.write("Egypt,capital,Cairo\n")
    serve(kind)
    monkeypatch.setattr(LocalModel, "generate", AsyncMock(return_value=Reply("Paris")))
    local = shifts("local", f"hf/{folder}")
    served = shifts("served", "openai/test")
    assert len(local) == 2
    assert served == pytest.approx(local, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("New York City", ["New", "York", "City", "</s>"]),
        ("in 1923", ["in", "", "1", "923"]),
        ("New York", ["New", " York"]),
    ],
)
def test_sglangs_lost_spaces_cost_no_confidence(server, ask, text, pieces):
    body = chat(text, [entry(piece, -0.25) for piece in pieces]).body
    body["choices"][0]["matched_stop"] = 2
    server.respond = lambda call: Response(body)
    reply = ask(request={"temperature": 0})
    assert "".join(text[token.start : token.end] for token in reply.tokens) == text
    assert len(reply.tokens) == len([piece for piece in pieces if piece != "</s>"])
